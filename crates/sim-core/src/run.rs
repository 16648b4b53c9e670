//! The state of one run, and how code finds the run that it is part of.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe, Location};
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::current::{self, Current};
use crate::instrument::{Calls, EndCleanups, Names};
use crate::lifecycle::{Lifecycle, Phase};
use crate::process::{Aborts, Table, Watches};
use crate::spans::Dispatchers;
use crate::spin::SpinGuard;
use crate::stall::Lists;
use crate::time::{Clock, FastPath, Timers};
use crate::wait::LastOwners;
use crate::waker::Token;
use crate::{Cause, Place, RunError, Settings, misuse};

thread_local! {
    /// Lets a delay that is dropped outside its run still cancel its timer.
    static LIVE: RefCell<BTreeMap<u64, Weak<State>>> = const { RefCell::new(BTreeMap::new()) };
}

/// A handle on one run.
///
/// Every primitive keeps the run that it was made in, so it can never touch another.
#[derive(Clone)]
pub struct Run(pub(crate) Rc<State>);

pub(crate) struct State {
    pub(crate) id: u64,
    pub(crate) settings: Settings,
    pub(crate) clock: Clock,
    pub(crate) lifecycle: Lifecycle,
    /// The run is current and the priority is 0, so a wait has none to inherit.
    pub(crate) needs_no_priority: Cell<bool>,
    pub(crate) aborts: Aborts,
    /// The process that is being polled or dropped, and its priority.
    pub(crate) process: Cell<Token>,
    pub(crate) priority: Cell<i32>,
    /// The place of the wait that joined a line last.
    pub(crate) last_place: Cell<Place>,
    pub(crate) spin: SpinGuard,
    pub(crate) processes: Table,
    pub(crate) timers: RefCell<Timers>,
    pub(crate) fast_path: FastPath,
    pub(crate) dispatchers: Dispatchers,
    pub(crate) names: RefCell<Names>,
    pub(crate) end_cleanups: RefCell<EndCleanups>,
    pub(crate) lists: RefCell<Lists>,
    pub(crate) last_owners: RefCell<LastOwners>,
    pub(crate) calls: Calls,
    pub(crate) watches: Watches,
    pub(crate) locals: RefCell<Vec<Rc<dyn Any>>>,
    pub(crate) error: RefCell<Option<RunError>>,
}

impl Run {
    pub(crate) fn new(settings: Settings) -> Self {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        let id = RUNS.fetch_add(1, Ordering::Relaxed);
        let run = Self(Rc::new(State {
            id,
            clock: Clock::new(&settings),
            lifecycle: Lifecycle::new(),
            needs_no_priority: Cell::new(false),
            aborts: Aborts::default(),
            process: Cell::new(Token::NOBODY),
            priority: Cell::new(0),
            last_place: Cell::default(),
            spin: SpinGuard::new(),
            processes: Table::new(mix(id)),
            timers: RefCell::default(),
            fast_path: FastPath::default(),
            dispatchers: Dispatchers::new(&settings),
            names: RefCell::default(),
            end_cleanups: RefCell::default(),
            lists: RefCell::default(),
            last_owners: RefCell::default(),
            calls: Calls::default(),
            watches: Watches::default(),
            locals: RefCell::default(),
            error: RefCell::default(),
            settings,
        }));
        LIVE.with_borrow_mut(|live| live.insert(id, Rc::downgrade(&run.0)));
        run
    }

    /// This thread's run of that id, if it still exists.
    #[inline]
    pub(crate) fn find(id: u64) -> Option<Self> {
        let other = || LIVE.try_with(|live| live.borrow().get(&id)?.upgrade()).ok()?.map(Self);
        Self::try_current().filter(|run| run.id() == id).or_else(other)
    }

    /// The run that is running on this thread. It is misuse if none is.
    #[inline]
    #[track_caller]
    pub fn current() -> Self {
        let Some(run) = Self::try_current() else { no_run() };
        run
    }

