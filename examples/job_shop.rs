//! Jobs take different routes through a shop, whose machines pick their next job by a rule. The
//! grinders need a setup whenever the kind of job changes.
//!
//! Try `--sweep rule=first_come,shortest,earliest_due,same_kind`. The figures are invented.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

const CENTRES: [(&str, usize); 4] = [("saw", 1), ("lathe", 1), ("mill", 1), ("grinder", 2)];
const GRINDER: usize = 3;
/// A kind of job: its name, and the centres that it visits with its mean time at each.
type Kind = (&'static str, &'static [(usize, f64)]);
const KINDS: [(Kind, f64); 3] = [
    (("shaft", &[(0, 12.0), (1, 24.0), (3, 28.0)]), 0.5),
    (("flange", &[(0, 8.0), (2, 40.0), (1, 12.0)]), 0.3),
    (("plate", &[(2, 20.0), (3, 90.0)]), 0.2),
];

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    rule: Rule,
    /// A job is due this many times its own work after it arrives.
    allowance: f64,
    /// The time that a grinder takes to change to another kind of job.
    setup: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rule {
    FirstCome,
    Shortest,
    EarliestDue,
    SameKind,
}

/// One job's step at one centre.
struct Task {
    time: f64,
    due: f64,
}

async fn shop(Params { gap, rule, allowance, setup }: Params) {
    // A machine takes the job with the least key, and the first to come among equals.
    let mut centres = CENTRES.map(|(name, machines)| {
        Pool::numbered(name, machines).rank(move |job, machine| match rule {
            Rule::FirstCome => None,
            Rule::Shortest => job.tag().map(|task: &Task| task.time),
            Rule::EarliestDue => job.tag().map(|task: &Task| task.due),
            Rule::SameKind => Some(f64::from(job.family() != machine.family().as_deref())),
        })
    });
    centres[GRINDER] = centres[GRINDER].clone().setups(move |_, _| setup);
    let kinds = Random::new("route", Choice::new(KINDS));
    let spread = Random::new("spread", Erlang::stages_mean(2, 1.0));
    let (jobs, late) = (Zone::new("jobs"), Tally::new("late"));
    Arrivals::gaps("jobs", gap).spawn(async move || {
        let (_visit, (kind, route)) = (jobs.enter(), kinds.draw());
        // Drawn on arrival, so that every rule faces the same jobs.
        let steps: Vec<_> = route.iter().map(|&(at, mean)| (at, mean * spread.draw())).collect();
        let due = now() + allowance * steps.iter().map(|step| step.1).sum::<f64>();
        for (at, time) in steps {
            centres[at].serve(time).family(kind).tag(Task { time, due }).await;
        }
        late.record(f64::from(now() > due));
    });
}

fn main() -> ExitCode {
    let gap = Exponential::mean(20.0).into();
    Study::new(shop, Params { gap, rule: Rule::Shortest, allowance: 4.0, setup: 10.0 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up(1e4).until(11e4))
        .label("late.mean", Label::new("jobs that are late").percent().lower_is_better())
        .lead(["jobs.stay.mean", "jobs.stay.p95", "late.mean", "grinder.setup.share"])
        .lead(CENTRES.map(|(name, _)| format!("{name}.utilization")))
        .main()
}
