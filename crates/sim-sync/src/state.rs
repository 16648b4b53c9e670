//! A value that processes can wait on.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Debug;
use std::panic::Location;
use std::rc::Rc;

use sim_core::misuse;
use sim_core::spans::{Outcome, Shape, SpanId};
use sim_core::{Guarded, Instrument, Place, Primitive, Terms, Wait, WaitId, WaitList, Waiter};

use crate::race::unless;
use crate::waiting::next_candidates;

/// Values after this many share one name, so that a state that counts uses bounded memory.
const NAMED_VALUES: usize = 32;

enum Condition<T> {
    Is(T),
    IsNot(T),
    Holds(Box<dyn FnMut(&T) -> bool>),
}

struct Request<T> {
    condition: Condition<T>,
    /// The value that met the condition, and when it was triggered if that had a limit.
    met: Option<(T, Place)>,
}

impl<T: PartialEq> Request<T> {
    fn is_met_by(&mut self, value: &T) -> bool {
        match &mut self.condition {
            Condition::Is(wanted) => wanted == value,
            Condition::IsNot(kept) => kept != value,
            Condition::Holds(holds) => holds(value),
        }
    }
}

struct Shared<T> {
    value: Guarded<T>,
    line: Rc<WaitList<Request<T>>>,
    /// Those who only watch for a value to end, and are not measured.
    watchers: OnceCell<Rc<WaitList<Request<T>>>>,
    named: RefCell<Vec<(T, Instrument)>>,
    other: OnceCell<Instrument>,
    /// The stay in the current value.
    stay: Cell<SpanId>,
}

/// A value that processes wait on, such as a tide, a traffic light or a machine's mode.
///
/// The time in each value is measured as `NAME.VALUE.time` and `NAME.VALUE.share`, by the value's
/// `Debug` text. Values after the first 32 are measured together, as `other`. A change checks each
/// waiter once.
///
#[doc = example!(
    "let tide = State::new(\"tide\", \"low\");"
    "let moon = tide.clone();"
    "schedule(6.0, move || moon.set(\"high\"));"
    "tide.wait_for(\"high\").await;"
    "assert_eq!(now(), 6.0);"
)]
pub struct State<T>(Rc<Shared<T>>);

handle!(State<T>, |shared| shared.line.instrument());

