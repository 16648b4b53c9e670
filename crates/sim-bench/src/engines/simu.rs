//! The models in simu-des.
//!
//! Handles are borrowed rather than cloned, and a race is a `futures` `select`, since `any_of!`
//! boxes its arms. It has no queue of items, so `channel` uses a plain one and an event.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;

use futures::future::{Either, select};
use simu::{EnvHandle, Resource, SimEnv};

use super::Engine;
use super::kit::{Kit, leak};
use crate::meter::Meter;
use crate::workload::network::{GAP, ROUTES, STATION, STATIONS};
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};

pub(super) const ENGINE: Engine = Engine { name: "simu-des", peer: true, only: None, run };

type Env = &'static EnvHandle;

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(meter);
    let mut sim = SimEnv::with_seed(meter.seed);
    let env = leak(sim.handle());
    match model {
        Model::Channel { stats: false } => channel::<false>(env, kit),
        Model::Channel { stats: true } => channel::<true>(env, kit),
        Model::Resource { stats: false } => resource::<false>(env, kit),
        Model::Resource { stats: true } => resource::<true>(env, kit),
        Model::Renege => renege(env, kit),
        Model::Signal => signal(env, meter),
        Model::Hold { processes } => hold(env, kit, processes),
        Model::Network => network(env, kit),
    }
    kit.drive(|until| sim.run_until(until));
    Ok(())
}

fn arrivals<F>(env: Env, kit: &'static Kit, gap: f64, customer: impl Fn() -> F + 'static)
where
    F: Future<Output = ()> + 'static,
{
    env.spawn(async move {
        loop {
            env.timeout(kit.exp(gap)).await;
            env.spawn(customer());
        }
    });
}

fn channel<const STATS: bool>(env: Env, kit: &'static Kit) {
    let (queue, idle) = leak((RefCell::new(VecDeque::new()), Cell::new(None)));
    env.spawn(async move {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                let (trigger, arrival) = env.event();
                idle.set(Some(trigger));
                arrival.await;
                continue;
            };
            if STATS {
                kit.leave_line(env.now(), arrived);
            }
            env.timeout(kit.exp(SERVICE)).await;
            kit.meter.record(env.now() - arrived);
        }
    });
    env.spawn(async move {
        loop {
            env.timeout(kit.exp(CHANNEL.gap())).await;
            if STATS {
                kit.join_line(env.now());
            }
            queue.borrow_mut().push_back(env.now());
            if let Some(trigger) = idle.take() {
                trigger.fire();
            }
        }
    });
}

fn resource<const STATS: bool>(env: Env, kit: &'static Kit) {
    let servers = leak(Resource::new(RESOURCE.servers));
    arrivals(env, kit, RESOURCE.gap(), move || async move {
        let arrived = env.now();
        if STATS {
            kit.join_line(arrived);
        }
        let _server = servers.request().await;
        if STATS {
            kit.leave_line(env.now(), arrived);
        }
        env.timeout(kit.exp(SERVICE)).await;
        kit.meter.record(env.now() - arrived);
    });
}

fn renege(env: Env, kit: &'static Kit) {
    let servers = leak(Resource::new(RENEGE.servers));
    arrivals(env, kit, RENEGE.gap(), move || async move {
        let arrived = env.now();
        // Drawn only if the request has to wait.
        let patience = pin!(async { env.timeout(kit.exp(PATIENCE)).await });
        if let Either::Left((_server, _)) = select(servers.request(), patience).await {
            env.timeout(kit.exp(SERVICE)).await;
        }
        kit.meter.record(env.now() - arrived);
    });
}

/// An event fires once, so each signal has new ones. Each waiter has its own, because an event
/// searches all its waiters whenever one joins.
fn signal(env: Env, meter: &'static Meter) {
    let triggers = leak(RefCell::new(Vec::new()));
    for _ in 0..WAITERS {
        env.spawn(async move {
            loop {
                let (trigger, signal) = env.event();
                triggers.borrow_mut().push(trigger);
                signal.await;
                meter.count();
            }
        });
    }
    env.spawn(async move {
        loop {
            env.timeout(1.0).await;
            triggers.borrow_mut().drain(..).for_each(|trigger| trigger.fire());
        }
    });
}

fn hold(env: Env, kit: &'static Kit, processes: usize) {
    for _ in 0..processes {
        env.spawn(async move {
            loop {
                env.timeout(kit.exp(SERVICE)).await;
                kit.meter.count();
            }
        });
    }
}

fn network(env: Env, kit: &'static Kit) {
    let stations = leak(Vec::from_iter((0..STATIONS).map(|_| Resource::new(STATION.servers))));
    arrivals(env, kit, GAP, move || async move {
        let mut next = kit.below(STATIONS);
        while let Some(servers) = stations.get(next) {
            let arrived = env.now();
            let _server = servers.request().await;
            env.timeout(kit.exp(SERVICE)).await;
            kit.meter.record(env.now() - arrived);
            next = kit.below(ROUTES);
        }
    });
}
