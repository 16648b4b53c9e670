//! Jobs take different routes through a shop, whose machines pick their next job by a rule.
//!
//! Try `--sweep rule=first_come,shortest,earliest_due`. The figures are invented.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

const CENTRES: [&str; 4] = ["saw", "lathe", "mill", "grinder"];
/// Each kind of job: the centres that it visits with its mean time at each, and its share.
const ROUTES: [(&[(usize, f64)], f64); 3] = [
    (&[(0, 12.0), (1, 24.0), (3, 14.0)], 0.5),
    (&[(0, 8.0), (2, 40.0), (1, 12.0)], 0.3),
    (&[(2, 20.0), (3, 45.0)], 0.2),
];

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    rule: Rule,
    /// A job is due this many times its own work after it arrives.
    allowance: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    FirstCome,
    Shortest,
    EarliestDue,
}

/// One job's step at one centre.
struct Task {
    time: f64,
    due: f64,
}

impl Rule {
    /// A machine takes the task with the least key, and the first to come among equals.
    fn key(self, task: &Task) -> f64 {
        match self {
            Self::FirstCome => 0.0,
            Self::Shortest => task.time,
            Self::EarliestDue => task.due,
        }
    }
}

async fn shop(params: Params) {
    let by_rule = Discipline::by_key(move |job| job.tag().map(|task| params.rule.key(task)));
    let machines = CENTRES.map(|name| Resource::new(name, 1).discipline(by_rule.clone()));
    let route = Random::new("route", Choice::new(ROUTES));
    let spread = Random::new("spread", Erlang::stages_mean(2, 1.0));
    let (jobs, late) = (Zone::new("jobs"), Tally::new("late"));
    Arrivals::gaps("jobs", params.gap).spawn(async move || {
        let _visit = jobs.enter();
        // Drawn on arrival, so that every rule faces the same jobs.
        let steps: Vec<_> =
            route.draw().iter().map(|&(at, mean)| (at, mean * spread.draw())).collect();
        let due = now() + params.allowance * steps.iter().map(|step| step.1).sum::<f64>();
        for (at, time) in steps {
            machines[at].serve(time).tag(Task { time, due }).await;
        }
        late.record(f64::from(now() > due));
    });
}

fn main() -> ExitCode {
    let defaults =
        Params { gap: Exponential::mean(20.0).into(), rule: Rule::Shortest, allowance: 4.0 };
    Study::new(shop, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(1e4).until(11e4))
        .lead(["jobs.stay.mean", "jobs.stay.p95", "late.mean"])
        .lead(CENTRES.map(|name| format!("{name}.utilization")))
        .main()
}
