//! The fourth section: the diagram of routes, and what it leaves out.

use serde::Serialize;
use sim_stats::figure;

use super::chart::json;
use super::labels::{counted, unit};
use super::places::bottleneck;
use crate::clip::clip;
use crate::{Flow, Results};

#[derive(Serialize)]
pub(super) struct Routes {
    scenario: String,
    standing: Option<&'static str>,
    unit: String,
    /// None if no process went anywhere.
    graph: Option<String>,
    can_play: bool,
    notes: Vec<String>,
}

impl Routes {
    pub(super) fn of(results: &Results, at: usize, replication: u64, flow: &Flow) -> Self {
        let scenario = results.at(at);
        let (graph, unit) = (flow.graph(bottleneck(results, scenario)), unit(scenario));
        let stretch = |to| format!("from {} to {} {unit}", figure(graph.from), figure(to));
        let can_play = graph.replay.to > graph.from;
        let extent = match () {
            _ if graph.is_whole => "",
            _ if graph.from < scenario.design().warm_up => {
                ": the run is long, and this is within its warm-up"
            }
            _ => ", as the run is too long to follow to its end",
        };
        let mut notes = vec![format!(
            "Counts and waits are from replication {replication} alone, {}{extent}.",
            stretch(graph.to)
        )];
        if !can_play {
            notes.push("There is no replay, as no time passes in the steps that would fit.".into());
        } else if graph.replay.to < graph.to {
            notes.push(format!("The replay shows what fits: {}.", stretch(graph.replay.to)));
        }
        if graph.hidden_places > 0 {
            notes.push(format!(
                "It leaves out the {} where the least time is spent waiting; dashed routes go \
                 through them.",
                counted(graph.hidden_places, "place")
            ));
        }
        if graph.hidden_edges > 0 {
            notes
                .push(format!("It leaves out {}.", counted(graph.hidden_edges, "less-used route")));
        }
        Self {
            scenario: clip(scenario.name()),
            standing: results.standing(at),
            unit: unit.to_owned(),
            graph: (!graph.nodes.is_empty()).then(|| json(&graph)),
            can_play,
            notes,
        }
    }
}
