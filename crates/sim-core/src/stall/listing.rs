//! What each process is waiting for.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::snapshot::TimerView;
use super::{LineView, Snapshot};
use crate::{Run, TimeBase};

/// A listing prints this many processes, and this many holders of each thing.
const PROCESSES_SHOWN: usize = 50;
const HOLDERS_SHOWN: usize = 5;

/// What every live process is waiting for at this moment.
///
/// A claim that was handed to another process is listed under the one that took it.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// Spawner::new().name("oven").spawn(delay(5.0));
/// yield_now().await;
/// assert!(listing().to_string().contains("oven #1 waits until 5"));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[track_caller]
pub fn listing() -> Listing {
    Run::current().listing()
}

impl Run {
    /// As [`listing`], also between the steps of a run.
    pub fn listing(&self) -> Listing {
        let snapshot = Snapshot::whole(self);
        snapshot.list(&(0..snapshot.processes.len()).collect::<Vec<_>>())
    }
}

/// Processes, and what they are waiting for.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// spawn(delay(5.0));
/// assert_eq!(listing().processes.len(), 2);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// One entry for each process.
    pub processes: Vec<ProcessStatus>,
}

/// One process of a [`Listing`].
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// spawn(delay(5.0)).pause();
/// assert!(listing().processes[1].is_paused);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProcessStatus {
    /// Its name and number, such as `customer #12`.
    pub name: String,
    /// Whether it is running, or will at this instant.
    pub is_ready: bool,
    /// Whether it is paused.
    pub is_paused: bool,
    /// What it waits for. There are several in a race or a join.
    pub waits: Vec<Awaited>,
    base: TimeBase,
}

/// Something that a process is waiting for.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// spawn(delay(5.0));
/// delay(1.0).await;
/// assert!(matches!(listing().processes[1].waits[..], [Awaited::Time { until: 5.0, .. }]));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Awaited {
    /// A delay or a timeout.
    Time {
        /// When it ends.
        until: f64,
        /// The call that waits.
        location: &'static Location<'static>,
    },
    /// A delay or a timeout that stands still.
    Stopped {
        /// How much of it is left.
        remaining: f64,
        /// The call that waits.
        location: &'static Location<'static>,
    },
    /// A primitive, or another process.
    Thing {
        /// What is asked for, in words.
        what: String,
        /// When the wait began.
        since: f64,
        /// The call that waits.
        location: &'static Location<'static>,
        /// Who holds the thing's units.
        holders: Arc<[HolderStatus]>,
    },
}

/// A process that holds units.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HolderStatus {
    /// Its name and number, unless it has ended or is not part of the listing.
    pub name: Option<String>,
    /// How many units it holds.
    pub units: usize,
}

impl Snapshot {
    /// Lists the processes at these indices.
    pub(super) fn list(&self, indices: &[usize]) -> Listing {
        let mut waits = vec![Vec::new(); self.processes.len()];
        for line in &self.lines {
            let title = match &line.obstacle {
                Some((why, _)) => format!("{}, {why},", line.title),
                None => line.title.to_string(),
            };
            let holders = self.holders(line);
            let is_process = line.title.kind == "process";
            for wait in line.waits.iter().filter(|wait| !wait.is_granted) {
                let Some(process) = self.index(wait.process) else { continue };
                let ended = holders.first().and_then(|holder| holder.name.as_ref());
                let what = match wait.units {
                    _ if is_process => format!("the end of {}", ended.unwrap_or(&title)),
                    1 => title.clone(),
                    units => format!("{units} of {title}"),
                };
                let holders = if is_process { Arc::default() } else { holders.clone() };
                let (since, location) = (wait.since, wait.location);
                waits[process].push(Awaited::Thing { what, since, location, holders });
            }
        }
        let status = |&index: &usize| {
            let (process, mut waits) = (&self.processes[index], std::mem::take(&mut waits[index]));
            waits.extend(process.timers.iter().map(
                |&TimerView { until, is_stopped, location }| {
                    if is_stopped {
                        Awaited::Stopped { remaining: until - self.time, location }
                    } else {
                        Awaited::Time { until, location }
                    }
                },
            ));
            let (is_ready, is_paused) = (process.is_ready, process.is_paused);
            ProcessStatus { name: process.label(), is_ready, is_paused, waits, base: self.base }
        };
        Listing { processes: indices.iter().map(status).collect() }
    }

    fn holders(&self, line: &LineView) -> Arc<[HolderStatus]> {
        let mut holds: Vec<_> =
            line.holds.iter().map(|it| (self.index(it.process), it.units)).collect();
        holds.sort_by_key(|(process, _)| process.unwrap_or(usize::MAX));
        let holder = |holds: &[(Option<usize>, usize)]| HolderStatus {
            name: holds[0].0.map(|process| self.processes[process].label()),
            units: holds.iter().map(|hold| hold.1).sum(),
        };
        holds.chunk_by(|a, b| a.0 == b.0).map(holder).collect()
    }
}

/// Writes the first `limit` items with `separator` between them, and how many are left out.
fn write_some(
    f: &mut fmt::Formatter<'_>,
    items: &[impl fmt::Display],
    limit: usize,
    separator: &str,
) -> fmt::Result {
    for (index, item) in items.iter().take(limit).enumerate() {
        write!(f, "{}{item}", if index > 0 { separator } else { "" })?;
    }
    if items.len() > limit {
        write!(f, "{separator}and {} more", items.len() - limit)?;
    }
    Ok(())
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("  ")?;
        write_some(f, &self.processes, PROCESSES_SHOWN, "\n  ")
    }
}

impl fmt::Display for ProcessStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.name)?;
        match (self.is_paused, self.is_ready, self.waits.is_empty()) {
            (true, _, true) => return f.write_str("is paused"),
            (true, _, false) => f.write_str("is paused, and waits ")?,
            (false, true, _) => return f.write_str("is running"),
            (false, false, true) => return f.write_str("waits for a future from outside dwell"),
            (false, false, false) => f.write_str("waits ")?,
        }
        let waits = self.waits.iter().map(|wait| fmt::from_fn(|f| wait.write(f, self.base)));
        write_some(f, &Vec::from_iter(waits), HOLDERS_SHOWN, "; ")
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, TimeBase::default())
    }
}

impl Awaited {
    fn write(&self, f: &mut fmt::Formatter<'_>, base: TimeBase) -> fmt::Result {
        match self {
            Self::Time { until, location } => write!(f, "until {} ({location})", base.show(*until)),
            Self::Stopped { remaining, location } => {
                write!(f, "with {remaining} left of a delay that stands still ({location})")
            }
            Self::Thing { what, since, location, holders } => {
                write!(f, "for {what} since {} ({location})", base.show(*since))?;
                if !holders.is_empty() {
                    f.write_str(", held by ")?;
                }
                write_some(f, holders, HOLDERS_SHOWN, ", ")
            }
        }
    }
}

impl fmt::Display for HolderStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name.as_deref().unwrap_or("others"))?;
        if self.units > 1 { write!(f, " ({} units)", self.units) } else { Ok(()) }
    }
}
