//! A level over time, for charts.

use serde::{Deserialize, Serialize};
use sim_stats::{Measure, Thing};

/// A level's means in equal bins of one run, from time 0 to the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Track {
    width: f64,
    end: f64,
    means: Vec<f32>,
}

impl Track {
    /// A level's track in at most `most` bins, if the run took any time.
    pub(crate) fn of(thing: Thing<'_>, measure: Measure, most: usize) -> Option<Self> {
        let mut timeline = thing.timeline(measure).filter(|timeline| timeline.end() > 0.0)?;
        timeline.widen(timeline.end() / most as f64);
        // Single precision halves the memory, but must not overflow.
        let single = |mean: f64| (mean as f32).clamp(f32::MIN, f32::MAX);
        // Only the last bin can be short, and the rest are vectorised.
        let mut means =
            Vec::from_iter(timeline.areas().iter().map(|area| single(area / timeline.width())));
        *means.last_mut()? = single(timeline.means().next_back()?);
        Some(Self { width: timeline.width(), end: timeline.end(), means })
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
        if to <= from {
            return f64::NAN;
        }
        let part = |bin: usize| {
            let start = bin as f64 * self.width;
            let length = ((start + self.width).min(to) - start.max(from)).max(0.0);
            self.means.get(bin).map_or(0.0, |&mean| f64::from(mean) * length)
        };
        let (first, last) = ((from / self.width) as usize, (to / self.width) as usize);
        let between = self.means.get(first.saturating_add(1)..last.min(self.means.len()));
        let between = between.unwrap_or_default().iter().map(|&mean| f64::from(mean));
        let between = between.sum::<f64>() * self.width;
        let area = part(first) + between + if last > first { part(last) } else { 0.0 };
        area / (to - from)
    }
}

/// One level over time, in each of a scenario's first replications.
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

pub(crate) fn level_name(thing: &str, measure: Measure) -> String {
    match measure {
        Measure::Value => thing.to_owned(),
        measure => format!("{thing}.{}", measure.as_str()),
    }
}
