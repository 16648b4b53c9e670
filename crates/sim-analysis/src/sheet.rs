//! One scenario's numbers.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::course::Course;
use crate::estimate::{Observation, Spread};
use crate::{Column, Design, Detail, LevelProfile, Track};
use sim_stats::{LoggedRows, Measure, Sketch};

/// The runs that ended with one kind of notice, and the message of the first of them.
#[derive(Debug, Default)]
pub(crate) struct Noticed {
    pub(crate) replications: Vec<u64>,
    pub(crate) first: Option<(u64, String)>,
}

#[derive(Debug, Default)]
pub(crate) struct Sheet {
    /// Whether each replication is here.
    done: Vec<bool>,
    /// Each output's values, by id. Those that are left off at the end were absent.
    columns: Vec<Vec<f64>>,
    /// When each run ended, as far as that was saved.
    pub(crate) ends: Vec<f64>,
    /// Each level's course in each run. Those that are left off at the end were 0 throughout.
    courses: HashMap<(String, Measure), Vec<Course>>,
    tracks: BTreeMap<u64, Vec<(String, Measure, Track)>>,
    /// Their weights are counts, so the order of merging changes nothing.
    pub(crate) sketches: HashMap<(String, Measure), Sketch>,
    pub(crate) targets: HashMap<String, f64>,
    pub(crate) notices: BTreeMap<String, Noticed>,
    /// The logs of each replication that has any.
    pub(crate) logs: BTreeMap<u64, Vec<LoggedRows>>,
    /// Each stream's controls in each run. Those that are left off were 0.
    pub(crate) controls: BTreeMap<String, Vec<Vec<f64>>>,
}

impl Sheet {
    pub(crate) fn has(&self, replication: u64) -> bool {
        self.done.get(replication as usize - 1) == Some(&true)
    }

    /// Whether it has replications 1 to some number, and no others.
    pub(crate) fn is_unbroken(&self) -> bool {
        !self.done.is_empty() && !self.done.contains(&false)
    }

    /// How many replications are here before the first that is not.
    pub(crate) fn unbroken(&self) -> u64 {
        self.done.iter().take_while(|&&done| done).count() as u64
    }

    /// The highest replication that is here.
    pub(crate) fn last(&self) -> u64 {
        self.done.len() as u64
    }

    /// Sets one row of the columns `ids`. `room` is the number of rows to expect.
    pub(crate) fn set(
        &mut self,
        row: usize,
        room: usize,
        columns: &[Column],
        ids: &[usize],
        values: &[f64],
    ) {
        if self.columns.len() < columns.len() {
            self.columns.resize_with(columns.len(), Vec::new);
        }
        for (&id, &value) in ids.iter().zip(values) {
            put(&mut self.columns[id], row, room, value, columns[id].absent);
        }
    }

    /// Marks a replication as here, and keeps its detail. `room` is the number to expect.
    pub(crate) fn close(&mut self, replication: u64, room: usize, detail: Detail) {
        self.done.resize(self.done.len().max(replication as usize), false);
        let run = replication as usize - 1;
        self.done[run] = true;
        if let Some(end) = detail.end {
            put(&mut self.ends, run, room, end, 0.0);
        }
        for (thing, measure, course) in detail.courses {
            let courses = self.courses.entry((thing, measure)).or_default();
            put(courses, run, room, course, Course::default());
        }
        for (stream, sums) in detail.controls {
            let runs = self.controls.entry(stream).or_default();
            runs.resize(runs.len().max(run + 1), Vec::new());
            runs[run] = sums;
        }
        if !detail.logs.is_empty() {
            self.logs.insert(replication, detail.logs);
        }
        if !detail.tracks.is_empty() {
            self.tracks.insert(replication, detail.tracks);
        }
        for (thing, measure, sketch) in detail.sketches {
            self.sketches.entry((thing, measure)).or_default().merge(&sketch);
        }
        self.targets.extend(detail.targets);
        for (kind, message) in detail.notices {
            let noticed = self.notices.entry(kind).or_default();
            if noticed.replications.last() != Some(&replication) {
                noticed.replications.push(replication);
            }
            if noticed.first.as_ref().is_none_or(|first| replication < first.0) {
                noticed.first = Some((replication, message));
            }
        }
    }

