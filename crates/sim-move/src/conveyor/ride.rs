//! The futures that put an item on a conveyor, and the guard of one that is on it.

use std::fmt;
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use sim_core::{Hold, Wait};

use super::Conveyor;
use super::belt::{Belt, Stage};
use super::lines::{Arrival, Board};
use super::track::{Load, Then};
use crate::Caller;

/// Gives a request to board its options.
macro_rules! options {
    ($name:ident) => {
        impl $name<'_> {
            /// Sets the room that the item takes up on the belt, with any gap that it needs.
            #[track_caller]
            pub fn length(mut self, length: f64) -> Self {
                let ticks = self.board.primitive().belt.item_ticks(length, Location::caller());
                self.board.request_mut().into_iter().for_each(|request| request.length = ticks);
                self
            }

            /// Ranks the item in the line at its station: a smaller priority goes first.
            pub fn priority(mut self, priority: i32) -> Self {
                self.board.set_priority(priority);
                self
            }
        }

        impl fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.board).finish()
            }
        }
    };
}

/// The future of [`Conveyor::ride`].
///
#[doc = example!(
    "let belt = Conveyor::new(\"belt\", [(\"in\", 0.0), (\"out\", 10.0)], 1.0);"
    "belt.ride(\"in\", \"out\").length(2.0).await;"
    "assert_eq!(now(), 12.0);"
)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Ride<'a> {
    board: Wait<Board<'a>>,
    /// The wait is dropped first.
    riding: Option<(Arrival<'a>, OnBelt<'a>)>,
}

/// An item that is forgotten when this is dropped.
struct OnBelt<'a>(&'a Belt, usize);

impl Drop for OnBelt<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.forget(self.1);
    }
}

options!(Ride);

impl<'a> Ride<'a> {
    #[inline]
    pub(super) fn new(board: Wait<Board<'a>>) -> Self {
        Self { board, riding: None }
    }
}

impl Future for Ride<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { board, riding } = &mut *self;
        let (arrival, _) = match riding {
            Some(riding) => riding,
            None => {
                let (key, belt) = (ready!(Pin::new(&mut *board).poll(cx)), board.primitive().belt);
                riding.insert((Arrival::new(belt, key, board.terms().location), OnBelt(belt, key)))
            }
        };
        ready!(Pin::new(arrival).poll(cx));
        *riding = None;
        Poll::Ready(())
    }
}

/// The future of [`Conveyor::board`].
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Boarding<'a> {
    board: Wait<Board<'a>>,
    belt: &'a Rc<Belt>,
}

options!(Boarding);

impl<'a> Boarding<'a> {
    pub(super) fn new(belt: &'a Rc<Belt>, board: Wait<Board<'a>>) -> Self {
        Self { board, belt }
    }
}

impl Future for Boarding<'_> {
    type Output = Item;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Item> {
        let key = ready!(Pin::new(&mut self.board).poll(cx));
        let item = Item::new(self.belt, key);
        self.belt.instrument.guard_made("item on", self.board.terms().location, key as u32);
        Poll::Ready(item)
    }
}

/// An item on a [`Conveyor`]. Between its rides it stands at a station, in the way of those behind.
///
/// Dropping it lifts it off the belt at once, wherever it is.
///
#[doc = example!(
    "let stations = [(\"in\", 0.0), (\"press\", 4.0), (\"out\", 10.0)];"
    "let belt = Conveyor::new(\"belt\", stations, 1.0).item_length(1.0);"
    "let mut part = belt.board(\"in\").await;"
    "part.ride_to(\"press\").await;"
    "delay(30.0).await;"
    "part.ride_to(\"out\").await;"
    "part.leave().await;"
    "assert_eq!(now(), 41.0);"
)]
#[must_use = "the item is lifted off the belt as soon as this is dropped"]
pub struct Item {
    belt: Rc<Belt>,
    /// It has none once it has been handed to another belt.
    key: Option<usize>,
    hold: Hold,
}

impl Item {
    fn new(belt: &Rc<Belt>, key: usize) -> Self {
        let hold = belt.holders.hold(belt.run(), || ());
        belt.state.borrow_mut().records[key].hold = Some(hold);
        Self { belt: belt.clone(), key: Some(key), hold }
    }

