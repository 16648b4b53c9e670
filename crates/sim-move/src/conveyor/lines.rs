//! The waits of a conveyor: to board at a station, and for an item to arrive or be off.

use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};

use sim_core::spans::Outcome;
use sim_core::{
    InstrumentId, Primitive, Prospect, Stock, Stocked, Terms, Wait, WaitId, WaitList, Waiter,
};

use super::belt::{Belt, Stage, State};
use super::drawing::Drawn;
use super::track::{Room, Ticks};
use crate::Caller;

/// The line at one station.
pub(super) struct Entrance {
    pub(super) line: WaitList<Request>,
    pub(super) station: usize,
    pub(super) belt: Weak<Belt>,
    pub(super) holders: Rc<Stock<()>>,
}

pub(super) struct Request {
    /// It is 0 until the model or the conveyor gives one.
    pub(super) length: Ticks,
    /// The section at whose end it gets off by itself. With none, it stands once it has boarded.
    pub(super) goal: Option<usize>,
    pub(super) drawn: Drawn,
    /// Its item, once it has been let on.
    pub(super) key: Option<usize>,
}

/// The rules of a wait to board, which gives the key of a new item.
pub(super) struct Board<'a> {
    pub(super) belt: &'a Belt,
    pub(super) entrance: &'a Entrance,
}

impl Belt {
    /// A wait to board, for an item of the conveyor's usual length.
    #[inline]
    pub(super) fn board(&self, station: usize, goal: Option<usize>, at: Caller) -> Wait<Board<'_>> {
        let (length, drawn) = (self.item_length.get().unwrap_or(0), self.new_drawn());
        let rules = Board { belt: self, entrance: self.entrance(station) };
        Wait::new(rules, Request { length, goal, drawn, key: None }).at(at)
    }

    /// Opens the stay of an item that has boarded, on behalf of its own process.
    #[inline]
    fn open_stay(&self, state: &mut State, key: usize, at: Caller, at_once: Option<InstrumentId>) {
        let record = &mut state.records[key];
        record.stay = self.instrument.open_stay(at, at_once);
        // Its process was paused for the whole ride.
        if record.stage == Stage::Off {
            self.instrument.close(record.stay, Outcome::Done);
        }
    }

    /// What a wait needs that the item `blocker` holds up, or that a standing belt does.
    fn prospect_behind(&self, blocker: Option<usize>) -> Prospect {
        let state = self.state.borrow();
        let any = || (0..self.sections).find_map(|section| state.track.standing_in(section));
        let blocker = if self.accumulates() { blocker } else { blocker.or_else(any) };
        let Some(record) = blocker.map(|key| &state.records[key]) else {
            return Prospect::Other(match state.rate {
                _ if state.is_down => "which is down".into(),
                0.0 => "which stands still".into(),
                _ => "which is running".into(),
            });
        };
        let station = record.section + usize::from(record.stage != Stage::Boarded);
        let why =
            format!("behind an item at `{}`", self.stations[station % self.stations.len()].name);
        match record.hold {
            Some(hold) => Prospect::Behind(vec![hold], why),
            None => Prospect::Other(why),
        }
    }
}

impl Primitive for Board<'_> {
    type Request = Request;
    type Output = usize;

    fn list(&self) -> &WaitList<Request> {
        &self.entrance.line
    }

    const REPORTS_AT_ONCE: bool = true;

    #[inline]
    fn try_now(&self, request: &mut Request, terms: &Terms) -> Option<usize> {
        let Self { belt, entrance } = *self;
        if request.length == 0 {
            belt.refuse_no_length(terms.location);
        } else if !entrance.line.is_empty() {
            return None;
        }
        belt.change(|state| {
            (belt.room(state, entrance.station, request.length) == Room::Now).then(|| {
                let key = belt.admit(state, entrance.station, request);
                belt.open_stay(state, key, terms.location, entrance.line.instrument().id());
                key
            })
        })
    }

    fn joined(&self, id: WaitId) {
        // Only the first in line can board.
        if self.entrance.line.first() == Some(id) {
            self.review();
        }
    }

    fn review(&self) {
        self.belt.change(|state| {
            if !state.queues.contains(&self.entrance.station) {
                state.queues.push(self.entrance.station);
            }
        });
    }

    fn take(&self, waiter: Waiter<Request>) -> usize {
        let key = waiter.request.key.expect("a grant puts the item on the belt");
        let at_once = self.list().instrument().id().filter(|_| !waiter.waited());
        self.belt.open_stay(
            &mut self.belt.state.borrow_mut(),
            key,
            waiter.terms().location,
            at_once,
        );
        key
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        waiter.request.key.take().inspect(|&key| self.belt.forget(key));
    }
}

impl Stocked for Entrance {
    type Request = Request;
    type Holding = ();

    fn line(&self) -> &WaitList<Request> {
        &self.line
    }

    fn stock(&self) -> &Stock<()> {
        &self.holders
    }

    fn prospect(&self, _: &Waiter<Request>) -> Prospect {
        let first = self.line.first().and_then(|first| self.line.get(first));
        let Some((belt, first)) = self.belt.upgrade().zip(first) else { return Prospect::AnyUnit };
        let room = belt.room(&belt.state.borrow(), self.station, first.request.length);
        belt.prospect_behind(if let Room::Blocked(blocker) = room { blocker } else { None })
    }
}

/// The rules of a wait until an item stands or is off.
struct Arrive<'a>(&'a Belt);

impl Primitive for Arrive<'_> {
    type Request = usize;
    type Output = ();

    fn list(&self) -> &WaitList<usize> {
        &self.0.riders
    }

    #[inline]
    fn try_now(&self, &mut key: &mut usize, _: &Terms) -> Option<()> {
        let stage = self.0.state.borrow().records[key].stage;
        matches!(stage, Stage::Boarded | Stage::Arrived | Stage::Off).then_some(())
    }

    fn only_waits(&self) -> bool {
        true
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<usize>) {}
}

/// Waits until an item stands or is off.
pub(super) struct Arrival<'a> {
    wait: Wait<Arrive<'a>>,
    key: usize,
}

impl<'a> Arrival<'a> {
    #[inline]
    pub(super) fn new(belt: &'a Belt, key: usize, at: Caller) -> Self {
        Self { wait: Wait::new(Arrive(belt), key).priority(0).at(at), key }
    }
}

impl Future for Arrival<'_> {
    type Output = ();

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let poll = Pin::new(&mut self.wait).poll(cx);
        if poll.is_pending() {
            self.wait.primitive().0.state.borrow_mut().records[self.key].wait = self.wait.id();
        }
        poll
    }
}

impl Stocked for Belt {
    type Request = usize;
    type Holding = ();

    fn line(&self) -> &WaitList<usize> {
        &self.riders
    }

    fn stock(&self) -> &Stock<()> {
        &self.holders
    }

    fn prospect(&self, waiter: &Waiter<usize>) -> Prospect {
        let state = self.state.borrow();
        self.prospect_behind(state.track.blocker(state.records[waiter.request].section))
    }
}
