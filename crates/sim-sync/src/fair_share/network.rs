//! The rates of all jobs on a run's shares, and when each is done.
//!
//! Jobs that use the same shares get the same rate for each unit of weight. So each such route keeps
//! one running total of the work done for a unit of weight, and a job is done when that reaches its
//! mark. A change of rate then touches the route, and none of its jobs.

use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Poll, Waker, ready};

use hashbrown::HashMap;
use sim_core::spans::Level;
use sim_core::{Delay, Place, ROUNDING, Slots, Spawner, Sum, WaitId, delay_until, exact_time, now};
use smallvec::SmallVec;

use super::Share;

/// The shares that a job uses, in the order of their numbers.
pub(super) type Route = SmallVec<[Rc<Share>; 4]>;

/// A number that is not negative, as an integer that sorts as it does.
type Bits = u64;

#[derive(Clone, Copy)]
pub(super) struct Job {
    route: usize,
    mark: (Bits, Place),
}

/// The jobs of one route.
struct Flow {
    shares: Route,
    /// Each with its weight.
    jobs: BTreeMap<(Bits, Place), (WaitId, f64)>,
    weight: Sum,
    /// The work done for a unit of weight by the time `updated`, and its rate since.
    done: f64,
    updated: f64,
    rate: f64,
    /// When its next job is done.
    due: Option<Bits>,
    /// The latest rebalancing that has reached it, and whether that has yet to give it a rate.
    visit: u64,
    is_open: bool,
}

impl Flow {
    fn catch_up(&mut self, now: f64) {
        self.done += self.rate * (now - std::mem::replace(&mut self.updated, now));
    }

    fn next_due(&self) -> Option<Bits> {
        let left = f64::from_bits(self.jobs.first_key_value()?.0.0) - self.done;
        let due = if left > 0.0 { exact_time(self.updated + left / self.rate) } else { 0.0 };
        due.is_finite().then(|| due.max(self.updated).to_bits())
    }

    fn leave(&mut self, weight: f64) {
        self.weight = self.weight.plus(-weight);
        self.shares.iter().for_each(|share| share.jobs.update(|jobs| jobs - 1));
    }
}

#[derive(Default)]
struct Flows {
    all: Slots<Flow>,
    by_route: HashMap<SmallVec<[usize; 4]>, usize>,
    due: BTreeSet<(Bits, usize)>,
    visits: u64,
    /// The process that ends jobs: whether there is one, and its waker once it has run.
    has_timer: bool,
    timer: Option<Waker>,
}

#[derive(Default)]
pub(super) struct Network {
    flows: RefCell<Flows>,
    shares: Cell<usize>,
}

fn numbers(route: &Route) -> SmallVec<[usize; 4]> {
    route.iter().map(|share| share.number).collect()
}

/// What a share has left to give, and the weight of the flows that have no rate yet.
struct Spare {
    share: Rc<Share>,
    rate: f64,
    weight: Sum,
    flows: usize,
}

impl Spare {
    /// The rate for a unit of weight at which it would be used up, or reach its limit.
    fn level(&self) -> f64 {
        (self.rate.max(0.0) / self.weight.get().max(f64::MIN_POSITIVE)).min(self.share.limit.get())
    }
}

impl Network {
    pub(super) fn next_number(&self) -> usize {
        self.shares.replace(self.shares.get() + 1)
    }

    pub(super) fn add(self: &Rc<Self>, shares: Route, id: WaitId, amount: f64, weight: f64) -> Job {
        let (mut flows, now) = (self.flows.borrow_mut(), now());
        let Flows { all, by_route, .. } = &mut *flows;
        let route = *by_route.entry(numbers(&shares)).or_insert_with(|| {
            // A flow holds its shares, and they hold this.
            shares[0].instrument.empty_at_end(self, |network| drop(network.flows.take()));
            let key = all.insert_with(|| Flow {
                shares: shares.clone(),
                jobs: BTreeMap::new(),
                weight: Sum::default(),
                done: 0.0,
                updated: now,
                rate: 0.0,
                due: None,
                visit: 0,
                is_open: false,
            });
            shares.iter().for_each(|share| share.routes.borrow_mut().push(key));
            key
        });
        let flow = &mut all[route];
        flow.catch_up(now);
        let mark = ((flow.done + amount / weight).to_bits(), id.place());
        flow.jobs.insert(mark, (id, weight));
        flow.weight = flow.weight.plus(weight);
        shares.iter().for_each(|share| share.jobs.update(|jobs| jobs + 1));
        drop(flows);
        self.rebalance(&shares);
        Job { route, mark }
    }

    pub(super) fn remove(self: &Rc<Self>, job: Job) {
        let mut flows = self.flows.borrow_mut();
        let flow = &mut flows.all[job.route];
        flow.jobs.remove(&job.mark).inspect(|job| flow.leave(job.1));
        let shares = flows.forget_if_empty(job.route);
        drop(flows);
        self.rebalance(&shares);
    }

