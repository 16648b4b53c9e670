//! Starting processes.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use pin_project::pin_project;

use super::handle::{Process, Value};
use super::task::Task;
use crate::spans::{Field, Site};
use crate::waker::Token;
use crate::{Cause, Delay, Draw, Run, misuse_at};

/// What a spawned process may return: `()`, or a `Result<(), E>` whose `Err` ends the run.
#[diagnostic::on_unimplemented(
    message = "a spawned process cannot return `{Self}`",
    note = "return `()` or `Result<(), E>`, or use `start` and await the value"
)]
pub trait Outcome {
    #[doc(hidden)]
    fn settle(self);
}

impl Outcome for () {
    #[inline(always)]
    fn settle(self) {}
}

impl<E: Display> Outcome for Result<(), E> {
    #[inline(always)]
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

    impl super::Outcome for <fn() -> ! as Returns>::Output {
        fn settle(self) {}
    }
}

/// Starts a process, which first runs once its spawner waits.
///
/// If the process returns an `Err`, the run ends with it. The handle can be dropped, and the
/// process runs on.
#[inline(always)]
#[track_caller]
pub fn spawn<F: Future<Output: Outcome> + 'static>(future: F) -> Process {
    Spawner::new().spawn(future)
}

/// Starts a process whose value is wanted. Await the handle for it.
#[inline(always)]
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
    O: Outcome,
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

    /// As [`spawn`].
    #[inline(always)]
    #[track_caller]
    pub fn spawn<F: Future<Output: Outcome> + 'static>(&self, future: F) -> Process {
        self.launch::<F, _, _>(future, Value::unit())
    }

    /// As [`start`].
    #[inline(always)]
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
        F: Future<Output: Outcome> + 'static,
    {
        let (future, value) = (ManuallyDrop::new(future), ManuallyDrop::new(value));
        let (run, location) = (Run::current(), Location::caller());
        let task = match self.lag {
            None => {
                let mut table = run.0.processes.borrow_mut();
                Task::new::<N, F>(future, &mut table.pool)
            }
            Some(lag) => {
                self.lagging::<N, F>(&run, location, lag, ManuallyDrop::into_inner(future))
            }
        };
        let token = self.add(&run, location, task);
        Process::new(run, token, location, ManuallyDrop::into_inner(value))
    }

    #[inline(never)]
    fn lagging<N, F: Future<Output: Outcome> + 'static>(
        &self,
        run: &Run,
        location: &'static Location<'static>,
        lag: f64,
        future: F,
    ) -> Task {
        // Set here, so that it fires ahead of timers that the spawner sets later.
        let mut lag = Delay::new(lag, location).priority(self.priority);
        let mut table = run.0.processes.borrow_mut();
        lag.set_for(run, table.next_token());
        Task::new::<N, _>(ManuallyDrop::new(Lagging { lag, future }), &mut table.pool)
    }

    #[inline]
    fn add(&self, run: &Run, location: &'static Location<'static>, task: Task) -> Token {
        let mut table = run.0.processes.borrow_mut();
        if table.len() >= Token::SLOTS {
            drop(table);
            too_many(location);
        }
        let token = table.insert(task, self.name.clone(), self.priority, self.lag.is_none());
        drop(table);
        if run.0.audience.is_observed() {
            run.open_process(token, self.priority, location);
        }
        token
    }
}

#[cold]
fn too_many(location: &'static Location<'static>) -> ! {
    misuse_at(location, format_args!("at most {} processes can be live", Token::SLOTS))
}

impl Run {
    /// Starts the first process.
    ///
    /// # Safety
    ///
    /// The process is neither polled nor dropped once a borrow in `F` has ended.
    #[allow(unsafe_code)]
    #[track_caller]
    pub(crate) unsafe fn spawn_root<F: Future<Output: Outcome>>(&self, future: F) {
        let location = Location::caller();
        let (future, mut table) = (ManuallyDrop::new(future), self.0.processes.borrow_mut());
        // SAFETY: as the caller promises.
        let task = unsafe { Task::borrowing::<F, F>(future, &mut table.pool) };
        drop(table);
        let token = Spawner::new().add(self, location, task);
        drop(Process::new(self.clone(), token, location, Value::unit()));
    }

    #[cold]
    fn open_process(&self, token: Token, priority: i32, location: &'static Location<'static>) {
        let table = self.0.processes.borrow();
        let (Some(name), number) = (table.name(token), table.number(token)) else { return };
        drop(table);
        let parent = self.process_number();
        let span = self.open(
            Site::Process,
            false,
            location,
            [
                &[(Field::Process, &number), (Field::Name, &name.as_str())],
                &[
                    (Field::Parent, &parent),
                    (Field::Priority, &(priority != 0).then_some(priority)),
                ],
            ],
        );
        if let Some(slot) = self.0.processes.borrow_mut().get_mut(token) {
            slot.extras().span = span;
        }
    }
}

// These two are written out because an `async` block would hold its future twice.

#[pin_project]
struct Lagging<F> {
    #[pin]
    lag: Delay,
    #[pin]
    future: F,
}

impl<F: Future> Future for Lagging<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        ready!(this.lag.poll(cx));
        this.future.poll(cx)
    }
}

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
