//! What a conveyor tells observers of its items' moves.

use sim_core::ProcessId;
use sim_core::spans::{Leg, SpanEvent};

use super::belt::{Belt, Record, State};
use super::track::Redraw;
use crate::showing::new_mover;

const KIND: &str = "Conveyor";

/// How observers know an item.
#[derive(Clone, Copy, Default)]
pub(super) struct Drawn {
    /// It has none if nobody draws it.
    mover: Option<u64>,
    process: Option<u64>,
}

impl Belt {
    #[inline]
    pub(super) fn new_drawn(&self) -> Drawn {
        if !self.is_drawn {
            return Drawn::default();
        }
        Drawn {
            mover: Some(new_mover(self.run())),
            process: self.run().process().map(ProcessId::number),
        }
    }

    /// Sends a leg in an item's section, and says whether any observer took it.
    fn show(&self, record: &Record, (from_share, to_share): (f64, f64), time: f64) -> bool {
        let Some(mover) = record.drawn.mover else { return true };
        let place = |station: usize| self.stations[station % self.stations.len()].shown;
        let start = self.run().now();
        let leg = Leg {
            mover,
            from: place(record.section),
            to: place(record.section + 1),
            from_share,
            to_share,
            start,
            end: start + time,
            is_loaded: true,
            subject: record.drawn.process,
        };
        self.run().show_movement(SpanEvent::Leg(leg), self.instrument.name(), KIND)
    }

    pub(super) fn draw_boarded(&self, record: &Record) {
        self.show(record, (0.0, 0.0), 0.0);
    }

    #[cold]
    pub(super) fn erase(&self, record: &Record) {
        if let Some(mover) = record.drawn.mover {
            self.run().show_movement(SpanEvent::Gone { mover }, self.instrument.name(), KIND);
        }
    }

    /// Sends a new leg for each item whose move has changed, until no observer wants any more.
    #[cold]
    pub(super) fn draw(&self, state: &mut State) {
        let mut redraws = state.track.redraws.replace(Vec::new()).unwrap_or_default();
        redraws.sort_unstable();
        redraws.dedup_by_key(|redraw| redraw.0);
        for (section, whose) in redraws {
            let (moves, length) = state.track.moves(section);
            for (key, front, reach) in moves.take(if whose == Redraw::All { usize::MAX } else { 1 })
            {
                let end = if state.rate > 0.0 { reach } else { front };
                let time = if end > front { (end - front) as f64 / state.rate } else { 0.0 };
                let shares = (front as f64 / length as f64, end as f64 / length as f64);
                if !self.show(&state.records[key], shares, time) {
                    return;
                }
            }
        }
    }
}
