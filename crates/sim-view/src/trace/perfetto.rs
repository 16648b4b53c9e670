//! The trace for the Perfetto UI.
//!
//! Slices on one Perfetto track must nest, and a process's waits and claims need not. So each
//! process has lanes: tracks of one name, which the UI shows as one. A slice is written when it
//! ends, on the first lane that was free for all of it. Perfetto sorts packets as it loads them.

use std::io::{self, Write};

use hashbrown::HashMap;
use sim_core::TimeUnit;
use sim_core::spans::{Level, Outcome, Shape, Site};

use super::packets::*;
use super::{Filter, Format};
use crate::step::{Place, Step, What, Who};

const LEVELS: u64 = 1;
const PROCESSES: u64 = 2;
const RUN: u64 = 3;

/// Perfetto's times are signed 64-bit nanoseconds.
const MOST_NANOSECONDS: f64 = 9e18;

pub(super) struct Perfetto<W> {
    out: W,
    /// Nanoseconds to a unit of model time.
    scale: f64,
    last_track: u64,
    /// Each live process's lanes, with when each became free. The first is for its life.
    lanes: HashMap<u64, Vec<(u64, f64)>>,
    counters: HashMap<(usize, &'static str), u64>,
    /// Each counter's latest value, until the trace's stretch begins.
    early: HashMap<u64, f64>,
}

/// The level that a step changed: its measure and its new value.
fn level(what: What<'_>, place: &Place) -> Option<(&'static str, f64)> {
    match what {
        What::Close { outcome: Outcome::Unfinished, .. } => None,
        What::Open(span) | What::Close { span, .. } => Some(match span {
            Site::Claim => (".busy", place.busy as f64),
            Site::Wait => (".queue", place.present as f64),
            _ => (".length", place.present as f64),
        }),
        What::Shrink | What::Stop | What::Continue => Some((".busy", place.busy as f64)),
        What::Level(Level::Capacity, value) => Some((".capacity", value)),
        What::Level(Level::Down, value) => Some((".down", value)),
        What::Level(_, value) if place.shape == Some(Shape::Stock) => Some((".level", value)),
        What::Level(_, value) => Some(("", value)),
        _ => None,
    }
}

fn event(r#type: i32, track_uuid: u64, name: String) -> TrackEvent {
    TrackEvent { r#type, track_uuid, name, ..TrackEvent::default() }
}

/// The event that begins a slice or is an instant, with what is known about its step.
fn annotated(r#type: i32, track: u64, name: String, step: &Step<'_>) -> TrackEvent {
    let notes = [
        ("source", step.source.map(|(file, line)| format!("{file}:{line}"))),
        ("units", (step.units != 1).then(|| step.units.to_string())),
        match step.what {
            What::Close { outcome, .. } if outcome != Outcome::Done => {
                ("outcome", Some(outcome.as_str().to_owned()))
            }
            What::Delay { end } => ("until", Some(end.to_string())),
            _ => ("", None),
        },
    ];
    let note = |(name, value): (&str, Option<String>)| Some((name.to_owned(), value?));
    let debug_annotations = notes.into_iter().filter_map(note).collect();
    TrackEvent { debug_annotations, ..event(r#type, track, name) }
}

impl<W: Write> Perfetto<W> {
    pub(super) fn new(out: W) -> Self {
        let (lanes, counters, early) = Default::default();
        Self { out, scale: 1e9, last_track: 0, lanes, counters, early }
    }

    fn track(&mut self, track: TrackDescriptor) -> io::Result<u64> {
        self.last_track += 1;
        self.out.write_all(&track.packet(self.last_track))?;
        Ok(self.last_track)
    }

    fn event(&mut self, time: f64, event: TrackEvent) -> io::Result<()> {
        let nanoseconds = (time * self.scale).round();
        if nanoseconds > MOST_NANOSECONDS {
            return Err(io::Error::other(format!(
                "time {time} is past the end of Perfetto's clock; with `until` set, the trace is \
                 scaled to fit"
            )));
        }
        self.out.write_all(&event.packet(nanoseconds as u64))
    }

    /// Shows model time as it is, unless the run is too long for the clock or too short for it.
    fn begin(&mut self, unit: Option<&str>, until: Option<f64>) -> io::Result<()> {
        let units = [TimeUnit::Seconds, TimeUnit::Minutes, TimeUnit::Hours, TimeUnit::Days];
        let known = units.into_iter().find(|known| Some(known.name()) == unit);
        let true_scale = known.map_or(1e9, |unit| unit.to(TimeUnit::Seconds, 1e9));
        let mut title = "Processes".to_owned();
        self.scale = true_scale;
        let length = until.filter(|until| until.is_normal()).map(|until| until * true_scale);
        if let Some(length) = length.filter(|it| !(1e6..=MOST_NANOSECONDS).contains(it)) {
            let power = (length / 1e15).log10().ceil() as i32;
            self.scale = true_scale / 10_f64.powi(power);
            title += &format!(" (multiply times by 1e{power})");
        }
        for (name, child_ordering) in [("Levels", 0), (&*title, EXPLICIT), ("Run", 0)] {
            let name = name.to_owned();
            self.track(TrackDescriptor { name, child_ordering, ..TrackDescriptor::default() })?;
        }
        Ok(())
    }

    fn count(&mut self, time: f64, track: u64, value: f64) -> io::Result<()> {
        let double_counter_value = Some(value);
        self.event(
            time,
            TrackEvent { double_counter_value, ..event(COUNTER, track, String::new()) },
        )
    }

    fn counters(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        if step.time >= filter.from && !self.early.is_empty() {
            let mut early = Vec::from_iter(self.early.drain());
            early.sort_by_key(|&(track, _)| track);
            early.into_iter().try_for_each(|(track, x)| self.count(filter.from, track, x))?;
        }
        let Some(place) = step.place.filter(|_| filter.keeps_place(step.place)) else {
            return Ok(());
        };
        let Some((index, (measure, value))) = place.index.zip(level(step.what, place)) else {
            return Ok(());
        };
        let track = match self.counters.get(&(index, measure)) {
            Some(&track) => track,
            None => self.track(TrackDescriptor {
                name: format!("{}{measure}", place.name),
                parent_uuid: LEVELS,
                is_counter: true,
                ..TrackDescriptor::default()
            })?,
        };
        self.counters.insert((index, measure), track);
        if step.time < filter.from {
            self.early.insert(track, value);
        } else if step.time <= filter.to {
            self.count(step.time, track, value)?;
        }
        Ok(())
    }

    /// A lane of `who` for a slice from `start` to `end` or, given none, its first lane.
    fn lane(&mut self, who: &Who, slice: Option<(f64, f64)>) -> io::Result<u64> {
        // A claim can outlive its process, and then gets a lane to itself.
        let (mut lanes, is_live) = match self.lanes.remove(&who.number) {
            Some(lanes) => (lanes, true),
            None => (Vec::new(), false),
        };
        let at = slice.filter(|_| is_live).map_or(0, |(start, _)| {
            let free = lanes.iter().skip(1).position(|&(_, free_from)| free_from <= start);
            free.map_or(lanes.len().max(1), |at| at + 1)
        });
        while lanes.len() <= at {
            let track = self.track(TrackDescriptor {
                name: who.to_string(),
                parent_uuid: PROCESSES,
                sibling_order_rank: who.number.try_into().unwrap_or(i32::MAX),
                ..TrackDescriptor::default()
            })?;
            lanes.push((track, 0.0));
        }
        lanes[at].1 = slice.map_or(0.0, |(_, end)| end);
        let track = lanes[at].0;
        if is_live {
            self.lanes.insert(who.number, lanes);
        }
        Ok(track)
    }

    fn slices(&mut self, step: &Step<'_>, who: &Who, filter: &Filter) -> io::Result<()> {
        let at = |verb| format!("{verb} {}", step.place.map_or("", |place| &place.name));
        let (name, since) = match step.what {
            What::Close { span: Site::Process, since, .. } => (who.name.to_string(), Some(since)),
            What::Close { span: Site::Wait, since, .. } => (at("wait"), Some(since)),
            What::Close { span: Site::Claim, since, .. } => (at("hold"), Some(since)),
            What::Close { since, .. } if step.place.is_some_and(Place::is_zone) => {
                (at("in"), Some(since))
            }
            What::AtOnce(Outcome::Balked) => (at("balk at"), None),
            What::Delay { .. } => ("delay".to_owned(), None),
            What::Action { verb, subject } => (format!("{verb} {subject}"), None),
            _ => return Ok(()),
        };
        let (start, end) = (since.unwrap_or(step.time).max(filter.from), step.time.min(filter.to));
        if start > end {
            return Ok(());
        }
        let is_on_top = since.is_none() || step.place.is_none();
        let lane = self.lane(who, (!is_on_top).then_some((start, end)))?;
        if since.is_none() {
            return self.event(start, annotated(INSTANT, lane, name, step));
        }
        // How a slice ended is not part of a stretch that is over before then.
        let what = if end < step.time { What::Open(Site::Stay) } else { step.what };
        self.event(start, annotated(SLICE_BEGIN, lane, name, &Step { what, ..*step }))?;
        self.event(end, event(SLICE_END, lane, String::new()))
    }
}

impl<W: Write + Send> Format for Perfetto<W> {
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        self.counters(step, filter)?;
        if let Some(who) = step.who.filter(|_| filter.keeps_names(step)) {
            self.slices(step, who, filter)?;
        }
        let mark = match (step.what, step.who) {
            (What::Begin { unit, until }, _) => return self.begin(unit, until),
            (What::Open(Site::Process), Some(who)) => {
                self.lanes.insert(who.number, Vec::new());
                None
            }
            (What::Close { span: Site::Process, .. }, Some(who)) => {
                self.lanes.remove(&who.number);
                None
            }
            (What::WarmUp, _) => Some("the warm-up ends"),
            (What::End, _) => Some("the run ends"),
            (What::Notice(message), _) => Some(message),
            _ => None,
        };
        match mark.filter(|_| filter.keeps_time(step.time)) {
            Some(mark) => self.event(step.time, event(INSTANT, RUN, mark.to_owned())),
            None => Ok(()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
