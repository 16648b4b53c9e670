//! The models in dwell, on its prelude alone. With statistics, it keeps all its default ones.

use std::hint::black_box;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, ensure};
use dwell::prelude::*;

use super::Engine;
use crate::meter::{Means, Meter};
use crate::workload::{CHANNEL, Model, PATIENCE, RENEGE, RESOURCE, Readout, SERVICE, WAITERS};
use crate::workload::{clinic, network, tandem};

pub(super) const ENGINE: Engine = Engine { name: "dwell", peer: false, only: None, run };

fn run(model: Model, meter: &'static Meter) -> Result<()> {
    match model {
        Model::Channel { .. } => long_run(model, meter, channel),
        Model::Resource { .. } => long_run(model, meter, resource),
        Model::Renege => long_run(model, meter, renege),
        Model::Signal => long_run(model, meter, signal),
        Model::Hold { processes } => long_run(model, meter, move |meter| hold(meter, processes)),
        Model::Network { .. } => long_run(model, meter, move |meter| network(meter, model)),
        Model::Clinic => long_run(model, meter, clinic),
        Model::ShortRuns(readout) => short_runs(readout, meter),
    }
}

fn long_run(
    model: Model,
    meter: &'static Meter,
    build: impl FnOnce(&'static Meter) + 'static,
) -> Result<()> {
    let simulation = Simulation::new().seed(meter.seed).statistics(model.has_statistics());
    let simulation = simulation.warm_up(meter.warm_up).until(meter.end());
    let mut running = simulation.start(async move { build(meter) })?;
    running.run_until(meter.warm_up)?;
    meter.start();
    running.run_until(meter.end())?;
    meter.stop();
    let report = running.finish()?;
    meter.set_means(&match model {
        Model::Channel { .. } => {
            let get = |output| report.get(output).unwrap_or(f64::NAN);
            let (wait, queue) = (get("line.stay.mean"), get("line.length.mean"));
            vec![Means { wait, queue, ..Means::UNREAD }]
        }
        _ => means(model, |output| report.get(output)),
    });
    Ok(())
}

fn short_runs(readout: Readout, meter: &'static Meter) -> Result<()> {
    let model = Model::ShortRuns(readout);
    let simulation = move || Simulation::new().seed(meter.seed).until(tandem::UNTIL);
    let study = || {
        let study = Study::new(async move |()| tandem(meter, model).await, ());
        study.simulation(move |_| simulation()).replications(meter.replications()).threads(1)
    };
    meter.start();
    meter.set_means(&match readout {
        Readout::OneMean => {
            // The stations take turns, so that the check covers them all.
            let outputs = (0..tandem::STATIONS).map(|at| format!("{}.queue.mean", name(at)));
            let outputs = Vec::from_iter(outputs);
            let mut means = Vec::new();
            for (replication, output) in (1..=meter.replications()).zip(outputs.iter().cycle()) {
                let report = simulation().replication(replication).run(tandem(meter, model))?;
                means
                    .push(Means { queue: report.get(output).unwrap_or(f64::NAN), ..Means::UNREAD });
            }
            means
        }
        Readout::Table => {
            let (mut table, mut messages) = (Vec::new(), Vec::new());
            let code = study().main_with(["bench"], &mut table, &mut messages);
            ensure!(code == ExitCode::SUCCESS, "{}", String::from_utf8_lossy(&messages));
            let table = String::from_utf8(table)?;
            means(model, |output| {
                let mut rows =
                    table.lines().filter_map(|row| row.trim_start().strip_prefix(output));
                rows.find_map(|cells| cells.split_whitespace().next()?.parse().ok())
            })
        }
        Readout::EveryOutput => {
            let results = study().run()?;
            for scenario in results.scenarios() {
                for (output, _) in scenario.outputs() {
                    black_box(scenario.values(output).flatten().sum::<f64>());
                }
            }
            means(model, |output| Some(results.get(output)?.mean))
        }
    });
    meter.stop();
    Ok(())
}

fn name(station: usize) -> String {
    format!("station{station}")
}

fn stations(model: Model) -> Vec<Resource> {
    let servers = model.servers().into_iter().enumerate();
    servers.map(|(station, servers)| Resource::new(name(station), servers)).collect()
}

/// Reads the means of each station with `get`, which gives an output by its name.
fn means(model: Model, get: impl Fn(&str) -> Option<f64>) -> Vec<Means> {
    let of = |station| {
        let get = |output| get(&format!("{}.{output}", name(station))).unwrap_or(f64::NAN);
        Means { wait: get("wait.mean"), queue: get("queue.mean"), utilization: get("utilization") }
    };
    (0..model.servers().len()).map(of).collect()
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
    let (servers, service) = (Resource::new(name(0), RESOURCE.servers), service());
    arrivals(RESOURCE.gap(), async move || {
        let arrived = now();
        servers.serve(&service).await;
        meter.record(now() - arrived);
    });
}

fn renege(meter: &'static Meter) {
    let (servers, service) = (Resource::new(name(0), RENEGE.servers), service());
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

fn network(meter: &'static Meter, model: Model) {
    let (stations, service) = (stations(model), service());
    let first = Random::new("first", UniformInt::new(0, stations.len() - 1));
    let route = Random::new("route", UniformInt::new(0, network::routes(stations.len()) - 1));
    arrivals(network::gap(stations.len()), async move || {
        let mut next = first.draw();
        while let Some(servers) = stations.get(next) {
            let arrived = now();
            servers.serve(&service).await;
            meter.record(now() - arrived);
            next = route.draw();
        }
    });
}

async fn tandem(meter: &'static Meter, model: Model) {
    let (stations, service) = (stations(model), service());
    let customer = Rc::new(async move |first: usize| {
        for servers in &stations[first..] {
            let arrived = now();
            servers.serve(&service).await;
            meter.record(now() - arrived);
        }
    });
    let present = Random::new("present", Geometric::new(1.0 - tandem::STATION.load));
    for first in 0..tandem::STATIONS {
        for _ in 0..present.draw() {
            let customer = customer.clone();
            spawn(async move { customer(first).await });
        }
    }
    arrivals(tandem::STATION.gap(), async move || customer(0).await);
}

fn clinic(meter: &'static Meter) {
    let time =
        |name: &str, mean| Random::new(name, LogNormal::mean_sd(mean, mean * clinic::VARIATION));
    let (stations, zone) = (stations(Model::Clinic), Zone::new("clinic"));
    let [desk, doctor, beds] = [0, 1, 2].map(|at| stations[at].clone());
    let priorities = [0_u8, 1, 2].map(|it| (it, clinic::SHARES[usize::from(it)]));
    let priority = Random::new("priority", Choice::new(priorities));
    let treatments = [0, 1, 2].map(|it| time(&format!("treatment{it}"), clinic::TREATMENTS[it]));
    let (registration, forms) = (service(), time("forms", clinic::FORMS));
    let rest = time("rest", clinic::REST);
    arrivals(clinic::DESK.gap(), async move || {
        let (arrived, _stay) = (now(), zone.enter());
        let clerk = desk.seize().await;
        delay(&registration).await;
        drop(clerk);
        delay(&forms).await;
        let priority = priority.draw();
        let consultation = doctor.seize().priority(priority.into()).await;
        delay(&treatments[usize::from(priority)]).await;
        drop(consultation);
        let _bed = beds.seize().await;
        delay(&rest).await;
        meter.record(now() - arrived);
    });
}
