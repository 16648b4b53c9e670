//! A ward's next four weeks, from an extract of its admissions and the patients that it has today.
//!
//! It fits arrivals and stays to the extract, starts with the beds and the waiting list as they were
//! on the start date, and follows a rota over Easter. It gives the census for each date, and the
//! targets by weekday and group. Try `--sweep beds=34,38,42`, or `--starts 2027-02-01` to see what
//! it would have said then.
//!
//! The extract is made up, by `tests/forecast.rs`, from rates and stays that are given there.

use std::process::ExitCode;

use dwell::fit::Fitted;
use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    extract: DataFile<Rows<Case>>,
    /// When the team that admits planned patients is at work.
    rota: DataFile<Shifts>,
    beds: usize,
    /// The hours that the team takes over each.
    admission: f64,
}

/// A row of the extract.
#[derive(Deserialize)]
struct Case {
    group: String,
    referred: DateTime,
    admitted: Option<DateTime>,
    discharged: Option<DateTime>,
}

/// The way through the ward for one group of patients.
#[derive(Clone)]
struct Route {
    group: &'static str,
    to_bed: Zone,
    /// Emergencies do not wait for the team.
    team: Option<Resource>,
    admission: f64,
    beds: Resource,
    stay: Dist,
}

impl Route {
    async fn wait_and_stay(&self, referred: f64) {
        let stay = Stream::for_entity("stay").draw(&self.stay);
        let waiting = self.to_bed.enter().class(self.group).since(referred);
        if let Some(team) = &self.team {
            team.serve(self.admission).since(referred).await;
        }
        let priority = i32::from(self.team.is_some());
        let _bed = self.beds.seize().class(self.group).priority(priority).await;
        drop(waiting);
        delay(stay).await;
    }

    async fn finish_stay(&self, admitted: f64) {
        let rest = Stream::for_entity("stay").draw(&self.stay.remaining(now() - admitted));
        self.beds.serve(rest).class(self.group).in_progress().await;
    }
}

async fn ward(params: Params) {
    let beds = Resource::new("beds", params.beds);
    let team = Resource::new("team", 0).shifts(params.rota.read());
    let to_bed =
        Zone::new("to_bed").class_target("emergency", 4.0).class_target("planned", days(14.0));
    let has_passed = |date: &DateTime| *date <= date_time();
    for (group, team) in [("emergency", None), ("planned", Some(team))] {
        let fitted = Fitted::file(params.extract.path()).group("group", group);
        let stay = fitted.between("admitted", "discharged");
        let (to_bed, beds, admission) = (to_bed.clone(), beds.clone(), params.admission);
        let route = Route { group, to_bed, team, admission, beds, stay };

        for case in params.extract.read().iter().filter(|case| case.group == group) {
            if has_passed(&case.referred) && case.discharged.filter(has_passed).is_none() {
                let (route, referred) = (route.clone(), time_of(case.referred));
                match case.admitted.filter(has_passed).map(time_of) {
                    Some(admitted) => spawn(async move { route.finish_stay(admitted).await }),
                    None => spawn(async move { route.wait_and_stay(referred).await }),
                };
            }
        }
        Arrivals::rates(group, fitted.daily_rates("referred"))
            .spawn(async move || route.wait_and_stay(now()).await);
    }
}

fn main() -> ExitCode {
    let extract = DataFile::new(concat!(env!("CARGO_MANIFEST_DIR"), "/data/admissions.csv"));
    let rota = DataFile::new(concat!(env!("CARGO_MANIFEST_DIR"), "/data/rota.csv"));
    let weeks = Simulation::new().time_unit(TimeUnit::Hours).starts("2027-03-22").until("4w");
    Study::new(ward, Params { extract, rota, beds: 38, admission: 2.0 })
        .simulation(move |_| weeks.clone().by(Period::Day).by(Period::Weekday))
        .replications(200)
        .terminating()
        .lead(["beds.busy.mean", "to_bed.emergency.within_target", "to_bed.planned.within_target"])
        .lead(["to_bed.planned.length.mean"])
        .main()
}
