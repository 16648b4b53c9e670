//! Random programs on each primitive, against a reference that works everything out afresh.
//!
//! Waits are polled by hand, so that any can be left granted but not resumed. Set `DWELL_SEEDS` to
//! run more programs. `cargo xtask fuzz programs` runs the same ones on a fuzzer's dice.

mod channel;
mod collection;
mod container;
mod pool;
mod resource;
mod shares;
mod workshop;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::task::Poll;

use dwell::prelude::*;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use tokio_test::task::{self, Spawn};

use crate::outputs::check_outputs;

const STEPS: usize = 200;

/// Outputs and the values that they should have. A mean over time is given as its area.
type Expected = Vec<(String, f64)>;

type Program = fn(Dice) -> LocalBoxFuture<'static, Expected>;

pub(crate) const ALL: [Program; 8] = [
    |dice| channel::program(dice).boxed_local(),
    |dice| collection::list(dice).boxed_local(),
    |dice| collection::queue(dice).boxed_local(),
    |dice| container::program(dice).boxed_local(),
    |dice| resource::program(dice).boxed_local(),
    |dice| pool::program(dice).boxed_local(),
    |dice| shares::program(dice).boxed_local(),
    |dice| workshop::program(dice).boxed_local(),
];

#[test]
fn every_program_agrees_with_its_reference() {
    let seeds = std::env::var("DWELL_SEEDS").map_or(100, |seeds| seeds.parse().unwrap());
    for program in ALL {
        (0..seeds).for_each(|seed| check(program, seed, &[]));
    }
}

/// Runs `program`, and checks the report against what it returns.
pub(crate) fn check(program: Program, seed: u64, rolls: &[u8]) {
    let mut expected = None;
    let root = async {
        let rolls = Rc::new(RefCell::new(rolls.iter().copied().collect()));
        expected = Some(program(Dice { rolls, rest: Stream::named("dice") }).await);
    };
    let report = Simulation::new().seed(seed).event_limit(100_000).run(root);
    let report = report.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    for (name, value) in expected.unwrap_or_else(|| panic!("seed {seed} is stuck")) {
        let scale = if name.ends_with(".mean") { report.end_time() } else { 1.0 };
        if scale > 0.0 && (report.get(&name).is_some() || value != 0.0) {
            check_outputs(&report, &[(&name, value / scale)]);
        }
    }
}

/// Gives the fuzzer's rolls, if there are any, and then random ones.
#[derive(Clone)]
pub(crate) struct Dice {
    rolls: Rc<RefCell<VecDeque<u8>>>,
    rest: Stream,
}

impl Dice {
    fn below(&self, count: usize) -> usize {
        match self.rolls.borrow_mut().pop_front() {
            Some(roll) => usize::from(roll) % count.max(1),
            None => (self.rest.uniform() * count as f64) as usize,
        }
    }

    fn priority(&self) -> i32 {
        self.below(3) as i32 - 1
    }

    fn pick<T: Clone>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        items.get(self.below(items.len())).cloned()
    }
}

/// How long things were in a line or a store.
#[derive(Default)]
struct Times {
    count: f64,
    sum: f64,
    abandoned: f64,
    area: f64,
}

impl Times {
    fn done(&mut self, since: f64) {
        self.count += 1.0;
        self.sum += now() - since;
        self.area += now() - since;
    }

    fn abandon(&mut self, since: f64) {
        self.abandoned += 1.0;
        self.area += now() - since;
    }

    /// The outputs of the thing `name`, whose observations and level are called `measures`.
    fn expected(&self, name: &str, [time, level]: [&str; 2]) -> Expected {
        vec![
            (format!("{name}.{time}.count"), self.count),
            (format!("{name}.{time}.sum"), self.sum),
            (format!("{name}.abandoned"), self.abandoned),
            (format!("{name}.{level}.mean"), self.area),
        ]
    }
}

/// The waits that have not ended, by the step that started them.
struct Waits<'a, T> {
    waits: BTreeMap<usize, (f64, Spawn<LocalBoxFuture<'a, T>>)>,
    times: Times,
    /// Those that are of a request which has been served before, and so are no new waits.
    renewals: BTreeSet<usize>,
}

impl<'a, T> Waits<'a, T> {
    fn new() -> Self {
        Self { waits: BTreeMap::new(), times: Times::default(), renewals: BTreeSet::new() }
    }

    /// Keeps a wait, which must be polled next.
    fn add(&mut self, id: usize, wait: impl Future<Output = T> + 'a) -> usize {
        self.waits.insert(id, (now(), task::spawn(wait.boxed_local())));
        id
    }

    fn any(&self, dice: &Dice) -> Option<usize> {
        dice.pick(self.waits.keys().copied())
    }

    fn poll(&mut self, id: usize) -> Option<T> {
        let Poll::Ready(value) = self.waits.get_mut(&id)?.1.poll() else { return None };
        self.end(id, Times::done);
        Some(value)
    }

    fn cancel(&mut self, id: usize) {
        self.end(id, Times::abandon);
    }

    fn end(&mut self, id: usize, count: fn(&mut Times, f64)) {
        let since = self.waits.remove(&id).unwrap().0;
        if !self.renewals.remove(&id) {
            count(&mut self.times, since);
        }
    }

    fn woken(&self) -> Vec<usize> {
        self.waits.iter().filter(|(_, wait)| wait.1.is_woken()).map(|(&id, _)| id).collect()
    }

    /// Cancels the rest, and gives the outputs of the line `name`.
    fn finish(mut self, name: &str) -> Expected {
        Vec::from_iter(self.waits.keys().copied()).into_iter().for_each(|id| self.cancel(id));
        self.times.expected(name, ["wait", "queue"])
    }
}

/// A request, as a reference sees it.
#[derive(Clone, Debug)]
struct Request<T> {
    id: usize,
    priority: i32,
    is_granted: bool,
    wants: T,
}

/// The requests that have not ended.
struct Line<T>(Vec<Request<T>>);

impl<T> Line<T> {
    fn add(&mut self, id: usize, priority: i32, wants: T) {
        self.0.push(Request { id, priority, is_granted: false, wants });
        self.0.sort_by_key(|it| (it.priority, it.id));
    }

    fn remove(&mut self, id: usize) -> Request<T> {
        self.0.remove(self.0.iter().position(|it| it.id == id).unwrap())
    }

    /// Ends a request if it is granted.
    fn take(&mut self, id: usize) -> Option<T> {
        self.granted().contains(&id).then(|| self.remove(id).wants)
    }

    fn waiting(&mut self) -> impl Iterator<Item = &mut Request<T>> {
        self.0.iter_mut().filter(|it| !it.is_granted)
    }

    fn granted(&self) -> Vec<usize> {
        let mut ids: Vec<_> = self.0.iter().filter(|it| it.is_granted).map(|it| it.id).collect();
        ids.sort_unstable();
        ids
    }
}

impl Line<usize> {
    /// Grants amounts in order from `supply`, of which some is set aside already.
    fn grant_from(&mut self, supply: usize) {
        let mut rest =
            supply - self.0.iter().filter(|it| it.is_granted).map(|it| it.wants).sum::<usize>();
        for request in self.waiting() {
            let Some(less) = rest.checked_sub(request.wants) else { break };
            (rest, request.is_granted) = (less, true);
        }
    }
}
