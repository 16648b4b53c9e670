//! Units with identity, behind one line.
//!
//! A pool is a resource that also knows which of its members each holder has. While any member
//! will do, the line is served by counts as a resource's is, and members are handed out as grants
//! are taken. Once requests or members differ, [`selection`] chooses both together.

mod activity;
mod batches;
mod holding;
mod member;
mod members;
mod ranking;
mod reporting;
mod roster;
mod selection;
mod setups;
mod wishes;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

pub use activity::Activity;
pub use batches::Batches;
pub use member::{Member, MemberRef};
pub(super) use members::{Indices, Members};
pub(crate) use setups::Family;
use sim_core::spans::Level;
use sim_core::{Draw, Instrument, Instrumented, misuse};
pub(super) use wishes::{Wishes, wishes};

use super::changes::Change;
use super::machine::Scope;
use super::request::Request;
use super::states::Status;
use super::units::Units;
use super::{
    Breakdowns, Breaks, Choose, Discipline, Grant, Resource, Seizable, Seize, Serve, Shifts,
};
use crate::Waiting;

/// The most members that a pool can have.
const MOST_MEMBERS: usize = 10_000_000;

/// Members that differ, such as nurses with their skills or tools with their setups, and one line
/// for them.
///
/// It is measured as a [`Resource`] is, and also by the time that its members spend in each state.
/// It dereferences to one, for `busy`, `waiting`, `rerank`, `take_down` and the like.
///
#[doc = example!(
    "let agents = Pool::new(\"agents\", [(\"Ada\", \"en\"), (\"Bo\", \"fr\")]);"
    "let agent = agents.seize().matching(|agent| agent.1 == \"fr\").await;"
    "assert_eq!((agent.0, agent.index(), agents.busy()), (\"Bo\", 1, 1));"
)]
pub struct Pool<T = ()> {
    resource: Resource,
    members: PhantomData<fn() -> T>,
}

impl Pool {
    /// A pool of `count` members that differ only by their [`index`](Member::index).
    #[track_caller]
    pub fn numbered(name: impl AsRef<str>, count: usize) -> Self {
        Self::new(name, std::iter::repeat_n((), count))
    }
}

