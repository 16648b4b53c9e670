//! The models in simcore's async mode.
//!
//! It has no resource or signal, so a process is woken by an event. These go by `emit_ordered`,
//! which skips the heap, and where possible are of no size, which skips an allocation.
//!
//! Two faster ways are not compared. Callbacks have no processes. A future of one's own that stores
//! wakers, many times faster on `signal`, goes round simcore's events and is not in its docs.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use futures::future::{Either, select};
use serde::Serialize;
use simcore::async_mode::{EventFuture, EventKey};
use simcore::{Event, Simulation, SimulationContext, StaticEventHandler};

use super::Engine;
use super::kit::{Kit, leak};
use crate::meter::Meter;
use crate::workload::network::{GAP, ROUTES, STATION, STATIONS};
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};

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

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    let kit = Kit::new(meter);
    let mut sim = Simulation::new(meter.seed);
    let ctx = leak(sim.create_context("model"));
    sim.add_static_handler("model", Rc::new(Handler));
    sim.register_key_getter_for::<Grant>(|grant| grant.0);
    match model {
        Model::Channel { stats: false } => channel::<false>(ctx, kit),
        Model::Channel { stats: true } => channel::<true>(ctx, kit),
        Model::Resource { stats: false } => resource::<false>(ctx, kit),
        Model::Resource { stats: true } => resource::<true>(ctx, kit),
        Model::Renege => renege(ctx, kit),
        Model::Signal => signal(&mut sim, ctx, meter),
        Model::Hold { processes } => hold(ctx, kit, processes),
        Model::Network => network(ctx, kit),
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

struct Servers {
    free: Cell<usize>,
    line: RefCell<VecDeque<EventKey>>,
}

impl Servers {
    fn new(count: usize) -> Self {
        Self { free: Cell::new(count), line: RefCell::default() }
    }

    /// Takes a free server, or else joins the line and gives the grant to wait for.
    fn seize(&self, ctx: Context, key: EventKey) -> Option<EventFuture<Grant>> {
        if let Some(free) = self.free.get().checked_sub(1) {
            self.free.set(free);
            return None;
        }
        self.line.borrow_mut().push_back(key);
        Some(ctx.recv_event_by_key(key))
    }

    fn release(&self, ctx: Context) {
        match self.line.borrow_mut().pop_front() {
            Some(key) => _ = ctx.emit_ordered_self_now(Grant(key)),
            None => self.free.update(|free| free + 1),
        }
    }
}

/// A plain queue and an event for the idle server, since `UnboundedQueue` allocates on every take.
fn channel<const STATS: bool>(ctx: Context, kit: &'static Kit) {
    let (queue, idle) = leak((RefCell::new(VecDeque::new()), Cell::new(false)));
    ctx.spawn(async move {
        loop {
            let Some(arrived) = queue.borrow_mut().pop_front() else {
                idle.set(true);
                ctx.recv_event::<Wake>().await;
                continue;
            };
            if STATS {
                kit.leave_line(ctx.time(), arrived);
            }
            ctx.sleep(kit.exp(SERVICE)).await;
            kit.meter.record(ctx.time() - arrived);
        }
    });
    ctx.spawn(async move {
        loop {
            ctx.sleep(kit.exp(CHANNEL.gap())).await;
            if STATS {
                kit.join_line(ctx.time());
            }
            queue.borrow_mut().push_back(ctx.time());
            if idle.take() {
                ctx.emit_ordered_self_now(Wake);
            }
        }
    });
}

fn resource<const STATS: bool>(ctx: Context, kit: &'static Kit) {
    let servers = leak(Servers::new(RESOURCE.servers));
    arrivals(ctx, kit, RESOURCE.gap(), move |key| async move {
        let arrived = ctx.time();
        if STATS {
            kit.join_line(arrived);
        }
        if let Some(grant) = servers.seize(ctx, key) {
            grant.await;
        }
        if STATS {
            kit.leave_line(ctx.time(), arrived);
        }
        ctx.sleep(kit.exp(SERVICE)).await;
        servers.release(ctx);
        kit.meter.record(ctx.time() - arrived);
    });
}

fn renege(ctx: Context, kit: &'static Kit) {
    let servers = leak(Servers::new(RENEGE.servers));
    arrivals(ctx, kit, RENEGE.gap(), move |key| async move {
        let arrived = ctx.time();
        if let Some(grant) = servers.seize(ctx, key)
            && let Either::Right(_) = select(grant, ctx.sleep(kit.exp(PATIENCE))).await
        {
            servers.line.borrow_mut().retain(|&waiting| waiting != key);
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

fn network(ctx: Context, kit: &'static Kit) {
    let stations = leak(Vec::from_iter((0..STATIONS).map(|_| Servers::new(STATION.servers))));
    arrivals(ctx, kit, GAP, move |key| async move {
        let mut next = kit.below(STATIONS);
        while let Some(servers) = stations.get(next) {
            let arrived = ctx.time();
            if let Some(grant) = servers.seize(ctx, key) {
                grant.await;
            }
            ctx.sleep(kit.exp(SERVICE)).await;
            servers.release(ctx);
            kit.meter.record(ctx.time() - arrived);
            next = kit.below(ROUTES);
        }
    });
}
