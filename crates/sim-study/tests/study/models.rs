//! Healthy and sick models, for the tests of verdicts and the measure of their error rates.

use serde::{Deserialize, Serialize};
use sim_core::delay;
use sim_random::{
    Arrivals, Bernoulli, Dist, Exponential, LogNormal, Normal, Numeric, Random, RateTable,
    Triangular,
};
use sim_stats::{Counter, Tally, Zone};
use sim_study::{Simulation, Study};
use sim_sync::Resource;

fn between<P>(warm_up: f64, until: f64) -> impl Fn(&P) -> Simulation {
    move |_| Simulation::new().warm_up(warm_up).until(until)
}

/// One arrival for each unit of time, and no queue.
pub(crate) fn ward(stay: impl Into<Dist>, warm_up: f64, until: f64) -> Study<Dist> {
    let model = async |stay: Dist| {
        let (ward, stay) = (Zone::new("ward"), Random::new("stay", stay));
        Arrivals::gaps("patients", Exponential::mean(1.0)).spawn(async move || {
            let _visit = ward.enter();
            delay(&stay).await;
        });
    };
    Study::new(model, stay.into()).simulation(between(warm_up, until))
}

/// A clerk who is overloaded for a quarter of each day of 24, and is idle by its end.
pub(crate) fn rush_hour(warm_up: f64, until: f64) -> Study<()> {
    let model = async |()| {
        let clerks = Resource::new("clerks", 1);
        let rates = RateTable::steps(6.0, [0.2, 3.0, 0.4, 0.2]).repeat_every(24.0);
        Arrivals::rates("customers", rates).spawn(async move || clerks.serve(0.5).await);
    };
    Study::new(model, ()).simulation(between(warm_up, until))
}

/// Stations in series, each with this load.
pub(crate) fn line(stations: usize, load: f64, warm_up: f64, until: f64) -> Study<()> {
    let model = async move |()| {
        let stations = Vec::from_iter((0..stations).map(|at| Resource::new(format!("s{at}"), 1)));
        let work = Random::new("work", Exponential::mean(load));
        Arrivals::gaps("jobs", Exponential::mean(1.0)).spawn(async move || {
            for station in &stations {
                station.serve(&work).await;
            }
        });
    };
    Study::new(model, ()).simulation(between(warm_up, until))
}

/// The tutorial's port.
pub(crate) fn port() -> Study<()> {
    let model = async |()| {
        let (berths, tugs) = (Resource::new("berths", 3), Resource::new("tugs", 1));
        let in_port = Zone::new("in_port");
        let unloading = Random::new("unloading", Triangular::new(12.0, 18.0, 30.0));
        Arrivals::gaps("ships", Exponential::mean(11.0)).spawn(async move || {
            let _visit = in_port.enter();
            let work = unloading.draw();
            let _berth = berths.seize().await;
            tugs.serve(0.75).await;
            delay(work).await;
            tugs.serve(0.75).await;
        });
    };
    Study::new(model, ()).simulation(between(720.0, 9_480.0))
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Unit {
    beds: usize,
}

/// The critical-care unit of Griffiths, Jones, Read and Williams (2010), in hours, with the
/// parameters of its recreation in `pythonhealthdatascience/llm_simpy`. Its long stays make it
/// slow to fill.
pub(crate) fn critical_care(beds: usize, warm_up: f64) -> Study<Unit> {
    const CLEANING: f64 = 5.0;
    let model = async |unit: Unit| {
        let beds = Resource::new("beds", unit.beds);
        for (source, gap, mean, sd) in [
            ("emergency", 22.72, 128.79, 267.51),
            ("wards", 26.0, 177.89, 276.54),
            ("surgery", 37.0, 140.15, 218.02),
            ("transfers", 47.2, 212.86, 457.67),
            ("x-ray", 575.0, 87.53, 108.67),
        ] {
            let stay = Random::new(format!("{source} stay"), LogNormal::mean_sd(mean, sd));
            let beds = beds.clone();
            Arrivals::gaps(source, Exponential::mean(gap))
                .spawn(async move || beds.serve(stay.draw() + CLEANING).class("unplanned").await);
        }
        let stay = Random::new("elective stay", Exponential::mean(57.34));
        Arrivals::gaps("electives", Normal::mean_sd(17.91, 3.16).truncated(0.0..)).spawn(
            async move || {
                let stay = stay.draw();
                if beds.busy() < beds.capacity() {
                    beds.serve(stay + CLEANING).await;
                }
            },
        );
    };
    Study::new(model, Unit { beds }).simulation(between(warm_up, warm_up + 8_640.0))
}

/// Counts one draw as `x.mean`.
pub(crate) fn draw(from: impl Into<Dist>) -> Study<Dist> {
    let model = async |from: Dist| Tally::new("x").record(Random::new("x", from).draw());
    Study::new(model, from.into()).terminating()
}

/// A lognormal of mean 1 whose logarithm has a standard deviation of 1.
pub(crate) fn skewed() -> LogNormal {
    LogNormal::mean_sd(1.0, 1_f64.exp_m1().sqrt())
}

/// A `loss` of 1,000 with this chance.
pub(crate) fn flood(chance: f64) -> Study<()> {
    let model = async move |()| {
        let is_flooded = Random::new("flood", Bernoulli::new(chance)).draw();
        Counter::new("loss").add(if is_flooded { 1_000 } else { 0 });
    };
    Study::new(model, ()).terminating()
}
