//! The subscribers of a run: its recorder, and the observers that the user gave it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use slab::Slab;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::field::ValueSet;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Event};

use super::packed::{self, Recorder};
use super::{Message, Site, SpanEvent};
use crate::Settings;

/// An open span, or none if no subscriber wants it.
// In a run without observers this is the recorder's own id, and otherwise a key to everyone's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpanId(pub(super) u32);

impl SpanId {
    /// No span. Closing it does nothing.
    pub const NONE: Self = Self(0);

    /// A number that no other open span of its run has.
    #[inline]
    pub fn key(self) -> u32 {
        self.0
    }

    fn index(self) -> usize {
        self.0 as usize - 1
    }
}

struct Observer {
    dispatch: Dispatch,
    /// A bit for each site that it may want.
    sites: u32,
}

impl Observer {
    fn new(dispatch: Dispatch) -> Option<Self> {
        let may_want = |site: &Site| !dispatch.register_callsite(site.metadata()).is_never();
        let sites = Site::ALL.into_iter().filter(may_want).map(|site| 1 << site as u32).sum();
        (sites != 0).then_some(Self { dispatch, sites })
    }

    /// Filters on single layers rely on this call coming right before the span or event.
    fn wants(&self, site: Site) -> bool {
        self.sites & 1 << site as u32 != 0 && self.dispatch.enabled(site.metadata())
    }

    /// Calls the subscriber as the thread's default, through which a `Registry` releases spans.
    fn as_default(&self, call: impl FnOnce(&Dispatch)) {
        dispatcher::with_default(&self.dispatch, || call(&self.dispatch));
    }
}

/// One span, with the id that each subscriber gave it.
pub(super) struct OpenSpan {
    site: Site,
    recorded: Option<Id>,
    observed: Vec<(usize, Id)>,
}

impl OpenSpan {
    fn id_for(&self, observer: usize) -> Option<Id> {
        self.observed.iter().find(|known| known.0 == observer).map(|known| known.1.clone())
    }
}

pub(crate) struct Dispatchers {
    recorder: Option<Recorder>,
    /// The recorder is told of measured things, and not only of the run.
    has_statistics: bool,
    /// The recorder while it can be sent [`packed`] messages.
    pub(super) packed: Cell<Option<Recorder>>,
    pub(super) no_values: ValueSet<'static>,
    observers: Vec<Observer>,
    /// The thread's default subscriber when the run started, if it is an observer.
    ambient: Option<Dispatch>,
    open: RefCell<Slab<Rc<OpenSpan>>>,
    run_span: OnceCell<OpenSpan>,
    /// How often the run's span is entered.
    depth: Cell<usize>,
    /// What observers have been sent since they were last told the count.
    sent: Cell<u64>,
    /// Why the recorder has refused the event that is being sent.
    pub(super) refusal: Cell<Option<Box<str>>>,
}

impl Dispatchers {
    pub(crate) fn new(settings: &Settings) -> Self {
        let ambient = dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        let ambient = ambient.and_then(Observer::new);
        let given = settings.observers.iter().cloned().filter_map(Observer::new);
        let default = ambient.as_ref().map(|observer| observer.dispatch.clone());
        let observers: Vec<_> = ambient.into_iter().chain(given).collect();
        let recorder = settings.recorder.map(|recorder| recorder());
        let has_statistics = recorder.is_some() && settings.statistics;
        Self {
            recorder,
            has_statistics,
            packed: Cell::new(recorder.filter(|_| has_statistics && observers.is_empty())),
            no_values: packed::no_values(),
            ambient: default,
            observers,
            open: RefCell::default(),
            run_span: OnceCell::new(),
            depth: Cell::new(0),
            sent: Cell::new(0),
            refusal: Cell::new(None),
        }
    }

