//! A bank with three clerks, beside the Erlang C values.

use dwell::prelude::*;
use theory::Station;

const GAP: f64 = 1.25;
const SERVICE: f64 = 3.0;
const CLERKS: usize = 3;

async fn bank() {
    let clerks = Resource::new("clerks", CLERKS);
    let service = Random::new("service", Exponential::mean(SERVICE));
    Arrivals::gaps("customers", Exponential::mean(GAP))
        .spawn(async move || clerks.serve(&service).await);
}

fn main() -> Result<(), RunError> {
    let minutes = Simulation::new().time_unit(TimeUnit::Minutes);
    let report = minutes.warm_up(5_000.0).until(5_000_000.0).run(bank())?;
    println!("{report}");

    let exact = Station::new(GAP, SERVICE, CLERKS);
    println!("{:20}{:>10}{:>10}", "", "simulated", "Erlang C");
    for (output, exact) in [
        ("clerks.utilization", exact.utilization()),
        ("clerks.queue.mean", exact.queue()),
        ("clerks.wait.mean", exact.wait()),
        ("clerks.wait.p50", exact.wait_quantile(0.5)),
        ("clerks.wait.p90", exact.wait_quantile(0.9)),
        ("clerks.wait.p95", exact.wait_quantile(0.95)),
        ("clerks.wait.p99", exact.wait_quantile(0.99)),
    ] {
        let simulated = report.get(output).expect("a resource has this output");
        println!("{output:20}{simulated:10.3}{exact:10.3}");
    }
    Ok(())
}
