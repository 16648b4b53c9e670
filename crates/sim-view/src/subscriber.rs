//! The subscriber that turns one run's spans into [`Step`]s.
//!
//! It keeps the open spans and a few numbers for each name, and nothing that grows with time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use sim_core::InstrumentId;
use sim_core::spans::{Fields, Level, Message, Outcome, Site, SpanEvent};
use slab::Slab;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::step::{Listener, PrimitiveState, ProcessRef, Step, StepKind};

/// The id of every span that is not kept.
const IGNORED: u64 = u64::MAX;
const RUN: u64 = u64::MAX - 1;

/// Passes each step of a run to a listener. Its clones share that listener.
pub(crate) struct StepSubscriber<L>(Arc<Mutex<State<L>>>);

pub(crate) struct State<L> {
    pub(crate) listener: L,
    /// How many runs have started. Only the first is followed.
    pub(crate) runs: usize,
    run: Option<u64>,
    open: Slab<Open>,
    pub(crate) primitives: Vec<PrimitiveState>,
    live: HashMap<u64, ProcessRef>,
    /// The process whose span is entered.
    current: Option<ProcessRef>,
}

struct Open {
    site: Site,
    process: Option<ProcessRef>,
    units: u64,
    /// The fields that the span opened with.
    fields: Fields,
}

impl<L> StepSubscriber<L> {
    pub(crate) fn new(listener: L) -> Self {
        Self(Arc::new(Mutex::new(State {
            listener,
            runs: 0,
            run: None,
            open: Slab::new(),
            primitives: Vec::new(),
            live: HashMap::new(),
            current: None,
        })))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State<L>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<L> Clone for StepSubscriber<L> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<L: Listener> State<L> {
    fn process(&self, number: Option<u64>) -> Option<ProcessRef> {
        let ended = |number| ProcessRef { number, name: "process".into() };
        number.map(|number| self.live.get(&number).cloned().unwrap_or_else(|| ended(number)))
    }

    fn primitive(&mut self, id: Option<InstrumentId>) -> Option<&mut PrimitiveState> {
        self.primitives.get_mut(id?.index())
    }

    /// Sends a step to the listener, with the primitive and the source line of `about`.
    fn send(
        &mut self,
        time: f64,
        kind: StepKind<'_>,
        process: Option<&ProcessRef>,
        units: u64,
        about: &Message<'_>,
    ) {
        let unmeasured;
        let primitive = match (about.instrument, about.name.zip(about.kind)) {
            (Some(id), _) => self.primitives.get(id.index()),
            (None, Some((name, kind))) => {
                unmeasured = PrimitiveState {
                    name: name.into(),
                    kind: kind.into(),
                    ..PrimitiveState::default()
                };
                Some(&unmeasured)
            }
            (None, None) => None,
        };
        let is_repeat = matches!(about.event, SpanEvent::Open(opening) if opening.is_repeat);
        let (opener, source) = (about.process, about.source);
        self.listener.on_step(&Step {
            time,
            kind,
            process,
            primitive,
            opener,
            units,
            is_repeat,
            source,
        });
    }

    /// Sends the step of a request that `line` granted at once, if there was one.
    fn send_at_once(
        &mut self,
        line: Option<InstrumentId>,
        process: Option<&ProcessRef>,
        units: u64,
        about: &Message<'_>,
    ) {
        let mut about = *about;
        about.instrument = line;
        if line.is_some() {
            self.send(about.time, StepKind::AtOnce(Outcome::Done), process, units, &about);
        }
    }

    /// Takes the opening of a span, and returns the id for it.
    fn open(&mut self, site: Site, fields: Fields) -> Option<u64> {
        let message = fields.decode(Some(site))?;
        if let SpanEvent::Run(run) = message.event {
            self.runs += 1;
            if self.runs > 1 {
                return None;
            }
            self.run = Some(message.run);
            self.send(
                0.0,
                StepKind::Begin { unit: run.time_unit, until: run.until, warm_up: run.warm_up },
                None,
                1,
                &message,
            );
            return Some(RUN);
        } else if self.run != Some(message.run) {
            return None;
        }
        let (mut units, mut at_once, mut is_batched) = (1, None, false);
        if let SpanEvent::Open(opening) = message.event {
            (units, at_once, is_batched) = (opening.units, opening.at_once, opening.is_batched);
        } else if let Some(number) = message.process {
            self.live.insert(
                number,
                ProcessRef { number, name: message.name.unwrap_or_default().into() },
            );
        }
        let process = self.process(message.process);
        self.send_at_once(at_once, process.as_ref(), units, &message);
        match self.primitive(message.instrument) {
            Some(_) if is_batched => {}
            Some(primitive) if site == Site::Claim => primitive.busy += units,
            Some(primitive) => primitive.present += 1,
            None => {}
        }
        self.send(message.time, StepKind::Open(site), process.as_ref(), units, &message);
        Some(self.open.insert(Open { site, process, units, fields }) as u64 + 1)
    }

    /// The process whose own span this is. Waits, stays and claims are entered too, for a moment.
    fn process_of_span(&self, id: &Id) -> Option<ProcessRef> {
        let open = self.open.get(id.into_u64() as usize - 1)?;
        open.process.clone().filter(|_| open.site == Site::Process)
    }

    fn resize(&mut self, key: usize, time: f64, units: u64) -> Option<()> {
        let open = &mut self.open[key];
        let before = std::mem::replace(&mut open.units, units);
        let (site, process, fields) = (open.site, open.process.clone(), open.fields.clone());
        let opening = fields.decode(Some(site))?;
        let primitive = self.primitive(opening.instrument)?;
        if fields.batched.is_none() {
            primitive.busy = primitive.busy - before + units;
        }
        let kind = match (before, units) {
            (_, 0) => StepKind::Stop,
            (0, _) => StepKind::Continue,
            _ => StepKind::Shrink,
        };
        self.send(time, kind, process.as_ref(), before.abs_diff(units), &opening);
        Some(())
    }

    fn close(
        &mut self,
        key: usize,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
        last: &Message<'_>,
    ) {
        let Open { site, mut process, units, fields } = self.open.remove(key);
        let Some(opening) = fields.decode(Some(site)) else { return };
        let is_item = site == Site::Stay
            && !self.primitive(opening.instrument).is_some_and(|it| it.is_zone());
        if is_item && outcome == Outcome::Done {
            // The step belongs to the process that takes the item, not the one that added it.
            process.clone_from(&self.current);
        }
        self.send_at_once(at_once, self.current.clone().as_ref(), 1, last);
        match self.primitive(opening.instrument).filter(|_| outcome != Outcome::Unfinished) {
            Some(_) if fields.batched.is_some() => {}
            Some(primitive) if site == Site::Claim => primitive.busy -= units,
            Some(primitive) => primitive.present -= 1,
            None => {}
        }
        let kind =
            StepKind::Close { span: site, since: fields.since.unwrap_or(opening.time), outcome };
        self.send(last.time, kind, process.as_ref(), units, &opening);
        if let (Site::Process, Some(number)) = (site, opening.process) {
            self.live.remove(&number);
        }
    }

    fn event(&mut self, message: &Message<'_>) {
        let subject;
        let kind = match message.event {
            SpanEvent::Instrument { shape, parent, .. } => {
                let parent_shape = self.primitive(parent).and_then(|parent| parent.shape);
                return self.primitives.push(PrimitiveState {
                    index: message.instrument.map(InstrumentId::index),
                    name: message.name.unwrap_or_default().into(),
                    kind: message.kind.unwrap_or_default().into(),
                    shape: Some(shape),
                    parent: parent.map(InstrumentId::index),
                    parent_shape,
                    ..PrimitiveState::default()
                });
            }
            SpanEvent::Level { level, value } => {
                match (level, self.primitive(message.instrument)) {
                    (Level::Amount, Some(primitive)) => primitive.amount = value,
                    (Level::Capacity, Some(primitive)) => primitive.capacity = Some(value),
                    (Level::Down, _) => {}
                    _ => return,
                }
                StepKind::Level(level, value)
            }
            SpanEvent::Action { verb, subject: number } => {
                subject = self.process(Some(number));
                let Some(subject) = &subject else { return };
                StepKind::Action { verb, subject }
            }
            SpanEvent::Observation { value } => StepKind::Observe(value),
            SpanEvent::Request { outcome, .. } => StepKind::AtOnce(outcome),
            SpanEvent::Delay { end } => StepKind::Delay { end },
            SpanEvent::Place { .. }
            | SpanEvent::Link { .. }
            | SpanEvent::Leg(_)
            | SpanEvent::Gone { .. } => {
                return self.listener.on_movement(message);
            }
            SpanEvent::WarmUp => StepKind::WarmUp,
            SpanEvent::End { .. } => StepKind::End,
            SpanEvent::Notice { message, .. } => StepKind::Notice(message),
            _ => return,
        };
        self.send(message.time, kind, self.process(message.process).as_ref(), 1, message);
    }
}

impl<L: Listener> Subscriber for StepSubscriber<L> {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        // Spans that are open still close, and a second run is still counted.
        Site::of(metadata).is_some_and(|site| {
            let listener = &self.lock().listener;
            site == Site::Run || !listener.has_enough() && listener.wants(site)
        })
    }

    // A run calls its observers directly, and any other hint would slow the user's own macros.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::OFF)
    }

