//! The trace for the Perfetto UI.
//!
//! Slices on one Perfetto track must nest, and a process's waits and claims need not. So each
//! process has lanes: tracks of one name, which the UI shows as one. A slice is written when it
//! ends, on the first lane that was free for all of it. Perfetto sorts packets as it loads them.

use std::io::{self, Write};

use hashbrown::HashMap;
use sim_core::spans::{Level, Outcome, Shape, Site};
use sim_core::{TimeBase, TimeUnit};

use super::filter::Filter;
use super::format::Format;
use super::packets::*;
use crate::step::{PrimitiveState, ProcessRef, Step, StepKind};

const LEVELS: u64 = 1;
const PROCESSES: u64 = 2;
const RUN: u64 = 3;

/// Perfetto's times are signed 64-bit nanoseconds.
const MOST_NANOSECONDS: f64 = 9e18;

pub(super) struct Perfetto<W> {
    out: W,
    /// Nanoseconds to a unit of model time.
    scale: f64,
    base: TimeBase,
    last_track: u64,
    /// Each live process's lanes, with when each became free. The first is for its life.
    lanes: HashMap<u64, Vec<(u64, f64)>>,
    counters: HashMap<(usize, &'static str), u64>,
    /// Each counter's latest value, until the trace's stretch begins.
    early: HashMap<u64, f64>,
}

/// The level that a step changed: its measure and its new value.
fn level(kind: StepKind<'_>, primitive: &PrimitiveState) -> Option<(&'static str, f64)> {
    match kind {
        StepKind::Close { outcome: Outcome::Unfinished, .. } => None,
        StepKind::Open(span) | StepKind::Close { span, .. } => Some(match span {
            Site::Claim => (".busy", primitive.busy as f64),
            Site::Wait => (".queue", primitive.present as f64),
            _ => (".length", primitive.present as f64),
        }),
        StepKind::Shrink | StepKind::Stop | StepKind::Continue => {
            Some((".busy", primitive.busy as f64))
        }
        StepKind::Level(Level::Capacity, value) => Some((".capacity", value)),
        StepKind::Level(Level::Down, value) => Some((".down", value)),
        StepKind::Level(_, value) if primitive.shape == Some(Shape::Stock) => {
            Some((".level", value))
        }
        StepKind::Level(_, value) => Some(("", value)),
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
        match step.kind {
            StepKind::Close { outcome, .. } if outcome != Outcome::Done => {
                ("outcome", Some(outcome.as_str().to_owned()))
            }
            StepKind::Delay { end } => ("until", Some(end.to_string())),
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
        Self { out, scale: 1e9, base: TimeBase::default(), last_track: 0, lanes, counters, early }
    }

    fn track(&mut self, track: TrackDescriptor) -> io::Result<u64> {
        self.last_track += 1;
        self.out.write_all(&track.packet(self.last_track))?;
        Ok(self.last_track)
    }

    fn event(&mut self, time: f64, mut event: TrackEvent) -> io::Result<()> {
        // Perfetto's own clock shows only the time since the start.
        if let (SLICE_BEGIN | INSTANT, Some(date)) = (event.r#type, self.base.label(time)) {
            event.debug_annotations.push(("date".to_owned(), date.to_string()));
        }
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
        (self.scale, self.base) = (true_scale, TimeBase::current());
        title.extend(self.base.label(0.0).map(|date| format!(" from {date}")));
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
        let Some(primitive) = step.primitive.filter(|_| filter.keeps_primitive(step.primitive))
        else {
            return Ok(());
        };
        let Some((index, (measure, value))) = primitive.index.zip(level(step.kind, primitive))
        else {
            return Ok(());
        };
        let track = match self.counters.get(&(index, measure)) {
            Some(&track) => track,
            None => self.track(TrackDescriptor {
                name: format!("{}{measure}", primitive.name),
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

    /// A lane of `process` for a slice from `start` to `end` or, given none, its first lane.
    fn lane(&mut self, process: &ProcessRef, slice: Option<(f64, f64)>) -> io::Result<u64> {
        // A claim can outlive its process, and then gets a lane to itself.
        let (mut lanes, is_live) = match self.lanes.remove(&process.number) {
            Some(lanes) => (lanes, true),
            None => (Vec::new(), false),
        };
        let at = slice.filter(|_| is_live).map_or(0, |(start, _)| {
            let free = lanes.iter().skip(1).position(|&(_, free_from)| free_from <= start);
            free.map_or(lanes.len().max(1), |at| at + 1)
        });
        while lanes.len() <= at {
            let track = self.track(TrackDescriptor {
                name: process.to_string(),
                parent_uuid: PROCESSES,
                sibling_order_rank: process.number.try_into().unwrap_or(i32::MAX),
                ..TrackDescriptor::default()
            })?;
            lanes.push((track, 0.0));
        }
        lanes[at].1 = slice.map_or(0.0, |(_, end)| end);
        let track = lanes[at].0;
        if is_live {
            self.lanes.insert(process.number, lanes);
        }
        Ok(track)
    }

    fn slices(&mut self, step: &Step<'_>, process: &ProcessRef, filter: &Filter) -> io::Result<()> {
        let at =
            |verb| format!("{verb} {}", step.primitive.map_or("", |primitive| &primitive.name));
        let (name, since) = match step.kind {
            StepKind::Close { span: Site::Process, since, .. } => {
                (process.name.to_string(), Some(since))
            }
            StepKind::Close { span: Site::Wait, since, .. } => (at("wait"), Some(since)),
            StepKind::Close { span: Site::Claim, since, .. } => (at("hold"), Some(since)),
            StepKind::Close { since, .. }
                if step.primitive.is_some_and(PrimitiveState::is_zone) =>
            {
                (at("in"), Some(since))
            }
            StepKind::AtOnce(Outcome::Balked) => (at("balk at"), None),
            StepKind::Delay { .. } => ("delay".to_owned(), None),
            StepKind::Action { verb, subject } => (format!("{verb} {subject}"), None),
            _ => return Ok(()),
        };
        let (start, end) = (since.unwrap_or(step.time).max(filter.from), step.time.min(filter.to));
        if start > end {
            return Ok(());
        }
        let is_on_top = since.is_none() || step.primitive.is_none();
        let lane = self.lane(process, (!is_on_top).then_some((start, end)))?;
        if since.is_none() {
            return self.event(start, annotated(INSTANT, lane, name, step));
        }
        // A slice that is cut off by the end of the traced stretch shows no outcome.
        let kind = if end < step.time { StepKind::Open(Site::Stay) } else { step.kind };
        self.event(start, annotated(SLICE_BEGIN, lane, name, &Step { kind, ..*step }))?;
        self.event(end, event(SLICE_END, lane, String::new()))
    }
}

impl<W: Write + Send> Format for Perfetto<W> {
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()> {
        self.counters(step, filter)?;
        if let Some(process) = step.process.filter(|_| filter.keeps_names(step)) {
            self.slices(step, process, filter)?;
        }
        let mark = match (step.kind, step.process) {
            (StepKind::Begin { unit, until, .. }, _) => return self.begin(unit, until),
            (StepKind::Open(Site::Process), Some(process)) => {
                self.lanes.insert(process.number, Vec::new());
                None
            }
            (StepKind::Close { span: Site::Process, .. }, Some(process)) => {
                self.lanes.remove(&process.number);
                None
            }
            (StepKind::WarmUp, _) => Some("the warm-up ends"),
            (StepKind::End, _) => Some("the run ends"),
            (StepKind::Notice(message), _) => Some(message),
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
