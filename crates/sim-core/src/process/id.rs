//! Naming a process, and controlling it by that name.

use std::any::Any;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::Location;

use super::interrupt::Inbox;
use crate::spans::SpanEvent;
use crate::waker::Token;
use crate::{Ended, Run, misuse};

/// The running process. It is misuse to ask outside one.
#[track_caller]
pub fn current_process() -> ProcessId {
    let Some(process) = Run::current().process() else { misuse("no process is running") };
    process
}

impl Run {
    /// The process that is running or being dropped, if there is one.
    pub fn process(&self) -> Option<ProcessId> {
        let process = self.0.process.get();
        (process != Token::NOBODY).then(|| ProcessId::new(self, process))
    }
}

/// The error of interrupting a process that has ended.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let job = spawn(async {});
/// delay(1.0).await;
/// assert_eq!(job.interrupt("late"), Err(Finished));
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the process has already ended")]
pub struct Finished;

/// Names one process of one run, for good. Ids sort in spawn order.
///
/// Using an id in another run is misuse.
///
/// ```
/// # use sim_core::*;
/// # Executor::new(Settings::default(), async {
/// let id = spawn(delay(5.0)).id();
/// assert!(id.is_alive() && id != current_process());
/// # })?.finish()?;
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ProcessId {
    run: u64,
    number: u64,
    pub(super) token: Token,
}

impl ProcessId {
    #[inline]
    pub(crate) fn new(run: &Run, token: Token) -> Self {
        let is_nobody = token == Token::NOBODY;
        let number = if is_nobody { u64::MAX } else { run.0.processes.number(token) };
        Self { run: run.0.id, number, token }
    }

    /// The process's token, which it is misuse to ask for on behalf of another run.
    #[track_caller]
    pub(crate) fn token_in(self, run: &Run) -> Token {
        if run.0.id != self.run {
            misuse(format_args!("process {self} belongs to another run"));
        }
        self.token
    }

    /// How many processes were spawned before this one. The root process is 0.
    pub fn number(self) -> u64 {
        self.number
    }

    /// Whether the process has neither finished nor been aborted.
    #[track_caller]
    pub fn is_alive(self) -> bool {
        self.run().0.processes.is_alive(self.token)
    }

    /// Waits until the process has finished or been aborted.
    ///
    /// # Cancel safety
    ///
    /// Nothing is lost.
    #[track_caller]
    pub fn ended(self) -> Ended {
        Ended::new(self.run(), self.token)
    }

    /// Drops the process, which withdraws its waits and releases its claims.
    ///
    /// A process that aborts itself ends at its next wait. One that has ended is left alone. In a
    /// long chain of destructors that abort, the rest are dropped before the first call returns.
    #[track_caller]
    pub fn abort(self) {
        let run = self.run();
        // Only the executor can vouch for what the root process borrows.
        if self.number == 0 && !run.0.lifecycle.is_driven.get() {
            misuse("the root process cannot be aborted between two steps; use `enter`");
        }
        run.abort(self.token);
    }

    /// Ends the process's [`interruptible`](crate::interruptible) wait with `cause`.
    ///
    /// If it is not in one, the interrupt is kept for its next. Interrupts arrive in order.
    #[track_caller]
    pub fn interrupt(self, cause: impl Any + fmt::Debug) -> Result<(), Finished> {
        let run = self.run();
        let inbox = Inbox::of(&run, self.token).ok_or(Finished)?;
        self.show(&run, "interrupt");
        inbox.deliver(Box::new(cause));
        Ok(())
    }

    #[track_caller]
    pub(super) fn run(self) -> Run {
        let run = Run::current();
        self.token_in(&run);
        run
    }

    #[track_caller]
    pub(super) fn show(self, run: &Run, verb: &str) {
        run.send_action(SpanEvent::Action { verb, subject: self.number }, Location::caller());
    }
}

// The run and the token differ from one launch to the next, so no order or hash rests on them.

impl Hash for ProcessId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl Ord for ProcessId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.number, self.run).cmp(&(other.number, other.run))
    }
}

impl PartialOrd for ProcessId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.number)
    }
}

impl fmt::Debug for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
