//! A point where one process waits for another to resume it.

use std::panic::Location;
use std::rc::Rc;

use sim_core::{Instrument, Primitive, Wait, WaitId, WaitList, Waiter, misuse, misuse_at};

/// A reusable point where one process at a time waits to be resumed. It has no statistics.
///
#[doc = example!(
    "let door = Suspension::new(\"door\");"
    "let porter = door.clone();"
    "schedule(3.0, move || porter.resume());"
    "door.suspend().await;"
    "assert_eq!(now(), 3.0);"
)]
pub struct Suspension(Rc<WaitList<()>>);

handle!(Suspension, |list| list.instrument());

impl Suspension {
    /// A point where nobody is suspended.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(WaitList::new(Instrument::unmeasured(name.as_ref(), "Suspension")))
    }

    /// Waits to be resumed. It is misuse if someone is suspended here already.
    ///
    /// # Cancel safety
    ///
    /// The point is free again. A resume that had reached this wait is not kept for another.
    #[track_caller]
    pub fn suspend(&self) -> impl Future<Output = ()> + Unpin + '_ {
        Wait::new(Rules(&self.0, Location::caller()), ())
    }

    /// Resumes whoever is suspended. It is misuse if nobody is, since nothing is remembered.
    #[track_caller]
    pub fn resume(&self) {
        // In the destructor of a process that has panicked, a second failure would abort.
        if !self.try_resume() && !self.0.run().is_over() && !std::thread::panicking() {
            misuse(format_args!("{self:?} was resumed, but nobody is suspended on it"));
        }
    }

    /// Resumes whoever is suspended, and says whether anyone was.
    #[track_caller]
    pub fn try_resume(&self) -> bool {
        self.0.instrument().check();
        self.0.grant_while(|_| true) > 0
    }

    /// Whether someone is suspended and has not been resumed.
    #[track_caller]
    pub fn is_suspended(&self) -> bool {
        self.0.instrument().check_read();
        !self.0.is_empty()
    }
}

struct Rules<'a>(&'a WaitList<()>, &'static Location<'static>);

impl Primitive for Rules<'_> {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        self.0
    }

    fn only_waits(&self) -> bool {
        self.0.is_empty()
    }

    fn joined(&self, _: WaitId) {
        if self.0.len() > 1 {
            let advice = "use a `HoldQueue` or a `Signal` for several";
            misuse_at(self.1, format_args!("{:?} holds a process already; {advice}", self.0));
        }
    }

    fn review(&self) {}

    fn take(&self, _: Waiter<()>) {}
}
