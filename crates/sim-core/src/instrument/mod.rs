//! The name of a thing, through which it sends its spans and events.

mod classes;
mod emptying;
mod guards;
mod measure;
mod names;
mod spans;

use std::cell::Cell;
use std::fmt;
use std::panic::Location;

pub(crate) use emptying::EndCleanups;
use guards::GuardWatch;
pub(crate) use guards::{CallKey, Calls};
pub use measure::OwnMeasure;
pub use names::InstrumentId;
use names::LEVELS;
pub(crate) use names::Names;

use crate::process::Name;
use crate::spans::{Control, Level, MeasureKind, Outcome, Shape, SpanEvent, SpanId, packed};
use crate::waker::Token;
use crate::{Run, misuse};

/// Anything that has statistics.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// struct Tank(Instrument);
///
/// impl Instrumented for Tank {
///     fn instrument(&self) -> &Instrument {
///         &self.0
///     }
/// }
///
/// let tank = Tank(Instrument::new("fuel", "Tank", spans::Shape::Stock));
/// assert_eq!(tank.instrument().name(), "fuel");
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
pub trait Instrumented {
    /// The instrument that its figures are named after.
    fn instrument(&self) -> &Instrument;
}

/// The name of one thing in a run, through which it emits its [`spans`](crate::spans).
///
/// Things of one kind and name are pooled. Dropping an instrument withdraws its levels from the
/// pool, except that the last of a name keeps them until another takes the name.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let fuel = Instrument::new("fuel", "Tank", spans::Shape::Stock);
/// fuel.set_level(spans::Level::Amount, 40.0);
/// assert_eq!(fuel.level(spans::Level::Amount), 40.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
// In this order, so that what every span needs comes first.
#[repr(C)]
pub struct Instrument {
    run: Run,
    id: Option<InstrumentId>,
    /// No subscriber is told of it.
    is_disabled: bool,
    guards: GuardWatch,
    name: Name,
    kind: &'static str,
    /// This thing's part of the pool's levels.
    shares: [Cell<f64>; LEVELS],
    /// Its key among the run's [`EndCleanups`].
    end_cleanup: Cell<Option<usize>>,
}

impl Instrument {
    /// A measured thing. `kind` is its type's name, as messages give it.
    #[track_caller]
    pub fn new(name: &str, kind: &'static str, shape: Shape) -> Self {
        Self::register(Run::current(), None, name, kind, shape, None)
    }

    /// A measured part of this thing, whose name is this one's, a dot and `name`.
    #[track_caller]
    pub fn part(&self, name: &str, shape: Shape) -> Self {
        self.part_of_kind(name, self.kind, shape)
    }

    /// The same for a part of another `kind`, which may then share its name with an ordinary part.
    #[track_caller]
    pub fn part_of_kind(&self, name: &str, kind: &'static str, shape: Shape) -> Self {
        self.check();
        Self::register(self.run.clone(), self.id, name, kind, shape, None)
    }

    /// A thing that shows in traces and listings, but has no statistics.
    #[track_caller]
    pub fn unmeasured(name: &str, kind: &'static str) -> Self {
        Self::unnamed(Run::current(), Name::given(name), kind)
    }

    /// An unmeasured thing of the same name.
    pub fn unmeasured_copy(&self, kind: &'static str) -> Self {
        Self::unnamed(self.run.clone(), self.name.clone(), kind)
    }

    pub(crate) fn unnamed(run: Run, name: Name, kind: &'static str) -> Self {
        let is_disabled = !run.0.dispatchers.is_observed();
        Self {
            run,
            is_disabled,
            id: None,
            name,
            kind,
            shares: Default::default(),
            end_cleanup: Cell::new(None),
            guards: GuardWatch::default(),
        }
    }

    #[track_caller]
    fn register(
        run: Run,
        parent: Option<InstrumentId>,
        name: &str,
        kind: &'static str,
        shape: Shape,
        measure: Option<MeasureKind>,
    ) -> Self {
        let mut names = run.0.names.borrow_mut();
        let (id, is_new) = names.find_or_add(parent, name, kind);
        let entry = names.get(id);
        entry.things += 1;
        let (name, takes_over) = (Name::Given(entry.name.clone()), entry.things == 1 && !is_new);
        let left_open = std::mem::take(&mut entry.left_open);
        let kept = entry.totals.map(|total| if takes_over { total.get() } else { 0.0 });
        drop(names);

        let is_disabled = !run.0.dispatchers.wants_measures();
        let this = Self {
            run,
            is_disabled,
            id: Some(id),
            name,
            kind,
            shares: kept.map(Cell::new),
            end_cleanup: Cell::new(None),
            guards: GuardWatch::default(),
        };
        if is_new {
            if id.get() > packed::MOST_NAMES {
                this.run.0.dispatchers.stop_packing();
            }
            this.send(SpanEvent::Instrument { shape, parent, measure }, Location::caller());
        }
        this.discard(left_open);
        this.withdraw_levels();
        if shape == Shape::Resource {
            this.set_level(Level::Things, 1.0);
        }
        this
    }

