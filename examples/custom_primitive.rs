//! A new awaitable on the public wait list: a depot that lends things out, and is given them back.
//!
//! The depot says who gets what. Order, priorities, cancellation, statistics and listings come with
//! the wait list. The depot also declares a measure of its own, which the report then shows.

use std::collections::VecDeque;
use std::rc::Rc;

use dwell::core::spans::{MeasureKind, Shape};
use dwell::core::{Guarded, Instrument, OwnMeasure, Primitive, Wait, WaitList, Waiter};
use dwell::prelude::*;

/// Lends out its things, the one that has rested longest first.
struct Depot<T> {
    idle: Guarded<VecDeque<T>>,
    /// A request is the place for the thing that is set aside for it.
    line: Rc<WaitList<Option<T>>>,
    /// How many things are in the depot, as `NAME.idle`.
    idle_count: OwnMeasure,
}

impl<T: 'static> Depot<T> {
    #[track_caller]
    fn new(name: &str, things: impl IntoIterator<Item = T>) -> Self {
        let line = WaitList::new(Instrument::new(name, "Depot", Shape::Line));
        let idle_count = line.instrument().measure("idle", MeasureKind::Level);
        let idle = VecDeque::from_iter(things);
        idle_count.record(idle.len() as f64);
        Self { idle: Guarded::new(idle), line, idle_count }
    }

    /// Waits for a thing.
    ///
    /// # Cancel safety
    ///
    /// A thing that was set aside goes to the next in line.
    #[track_caller]
    fn take(&self) -> Wait<&Self> {
        Wait::new(self, None)
    }

    #[track_caller]
    fn give_back(&self, thing: T) {
        self.line.instrument().check();
        self.idle.write().push_back(thing);
        self.review();
    }
}

impl<T> Primitive for &Depot<T> {
    type Request = Option<T>;
    type Output = T;

    fn list(&self) -> &WaitList<Option<T>> {
        &self.line
    }

    fn review(&self) {
        self.line.grant_while(|waiter| {
            waiter.request = self.idle.write().pop_front();
            waiter.request.is_some()
        });
        self.idle_count.record(self.idle.read().len() as f64);
    }

    fn take(&self, waiter: Waiter<Option<T>>) -> T {
        waiter.request.expect("a grant sets a thing aside")
    }

    fn withdrawn(&self, waiter: &mut Waiter<Option<T>>) {
        if let Some(thing) = waiter.request.take() {
            self.idle.write().push_front(thing);
        }
    }
}

async fn call(number: usize, ambulances: Rc<Depot<&'static str>>) {
    let Ok(ambulance) = timeout(8.0, ambulances.take()).await else {
        return println!("{}: call {number} goes to another station", now());
    };
    println!("{}: call {number} gets {ambulance}", now());
    delay(12.0).await;
    ambulances.give_back(ambulance);
}

fn main() -> Result<(), RunError> {
    let report = Simulation::new().run(async {
        let ambulances = Rc::new(Depot::new("ambulances", ["Alpha", "Bravo"]));
        for number in 1..=5 {
            spawn(call(number, ambulances.clone()));
            delay(1.5).await;
        }
    })?;
    println!("\n{report}");
    Ok(())
}
