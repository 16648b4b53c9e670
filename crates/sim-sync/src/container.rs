//! An amount of something, with blocking put and get.

use std::cell::Cell;
use std::rc::Rc;

use sim_core::spans::{Level, Shape};
use sim_core::{Instrument, Primitive, Sum, Wait, WaitList, Waiter, misuse};

use crate::Waiting;

/// A request is met if it falls short by no more than this share of itself, so that ten puts of
/// 0.1 can be got as 1.
const SLACK: f64 = 1e-9;

/// Those who put, or those who get.
struct Side {
    line: Rc<WaitList<f64>>,
    /// The room or the amount that is set aside for them, and for how many.
    set_aside: Cell<(Sum, usize)>,
    /// What a transfer does to the level: 1 or −1.
    sign: f64,
}

impl Side {
    #[track_caller]
    fn new(instrument: &Instrument, name: &str, sign: f64) -> Self {
        let line = WaitList::new(instrument.part(name, Shape::Line));
        Self { line, set_aside: Cell::default(), sign }
    }

    #[inline]
    fn grant_from(&self, supply: impl Fn() -> f64) {
        self.line.grant_while(|waiter| {
            let (set_aside, count) = self.set_aside.get();
            let fits = waiter.request * (1.0 - SLACK) <= (supply() - set_aside.get()).max(0.0);
            if fits {
                self.set_aside.set((set_aside.plus(waiter.request), count + 1));
            }
            fits
        });
    }

    #[track_caller]
    fn waiters(&self) -> Vec<(Waiting, f64)> {
        self.line.instrument().check_read();
        let view = |it: &Waiter<f64>| (Waiting::of(it, self.line.run(), None), it.request);
        self.line.ids().filter_map(|id| Some(view(&*self.line.get(id)?))).collect()
    }

    fn settle(&self, amount: f64) {
        let (set_aside, count) = self.set_aside.get();
        let rest = if count == 1 { Sum::default() } else { set_aside.plus(-amount) };
        self.set_aside.set((rest, count - 1));
    }
}

struct Tank {
    instrument: Instrument,
    capacity: f64,
    level: Cell<Sum>,
    putters: Side,
    getters: Side,
}

/// A tank, a bin or a battery: a level between zero and a capacity.
///
/// Those who put and those who get have a line each, first come, first served.
///
#[doc = example!(
    "let tank = Container::new(\"tank\", 200.0, 30.0);"
    "let inlet = tank.clone();"
    "Spawner::new().after(5.0).spawn(async move { inlet.put(170.0).await });"
    "tank.get(50.0).await;"
    "assert_eq!((now(), tank.level()), (5.0, 150.0));"
)]
pub struct Container(Rc<Tank>);

handle!(Container, |tank| &tank.instrument);

impl Container {
    /// A container of a positive `capacity`, which may be infinite, that starts at `level`.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, capacity: f64, level: f64) -> Self {
        let instrument = Instrument::new(name.as_ref(), "Container", Shape::Stock);
        if !(capacity > 0.0 && level.is_finite() && (0.0..=capacity).contains(&level)) {
            misuse(format_args!(
                "{instrument} needs a positive capacity and a finite level from 0 up to it, \
                 but has the capacity {capacity} and the level {level}"
            ));
        }
        instrument.set_level(Level::Amount, level);
        if capacity.is_finite() {
            instrument.set_level(Level::Capacity, capacity);
        }
        let putters = Side::new(&instrument, "putters", 1.0);
        let getters = Side::new(&instrument, "getters", -1.0);
        let level = Cell::new(Sum::of(level));
        Self(Rc::new(Tank { instrument, capacity, level, putters, getters }))
    }

    /// Waits for room, and adds `amount`. An amount that could never fit is misuse.
    ///
    /// # Cancel safety
    ///
    /// Nothing is added, and the place in line is lost.
    #[track_caller]
    pub fn put(&self, amount: f64) -> Transfer<'_> {
        self.transfer(&self.0.putters, amount)
    }

    /// Waits until there is `amount`, and takes it. An amount above the capacity is misuse.
    ///
    /// # Cancel safety
    ///
    /// Nothing is taken, and the place in line is lost.
    #[track_caller]
    pub fn get(&self, amount: f64) -> Transfer<'_> {
        self.transfer(&self.0.getters, amount)
    }

    #[track_caller]
    fn transfer<'a>(&'a self, side: &'a Side, amount: f64) -> Transfer<'a> {
        let capacity = self.0.capacity;
        if !(amount >= 0.0 && amount.is_finite() && amount * (1.0 - SLACK) <= capacity) {
            misuse(format_args!("{self:?} cannot move {amount}; its capacity is {capacity}"));
        }
        if side.sign > 0.0 && capacity.is_infinite() && (self.level() + amount).is_infinite() {
            misuse(format_args!("{self:?} cannot take {amount} more; its level must be finite"));
        }
        Transfer(Wait::new(Rules { tank: &self.0, side }, amount))
    }

    /// The amount inside, with what is set aside for a process that has been woken.
    #[track_caller]
    pub fn level(&self) -> f64 {
        self.0.instrument.check_read();
        self.0.level.get().get()
    }

    /// Those who wait to get, in order, each with its amount.
    #[track_caller]
    pub fn getters(&self) -> Vec<(Waiting, f64)> {
        self.0.getters.waiters()
    }

    /// Those who wait to put, in order, each with its amount.
    #[track_caller]
    pub fn putters(&self) -> Vec<(Waiting, f64)> {
        self.0.putters.waiters()
    }

    /// The most that it holds.
    pub fn capacity(&self) -> f64 {
        self.0.capacity
    }
}

awaitable! {
    /// The future of [`Container::put`] and [`Container::get`].
    ///
    #[doc = example!(
        "let tank = Container::new(\"tank\", 100.0, 0.0);"
        "join(tank.get(30.0), tank.put(50.0)).await;"
        "assert_eq!(tank.level(), 20.0);"
    )]
    Transfer<'a>(Rules<'a>) -> ()
}

struct Rules<'a> {
    tank: &'a Tank,
    side: &'a Side,
}

impl Primitive for Rules<'_> {
    type Request = f64;
    type Output = ();

    fn list(&self) -> &WaitList<f64> {
        &self.side.line
    }

    fn review(&self) {
        let Tank { capacity, level, putters, getters, .. } = self.tank;
        getters.grant_from(|| level.get().get());
        let room =
            || if capacity.is_finite() { -level.get().plus(-capacity).get() } else { *capacity };
        putters.grant_from(room);
    }

    fn take(&self, waiter: Waiter<f64>) {
        self.side.settle(waiter.request);
        let mut level = self.tank.level.get().plus(self.side.sign * waiter.request);
        // The slack must not leave the level just outside its bounds.
        if !(0.0..=self.tank.capacity).contains(&level.get()) {
            level = Sum::of(level.get().clamp(0.0, self.tank.capacity));
        }
        self.tank.level.set(level);
        self.tank.instrument.set_level(Level::Amount, level.get());
        self.review();
    }

    fn withdrawn(&self, waiter: &mut Waiter<f64>) {
        if waiter.is_granted() {
            self.side.settle(waiter.request);
        }
    }
}