    /// Ends the first job of a route, and those that are done with it but for rounding.
    fn finish(self: &Rc<Self>, route: usize) {
        let mut flows = self.flows.borrow_mut();
        let flow = &mut flows.all[route];
        flow.catch_up(now());
        let first = flow.jobs.first_key_value().map_or(0.0, |first| f64::from_bits(first.0.0));
        flow.done = flow.done.max(first);
        let last = (flow.done * (1.0 + ROUNDING)).to_bits();
        while let Some(job) = flow.jobs.first_entry().filter(|job| job.key().0 <= last) {
            let (id, weight) = job.remove();
            flow.leave(weight);
            flow.shares[0].line.grant(id);
        }
        let shares = flows.forget_if_empty(route);
        drop(flows);
        self.rebalance(&shares);
    }

    /// Works out the rates of all the jobs that are connected with `changed`.
    pub(super) fn rebalance(self: &Rc<Self>, changed: &[Rc<Share>]) {
        let mut flows = self.flows.borrow_mut();
        let before = flows.due.first().map(|first| first.0);
        flows.fill(changed);
        if flows.due.first().map(|first| first.0) == before {
            return;
        }
        flows.timer.as_ref().inspect(|waker| waker.wake_by_ref());
        if !std::mem::replace(&mut flows.has_timer, true) {
            Spawner::new().name("fair shares").spawn(self.clone().keep_time());
        }
    }

    /// Ends each job when it is done, ahead of all else in its instant. It runs while any is due.
    async fn keep_time(self: Rc<Self>) {
        let mut timer: Option<(Bits, Delay)> = None;
        poll_fn(|cx| {
            loop {
                let mut flows = self.flows.borrow_mut();
                let Some(&(due, route)) = flows.due.first() else {
                    (flows.has_timer, flows.timer) = (false, None);
                    return Poll::Ready(());
                };
                if due <= now().to_bits() {
                    flows.timer = None;
                    drop(flows);
                    self.finish(route);
                    continue;
                }
                flows.timer = Some(cx.waker().clone());
                timer.take_if(|timer| timer.0 != due);
                let start = || (due, delay_until(f64::from_bits(due)).first());
                ready!(Pin::new(&mut timer.get_or_insert_with(start).1).poll(cx));
            }
        })
        .await;
    }
}

impl Flows {
    /// Forgets a route if it has no job left, and gives its shares.
    fn forget_if_empty(&mut self, route: usize) -> Route {
        let Flow { shares, jobs, due, .. } = &self.all[route];
        let shares = shares.clone();
        if jobs.is_empty() {
            due.inspect(|&due| _ = self.due.remove(&(due, route)));
            self.by_route.remove(&numbers(&shares));
            shares.iter().for_each(|share| share.routes.borrow_mut().retain(|&key| key != route));
            self.all.remove(route);
        }
        shares
    }

    /// The shares that flows connect with `changed`. Those flows are left open.
    fn connected(&mut self, changed: &[Rc<Share>]) -> SmallVec<[Spare; 4]> {
        self.visits += 1;
        let (mut spares, mut to_visit) = (SmallVec::<[Spare; 4]>::new(), Route::from(changed));
        while let Some(share) = to_visit.pop() {
            if share.visit.replace(self.visits) == self.visits {
                continue;
            }
            let mut weight = Sum::default();
            for &route in share.routes.borrow().iter() {
                let flow = &mut self.all[route];
                weight = weight.plus(flow.weight.get());
                if std::mem::replace(&mut flow.visit, self.visits) != self.visits {
                    flow.is_open = true;
                    to_visit.extend(
                        flow.shares.iter().filter(|it| it.visit.get() != self.visits).cloned(),
                    );
                }
            }
            share.place.set(spares.len());
            let (rate, flows) = (share.rate.get(), share.routes.borrow().len());
            spares.push(Spare { share, rate, weight, flows });
        }
        spares
    }

    /// Progressive filling: all rates rise together, and each stops as one of its shares is used up.
    fn fill(&mut self, changed: &[Rc<Share>]) {
        let (mut spares, now) = (self.connected(changed), now());
        let entry = |(at, spare): (usize, &Spare)| Reverse((spare.level().to_bits(), at));
        let mut lowest = BinaryHeap::from_iter(spares.iter().enumerate().map(entry));
        while let Some(Reverse((level, at))) = lowest.pop() {
            if spares[at].flows == 0 {
                continue;
            } else if spares[at].level().to_bits() > level {
                // Others have taken less of it than was thought.
                lowest.push(entry((at, &spares[at])));
                continue;
            }
            let (share, rate) = (spares[at].share.clone(), spares[at].level());
            for &route in share.routes.borrow().iter() {
                let flow = &mut self.all[route];
                if !std::mem::take(&mut flow.is_open) {
                    continue;
                }
                flow.catch_up(now);
                flow.rate = rate;
                for share in &flow.shares {
                    let spare = &mut spares[share.place.get()];
                    spare.rate -= rate * flow.weight.get();
                    (spare.weight, spare.flows) =
                        (spare.weight.plus(-flow.weight.get()), spare.flows - 1);
                }
                let due = flow.next_due();
                std::mem::replace(&mut flow.due, due)
                    .inspect(|&old| _ = self.due.remove(&(old, route)));
                self.due.extend(due.map(|due| (due, route)));
            }
        }
        for Spare { share, rate: left, .. } in spares {
            let rate = share.rate.get();
            let used = if left <= rate * ROUNDING { rate } else { rate - left };
            share.instrument.set_level(Level::Amount, used);
        }
    }
}
