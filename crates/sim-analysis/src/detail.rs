//! What is kept of a run beside its outputs: each level's course and, for a scenario's first runs,
//! what charts need.
//!
//! Which runs keep what depends on the job alone, so it is the same however a study is split.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;

use crate::course::Course;
use crate::{Design, Job, Precision, Track};
use sim_stats::{LoggedRows, Measure, Report, Sketch, Thing, Timeline};

/// The first scenarios are kept in full, for charts. The rest keep their queues and amounts.
const CHARTED_SCENARIOS: usize = 32;
/// The replications of a charted scenario that keep their levels.
const CHARTED_REPLICATIONS: u64 = 30;
/// The replications that keep distributions, or the levels of a scenario that is not charted. A
/// precision never stops sooner.
pub(crate) const FIRST_REPLICATIONS: u64 = Precision::FEWEST_REPLICATIONS;
/// The most levels and the most bins that one run keeps.
const MOST_LEVELS: usize = 2_048;
const MOST_BINS: usize = 32_768;
/// The most bins of a coarse track.
const COARSE: usize = 64;

/// What warnings and charts need of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// When the run ended. Runs that the first release saved have neither this nor courses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) end: Option<f64>,
    /// The levels that say how full the system is, unless they are 0 or the study is terminating.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) courses: Vec<(String, Measure, Course)>,
    /// Each notice's kind and message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notices: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tracks: Vec<(String, Measure, Track)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) sketches: Vec<(String, Measure, Sketch)>,
    /// The size of each thing's target, in a scenario's first run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) targets: Vec<(String, f64)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) logs: Vec<LoggedRows>,
    /// For each stream, the sum of its draws less their known mean, in each stretch of the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controls: Vec<(String, Vec<f64>)>,
}

impl Detail {
    /// Whether it has nothing to save.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Gives a run that was saved with tracks alone the end and the courses that they show.
    pub(crate) fn migrate(&mut self, warm_up: f64) {
        if let (None, Some((_, _, first))) = (self.end, self.tracks.first()) {
            let tracks = self.tracks.iter().filter(|it| it.1 != Measure::Capacity);
            let courses = tracks.filter_map(|(thing, measure, track)| {
                Some((thing.clone(), *measure, Course::of(track, warm_up)?))
            });
            (self.end, self.courses) = (Some(first.end()), courses.collect());
        }
    }

    pub(crate) fn of(report: &Report, design: &Design, job: Job) -> Self {
        if design.is_trial {
            return Self::default();
        }
        let notices = report.notices().iter();
        let notices = notices.map(|it| (it.kind.as_str().to_owned(), it.message.clone())).collect();
        let mut detail = Self { end: Some(report.end_time()), notices, ..Self::default() };
        detail.logs.extend(report.logs().iter().map(|log| {
            let lines = if design.drops_logs { String::new() } else { log.lines.clone() };
            LoggedRows { name: log.name.clone(), lines }
        }));
        let measures = |wanted: fn(Measure, Shape) -> bool| {
            report.things().flat_map(move |thing| {
                let measures = thing.measures().filter(move |&it| wanted(it, thing.shape()));
                measures.map(move |measure| (thing, measure))
            })
        };
        if !design.terminating {
            let warm_up = design.scenarios[job.scenario].warm_up;
            let levels = measures(|measure, shape| match measure {
                Measure::Busy => shape != Shape::Class,
                _ => is_state(measure) && measure.is_level(shape),
            });
            detail.courses.extend(levels.filter_map(|(thing, measure)| {
                let course = Course::of(&Track::of(thing, measure, usize::MAX)?, warm_up)?;
                Some((thing.name().to_owned(), measure, course))
            }));
        }

        if job.replication == 1 {
            let target = |it: Thing<'_>| Some((it.name().to_owned(), it.target()?));
            detail.targets.extend(report.things().filter_map(target).filter(|it| it.1.is_finite()));
        }

        let is_charted = job.scenario < CHARTED_SCENARIOS;
        let is_first = job.replication <= FIRST_REPLICATIONS;
        if !(is_first || is_charted && job.replication <= CHARTED_REPLICATIONS) {
            return detail;
        }
        let supply = measures(|measure, shape| {
            matches!(measure, Measure::Busy | Measure::Capacity) && shape != Shape::Class
        });
        let levels = measures(|measure, shape| is_state(measure) && measure.is_level(shape));
        let levels: Vec<(Thing<'_>, _)> =
            levels.chain(supply.take_while(|_| is_charted)).take(MOST_LEVELS).collect();
        let is_fine = is_charted && levels.len() * Timeline::BINS <= MOST_BINS;
        for (thing, measure) in levels {
            let track = Track::of(thing, measure, if is_fine { Timeline::BINS } else { COARSE });
            detail.tracks.extend(track.map(|track| (thing.name().to_owned(), measure, track)));
        }
        if is_charted && is_first {
            let times = measures(|measure, _| matches!(measure, Measure::Wait | Measure::Stay));
            let sketches = times.take(MOST_LEVELS).filter_map(|(thing, measure)| {
                Some((thing.name().to_owned(), measure, thing.summary(measure)?.sketch()))
            });
            detail.sketches = sketches.collect();
        }
        detail
    }
}

/// Whether a level says how full the system is, rather than what it offers.
fn is_state(measure: Measure) -> bool {
    matches!(measure, Measure::Queue | Measure::Length | Measure::Level | Measure::Value)
}
