//! Gates that hold others back while a process does something.

use std::cell::Cell;
use std::panic::Location;
use std::rc::Rc;

use sim_core::spans::Shape;
use sim_core::{
    Delay, Draw, Hold, Instrument, Instrumented, Primitive, Stock, Stocked, Wait, WaitList, Waiter,
    misuse_at,
};

use crate::Resource;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    NotStarted,
    Active,
    Cleared,
}

struct Gate {
    phase: Cell<Phase>,
    line: WaitList<()>,
    stock: Stock<()>,
}

/// A gate that others wait at until a process has started it and cleared it.
///
/// A waiter who comes before the start waits too, so the order of arrival does not matter. For a
/// gate that stands open until it is first started, use [`Blockage::cleared`].
///
#[doc = example!(
    "let loading = Blockage::new(\"loading\");"
    "let van = loading.clone();"
    "spawn(async move {"
    "    let _loading = van.start(); // cleared when dropped"
    "    delay(2.0).await;"
    "});"
    "loading.wait().await;"
    "assert_eq!(now(), 2.0);"
)]
pub struct Blockage(Rc<Gate>);

handle!(Blockage, |gate| gate.line.instrument());

impl Blockage {
    /// A blockage that has yet to start.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self::in_phase(name.as_ref(), Phase::NotStarted)
    }

    /// A blockage that lets everyone through until it is started.
    #[track_caller]
    pub fn cleared(name: impl AsRef<str>) -> Self {
        Self::in_phase(name.as_ref(), Phase::Cleared)
    }

    #[track_caller]
    fn in_phase(name: &str, phase: Phase) -> Self {
        let instrument = Instrument::new(name, "Blockage", Shape::Line);
        Self(Rc::new_cyclic(|own| Gate {
            phase: Cell::new(phase),
            line: WaitList::for_stock(own, instrument),
            stock: Stock::default(),
        }))
    }

    /// Starts the blockage, until the guard is dropped. It is misuse if it is active already.
    #[track_caller]
    pub fn start(&self) -> Blocking {
        self.instrument().check();
        let blocking = self.start_at(Location::caller());
        self.instrument().guard_made("start of", Location::caller(), blocking.hold.key());
        blocking
    }

    fn start_at(&self, location: &'static Location<'static>) -> Blocking {
        if self.0.phase.replace(Phase::Active) == Phase::Active {
            misuse_at(location, format_args!("{self:?} was started while it was active"));
        }
        Blocking { blockage: self.clone(), hold: self.0.stock.hold(self.0.line.run(), || ()) }
    }

    /// Makes newcomers to a cleared blockage wait for its next start and clearing.
    #[track_caller]
    pub fn reset(&self) {
        self.instrument().check();
        if self.is_cleared() {
            self.0.phase.set(Phase::NotStarted);
        }
    }

    /// Waits until the blockage is cleared. Whoever is waiting then gets through, even if it is
    /// started again at once.
    ///
    /// # Cancel safety
    ///
    /// Nothing is lost but the place in line.
    #[track_caller]
    pub fn wait(&self) -> BlockageWait<'_> {
        BlockageWait(Wait::new(&self.0, ()))
    }

    /// Whether the blockage has started and has not been cleared.
    #[track_caller]
    pub fn is_active(&self) -> bool {
        self.instrument().check_read();
        self.0.phase.get() == Phase::Active
    }

    /// Whether a waiter would get through at once.
    #[track_caller]
    pub fn is_cleared(&self) -> bool {
        self.instrument().check_read();
        self.0.phase.get() == Phase::Cleared
    }
}

/// Keeps a [`Blockage`] active. Dropping it clears the blockage, also when its owner is aborted.
///
#[doc = example!(
    "let cleaning = Blockage::new(\"cleaning\");"
    "let blocking = cleaning.start();"
    "schedule(5.0, move || drop(blocking));"
    "cleaning.wait().await;"
    "assert_eq!(now(), 5.0);"
)]
#[derive(Debug)]
#[must_use = "the blockage clears as soon as this is dropped"]
pub struct Blocking {
    blockage: Blockage,
    hold: Hold,
}

impl Drop for Blocking {
    fn drop(&mut self) {
        let gate = &*self.blockage.0;
        gate.line.instrument().guard_dropped(self.hold.key());
        gate.stock.release(gate.line.run(), self.hold);
        gate.phase.set(Phase::Cleared);
        gate.line.run().run_cleanup(|| gate.review());
    }
}

awaitable! {
    /// The future of [`Blockage::wait`].
    ///
    #[doc = example!(
        "let road = Blockage::new(\"road\");"
        "assert_eq!(timeout(5.0, road.wait()).await, Err(Elapsed));"
    )]
    BlockageWait<'a>(&'a Gate) -> ()
}

impl Stocked for Gate {
    type Request = ();
    type Holding = ();

    fn line(&self) -> &WaitList<()> {
        &self.line
    }

    fn stock(&self) -> &Stock<()> {
        &self.stock
    }
}

impl Primitive for &Gate {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        &self.line
    }

    fn only_waits(&self) -> bool {
        self.phase.get() != Phase::Cleared
    }

    fn review(&self) {
        self.line.grant_while(|_| self.phase.get() == Phase::Cleared);
    }

    fn take(&self, _: Waiter<()>) {}
}

struct Activity {
    blockage: Blockage,
    duration: Box<dyn Draw>,
}

/// A task that one process performs while others wait for it to be done.
///
#[doc = example!(
    "let unloading = BlockingActivity::new(\"unloading\", 2.0);"
    "let task = unloading.clone();"
    "spawn(async move { task.perform().await });"
    "unloading.wait().await;"
    "assert_eq!(now(), 2.0);"
)]
pub struct BlockingActivity(Rc<Activity>);

handle!(BlockingActivity, |activity| activity.blockage.instrument());

impl BlockingActivity {
    /// An activity whose `duration` is drawn each time that it is performed.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, duration: impl Draw + 'static) -> Self {
        Self(Rc::new(Activity { blockage: Blockage::new(name), duration: Box::new(duration) }))
    }

    /// Starts the blockage, takes the duration, and clears it.
    ///
    /// # Cancel safety
    ///
    /// The blockage clears early, and the time spent is lost.
    #[track_caller]
    pub fn perform(&self) -> impl Future<Output = ()> + '_ {
        let location = Location::caller();
        self.blocking(async move { Delay::new(self.0.duration.draw(), location).await })
    }

    /// As [`perform`](Self::perform), with a unit of `resource`. Queueing for it blocks too.
    ///
    /// # Cancel safety
    ///
    /// As for `perform`, and the unit is released.
    #[track_caller]
    pub fn perform_with<'a>(&'a self, resource: &'a Resource) -> impl Future<Output = ()> + 'a {
        self.blocking(resource.serve(&*self.0.duration))
    }

    #[track_caller]
    fn blocking(&self, work: impl Future<Output = ()>) -> impl Future<Output = ()> {
        self.instrument().check();
        let location = Location::caller();
        async move {
            let _blocking = self.0.blockage.start_at(location);
            work.await;
        }
    }

    /// Waits until the activity has been performed, as [`Blockage::wait`].
    ///
    /// # Cancel safety
    ///
    /// Nothing is lost but the place in line.
    #[track_caller]
    pub fn wait(&self) -> BlockageWait<'_> {
        self.0.blockage.wait()
    }

    /// The activity's blockage.
    pub fn blockage(&self) -> &Blockage {
        &self.0.blockage
    }
}
