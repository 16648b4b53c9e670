//! The models in simcore's async mode.
//!
//! It has no resource or signal, so a process is woken by an event. These go by `emit_ordered`,
//! which skips the heap, and where possible are of no size, which skips an allocation.
//!
//! Two faster ways are not compared. Callbacks have no processes. A future of one's own that stores
//! wakers, many times faster on `signal`, goes round simcore's events and is not in its docs.

use std::array;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures::future::{Either, select};
use serde::Serialize;
use simcore::async_mode::{EventFuture, EventKey};
use simcore::{Event, EventCancellationPolicy, Simulation, SimulationContext, StaticEventHandler};

use super::Engine;
use super::kit::{Kit, Tally, leak};
use crate::meter::Meter;
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};
use crate::workload::{clinic, network, tandem};

pub(super) const ENGINE: Engine = Engine { name: "simcore", peer: true, only: None, run };

type Context = &'static SimulationContext;

#[derive(Clone, Serialize)]
struct Wake;

#[derive(Clone, Serialize)]
struct Grant(EventKey);

/// A component must have a handler before it can spawn.
struct Handler;

impl StaticEventHandler for Handler {
    fn on(self: Rc<Self>, _: Event) {
        unreachable!("a process awaits every event");
    }
}

const COMPONENT: &str = "model";

fn simulation(seed: u64) -> (Simulation, SimulationContext) {
    let mut sim = Simulation::new(seed);
    let ctx = sim.create_context(COMPONENT);
    sim.add_static_handler(COMPONENT, Rc::new(Handler));
    sim.register_key_getter_for::<Grant>(|grant| grant.0);
    (sim, ctx)
}

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(model, meter);
    let (mut sim, ctx) = simulation(meter.seed);
    let ctx = leak(ctx);
    match model {
        Model::Channel { stats: false } => channel::<false>(ctx, kit),
        Model::Channel { stats: true } => channel::<true>(ctx, kit),
        Model::Resource { stats: false } => resource::<false>(ctx, kit),
        Model::Resource { stats: true } => resource::<true>(ctx, kit),
        Model::Renege => renege(ctx, kit),
        Model::Signal => signal(&mut sim, ctx, meter),
        Model::Hold { processes } => hold(ctx, kit, processes),
        Model::Network { stats: false, .. } => network::<false>(ctx, kit),
        Model::Network { stats: true, .. } => network::<true>(ctx, kit),
        Model::Clinic => clinic(ctx, kit),
        Model::ShortRuns(_) => return kit.replicate(|| tandem(kit)),
    }
    kit.drive(|until| _ = sim.step_until_time(until));
    Ok(())
}

/// Starts a stream of customers, and gives each a key of its own.
fn arrivals<F>(
    ctx: Context,
    kit: &'static Kit,
    gap: f64,
    customer: impl Fn(EventKey) -> F + 'static,
) where
    F: Future<Output = ()> + 'static,
{
    ctx.spawn(async move {
        for key in 0.. {
            ctx.sleep(kit.exp(gap)).await;
            ctx.spawn(customer(key));
        }
    });
}

struct Servers<const STATS: bool, const PRIORITIES: usize = 1> {
    free: Cell<usize>,
    lines: [RefCell<VecDeque<EventKey>>; PRIORITIES],
    tally: &'static Tally,
}

impl<const STATS: bool, const PRIORITIES: usize> Servers<STATS, PRIORITIES> {
    fn new(tally: &'static Tally) -> Self {
        Self {
            free: Cell::new(tally.servers),
            lines: array::from_fn(|_| RefCell::default()),
            tally,
        }
    }

    /// Takes a free server, or else joins the line and gives the grant to wait for.
    fn seize(
        &self,
        ctx: &SimulationContext,
        key: EventKey,
        priority: usize,
    ) -> Option<EventFuture<Grant>> {
        if let Some(free) = self.free.get().checked_sub(1) {
            self.free.set(free);
            return None;
        }
        self.lines[priority].borrow_mut().push_back(key);
        Some(ctx.recv_event_by_key(key))
    }

    fn release(&self, ctx: &SimulationContext) {
        match self.lines.iter().find_map(|line| line.borrow_mut().pop_front()) {
            Some(key) => _ = ctx.emit_ordered_self_now(Grant(key)),
            None => self.free.update(|free| free + 1),
        }
    }

    /// Waits for a server and holds it for `time`. Gives the length of the whole visit.
    async fn visit(
        &self,
        ctx: &SimulationContext,
        key: EventKey,
        priority: usize,
        time: f64,
    ) -> f64 {
        let arrived = ctx.time();
        if STATS {
            self.tally.join_line(arrived);
        }
        if let Some(grant) = self.seize(ctx, key, priority) {
            grant.await;
        }
        if STATS {
            self.tally.seize(ctx.time(), arrived);
        }
        ctx.sleep(time).await;
        self.release(ctx);
        let now = ctx.time();
        if STATS {
            self.tally.release(now);
        }
        now - arrived
    }
}

