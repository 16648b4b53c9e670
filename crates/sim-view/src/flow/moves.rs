//! Turns the recorded routes into moves between the nodes of a diagram.

use hashbrown::HashMap;

use super::log::{Act, Log};

/// What a node stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Sort(usize),
    Place(usize),
    Done,
    GaveUp,
}

/// One process going along an edge.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) time: f64,
    pub(super) edge: (Key, Key),
    pub(super) is_indirect: bool,
}

/// Where a process is on its route.
#[derive(Clone, Copy)]
struct Position {
    last: Key,
    is_indirect: bool,
    gave_up: bool,
    /// The process takes items and passes them on, so its route starts again with each.
    is_worker: bool,
}

/// Follows every process past the places that are not `shown`.
pub(super) fn moves(log: &Log, shown: &[usize]) -> Vec<Move> {
    let (mut positions, mut moves) = (HashMap::new(), Vec::new());
    for (number, mark) in log.marks.iter().enumerate() {
        let home = Key::Sort(mark.sort);
        let start = Position { last: home, is_indirect: false, gave_up: false, is_worker: false };
        // The beginning of its route may have been dropped with the early warm-up.
        let first = Position { is_indirect: mark.process < log.first_whole, ..start };
        let position = positions.entry(mark.process).or_insert(first);
        let Position { last, is_indirect, gave_up, is_worker } = *position;
        let is_shown = |at| shown.contains(&at);
        let edge = match mark.act {
            Some(Act::Visit(at)) if is_shown(at) => {
                *position = Position { last: Key::Place(at), is_worker, ..start };
                Some((last, Key::Place(at)))
            }
            Some(Act::Visit(at)) => {
                if log.stops[at].as_ref().is_some_and(|stop| !stop.is_enclosing) {
                    (position.is_indirect, position.gave_up) = (true, false);
                }
                None
            }
            Some(Act::Put(at)) => {
                if is_worker {
                    *position = Position { is_worker, ..start };
                }
                is_shown(at).then_some((last, Key::Place(at)))
            }
            Some(Act::Take(at)) => {
                *position = Position { is_worker: true, ..start };
                is_shown(at).then_some((Key::Place(at), home))
            }
            Some(Act::Call) => {
                *position = Position { is_worker: true, ..start };
                None
            }
            Some(Act::GiveUp) => {
                position.gave_up = true;
                None
            }
            Some(Act::Finish) => {
                positions.remove(&mark.process);
                let end = if gave_up { Key::GaveUp } else { Key::Done };
                (last != home || is_indirect).then_some((last, end))
            }
            None => None,
        };
        let edge = edge.filter(|_| number >= log.first_mark);
        moves.extend(edge.map(|edge| Move { time: mark.time, edge, is_indirect }));
    }
    moves
}
