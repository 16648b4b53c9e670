//! A request from its first grant to its release.

use sim_core::spans::{Outcome, Site, SpanId};
use sim_core::{Arrival, Hold, HoldStatus, Place, Preempt, Terms, TimerId, WaitId};

use super::request::{Granted, Request};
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
        matches!(self, Self::Working | Self::Down(_))
    }
}

pub(super) struct Holding {
    pub(super) kind: Kind,
    pub(super) state: State,
    /// It is working, has never been stopped, and no request may evict it.
    pub(super) is_ordinary: bool,
    /// It is a claim that makes its process's delays stand still.
    pub(super) stops_process: bool,
    /// It is a claim that has been stopped since its process last changed.
    pub(super) was_stopped: bool,
    pub(super) terms: Terms,
    pub(super) arrival: Arrival,
    /// When it was first granted.
    pub(super) since: f64,
    /// The place of its latest grant, which tells the newest holder. The fast path keeps none.
    pub(super) granted: Place,
    pub(super) span: SpanId,
    /// The timer of a service.
    pub(super) work: Option<TimerId>,
    pub(super) request: Request,
}

impl sim_core::Holding for Holding {
    fn status(&self) -> HoldStatus {
        match self.state {
            State::Down(since) if self.kind != Kind::Claim || self.stops_process => {
                HoldStatus::Stopped { since, location: self.terms.location }
            }
            state => HoldStatus::Holds(if state.has_units() { self.terms.units } else { 0 }),
        }
    }
}

impl Units {
    /// Makes the running process the holder of units that were granted to it. The caller then
    /// calls [`begin`](Self::begin).
    #[inline(always)]
    pub(super) fn hold(&self, kind: Kind, granted: Granted) -> Hold {
        let span = granted.open_claim(self);
        self.hold_in(span, kind, granted, None)
    }

    /// The same, for a part of a request that another part of the same name counts for.
    pub(super) fn hold_again(&self, granted: Granted) -> Hold {
        let span = self.instrument().open_repeat(Site::Claim, &granted.terms);
        self.hold_in(span, Kind::Claim, granted, None)
    }

    #[inline(always)]
    pub(super) fn hold_in(
        &self,
        span: SpanId,
        kind: Kind,
        granted: Granted,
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

    /// Prepares a new holder for whatever may stop it.
    #[inline(always)]
    pub(super) fn begin(&self, hold: Hold, kind: Kind) {
        if !self.has_fast_path.get() || kind.is_preemptible() {
            self.begin_stoppable(hold, kind);
        }
    }

    #[cold]
    #[inline(never)]
    fn begin_stoppable(&self, hold: Hold, kind: Kind) {
        self.give_place(hold);
        if self.restarts_work.get() || kind == Kind::Service(Some(Preempt::Restart)) {
            self.allow_restarts(hold);
        }
        if kind.is_preemptible() {
            self.make_interruptible();
            self.evictable().add(hold, &self.stock.get(hold));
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
    #[inline(never)]
    pub(super) fn release(&self, hold: Hold) {
        let ordinary = self.stock.release_if(self.run(), hold, |it| {
            it.is_ordinary.then(|| (it.span, it.terms.units, std::mem::take(&mut it.request)))
        });
        let Some((span, units, _request)) = ordinary else { return self.release_slowly(hold) };
        self.instrument().close(span, Outcome::Done);
        self.give_back(units);
        self.review();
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
        let (state, span, units) = (holding.state, holding.span, holding.terms.units);
        let outcome = match (holding.kind, state) {
            (_, State::Ended) => return,
            (Kind::Claim, _) | (_, State::Working) => Outcome::Done,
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
            self.give_back(units);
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
