//! Requests share the cores of a server, and their replies share its link and the uplink.
//!
//! Try `--sweep uplink=150,200,400`. Times are in seconds, sizes are in megabytes, and the figures
//! are invented.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    /// The time that a request takes with a core to itself.
    work: Dist,
    reply: Dist,
    servers: usize,
    cores: usize,
    /// The rates of each server's link, and of the uplink that they all share.
    link: f64,
    uplink: f64,
}

async fn centre(params: Params) {
    // Things of one name are measured together.
    let cpu = || FairShare::new("cpu", params.cores as f64).each_at_most(1.0);
    let server = |_| (cpu(), FairShare::new("link", params.link));
    let servers: Vec<_> = (0..params.servers).map(server).collect();
    let (uplink, requests) =
        (FairShare::new("uplink", params.uplink), Zone::new("requests").target(1.0));
    let (work, reply) = (Random::new("work", params.work), Random::new("reply", params.reply));
    let choice = Random::new("server", UniformInt::new(1, params.servers));
    Arrivals::gaps("requests", params.gap).spawn(async move || {
        let (_visit, (cpu, link)) = (requests.enter(), &servers[choice.draw() - 1]);
        let (work, reply) = (work.draw(), reply.draw());
        cpu.work(work).await;
        share_all([link, &uplink], reply).await;
    });
}

fn main() -> ExitCode {
    let (work, reply) = (LogNormal::mean_sd(0.2, 0.3).into(), Exponential::mean(4.0).into());
    let gap = Exponential::rate(30.0).into();
    Study::new(
        centre,
        Params { gap, work, reply, servers: 4, cores: 2, link: 100.0, uplink: 200.0 },
    )
    .simulation(|_| Simulation::new().time_unit(TimeUnit::Seconds).warm_up(20.0).until(200.0))
    .lead(["requests.stay.mean", "requests.stay.p99", "requests.within_target"])
    .lead(["cpu.utilization", "link.utilization", "uplink.utilization"])
    .main()
}
