//! Measures that a primitive declares for itself.

use super::Instrument;
use crate::misuse;
use crate::spans::{Level, MeasureKind, Shape};

/// A measure of a thing beside those that follow from its spans, made by [`Instrument::measure`].
#[derive(Debug)]
pub struct OwnMeasure {
    instrument: Instrument,
    kind: MeasureKind,
}

impl Instrument {
    /// Declares a measure, which is reported as `NAME.MEASURE.mean` and so on.
    #[track_caller]
    pub fn measure(&self, name: &str, kind: MeasureKind) -> OwnMeasure {
        self.check();
        if name.is_empty() || name.contains('.') || self.id.is_none() {
            misuse(format_args!(
                "{self} cannot have a measure `{name}`, which needs a measured thing and a name with no dot"
            ));
        }
        let shape = if kind == MeasureKind::Level { Shape::Gauge } else { Shape::Tally };
        let instrument =
            Self::register(self.run.clone(), self.id, name, kind.as_str(), shape, Some(kind));
        OwnMeasure { instrument, kind }
    }
}

impl OwnMeasure {
    /// Makes an observation or, for a level, sets this thing's share of it. It must be finite.
    #[track_caller]
    pub fn record(&self, value: f64) {
        if self.instrument.check_finite(value) {
            match self.kind {
                MeasureKind::Level => self.instrument.set_level(Level::Amount, value),
                MeasureKind::Durations | MeasureKind::Observations => {
                    self.instrument.observe(value)
                }
            }
        }
    }
}
