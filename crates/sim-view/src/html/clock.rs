//! Model time as dates, and the bins that a chart cuts it into.

use serde::Serialize;
use sim_analysis::{LevelProfile, Scenario, Track};
use sim_core::{DateTime, TimeUnit};
use sim_stats::Timeline;

use super::chart::{Positions, json, short};
use crate::study::phrases::length;

/// What the page's scripts need to label a scenario's times.
#[derive(Serialize)]
struct Clock<'a> {
    unit: &'a str,
    /// The milliseconds in a unit, and from 1970 to time 0.
    scale: Option<f64>,
    origin: Option<f64>,
}

pub(super) fn clock(scenario: &Scenario) -> String {
    let base = scenario.time_base();
    let epoch = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    json(&Clock {
        unit: scenario.time_unit.as_deref().unwrap_or("time units"),
        scale: base.unit.map(|unit| unit.to(TimeUnit::Seconds, 1e3)),
        origin: base.starts.map(|starts| starts.duration_since(epoch).as_millis() as f64),
    })
}

/// A time's date, with the time of day unless that is midnight, if the scenario has dates.
fn date(time: f64, scenario: &Scenario) -> Option<String> {
    let date = scenario.starts.as_ref().and(scenario.time_base().date_time_at(time).ok())?;
    let is_midnight = (date.hour(), date.minute()) == (0, 0);
    Some(date.strftime(if is_midnight { "%a %-d %b %Y" } else { "%a %-d %b %Y %H:%M" }).to_string())
}

/// Such as `from Mon 4 Jan 2027 to Mon 1 Feb 2027`, or `the 28 days after the first 2 days`.
pub(super) fn stretch(from: f64, to: f64, scenario: &Scenario) -> String {
    // "The day", and not "the 1 day".
    let after_the = |time| length(time, scenario).trim_start_matches("1 ").to_owned();
    let long = after_the(to - from);
    match date(from, scenario).zip(date(to, scenario)) {
        Some((from, to)) => format!("the {long} from {from} to {to}"),
        None if from == 0.0 => format!("the first {long}"),
        None => format!("the {long} after the first {}", after_the(from)),
    }
}

/// Equal bins from time 0.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    width: f64,
    end: f64,
}

impl Grid {
    /// At most `most` bins, each a whole number of the tracks' own.
    ///
    /// A run of a week or more has bins of an hour at most, or else of whole days or weeks. Any
    /// between would blur a rota into numbers that it never has.
    pub(super) fn of<'a>(
        tracks: impl Iterator<Item = &'a Track>,
        most: usize,
        scenario: &Scenario,
    ) -> Option<Self> {
        let sizes = tracks.map(|track| (track.width(), track.end()));
        let (mut width, mut end) = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
        let unit = scenario.time_base().unit;
        let hours = |time| unit.map_or(0.0, |unit| unit.to(TimeUnit::Hours, time));
        let blurs = |width| hours(end) >= 168.0 && hours(width) > 1.0 && hours(width) < 24.0;
        while end / width > most as f64 || blurs(width) {
            width *= Timeline::joined(width, unit) as f64;
        }
        // Part of a day or a week would read as a rise or a fall.
        if hours(width) >= 24.0 && end > width {
            end = (end / width).floor() * width;
        }
        Some(Self { width, end })
    }

    pub(super) fn positions(self) -> Positions {
        Positions::Bins { width: self.width, end: self.end }
    }

    /// The length of a bin, in words.
    pub(super) fn step(self, scenario: &Scenario) -> String {
        length(self.width, scenario)
    }

    pub(super) fn bins(self) -> impl Iterator<Item = (f64, f64)> {
        let count = (self.end / self.width).ceil() as usize;
        (0..count).map(move |bin| (bin as f64 * self.width, (bin + 1) as f64 * self.width))
    }

    pub(super) fn means(self, level: &LevelProfile) -> Vec<f64> {
        self.bins().map(|(from, to)| short(level.mean(from, to))).collect()
    }

    /// The middle 80% of the replications in each bin, if there are several.
    pub(super) fn band(self, level: &LevelProfile) -> Vec<[f64; 2]> {
        let bin = |(from, to)| middle(level.tracks.iter().map(|track| track.mean(from, to)));
        self.bins().filter(|_| level.tracks.len() > 1).map(bin).collect()
    }
}

/// The least and the greatest of `values` once a tenth is left out at each end.
pub(super) fn middle(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let mut values = Vec::from_iter(values.filter(|it| !it.is_nan()));
    values.sort_by(f64::total_cmp);
    let cut = values.len() / 10;
    [values.get(cut), values.iter().rev().nth(cut)].map(|it| it.map_or(f64::NAN, |&it| short(it)))
}