/// A plain queue and an event for the idle server, since `UnboundedQueue` allocates on every take.
fn channel<const STATS: bool>(ctx: Context, kit: &'static Kit) {
    let (queue, idle) = leak((RefCell::new(VecDeque::new()), Cell::new(false)));
    let tally = &kit.stations[0];
    ctx.spawn(async move {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                idle.set(true);
                ctx.recv_event::<Wake>().await;
                continue;
            };
            if STATS {
                tally.leave_line(ctx.time(), arrived);
            }
            ctx.sleep(kit.exp(SERVICE)).await;
            kit.meter.record(ctx.time() - arrived);
        }
    });
    ctx.spawn(async move {
        loop {
            ctx.sleep(kit.exp(CHANNEL.gap())).await;
            if STATS {
                tally.join_line(ctx.time());
            }
            queue.borrow_mut().push_back(ctx.time());
            if idle.take() {
                ctx.emit_ordered_self_now(Wake);
            }
        }
    });
}

fn resource<const STATS: bool>(ctx: Context, kit: &'static Kit) {
    let servers = leak(Servers::<STATS>::new(&kit.stations[0]));
    arrivals(ctx, kit, RESOURCE.gap(), move |key| async move {
        kit.meter.record(servers.visit(ctx, key, 0, kit.exp(SERVICE)).await);
    });
}

fn renege(ctx: Context, kit: &'static Kit) {
    let servers = leak(Servers::<false>::new(&kit.stations[0]));
    arrivals(ctx, kit, RENEGE.gap(), move |key| async move {
        let arrived = ctx.time();
        if let Some(grant) = servers.seize(ctx, key, 0)
            && let Either::Right(_) = select(grant, ctx.sleep(kit.exp(PATIENCE))).await
        {
            servers.lines[0].borrow_mut().retain(|&waiting| waiting != key);
        } else {
            ctx.sleep(kit.exp(SERVICE)).await;
            servers.release(ctx);
        }
        kit.meter.record(ctx.time() - arrived);
    });
}

/// Each waiter is a component, so that its event needs no key.
fn signal(sim: &mut Simulation, ctx: Context, meter: &'static Meter) {
    let mut waiters = Vec::new();
    for number in 0..WAITERS {
        let waiter = sim.create_context(format!("waiter {number}"));
        waiters.push(waiter.id());
        sim.spawn(async move {
            loop {
                waiter.recv_event::<Wake>().await;
                meter.count();
            }
        });
    }
    ctx.spawn(async move {
        loop {
            ctx.sleep(1.0).await;
            for &waiter in &waiters {
                ctx.emit_ordered_now(Wake, waiter);
            }
        }
    });
}

fn hold(ctx: Context, kit: &'static Kit, processes: usize) {
    for _ in 0..processes {
        ctx.spawn(async move {
            loop {
                ctx.sleep(kit.exp(SERVICE)).await;
                kit.meter.count();
            }
        });
    }
}

fn network<const STATS: bool>(ctx: Context, kit: &'static Kit) {
    let stations = leak(Vec::from_iter(kit.stations.iter().map(Servers::<STATS>::new)));
    let routes = network::routes(stations.len());
    arrivals(ctx, kit, network::gap(stations.len()), move |key| async move {
        let mut next = kit.below(stations.len());
        while let Some(servers) = stations.get(next) {
            kit.meter.record(servers.visit(ctx, key, 0, kit.exp(SERVICE)).await);
            next = kit.below(routes);
        }
    });
}

/// The processes share one `Rc`, since leaking every run would cost more in fresh memory.
fn tandem(kit: &'static Kit) -> anyhow::Result<()> {
    let (mut sim, ctx) = simulation(kit.meter.seed);
    let shared = Rc::new((ctx, Vec::from_iter(kit.stations.iter().map(Servers::<true>::new))));
    let source = shared.clone();
    let mut key = 0;
    let mut start = move |first: usize| {
        key += 1;
        let own = shared.clone();
        shared.0.spawn(async move {
            let (ctx, stations) = &*own;
            for servers in &stations[first..] {
                kit.meter.record(servers.visit(ctx, key, 0, kit.exp(SERVICE)).await);
            }
        });
    };
    sim.spawn(async move {
        kit.first_customers().for_each(&mut start);
        loop {
            source.0.sleep(kit.exp(tandem::STATION.gap())).await;
            start(0);
        }
    });
    sim.step_until_time(tandem::UNTIL);
    // This drops the waiting processes, which would otherwise keep the simulation alive.
    sim.remove_handler(COMPONENT, EventCancellationPolicy::None);
    Ok(())
}

fn clinic(ctx: Context, kit: &'static Kit) {
    let [desk, beds] = leak([0, 2].map(|at| Servers::<true>::new(&kit.stations[at])));
    let doctor = leak(Servers::<true, { clinic::PRIORITIES }>::new(&kit.stations[1]));
    let patients = leak(kit.patients());
    arrivals(ctx, kit, clinic::DESK.gap(), move |key| async move {
        let (arrived, patient) = (ctx.time(), patients());
        desk.visit(ctx, key, 0, patient.registration).await;
        ctx.sleep(patient.forms).await;
        doctor.visit(ctx, key, patient.priority, patient.treatment).await;
        beds.visit(ctx, key, 0, patient.rest).await;
        kit.meter.record(ctx.time() - arrived);
    });
}
