//! The models in dwell, on its prelude alone. The `-stats` workloads keep its default statistics.

use dwell::prelude::*;

use super::Engine;
use crate::meter::{Means, Meter};
use crate::workload::network::{GAP, ROUTES, STATION, STATIONS};
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, SERVICE, WAITERS};

pub(super) const ENGINE: Engine = Engine { name: "dwell", peer: false, only: None, run };

fn run(model: Model, meter: &'static Meter) -> anyhow::Result<()> {
    // The outputs that hold the mean wait and the mean queue length.
    let outputs = match model {
        Model::Channel { stats: true } => Some(("line.stay.mean", "line.length.mean")),
        Model::Resource { stats: true } => Some(("servers.wait.mean", "servers.queue.mean")),
        _ => None,
    };
    let simulation = Simulation::new().seed(meter.seed).statistics(outputs.is_some());
    let mut running = simulation.warm_up(meter.warm_up).until(meter.end()).start(async {
        match model {
            Model::Channel { .. } => channel(meter),
            Model::Resource { .. } => resource(meter),
            Model::Renege => renege(meter),
            Model::Signal => signal(meter),
            Model::Hold { processes } => hold(meter, processes),
            Model::Network => network(meter),
        }
    })?;
    running.run_until(meter.warm_up)?;
    meter.start();
    running.run_until(meter.end())?;
    meter.stop();
    let report = running.finish()?;
    meter.set_means(outputs.and_then(|(wait, queue)| {
        Some(Means { wait: report.get(wait)?, queue: report.get(queue)? })
    }));
    Ok(())
}

fn service() -> Random {
    Random::new("service", Exponential::mean(SERVICE))
}

fn arrivals(gap: f64, customer: impl AsyncFn() + 'static) {
    Arrivals::gaps("customers", Exponential::mean(gap)).spawn(customer);
}

fn channel(meter: &'static Meter) {
    let line = BlockingQueue::unbounded("line");
    let (entrance, service) = (line.clone(), service());
    let gaps = Random::new("gaps", Exponential::mean(CHANNEL.gap()));
    spawn(async move {
        loop {
            let arrived = line.recv().await;
            delay(&service).await;
            meter.record(now() - arrived);
        }
    });
    spawn(async move {
        loop {
            delay(&gaps).await;
            entrance.send(now()).await;
        }
    });
}

fn resource(meter: &'static Meter) {
    let (servers, service) = (Resource::new("servers", RESOURCE.servers), service());
    arrivals(RESOURCE.gap(), async move || {
        let arrived = now();
        servers.serve(&service).await;
        meter.record(now() - arrived);
    });
}

fn renege(meter: &'static Meter) {
    let (servers, service) = (Resource::new("servers", RENEGE.servers), service());
    let patience = Random::new("patience", Exponential::mean(PATIENCE));
    arrivals(RENEGE.gap(), async move || {
        let arrived = now();
        if let Ok(_server) = timeout(&patience, servers.seize()).await {
            delay(&service).await;
        }
        meter.record(now() - arrived);
    });
}

fn signal(meter: &'static Meter) {
    let signal = Signal::new("signal");
    for _ in 0..WAITERS {
        let signal = signal.clone();
        spawn(async move {
            loop {
                signal.wait().await;
                meter.count();
            }
        });
    }
    spawn(async move {
        loop {
            delay(1.0).await;
            signal.signal_all();
        }
    });
}

fn hold(meter: &'static Meter, processes: usize) {
    let time = service();
    for _ in 0..processes {
        let time = time.clone();
        spawn(async move {
            loop {
                delay(&time).await;
                meter.count();
            }
        });
    }
}

fn network(meter: &'static Meter) {
    let station = |number| Resource::new(format!("station {number}"), STATION.servers);
    let (stations, service) = (Vec::from_iter((0..STATIONS).map(station)), service());
    let first = Random::new("first", UniformInt::new(0, STATIONS - 1));
    let route = Random::new("route", UniformInt::new(0, ROUTES - 1));
    arrivals(GAP, async move || {
        let mut next = first.draw();
        while let Some(servers) = stations.get(next) {
            let arrived = now();
            servers.serve(&service).await;
            meter.record(now() - arrived);
            next = route.draw();
        }
    });
}
