//! The models in odem-rs.
//!
//! Processes are `Job`s, which are lighter than its agents, and come from a `Pool` that recycles
//! them. Its `Facility` has one unit only, so several servers are a counter and a `Chain`. A
//! `Chain` has no priorities, so there is one for each.

use std::array;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;

use odem_rs::prelude::{Job, Pool, Sim, Simulator, sleep, waker};
use odem_rs::sync::chain::Chain;
use odem_rs::sync::fork::ForkExt;

use super::Engine;
use super::kit::{Kit, Tally};
use crate::meter::Meter;
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};
use crate::workload::{clinic, network, tandem};

pub(super) const ENGINE: Engine = Engine { name: "odem-rs", peer: true, only: None, run };

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(model, meter);
    let simulator = Simulator::new(());
    Ok(match model {
        Model::Channel { stats: false } => simulator.run(async |s| channel::<false>(s, kit).await),
        Model::Channel { stats: true } => simulator.run(async |s| channel::<true>(s, kit).await),
        Model::Resource { stats: false } => {
            simulator.run(async |s| resource::<false>(s, kit).await)
        }
        Model::Resource { stats: true } => simulator.run(async |s| resource::<true>(s, kit).await),
        Model::Renege => simulator.run(async |s| renege(s, kit).await),
        Model::Signal => simulator.run(async |s| signal(s, kit).await),
        Model::Hold { processes } => simulator.run(async |s| hold(s, kit, processes).await),
        Model::Network { stats: false, .. } => {
            simulator.run(async |s| network::<false>(s, kit).await)
        }
        Model::Network { stats: true, .. } => {
            simulator.run(async |s| network::<true>(s, kit).await)
        }
        Model::Clinic => simulator.run(async |s| clinic(s, kit).await),
        Model::ShortRuns(_) => {
            return kit.replicate(|| Ok(simulator.run(async |s| tandem(s, kit).await)?));
        }
    }?)
}

/// The run ends with its root job, which waits here.
async fn measure(sim: &Sim, kit: &Kit) {
    sim.advance(kit.meter.warm_up).await;
    kit.start();
    sim.advance(kit.meter.length).await;
    kit.stop();
}

/// Measures a stream of customers, each a pooled job.
async fn arrivals<F: Future<Output = ()>>(
    sim: &Sim,
    kit: &Kit,
    gap: f64,
    customer: impl Fn() -> F,
) {
    let source = pin!(Job::new(async {
        let pool = pin!(Pool::dynamic());
        loop {
            sim.advance(kit.exp(gap)).await;
            pool.activate(sim, Job::new(customer()));
        }
    }));
    sim.activate(source);
    measure(sim, kit).await;
}

struct Servers<'a, const STATS: bool, const PRIORITIES: usize = 1> {
    free: Cell<usize>,
    lines: [Chain; PRIORITIES],
    tally: &'a Tally,
}

impl<'a, const STATS: bool, const PRIORITIES: usize> Servers<'a, STATS, PRIORITIES> {
    fn new(tally: &'a Tally) -> Self {
        Self { free: Cell::new(tally.servers), lines: array::from_fn(|_| Chain::new()), tally }
    }

    fn try_seize(&self) -> bool {
        self.free.get().checked_sub(1).map(|free| self.free.set(free)).is_some()
    }

    /// Hands the server straight to the first in line.
    fn release(&self) {
        match self.lines.iter().find(|line| !line.is_empty()) {
            Some(line) => line.notify_one(),
            None => self.free.update(|free| free + 1),
        }
    }

    fn tally(&self) -> Option<&Tally> {
        STATS.then_some(self.tally)
    }
}

/// Waits for a server and holds it for a time. Gives the length of the whole visit.
///
/// As an `async fn` this would cost the fastest peer 5% more instructions.
macro_rules! visit {
    ($sim:ident, $servers:ident, $priority:expr, $time:expr) => {{
        let arrived = $sim.now();
        if let Some(tally) = $servers.tally() {
            tally.join_line(arrived);
        }
        if !$servers.try_seize() {
            $servers.lines[$priority].fifo().await;
        }
        if let Some(tally) = $servers.tally() {
            tally.seize($sim.now(), arrived);
        }
        $sim.advance($time).await;
        $servers.release();
        let now = $sim.now();
        if let Some(tally) = $servers.tally() {
            tally.release(now);
        }
        now - arrived
    }};
}