    /// The run that the thing belongs to.
    #[inline]
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The id of the thing's pool, unless it is not measured.
    #[inline]
    pub fn id(&self) -> Option<InstrumentId> {
        self.id
    }

    /// The thing's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    #[inline]
    pub(crate) fn is_disabled(&self) -> bool {
        self.is_disabled
    }

    pub(crate) fn title(&self) -> Title {
        Title { kind: self.kind, name: self.name.clone() }
    }

    /// Stops the run with an error unless it is this thing's run.
    #[inline]
    #[track_caller]
    pub fn check(&self) {
        self.run.check(self);
    }

    /// [`check`](Self::check) for a call that changes nothing.
    #[inline]
    #[track_caller]
    pub fn check_read(&self) {
        self.run.check_read(self);
    }

    /// [`check`](Self::check), and that `value` is finite. Returns `false` if it is not and the run
    /// is failing already, since a second failure in a destructor would abort the program.
    #[inline]
    #[track_caller]
    pub fn check_finite(&self, value: f64) -> bool {
        self.check();
        if !value.is_finite() && !std::thread::panicking() {
            misuse(format_args!("a value of {self} must be finite, but is {value}"));
        }
        value.is_finite()
    }

    /// This thing's share of a level.
    #[inline]
    pub fn level(&self, level: Level) -> f64 {
        self.shares[level as usize].get()
    }

    /// Sets this thing's share of a level to a finite `value`.
    #[inline]
    #[track_caller]
    pub fn set_level(&self, level: Level, value: f64) {
        let old = self.shares[level as usize].replace(value);
        if let (Some(id), true) = (self.id, self.run.0.dispatchers.wants_measures()) {
            let mut names = self.run.0.names.borrow_mut();
            let total = &mut names.get(id).totals[level as usize];
            if old != value || !total.is_reported {
                total.replace(old, value);
                let total = total.get();
                drop(names);
                self.send(SpanEvent::Level { level, value: total }, Location::caller());
            }
        }
    }

    /// Sets the longest wait or stay that is within the target. A pool has only one.
    #[track_caller]
    pub fn set_target(&self, target: f64) {
        self.check();
        if !(target >= 0.0 && target.is_finite()) {
            misuse(format_args!("the target of {self} must be finite and not negative: {target}"));
        }
        let Some(id) = self.id else { return };
        let old = self.run.0.names.borrow_mut().get(id).target.replace(target);
        match old {
            None => {
                let event = SpanEvent::Control {
                    control: Control::Target,
                    measure: None,
                    value: Some(target),
                };
                self.send(event, Location::caller());
            }
            Some(old) if old != target => misuse(format_args!(
                "{self} was given the target {target}, but its name already has the target {old}"
            )),
            Some(_) => {}
        }
    }

    /// Tells subscribers how to treat one measure of this thing's pool, or all of them.
    #[track_caller]
    pub fn control(&self, control: Control, measure: Option<&str>) {
        self.check();
        self.send(SpanEvent::Control { control, measure, value: None }, Location::caller());
    }

    /// Drops the items of a thing that is being freed, each with its open stay.
    pub fn leave<T>(&self, items: impl Iterator<Item = (SpanId, T)>) {
        // Claims among the items belonged to no process, least of all the one that is ending.
        let state = &self.run.0;
        let process = self.run.is_over().then(|| state.process.replace(Token::NOBODY));
        let spans: Vec<_> = items.map(|item| item.0).filter(|&span| span != SpanId::NONE).collect();
        process.inspect(|&process| state.process.set(process));

        let Some(id) = self.id.filter(|_| !spans.is_empty()) else { return };
        if state.names.borrow_mut().get(id).things == 1 {
            state.names.borrow_mut().get(id).left_open = spans;
        } else {
            self.run.run_cleanup(|| self.discard(spans));
        }
    }

    fn discard(&self, spans: Vec<SpanId>) {
        spans.into_iter().for_each(|span| self.close(span, Outcome::Discarded));
    }

    #[track_caller]
    fn withdraw_levels(&self) {
        for level in Level::ALL {
            if self.level(level) != 0.0 {
                self.set_level(level, 0.0);
            }
        }
    }
}

impl Drop for Instrument {
    fn drop(&mut self) {
        self.forget_end_cleanup();
        let Some(id) = self.id else { return };
        let mut names = self.run.0.names.borrow_mut();
        names.get(id).things -= 1;
        let is_last = names.get(id).things == 0;
        drop(names);
        if !is_last && self.shares.iter().any(|share| share.get() != 0.0) {
            self.run.run_cleanup(|| self.withdraw_levels());
        }
    }
}

impl Instrumented for Instrument {
    fn instrument(&self) -> &Instrument {
        self
    }
}

/// A thing's type and name, as messages give them.
#[derive(Clone)]
pub(crate) struct Title {
    pub(crate) kind: &'static str,
    name: Name,
}

impl fmt::Display for Title {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => f.write_str(self.kind),
            name => write!(f, "{} `{name}`", self.kind),
        }
    }
}

impl fmt::Display for Instrument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.title().fmt(f)
    }
}

impl fmt::Debug for Instrument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
