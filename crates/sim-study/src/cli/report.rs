//! The report that `--out` and `merge` write.
//!
//! All of it comes from the saved results, but for the flow. No run is slowed down to record
//! that; the first replication is done again once the best scenario is known.

use std::error::Error;
use std::ffi::OsString;

use sim_analysis::Job;
use sim_core::spans::Shape;
use sim_view::Results;
use sim_view::{Flow, HtmlReport};

use super::console::Console;
use super::saved::{Folder, REPORT};
use super::shell::command_line;
use crate::StudyError;
use crate::html::{follow, title};
use crate::plan::Plan;
use crate::repeat::as_rerun;

const REPLICATION: u64 = 1;

/// The flows of the first scenario and of the best, each with its place in the design.
fn flows(plan: &Plan<'_>, results: &Results) -> Result<Vec<(usize, Flow)>, StudyError> {
    let is_place = |shape| {
        matches!(shape, Shape::Resource | Shape::Line | Shape::State | Shape::Store | Shape::Zone)
    };
    if !results.things().iter().any(|thing| is_place(thing.shape)) {
        // With nowhere to go there are no routes, and no need for a run.
        return Ok(vec![(0, Flow::new())]);
    }
    let best = results.ranking().and_then(|ranking| ranking.order.first().copied());
    let flow = |scenario| {
        let job = Job { scenario, replication: REPLICATION };
        let flow = follow(&plan.simulation(job), |simulation| plan.start(job, simulation));
        Ok((scenario, flow.map_err(|error| plan.failure(job, error))?))
    };
    let scenarios = [0].into_iter().chain(best.filter(|&at| at != 0));
    plan.files().enter(|| as_rerun(|| scenarios.map(flow).collect()))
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
    let flows = match plan {
        Ok(plan) => flows(plan, results).map_err(|error| error.to_string()),
        Err(why) => Err(why.to_string()),
    };
    let flows = match flows {
        Ok(flows) => flows,
        Err(_) if is_current && folder.path().join(REPORT).exists() => return None,
        Err(why) => {
            console.note(format!("Warning: the report has no diagram of the flow: {why}"));
            Vec::new()
        }
    };
    let title = title(manifest.model.name.as_ref());
    let command = command_line(&Vec::from_iter(manifest.command.iter().map(OsString::from)));
    let mut page = HtmlReport::new(&title, results).command(&command);
    for (scenario, flow) in &flows {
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