    fn key(&self) -> usize {
        self.key.expect("the model's items are on a belt")
    }

    /// The station at which it stands, or else the last that its front has passed.
    pub fn station(&self) -> &str {
        &self.belt.stations[self.station_index()].name
    }

    fn station_index(&self) -> usize {
        let record = &self.belt.state.borrow().records[self.key()];
        (record.section + usize::from(record.stage == Stage::Arrived)) % self.belt.stations.len()
    }

    fn until_standing(&self, at: Caller) -> Arrival<'_> {
        Arrival::new(&self.belt, self.key(), at)
    }

    /// Rides until its front is at `station`. On a loop, the station that it stands at is a lap away.
    ///
    /// # Cancel safety
    ///
    /// The item rides on to that station, and stands there. Its next call starts from there.
    #[track_caller]
    pub fn ride_to(&mut self, station: impl AsRef<str>) -> impl Future<Output = ()> {
        let (to, at) = (self.belt.find(station.as_ref()), Location::caller());
        async move {
            self.until_standing(at).await;
            let (key, goal) = (self.key(), self.belt.goal(self.station_index(), to, at));
            self.belt.change(|state| {
                let (record, track) = (&mut state.records[key], &mut state.track);
                if record.stage == Stage::Boarded {
                    let load = track.unboard(record.section);
                    track.enter(record.section, Load { goal, then: Then::Stops, ..load });
                } else {
                    record.section = track.ride_on(record.section, goal);
                }
                state.set_stage(key, Stage::Riding);
            });
            self.until_standing(at).await;
        }
    }

    /// Gets off at its station, which takes as long as the belt needs for its length. An item that
    /// has not ridden is off at once.
    ///
    /// # Cancel safety
    ///
    /// The item is dropped.
    #[track_caller]
    pub fn leave(self) -> impl Future<Output = ()> {
        let at = Location::caller();
        async move {
            self.until_standing(at).await;
            self.belt.change(|state| {
                if state.records[self.key()].stage == Stage::Arrived {
                    state.track.set_leaving(state.records[self.key()].section, true);
                    state.set_stage(self.key(), Stage::Leaving);
                }
            });
            self.until_standing(at).await;
        }
    }

    /// Stands where it is until it has boarded `next` at `station`. It then leaves this belt as it
    /// rides on the next.
    ///
    #[doc = example!(
        "let belt = |name| Conveyor::new(name, [(\"in\", 0.0), (\"out\", 20.0)], 1.0);"
        "let (feeder, main) = (belt(\"feeder\"), belt(\"main\"));"
        "let mut carton = feeder.board(\"in\").length(1.0).await;"
        "carton.ride_to(\"out\").await;"
        "carton.transfer(&main, \"in\").await;"
        "carton.ride_to(\"out\").await;"
        "assert_eq!(now(), 40.0);"
    )]
    ///
    /// # Cancel safety
    ///
    /// The place in line is lost, and the item stays on this belt.
    #[track_caller]
    pub fn transfer(
        &mut self,
        next: &Conveyor,
        station: impl AsRef<str>,
    ) -> impl Future<Output = ()> {
        let (next, at) = (&next.0, Location::caller());
        let station = next.find_entrance(station.as_ref());
        async move {
            self.until_standing(at).await;
            let (length, drawn) = {
                let record = &self.belt.state.borrow().records[self.key()];
                (record.length as f64 / self.belt.ticks_per_unit, record.drawn)
            };
            let (length, mut board) = (next.item_ticks(length, at), next.board(station, None, at));
            board.request_mut().into_iter().for_each(|it| (it.length, it.drawn) = (length, drawn));
            let front = board.await;
            let mut old = std::mem::replace(self, Self::new(next, front));
            let tail = old.key.take().expect("the model's items are on a belt");
            old.belt.hand_over(tail, next, front, length);
        }
    }
}

impl Drop for Item {
    fn drop(&mut self) {
        self.belt.holders.release(self.belt.run(), self.hold);
        if let Some(key) = self.key {
            self.belt.instrument.guard_dropped(key as u32);
            self.belt.forget(key);
        }
    }
}

impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an item on {} at `{}`", self.belt.instrument, self.station())
    }
}
