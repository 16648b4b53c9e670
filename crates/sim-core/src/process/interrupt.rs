//! Interrupts that carry a cause.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Debug;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use pin_project::pin_project;

use super::Name;
use crate::waker::Token;
use crate::{Instrument, Primitive, Run, Wait, WaitList, Waiter, misuse_at};

pub(super) trait AnyCause: Any + Debug {}

impl<T: Any + Debug> AnyCause for T {}

/// The error of a wait that was interrupted.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// current_process().interrupt("alarm").unwrap();
/// let interrupted = interruptible(delay(8.0)).await.unwrap_err();
/// assert_eq!(interrupted.cause(), Some(&"alarm"));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[error("interrupted by {0:?}")]
pub struct Interrupted(Box<dyn AnyCause>);

impl Interrupted {
    /// The cause that the interrupter gave, if it is a `T`.
    pub fn cause<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

/// Waits for `wait`, unless the process is [interrupted](crate::ProcessId::interrupt) first.
///
/// An interrupt withdraws the wait. A wait that can complete does, and leaves the interrupt for
/// the next. Where these nest, the innermost takes the interrupt.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let sleeper = start(async {
///     let woken = interruptible(delay(8.0)).await.unwrap_err();
///     (now(), woken.cause::<&str>().copied())
/// });
/// delay(3.0).await;
/// sleeper.interrupt("alarm").unwrap();
/// assert_eq!(sleeper.await, Ok((3.0, Some("alarm"))));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
///
/// # Cancel safety
///
/// As for `wait`. An interrupt that was not returned is kept.
#[track_caller]
pub fn interruptible<W: IntoFuture>(wait: W) -> Interruptible<W::IntoFuture> {
    Interruptible { wait: Some(wait.into_future()), alarm: None, location: Location::caller() }
}

/// The future of [`interruptible`].
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let me = current_process();
/// schedule(3.0, move || me.interrupt("alarm"));
/// assert!(interruptible(delay(8.0)).await.is_err() && now() == 3.0);
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[pin_project]
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Interruptible<W> {
    #[pin]
    wait: Option<W>,
    alarm: Option<Wait<Inbox>>,
    location: &'static Location<'static>,
}

impl<W: Future> Future for Interruptible<W> {
    type Output = Result<W::Output, Interrupted>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let mut this = self.project();
        let wait = this.wait.as_mut().as_pin_mut().expect("a wait was polled after its end");
        let result = match wait.poll(cx) {
            Poll::Ready(value) => Ok(value),
            Poll::Pending => loop {
                let alarm = this.alarm.get_or_insert_with(|| Inbox::listen(this.location));
                // Every wait of the process is woken, and the first to look takes the cause.
                match ready!(Pin::new(alarm).poll(cx)) {
                    Some(cause) => break Err(Interrupted(cause)),
                    None => *this.alarm = None,
                }
            },
        };
        this.wait.set(None);
        *this.alarm = None;
        Poll::Ready(result)
    }
}

/// The interrupts that a process has yet to take.
#[derive(Clone)]
pub(super) struct Inbox {
    causes: Rc<RefCell<VecDeque<Box<dyn AnyCause>>>>,
    listeners: Rc<WaitList<()>>,
}

impl Inbox {
    pub(super) fn of(run: &Run, process: Token) -> Option<Self> {
        let mut extras = run.0.processes.extras(process)?;
        let inbox = extras.inbox.get_or_insert_with(|| {
            let instrument = Instrument::unnamed(run.clone(), Name::OfType(""), "an interrupt");
            Self { causes: Rc::default(), listeners: WaitList::on_the_side(instrument) }
        });
        Some(inbox.clone())
    }

    fn listen(location: &'static Location<'static>) -> Wait<Self> {
        let run = Run::current();
        match Self::of(&run, run.0.process.get()) {
            Some(inbox) => Wait::new(inbox, ()).at(location),
            None => misuse_at(location, "only a process can be interrupted, and none is running"),
        }
    }

    pub(super) fn deliver(&self, cause: Box<dyn AnyCause>) {
        self.causes.borrow_mut().push_back(cause);
        self.review();
    }
}

impl Primitive for Inbox {
    type Request = ();
    type Output = Option<Box<dyn AnyCause>>;

    fn list(&self) -> &WaitList<()> {
        &self.listeners
    }

    fn only_waits(&self) -> bool {
        self.causes.borrow().is_empty()
    }

    fn review(&self) {
        self.listeners.grant_while(|_| !self.causes.borrow().is_empty());
    }

    fn take(&self, _: Waiter<()>) -> Self::Output {
        self.causes.borrow_mut().pop_front()
    }
}
