//! How a level went in one run, in few enough numbers to keep for every replication.

use serde::{Deserialize, Serialize};

use crate::Track;

/// The edges of the measured stretch's windows, in eighths of it. Each late eighth is split at
/// another point. These are in no simple ratio, so a cycle is seldom in step with all of them.
pub(crate) const EDGES: [f64; 13] =
    [0.0, 1.0, 2.0, 3.0, 4.0, 4.303, 5.0, 5.618, 6.0, 6.414, 7.0, 7.732, 8.0];
const WINDOWS: usize = EDGES.len() - 1;
const QUARTERS: usize = 4;

/// A level's mean in each quarter of the warm-up, and then in each window of the measured stretch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Course([f32; QUARTERS + WINDOWS]);

/// The start and end of each of a course's means.
fn stretches(warm_up: f64, from: f64, end: f64) -> impl Iterator<Item = (f64, f64)> {
    let quarter = move |at: usize| warm_up * at as f64 / QUARTERS as f64;
    let edge = move |at: usize| from + (end - from) * EDGES[at] / 8.0;
    let quarters = (0..QUARTERS).map(move |at| (quarter(at), quarter(at + 1)));
    quarters.chain((0..WINDOWS).map(move |at| (edge(at), edge(at + 1))))
}

impl Course {
    /// It is `None` for a level that is 0 throughout.
    pub(crate) fn of(track: &Track, warm_up: f64) -> Option<Self> {
        // The bin that the warm-up ends in holds some of what it has already left out.
        let next_bin = (warm_up / track.width()).ceil() * track.width();
        let from = if next_bin < track.end() { next_bin } else { warm_up };
        let mut course = Self::default();
        for (kept, (from, to)) in course.0.iter_mut().zip(stretches(warm_up, from, track.end())) {
            let mean = track.mean(from, to);
            *kept = if mean.is_nan() { 0.0 } else { mean as f32 };
        }
        (course != Self::default()).then_some(course)
    }

    /// Its mean in the last quarter of the warm-up.
    pub(crate) fn lead_in(&self) -> f64 {
        self.0[QUARTERS - 1].into()
    }

    /// The area under it from the end of the warm-up to each of the [`EDGES`], with time in eighths.
    pub(crate) fn areas(&self) -> [f64; EDGES.len()] {
        let mut areas = [0.0; EDGES.len()];
        for (at, &mean) in self.0[QUARTERS..].iter().enumerate() {
            areas[at + 1] = areas[at] + f64::from(mean) * (EDGES[at + 1] - EDGES[at]);
        }
        areas
    }

    /// Its mean in each eighth of the whole run, warm-up included.
    pub(crate) fn eighths(&self, warm_up: f64, end: f64) -> [f64; 8] {
        let (eighth, mut areas) = (end / 8.0, [0.0; 8]);
        let edges: [f64; 9] = std::array::from_fn(|at| at as f64 * eighth);
        for ((from, to), mean) in stretches(warm_up, warm_up, end).zip(self.0) {
            for (area, edges) in areas.iter_mut().zip(edges.windows(2)) {
                let start = if from > edges[0] { from } else { edges[0] };
                let stop = if to < edges[1] { to } else { edges[1] };
                *area += if stop > start { (stop - start) * f64::from(mean) } else { 0.0 };
            }
        }
        areas.map(|area| area / eighth)
    }
}

/// One level in each of a scenario's runs.
#[derive(Clone, Copy)]
pub(crate) struct Courses<'a> {
    /// Those that are left off at the end were 0 throughout.
    pub(crate) courses: &'a [Course],
    /// When each run ended.
    pub(crate) ends: &'a [f64],
    pub(crate) warm_up: f64,
    /// How many runs make one independent observation.
    pub(crate) group: usize,
}

impl Courses<'_> {
    /// Some figures of each independent observation, which `read` takes from a course and its end.
    pub(crate) fn observe<const N: usize>(
        &self,
        read: impl Fn(&Course, f64) -> [f64; N],
    ) -> Vec<[f64; N]> {
        let mut observations = vec![[0.0; N]; self.ends.len() / self.group];
        let runs = self.courses.iter().zip(self.ends).take(observations.len() * self.group);
        for (run, (course, &end)) in runs.enumerate().filter(|(_, run)| *run.1 > self.warm_up) {
            for (total, figure) in observations[run / self.group].iter_mut().zip(read(course, end))
            {
                *total += figure / self.group as f64;
            }
        }
        observations
    }
}
