//! What the tests of the executor share.

use std::cell::Cell;
use std::rc::Rc;

use sim_core::spans::Shape;
use sim_core::*;

pub(crate) fn until(end: f64) -> Settings {
    Settings { until: Some(end), ..Settings::default() }
}

/// A model that is one delay.
pub(crate) async fn sleep(duration: f64) {
    delay(duration).await;
}

/// A process that notes `what` once `wait` is over.
pub(crate) fn note_after(what: &'static str, wait: impl Future + 'static) -> Process {
    spawn(async move {
        wait.await;
        crate::trace::note(what);
    })
}

/// A primitive on the public wait list, which lets one wait through for each coin.
#[derive(Clone)]
pub(crate) struct Turnstile {
    pub(crate) coins: Rc<Cell<usize>>,
    pub(crate) line: Rc<WaitList<()>>,
}

impl Turnstile {
    pub(crate) fn new() -> Self {
        let line = WaitList::new(Instrument::new("gate", "Turnstile", Shape::Line));
        Self { coins: Rc::default(), line }
    }

    #[track_caller]
    pub(crate) fn pass(&self) -> Wait<Self> {
        Wait::new(self.clone(), ())
    }

    pub(crate) fn pay(&self, coins: usize) {
        self.coins.update(|paid| paid + coins);
        self.review();
    }
}

impl Primitive for Turnstile {
    type Request = ();
    type Output = ();

    fn list(&self) -> &WaitList<()> {
        &self.line
    }

    fn review(&self) {
        self.line.grant_while(|_| self.coins.replace(self.coins.get().saturating_sub(1)) > 0);
    }

    fn take(&self, _: Waiter<()>) {}

    fn withdrawn(&self, waiter: &mut Waiter<()>) {
        self.coins.update(|coins| coins + usize::from(waiter.is_granted()));
    }
}
