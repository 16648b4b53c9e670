//! The stretch of a run that the diagram can play.

use serde::Serialize;

use super::log::Log;
use super::moves::{Key, Move};

/// The most changes of level, and the most moves, that a replay holds.
const MOST: usize = 10_000;

/// A time, then how many are there, the busy units and the capacity.
type Levels = (u32, u64, u64, Option<f64>);

/// Times are in millionths of the stretch, which keeps them short.
#[derive(Serialize)]
pub(crate) struct Replay {
    pub(crate) to: f64,
    /// For each node.
    levels: Vec<Vec<Levels>>,
    /// A time and an edge. After the edges come the nodes, each for a return to itself.
    moves: Vec<(u32, usize)>,
}

impl Replay {
    /// `nodes` and `edges` are sorted.
    pub(super) fn of(log: &Log, moves: &[Move], nodes: &[Key], edges: &[(Key, Key)]) -> Self {
        let changes = log.changes.iter();
        let changes =
            changes.filter_map(|it| Some((nodes.binary_search(&Key::Place(it.place)).ok()?, it)));
        let moves = moves.iter().filter_map(|&Move { time, edge, .. }| match edge {
            (from, to) if from == to => Some((time, edges.len() + nodes.binary_search(&to).ok()?)),
            _ => Some((time, edges.binary_search(&edge).ok()?)),
        });
        // The first instant of which something is missing.
        let cuts = [
            changes.clone().nth(MOST).map(|(_, change)| change.time),
            moves.clone().nth(MOST).map(|(time, _)| time),
            log.changes_end,
            (!log.is_whole).then_some(log.to),
        ];
        let cut = cuts.into_iter().flatten().fold(f64::INFINITY, f64::min);
        let to = cut.min(log.to);
        // Rounded up, so that nothing shows before its time.
        let tick = |time: f64| ((time - log.from) / (to - log.from) * 1e6).ceil() as u32;

        let mut levels = vec![Vec::new(); nodes.len()];
        for (node, it) in changes.take_while(|(_, change)| change.time < cut) {
            levels[node].push((tick(it.time), it.present, it.busy, it.capacity));
        }
        let moves = moves.take_while(|&(time, _)| time < cut);
        Self { to, levels, moves: moves.map(|(time, edge)| (tick(time), edge)).collect() }
    }
}