impl<T: 'static> Pool<T> {
    /// A pool of `members`, of which there may be from 0 to ten million.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, members: impl IntoIterator<Item = T>) -> Self {
        let (name, values) =
            (name.as_ref(), Vec::from_iter(members.into_iter().take(MOST_MEMBERS + 1)));
        let count = values.len();
        if count > MOST_MEMBERS {
            misuse(format_args!("Pool `{name}` has more than {MOST_MEMBERS} members"));
        }
        let units = Units::new(name, count, Some(Box::new(Members::new(Rc::new(values), count))));
        units.instrument().set_level(Level::Things, count as f64);
        for status in [Status::Working, Status::Blocked, Status::Idle] {
            units.report_state(status);
        }
        units.drop_rules_at_end();
        Self { resource: Resource(units), members: PhantomData }
    }

    fn units(&self) -> &Rc<Units> {
        &self.resource.0
    }

    /// Its members' state, for a call that changes how they are used.
    #[track_caller]
    fn roster(&self) -> &Members {
        self.instrument().check();
        self.units().pool()
    }

    /// Sets which idle member takes a request, among those that it prefers equally. The default is
    /// the longest idle.
    #[track_caller]
    pub fn choose(self, rule: Choose) -> Self {
        if rule == Choose::ShortestLine {
            misuse(format_args!("{self:?} has one line, so it cannot choose by `ShortestLine`"));
        }
        self.roster().set_rule(rule);
        self
    }

    /// As [`Resource::discipline`].
    #[track_caller]
    pub fn discipline(self, discipline: Discipline) -> Self {
        Self { resource: self.resource.discipline(discipline), ..self }
    }

    /// Has a member that comes free take the request with the least key, of those that it may
    /// serve. Each is asked for its key at each choice, and the discipline orders equals.
    ///
    #[doc = example!(
        "let booths = Pool::numbered(\"booths\", 1).rank(|job, booth| booth.needs_setup(job));"
        "let paint = async |colour| { booths.serve(1.0).family(colour).await; now() };"
        "assert_eq!(join3(paint(\"red\"), paint(\"blue\"), paint(\"red\")).await, (1.0, 3.0, 2.0));"
    )]
    #[track_caller]
    pub fn rank<K: PartialOrd>(
        self,
        key_of: impl Fn(&Waiting, MemberRef<'_, T>) -> K + 'static,
    ) -> Self {
        let ranking = ranking::ByKey(key_of, PhantomData);
        self.roster().set_ranking(self.units(), Box::new(ranking));
        self.units().change(Scope::Whole, Change::Capacity);
        self
    }

    /// Sets the time that a member takes to change from one family to another. It is asked once
    /// for each change, and is given `None` for a member that has no family yet.
    ///
    /// The setup counts as part of the request's `service`. Among the idle members that a request
    /// prefers equally, it gets one that needs no setup.
    ///
    #[doc = example!(
        "let press = Pool::numbered(\"press\", 1).setups(|from, _to| if from.is_some() { 5.0 } else { 0.0 });"
        "for die in [\"a\", \"a\", \"b\"] {"
        "    press.serve(1.0).family(die).await;"
        "}"
        "assert_eq!(now(), 8.0);"
    )]
    #[track_caller]
    pub fn setups(self, time: impl Fn(Option<&str>, &str) -> f64 + 'static) -> Self {
        *self.roster().setup_time.write() = Some(Rc::new(time));
        self.units().report_state(Status::Setup);
        self
    }

    /// Has every request go in a batch, unless it gives limits of its own with
    /// [`batch`](Seize::batch).
    #[track_caller]
    pub fn batches(self, batches: impl Into<Batches>) -> Self {
        self.roster().expect_wishes(self.units());
        self.roster().batches.set(Some(batches.into()));
        self
    }

    /// As [`Resource::target`].
    #[track_caller]
    pub fn target(self, target: f64) -> Self {
        Self { resource: self.resource.target(target), ..self }
    }

    /// As [`Resource::class_target`].
    #[track_caller]
    pub fn class_target(self, class: impl AsRef<str>, target: f64) -> Self {
        Self { resource: self.resource.class_target(class, target), ..self }
    }

    /// Lets no more members work at once than `shifts` says, whichever they are, as
    /// [`Resource::shifts`] does. [`MemberRef::shifts`] says when one member works.
    #[track_caller]
    pub fn shifts(self, shifts: Shifts) -> Self {
        Self { resource: self.resource.shifts(shifts), ..self }
    }

    /// Makes each member fail and be repaired by itself, from now.
    #[track_caller]
    pub fn breakdowns(self, breakdowns: Breakdowns) -> Self {
        Self { resource: self.resource.breakdowns(breakdowns), ..self }
    }

    /// Gives each member these breaks, from now.
    #[track_caller]
    pub fn breaks(self, breaks: Breaks) -> Self {
        breaks.0.start(self.units(), &self.units().scopes());
        self
    }

    /// Also reports each member's own time in each state, as `NAME.INDEX.STATE`, from now.
    #[track_caller]
    pub fn measure_members(self) -> Self {
        self.roster().measure_each(self.units());
        self
    }

    /// Waits for a member, which is held until the [`Member`] is dropped. It has been set up for
    /// the request's family by then.
    ///
    /// # Cancel safety
    ///
    /// As for [`Resource::seize`]. A setup that has begun is lost, and leaves the member with no
    /// family.
    #[inline(always)]
    #[track_caller]
    pub fn seize(&self) -> Seize<'_, Member<T>> {
        let batches = self.units().pool().batches.get();
        let request = batches.map_or_else(Request::default, Wishes::of_batch);
        Seize::new(self.units(), request)
    }

    /// Takes any member that is idle, unless someone in line could use one. A refusal counts as
    /// `balked`.
    #[track_caller]
    pub fn try_seize(&self) -> Option<Member<T>> {
        self.resource.try_seize().map(Member::from_claim)
    }

    /// Seizes a member, then draws `duration`, holds the member for that long, and releases it. A
    /// batch draws once, for the first of its requests.
    ///
    /// # Cancel safety
    ///
    /// As for [`Resource::serve`].
    #[inline(always)]
    #[track_caller]
    pub fn serve<D: Draw>(&self, duration: D) -> Serve<'_, D, Member<T>> {
        Serve::new(self.seize(), duration)
    }

    /// The member at `index`, whether or not it is in use. It is misuse if there is none.
    #[track_caller]
    pub fn member(&self, index: usize) -> MemberRef<'_, T> {
        let count = self.units().pool().len();
        if index >= count {
            misuse(format_args!("{self:?} has no member {index}; it has {count}, counted from 0"));
        }
        MemberRef::new(self.units(), index as u32)
    }

    /// Every member, in order.
    pub fn members(&self) -> impl ExactSizeIterator<Item = MemberRef<'_, T>> {
        (0..self.units().pool().len() as u32).map(|index| MemberRef::new(self.units(), index))
    }

    /// Looks at the line afresh. Call this after a change to something that `matching` reads.
    #[track_caller]
    pub fn reconsider(&self) {
        self.roster().note_anything();
        self.units().review();
    }
}

impl<T> Deref for Pool<T> {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.resource
    }
}

impl<T> Clone for Pool<T> {
    fn clone(&self) -> Self {
        Self { resource: self.resource.clone(), members: PhantomData }
    }
}

impl<T> Instrumented for Pool<T> {
    fn instrument(&self) -> &Instrument {
        self.resource.instrument()
    }
}

impl<T: 'static> Seizable for Pool<T> {
    type Grant = Member<T>;

    fn resource(&self) -> &Resource {
        &self.resource
    }
}

impl<T> fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.resource.fmt(f)
    }
}
