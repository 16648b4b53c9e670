//! The handle that a spawner gets, and waiting for a process to end.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use super::table::Life;
use crate::waker::Token;
use crate::{
    Finished, Hold, Instrument, Primitive, ProcessId, Run, Stock, Stocked, Wait, WaitList, Waiter,
    drop_cold, misuse_at,
};

/// The error of awaiting a process that was aborted.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let job = spawn(delay(5.0));
/// job.abort();
/// assert_eq!(job.await, Err(Aborted));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the process was aborted")]
pub struct Aborted;

/// Where a handle finds its process's value.
pub(super) enum Value<T> {
    Known(fn() -> T),
    Later(Rc<Shared<T>>),
}

pub(super) struct Shared<T> {
    value: RefCell<Option<T>>,
    /// Set once the handle has been cloned, which proves that the value can be.
    clone: Cell<Option<Cloner<T>>>,
}

type Cloner<T> = fn(&T) -> T;

impl Value<()> {
    #[inline]
    pub(super) fn unit() -> Self {
        Self::Known(|| ())
    }
}

impl<T> Value<T> {
    /// A value to come, and the function that delivers it.
    pub(super) fn later() -> (Self, impl FnOnce(T)) {
        let shared = Rc::new(Shared { value: RefCell::new(None), clone: Cell::new(None) });
        (Self::Later(shared.clone()), move |value| *shared.value.borrow_mut() = Some(value))
    }

    fn get(&self) -> Option<T> {
        match self {
            Self::Known(make) => Some(make()),
            Self::Later(shared) => match shared.clone.get() {
                Some(clone) => shared.value.borrow().as_ref().map(clone),
                None => shared.value.take(),
            },
        }
    }
}

/// A handle on a process. Await it for the process's value, or drop it to let the process run on.
///
/// Clone it to let several processes wait for one.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let test = start(async {
///     delay(20.0).await;
///     "negative"
/// });
/// assert_eq!(test.await, Ok("negative"));
/// assert_eq!(now(), 20.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
///
/// # Cancel safety
///
/// The process runs on. Its value is lost with the last handle, so await `&mut handle` in a race.
pub struct Process<T = ()> {
    /// Taken by the destructor, which can then hand everything on in registers.
    run: ManuallyDrop<Option<Run>>,
    token: Token,
    location: &'static Location<'static>,
    value: ManuallyDrop<Value<T>>,
    ended: ManuallyDrop<Option<Box<Ended>>>,
}

impl<T> Process<T> {
    #[inline(always)]
    pub(super) fn new(
        run: Run,
        token: Token,
        location: &'static Location<'static>,
        value: Value<T>,
    ) -> Self {
        let (run, value) = (ManuallyDrop::new(Some(run)), ManuallyDrop::new(value));
        Self { run, token, location, value, ended: ManuallyDrop::new(None) }
    }

    fn run(&self) -> &Run {
        self.run.as_ref().expect("a handle has its run until it is dropped")
    }

    /// The process's id, which can be copied and kept.
    pub fn id(&self) -> ProcessId {
        ProcessId::new(self.run(), self.token)
    }

    /// Whether the process has neither finished nor been aborted.
    pub fn is_alive(&self) -> bool {
        self.run().0.processes.is_alive(self.token)
    }

    /// As [`ProcessId::abort`].
    #[track_caller]
    pub fn abort(&self) {
        if self.is_alive() {
            self.id().abort();
        }
    }

    /// As [`ProcessId::interrupt`].
    #[track_caller]
    pub fn interrupt(&self, cause: impl Any + fmt::Debug) -> Result<(), Finished> {
        self.id().interrupt(cause)
    }

    /// As [`ProcessId::pause`].
    #[track_caller]
    pub fn pause(&self) {
        self.id().pause();
    }

    /// As [`ProcessId::resume`].
    #[track_caller]
    pub fn resume(&self) {
        self.id().resume();
    }
}

impl<T: Clone> Clone for Process<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        let value = match &*self.value {
            Value::Known(make) => Value::Known(*make),
            Value::Later(shared) => {
                shared.clone.set(Some(T::clone));
                Value::Later(shared.clone())
            }
        };
        let (run, token) = (self.run(), &self.token);
        if let Some(record) = run.0.processes.get(*token) {
            record.slot.handles.update(|handles| handles + 1);
        }
        Self::new(run.clone(), *token, Location::caller(), value)
    }
}

