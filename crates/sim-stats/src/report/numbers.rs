//! The outputs that are single numbers.

use sim_core::ROUNDING;
use sim_core::spans::Shape;

use crate::accumulate::Level;
use crate::{Number, Thing};

/// Rounding must not take a share past the whole.
fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole).min(1.0))
}

impl Thing<'_> {
    fn area(&self, level: &Level) -> f64 {
        level.area(self.end, self.key())
    }

    pub(super) fn number(&self, number: Number) -> Option<f64> {
        let metrics = Some(self.measured()).filter(|metrics| metrics.has_number(number))?;
        let (counts, supply) = (metrics.counts.get(self.key()), self.supplier().supply.as_deref());
        let area = |level| self.area(level);
        Some(match number {
            Number::Utilization => {
                let offered = supply.map_or(&metrics.capacity, |supply| &supply.offered);
                share(area(&metrics.held.level), area(offered))?
            }
            Number::WithinTarget => {
                let open = self.open_starts().iter().filter(|_| metrics.main.series.is_on());
                let overdue = open.filter(|&&start| metrics.is_overdue(start, self.end)).count();
                share(counts.hits as f64, counts.judged as f64 + overdue as f64)?
            }
            Number::ShareWaited => {
                let waits = metrics.main.series.part(self.key());
                let (granted, at_once) = waits.map_or((0, 0), |it| (it.count(), it.zeros()));
                let left = self
                    .unfinished()
                    .filter(|_| self.open.is_some() && metrics.main.series.is_on());
                let all = (granted + counts.abandoned) as f64 + left.unwrap_or(0.0);
                share(all - at_once as f64, all)?
            }
            Number::ShareFull => {
                let half =
                    if metrics.shape == Shape::Resource { &metrics.held } else { &metrics.main };
                let (full, all) = half.level.time_full(self.end, self.key());
                share(full, all)?
            }
            Number::Abandoned => counts.abandoned as f64,
            Number::Balked => counts.balked as f64,
            Number::Unfinished => self.unfinished()?,
            Number::Preemptions => metrics.preemptions.get(self.key()) as f64,
            Number::Downtime => area(&supply?.down),
            Number::Availability => 1.0 - share(area(&supply?.down), area(&supply?.things))?,
            Number::Overtime => area(supply?.overtime.as_ref()?),
            Number::Time => self.time()?,
            Number::Share => {
                let whole = self.parent()?.measured();
                let all = whole.supply.as_ref().map_or(&whole.held.level, |it| &it.things);
                share(self.time()?, area(all))?
            }
            Number::Total => counts.total,
            Number::Rate => {
                let (_, time) = metrics.main.level.time_full(self.end, self.key());
                (time > 0.0).then(|| counts.total / time)?
            }
        })
    }

    fn unfinished(&self) -> Option<f64> {
        let metrics = self.measured();
        let open = match self.period {
            Some(_) => self.open.map(|_| self.open_starts().len() as f64)?,
            None => metrics.main.level.value() - metrics.repeats as f64,
        };
        Some(open + metrics.counts.get(self.key()).discarded as f64)
    }

    /// The time in a state. Working and idle are what the other states of the members leave.
    fn time(&self) -> Option<f64> {
        let own = |thing: Self| self.area(&thing.measured().main.level);
        let (parent, whole) = (self.parent()?, self.parent()?.measured());
        let all = |shape| parent.parts().filter(|it| it.shape() == shape).map(own).sum::<f64>();
        let busy = || self.area(&whole.held.level);
        let (total, others) = match self.shape() {
            Shape::Working => (busy(), all(Shape::Held)),
            Shape::Idle => {
                (self.area(&whole.supply.as_ref()?.things), busy() + all(Shape::Unavailable))
            }
            _ => return Some(own(*self)),
        };
        // The sums are made in different orders, so where nothing is left they differ by rounding.
        Some(if total - others > ROUNDING * total { total - others } else { 0.0 })
    }
}
