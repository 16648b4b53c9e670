//! The levels of a period, in a run that never made their thing.
//!
//! Such a level is 0 if the run measured that period, and undefined if it did not. So it cannot
//! have one value for all runs that lack it, as other outputs do.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use sim_stats::PeriodName;

use crate::{Layout, Samples};

/// A scenario, and a row of its sheet.
type RowPlace = (usize, usize);

/// The columns of each period that need its time, each with its value for a thing that is absent.
#[derive(Debug, Default)]
pub(crate) struct Timed {
    by_label: HashMap<String, Vec<(usize, f64)>>,
    /// The rows that have periods, under their layouts.
    rows: Vec<(Arc<Layout>, Vec<RowPlace>)>,
    /// The first id that earlier rows have not been given.
    filled: usize,
}

impl Timed {
    pub(crate) fn add(&mut self, id: usize, period: &PeriodName, absent: f64) {
        self.by_label.entry_ref(&period.label).or_default().push((id, absent));
    }

    /// The ids and values of the columns from `first` on, in the periods that `layout` measured.
    fn defaults(&self, layout: &Layout, first: usize) -> (Vec<usize>, Vec<f64>) {
        let periods = layout.0.iter().filter_map(|heading| heading.period.as_ref());
        let labels =
            HashSet::<_>::from_iter(periods.filter(|it| it.is_measured).map(|it| &it.label));
        let columns = labels.into_iter().filter_map(|label| self.by_label.get(label));
        columns.flat_map(|all| &all[all.partition_point(|it| it.0 < first)..]).copied().unzip()
    }
}

impl Samples {
    /// Fills in those levels for a row whose values are about to be set, and for earlier rows where
    /// this one has brought new columns.
    pub(crate) fn fill_periods(&mut self, scenario: usize, row: usize, layout: &Arc<Layout>) {
        let (timed, columns) = (&mut self.catalog.timed, &self.catalog.columns);
        if timed.by_label.is_empty() {
            return;
        }
        let room = self.design.rows(self.design.replications);
        if timed.by_label.values().any(|all| all.last().is_some_and(|it| it.0 >= timed.filled)) {
            for (layout, rows) in &timed.rows {
                let (ids, values) = timed.defaults(layout, timed.filled);
                for &(scenario, row) in rows {
                    self.sheets[scenario].set(row, room, columns, &ids, &values);
                }
            }
        }
        timed.filled = columns.len();
        let (ids, values) = timed.defaults(layout, 0);
        self.sheets[scenario].set(row, room, columns, &ids, &values);
        // Only the periods that were measured matter, and most rows have the same.
        let same =
            timed.rows.iter_mut().rev().take(8).find(|it| measured(&it.0).eq(measured(layout)));
        match same {
            Some((_, rows)) => rows.push((scenario, row)),
            None => timed.rows.push((layout.clone(), vec![(scenario, row)])),
        }
    }
}

/// The periods that a layout measured. Its first thing has each of them.
fn measured(layout: &Layout) -> impl Iterator<Item = &PeriodName> {
    let first = layout.0.first().map(|heading| &heading.name);
    let own = layout.0.iter().filter(move |heading| Some(&heading.name) == first);
    own.filter_map(|heading| heading.period.as_ref()).filter(|period| period.is_measured)
}
