//! One scenario's numbers.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::estimate::Spread;
use super::{Column, Detail, LevelProfile, Track};
use crate::{Measure, Sketch};

/// The runs that ended with one kind of notice, and the message of the first of them.
#[derive(Debug, Default)]
pub(super) struct Noticed {
    pub(super) replications: Vec<u64>,
    pub(super) first: Option<(u64, String)>,
}

#[derive(Debug, Default)]
pub(super) struct Sheet {
    /// Whether each replication is here.
    done: Vec<bool>,
    /// Each output's values, by id. Those that are left off at the end were absent.
    columns: Vec<Vec<f64>>,
    tracks: BTreeMap<u64, Vec<(String, Measure, Track)>>,
    /// Their weights are counts, so the order of merging changes nothing.
    pub(super) sketches: HashMap<(String, Measure), Sketch>,
    pub(super) notices: BTreeMap<String, Noticed>,
}

impl Sheet {
    pub(super) fn has(&self, replication: u64) -> bool {
        self.done.get(replication as usize - 1) == Some(&true)
    }

    /// How many replications are here before the first that is not.
    pub(super) fn unbroken(&self) -> u64 {
        self.done.iter().take_while(|&&done| done).count() as u64
    }

    /// Sets one row of the columns `ids`. `room` is the number of rows to expect.
    pub(super) fn set(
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
            let column = &mut self.columns[id];
            if row >= column.capacity() {
                column.reserve_exact(room.max(row + 1 + row / 4) - column.len());
            }
            if row < column.len() {
                column[row] = value;
            } else {
                if row > column.len() {
                    column.resize(row, columns[id].absent);
                }
                column.push(value);
            }
        }
    }

    /// Marks a replication as here, and keeps its detail.
    pub(super) fn close(&mut self, replication: u64, detail: Detail) {
        self.done.resize(self.done.len().max(replication as usize), false);
        self.done[replication as usize - 1] = true;
        if !detail.tracks.is_empty() {
            self.tracks.insert(replication, detail.tracks);
        }
        for (thing, measure, sketch) in detail.sketches {
            self.sketches.entry((thing, measure)).or_default().merge(&sketch);
        }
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

    pub(super) fn series(&self, column: &Column, rows: usize) -> Series<'_> {
        let values = self.columns.get(column.id).map_or(&[][..], Vec::as_slice);
        Series { values, absent: column.absent, rows }
    }

    /// Gathers the tracks of the first `replications` by level.
    pub(super) fn take_profiles(&mut self, replications: u64) -> Vec<LevelProfile> {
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

/// One output's value in each replication or batch of a scenario. NaN is undefined.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    values: &'a [f64],
    absent: f64,
    rows: usize,
}

impl Series<'_> {
    pub(super) fn get(self, row: usize) -> f64 {
        self.values.get(row).copied().unwrap_or(self.absent)
    }

    pub(super) fn values(self) -> impl ExactSizeIterator<Item = f64> {
        (0..self.rows).map(move |row| self.get(row))
    }

    /// Whether it is ever anything but zero.
    pub(super) fn happens(self) -> bool {
        self.values().any(|value| value.abs() > 0.0)
    }

    /// The independent observations: each value, or the mean of each `group` of them.
    pub(super) fn observations(self, group: usize) -> impl Iterator<Item = f64> {
        (0..self.rows / group).map(move |at| match group {
            1 => self.get(at),
            _ => Spread::of((at * group..(at + 1) * group).map(|row| self.get(row))).mean(),
        })
    }

    /// Its observations less `other`'s, wherever both are defined.
    pub(super) fn minus(self, other: Self, group: usize) -> Spread {
        Spread::of(self.observations(group).zip(other.observations(group)).map(|(a, b)| a - b))
    }
}