    fn new_span(&self, attributes: &Attributes<'_>) -> Id {
        let fields = Fields::read(|visitor| attributes.record(visitor));
        let id = Site::of(attributes.metadata()).and_then(|site| self.lock().open(site, fields));
        Id::from_u64(id.unwrap_or(IGNORED))
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        let fields = Fields::read(|visitor| values.record(visitor));
        let (Some(message), mut state) = (fields.decode(None), self.lock()) else { return };
        match (id.into_u64(), message.event) {
            (IGNORED, _) => {}
            (RUN, SpanEvent::Close { outcome, .. }) => {
                state.send(message.time, StepKind::Over(outcome), None, 1, &message)
            }
            (id, SpanEvent::Close { outcome, at_once, .. }) => {
                state.close(id as usize - 1, outcome, at_once, &message)
            }
            (id, SpanEvent::Amend { since: since @ Some(_), .. }) => {
                state.open[id as usize - 1].fields.since = since
            }
            (id, SpanEvent::Resize { units }) => {
                _ = state.resize(id as usize - 1, message.time, units)
            }
            _ => {}
        }
    }

    fn event(&self, event: &Event<'_>) {
        let (fields, mut state) = (Fields::read(|visitor| event.record(visitor)), self.lock());
        let message = Site::of(event.metadata()).and_then(|site| fields.decode(Some(site)));
        if let Some(message) = message.filter(|message| Some(message.run) == state.run) {
            state.event(&message);
        }
    }

    fn enter(&self, id: &Id) {
        let mut state = self.lock();
        if let Some(process) = state.process_of_span(id) {
            state.current = Some(process);
        }
    }

    fn exit(&self, id: &Id) {
        let mut state = self.lock();
        if state.process_of_span(id).is_some() {
            state.current = None;
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}
