//! The subscriber that turns one run's spans into [`Step`]s.
//!
//! It keeps the open spans and a few numbers for each name, and nothing that grows with time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;
use sim_core::spans::{Fields, Level, Outcome, Shape, Site};
use slab::Slab;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::step::{Listener, Place, Span, Step, What, Who};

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
    span: Span,
    who: Option<Who>,
    units: u64,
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

fn outcome(fields: &Fields) -> Outcome {
    fields.outcome.as_deref().and_then(Outcome::parse).unwrap_or(Outcome::Done)
}

fn index(instrument: Option<u64>) -> Option<usize> {
    instrument.map(|id| id as usize - 1)
}

impl<L: Listener> State<L> {
    fn who(&self, number: Option<u64>) -> Option<Who> {
        let gone = |number| Who { number, name: "process".into() };
        number.map(|number| self.live.get(&number).cloned().unwrap_or_else(|| gone(number)))
    }

    fn place(&mut self, fields: &Fields) -> Option<&mut Place> {
        self.places.get_mut(index(fields.instrument)?)
    }

    /// Sends a step about the instrument in `fields`, from the source line in them.
    fn send(&mut self, time: f64, what: What<'_>, who: Option<&Who>, units: u64, fields: &Fields) {
        self.send_about(fields.instrument, time, what, who, units, fields);
    }

    fn send_about(
        &mut self,
        instrument: Option<u64>,
        time: f64,
        what: What<'_>,
        who: Option<&Who>,
        units: u64,
        fields: &Fields,
    ) {
        let unmeasured;
        let place = match (index(instrument), &fields.name, &fields.kind) {
            (Some(at), ..) => self.places.get(at),
            (None, Some(name), Some(kind)) => {
                unmeasured = Place { name: name.clone(), kind: kind.clone(), ..Place::default() };
                Some(&unmeasured)
            }
            _ => None,
        };
        let source = fields.file.as_deref().zip(fields.line);
        self.listener.hear(&Step {
            time,
            what,
            who,
            place,
            opener: fields.process,
            units,
            is_repeat: fields.repeat == Some(true),
            source,
        });
    }

    fn begin(&mut self, fields: &Fields) -> u64 {
        self.runs += 1;
        if self.runs > 1 {
            return IGNORED;
        }
        self.run = fields.run;
        let what = What::Begin { unit: fields.unit.as_deref(), until: fields.until };
        self.send(0.0, what, None, 1, fields);
        RUN
    }

    fn open(&mut self, span: Span, fields: Fields) -> u64 {
        if let (Span::Process, Some(number)) = (span, fields.process) {
            let name = fields.name.as_deref().unwrap_or_default().into();
            self.live.insert(number, Who { number, name });
        }
        let (time, who) = (fields.start.unwrap_or_default(), self.who(fields.process));
        let units = fields.units.unwrap_or(1);
        if fields.at_once.is_some() {
            let what = What::AtOnce(Outcome::Done);
            self.send_about(fields.at_once, time, what, who.as_ref(), units, &fields);
        }
        match self.place(&fields) {
            Some(place) if span == Span::Claim => place.busy += units,
            Some(place) => place.present += 1,
            None => {}
        }
        self.send(time, What::Open(span), who.as_ref(), units, &fields);
        self.open.insert(Open { span, who, units, fields }) as u64 + 1
    }

    fn resize(&mut self, key: usize, time: f64, units: u64) {
        let open = &mut self.open[key];
        let before = std::mem::replace(&mut open.units, units);
        let (who, fields) = (open.who.clone(), open.fields.clone());
        if let Some(place) = self.place(&fields) {
            place.busy = place.busy - before + units;
        }
        let what = match (before, units) {
            (_, 0) => What::Stop,
            (0, _) => What::Continue,
            _ => What::Shrink,
        };
        self.send(time, what, who.as_ref(), before.abs_diff(units), &fields);
    }

