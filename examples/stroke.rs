//! How many beds a stroke pathway needs: the chance of delay against the number of beds.
//!
//! The model is that of T. Monks, D. Worthington, M. Allen, M. Pitt, K. Stein and M. James, BMC
//! Health Services Research 16:530 (2016), CC BY 4.0, with the parameters of the STARS project's
//! replication, `pydesrap_stroke`. Neither unit has a limit, so it measures the beds that would be
//! wanted. Try `--sweep demand=1,1.05`, or `--distribution acute.length --show acute.length`.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    /// Multiplies every rate of arrival.
    demand: f64,
}

/// Where a patient goes after the acute unit. The last two leave the model.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Rehab,
    SupportedDischarge,
    Elsewhere,
}

#[derive(Clone)]
struct Group {
    name: &'static str,
    /// The mean days between arrivals to the acute unit, and straight to rehabilitation.
    gaps: (f64, Option<f64>),
    /// The chance of each `Next`, and the acute stay of those who go there.
    shares: [f64; 3],
    acute: [LogNormal; 3],
    rehab: Dist,
}

fn groups() -> [Group; 4] {
    let stay = LogNormal::mean_sd;
    [
        Group {
            name: "stroke",
            gaps: (1.2, Some(21.8)),
            shares: [0.24, 0.13, 0.63],
            acute: [stay(7.4, 8.61), stay(4.6, 4.8), stay(7.0, 8.7)],
            rehab: Mixture::new([(stay(30.3, 23.1), 0.4), (stay(28.4, 27.2), 0.6)]).into(),
        },
        Group {
            name: "tia",
            gaps: (9.3, None),
            shares: [0.01, 0.01, 0.98],
            acute: [stay(1.8, 2.3); 3],
            rehab: stay(18.7, 23.5).into(),
        },
        Group {
            name: "neurological",
            gaps: (3.6, Some(31.7)),
            shares: [0.11, 0.05, 0.84],
            acute: [stay(4.0, 5.0); 3],
            rehab: stay(27.6, 28.4).into(),
        },
        Group {
            name: "other",
            gaps: (3.2, Some(28.6)),
            shares: [0.05, 0.10, 0.85],
            acute: [stay(3.8, 5.2); 3],
            rehab: stay(16.1, 14.1).into(),
        },
    ]
}

/// Zones that share a name are one, so `pooled` has the patients of both units.
#[derive(Clone)]
struct Unit {
    own: Zone,
    pooled: Zone,
}

impl Unit {
    fn new(name: &str) -> Self {
        Self { own: Zone::new(name), pooled: Zone::new("pooled") }
    }

    async fn stay(&self, group: &Group, days: f64) {
        let _beds = (self.own.enter().class(group.name), self.pooled.enter());
        delay(days).await;
    }
}

async fn pathway(params: Params) {
    let arrivals = |name, gap: f64| Arrivals::gaps(name, Exponential::mean(gap / params.demand));
    for group in groups() {
        let (acute, rehab) = (Unit::new("acute"), Unit::new("rehab"));
        if let Some(gap) = group.gaps.1 {
            let (group, rehab) = (group.clone(), rehab.clone());
            arrivals(format!("{} to rehab", group.name), gap).spawn(async move || {
                rehab.stay(&group, Stream::for_entity("stay").draw(&group.rehab)).await;
            });
        }
        let places = [Next::Rehab, Next::SupportedDischarge, Next::Elsewhere];
        let next = Choice::new(places.into_iter().zip(group.shares));
        arrivals(group.name.to_owned(), group.gaps.0).spawn(async move || {
            let own = Stream::for_entity("stay");
            let next = own.draw(&next);
            acute.stay(&group, own.draw(&group.acute[next as usize])).await;
            if next == Next::Rehab {
                rehab.stay(&group, own.draw(&group.rehab)).await;
            }
        });
    }
}

fn main() -> ExitCode {
    let chance_of_delay = |unit| move |beds| format!("{unit}.length.full_at_{beds}");
    Study::new(pathway, Params { demand: 1.0 })
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Days).warm_up(1095.0).until(2920.0))
        .replications(150)
        .lead(["acute.length.mean", "rehab.length.mean"])
        .lead((9..=14).map(chance_of_delay("acute")))
        .lead((10..=16).map(chance_of_delay("rehab")))
        .lead([22, 26].into_iter().map(chance_of_delay("pooled")))
        .main()
}
