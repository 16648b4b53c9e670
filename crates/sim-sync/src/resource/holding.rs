//! A request from its first grant to its release.

use sim_core::spans::{Opening, Outcome, Site, SpanId};
use sim_core::{Arrival, Hold, HoldStatus, Place, Preempt, Terms, TimerId, WaitId};
use smallvec::SmallVec;

use super::machine::Scope;
use super::request::Request;
use super::units::Units;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Claim,
    Lease,
    /// A `serve`, with its own rule if it is pre-emptible.
    Service(Option<Preempt>),
    /// Whoever keeps the resource down holds every unit, as far as a deadlock is concerned.
    Down,
}

impl Kind {
    /// Whether a request of smaller priority may evict it.
    #[inline(always)]
    pub(super) fn is_preemptible(self) -> bool {
        matches!(self, Self::Lease | Self::Service(Some(_)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Working,
    /// Its work waits for the setup of its member.
    SettingUp,
    /// It keeps its units, but the resource has been down since this time.
    Down(f64),
    /// It was evicted, and waits to get its units back.
    InLine(WaitId),
    /// A lease that was evicted, and has not been renewed.
    Evicted,
    /// Its units and its span are gone, and only its guard is left.
    Ended,
}

impl State {
    pub(super) fn has_units(self) -> bool {
        self.is_busy() || matches!(self, Self::Down(_))
    }

    /// Whether its units count as busy.
    pub(super) fn is_busy(self) -> bool {
        matches!(self, Self::Working | Self::SettingUp)
    }
}

// In this order, so that what a release reads lies side by side.
#[repr(C)]
pub(super) struct Holding {
    pub(super) kind: Kind,
    /// It is working, has never been stopped or blocked, and no request may evict it. In a pool, it
    /// has one member.
    pub(super) is_ordinary: bool,
    /// It is a claim that makes its process's delays stand still.
    pub(super) stops_process: bool,
    /// It is a claim that has been stopped since its process last changed.
    pub(super) was_stopped: bool,
    /// It is in a batch, whose member another holder counts for in a deadlock.
    pub(super) is_follower: bool,
    /// In a pool, its process waits for something else.
    pub(super) is_blocked: bool,
    /// In a pool, the first of the members that it holds, or last held.
    pub(super) member: u32,
    pub(super) span: SpanId,
    pub(super) request: Request,
    pub(super) terms: Terms,
    pub(super) state: State,
    pub(super) arrival: Arrival,
    /// When it was first granted.
    pub(super) since: f64,
    /// The place of its latest grant, which tells the newest holder. The fast path keeps none.
    pub(super) granted: Place,
    /// The timer of a service.
    pub(super) work: Option<TimerId>,
}

impl Holding {
    /// Whether its release needs only give its units back.
    #[inline]
    fn is_undisturbed(&self) -> bool {
        self.state == State::Working
            && !(self.was_stopped || self.stops_process || self.kind.is_preemptible())
    }
}

impl sim_core::Holding for Holding {
    fn status(&self) -> HoldStatus {
        match self.state {
            State::Down(since) if self.kind != Kind::Claim || self.stops_process => {
                HoldStatus::Stopped { since, location: self.terms.location }
            }
            state => HoldStatus::Holds(if state.has_units() && !self.is_follower {
                self.terms.units
            } else {
                0
            }),
        }
    }
}

/// A grant whose units have no holder yet.
pub(super) struct Granted {
    pub(super) start: Start,
    pub(super) terms: Terms,
    pub(super) arrival: Arrival,
    pub(super) request: Request,
}

/// What a guard keeps of its holder. With the span and the member, a release in a large model waits
/// for them and for the holder at the same time.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub(super) hold: Hold,
    /// In a pool, the member of a holder that is ordinary and on the fast path.
    pub(super) member: u32,
    pub(super) span: SpanId,
}

/// What comes before a claim.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    AtOnce,
    /// This wait, which is still open.
    After(SpanId),
    /// It is no new request, or another part counts for it.
    Uncounted,
}

impl Granted {
    /// The grant of a request that has not been in line, and so has no place.
    #[inline(always)]
    pub(super) fn at_once(units: &Units, terms: Terms, request: Request) -> Self {
        let arrival = Arrival { time: units.run().now(), place: Place::default() };
        Self { start: Start::AtOnce, terms, arrival, request }
    }

