//! Ten machines break down, and their repairs pre-empt the repairer's other work.
//!
//! The model is the "Machine Shop" example of SimPy 4.1.2, by Team SimPy.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    machines: usize,
    repairers: usize,
    part: Dist,
    up: Dist,
    repair: Dist,
}

async fn make_parts(machine: Resource, work: Random) {
    let parts = Counter::new("parts");
    loop {
        machine.serve(&work).await;
        parts.increment();
    }
}

async fn do_other_jobs(repairer: Resource) {
    let jobs = Counter::new("other_jobs");
    loop {
        repairer.serve(30.0).priority(1).preemptible(Preempt::Resume).await;
        jobs.increment();
    }
}

async fn shop(params: Params) {
    let repairer = Resource::new("repairer", params.repairers);
    let (work, up) = (Random::new("part", params.part), Random::new("up", params.up));
    let repair = Random::new("repair", params.repair);
    for _ in 0..params.machines {
        let breakdowns = Breakdowns::by_clock(up.clone(), repair.clone()).repaired_by(&repairer);
        // The machines share a name, so they are measured together.
        spawn(make_parts(Resource::new("machines", 1).breakdowns(breakdowns), work.clone()));
    }
    for _ in 0..params.repairers {
        spawn(do_other_jobs(repairer.clone()));
    }
}

fn main() -> ExitCode {
    let defaults = Params {
        machines: 10,
        repairers: 1,
        part: Normal::mean_sd(10.0, 2.0).truncated(0.0..).into(),
        up: Exponential::mean(300.0).into(),
        repair: Constant::new(30.0).into(),
    };
    Study::new(shop, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(4.0 * 7.0 * 1440.0))
        .replications(300)
        .terminating()
        .output("failures", |it| {
            Some(it.get("repairer.repair.wait.count")? + it.get("repairer.repair.unfinished")?)
        })
        .output("machines_down", |it| Some(it.get("machines.downtime")? / it.end_time()))
        .label("parts", Label::new("parts made").higher_is_better())
        .label("failures", Label::new("failures").unit("in 28 days"))
        .label("machines_down", Label::new("mean number of machines down").lower_is_better())
        .lead([
            "parts",
            "failures",
            "repairer.repair.wait.mean",
            "repairer.repair.utilization",
            "machines_down",
            "repairer.preemptions",
            "other_jobs",
        ])
        .main()
}
