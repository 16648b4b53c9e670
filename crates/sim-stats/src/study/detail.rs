//! What is kept of a run beside its outputs: each level's course and, for a scenario's first runs,
//! what charts need.
//!
//! Which runs keep what depends on the job alone, so it is the same however a study is split.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;

use super::course::Course;
use super::{Design, Job};
use crate::{Measure, Report, Sketch, Thing, Timeline};

/// The first scenarios are kept in full, for charts. The rest keep their queues and amounts.
const CHARTED_SCENARIOS: usize = 32;
/// The replications of a charted scenario that keep their levels.
const CHARTED_REPLICATIONS: u64 = 30;
/// The replications that keep distributions, or the levels of a scenario that is not charted. A
/// precision never stops sooner.
pub(super) const FIRST_REPLICATIONS: u64 = 10;
/// The most levels and the most bins that one run keeps.
const MOST_LEVELS: usize = 2_048;
const MOST_BINS: usize = 32_768;
/// The bins of a timeline that make one of a coarse track.
const COARSE: usize = 5;

/// What warnings and charts need of one run.
///
#[doc = example!(
    "let (design, report) = (bank.run()?.design().clone(), bank.replay(\"base\", 1)?);"
    "let job = Job { scenario: 0, replication: 1 };"
    "let run = Reader::default().read(&design, job, &report, |_, _| Ok::<_, OutputError>(()))?;"
    "assert!(!run.detail.is_empty()); // the first replications keep their levels"
)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// When the run ended. Runs that the first release saved have neither this nor courses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) end: Option<f64>,
    /// The levels that say how full the system is, unless they are 0 or the study is terminating.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) courses: Vec<(String, Measure, Course)>,
    /// Each notice's kind and message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) notices: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) tracks: Vec<(String, Measure, Track)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) sketches: Vec<(String, Measure, Sketch)>,
}

impl Detail {
    /// Whether it has nothing to save.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Gives a run that was saved with tracks alone the end and the courses that they show.
    pub(super) fn migrate(&mut self, warm_up: f64) {
        if let (None, Some((_, _, first))) = (self.end, self.tracks.first()) {
            let tracks = self.tracks.iter().filter(|it| it.1 != Measure::Capacity);
            let courses = tracks.filter_map(|(thing, measure, track)| {
                Some((thing.clone(), *measure, Course::of(track, warm_up)?))
            });
            (self.end, self.courses) = (Some(first.end), courses.collect());
        }
    }

    pub(super) fn of(report: &Report, design: &Design, job: Job) -> Self {
        let notices = report.notices().iter();
        let notices = notices.map(|it| (it.kind.as_str().to_owned(), it.message.clone())).collect();
        let mut detail = Self { end: Some(report.end_time()), notices, ..Self::default() };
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
                let course = Course::of(&Track::of(thing, measure, 1)?, warm_up)?;
                Some((thing.name().to_owned(), measure, course))
            }));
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
            let track = Track::of(thing, measure, if is_fine { 1 } else { COARSE });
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

/// A level's means in equal bins of one run, from time 0 to the end.
///
#[doc = example!(
    "let results = bank.run()?;"
    "let queue = results.at(0).profiles().iter().find(|it| it.name() == \"clerks.queue\");"
    "assert!((queue.unwrap().tracks[0].mean(0.0, 8.0) - 0.5).abs() < 1e-6);"
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    width: f64,
    end: f64,
    means: Vec<f32>,
}

impl Track {
    /// A level's track, with `joined` of its timeline's bins in each, if the run took any time.
    fn of(thing: Thing<'_>, measure: Measure, joined: usize) -> Option<Self> {
        let timeline = thing.timeline(measure).filter(|timeline| timeline.end() > 0.0)?;
        Some(Self::new(&timeline, joined))
    }

    fn new(timeline: &Timeline, joined: usize) -> Self {
        // Single precision halves the memory, but must not overflow.
        let single = |mean: f64| (mean as f32).clamp(f32::MIN, f32::MAX);
        let means = timeline.means().map(single).collect();
        let fine = Self { width: timeline.width(), end: timeline.end(), means };
        if joined == 1 {
            return fine;
        }
        let width = fine.width * joined as f64;
        let mean = |bin: usize| single(fine.mean(bin as f64 * width, (bin + 1) as f64 * width));
        let means = (0..fine.means.len().div_ceil(joined)).map(mean).collect();
        Self { width, end: fine.end, means }
    }

    /// The width of a bin.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// When the run ended.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// The level's mean between two times, as far as the run went. NaN if it ended before `from`.
    pub fn mean(&self, from: f64, to: f64) -> f64 {
        let to = to.min(self.end);
        let mut area = 0.0;
        for (bin, &mean) in self.means.iter().enumerate().skip((from / self.width) as usize) {
            let start = bin as f64 * self.width;
            if start >= to {
                break;
            }
            area += f64::from(mean) * ((start + self.width).min(to) - start.max(from));
        }
        if to > from { area / (to - from) } else { f64::NAN }
    }
}

/// One level over time, in each of a scenario's first replications.
///
#[doc = example!(
    "let results = bank.run()?;"
    "let queue = results.at(0).profiles().iter().find(|it| it.name() == \"clerks.queue\");"
    "assert!((queue.unwrap().mean(0.0, 4.0) - 1.0).abs() < 1e-6);"
)]
#[derive(Clone, Debug, PartialEq)]
pub struct LevelProfile {
    /// The name of the thing that has the level.
    pub thing: String,
    /// Which of its levels it is.
    pub measure: Measure,
    /// A track for each of those replications that made the thing, in order.
    pub tracks: Vec<Track>,
}

impl LevelProfile {
    /// The level's mean between two times, over the replications that went that far.
    pub fn mean(&self, from: f64, to: f64) -> f64 {
        let means = self.tracks.iter().map(|track| track.mean(from, to)).filter(|it| !it.is_nan());
        let (sum, count) = means.fold((0.0, 0.0), |(sum, count), mean| (sum + mean, count + 1.0));
        sum / count
    }

    /// Its name, such as `clerks.queue`.
    pub fn name(&self) -> String {
        level_name(&self.thing, self.measure)
    }
}

pub(super) fn level_name(thing: &str, measure: Measure) -> String {
    match measure {
        Measure::Value => thing.to_owned(),
        measure => format!("{thing}.{}", measure.as_str()),
    }
}
