//! The report that `--out` and `merge` write.
//!
//! All of it comes from the saved results, but for the flow. No run is slowed down to record
//! that; the first replication is done again once the best scenario is known.

use std::error::Error;
use std::ffi::OsString;

use clap::Parser;
use sim_core::spans::Shape;
use sim_stats::study::{Job, Results};
use sim_table::hash_of_file;
use sim_view::{Flow, HtmlReport};

use super::args::Cli;
use super::saving::Checked;
use super::{Console, command_line};
use crate::html::{follow, title};
use crate::model::Model;
use crate::plan::Plan;
use crate::request::Request;
use crate::saved::{Folder, Manifest, Program, REPORT};

const REPLICATION: u64 = 1;

/// Scenarios by their place in the design, each with its flow, or why there are none.
pub(super) type Flows = Result<Vec<(usize, Flow)>, Box<dyn Error>>;

/// The flows of the first scenario and of the best.
pub(super) fn flows(plan: &Plan<'_>, results: &Results) -> Flows {
    let is_place = |shape| matches!(shape, Shape::Resource | Shape::Line | Shape::Store);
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
    plan.files().enter(|| [0].into_iter().chain(best.filter(|&at| at != 0)).map(flow).collect())
}

/// The flows of a saved study, if this program, in this folder, would do the very same runs.
pub(super) fn saved_flows(
    model: &dyn Model,
    request: &Request,
    manifest: &Manifest,
    results: &Results,
) -> Flows {
    if Program::this()?.sha256 != manifest.model.sha256 {
        return Err("the study was run by another program".into());
    }
    for (path, hash) in manifest.inputs.iter().chain(&manifest.data) {
        if !hash_of_file(path).is_ok_and(|now| now == *hash) {
            return Err(format!("{} is gone or has changed", path.display()).into());
        }
    }
    let cli = Cli::try_parse_from(&manifest.command)?;
    let plan = Checked::new(model, request, &cli.study)?.plan;
    let [now, then] = [plan.design(), results.design()]
        .map(|it| (&it.parameters, &it.scenarios, it.antithetic, it.independent));
    if now != then {
        return Err("the study's command now gives other runs".into());
    }
    flows(&plan, results)
}

/// The page, unless the folder has one already and this would be poorer.
pub(super) fn page(
    folder: &Folder,
    results: &Results,
    flows: Flows,
    console: &mut Console<'_>,
) -> Option<String> {
    let manifest = folder.manifest();
    let is_current = manifest.replications == Some(results.replications());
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