impl<T> Future for Process<T> {
    type Output = Result<T, Aborted>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut ended = self.ended.take().unwrap_or_else(|| {
            Box::new(Ended {
                run: self.run().clone(),
                token: self.token,
                location: self.location,
                wait: None,
            })
        });
        if Pin::new(&mut *ended).poll(cx).is_pending() {
            *self.ended = Some(ended);
            return Poll::Pending;
        }
        let Ended { run, token, location, .. } = &*ended;
        if run.0.processes.get(*token).is_some_and(|it| it.slot.life.get() == Life::Aborted) {
            return Poll::Ready(Err(Aborted));
        }
        let taken = || misuse_at(location, "this process's value has been taken already");
        Poll::Ready(Ok(self.value.get().unwrap_or_else(taken)))
    }
}

impl<T> Drop for Process<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(ended) = self.ended.take() {
            drop_cold(ended);
        }
        let_go(self.run.take(), self.token);
        if let Value::Later(shared) =
            mem::replace(&mut *self.value, Value::Known(|| unreachable!()))
        {
            drop_cold(shared);
        }
    }
}

#[inline]
fn let_go(run: Option<Run>, token: Token) {
    let Some(run) = run else { return };
    if let Some(record) = run.0.processes.records.get(token.slot()) {
        record.slot.handles.update(|handles| handles - 1);
        run.0.processes.vacate_if_unused(record);
    }
}

impl<T> fmt::Debug for Process<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Process").field(&self.id()).finish()
    }
}

/// The future of [`ProcessId::ended`].
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// spawn(delay(5.0)).id().ended().await;
/// assert_eq!(now(), 5.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Ended {
    run: Run,
    token: Token,
    location: &'static Location<'static>,
    wait: Option<Wait<Joiners>>,
}

impl Ended {
    #[track_caller]
    pub(super) fn new(run: Run, token: Token) -> Self {
        Self { run, token, location: Location::caller(), wait: None }
    }

    /// The line of those who wait for the process, unless it has ended.
    fn joiners(&self) -> Option<Joiners> {
        let name = self.run.0.processes.name(self.token)?;
        let mut extras = self.run.0.processes.extras(self.token)?;
        let (joiners, _) = extras.joiners.get_or_insert_with(|| {
            let instrument = Instrument::unnamed(self.run.clone(), name, "process");
            let end = Rc::new_cyclic(|own| End {
                line: WaitList::for_stock(own, instrument),
                stock: Stock::default(),
            });
            let hold = end.stock.hold_for(self.token, || ());
            (Joiners(end), hold)
        });
        Some(joiners.clone())
    }
}

impl Future for Ended {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        if self.wait.is_none() {
            if !self.run.admit(self.location, &"a process handle") {
                return Poll::Pending;
            }
            let wait = |joiners| Wait::new(joiners, ()).at(self.location).priority(0);
            self.wait = self.joiners().map(wait);
        }
        if let Some(wait) = &mut self.wait {
            ready!(Pin::new(wait).poll(cx));
        }
        self.wait = None;
        Poll::Ready(())
    }
}

impl fmt::Debug for Ended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ended").field(&ProcessId::new(&self.run, self.token)).finish()
    }
}

struct End {
    line: WaitList<()>,
    stock: Stock<()>,
}

/// Those who wait for a process to end.
#[derive(Clone)]
pub(super) struct Joiners(Rc<End>);

impl Joiners {
    pub(super) fn release(&self, hold: Hold) {
        self.0.stock.release(self.0.line.run(), hold);
        self.0.line.grant_while(|_| true);
    }
}

impl Primitive for Joiners {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        &self.0.line
    }

    fn review(&self) {}

    fn only_waits(&self) -> bool {
        true
    }

    fn take(&self, _: Waiter<()>) {}
}

impl Stocked for End {
    type Request = ();
    type Holding = ();

    fn line(&self) -> &WaitList<()> {
        &self.line
    }

    fn stock(&self) -> &Stock<()> {
        &self.stock
    }
}
