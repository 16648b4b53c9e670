//! Time out of service, of a whole resource or of one member of a pool.

use std::cell::{Cell, OnceCell, RefCell};
use std::future::poll_fn;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;

use sim_core::spans::{Level, SpanId};
use sim_core::{Delay, Hold, Preempt, Terms, TimerId, WaitList};
use smallvec::SmallVec;

use super::Resource;
use super::changes::Change;
use super::conditions::Condition;
use super::holding::{Granted, Kind};
use super::request::Request;
use super::states::Status;
use super::units::Units;

/// What a shift or a breakdown applies to. A pool goes down only member by member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Whole,
    Member(u32),
}

/// Something that can go down. It is made on first use.
// In this order, so that what every job needs comes first.
#[derive(Default)]
#[repr(C)]
pub(super) struct Machine {
    /// The jobs that it has done, and the least of the `counts` that is more.
    jobs: Cell<u64>,
    next_count: Cell<u64>,
    /// How many breakdowns or breaks let it start no work.
    closed_by: Cell<u32>,
    /// Whether it has any `downs`.
    is_down: Cell<bool>,
    is_on_break: Cell<bool>,
    /// Whether it has ever had `wear`.
    wears: Cell<bool>,
    /// Those who keep it down, the first first, each with the state that it reports.
    downs: RefCell<SmallVec<[(Hold, Status); 2]>>,
    /// The times to the next failures by busy time.
    wear: RefCell<Vec<TimerId>>,
    /// The number of jobs at which each failure by count is due. It closes as it gets to one.
    counts: RefCell<Vec<u64>>,
    /// Its own breakdowns and breaks, and the model's processes, that wait for a [`Condition`].
    pub(super) keepers: OnceCell<Rc<WaitList<Condition>>>,
    pub(super) watchers: OnceCell<Rc<WaitList<Condition>>>,
    listener: RefCell<Option<Rc<Listener>>>,
}

/// Is told whether its machine is down.
type Listener = dyn Fn(bool);

impl Machine {
    #[inline]
    pub(super) fn is_down(&self) -> bool {
        self.is_down.get()
    }

    fn change_downs(&self, change: impl FnOnce(&mut SmallVec<[(Hold, Status); 2]>)) {
        let downs = &mut self.downs.borrow_mut();
        change(downs);
        self.is_down.set(!downs.is_empty());
    }

    /// The state of the first of those who keep it down.
    pub(super) fn cause(&self) -> Option<Status> {
        self.downs.borrow().first().map(|down| down.1)
    }

    pub(super) fn downs(&self) -> SmallVec<[Hold; 2]> {
        self.downs.borrow().iter().map(|down| down.0).collect()
    }

    pub(super) fn set_listener(&self, listener: Rc<Listener>) {
        self.listener.replace(Some(listener));
    }

    pub(super) fn tell_listener(&self) {
        let listener = self.listener.borrow().clone();
        listener.inspect(|listener| listener(self.is_down()));
    }

    pub(super) fn is_on_break(&self) -> bool {
        self.is_on_break.get()
    }

    /// Whether a breakdown, a break or a count of jobs lets it start no work.
    pub(super) fn is_closed(&self) -> bool {
        self.closed_by.get() > 0
    }