    /// Whether it is in a batch, and those who waited for that may have yet to run.
    pub(super) fn is_ahead_of_batch(&self) -> bool {
        self.start == Start::AtOnce && self.request.is_batched()
    }
}

impl Units {
    /// Makes the running process the holder of a grant that is in no batch, and opens its claim. The
    /// caller then calls [`begin`](Self::begin).
    #[inline(always)]
    pub(super) fn claim(&self, granted: Granted, kind: Kind, work: Option<TimerId>) -> Held {
        let (instrument, start, terms) = (self.instrument(), granted.start, granted.terms);
        let mut span = match start {
            Start::After(wait) => wait,
            Start::AtOnce => instrument.claim_at_once(&terms),
            Start::Uncounted => instrument.open_repeat(Site::Claim, terms),
        };
        let hold = self.hold(granted, span, kind, work);
        // This comes last, so that little has to be kept across the call.
        if let Start::After(wait) = start {
            span = instrument.claim_after(wait, move || self.stock.get(hold).terms);
            if span != wait {
                self.stock.get_mut(hold).span = span;
            }
        }
        Held { hold, member: 0, span }
    }

    /// The same for any grant.
    #[inline(never)]
    pub(super) fn claim_any(&self, granted: Granted, kind: Kind) -> Held {
        if !granted.request.is_batched() {
            return self.claim(granted, kind, None);
        }
        let (instrument, start, terms) = (self.instrument(), granted.start, granted.terms);
        if let Start::After(wait) = start {
            instrument.close(wait, Outcome::Done);
        }
        let opening = Opening {
            at_once: instrument.id().filter(|_| start == Start::AtOnce),
            is_repeat: start == Start::Uncounted,
            is_batched: true,
            ..terms.opening(Site::Claim)
        };
        let span = instrument.open(opening, terms.location);
        Held { hold: self.hold(granted, span, kind, None), member: 0, span }
    }

    /// Adds a holder whose claim is `span`.
    #[inline(always)]
    pub(super) fn hold(
        &self,
        granted: Granted,
        span: SpanId,
        kind: Kind,
        work: Option<TimerId>,
    ) -> Hold {
        let Granted { terms, arrival, request, .. } = granted;
        self.stock.hold(
            self.run(),
            #[inline(always)]
            || Holding {
                kind,
                state: State::Working,
                is_ordinary: !kind.is_preemptible(),
                stops_process: false,
                was_stopped: false,
                is_follower: false,
                is_blocked: false,
                member: 0,
                terms,
                arrival,
                since: self.run().now(),
                granted: Place::default(),
                span,
                work,
                request,
            },
        )
    }

    /// Prepares a new holder for whatever may stop it, and gives it its members.
    #[inline(always)]
    pub(super) fn begin(&self, held: &mut Held, kind: Kind) {
        if !self.has_fast_path.get() || kind.is_preemptible() {
            self.begin_stoppable(held.hold, kind);
        } else if let Some(members) = self.members() {
            held.member = members.take_up_quickly(self, held.hold);
        }
    }

    #[inline(never)]
    fn begin_stoppable(&self, hold: Hold, kind: Kind) {
        self.give_place(hold);
        self.members().inspect(|members| members.take_up(self, hold));
        if self.restarts_work.get() || kind == Kind::Service(Some(Preempt::Restart)) {
            self.allow_restarts(hold);
        }
        if kind.is_preemptible() {
            self.make_interruptible();
            self.make_evictable(hold);
            // A better request may have come while the units were only set aside.
            self.review();
        }
    }

    /// Ranks a holder as the newest, unless it has a rank.
    pub(super) fn give_place(&self, hold: Hold) {
        let mut holding = self.stock.get_mut(hold);
        if holding.granted == Place::default() {
            holding.granted = self.run().next_place();
        }
        if holding.arrival.place == Place::default() {
            holding.arrival.place = holding.granted;
        }
    }

    pub(super) fn allow_restarts(&self, hold: Hold) {
        if let Some(process) = self.stock.process(self.run(), hold) {
            process.allow_restarts();
        }
    }

    /// Ends a hold on behalf of a destructor, wherever that runs.
    #[inline(always)]
    pub(super) fn release(&self, held: Held) {
        self.release_parts(held.hold, held.member, held.span);
    }

