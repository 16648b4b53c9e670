//! The models in simu-des.
//!
//! Handles are borrowed rather than cloned, and a race is a `futures` `select`, since `any_of!`
//! boxes its arms. It has no queue of items, so `channel` uses a plain one and an event.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;
use std::rc::Rc;

use futures::future::{Either, select};
use simu::{EnvHandle, PriorityResource, Resource, SimEnv};

use super::Engine;
use super::kit::{Kit, Tally, leak};
use crate::meter::Meter;
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};
use crate::workload::{clinic, network, tandem};

pub(super) const ENGINE: Engine = Engine { name: "simu-des", peer: true, only: None, run };

type Env = &'static EnvHandle;

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(model, meter);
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
        Model::Network { stats: false, .. } => network::<false>(env, kit),
        Model::Network { stats: true, .. } => network::<true>(env, kit),
        Model::Clinic => clinic(env, kit),
        Model::ShortRuns(_) => return kit.replicate(|| tandem(kit)),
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

fn resources(kit: &Kit) -> Vec<Resource> {
    kit.stations.iter().map(|tally| Resource::new(tally.servers)).collect()
}

/// Waits for the guard of a request and holds it for `time`. Gives the length of the whole visit.
async fn visit<const STATS: bool>(
    env: &EnvHandle,
    tally: &Tally,
    request: impl Future,
    time: f64,
) -> f64 {
    let arrived = env.now();
    if STATS {
        tally.join_line(arrived);
    }
    let _server = request.await;
    if STATS {
        tally.seize(env.now(), arrived);
    }
    env.timeout(time).await;
    let now = env.now();
    if STATS {
        tally.release(now);
    }
    now - arrived
}

fn channel<const STATS: bool>(env: Env, kit: &'static Kit) {
    let (queue, idle) = leak((RefCell::new(VecDeque::new()), Cell::new(None)));
    let tally = &kit.stations[0];
    env.spawn(async move {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                let (trigger, arrival) = env.event();
                idle.set(Some(trigger));
                arrival.await;
                continue;
            };
            if STATS {
                tally.leave_line(env.now(), arrived);
            }
            env.timeout(kit.exp(SERVICE)).await;
            kit.meter.record(env.now() - arrived);
        }
    });
    env.spawn(async move {
        loop {
            env.timeout(kit.exp(CHANNEL.gap())).await;
            if STATS {
                tally.join_line(env.now());
            }
            queue.borrow_mut().push_back(env.now());
            if let Some(trigger) = idle.take() {
                trigger.fire();
            }
        }
    });
}

fn resource<const STATS: bool>(env: Env, kit: &'static Kit) {
    let (servers, tally) = (leak(Resource::new(RESOURCE.servers)), &kit.stations[0]);
    arrivals(env, kit, RESOURCE.gap(), move || async move {
        kit.meter.record(visit::<STATS>(env, tally, servers.request(), kit.exp(SERVICE)).await);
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

fn network<const STATS: bool>(env: Env, kit: &'static Kit) {
    let stations = leak(resources(kit));
    let routes = network::routes(stations.len());
    arrivals(env, kit, network::gap(stations.len()), move || async move {
        let mut next = kit.below(stations.len());
        while let Some(servers) = stations.get(next) {
            let tally = &kit.stations[next];
            kit.meter.record(visit::<STATS>(env, tally, servers.request(), kit.exp(SERVICE)).await);
            next = kit.below(routes);
        }
    });
}

/// The processes share one `Rc`, since leaking every run would cost more in fresh memory.
fn tandem(kit: &'static Kit) -> anyhow::Result<()> {
    let mut sim = SimEnv::with_seed(kit.meter.seed);
    let (env, shared) = (sim.handle(), Rc::new((sim.handle(), resources(kit))));
    let customer = move |first: usize| {
        let shared = shared.clone();
        async move {
            let (env, stations) = &*shared;
            for (servers, tally) in stations[first..].iter().zip(&kit.stations[first..]) {
                kit.meter
                    .record(visit::<true>(env, tally, servers.request(), kit.exp(SERVICE)).await);
            }
        }
    };
    sim.spawn(async move {
        kit.first_customers().for_each(|first| _ = env.spawn(customer(first)));
        loop {
            env.timeout(kit.exp(tandem::STATION.gap())).await;
            env.spawn(customer(0));
        }
    });
    sim.run_until(tandem::UNTIL);
    Ok(())
}

fn clinic(env: Env, kit: &'static Kit) {
    let [desk, beds] = leak([clinic::DESK.servers, clinic::BEDS].map(Resource::new));
    let (doctor, patients) = (leak(PriorityResource::new(1)), leak(kit.patients()));
    arrivals(env, kit, clinic::DESK.gap(), move || async move {
        let (arrived, patient) = (env.now(), patients());
        visit::<true>(env, &kit.stations[0], desk.request(), patient.registration).await;
        env.timeout(patient.forms).await;
        let request = doctor.request(patient.priority as u32);
        visit::<true>(env, &kit.stations[1], request, patient.treatment).await;
        visit::<true>(env, &kit.stations[2], beds.request(), patient.rest).await;
        kit.meter.record(env.now() - arrived);
    });
}