    /// Whether it may start work.
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        !self.is_closed() && !self.is_down()
    }

    /// Whether it is open, and nothing depends on when it is in use.
    #[inline(always)]
    pub(super) fn is_undisturbed(&self) -> bool {
        self.is_open() && !self.wears.get()
    }

    /// Lets it start no work until [`open`](Self::open). The caller acts on the change.
    pub(super) fn close(&self) {
        self.closed_by.update(|count| count + 1);
    }

    pub(super) fn open(&self) {
        self.closed_by.update(|count| count - 1);
    }

    pub(super) fn set_on_break(&self, is_on_break: bool) {
        self.is_on_break.set(is_on_break);
    }

    /// Starts a count of `jobs`, and gives its number.
    pub(super) fn start_count(&self, jobs: u64) -> usize {
        self.counts.borrow_mut().push(self.jobs.get().saturating_add(jobs));
        self.find_next_count();
        self.counts.borrow().len() - 1
    }

    /// Adds to a count that has run out, and stays closed if it still has.
    pub(super) fn extend_count(&self, count: usize, jobs: u64) {
        let due = self.counts.borrow()[count].saturating_add(jobs);
        self.counts.borrow_mut()[count] = due;
        self.find_next_count();
        if self.has_run_out(count) {
            self.close();
        }
    }

    pub(super) fn has_run_out(&self, count: usize) -> bool {
        self.counts.borrow()[count] <= self.jobs.get()
    }

    fn find_next_count(&self) {
        let next = self.counts.borrow().iter().copied().filter(|&due| due > self.jobs.get()).min();
        self.next_count.set(next.unwrap_or(0));
    }

    /// Counts a job that is done. The caller acts on the change.
    #[inline]
    pub(super) fn count_job(&self) {
        self.jobs.update(|jobs| jobs + 1);
        if self.jobs.get() == self.next_count.get() {
            self.counts
                .borrow()
                .iter()
                .filter(|&&due| due == self.jobs.get())
                .for_each(|_| self.close());
            self.find_next_count();
        }
    }
}

/// Keeps a [`Resource`], a pool or a member out of service until it is dropped.
///
#[doc = example!(
    "let press = Resource::new(\"press\", 1);"
    "let down = press.take_down();"
    "schedule(5.0, move || drop(down));"
    "press.serve(1.0).await;"
    "assert_eq!(now(), 6.0);"
)]
#[derive(Debug)]
#[must_use = "the resource is back in service as soon as this is dropped"]
pub struct Down {
    resource: Resource,
    /// Emptied when the resource is put back in service.
    holds: Vec<(Scope, Hold)>,
}

impl Down {
    /// Notes that the running process keeps `scopes` down. The caller acts on the change.
    pub(super) fn begin(
        units: &Rc<Units>,
        scopes: &[Scope],
        cause: Status,
        location: &'static Location<'static>,
    ) -> Self {
        let begin = |&scope: &Scope| {
            let mut terms = Terms::at(location);
            if scope == Scope::Whole {
                terms.units = units.ceiling().min(u32::MAX as usize);
            }
            let granted = Granted::at_once(units, terms, Request::default());
            let hold = units.hold(granted, SpanId::NONE, Kind::Down, None);
            units.machine(scope).change_downs(|downs| downs.push((hold, cause)));
            (scope, hold)
        };
        Self { resource: Resource(units.clone()), holds: scopes.iter().map(begin).collect() }
    }

    /// Undoes [`begin`](Self::begin), and gives what was still down.
    pub(super) fn end(&mut self) -> Vec<(Scope, Hold)> {
        let units = &self.resource.0;
        self.holds.first().inspect(|(_, hold)| units.instrument().guard_dropped(hold.key()));
        for &(scope, hold) in &self.holds {
            units.machine(scope).change_downs(|downs| downs.retain(|down| down.0 != hold));
            units.stock.release(units.run(), hold);
        }
        std::mem::take(&mut self.holds)
    }
}

impl Drop for Down {
    fn drop(&mut self) {
        let (ended, units) = (self.end(), &self.resource.0);
        if !ended.is_empty() {
            let scopes = Vec::from_iter(ended.iter().map(|down| down.0));
            units.run().run_cleanup(|| units.change_all(&scopes, Change::Up));
        }
    }
}

impl Resource {
    /// Takes the resource out of service while the guard lives. Guards nest.
    ///
    /// Work in hand keeps its units and stands still: every `serve`, and the delays of each process
    /// that holds a [`Claim`](super::Claim), except the one that calls this. Leases are evicted. The
    /// time is reported as `downtime`.
    #[track_caller]
    pub fn take_down(&self) -> Down {
        self.0.take_down(&self.0.scopes())
    }

    /// Whether the resource is out of service. A pool is when all of its members are.
    #[track_caller]
    pub fn is_down(&self) -> bool {
        self.0.instrument().check_read();
        self.0.is_down(Scope::Whole)
    }