    fn close(&mut self, key: usize, time: f64, last: &Fields) {
        let Open { span, mut who, units, fields } = self.open.remove(key);
        let outcome = outcome(last);
        let is_item = span == Span::Stay && !self.place(&fields).is_some_and(|it| it.is_zone());
        if is_item && outcome == Outcome::Done {
            // An item leaves by the act of whoever takes it.
            who.clone_from(&self.current);
        }
        if last.at_once.is_some() {
            let what = What::AtOnce(Outcome::Done);
            self.send_about(last.at_once, time, what, self.current.clone().as_ref(), 1, last);
        }
        match self.place(&fields).filter(|_| outcome != Outcome::Unfinished) {
            Some(place) if span == Span::Claim => place.busy -= units,
            Some(place) => place.present -= 1,
            None => {}
        }
        let what = What::Close { span, since: fields.start.unwrap_or_default(), outcome };
        self.send(time, what, who.as_ref(), units, &fields);
        if let (Span::Process, Some(number)) = (span, fields.process) {
            self.live.remove(&number);
        }
    }

    fn event(&mut self, site: Site, fields: &Fields) {
        let value = fields.value.unwrap_or_default();
        let subject = self.who(fields.subject);
        let what = match (site, &subject) {
            (Site::Instrument, _) => {
                return self.places.push(Place {
                    index: index(fields.instrument),
                    name: fields.name.clone().unwrap_or_default(),
                    kind: fields.kind.clone().unwrap_or_default(),
                    shape: fields.shape.as_deref().and_then(Shape::parse),
                    parent: index(fields.parent),
                    ..Place::default()
                });
            }
            (Site::Level, _) => {
                let level = fields.measure.as_deref().map_or(Some(Level::Amount), Level::parse);
                match (level, self.place(fields)) {
                    (Some(Level::Amount), Some(place)) => place.amount = value,
                    (Some(Level::Capacity), Some(place)) => place.capacity = Some(value),
                    (Some(Level::Down), _) => {}
                    _ => return,
                }
                What::Level(level.unwrap_or(Level::Amount), value)
            }
            (Site::Action, Some(subject)) => {
                What::Action { verb: fields.kind.as_deref().unwrap_or_default(), subject }
            }
            (Site::Observation, _) => What::Observe(value),
            (Site::Request, _) => What::AtOnce(outcome(fields)),
            (Site::Delay, _) => What::Delay { end: fields.end.unwrap_or_default() },
            (Site::WarmUp, _) => What::WarmUp,
            (Site::End, _) => What::End,
            (Site::Notice, _) => What::Notice(fields.message.as_deref().unwrap_or_default()),
            _ => return,
        };
        let (time, who) = (fields.time.unwrap_or_default(), self.who(fields.process));
        self.send(time, what, who.as_ref(), fields.units.unwrap_or(1), fields);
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
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let mut state = self.lock();
        Id::from_u64(match Site::of(attributes.metadata()) {
            Some(Site::Run) => state.begin(&fields),
            _ if fields.run != state.run => IGNORED,
            Some(Site::Process) => state.open(Span::Process, fields),
            Some(Site::Wait) => state.open(Span::Wait, fields),
            Some(Site::Claim) => state.open(Span::Claim, fields),
            Some(Site::Stay) => state.open(Span::Stay, fields),
            _ => IGNORED,
        })
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        let mut fields = Fields::default();
        values.record(&mut fields);
        let mut state = self.lock();
        match (id.into_u64(), fields.end, fields.time.zip(fields.units)) {
            (IGNORED, ..) => {}
            (RUN, Some(end), _) => state.send(end, What::Over(outcome(&fields)), None, 1, &fields),
            (id, Some(end), _) => state.close(id as usize - 1, end, &fields),
            (id, _, Some((time, units))) => state.resize(id as usize - 1, time, units),
            _ => {}
        }
    }

    fn event(&self, event: &Event<'_>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let mut state = self.lock();
        if let Some(site) = Site::of(event.metadata()).filter(|_| fields.run == state.run) {
            state.event(site, &fields);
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
