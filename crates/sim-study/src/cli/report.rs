//! The report that `--out` and `merge` write.
//!
//! All of it comes from the saved results, but for the flow and the typical day. No run is slowed
//! down to record those; the first replications are done again once the best scenario is known.

use std::error::Error;
use std::ffi::OsString;
use std::sync::OnceLock;

use sim_analysis::Job;
use sim_core::spans::Shape;
use sim_view::{Flow, Hours, HtmlReport, Results};

use super::console::Console;
use super::saved::{Folder, REPORT};
use super::shell::command_line;
use crate::StudyError;
use crate::html::{follow, title, unobserved};
use crate::plan::Plan;
use crate::runner::Runner;

const REPLICATION: u64 = 1;

/// What the report takes from one scenario's runs that are done again.
#[derive(Default)]
struct Rerun {
    /// Its place in the design.
    scenario: usize,
    flow: OnceLock<Flow>,
    hours: OnceLock<Hours>,
}

enum Task<'a> {
    Flow(&'a Rerun),
    Hours(&'a Rerun),
}

impl Task<'_> {
    fn run(&self, plan: &Plan<'_>, results: &Results) -> Result<(), StudyError> {
        let (Self::Flow(rerun) | Self::Hours(rerun)) = self;
        let mut job = Job { scenario: rerun.scenario, replication: REPLICATION };
        let outcome = match self {
            Self::Flow(_) => follow(&plan.simulation(job), |it| plan.start(job, it))
                .map(|flow| _ = rerun.flow.set(flow)),
            Self::Hours(_) => unobserved(&plan.simulation(job), |simulation| {
                let hours = Hours::watch(results, rerun.scenario, |replication| {
                    job.replication = replication;
                    let number = plan.simulation(job).settings().replication;
                    plan.start(job, &simulation.clone().replication(number))
                })?;
                if let Some(hours) = hours {
                    _ = rerun.hours.set(hours);
                }
                Ok(())
            }),
        };
        outcome.map_err(|error| plan.failure(job, error))
    }
}

/// Follows the first of the scenarios that are `shown` and the best, and the others if those have a cycle.
fn rerun(runner: &Runner, results: &Results, shown: &[usize]) -> Result<Vec<Rerun>, StudyError> {
    let is_place = |shape| {
        matches!(shape, Shape::Resource | Shape::Line | Shape::State | Shape::Store | Shape::Zone)
    };
    // With nowhere to go there are no routes, and no need for a run.
    let has_routes = results.things().iter().any(|thing| is_place(thing.shape));
    let best = results.ranking().and_then(|ranking| ranking.order.first().copied());
    let reruns =
        Vec::from_iter(shown.iter().map(|&scenario| Rerun { scenario, ..Rerun::default() }));
    let (main, others): (Vec<&Rerun>, Vec<&Rerun>) =
        reruns.iter().partition(|it| it.scenario == shown[0] || Some(it.scenario) == best);
    let plan = runner.plan();
    let run = |tasks: Vec<Task>| runner.for_each(&tasks, |task| task.run(plan, results));

    let flows = main.iter().copied().filter(|_| has_routes).map(Task::Flow);
    run(flows.chain(main.iter().copied().map(Task::Hours)).collect())?;
    if main.iter().filter_map(|it| it.hours.get()).any(Hours::has_cycle) {
        run(others.into_iter().map(Task::Hours).collect())?;
    }
    Ok(reruns)
}

/// The page, unless the folder has one already and this one would lack the diagram.
pub(super) fn page(
    folder: &Folder,
    results: &Results,
    runner: Result<&Runner, &dyn Error>,
    console: &mut Console<'_>,
) -> Option<String> {
    let manifest = folder.manifest();
    let is_current = manifest.replications == Some(results.replications());
    let title = title(manifest.model.name.as_ref());
    let mut page = HtmlReport::new(&title, results);
    let reruns = match runner {
        Ok(runner) => rerun(runner, results, &page.scenarios()).map_err(|error| error.to_string()),
        Err(why) => Err(why.to_string()),
    };
    let reruns = match reruns {
        Ok(reruns) => reruns,
        Err(_) if is_current && folder.path().join(REPORT).exists() => return None,
        Err(why) => {
            console.note(format!(
                "Warning: the report has no diagram of the flow, nor a typical day: {why}"
            ));
            Vec::new()
        }
    };
    let command = command_line(&Vec::from_iter(manifest.command.iter().map(OsString::from)));
    page = page.command(&command);
    for Rerun { scenario, flow, hours } in &reruns {
        page = hours.get().into_iter().fold(page, HtmlReport::hours);
        if let Some(flow) = flow.get() {
            page = page.flow(*scenario, REPLICATION, flow);
        }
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
