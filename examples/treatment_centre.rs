//! A day at an urgent treatment centre, with two routes through six steps.
//!
//! The model is exercise 13, page 170, of Barry L. Nelson's *Foundations and Methods of Stochastic
//! Simulation* (2013), as built by Thomas Monks, Alison Harper and Amy Heather in `treat-sim` 2.2.0
//! (doi:10.5281/zenodo.10026326). Time 0 is 06:00.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

/// Patients in each hour from 06:00, over 30 days.
const DEMAND: [u32; 18] =
    [71, 84, 265, 313, 444, 788, 942, 542, 494, 361, 348, 866, 541, 345, 159, 122, 66, 63];
const DAY: f64 = 1140.0;
const STEPS: [&str; 6] =
    ["triage", "registration", "exam", "treatment", "stabilisation", "trauma_treatment"];

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    triage_units: usize,
    registration_units: usize,
    exam_units: usize,
    treatment_units: usize,
    stabilisation_units: usize,
    trauma_treatment_units: usize,
    times: Times,
    trauma_share: f64,
    treatment_share: f64,
    /// Draws each whole gap at the rate of the hour that it starts in, as `treat-sim` does. Demand
    /// then lags the table, and goes on after closing.
    lagging_arrivals: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Times {
    triage: Dist,
    registration: Dist,
    exam: Dist,
    treatment: Dist,
    stabilisation: Dist,
    trauma_treatment: Dist,
}

struct Step {
    units: Resource,
    time: Random,
    work: Tally,
}

impl Step {
    fn new(name: &str, units: usize, time: Dist) -> Self {
        let work = Tally::new(format!("{name}.work"));
        Self { units: Resource::new(name, units), time: Random::new(name, time), work }
    }

    async fn visit(&self) {
        let _unit = self.units.seize().await;
        let time = self.time.draw();
        self.work.record(time);
        delay(time).await;
    }
}

async fn centre(params: Params) {
    let Params { times, .. } = params;
    let triage = Step::new("triage", params.triage_units, times.triage);
    let registration = Step::new("registration", params.registration_units, times.registration);
    let exam = Step::new("exam", params.exam_units, times.exam);
    let treatment = Step::new("treatment", params.treatment_units, times.treatment);
    let stabilisation = Step::new("stabilisation", params.stabilisation_units, times.stabilisation);
    let trauma_treatment =
        Step::new("trauma_treatment", params.trauma_treatment_units, times.trauma_treatment);
    let is_trauma = Random::new("is trauma", Bernoulli::new(params.trauma_share));
    let needs_treatment = Random::new("needs treatment", Bernoulli::new(params.treatment_share));
    let (trauma, non_trauma) = (Zone::new("trauma"), Zone::new("non_trauma"));
    let (arrivals, throughput) = (Counter::new("arrivals"), Counter::new("throughput"));

    let rates = DEMAND.map(|patients| f64::from(patients) / 30.0);
    let patients = if params.lagging_arrivals {
        Arrivals::times("patients", lagging_times(rates))
    } else {
        Arrivals::rates("patients", RateTable::steps(60.0, rates).per(60.0))
    };
    patients.spawn(async move || {
        arrivals.increment();
        if is_trauma.draw() {
            let _visit = trauma.enter();
            triage.visit().await;
            stabilisation.visit().await;
            trauma_treatment.visit().await;
        } else {
            let _visit = non_trauma.enter();
            triage.visit().await;
            registration.visit().await;
            exam.visit().await;
            if needs_treatment.draw() {
                treatment.visit().await;
            }
        }
        throughput.increment();
    });
}

fn lagging_times(rates: [f64; 18]) -> ArrivalTimes {
    let hours = Random::new("patients", Exponential::mean(60.0));
    let next = |&time: &f64| Some(time + hours.draw() / rates[(time / 60.0) as usize % 18]);
    ArrivalTimes::new(std::iter::successors(Some(0.0), next).skip(1).take_while(|&time| time < DAY))
}

/// The authors' utilization, which counts in full the services that the end of the day cuts short.
fn load(report: &Report, step: &str) -> Option<f64> {
    let offered = report.end_time() * report.get(&format!("{step}.capacity.mean"))?;
    Some(report.get(&format!("{step}.work.sum"))? / offered)
}

fn main() -> ExitCode {
    let defaults = Params {
        triage_units: 1,
        registration_units: 1,
        exam_units: 3,
        treatment_units: 1,
        stabilisation_units: 2,
        trauma_treatment_units: 1,
        times: Times {
            triage: Exponential::mean(3.0).into(),
            registration: LogNormal::mean_variance(5.0, 2.0).into(),
            exam: Normal::mean_variance(16.0, 3.0).at_least(0.5).into(),
            treatment: LogNormal::mean_variance(13.3, 2.0).into(),
            stabilisation: Exponential::mean(90.0).into(),
            trauma_treatment: LogNormal::mean_variance(30.0, 4.0).into(),
        },
        trauma_share: 0.12,
        treatment_share: 0.6,
        lagging_arrivals: false,
    };
    let study = Study::new(centre, defaults)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Minutes).until(DAY))
        .replications(2000)
        .terminating()
        .maximize("throughput")
        .label("throughput", Label::new("patients treated").unit("a day"))
        .label("non_trauma", "non-trauma patients")
        .label("trauma", "trauma patients")
        .lead(["throughput", "non_trauma.stay.mean", "trauma.stay.mean"])
        .lead(STEPS.map(|step| format!("{step}.wait.mean")))
        .output("still_inside", |it| Some(it.get("arrivals")? - it.get("throughput")?));
    let with_load =
        |study: Study<_>, step| study.output(format!("{step}.load"), move |it| load(it, step));
    STEPS.into_iter().fold(study, with_load).main()
}