    /// For a primitive that is built on this resource: has `listener` told whether it is down, as
    /// each downtime begins or ends. It replaces any earlier one, and must not keep the resource alive.
    pub fn on_downtime(&self, listener: impl Fn(bool) + 'static) {
        self.0.machine(Scope::Whole).set_listener(Rc::new(listener));
    }

    /// Waits until the resource is not down. The wait is measured as `NAME.watchers`.
    ///
    /// # Cancel safety
    ///
    /// Nothing is lost.
    #[track_caller]
    pub fn until_up(&self) -> impl Future<Output = ()> + Unpin + '_ {
        self.0.watch(Scope::Whole, Condition::Up)
    }

    /// The same, until it is down.
    #[track_caller]
    pub fn until_down(&self) -> impl Future<Output = ()> + Unpin + '_ {
        self.0.watch(Scope::Whole, Condition::Down)
    }
}

impl Units {
    /// Everything that goes down by itself.
    pub(super) fn scopes(&self) -> Vec<Scope> {
        match self.members() {
            Some(members) => (0..members.len() as u32).map(Scope::Member).collect(),
            None => vec![Scope::Whole],
        }
    }

    fn place_of_machine(&self, scope: Scope) -> &OnceCell<Box<Machine>> {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => &members.machines[member as usize],
            _ => &self.machine,
        }
    }

    pub(super) fn machine(&self, scope: Scope) -> &Machine {
        self.place_of_machine(scope).get_or_init(Box::default)
    }

    /// It is `None` for something that has never been down or waited for.
    #[inline]
    pub(super) fn try_machine(&self, scope: Scope) -> Option<&Machine> {
        self.place_of_machine(scope).get().map(|machine| &**machine)
    }

    pub(super) fn is_down(&self, scope: Scope) -> bool {
        match (scope, self.members()) {
            (Scope::Whole, Some(members)) => members.are_all_down(),
            _ => self.try_machine(scope).is_some_and(Machine::is_down),
        }
    }

    /// Prepares for downtime that will stop work by this rule, and has it reported even if it
    /// turns out to be none.
    #[track_caller]
    pub(super) fn expect_downtime(&self, then: Preempt) {
        self.instrument().check();
        self.expect_stops(then);
        self.members().inspect(|members| members.expect_closing(self));
        self.instrument().set_level(Level::Down, self.instrument().level(Level::Down));
    }

    #[track_caller]
    pub(super) fn take_down(self: &Rc<Self>, scopes: &[Scope]) -> Down {
        self.expect_downtime(Preempt::Resume);
        let down = Down::begin(self, scopes, Status::Down, Location::caller());
        self.change_all(scopes, Change::Down(Preempt::Resume));
        if let Some((_, hold)) = down.holds.first() {
            self.instrument().guard_made("`take_down` of", Location::caller(), hold.key());
        }
        down
    }

    pub(super) fn has_work(&self, scope: Scope) -> bool {
        match (scope, self.members()) {
            (Scope::Member(member), Some(members)) => members.is_occupied(member),
            _ => self.taken.get() > 0,
        }
    }

    /// Waits for `up`, which runs only while there is work in hand and that goes on.
    pub(super) async fn wear(&self, scope: Scope, mut up: Delay) {
        let (mut timer, wear) = (None, &self.machine(scope).wear);
        poll_fn(|cx| {
            let poll = Pin::new(&mut up).poll(cx);
            if timer.is_none() {
                timer = up.timer();
                wear.borrow_mut().extend(timer);
                self.machine(scope).wears.set(true);
                self.sync_machine(scope);
            }
            poll
        })
        .await;
        wear.borrow_mut().retain(|&other| Some(other) != timer);
    }

    /// Runs or stops the timers of breakdowns by busy time, and wakes those whose condition holds.
    #[inline(never)]
    pub(super) fn sync_machine(&self, scope: Scope) {
        let Some(machine) = self.try_machine(scope) else { return };
        for &timer in machine.wear.borrow().iter() {
            if self.has_work(scope) && !machine.is_down() {
                self.run().resume_timer(timer);
            } else {
                self.run().stop_timer(timer, Preempt::Resume);
            }
        }
        self.review_conditions(scope, machine);
    }
}