    // In parts, which are passed in registers.
    #[inline(never)]
    fn release_parts(&self, hold: Hold, member: u32, span: SpanId) {
        // A tag may have a destructor, which must not run while the holders are borrowed.
        let read = |it: &mut Holding| {
            let is_plain = it.is_ordinary && it.request.try_details().is_none();
            debug_assert!(!is_plain || it.member == member);
            is_plain.then_some(it.terms.units)
        };
        let plain = self.has_fast_path.get().then(|| self.stock.release_if(self.run(), hold, read));
        let Some(units) = plain.flatten() else { return self.release_with_more(hold, span) };
        self.instrument().close(span, Outcome::Done);
        if let Some(members) = self.members() {
            members.free_quickly(self, member);
        }
        self.give_back(units);
        self.review();
    }

    /// Releases a holder off the fast path, where members or machines may follow the work.
    #[inline(never)]
    fn release_with_more(&self, hold: Hold, span: SpanId) {
        if !self.run().is_running() || !self.stock.get(hold).is_undisturbed() {
            return self.release_slowly(hold);
        }
        self.give_up(hold, Some(Outcome::Done));
        let _released = self.stock.release(self.run(), hold);
        self.instrument().close(span, Outcome::Done);
        self.review();
    }

    /// Gives back all of a holder's units, which counts as a job if it ends as done.
    #[inline]
    pub(super) fn give_up(&self, hold: Hold, outcome: Option<Outcome>) {
        let is_job = outcome == Some(Outcome::Done);
        if let Some(members) = self.members() {
            return members.give_up(self, hold, 0, is_job);
        }
        let units = self.stock.get(hold).terms.units;
        self.give_back(units);
        if let Some(machine) = self.try_machine(Scope::Whole).filter(|_| is_job) {
            machine.count_job();
            self.recount();
            self.sync_machine(Scope::Whole);
        }
    }

    /// What a holder's units belong to.
    pub(super) fn scopes_of(&self, hold: Hold) -> SmallVec<[Scope; 2]> {
        match self.members() {
            Some(_) => self.members_of(hold).into_iter().map(Scope::Member).collect(),
            None => SmallVec::from_slice(&[Scope::Whole]),
        }
    }

    #[cold]
    #[inline(never)]
    fn release_slowly(&self, hold: Hold) {
        self.run().run_cleanup(|| self.end(hold));
        drop(self.stock.release(self.run(), hold));
        self.run().run_cleanup(|| self.review());
    }

    /// Gives back whatever a holder has, and leaves the review of the line to the caller.
    pub(super) fn end(&self, hold: Hold) {
        self.check_owner(hold);
        let mut holding = self.stock.get_mut(hold);
        let (state, span) = (holding.state, holding.span);
        let outcome = match (holding.kind, state) {
            (_, State::Ended) => return,
            (Kind::Claim, _) | (_, State::Working | State::SettingUp) => Outcome::Done,
            _ if holding.work.is_some_and(|work| self.run().is_due(work)) => Outcome::Done,
            (_, State::Evicted) if holding.request.details().is_complete => Outcome::Done,
            (_, State::Evicted) => Outcome::Preempted,
            (_, State::Down(_) | State::InLine(_)) => Outcome::Abandoned,
        };
        if holding.kind.is_preemptible() && state.has_units() {
            self.evictable().remove(&holding);
        }
        (holding.state, holding.is_ordinary) = (State::Ended, false);
        drop(holding);
        if let State::InLine(id) = state {
            self.leave_line(id, Outcome::Abandoned);
        }
        self.instrument().close(span, outcome);
        self.sync_process(hold, Preempt::Resume);
        if state.has_units() {
            self.give_up(hold, Some(outcome));
        }
    }

    /// Fails the run if a stop held up the process that took a claim, and another really had it.
    fn check_owner(&self, hold: Hold) {
        let holding = self.stock.get(hold);
        if holding.was_stopped
            && let (Some(owner), Some(releaser)) =
                (self.stock.process(self.run(), hold), self.run().process())
            && owner != releaser
        {
            let message = format_args!(
                "{} stopped while process {owner} counted as its holder, but the claim had been \
                 handed on; call `claim.adopt()` in the process that receives it, so that the \
                 right delays stand still",
                self.instrument()
            );
            self.run().refuse_at(holding.terms.location, message);
        }
    }
}
