//! Starting processes.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use pin_project::pin_project;

use super::handle::{Process, Value};
use super::records::Handle;
use crate::waker::Token;
use crate::{Cause, Delay, Draw, Run};

/// What a spawned process may return: `()`, or a `Result<(), E>` whose `Err` ends the run.
///
/// ```
/// # use sim_core::*;
/// let model = async { "three".parse::<u32>().map(drop) };
/// let error = Executor::new(Settings::default(), model)?.finish().unwrap_err();
/// assert!(matches!(error.cause(), Cause::Failed(_)));
/// # Ok::<(), RunError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a spawned process cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`, or use `start` and await the value"
)]
pub trait ProcessOutput {
    #[doc(hidden)]
    fn settle(self);
}

impl ProcessOutput for () {
    #[inline(always)]
    fn settle(self) {}
}

impl<E: Display> ProcessOutput for Result<(), E> {
    #[inline]
    fn settle(self) {
        if let Err(error) = self {
            Run::current().fail(Cause::Failed(format!("{error:#}")));
        }
    }
}

mod never {
    /// Lets stable Rust name `!`, the output of `async { loop { … } }`.
    #[allow(unreachable_pub)]
    pub trait Returns {
        type Output;
    }

    impl<T> Returns for fn() -> T {
        type Output = T;
    }

    impl super::ProcessOutput for <fn() -> ! as Returns>::Output {
        fn settle(self) {}
    }
}

/// Starts a process, which first runs once its spawner waits.
///
/// If the process returns an `Err`, the run ends with it. The handle can be dropped, and the
/// process runs on.
#[inline]
#[track_caller]
pub fn spawn<F: Future<Output: ProcessOutput> + 'static>(future: F) -> Process {
    Spawner::new().spawn(future)
}

/// Starts a process whose value is wanted. Await the handle for it.
#[inline]
#[track_caller]
#[must_use = "await the handle for the value, or use `spawn`"]
pub fn start<F: Future + 'static>(future: F) -> Process<F::Output> {
    Spawner::new().start(future)
}

/// Calls `action` after `lag`. Abort the handle to cancel it.
#[track_caller]
pub fn schedule<A, O>(lag: impl Draw, action: A) -> Process
where
    A: FnOnce() -> O + 'static,
    O: ProcessOutput,
{
    Spawner::new().after(lag).launch::<A, _, _>(async move { action() }, Value::unit())
}

/// Starts processes with a name, a priority or a lag.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let night_shift = Spawner::new().name("night shift").priority(-1).after(480.0);
/// let started = night_shift.start(async { now() });
/// assert_eq!(started.await, Ok(480.0));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a spawner starts nothing until `spawn` or `start` is called"]
pub struct Spawner {
    name: Option<Rc<String>>,
    priority: i32,
    lag: Option<f64>,
    location: Option<&'static Location<'static>>,
}

impl Spawner {
    /// A spawner that does what [`spawn`] and [`start`] do.
    #[inline(always)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the process in errors and traces, in the place of its `async fn`.
    pub fn name(mut self, name: impl AsRef<str>) -> Self {
        self.name = Some(Rc::new(name.as_ref().to_owned()));
        self
    }

    /// Sets the priority of every timer and request of the process that does not give its own.
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Delays the start by `lag`, which is drawn here, once.
    #[track_caller]
    pub fn after(mut self, lag: impl Draw) -> Self {
        self.lag = Some(lag.draw());
        self
    }

    /// Names `location` as the model's call, for a library that spawns on a model's behalf.
    pub fn at(mut self, location: &'static Location<'static>) -> Self {
        self.location = Some(location);
        self
    }

    /// As [`spawn`].
    #[inline]
    #[track_caller]
    pub fn spawn<F: Future<Output: ProcessOutput> + 'static>(&self, future: F) -> Process {
        self.launch::<F, _, _>(future, Value::unit())
    }

    /// As [`start`].
    #[inline]
    #[track_caller]
    #[must_use = "await the handle for the value, or use `spawn`"]
    pub fn start<F: Future + 'static>(&self, future: F) -> Process<F::Output> {
        let (value, keep) = Value::later();
        self.launch::<F, _, _>(Keeping { future, keep: Some(keep) }, value)
    }

    /// Starts a process that is named after the type `N`.
    #[inline(always)]
    #[track_caller]
    fn launch<N, F, T>(&self, future: F, value: Value<T>) -> Process<T>
    where
        F: Future<Output: ProcessOutput> + 'static,
    {
        let (future, value) = (ManuallyDrop::new(future), ManuallyDrop::new(value));
        let run = Run::current();
        let token =
            self.register(&run, run.0.processes.records.add::<N, F>(future), 1, Location::caller());
        Process::new(run, token, Location::caller(), ManuallyDrop::into_inner(value))
    }

    /// Makes a new record's future a process, which has this many `handles`.
    #[inline(always)]
    pub(super) fn register(
        &self,
        run: &Run,
        record: Handle<'_>,
        handles: u32,
        location: &'static Location<'static>,
    ) -> Token {
        let token = run.0.processes.register(record, self.name.as_ref(), handles);
        if self.priority != 0 || self.lag.is_some() || run.0.dispatchers.is_observed() {
            run.start_special(record, self.priority, self.lag, self.location.unwrap_or(location));
        } else {
            run.0.processes.enqueue(record);
        }
        token
    }
}

impl Run {
    /// Starts the first process.
    ///
    /// # Safety
    ///
    /// The process is neither polled nor dropped once a borrow in `F` has ended.
    #[allow(unsafe_code)]
    #[track_caller]
    pub(crate) unsafe fn spawn_root<F: Future<Output: ProcessOutput>>(&self, future: F) {
        // SAFETY: as the caller promises.
        let record =
            unsafe { self.0.processes.records.add_borrowing::<F, F>(ManuallyDrop::new(future)) };
        Spawner::new().register(
            self,
            record,
            0,
            self.settings().location.unwrap_or(Location::caller()),
        );
    }

    #[cold]
    #[inline(never)]
    fn start_special(
        &self,
        record: Handle<'_>,
        priority: i32,
        lag: Option<f64>,
        location: &'static Location<'static>,
    ) {
        let (table, token) = (&self.0.processes, record.slot.token.get());
        record.slot.set_priority(priority);
        if let Some(lag) = lag {
            let mut lag = Delay::new(lag, location).priority(priority);
            // Set here, so that it fires ahead of timers that the spawner sets later.
            lag.set_for(self, token);
            if let Some(mut extras) = table.extras(token) {
                extras.lag = Some(lag);
            }
        } else {
            table.enqueue(record);
        }
        if self.0.dispatchers.is_observed() {
            let span = self.open_process_span(token, priority, location);
            if let Some(mut extras) = table.extras(token) {
                extras.span = span;
            }
        }
    }
}

/// Written out, because an `async` block would hold its future twice.
#[pin_project]
struct Keeping<F, K> {
    #[pin]
    future: F,
    keep: Option<K>,
}

impl<F: Future, K: FnOnce(F::Output)> Future for Keeping<F, K> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = self.project();
        let value = ready!(this.future.poll(cx));
        if let Some(keep) = this.keep.take() {
            keep(value);
        }
        Poll::Ready(())
    }
}
