//! The diagram of routes and the map of what moves, and what they leave out.

use serde::Serialize;

use super::chart::json;
use super::clock::stretch;
use super::load::Load;
use super::number::counted;
use crate::flow::Ranks;
use crate::{Flow, Results};

#[derive(Serialize)]
pub(super) struct Routes {
    kind: &'static str,
    data: String,
    can_play: bool,
    note: String,
}

impl Routes {
    /// There are none if no process went anywhere.
    pub(super) fn of(
        results: &Results,
        at: usize,
        load: &Load<'_>,
        replication: u64,
        flow: &Flow,
    ) -> Option<Self> {
        let scenario = results.at(at).design();
        let [waiting, busiest] = [&load.waiting, &load.busiest]
            .map(|it| Vec::from_iter(it.iter().map(|it| &*it.0.name)));
        let graph = flow.graph(&Ranks { results, waiting, busiest });
        let can_play = graph.replay.to > graph.from;
        let extent =
            if graph.is_whole { "" } else { ", as the run is too long to follow to its end" };
        let mut notes = vec![format!(
            "Each arrow counts those who took it. Counts and waits are from replication {replication} alone, in {}{extent}.",
            stretch(graph.from, graph.to, scenario)
        )];
        if !can_play {
            notes.push("There is no replay, as no time passes in the steps that would fit.".into());
        } else if graph.replay.to < graph.to {
            notes.push(format!(
                "The replay shows what fits: {}.",
                stretch(graph.from, graph.replay.to, scenario)
            ));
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
        (!graph.nodes.is_empty()).then(|| Self {
            kind: "flow",
            data: json(&graph),
            can_play,
            note: notes.join(" "),
        })
    }

    /// The vehicles and items on their networks, if anything moves.
    pub(super) fn map(results: &Results, at: usize, replication: u64, flow: &Flow) -> Option<Self> {
        let map = flow.map()?;
        let mut note = format!(
            "This is replication {replication}, in {}. A hollow square is an empty vehicle, and a small one is an \
             item on a belt or someone on foot. Places with no position of their own are laid out from their links.",
            stretch(map.from, map.to, results.at(at).design())
        );
        if map.hidden_places > 0 {
            note += &format!(
                " It leaves out {} that nothing went to.",
                counted(map.hidden_places, "place")
            );
        }
        Some(Self { kind: "map", data: json(&map), can_play: true, note })
    }
}
