//! Who hears a run's spans: the recorder, and the user's subscribers.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use slab::Slab;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::field::ValueSet;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Event};

use super::emit::{no_values, with_all};
use super::{Site, Values};
use crate::Settings;

/// An open span, or none if nobody listens.
///
/// In a run without observers this is the recorder's own id, and otherwise a key to everyone's.
///
/// ```
/// # use sim_core::spans::*;
/// assert_eq!(SpanId::default(), SpanId::NONE);
/// ```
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

/// One span, as each subscriber knows it.
pub(super) struct Open {
    pub(super) site: Site,
    pub(super) recorded: Option<Id>,
    observed: Vec<(usize, Id)>,
}

impl Open {
    fn id_for(&self, observer: usize) -> Option<Id> {
        self.observed.iter().find(|known| known.0 == observer).map(|known| known.1.clone())
    }
}

pub(crate) struct Audience {
    pub(super) recorder: Option<&'static Dispatch>,
    /// The recorder, unless statistics are off.
    pub(super) measurer: Option<&'static Dispatch>,
    /// The recorder while it measures, nobody else listens and the run is not over.
    pub(super) sole: Cell<Option<&'static Dispatch>>,
    /// Made once, for all the spans that have no fields.
    pub(super) no_values: ValueSet<'static>,
    observers: Vec<Observer>,
    /// The thread's default subscriber when the run started, if it is an observer.
    ambient: Option<Dispatch>,
    pub(super) open: RefCell<Slab<Rc<Open>>>,
    pub(super) run_span: OnceCell<Open>,
    /// How often the run's span is entered.
    depth: Cell<usize>,
}

impl Audience {
    pub(crate) fn new(settings: &Settings) -> Self {
        let ambient = dispatcher::get_default(|it| (!it.is::<NoSubscriber>()).then(|| it.clone()));
        let ambient = ambient.and_then(Observer::new);
        let given = settings.observers.iter().cloned().filter_map(Observer::new);
        let default = ambient.as_ref().map(|observer| observer.dispatch.clone());
        let observers: Vec<_> = ambient.into_iter().chain(given).collect();
        let measurer = settings.recorder.filter(|_| settings.statistics);
        Self {
            recorder: settings.recorder,
            measurer,
            sole: Cell::new(measurer.filter(|_| observers.is_empty())),
            no_values: no_values(),
            ambient: default,
            observers,
            open: RefCell::default(),
            run_span: OnceCell::new(),
            depth: Cell::new(0),
        }
    }

    pub(crate) fn freeze(&self) {
        self.sole.set(None);
    }

    #[inline]
    pub(crate) fn is_observed(&self) -> bool {
        !self.observers.is_empty()
    }

    /// Whether anyone hears of measured things.
    #[inline]
    pub(crate) fn is_listening(&self) -> bool {
        self.measurer.is_some() || self.is_observed()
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
    #[inline]
    pub(crate) fn enter_span(&self, span: SpanId) -> Option<Inside<'_>> {
        (span != SpanId::NONE).then(|| self.enter_open(span))
    }

    #[inline(never)]
    fn enter_open(&self, span: SpanId) -> Inside<'_> {
        let open = self.open.borrow()[span.0 as usize - 1].clone();
        self.enter(&open);
        Inside { audience: self, open }
    }

    fn enter(&self, open: &Open) {
        self.observed(open).for_each(|(observer, id)| observer.dispatch.enter(id));
    }

    fn exit(&self, open: &Open) {
        self.observed(open).for_each(|(observer, id)| observer.as_default(|it| it.exit(id)));
    }

    /// Enters a wait, stay or claim for a moment, since some subscribers note nothing else.
    fn visit(&self, open: &Open) {
        if matches!(open.site, Site::Wait | Site::Stay | Site::Claim) {
            self.enter(open);
            self.exit(open);
        }
    }

    fn observed<'a>(&'a self, open: &'a Open) -> impl Iterator<Item = (&'a Observer, &'a Id)> {
        open.observed.iter().map(|(observer, id)| (&self.observers[*observer], id))
    }

    /// Opens a span inside that of `process` or, failing that, the run's.
    pub(super) fn new_span(
        &self,
        site: Site,
        process: SpanId,
        recorder: Option<&Dispatch>,
        parts: &[&Values<'_>],
    ) -> Open {
        let process =
            (process != SpanId::NONE).then(|| self.open.borrow()[process.0 as usize - 1].clone());
        let ancestors = || process.as_deref().into_iter().chain(self.run_span.get());
        let open = with_all(site, parts, |metadata, values| {
            let open_for = |(at, observer): (usize, &Observer)| {
                let attributes = match ancestors().find_map(|open| open.id_for(at)) {
                    Some(parent) => Attributes::child_of(parent, metadata, values),
                    None => Attributes::new(metadata, values),
                };
                (at, observer.dispatch.new_span(&attributes))
            };
            let keen = self.observers.iter().enumerate().filter(|(_, it)| it.wants(site));
            Open {
                site,
                recorded: recorder.map(|it| it.new_span(&Attributes::new_root(metadata, values))),
                observed: keen.map(open_for).collect(),
            }
        });
        self.visit(&open);
        open
    }

    pub(super) fn record(&self, open: &Open, values: &Values<'_>, closes: bool) {
        if closes {
            self.visit(open);
        }
        with_all(open.site, &[values], |_, values| {
            let record = |dispatch: &Dispatch, id: &Id| {
                dispatch.record(id, &Record::new(values));
                if closes {
                    dispatch.try_close(id.clone());
                }
            };
            if let Some((recorder, id)) = self.recorder.zip(open.recorded.as_ref()) {
                record(recorder, id);
            }
            self.observed(open).for_each(|(observer, id)| observer.as_default(|it| record(it, id)));
        });
    }

    pub(super) fn event(&self, site: Site, recorder: Option<&Dispatch>, parts: &[&Values<'_>]) {
        with_all(site, parts, |metadata, values| {
            let keen = self.observers.iter().filter(|it| it.wants(site)).map(|it| &it.dispatch);
            let event = Event::new(metadata, values);
            recorder.into_iter().chain(keen).for_each(|dispatch| dispatch.event(&event));
        });
    }
}

pub(crate) struct Inside<'a> {
    audience: &'a Audience,
    open: Rc<Open>,
}

impl Drop for Inside<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.audience.exit(&self.open);
    }
}
