//! An emergency room with shifts, pre-emption and a four-hour target.
//!
//! Doctors see the sickest first, and among those the oldest. A graver case takes a doctor away
//! from a minor one, and a doctor who goes home hands the patient over. The figures are invented.

use std::process::ExitCode;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    nurses: usize,
    night_doctors: usize,
    day_doctors: usize,
    evening_doctors: usize,
    /// Patients an hour, in each four hours from midnight.
    demand: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Critical,
    Urgent,
    Minor,
}

struct Age(u32);

fn sickest_then_oldest(a: &Waiting, b: &Waiting) -> std::cmp::Ordering {
    let age = |patient: &Waiting| patient.tag::<Age>().map(|age| age.0);
    a.priority.cmp(&b.priority).then(age(b).cmp(&age(a)))
}

async fn emergency_room(params: Params) {
    let rota = [params.night_doctors, params.day_doctors, params.evening_doctors];
    let rota = Shifts::new(rota.map(|doctors| (hours(8.0), doctors))).repeat();
    let doctors = Resource::new("doctors", 0)
        .discipline(Discipline::by(sickest_then_oldest))
        .shifts(rota.preempt(Preempt::Resume));
    let nurses = Resource::new("nurses", params.nurses);
    let visits = Zone::new("visits").target(hours(4.0));

    let mix = [(Severity::Critical, 0.05), (Severity::Urgent, 0.35), (Severity::Minor, 0.6)];
    let severity = Random::new("severity", Choice::new(mix));
    let age = Random::new("age", UniformInt::new(0, 95));
    let triage = Random::new("triage", Triangular::new(3.0, 5.0, 10.0));
    let [critical, urgent, minor] = [("critical", 90.0), ("urgent", 45.0), ("minor", 20.0)]
        .map(|(name, mean)| Random::new(name, LogNormal::mean_sd(mean, mean / 2.0)));

    let demand = RateTable::steps(hours(4.0), params.demand).per(hours(1.0));
    Arrivals::rates("patients", demand.repeat_every(days(1.0))).spawn(async move || {
        let (_visit, severity, age) = (visits.enter(), severity.draw(), Age(age.draw()));
        if severity != Severity::Critical {
            nurses.serve(&triage).await;
        }
        let treatment = match severity {
            Severity::Critical => doctors.serve(&critical).class("critical").priority(-1),
            Severity::Urgent => doctors.serve(&urgent).class("urgent"),
            Severity::Minor => {
                doctors.serve(&minor).class("minor").priority(1).preemptible(Preempt::Resume)
            }
        };
        treatment.tag(age).await;
    });
}

fn main() -> ExitCode {
    let demand = vec![3.0, 3.0, 9.0, 9.0, 8.0, 5.0];
    let defaults =
        Params { nurses: 2, night_doctors: 3, day_doctors: 5, evening_doctors: 4, demand };
    let day = 1440.0;
    let minutes = Simulation::new().time_unit(TimeUnit::Minutes);
    Study::new(emergency_room, defaults)
        .simulation(move |_| minutes.clone().warm_up(2.0 * day).until(30.0 * day))
        .label("day_doctors", "number of doctors by day")
        .label("visits", "all patients")
        .lead([
            "visits.within_target",
            "visits.stay.mean",
            "visits.stay.p95",
            "doctors.utilization",
            "doctors.critical.wait.mean",
            "doctors.urgent.wait.mean",
            "doctors.minor.wait.mean",
            "doctors.preemptions",
        ])
        .main()
}
