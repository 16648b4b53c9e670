//! One member of a pool: held by a request, or only looked at.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

use sim_core::{Delay, Draw, delay};

use crate::Waiting;
use crate::resource::conditions::Condition;
use crate::resource::machine::Scope;
use crate::resource::units::Units;
use crate::resource::{Breakdowns, Breaks, Claim, Down, Grant, Lease, Shifts};

/// A member of a [`Pool`](super::Pool), held until this is dropped. It dereferences to its `T`.
///
/// It is a [`Claim`] in every other way. After a shift that pre-empts, it may be another member.
///
#[doc = example!(
    "let vans = Pool::new(\"vans\", [3.5, 7.5]);"
    "let van = vans.seize().matching(|&tonnes| tonnes > 5.0).await;"
    "assert_eq!((*van, van.index()), (7.5, 1));"
)]
#[must_use = "the member is released as soon as this is dropped; bind it with `let _member =`"]
pub struct Member<T = ()> {
    claim: Claim,
    /// How often it has been asked to [`work`](Self::work).
    steps: Cell<usize>,
    value: PhantomData<fn() -> T>,
}

impl<T: 'static> Member<T> {
    /// Its place in its pool, from 0. Of several, it is the first's.
    pub fn index(&self) -> usize {
        self.claim.resource.stock.get(self.claim.hold()).member as usize
    }

    /// Each of the members that a request for several `units` holds.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberRef<'_, T>> {
        let members = self.claim.resource.members_of(self.claim.hold());
        members.into_iter().map(|index| MemberRef::new(&self.claim.resource, index))
    }

    /// A [`delay`] that a batch has in common: each of its requests waits for as long as the first
    /// of them drew, at each call in turn.
    #[inline(always)]
    #[track_caller]
    pub fn work(&self, duration: impl Draw) -> Delay {
        let (units, step) = (&self.claim.resource, self.steps.replace(self.steps.get() + 1));
        units.instrument().check();
        delay(units.pool().duration(units, self.claim.hold(), step, || duration.draw()))
    }

    /// As [`Claim::adopt`].
    #[track_caller]
    pub fn adopt(&self) {
        self.claim.adopt();
    }

    /// As [`Claim::disown`]. The member then counts as blocked.
    #[track_caller]
    pub fn disown(&self) {
        self.claim.disown();
    }
}

impl<T: 'static> Deref for Member<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.claim.resource.pool().value(self.index())
    }
}

impl<T> Grant for Member<T> {
    const IS_MEMBER: bool = true;

    #[inline(always)]
    fn from_claim(claim: Claim) -> Self {
        Self { claim, steps: Cell::new(0), value: PhantomData }
    }

    fn claim(&self) -> &Claim {
        &self.claim
    }
}

impl<T: 'static> fmt::Debug for Member<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MemberRef::<T>::new(&self.claim.resource, self.index() as u32).fmt(f)
    }
}

impl<T> Lease<Member<T>> {
    /// The member that it holds, or last held. A renewal may bring another.
    pub fn member(&self) -> &Member<T> {
        &self.0
    }
}

/// A member of a [`Pool`](super::Pool), whoever holds it. It dereferences to its `T`.
///
#[doc = example!(
    "let nurses = Pool::new(\"nurses\", [\"day\", \"night\"]);"
    "nurses.member(0).shifts(Shifts::new([(12.0, 1), (12.0, 0)]).repeat());"
    "nurses.member(1).shifts(Shifts::new([(12.0, 0), (12.0, 1)]).repeat());"
    "delay(13.0).await;"
    "assert_eq!(*nurses.seize().await, \"night\");"
)]
pub struct MemberRef<'a, T = ()> {
    units: &'a Rc<Units>,
    index: u32,
    value: PhantomData<fn() -> T>,
}

impl<'a, T> MemberRef<'a, T> {
    pub(super) fn new(units: &'a Rc<Units>, index: u32) -> Self {
        Self { units, index, value: PhantomData }
    }

    fn scope(self) -> Scope {
        Scope::Member(self.index)
    }

    /// Its place in its pool, from 0.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The family that it is set up for.
    pub fn family(self) -> Option<Rc<str>> {
        self.units.pool().roster.read().all[self.index()].family.as_ref().map(|it| it.name.clone())
    }

    /// Whether a request in its pool's line has a family that it is not set up for.
    #[inline]
    pub fn needs_setup(self, request: &Waiting) -> bool {
        let state = &self.units.pool().roster.read().all[self.index()];
        request.family.as_ref().is_some_and(|wanted| !state.has_family(wanted))
    }

    /// How many requests it has taken since its family last changed.
    #[inline]
    pub fn run_length(self) -> u64 {
        self.units.pool().roster.read().all[self.index()].run_length
    }

    /// Whether it is free to take a request.
    pub fn is_idle(self) -> bool {
        self.units.pool().is_idle(self.index)
    }

    /// Has it on duty while `shifts` has a capacity of 1, and off while that is 0. Work in hand
    /// finishes as `overtime`, unless the shifts pre-empt it.
    #[track_caller]
    pub fn shifts(self, shifts: Shifts) -> Self {
        self.units.follow(self.scope(), &shifts);
        self
    }

    /// Gives this member alone these breaks.
    #[track_caller]
    pub fn breaks(self, breaks: Breaks) -> Self {
        self.breakdowns(breaks.0)
    }

    /// Gives this member alone these breakdowns.
    #[track_caller]
    pub fn breakdowns(self, breakdowns: Breakdowns) -> Self {
        breakdowns.start(self.units, &[self.scope()]);
        self
    }

    /// As [`Resource::take_down`](crate::Resource::take_down), for this member alone.
    #[track_caller]
    pub fn take_down(self) -> Down {
        self.units.take_down(&[self.scope()])
    }

    /// As [`Resource::on_downtime`](crate::Resource::on_downtime), for this member alone.
    pub fn on_downtime(self, listener: impl Fn(bool) + 'static) {
        self.units.machine(self.scope()).set_listener(Rc::new(listener));
    }

    /// Whether it is down.
    pub fn is_down(self) -> bool {
        self.units.is_down(self.scope())
    }

    /// As [`Resource::until_up`](crate::Resource::until_up).
    #[track_caller]
    pub fn until_up(self) -> impl Future<Output = ()> + Unpin + use<'a, T> {
        self.units.watch(self.scope(), Condition::Up)
    }

    /// As [`Resource::until_down`](crate::Resource::until_down).
    #[track_caller]
    pub fn until_down(self) -> impl Future<Output = ()> + Unpin + use<'a, T> {
        self.units.watch(self.scope(), Condition::Down)
    }
}

impl<T: 'static> Deref for MemberRef<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.units.pool().value(self.index())
    }
}

impl<T> Clone for MemberRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for MemberRef<'_, T> {}

impl<T> fmt::Debug for MemberRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "member {} of {}", self.index, self.units.instrument())
    }
}
