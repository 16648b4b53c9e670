//! Units that can be taken away.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::future::poll_fn;
use std::ops::Bound;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use sim_core::spans::Outcome;
use sim_core::{
    Delay, Place, Primitive, ProcessId, Terms, Wait, WaitId, WaitList, Waiter, current_process,
};

use super::Claim;
use super::request::{Granted, Request, Rules};
use super::units::Units;
use crate::race::unless;

/// How much of a service is left after it was stopped.
///
#[doc = example!(
    "let doctor = Resource::new(\"doctor\", 1);"
    "let urgent = async {"
    "    delay(4.0).await;"
    "    doctor.serve(1.0).priority(-1).await;"
    "};"
    "join(doctor.serve(10.0).preemptible(Preempt::Restart), urgent).await;"
    "assert_eq!(now(), 15.0);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preempt {
    /// What remained.
    Resume,
    /// All of it. The duration is not drawn again.
    Restart,
}

/// The error of a [`Lease`] that was taken away.
///
#[doc = example!(
    "let doctor = Resource::new(\"doctor\", 1);"
    "let lease = doctor.seize().preemptible().await;"
    "let _urgent = doctor.seize().priority(-1).await;"
    "assert!(matches!(lease.during(delay(5.0)).await, Err(Preempted { .. })));"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the lease was pre-empted")]
pub struct Preempted;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Manual,
    /// A service, which queues again by itself. Without a rule of its own, only shifts and
    /// breakdowns can stop it.
    Service(Option<Preempt>),
}

/// Sorts the next victim last: those that a request may evict, the worst priority, the newest.
type Standing = (bool, i32, Place);

struct Tenancy {
    claim: Claim,
    kind: Kind,
    standing: Standing,
    terms: Terms,
    /// Its first place in line, which it keeps.
    place: Place,
    request: Request,
    /// A service's work in hand, and the process that does it.
    work: RefCell<Option<(Delay, ProcessId)>>,
    /// What the shift or breakdown that evicted it does to work in hand.
    stopped: Cell<Option<Preempt>>,
    is_renewed: Cell<bool>,
    alarms: RefCell<Vec<WaitId>>,
}

/// A resource's leases.
pub(super) struct Leases {
    held: RefCell<BTreeMap<Standing, Rc<Tenancy>>>,
    /// The units that a request may evict, by their holders' priority.
    evictable: RefCell<BTreeMap<i32, usize>>,
    /// The turns of evicted services whose processes have not run yet. Nobody behind them is
    /// served until they are back in line.
    displaced: RefCell<BTreeSet<(i32, Place)>>,
    alarms: Rc<WaitList<()>>,
}

impl Leases {
    /// The units that a request of this priority may evict, counted until they are `enough`.
    pub(super) fn evictable(&self, priority: i32, enough: usize) -> usize {
        let (worse, mut sum) = ((Bound::Excluded(priority), Bound::Unbounded), 0);
        for (_, units) in self.evictable.borrow().range(worse) {
            sum += units;
            if sum >= enough {
                break;
            }
        }
        sum
    }

    pub(super) fn first_displaced(&self) -> Option<(i32, Place)> {
        self.displaced.borrow().first().copied()
    }

    /// Notes that a request has joined the line, which may be a victim coming back.
    pub(super) fn welcome_back(&self, turn: (i32, Place)) {
        self.displaced.borrow_mut().remove(&turn);
    }

    fn add(&self, tenancy: &Rc<Tenancy>) {
        self.held.borrow_mut().insert(tenancy.standing, tenancy.clone());
        if let (true, priority, _) = tenancy.standing {
            *self.evictable.borrow_mut().entry(priority).or_default() += tenancy.terms.units;
        }
    }

    fn remove(&self, tenancy: &Tenancy) {
        let was_held = self.held.borrow_mut().remove(&tenancy.standing).is_some();
        if let (true, (true, priority, _)) = (was_held, tenancy.standing) {
            let mut evictable = self.evictable.borrow_mut();
            let rest = evictable.remove(&priority).unwrap_or(0) - tenancy.terms.units;
            evictable.extend((rest > 0).then_some((priority, rest)));
        }
    }
}

