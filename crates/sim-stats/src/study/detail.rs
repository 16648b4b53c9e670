//! What is kept of a scenario's first runs beside their outputs: levels over time and distributions.
//!
//! Which runs keep what depends on the job alone, so it is the same however a study is split.

use serde::{Deserialize, Serialize};
use sim_core::spans::Shape;

use super::Job;
use crate::{Measure, Report, Sketch, Thing, Timeline};

/// The first scenarios are kept in full, for charts. The rest keep what warnings need.
const CHARTED_SCENARIOS: usize = 32;
/// The replications of a charted scenario that keep their levels.
const CHARTED_REPLICATIONS: u64 = 30;
/// The replications that keep distributions, or the levels of a scenario that is not charted. A
/// precision never stops sooner.
pub(super) const FIRST_REPLICATIONS: u64 = 10;
/// The most levels and the most bins that one run keeps.
const MOST_LEVELS: usize = 2_048;
const MOST_BINS: usize = 32_768;
/// The bins of a timeline that MSER-5 takes as one batch.
pub(super) const BATCH: usize = 5;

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
        self.notices.is_empty() && self.tracks.is_empty() && self.sketches.is_empty()
    }

    pub(super) fn of(report: &Report, job: Job) -> Self {
        let notices = report.notices().iter();
        let notices = notices.map(|it| (it.kind.as_str().to_owned(), it.message.clone())).collect();
        let mut detail = Self { notices, ..Self::default() };
        let is_charted = job.scenario < CHARTED_SCENARIOS;
        let is_first = job.replication <= FIRST_REPLICATIONS;
        if !(is_first || is_charted && job.replication <= CHARTED_REPLICATIONS) {
            return detail;
        }
        let measures = |wanted: fn(Measure, Shape) -> bool| {
            report.things().flat_map(move |thing| {
                let measures = thing.measures().filter(move |&it| wanted(it, thing.shape()));
                measures.map(move |measure| (thing, measure))
            })
        };
        let supply = measures(|measure, shape| {
            matches!(measure, Measure::Busy | Measure::Capacity) && shape != Shape::Class
        });
        let levels = measures(|measure, shape| is_state(measure) && measure.is_level(shape));
        let levels: Vec<(Thing<'_>, _)> =
            levels.chain(supply.take_while(|_| is_charted)).take(MOST_LEVELS).collect();
        let is_fine = is_charted && levels.len() * Timeline::BINS <= MOST_BINS;
        for (thing, measure) in levels {
            let timeline = thing.timeline(measure).filter(|timeline| timeline.end() > 0.0);
            let track = timeline.map(|it| Track::new(&it, if is_fine { 1 } else { BATCH }));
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
pub(super) fn is_state(measure: Measure) -> bool {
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
    /// The timeline's bins in each of these.
    joined: usize,
    end: f64,
    means: Vec<f32>,
}

impl Track {
    fn new(timeline: &Timeline, joined: usize) -> Self {
        // Single precision halves the memory, but must not overflow.
        let single = |mean: f64| (mean as f32).clamp(f32::MIN, f32::MAX);
        let means = timeline.means().map(single).collect();
        let fine = Self { width: timeline.width(), joined: 1, end: timeline.end(), means };
        if joined == 1 {
            return fine;
        }
        let width = fine.width * joined as f64;
        let mean = |bin: usize| single(fine.mean(bin as f64 * width, (bin + 1) as f64 * width));
        let means = (0..fine.means.len().div_ceil(joined)).map(mean).collect();
        Self { width, joined, end: fine.end, means }
    }

    /// The width of a bin.
    pub fn width(&self) -> f64 {
        self.width
    }

    /// When the run ended.
    pub fn end(&self) -> f64 {
        self.end
    }

    /// The width of one of MSER-5's batches.
    pub(super) fn batch_width(&self) -> f64 {
        self.width / self.joined as f64 * BATCH as f64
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
        match self.measure {
            Measure::Value => self.thing.clone(),
            measure => format!("{}.{}", self.thing, measure.as_str()),
        }
    }
}
