//! The report that `--out` and `merge` write.
//!
//! All of it comes from the saved results, but for the flow and the typical day. No run is slowed
//! down to record those; the first replications are done again once the best scenario is known.

use std::error::Error;
use std::ffi::OsString;

use sim_analysis::Job;
use sim_core::spans::Shape;
use sim_view::{Flow, Hours, HtmlReport, Results};

use super::console::Console;
use super::saved::{Folder, REPORT};
use super::shell::command_line;
use crate::StudyError;
use crate::html::{follow, title, unobserved};
use crate::plan::Plan;

const REPLICATION: u64 = 1;

/// What the report takes from runs that are done again.
#[derive(Default)]
struct Reruns {
    /// Each with its scenario's place in the design.
    flows: Vec<(usize, Flow)>,
    hours: Vec<Hours>,
}

/// Follows the first of the scenarios that are `shown` and the best, and the others if those have a cycle.
fn rerun(plan: &Plan<'_>, results: &Results, shown: &[usize]) -> Result<Reruns, StudyError> {
    let is_place = |shape| {
        matches!(shape, Shape::Resource | Shape::Line | Shape::State | Shape::Store | Shape::Zone)
    };
    // With nowhere to go there are no routes, and no need for a run.
    let has_routes = results.things().iter().any(|thing| is_place(thing.shape));
    let best = results.ranking().and_then(|ranking| ranking.order.first().copied());
    let mut reruns = Reruns::default();
    for &scenario in shown {
        let is_main = scenario == shown[0] || Some(scenario) == best;
        let mut job = Job { scenario, replication: REPLICATION };
        if is_main && has_routes {
            let flow = follow(&plan.simulation(job), |simulation| plan.start(job, simulation));
            reruns.flows.push((scenario, flow.map_err(|error| plan.failure(job, error))?));
        }
        if is_main || reruns.hours.iter().any(Hours::has_cycle) {
            let hours = unobserved(&plan.simulation(job), |simulation| {
                Hours::watch(results, scenario, |replication| {
                    job.replication = replication;
                    let number = plan.simulation(job).settings().replication;
                    plan.start(job, &simulation.clone().replication(number))
                })
            });
            reruns.hours.extend(hours.map_err(|error| plan.failure(job, error))?);
        }
    }
    Ok(reruns)
}

/// The page, unless the folder has one already and this one would lack the diagram.
pub(super) fn page(
    folder: &Folder,
    results: &Results,
    plan: Result<&Plan<'_>, &dyn Error>,
    console: &mut Console<'_>,
) -> Option<String> {
    let manifest = folder.manifest();
    let is_current = manifest.replications == Some(results.replications());
    let title = title(manifest.model.name.as_ref());
    let mut page = HtmlReport::new(&title, results);
    let reruns = match plan {
        Ok(plan) => plan
            .files()
            .enter(|| rerun(plan, results, &page.scenarios()))
            .map_err(|error| error.to_string()),
        Err(why) => Err(why.to_string()),
    };
    let reruns = match reruns {
        Ok(reruns) => reruns,
        Err(_) if is_current && folder.path().join(REPORT).exists() => return None,
        Err(why) => {
            console.note(format!(
                "Warning: the report has no diagram of the flow, nor a typical day: {why}"
            ));
            Reruns::default()
        }
    };
    let command = command_line(&Vec::from_iter(manifest.command.iter().map(OsString::from)));
    page = reruns.hours.iter().fold(page, HtmlReport::hours).command(&command);
    for (scenario, flow) in &reruns.flows {
        page = page.flow(*scenario, REPLICATION, flow);
    }
    for (name, version) in &manifest.versions {
        page = page.fact(name, version);
    }
    page = page.fact("SHA-256 of the program", &manifest.model.sha256);
    for (path, hash) in manifest.inputs.iter().chain(&manifest.data) {
        page = page.fact(format!("SHA-256 of {}", path.display()), hash);
    }
    Some(page.render())
}
