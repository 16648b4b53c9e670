//! The models in odem-rs.
//!
//! Processes are `Job`s, which are lighter than its agents, and come from a `Pool` that recycles
//! them. Its `Facility` has one unit only, so several servers are a counter and a `Chain`.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;

use odem_rs::prelude::{Job, Pool, Sim, Simulator, sleep, waker};
use odem_rs::sync::chain::Chain;
use odem_rs::sync::fork::ForkExt;

use super::Engine;
use super::kit::Kit;
use crate::meter::Meter;
use crate::workload::network::{GAP, ROUTES, STATION, STATIONS};
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};

pub(super) const ENGINE: Engine = Engine { name: "odem-rs", peer: true, only: None, run };

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(meter);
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
        Model::Network => simulator.run(async |s| network(s, kit).await),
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

struct Servers {
    free: Cell<usize>,
    line: Chain,
}

impl Servers {
    fn new(count: usize) -> Self {
        Self { free: Cell::new(count), line: Chain::new() }
    }

    fn try_seize(&self) -> bool {
        self.free.get().checked_sub(1).map(|free| self.free.set(free)).is_some()
    }

    /// Hands the server straight to the first in line.
    fn release(&self) {
        if self.line.is_empty() {
            self.free.update(|free| free + 1);
        } else {
            self.line.notify_one();
        }
    }
}

/// A queue and a stored waker, as in its own M/M/1 example. That is faster than its `Channel`.
async fn channel<const STATS: bool>(sim: &Sim, kit: &Kit) {
    let queue = RefCell::new(VecDeque::new());
    let idle = Cell::new(None);
    let server = pin!(Job::new(async {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                idle.set(Some(waker().await));
                sleep().await;
                continue;
            };
            if STATS {
                kit.leave_line(sim.now(), arrived);
            }
            sim.advance(kit.exp(SERVICE)).await;
            kit.meter.record(sim.now() - arrived);
        }
    }));
    let source = pin!(Job::new(async {
        loop {
            sim.advance(kit.exp(CHANNEL.gap())).await;
            if STATS {
                kit.join_line(sim.now());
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
    let servers = &Servers::new(RESOURCE.servers);
    let customer = || async move {
        let arrived = sim.now();
        if STATS {
            kit.join_line(arrived);
        }
        if !servers.try_seize() {
            servers.line.fifo().await;
        }
        if STATS {
            kit.leave_line(sim.now(), arrived);
        }
        sim.advance(kit.exp(SERVICE)).await;
        servers.release();
        kit.meter.record(sim.now() - arrived);
    };
    arrivals(sim, kit, RESOURCE.gap(), customer).await;
}

async fn renege(sim: &Sim, kit: &Kit) {
    let servers = &Servers::new(RENEGE.servers);
    let customer = || async move {
        let arrived = sim.now();
        let turn = async {
            servers.line.fifo().await;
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

async fn network(sim: &Sim, kit: &Kit) {
    let stations = &Vec::from_iter((0..STATIONS).map(|_| Servers::new(STATION.servers)));
    let customer = || async move {
        let mut next = kit.below(STATIONS);
        while let Some(servers) = stations.get(next) {
            let arrived = sim.now();
            if !servers.try_seize() {
                servers.line.fifo().await;
            }
            sim.advance(kit.exp(SERVICE)).await;
            servers.release();
            kit.meter.record(sim.now() - arrived);
            next = kit.below(ROUTES);
        }
    };
    arrivals(sim, kit, GAP, customer).await;
}