    /// The run that is running on this thread, if one is.
    #[inline]
    pub fn try_current() -> Option<Self> {
        current::with(Self::clone)
    }

    /// The model time.
    #[inline]
    pub fn now(&self) -> f64 {
        self.0.clock.now()
    }

    /// How far the run has been driven, which between two steps can be past its last event.
    pub fn reached(&self) -> f64 {
        self.0.clock.reached()
    }

    /// The value of the `run` field, which no other run of this program has.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The settings that the run started with.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Stops the run with an error about `what`, unless this run is the one that is running.
    #[inline]
    #[track_caller]
    pub fn check(&self, what: impl fmt::Display) {
        if !self.0.lifecycle.is_current() {
            self.refuse(what);
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn refuse(&self, what: impl fmt::Display) {
        let message = Self::outside(Some(self), what);
        if !std::thread::panicking() {
            misuse(message);
        }
        // Unwinding from a destructor would now abort the program, so this run fails instead.
        self.refuse_at(Location::caller(), message);
    }

    /// [`check`](Self::check) for a call that changes nothing, which may also come between the
    /// steps of a run that is driven from outside.
    #[inline]
    #[track_caller]
    pub fn check_read(&self, what: impl fmt::Display) {
        if self.is_over() {
            self.check(what);
        }
    }

    #[cold]
    pub(crate) fn outside(run: Option<&Self>, what: impl fmt::Display) -> String {
        let advice = if run.is_none_or(Self::is_over) {
            "which has ended; make it anew inside each run"
        } else if Self::try_current().is_some() {
            "while another was running; runs cannot share it"
        } else {
            "between two of its steps; wrap the call in `enter`"
        };
        format!("{what} was used outside its run, {advice}")
    }

    /// Whether the run has ended or failed, so that only destructors still run.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.0.lifecycle.phase() == Phase::Over
    }

    /// Whether the destructors that are running belong to an aborted process.
    #[inline]
    pub fn is_aborting(&self) -> bool {
        self.0.aborts.depth.get() > 0
    }

    /// Runs a guard's clean-up inside this run, wherever the guard was dropped.
    ///
    /// Does nothing once the run is over.
    #[inline(always)]
    pub fn run_cleanup(&self, clean_up: impl FnOnce()) {
        if self.is_running() {
            clean_up();
        } else {
            self.run_cleanup_from_outside(clean_up);
        }
    }

    /// [`run_cleanup`](Self::run_cleanup), for a clean-up that may call the model's predicates or comparators.
    ///
    /// If one panics while the thread is unwinding already, only the first panic is kept.
    #[inline]
    pub fn run_cleanup_with_callbacks(&self, clean_up: impl FnOnce()) {
        let result = panic::catch_unwind(AssertUnwindSafe(|| self.run_cleanup(clean_up)));
        if let Err(payload) = result
            && !std::thread::panicking()
        {
            panic::resume_unwind(payload);
        }
    }

    #[cold]
    #[inline(never)]
    fn run_cleanup_from_outside(&self, clean_up: impl FnOnce()) {
        if !self.is_over() {
            let _entered = self.enter();
            self.catch_up();
            clean_up();
        }
    }

    /// Whether this is the thread's current run, and is not over.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.0.lifecycle.is_running()
    }