    pub(crate) fn series(&self, column: &Column, rows: usize) -> Series<'_> {
        let values = self.columns.get(column.id).map_or(&[][..], Vec::as_slice);
        Series { values, absent: column.absent, rows }
    }

    /// A level's course in the first `runs`, unless it was 0 in all of them.
    pub(crate) fn courses(&self, thing: &str, measure: Measure, runs: usize) -> Option<&[Course]> {
        let courses = self.courses.get(&(thing.to_owned(), measure))?;
        let courses = &courses[..runs.min(courses.len())];
        courses.iter().any(|it| *it != Course::default()).then_some(courses)
    }

    /// Gathers the tracks of the first `replications` by level.
    pub(crate) fn take_profiles(&mut self, replications: u64) -> Vec<LevelProfile> {
        let (mut profiles, mut places) = (Vec::new(), HashMap::new());
        let runs = std::mem::take(&mut self.tracks).into_iter();
        for (thing, measure, track) in runs.filter(|run| run.0 <= replications).flat_map(|it| it.1)
        {
            let place = *places.entry((thing, measure)).or_insert_with_key(|(thing, _)| {
                profiles.push(LevelProfile { thing: thing.clone(), measure, tracks: Vec::new() });
                profiles.len() - 1
            });
            profiles[place].tracks.push(track);
        }
        profiles
    }
}

/// Sets `list[at]`, and fills any gap before it with `absent`. `room` is the length to expect.
#[inline]
fn put<T: Copy>(list: &mut Vec<T>, at: usize, room: usize, value: T, absent: T) {
    if at >= list.capacity() {
        list.reserve_exact(room.max(at + 1 + at / 4) - list.len());
    }
    if at < list.len() {
        list[at] = value;
    } else {
        if at > list.len() {
            list.resize(at, absent);
        }
        list.push(value);
    }
}

/// One output's value in each replication or batch of a scenario. NaN is undefined.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    values: &'a [f64],
    absent: f64,
    rows: usize,
}

impl<'a> Series<'a> {
    pub(crate) fn of(values: &'a [f64]) -> Self {
        Self { values, absent: f64::NAN, rows: values.len() }
    }

    pub(crate) fn get(self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(self.absent)
    }

    pub(crate) fn values(self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows).map(move |row| self.get(row))
    }

    /// Whether it is ever anything but zero.
    pub(crate) fn happens(self) -> bool {
        self.values().any(|value| value.abs() > 0.0)
    }

    /// How many of its values are undefined.
    pub(crate) fn gaps(self) -> usize {
        self.values().filter(|value| value.is_nan()).count()
    }

    /// The independent observations: each value, or the mean of each antithetic pair.
    pub(crate) fn observations(self, design: &Design) -> impl Iterator<Item = Observation> {
        grouped(self.rows, design, move |row| self.get(row))
    }

    /// Its observations less `other`'s, in the runs that both have and wherever both are defined.
    pub(crate) fn minus(self, other: Self, design: &Design) -> Spread {
        if design.rules == 0 {
            let pairs = self.observations(design).zip(other.observations(design));
            return Spread::of(pairs.map(|(a, b)| a.value - b.value));
        }
        Spread::of(grouped(self.rows.min(other.rows), design, |row| self.get(row) - other.get(row)))
    }
}

fn grouped(
    rows: usize,
    design: &Design,
    value: impl Fn(usize) -> f64,
) -> impl Iterator<Item = Observation> {
    let (group, is_weighted) = (design.group(), design.rules > 0);
    (0..rows / group).map(move |at| {
        if group == 1 {
            return value(at).into();
        }
        // Pairs that lack a value are not like the rest, so each value must count the same.
        let values = Spread::of((at * group..(at + 1) * group).map(&value));
        let weight = if is_weighted { values.n() as f64 / group as f64 } else { 1.0 };
        Observation { value: values.mean(), weight }
    })
}
