//! The report: one page that needs no other file.
//!
//! Words and tables are made here and filled into a template, which escapes them. A chart is an
//! element with its data as JSON in an attribute, and the page's scripts draw it. Every list has a
//! limit, so the page's size has one too.

mod answer;
mod chart;
mod compare;
mod labels;
mod places;
mod routes;
mod scenarios;
mod trust;

use std::fmt;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::clip::clip;
use crate::{Flow, Results};

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../assets/", $name))
    };
}

/// The licences of the libraries, and of all that they bundle, ask to go with every copy.
const SCRIPTS: [&str; 5] = [
    concat!("/*\n", asset!("vendor/NOTICES"), "*/\n", asset!("vendor/d3.min.js")),
    asset!("vendor/plot.umd.min.js"),
    asset!("vendor/dagre.min.js"),
    asset!("flow.js"),
    asset!("charts.js"),
];

/// A study's results as one page of HTML, which works offline and stays under 5 MB.
///
/// A study's `--out` writes one, and so does `Simulation::run_with_report`. To make it by hand:
///
/// ```
/// # use sim_view::{Flow, HtmlReport, Results};
/// /// `flow` has observed replication 1 of the first scenario.
/// fn save(results: &Results, flow: &Flow) -> std::io::Result<()> {
///     let page = HtmlReport::new("Clinic", results).flow(0, 1, flow).fact("Data", "March 2026");
///     std::fs::write("report.html", page.render())
/// }
/// ```
#[must_use = "a report does nothing until it is rendered"]
pub struct HtmlReport<'a> {
    title: &'a str,
    results: &'a Results,
    flows: Vec<(usize, u64, &'a Flow)>,
    command: Option<&'a str>,
    facts: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Page {
    title: String,
    subtitle: String,
    answer: answer::Answer,
    comparison: Option<compare::Comparison>,
    places: Vec<places::Places>,
    routes: Vec<routes::Routes>,
    trust: trust::Trust,
    style: &'static str,
    scripts: [&'static str; 5],
}

impl<'a> HtmlReport<'a> {
    /// A report on `results`.
    pub fn new(title: &'a str, results: &'a Results) -> Self {
        Self { title, results, flows: Vec::new(), command: None, facts: Vec::new() }
    }

    /// Shows the routes that `flow` saw in a replication of the scenario at this place in the
    /// design. The first two that are added are shown.
    pub fn flow(mut self, scenario: usize, replication: u64, flow: &'a Flow) -> Self {
        self.flows.push((scenario, replication, flow));
        self
    }

    /// Gives the command that repeats the study.
    pub fn command(mut self, command: &'a str) -> Self {
        self.command = Some(command);
        self
    }

    /// Adds to what is needed to repeat the study, such as a version or a file's hash.
    pub fn fact(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.facts.push((name.into(), value.into()));
        self
    }

    /// The page.
    pub fn render(&self) -> String {
        let results = self.results;
        let outputs = answer::key_outputs(results);
        let routes = self.flows.iter().take(2);
        let page = Page {
            title: clip(self.title),
            subtitle: results.title(),
            answer: answer::Answer::of(results, &outputs),
            comparison: compare::Comparison::of(results, &outputs),
            places: places::of(results),
            routes: routes.map(|&(at, run, it)| routes::Routes::of(results, at, run, it)).collect(),
            trust: trust::Trust::of(results, &outputs, self.command, &self.facts),
            style: asset!("report.css"),
            scripts: SCRIPTS,
        };
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        // The name's ending is what turns escaping on.
        environment
            .render_named_str("report.html", asset!("report.html"), Serde(&page))
            .expect("the template fits the page")
    }
}

impl fmt::Debug for HtmlReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HtmlReport").field("title", &self.title).finish_non_exhaustive()
    }
}