/// A queue and a stored waker, as in its own M/M/1 example. That is faster than its `Channel`.
async fn channel<const STATS: bool>(sim: &Sim, kit: &Kit) {
    let queue = RefCell::new(VecDeque::new());
    let (idle, tally) = (Cell::new(None), &kit.stations[0]);
    let server = pin!(Job::new(async {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                idle.set(Some(waker().await));
                sleep().await;
                continue;
            };
            if STATS {
                tally.leave_line(sim.now(), arrived);
            }
            sim.advance(kit.exp(SERVICE)).await;
            kit.meter.record(sim.now() - arrived);
        }
    }));
    let source = pin!(Job::new(async {
        loop {
            sim.advance(kit.exp(CHANNEL.gap())).await;
            if STATS {
                tally.join_line(sim.now());
            }
            queue.borrow_mut().push_back(sim.now());
            if let Some(server) = idle.take() {
                server.wake();
            }
        }
    }));
    sim.activate(server);
    sim.activate(source);
    measure(sim, kit).await;
    // A waker must not outlive its job.
    idle.take();
}

async fn resource<const STATS: bool>(sim: &Sim, kit: &Kit) {
    let servers = &Servers::<STATS>::new(&kit.stations[0]);
    let customer = || async move {
        let time = visit!(sim, servers, 0, kit.exp(SERVICE));
        kit.meter.record(time);
    };
    arrivals(sim, kit, RESOURCE.gap(), customer).await;
}

async fn renege(sim: &Sim, kit: &Kit) {
    let servers = &Servers::<false>::new(&kit.stations[0]);
    let customer = || async move {
        let arrived = sim.now();
        let turn = async {
            servers.lines[0].fifo().await;
            true
        };
        let patience = async {
            sim.advance(kit.exp(PATIENCE)).await;
            false
        };
        if servers.try_seize() || sim.fork(turn).or(patience).await {
            sim.advance(kit.exp(SERVICE)).await;
            servers.release();
        }
        kit.meter.record(sim.now() - arrived);
    };
    arrivals(sim, kit, RENEGE.gap(), customer).await;
}

async fn signal(sim: &Sim, kit: &Kit) {
    let (chain, meter) = (&Chain::new(), kit.meter);
    let pool = pin!(Pool::with_capacity(WAITERS));
    for _ in 0..WAITERS {
        let waiter = async move {
            loop {
                chain.fifo().await;
                meter.count();
            }
        };
        pool.activate(sim, Job::new(waiter));
    }
    let ticker = pin!(Job::new(async {
        loop {
            sim.advance(1.0).await;
            chain.notify_all();
        }
    }));
    sim.activate(ticker);
    measure(sim, kit).await;
}

async fn hold(sim: &Sim, kit: &Kit, processes: usize) {
    let pool = pin!(Pool::with_capacity(processes));
    for _ in 0..processes {
        let process = async move {
            loop {
                sim.advance(kit.exp(SERVICE)).await;
                kit.meter.count();
            }
        };
        pool.activate(sim, Job::new(process));
    }
    measure(sim, kit).await;
}

async fn network<const STATS: bool>(sim: &Sim, kit: &Kit) {
    let stations = &Vec::from_iter(kit.stations.iter().map(Servers::<STATS>::new));
    let routes = network::routes(stations.len());
    let customer = || async move {
        let mut next = kit.below(stations.len());
        while let Some(servers) = stations.get(next) {
            let time = visit!(sim, servers, 0, kit.exp(SERVICE));
            kit.meter.record(time);
            next = kit.below(routes);
        }
    };
    arrivals(sim, kit, network::gap(stations.len()), customer).await;
}

async fn tandem(sim: &Sim, kit: &Kit) {
    let stations = &Vec::from_iter(kit.stations.iter().map(Servers::<true>::new));
    let customer = |first: usize| async move {
        for servers in &stations[first..] {
            let time = visit!(sim, servers, 0, kit.exp(SERVICE));
            kit.meter.record(time);
        }
    };
    let source = pin!(Job::new(async {
        let pool = pin!(Pool::dynamic());
        for first in kit.first_customers() {
            pool.activate(sim, Job::new(customer(first)));
        }
        loop {
            sim.advance(kit.exp(tandem::STATION.gap())).await;
            pool.activate(sim, Job::new(customer(0)));
        }
    }));
    sim.activate(source);
    sim.advance(tandem::UNTIL).await;
}

async fn clinic(sim: &Sim, kit: &Kit) {
    let [desk, beds] = &[0, 2].map(|at| Servers::<true>::new(&kit.stations[at]));
    let doctor = &Servers::<true, { clinic::PRIORITIES }>::new(&kit.stations[1]);
    let patients = &kit.patients();
    let patient = || async move {
        let (arrived, patient) = (sim.now(), patients());
        _ = visit!(sim, desk, 0, patient.registration);
        sim.advance(patient.forms).await;
        _ = visit!(sim, doctor, patient.priority, patient.treatment);
        _ = visit!(sim, beds, 0, patient.rest);
        kit.meter.record(sim.now() - arrived);
    };
    arrivals(sim, kit, clinic::DESK.gap(), patient).await;
}
