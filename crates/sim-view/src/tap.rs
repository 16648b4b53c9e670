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

use crate::step::{Listener, Place, Step, What, Who};

/// The id of every span that is not kept.
const IGNORED: u64 = u64::MAX;
const RUN: u64 = u64::MAX - 1;

/// A handle on a listener, which is a subscriber too.
pub(crate) struct Tap<L>(Arc<Mutex<State<L>>>);

pub(crate) struct State<L> {
    pub(crate) listener: L,
    /// How many runs have started. Only the first is followed.
    pub(crate) runs: usize,
    run: Option<u64>,
    open: Slab<Open>,
    places: Vec<Place>,
    live: HashMap<u64, Who>,
    /// The process whose span is entered.
    current: Option<Who>,
}

struct Open {
    site: Site,
    who: Option<Who>,
    units: u64,
    /// What it opened with.
    fields: Fields,
}

impl<L> Tap<L> {
    pub(crate) fn new(listener: L) -> Self {
        Self(Arc::new(Mutex::new(State {
            listener,
            runs: 0,
            run: None,
            open: Slab::new(),
            places: Vec::new(),
            live: HashMap::new(),
            current: None,
        })))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, State<L>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<L> Clone for Tap<L> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<L: Listener> State<L> {
    fn who(&self, number: Option<u64>) -> Option<Who> {
        let gone = |number| Who { number, name: "process".into() };
        number.map(|number| self.live.get(&number).cloned().unwrap_or_else(|| gone(number)))
    }

    fn place(&mut self, id: Option<InstrumentId>) -> Option<&mut Place> {
        self.places.get_mut(id?.index())
    }

    /// Sends a step about the thing, and from the source line, that `about` has.
    fn send(
        &mut self,
        time: f64,
        what: What<'_>,
        who: Option<&Who>,
        units: u64,
        about: &Message<'_>,
    ) {
        let unmeasured;
        let place = match (about.instrument, about.name.zip(about.kind)) {
            (Some(id), _) => self.places.get(id.index()),
            (None, Some((name, kind))) => {
                unmeasured = Place { name: name.into(), kind: kind.into(), ..Place::default() };
                Some(&unmeasured)
            }
            (None, None) => None,
        };
        let is_repeat = matches!(about.event, SpanEvent::Open(opening) if opening.is_repeat);
        let (opener, source) = (about.process, about.source);
        self.listener.hear(&Step { time, what, who, place, opener, units, is_repeat, source });
    }

    /// Sends the step of a request that `line` granted at once, if there was one.
    fn send_at_once(
        &mut self,
        line: Option<InstrumentId>,
        who: Option<&Who>,
        units: u64,
        about: &Message<'_>,
    ) {
        let mut about = *about;
        about.instrument = line;
        if line.is_some() {
            self.send(about.time, What::AtOnce(Outcome::Done), who, units, &about);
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
                What::Begin { unit: run.time_unit, until: run.until },
                None,
                1,
                &message,
            );
            return Some(RUN);
        } else if self.run != Some(message.run) {
            return None;
        }
        let (mut units, mut at_once) = (1, None);
        if let SpanEvent::Open(opening) = message.event {
            (units, at_once) = (opening.units, opening.at_once);
        } else if let Some(number) = message.process {
            self.live.insert(number, Who { number, name: message.name.unwrap_or_default().into() });
        }
        let who = self.who(message.process);
        self.send_at_once(at_once, who.as_ref(), units, &message);
        match self.place(message.instrument) {
            Some(place) if site == Site::Claim => place.busy += units,
            Some(place) => place.present += 1,
            None => {}
        }
        self.send(message.time, What::Open(site), who.as_ref(), units, &message);
        Some(self.open.insert(Open { site, who, units, fields }) as u64 + 1)
    }

    fn resize(&mut self, key: usize, time: f64, units: u64) -> Option<()> {
        let open = &mut self.open[key];
        let before = std::mem::replace(&mut open.units, units);
        let (site, who, fields) = (open.site, open.who.clone(), open.fields.clone());
        let opening = fields.decode(Some(site))?;
        let place = self.place(opening.instrument)?;
        place.busy = place.busy - before + units;
        let what = match (before, units) {
            (_, 0) => What::Stop,
            (0, _) => What::Continue,
            _ => What::Shrink,
        };
        self.send(time, what, who.as_ref(), before.abs_diff(units), &opening);
        Some(())
    }

    fn close(
        &mut self,
        key: usize,
        outcome: Outcome,
        at_once: Option<InstrumentId>,
        last: &Message<'_>,
    ) {
        let Open { site, mut who, units, fields } = self.open.remove(key);
        let Some(opening) = fields.decode(Some(site)) else { return };
        let is_item =
            site == Site::Stay && !self.place(opening.instrument).is_some_and(|it| it.is_zone());
        if is_item && outcome == Outcome::Done {
            // An item leaves by the act of whoever takes it.
            who.clone_from(&self.current);
        }
        self.send_at_once(at_once, self.current.clone().as_ref(), 1, last);
        match self.place(opening.instrument).filter(|_| outcome != Outcome::Unfinished) {
            Some(place) if site == Site::Claim => place.busy -= units,
            Some(place) => place.present -= 1,
            None => {}
        }
        let what = What::Close { span: site, since: opening.time, outcome };
        self.send(last.time, what, who.as_ref(), units, &opening);
        if let (Site::Process, Some(number)) = (site, opening.process) {
            self.live.remove(&number);
        }
    }

    fn event(&mut self, message: &Message<'_>) {
        let subject;
        let what = match message.event {
            SpanEvent::Instrument { shape, parent, .. } => {
                let parent_shape = self.place(parent).and_then(|parent| parent.shape);
                return self.places.push(Place {
                    index: message.instrument.map(InstrumentId::index),
                    name: message.name.unwrap_or_default().into(),
                    kind: message.kind.unwrap_or_default().into(),
                    shape: Some(shape),
                    parent: parent.map(InstrumentId::index),
                    parent_shape,
                    ..Place::default()
                });
            }
            SpanEvent::Level { level, value } => {
                match (level, self.place(message.instrument)) {
                    (Level::Amount, Some(place)) => place.amount = value,
                    (Level::Capacity, Some(place)) => place.capacity = Some(value),
                    (Level::Down, _) => {}
                    _ => return,
                }
                What::Level(level, value)
            }
            SpanEvent::Action { verb, subject: number } => {
                subject = self.who(Some(number));
                let Some(subject) = &subject else { return };
                What::Action { verb, subject }
            }
            SpanEvent::Observation { value } => What::Observe(value),
            SpanEvent::Request { outcome, .. } => What::AtOnce(outcome),
            SpanEvent::Delay { end } => What::Delay { end },
            SpanEvent::WarmUp => What::WarmUp,
            SpanEvent::End { .. } => What::End,
            SpanEvent::Notice { message, .. } => What::Notice(message),
            _ => return,
        };
        self.send(message.time, what, self.who(message.process).as_ref(), 1, message);
    }
}

impl<L: Listener> Subscriber for Tap<L> {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        // Spans that are open still close, and a second run is still counted.
        Site::of(metadata).is_some_and(|it| it == Site::Run || !self.lock().listener.has_enough())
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
                state.send(message.time, What::Over(outcome), None, 1, &message)
            }
            (id, SpanEvent::Close { outcome, at_once, .. }) => {
                state.close(id as usize - 1, outcome, at_once, &message)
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
        if let Some(open) = state.open.get(id.into_u64() as usize - 1) {
            state.current = open.who.clone();
        }
    }

    fn exit(&self, id: &Id) {
        if id.into_u64() < RUN {
            self.lock().current = None;
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}
}