    pub(crate) fn stop_packing(&self) {
        self.packed.set(None);
    }

    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        !self.observers.is_empty()
    }

    /// Whether any observer may want the spans or events of `site`.
    pub(super) fn may_want(&self, site: Site) -> bool {
        self.observers.iter().any(|observer| observer.sites & 1 << site as u32 != 0)
    }

    /// Whether any subscriber is told of measured things.
    #[inline]
    pub(crate) fn wants_measures(&self) -> bool {
        self.has_statistics || self.is_observed()
    }

    /// How much observers have been sent since the last call.
    pub(crate) fn take_sent(&self) -> Option<u64> {
        self.is_observed().then(|| self.sent.take())
    }

    /// Counts a message, and gives the recorder if that wants it.
    fn recorder_for(&self, message: &Message<'_>) -> Option<Recorder> {
        let (is_counted, is_wanted) = match message.event {
            SpanEvent::Run(_) | SpanEvent::End { .. } => (false, true),
            SpanEvent::WarmUp | SpanEvent::Notice { .. } => (true, true),
            _ => {
                (message.instrument.is_some(), message.instrument.is_some() && self.has_statistics)
            }
        };
        self.sent.update(|sent| sent + u64::from(is_counted));
        self.recorder.filter(|_| is_wanted)
    }

    /// Sends an event, and says whether any observer took it.
    pub(super) fn event(&self, message: &Message<'_>) -> bool {
        let Some(site) = message.event.site() else { return false };
        site.with_values(&message.encode(), |values| {
            let event = Event::new(site.metadata(), values);
            if let Some(recorder) = self.recorder_for(message) {
                recorder.event(&event);
            }
            let mut is_taken = false;
            for observer in self.observers.iter().filter(|it| it.wants(site)) {
                observer.dispatch.event(&event);
                is_taken = true;
            }
            is_taken
        })
    }

    /// Opens a span inside that of `process` or, failing that, the run's.
    pub(super) fn open(&self, message: &Message<'_>, process: SpanId) -> SpanId {
        let process =
            (process != SpanId::NONE).then(|| self.open.borrow()[process.index()].clone());
        let open = self.new_span(message, process.as_deref());
        if self.is_observed() {
            SpanId(self.open.borrow_mut().insert(Rc::new(open)) as u32 + 1)
        } else {
            SpanId(open.recorded.map_or(0, |id| id.into_u64() as u32))
        }
    }

    pub(super) fn open_run(&self, message: &Message<'_>) {
        let open = self.new_span(message, None);
        self.run_span.get_or_init(|| open);
    }

    fn new_span(&self, message: &Message<'_>, process: Option<&OpenSpan>) -> OpenSpan {
        let site = message.event.site().expect("a span opens at a site");
        let ancestors = || process.into_iter().chain(self.run_span.get());
        let open = site.with_values(&message.encode(), |values| {
            let open_for = |(at, observer): (usize, &Observer)| {
                let attributes = match ancestors().find_map(|open| open.id_for(at)) {
                    Some(parent) => Attributes::child_of(parent, site.metadata(), values),
                    None => Attributes::new(site.metadata(), values),
                };
                (at, observer.dispatch.new_span(&attributes))
            };
            let root = Attributes::new_root(site.metadata(), values);
            let recorded = self.recorder_for(message).map(|recorder| recorder.new_span(&root));
            let keen = self.observers.iter().enumerate().filter(|(_, it)| it.wants(site));
            OpenSpan { site, recorded, observed: keen.map(open_for).collect() }
        });
        self.enter_briefly(&open);
        open
    }

    /// Sends a record on a span, which may close it.
    pub(super) fn record(&self, span: SpanId, message: &Message<'_>) {
        if !self.is_observed() {
            // The recorder knows a span by its id, and a claim has the fields of any other record.
            let is_stay = matches!(message.event, SpanEvent::Amend { .. });
            let site = if is_stay { Site::Stay } else { Site::Claim };
            let recorded = Some(Id::from_u64(span.0.into()));
            self.record_on(&OpenSpan { site, recorded, observed: Vec::new() }, message);
        } else if let SpanEvent::Close { .. } = message.event {
            let open = self.open.borrow_mut().remove(span.index());
            self.record_on(&open, message);
        } else {
            let open = self.open.borrow()[span.index()].clone();
            self.record_on(&open, message);
        }
    }

    /// Closes every span that is left, for observers. The recorder counts those itself.
    pub(super) fn close_all(&self, message: &Message<'_>) {
        let mut left: Vec<_> =
            self.open.take().into_iter().filter_map(|it| Rc::into_inner(it.1)).collect();
        left.sort_by_key(|open| open.site == Site::Process);
        left.into_iter()
            .for_each(|open| self.record_on(&OpenSpan { recorded: None, ..open }, message));
    }

    pub(super) fn close_run(&self, message: &Message<'_>) {
        self.exit_run();
        if let Some(open) = self.run_span.get() {
            self.record_on(open, message);
        }
    }

    fn record_on(&self, open: &OpenSpan, message: &Message<'_>) {
        let closes = matches!(message.event, SpanEvent::Close { .. });
        if closes {
            self.enter_briefly(open);
        }
        open.site.with_values(&message.encode(), |values| {
            if let Some((recorder, id)) = self.recorder.zip(open.recorded.as_ref()) {
                recorder.record(id, &Record::new(values));
                closes.then(|| recorder.try_close(id.clone()));
            }
            for (observer, id) in self.observed(open) {
                observer.as_default(|dispatch| {
                    dispatch.record(id, &Record::new(values));
                    closes.then(|| dispatch.try_close(id.clone()));
                });
            }
        });
    }

    /// Enters the run's span, and restores the run's default subscriber.
    pub(crate) fn enter_run(&self) -> Option<DefaultGuard> {
        let default = self.ambient.as_ref().map(dispatcher::set_default);
        if let Some(open) = self.run_span.get() {
            if let Some((recorder, id)) = self.recorder.zip(open.recorded.as_ref()) {
                recorder.enter(id);
            }
            self.enter(open);
            self.depth.update(|depth| depth + 1);
        }
        default
    }

    pub(crate) fn exit_run(&self) {
        if let (Some(open), 1..) = (self.run_span.get(), self.depth.get()) {
            self.depth.update(|depth| depth - 1);
            self.exit(open);
            if let Some((recorder, id)) = self.recorder.zip(open.recorded.as_ref()) {
                recorder.exit(id);
            }
        }
    }

    /// Enters a process's span until the guard is dropped.
    pub(crate) fn enter_process(&self, span: SpanId) -> Option<EnteredProcess<'_>> {
        let open = (span != SpanId::NONE).then(|| self.open.borrow()[span.index()].clone())?;
        self.enter(&open);
        Some(EnteredProcess { dispatchers: self, open })
    }

    /// Enters a wait, stay or claim for a moment, since some subscribers note nothing else.
    fn enter_briefly(&self, open: &OpenSpan) {
        if matches!(open.site, Site::Wait | Site::Stay | Site::Claim) {
            self.enter(open);
            self.exit(open);
        }
    }

    fn enter(&self, open: &OpenSpan) {
        self.observed(open).for_each(|(observer, id)| observer.dispatch.enter(id));
    }

    fn exit(&self, open: &OpenSpan) {
        self.observed(open).for_each(|(observer, id)| observer.as_default(|it| it.exit(id)));
    }

    fn observed<'a>(&'a self, open: &'a OpenSpan) -> impl Iterator<Item = (&'a Observer, &'a Id)> {
        open.observed.iter().map(|(observer, id)| (&self.observers[*observer], id))
    }
}

pub(crate) struct EnteredProcess<'a> {
    dispatchers: &'a Dispatchers,
    open: Rc<OpenSpan>,
}

impl Drop for EnteredProcess<'_> {
    fn drop(&mut self) {
        self.dispatchers.exit(&self.open);
    }
}