impl Units {
    fn leases(&self) -> &Leases {
        self.is_plain.set(false);
        self.leases.get_or_init(|| {
            Box::new(Leases {
                held: RefCell::default(),
                evictable: RefCell::default(),
                displaced: RefCell::default(),
                alarms: WaitList::on_the_side(self.line.instrument().shadow("an eviction from")),
            })
        })
    }

    /// Evicts leases until `units` more would fit, or there are none left.
    pub(super) fn make_room(&self, units: usize, stop: Option<Preempt>) {
        let Some(leases) = self.leases.get() else { return };
        while self.taken.get() + units > self.in_service.get() {
            let last = leases.held.borrow().last_key_value().map(|(_, last)| last.clone());
            let Some(victim) = last else { break };
            leases.remove(&victim);
            // Work that ends at this very instant is complete, whichever timer fires first.
            if victim.remaining() == Some(0.0) {
                victim.claim.end(Outcome::Done);
            } else {
                victim.claim.end(Outcome::Preempted);
                victim.stopped.set(stop);
                // A paused service cannot come back at once, so nobody waits for it to.
                let is_paused = victim.work.borrow().as_ref().is_some_and(|it| it.1.is_paused());
                if victim.kind != Kind::Manual && !is_paused {
                    leases.displaced.borrow_mut().insert(victim.turn());
                }
            }
            for alarm in victim.alarms.take() {
                leases.alarms.grant(alarm);
            }
        }
    }
}

impl Tenancy {
    fn turn(&self) -> (i32, Place) {
        (self.terms.priority, self.place)
    }

    fn remaining(&self) -> Option<f64> {
        self.work.borrow().as_ref().map(|(work, _)| work.remaining())
    }

    fn poll_work(&self, cx: &mut Context<'_>) -> Poll<()> {
        self.work.borrow_mut().as_mut().map_or(Poll::Ready(()), |(work, _)| Pin::new(work).poll(cx))
    }

    fn is_evicted(&self) -> bool {
        self.claim.units() == 0
    }
}

/// Units of a [`Resource`](super::Resource) that are held until this is dropped, or until they
/// are taken away: by a request of smaller priority, the end of a shift, or a breakdown.
///
/// The victim is the lease of the worst priority, and then the newest. A request that would not
/// fit even after evictions evicts nobody.
///
#[doc = example!(
    "let doctor = Resource::new(\"doctor\", 1);"
    "let emergency = doctor.clone();"
    "Spawner::new().after(4.0).spawn(async move { emergency.serve(30.0).priority(-1).await });"
    "let lease = doctor.seize().preemptible().await;"
    "assert_eq!(lease.during(delay(10.0)).await, Err(Preempted));"
    "let _lease = lease.renew().await;"
    "assert_eq!(now(), 34.0);"
)]
#[must_use = "the units are released as soon as this is dropped"]
pub struct Lease(Rc<Tenancy>);

impl Lease {
    pub(super) fn new(granted: Granted, wait: &Wait<Rules<'_>>, kind: Kind) -> Self {
        let Granted { waited, priority, request } = granted;
        let mut terms = *wait.terms();
        terms.priority = priority;
        let claim = Claim::new(wait.primitive().0, &terms, waited);
        let now = claim.resource.line.run().next_place();
        let lease = Self(Rc::new(Tenancy {
            claim,
            kind,
            standing: (kind != Kind::Service(None), priority, now),
            terms,
            place: wait.place().unwrap_or(now),
            request,
            work: RefCell::default(),
            stopped: Cell::new(None),
            is_renewed: Cell::new(false),
            alarms: RefCell::default(),
        }));
        let resource = &lease.0.claim.resource;
        resource.leases().add(&lease.0);
        // A better request, or a breakdown, may have come while the units were only set aside.
        if resource.downs.get() > 0 {
            resource.make_room(0, Some(Preempt::Resume));
        }
        resource.review();
        lease
    }

