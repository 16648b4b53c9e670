//! Every value of a measure, for those who ask for it.

use std::collections::VecDeque;

use serde::Serialize;

/// One entry in a measure's history.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// # Simulation::new().start(async {
/// let stock = Gauge::new("stock");
/// stock.monitors().keep_history();
/// stock.set(4.0);
/// delay(3.0).await;
/// let history = stock.monitor(Measure::Value).history();
/// assert_eq!(history, [Entry { start: 0.0, end: 3.0, value: 4.0 }]);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// When the wait, stay, claim or level began, or when a tally's value was recorded.
    pub start: f64,
    /// When it ended.
    pub end: f64,
    /// The duration, the level or the tally's value.
    pub value: f64,
}

/// The latest entries of a level, up to a limit.
#[derive(Clone, Debug)]
pub(super) struct Stretches {
    pub(super) entries: VecDeque<Entry>,
    pub(super) limit: usize,
}

impl Stretches {
    pub(super) fn push(&mut self, entry: Entry) {
        match self.entries.back_mut() {
            _ if entry.end <= entry.start => {}
            Some(last) if (last.end, last.value) == (entry.start, entry.value) => {
                last.end = entry.end;
            }
            _ => {
                if self.entries.len() == self.limit {
                    self.entries.pop_front();
                }
                self.entries.push_back(entry);
            }
        }
    }
}
