//! Joins the recorded routes into a diagram that is small enough to read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use sim_core::spans::Shape;

use super::log::{Act, Log, Stop};
use super::moves::{Key, Move, moves};
use super::replay::Replay;
use crate::Results;
use crate::html::roughly;
use crate::study::terms::{name_of, time_unit};

/// The most places and edges in a diagram of everything, and in a digest of a larger model.
const WHOLE: (usize, usize) = (16, 48);
const DIGEST: (usize, usize) = (8, 18);

/// What the whole study found of a scenario's places, which one stretch of one run may not show.
pub(crate) struct Ranks<'a> {
    pub(crate) results: &'a Results,
    /// Names, from the place with most waiting and from the busiest.
    pub(crate) waiting: Vec<&'a str>,
    pub(crate) busiest: Vec<&'a str>,
}

#[derive(Serialize)]
pub(crate) struct Graph {
    pub(crate) nodes: Vec<Node>,
    edges: Vec<Edge>,
    pub(crate) replay: Replay,
    /// The stretch that the counts are from, and whether it goes to the end of the run.
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) is_whole: bool,
    pub(crate) hidden_places: usize,
    pub(crate) hidden_edges: usize,
}

#[derive(Serialize)]
pub(crate) struct Node {
    name: String,
    /// `process`, `resource`, `line`, `store` or `end`.
    role: &'static str,
    /// Whether it has the most waiting, and whether it is the busiest, of several.
    has_most_waiting: bool,
    is_busiest: bool,
    /// The mean wait or stay, in words.
    time: Option<String>,
    gave_up: u64,
    /// How many visits followed one to the same place.
    repeats: usize,
}

#[derive(Serialize)]
struct Edge {
    from: usize,
    to: usize,
    count: u64,
    /// Some of those who took it went through places that are not shown.
    is_indirect: bool,
}

/// How many went along each edge, and whether any of them went indirectly.
type Traffic = BTreeMap<(Key, Key), (u64, bool)>;

/// The edges to draw: the busiest into and out of each node, and then the busiest of the rest.
fn edges(moves: &[Move], most: usize) -> (Traffic, usize) {
    let mut all = Traffic::new();
    for step in moves {
        let (count, is_indirect) = all.entry(step.edge).or_default();
        (*count, *is_indirect) = (*count + 1, *is_indirect || step.is_indirect);
    }
    let mut ranked = Vec::from_iter(all);
    ranked.sort_by_key(|&(_, (count, _))| Reverse(count));
    let (mut sources, mut targets) = (Vec::new(), Vec::new());
    let (mut kept, rest): (Vec<_>, Vec<_>) =
        ranked.iter().copied().partition(|&((from, to), _)| {
            let is_first = !(sources.contains(&from) && targets.contains(&to));
            if is_first {
                sources.push(from);
                targets.push(to);
            }
            is_first
        });
    kept.extend(rest.into_iter().take(most.saturating_sub(kept.len())));
    let hidden = ranked.len() - kept.len();
    (kept.into_iter().collect(), hidden)
}

impl Node {
    fn new(key: Key, log: &Log, loops: &[Move], ranks: &Ranks<'_>) -> Self {
        let named = |name: &str, role| Self {
            name: name_of(ranks.results, name),
            role,
            has_most_waiting: false,
            is_busiest: false,
            time: None,
            gave_up: 0,
            repeats: 0,
        };
        match key {
            Key::Sort(sort) => named(&log.sorts[sort], "process"),
            Key::Done => named("done", "end"),
            Key::GaveUp => named("gave up", "end"),
            Key::Place(at) => {
                let Stop { place, ended, time, gave_up, .. } =
                    log.stops[at].as_ref().expect("marks are made at stops");
                let role = match place.shape {
                    Some(Shape::Resource) => "resource",
                    Some(Shape::Store | Shape::Zone) => "store",
                    _ => "line",
                };
                let leads = |ranking: &[&str]| ranking.len() > 1 && ranking[0] == place.name;
                let in_words = |mean: f64| {
                    let (unit, scale) = time_unit(ranks.results, mean);
                    let unit =
                        if unit == "time units" { String::new() } else { format!(" {unit}") };
                    roughly(mean * scale) + &unit
                };
                Self {
                    has_most_waiting: leads(&ranks.waiting),
                    is_busiest: leads(&ranks.busiest),
                    time: (*time > 0.0).then(|| in_words(time / *ended as f64)),
                    gave_up: *gave_up,
                    repeats: loops.iter().filter(|it| it.edge.0 == key).count(),
                    ..named(&place.name, role)
                }
            }
        }
    }
}

impl Graph {
    pub(super) fn of(log: &Log, ranks: &Ranks<'_>) -> Self {
        let mut is_visited = vec![false; log.stops.len()];
        for mark in &log.marks {
            if let Some(Act::Visit(at) | Act::Put(at) | Act::Take(at)) = mark.act {
                is_visited[at] = true;
            }
        }
        let stops = log.stops.iter().flatten();
        let mut stops =
            Vec::from_iter(stops.filter(|it| !it.is_enclosing && is_visited[it.now.place]));
        let ranked = Vec::from_iter(ranks.busiest.iter().take(1).chain(&ranks.waiting));
        let ranked = ranked.into_iter().enumerate().rev();
        let ranked = hashbrown::HashMap::<_, _>::from_iter(ranked.map(|(at, &name)| (name, at)));
        stops.sort_by_key(|stop| ranked.get(&*stop.place.name).map_or(usize::MAX, |&at| at));
        let (most_places, most_edges) = if stops.len() <= WHOLE.0 { WHOLE } else { DIGEST };
        let shown = Vec::from_iter(stops.iter().take(most_places).map(|stop| stop.now.place));

        let all = moves(log, &shown);
        let (loops, moves): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.edge.0 == it.edge.1);
        let (edges, hidden_edges) = edges(&moves, most_edges);
        let mut keys = Vec::from_iter(edges.keys().flat_map(|&(from, to)| [from, to]));
        keys.extend(loops.iter().map(|it| it.edge.0));
        keys.sort();
        keys.dedup();
        let node = |key| keys.binary_search(&key).expect("every end of an edge is a node");
        let edge = |(&(from, to), &(count, is_indirect))| Edge {
            from: node(from),
            to: node(to),
            count,
            is_indirect,
        };
        Self {
            nodes: keys.iter().map(|&key| Node::new(key, log, &loops, ranks)).collect(),
            replay: Replay::of(log, &all, &keys, &Vec::from_iter(edges.keys().copied())),
            edges: edges.iter().map(edge).collect(),
            from: log.from,
            to: log.to,
            is_whole: log.is_whole,
            hidden_places: stops.len() - shown.len(),
            hidden_edges,
        }
    }
}
