//! The periods of a report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sim_core::Period;

use crate::accumulate::{Level, PeriodKey};
use crate::collector::MetricSet;

/// One period of a run.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeriodName {
    /// Its kind.
    #[serde(with = "as_word")]
    pub kind: Period,
    /// A number that puts the periods of its kind in the calendar's order.
    pub order: i32,
    /// What the names of its outputs have in brackets, such as `Mon 22:00`.
    pub label: String,
    /// Whether any of its time was measured. If not, it has only what began in it, such as a
    /// backdated wait, and no levels.
    pub is_measured: bool,
}

mod as_word {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use sim_core::Period;

    pub(super) fn serialize<S: Serializer>(kind: &Period, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(kind.as_str())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Period, D::Error> {
        let word = String::deserialize(from)?;
        Period::parse(&word).ok_or_else(|| D::Error::custom(format!("no period is `{word}`")))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ReportPeriod {
    pub(super) key: PeriodKey,
    pub(super) name: PeriodName,
    /// When the open waits and stays that belong to it began, under the places of their names.
    pub(super) open: BTreeMap<usize, Vec<f64>>,
    /// If it was not measured, the places of the names that have anything in it, ascending.
    things: Vec<usize>,
}

impl ReportPeriod {
    /// Ends the periods of `set` at `end`, and lists those that have time or anything else.
    pub(super) fn all(set: &mut MetricSet, end: f64, open: &[Vec<f64>]) -> Vec<Self> {
        if set.periods.is_empty() {
            return Vec::new();
        }
        set.end_periods(end);
        let mut clock = Level::by(&set.periods);
        clock.switch(set.from, crate::Switch::Reset);
        clock.end_periods(end);
        let new = |key: PeriodKey, is_measured| {
            let periods = &set.periods[key.kind];
            let (order, label) = (periods.order(key.index), periods.label(key.index));
            let name = PeriodName { kind: periods.kind(), order, label, is_measured };
            Self { key, name, open: BTreeMap::new(), things: Vec::new() }
        };
        let mut all = BTreeMap::from_iter(clock.periods().map(|key| (key, new(key, true))));
        for (at, metrics) in set.all.iter().enumerate() {
            let thing = metrics.parent.filter(|_| metrics.is_measure).unwrap_or(at);
            let starts = open.get(at).into_iter().flatten().flat_map(|&start| {
                let kinds = set.periods.iter().enumerate();
                kinds.map(move |(kind, it)| {
                    (PeriodKey { kind, index: it.at(start).index }, Some(start))
                })
            });
            for (key, start) in metrics.periods().map(|key| (key, None)).chain(starts) {
                let period = all.entry(key).or_insert_with(|| new(key, false));
                if let Some(start) = start {
                    period.open.entry(at).or_default().push(start);
                }
                if let (false, Err(place)) =
                    (period.name.is_measured, period.things.binary_search(&thing))
                {
                    period.things.insert(place, thing);
                }
            }
        }
        all.into_values().collect()
    }

    /// Whether the name at this place has outputs in it.
    pub(super) fn has(&self, at: usize) -> bool {
        self.name.is_measured || self.things.binary_search(&at).is_ok()
    }
}
