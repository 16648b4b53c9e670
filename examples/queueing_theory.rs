//! Six queues that theory can solve, each beside its exact values.

use std::process::ExitCode;

use dwell::prelude::*;
use theory::Station;

const MMC: Station = Station::new(0.5, 1.0, 3);
const MM1K: Station = Station { room: 5, ..Station::new(1.0, 1.25, 1) };
const ERLANG_A: Station = Station { patience: 2.0, ..Station::new(0.4, 1.0, 2) };

fn exponential(name: &str, what: &str, mean: f64) -> Random {
    Random::new(format!("{name} {what}"), Exponential::mean(mean))
}

/// M/M/c, M/M/1/K and Erlang A.
fn station(name: &str, station: Station) {
    let servers = Resource::new(name, station.servers);
    let service = exponential(name, "service", station.service);
    let patience = exponential(name, "patience", 1.0);
    Arrivals::gaps(name, Exponential::mean(station.gap)).spawn(async move || {
        let request = servers.seize().balk_at(station.room - station.servers);
        if let Ok(Ok(_server)) = timeout(station.patience * patience.draw(), request).await {
            delay(&service).await;
        }
    });
}

fn mg1() {
    let server = Resource::new("mg1", 1);
    let service = Random::new("mg1 service", Uniform::new(0.2, 1.2));
    Arrivals::gaps("mg1", Exponential::mean(1.0)).spawn(async move || server.serve(&service).await);
}

/// Two classes at one server, without pre-emption.
fn classes() {
    let server = Resource::new("classes", 1);
    for (class, priority, rate) in [("high", 0, 0.3), ("low", 1, 0.4)] {
        let (server, service) = (server.clone(), exponential(class, "service", 1.0));
        Arrivals::gaps(class, Exponential::rate(rate))
            .spawn(async move || server.serve(&service).priority(priority).class(class).await);
    }
}

/// Two stations in series, after which a quarter start again.
fn jackson() {
    let step =
        |name, servers, mean| (Resource::new(name, servers), exponential(name, "time", mean));
    let steps = [step("front", 1, 1.0), step("back", 2, 2.0)];
    let (network, again) = (Zone::new("jackson"), Random::new("again", Bernoulli::new(0.25)));
    Arrivals::gaps("jackson", Exponential::rate(0.5)).spawn(async move || {
        let _visit = network.enter();
        loop {
            for (servers, time) in &steps {
                servers.serve(time).await;
            }
            if !again.draw() {
                break;
            }
        }
    });
}

async fn queues((): ()) {
    station("mmc", MMC);
    station("mm1k", MM1K);
    station("erlang_a", ERLANG_A);
    mg1();
    classes();
    jackson();
}

fn exact_values() -> [(&'static str, f64); 11] {
    // Pollaczek and Khinchine: λ E[S²] / (2 (1 − ρ)).
    let mg1 = (0.7 * 0.7 + 1.0 / 12.0) / (2.0 * 0.3);
    // Cobham: the work in service, over the spare capacity without and with the class.
    let (in_service, spare) = (0.3 + 0.4, [1.0, 1.0 - 0.3, 1.0 - 0.3 - 0.4]);
    let [high, low] = [0, 1].map(|class| in_service / (spare[class] * spare[class + 1]));
    // Jackson: each station acts as if alone, with arrivals at 0.5 / (1 − 0.25).
    let stations = [Station::new(1.5, 1.0, 1), Station::new(1.5, 2.0, 2)];
    let present: f64 = stations.iter().map(|station| station.average(|count| count as f64)).sum();
    [
        ("mmc.wait.mean", MMC.wait()),
        ("mmc.utilization", MMC.utilization()),
        ("mm1k.wait.mean", MM1K.wait()),
        ("mm1k.lost", MM1K.lost()),
        ("erlang_a.queue.mean", ERLANG_A.queue()),
        ("erlang_a.lost", ERLANG_A.wait() / ERLANG_A.patience),
        ("mg1.wait.mean", mg1),
        ("classes.high.wait.mean", high),
        ("classes.low.wait.mean", low),
        ("jackson.length.mean", present),
        ("jackson.stay.mean", present / 0.5),
    ]
}

/// The share of requests that balk or abandon.
fn lost(report: &Report, name: &str) -> Option<f64> {
    let count = |what| report.get(&format!("{name}.{what}")).unwrap_or(0.0);
    let lost = count("balked") + count("abandoned");
    Some(lost / (lost + report.get(&format!("{name}.wait.count"))?))
}

fn main() -> ExitCode {
    let mut study = Study::new(queues, ())
        .simulation(|()| Simulation::new().warm_up(500.0).until(5_500.0))
        .replications(20)
        .output("mm1k.lost", |report| lost(report, "mm1k"))
        .output("erlang_a.lost", |report| lost(report, "erlang_a"))
        .decimals(4);
    for (output, value) in exact_values() {
        let exact = format!("{output} (exact)");
        study = study.output(&exact, move |_| Some(value)).lead([output, &exact]);
    }
    study.main()
}
