//! Agents with different languages take calls and breaks, and callers hang up if they wait too long.
//!
//! Try `--sweep bilingual=2,3,4,6`. The figures are invented.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    gap: Dist,
    talk: Dist,
    patience: Dist,
    /// The share of callers who speak only French.
    french: f64,
    agents: usize,
    /// How many of the agents speak French as well as English.
    bilingual: usize,
    /// The length of the break that each agent has every two hours.
    rest: f64,
}

struct Agent {
    speaks_french: bool,
}

async fn centre(params: Params) {
    let staff = (0..params.agents).map(|at| Agent { speaks_french: at < params.bilingual });
    let breaks =
        Breaks::every(hours(2.0), params.rest).staggered(hours(2.0) / params.agents.max(1) as f64);
    let agents = Pool::new("agents", staff).breaks(breaks.first_at(0.0)).target(seconds(20.0));
    Arrivals::gaps("calls", params.gap).spawn(async move || {
        let own = Stream::for_entity("call");
        let (talk, patience) = (own.draw(&params.talk), own.draw(&params.patience));
        let request = match own.uniform() < params.french {
            true => agents.seize().class("french").matching(|agent| agent.speaks_french),
            // Those who speak French are kept free for as long as there are others.
            false => agents.seize().class("english").prefer(|agent| agent.speaks_french),
        };
        if let Ok(_agent) = timeout(patience, request).await {
            delay(talk).await;
        }
    });
}

fn main() -> ExitCode {
    let [gap, talk, patience] = [0.5, 4.0, 3.0].map(|mean| Exponential::mean(mean).into());
    let defaults =
        Params { gap, talk, patience, french: 0.2, agents: 11, bilingual: 3, rest: 10.0 };
    Study::new(centre, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).warm_up("2h").until("50h"))
        .lead(["agents.english.within_target", "agents.french.within_target", "agents.abandoned"])
        .lead(["agents.working.share", "agents.break.share", "agents.idle.share"])
        .main()
}