    /// The run's own value of type `T`, made on first use and dropped when the run ends.
    pub fn local<T: Default + 'static>(&self) -> Rc<T> {
        let found = self.0.locals.borrow().iter().find(|local| local.is::<T>()).cloned();
        found.and_then(|local| local.downcast().ok()).unwrap_or_else(|| {
            let local = Rc::new(T::default());
            self.0.locals.borrow_mut().push(local.clone());
            local
        })
    }

    /// The sub-stream that random streams start at, from 1. An antithetic pair shares one.
    pub fn substream(&self) -> u64 {
        let settings = self.settings();
        if settings.antithetic { settings.replication.div_ceil(2) } else { settings.replication }
    }

    /// Whether this is the second of an antithetic pair, which draws 1 − u for each u.
    pub fn is_mirrored(&self) -> bool {
        self.settings().antithetic && self.settings().replication.is_multiple_of(2)
    }

    /// A generator's seed, which depends on the run's seed and sub-stream and on the arguments.
    ///
    /// The values are the same on every platform and in every release.
    pub fn seed_for(&self, namespace: &str, name: &str, index: u64) -> [u8; 32] {
        let mut seed = [0; 32];
        for (lane, bytes) in (1..).zip(seed.chunks_exact_mut(8)) {
            let mut state = mix(lane);
            let mut absorb = |word: u64| state = mix(state ^ word);
            [self.settings().seed, self.substream(), index].into_iter().for_each(&mut absorb);
            for text in [namespace, name] {
                absorb(text.len() as u64);
                for chunk in text.as_bytes().chunks(8) {
                    absorb(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
                }
            }
            bytes.copy_from_slice(&state.to_le_bytes());
        }
        seed
    }

    /// Fails the run as [`misuse_at`](crate::misuse_at) does, but returns, as a destructor must.
    #[cold]
    pub fn refuse_at(&self, location: &'static Location<'static>, message: impl fmt::Display) {
        self.fail(Cause::Misuse { message: message.to_string(), location });
    }

    /// Records the run's first error, and halts it.
    #[cold]
    pub(crate) fn fail(&self, cause: Cause) {
        let process = self.0.processes.label(self.0.process.get());
        self.fail_with(RunError::new(self.now(), process, cause));
    }

    pub(crate) fn fail_with(&self, error: RunError) {
        self.0.error.borrow_mut().get_or_insert(error.dated(self.settings().time_base()));
        self.freeze();
    }

    pub(crate) fn halt(&self) {
        self.0.lifecycle.reach(Phase::Stopped);
        self.cut_short();
    }

    /// Lets the running process go no further than its next wait.
    pub(crate) fn cut_short(&self) {
        self.0.fast_path.close();
        self.alert();
    }

    /// Whether the running process must go no further than its next wait.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.0.lifecycle.is_stopped() || self.0.processes.is_running_process_aborted()
    }

    fn set_entered(&self, is_entered: bool) {
        self.alert();
        self.0.lifecycle.set_current(is_entered);
        self.0.needs_no_priority.set(is_entered && self.0.priority.get() == 0);
    }

    pub(crate) fn freeze(&self) {
        self.halt();
        self.0.lifecycle.reach(Phase::Over);
        self.0.dispatchers.stop_packing();
    }

    /// Makes this the thread's current run, until the guard is dropped.
    pub(crate) fn enter(&self) -> Entered {
        let current = Current::set(self);
        current.outer.iter().for_each(|outer| outer.set_entered(false));
        self.set_entered(true);
        Entered { _subscriber: self.0.dispatchers.enter_run(), current }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // The list is gone already if the thread is ending.
        let _ = LIVE.try_with(|live| live.borrow_mut().remove(&self.id));
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("now", &self.now()).finish_non_exhaustive()
    }
}

/// Keeps a run current. Runs nest, so it puts back the one that it found.
pub(crate) struct Entered {
    _subscriber: Option<tracing::dispatcher::DefaultGuard>,
    current: Current,
}

impl Drop for Entered {
    fn drop(&mut self) {
        self.current.run.0.dispatchers.exit_run();
        self.current.run.set_entered(false);
        self.current.outer.iter().for_each(|outer| outer.set_entered(true));
    }
}

/// Ends the run at the current time. The calling process runs on to its next wait.
#[track_caller]
pub fn stop() {
    Run::current().halt();
}

#[cold]
#[track_caller]
pub(crate) fn no_run() -> ! {
    misuse("no simulation is running; make this call inside the future that `run` is given")
}

/// One step of Steele, Lea and Flood's SplitMix64: a bijection that scatters its input.
pub(crate) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