impl<T: Clone + Debug + PartialEq + 'static> State<T> {
    /// A state that starts at `value`.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, value: T) -> Self {
        let state = Self(Rc::new(Shared {
            value: Guarded::new(value.clone()),
            line: WaitList::new(Instrument::new(name.as_ref(), "State", Shape::State)),
            watchers: OnceCell::new(),
            named: RefCell::default(),
            other: OnceCell::new(),
            stay: Cell::default(),
        }));
        state.check(&value);
        state.measure(&value);
        state
    }

    /// The value.
    #[track_caller]
    pub fn get(&self) -> T {
        self.0.line.instrument().check_read();
        self.0.value.read().clone()
    }

    /// Sets the value and wakes everyone whose wait it meets. An equal value changes nothing.
    ///
    /// They go on even if the value changes again before they run.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.check(&value);
        if *self.0.value.read() != value {
            *self.0.value.write() = value.clone();
            self.measure(&value);
            for line in self.0.watchers.get().into_iter().chain([&self.0.line]) {
                wake(line, line.ids(), &value, usize::MAX, Place::default());
            }
        }
    }

    /// Wakes the first `limit` waiters whose wait `value` meets, and counts them.
    ///
    /// This is a pulse: the state keeps its value.
    #[track_caller]
    pub fn trigger(&self, value: T, limit: usize) -> usize {
        self.check(&value);
        wake(&self.0.line, self.0.line.ids(), &value, limit, self.0.line.run().next_place())
    }

    /// Waits until the state is `value`, which may be at once.
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost. A trigger that had reached this wait passes to the next that it
    /// would have woken.
    #[track_caller]
    pub fn wait_for(&self, value: T) -> StateWait<'_, T> {
        self.check(&value);
        StateWait(self.wait(&self.0.line, Condition::Is(value)))
    }

    /// Waits until `holds` accepts the value, which may be at once, and returns that value.
    ///
    /// # Cancel safety
    ///
    /// As for [`wait_for`](Self::wait_for).
    #[track_caller]
    pub fn wait_until(&self, holds: impl FnMut(&T) -> bool + 'static) -> StateWait<'_, T> {
        StateWait(self.wait(&self.0.line, Condition::Holds(Box::new(holds))))
    }

    /// Waits for `wait`, but only while the state is `value`. The error is the value that ended it.
    ///
    /// A change withdraws the wait, even if that was granted in the same instant. The watch itself
    /// is in no statistic.
    ///
    #[doc = example!(
        "let (tide, tugs) = (State::new(\"tide\", \"high\"), Resource::new(\"tugs\", 0));"
        "let moon = tide.clone();"
        "schedule(6.0, move || moon.set(\"low\"));"
        "assert_eq!(tide.during(\"high\", tugs.seize()).await.err(), Some(\"low\"));"
        "assert_eq!((now(), tugs.waiting()), (6.0, 0));"
    )]
    ///
    /// # Cancel safety
    ///
    /// As for `wait`.
    #[track_caller]
    pub fn during<W: IntoFuture>(
        &self,
        value: T,
        wait: W,
    ) -> impl Future<Output = Result<W::Output, T>> + use<'_, T, W> {
        self.check(&value);
        let line = || WaitList::silent(self.0.line.instrument().unmeasured_copy("a change in"));
        let change = self.wait(self.0.watchers.get_or_init(line), Condition::IsNot(value));
        unless(change, wait)
    }

    #[track_caller]
    fn wait<'a>(
        &'a self,
        line: &'a WaitList<Request<T>>,
        condition: Condition<T>,
    ) -> Wait<Rules<'a, T>> {
        Wait::new(Rules { value: &self.0.value, line }, Request { condition, met: None })
    }

    /// How many are waiting.
    #[track_caller]
    pub fn waiting(&self) -> usize {
        self.0.line.instrument().check_read();
        self.0.line.len()
    }

    #[track_caller]
    #[expect(clippy::eq_op, reason = "this finds a NaN in any type")]
    fn check(&self, value: &T) {
        self.0.line.instrument().check();
        if value != value {
            misuse(format_args!("{self:?} cannot be {value:?}, which is not equal to itself"));
        }
    }

    /// Ends the stay in the old value, and starts one in `value`.
    #[track_caller]
    fn measure(&self, value: &T) {
        let (whole, mut named) = (self.0.line.instrument(), self.0.named.borrow_mut());
        let known = named.iter().position(|(known, _)| known == value);
        let index = known.unwrap_or(named.len());
        if known.is_none() && index < NAMED_VALUES {
            let part = whole.part(format!("{value:?}").trim_matches('"'), Shape::Value);
            named.push((value.clone(), part));
        }
        let other = || self.0.other.get_or_init(|| whole.part("other", Shape::Value));
        let part = named.get(index).map_or_else(other, |(_, part)| part);
        whole.close(self.0.stay.get(), Outcome::Done);
        self.0.stay.set(part.open_stay(Location::caller(), None));
    }
}

fn wake<T: Clone + PartialEq>(
    line: &WaitList<Request<T>>,
    ids: impl Iterator<Item = WaitId>,
    value: &T,
    limit: usize,
    sent: Place,
) -> usize {
    let is_met = |&id: &WaitId| {
        line.request_mut(id).is_some_and(|mut request| {
            request.met = request.is_met_by(value).then(|| (value.clone(), sent));
            request.met.is_some()
        })
    };
    ids.filter(is_met).take(limit).filter(|&id| line.grant(id)).count()
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        self.line.instrument().leave([(self.stay.get(), ())].into_iter());
    }
}

awaitable! {
    /// The future of [`State::wait_for`] and [`State::wait_until`].
    ///
    #[doc = example!(
        "let depth = State::new(\"depth\", 3);"
        "let (met, ()) = join(depth.wait_until(|&it| it > 5), async { depth.set(8) }).await;"
        "assert_eq!(met, 8);"
    )]
    StateWait<'a, T>(Rules<'a, T>) -> T where T: Clone + PartialEq
}

struct Rules<'a, T> {
    value: &'a Guarded<T>,
    line: &'a WaitList<Request<T>>,
}

impl<T: Clone + PartialEq> Primitive for Rules<'_, T> {
    type Request = Request<T>;
    type Output = T;

    fn list(&self) -> &WaitList<Request<T>> {
        self.line
    }

    fn try_now(&self, request: &mut Request<T>, _: &Terms) -> Option<T> {
        let value = self.value.read();
        request.is_met_by(&value).then(|| value.clone())
    }

    // Waiters take nothing from each other, so only a new value can help one.
    fn review(&self) {}

    fn only_waits(&self) -> bool {
        true
    }

    fn take(&self, waiter: Waiter<Request<T>>) -> T {
        waiter.request.met.expect("a grant notes its value").0
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request<T>>) {
        if let Some((value, sent)) = &waiter.request.met {
            wake(self.line, next_candidates(self.line, waiter, *sent), value, 1, *sent);
        }
    }
}