    /// Waits for `wait`, unless the lease is taken away first, or has been.
    ///
    /// An eviction withdraws the wait, even if that was granted in the same instant.
    ///
    /// # Cancel safety
    ///
    /// As for `wait`. The lease is kept.
    #[track_caller]
    pub fn during<W: IntoFuture>(
        &self,
        wait: W,
    ) -> impl Future<Output = Result<W::Output, Preempted>> + use<'_, W> {
        self.during_at(wait, Location::caller())
    }

    fn during_at<W: IntoFuture>(
        &self,
        wait: W,
        location: &'static Location<'static>,
    ) -> impl Future<Output = Result<W::Output, Preempted>> + use<'_, W> {
        let alarm = Wait::new(Alarm(&self.0), ()).at(location).priority(0);
        unless(alarm, wait)
    }

    /// Whether the units have been taken away.
    pub fn is_preempted(&self) -> bool {
        self.0.is_evicted()
    }

    /// Waits to get the units back, in the place in line that the request first had.
    ///
    /// A lease that is still held is returned at once.
    ///
    /// # Cancel safety
    ///
    /// As for [`seize`](super::Resource::seize).
    pub async fn renew(self) -> Self {
        let old = &*self.0;
        if !old.is_evicted() {
            return self;
        }
        let mut wait = Wait::new(Rules(&old.claim.resource), old.request.clone());
        *wait.terms_mut() = old.terms;
        wait.set_priority(old.terms.priority);
        wait.set_place(old.place);
        let granted = (&mut wait).await;
        old.is_renewed.set(true);
        Self::new(granted, &wait, old.kind)
    }

    /// Holds the units for `duration` in all, however often they are taken away.
    async fn serve(mut self, duration: f64) {
        let (mut remaining, location) = (duration, self.0.terms.location);
        loop {
            self.0.work.replace(Some((Delay::new(remaining, location), current_process())));
            let _ = self.during_at(poll_fn(|cx| self.0.poll_work(cx)), location).await;
            let Some(left) = self.0.remaining().filter(|&left| left > 0.0) else { return };
            self.0.work.take();
            let own = if let Kind::Service(own) = self.0.kind { own } else { None };
            let restarts = own.or(self.0.stopped.get()) == Some(Preempt::Restart);
            remaining = if restarts { duration } else { left };
            self = self.renew().await;
        }
    }
}

/// The rest of a service that can be stopped, once it has been granted.
#[cold]
#[inline(never)]
pub(super) fn serve(
    granted: Granted,
    wait: &Wait<Rules<'_>>,
    then: Option<Preempt>,
    duration: f64,
) -> Pin<Box<dyn Future<Output = ()>>> {
    Box::pin(Lease::new(granted, wait, Kind::Service(then)).serve(duration))
}

impl Drop for Lease {
    fn drop(&mut self) {
        let leases = self.0.claim.resource.leases();
        leases.remove(&self.0);
        // A renewed lease of the same place may be the one that is displaced now.
        if !self.0.is_renewed.get() {
            leases.displaced.borrow_mut().remove(&self.0.turn());
        }
        if self.0.is_evicted() {
            self.0.claim.resource.line.run().tidy(|| self.0.claim.resource.review());
        }
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.claim.fmt(f)
    }
}

/// Waits for a lease's eviction.
struct Alarm<'a>(&'a Tenancy);

impl Primitive for Alarm<'_> {
    type Request = ();
    type Output = Preempted;

    fn list(&self) -> &WaitList<()> {
        &self.0.claim.resource.leases().alarms
    }

    fn try_now(&self, (): &mut (), _: &Terms) -> Option<Preempted> {
        self.0.is_evicted().then_some(Preempted)
    }

    fn joined(&self, id: WaitId) {
        self.0.alarms.borrow_mut().push(id);
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<()>) -> Preempted {
        Preempted
    }

    fn withdrawn(&self, waiter: &mut Waiter<()>) {
        self.0.alarms.borrow_mut().retain(|id| id.place() != waiter.place());
    }
}
