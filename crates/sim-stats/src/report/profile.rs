//! What a chart needs from a run, in a form that can be saved.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;

use crate::{Measure, Report, Sketch, Thing, Timeline};

/// A run's levels over time, and its distributions of waits and stays.
///
/// ```
/// # use sim_core::*;
/// # use sim_stats::*;
/// let run = Running::new(Settings::default(), async {
///     let _visit = Zone::new("shop").enter();
///     delay(7.0).await;
/// })?;
/// let profile = Profile::of(&run.finish()?);
/// assert_eq!(profile.places[0].level.end(), 7.0);
/// assert_eq!(profile.places[0].times.quantile(0.5), Some(7.0));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// Every line, resource, collection, zone, container and gauge, in the report's order.
    pub places: Vec<PlaceProfile>,
}

/// The part of a [`Profile`] that is about one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlaceProfile {
    /// The name that its outputs' names start with.
    pub name: String,
    /// The name of its type, such as `Resource`.
    pub kind: String,
    /// Its queue, length or amount.
    pub level: Timeline,
    /// The units that are claimed, if it is a resource.
    pub busy: Option<Timeline>,
    /// Its capacity, if it has one.
    pub capacity: Option<Timeline>,
    /// Its waits or stays after the warm-up.
    pub times: Sketch,
}

impl Profile {
    /// The profile of a finished run.
    pub fn of(report: &Report) -> Self {
        Self { places: report.things().filter_map(PlaceProfile::of).collect() }
    }
}

impl PlaceProfile {
    fn of(thing: Thing<'_>) -> Option<Self> {
        let level = thing.measures().next().filter(|_| thing.shape() != Shape::Class)?;
        let times = thing.summary(Measure::Wait).or_else(|| thing.summary(Measure::Stay));
        Some(Self {
            name: thing.name().to_owned(),
            kind: thing.kind().to_owned(),
            level: thing.timeline(level)?,
            busy: thing.timeline(Measure::Busy),
            capacity: thing.timeline(Measure::Capacity),
            times: times.map(|times| times.sketch()).unwrap_or_default(),
        })
    }
}
