//! The report: one page that needs no other file.
//!
//! Words and tables are made here and filled into a template, which escapes them. A chart is an
//! element with its data as JSON in an attribute, and the page's scripts draw it. Every list has a
//! limit, so the page's size has one too.

mod answer;
mod bars;
mod chart;
mod clock;
mod compare;
mod decisions;
mod doubts;
mod history;
mod load;
mod number;
mod periods;
mod places;
mod record;
mod routes;
mod scenarios;
mod sweep;
mod trust;
mod typical;

use std::fmt;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;
use sim_analysis::{Column, Scenario};
use sim_stats::Timeline;

pub(crate) use self::number::roughly;
pub use self::typical::Hours;
use self::{bars::Tag, doubts::Assurance, load::Load, sweep::Sweep};
use crate::clip::clip;
use crate::study::phrases::length;
use crate::{Flow, Results};

const MOST_OUTPUTS: usize = 12;
/// The most scenarios that can be looked into.
const MOST_VIEWS: usize = 6;
/// The most places in one scenario, and in all of them together.
const MOST_PLACES: usize = 200;
const MOST_PANELS: usize = 400;
/// The bins of one level in every panel together.
const ALL_BINS: usize = 26_000;

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../../assets/", $name))
    };
}

/// The licences of the libraries, and of all that they bundle, ask to go with every copy.
const SCRIPTS: [&str; 7] = [
    concat!("/*\n", asset!("vendor/NOTICES"), "*/\n", asset!("vendor/d3.min.js")),
    asset!("vendor/plot.umd.min.js"),
    asset!("vendor/dagre.min.js"),
    asset!("clock.js"),
    asset!("flow.js"),
    asset!("map.js"),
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
    hours: Vec<&'a Hours>,
    command: Option<&'a str>,
    facts: Vec<(String, String)>,
}

#[derive(Serialize)]
struct Page {
    title: String,
    subtitle: String,
    answer: answer::Answer,
    decisions: Vec<decisions::Section>,
    comparisons: Vec<compare::Comparison>,
    has_scenarios: bool,
    views: Vec<View>,
    observations: &'static str,
    enough: Assurance,
    record: record::Record,
    style: &'static str,
    scripts: [&'static str; 7],
}

/// What the page shows of one scenario.
#[derive(Serialize)]
struct View {
    name: String,
    tags: Vec<Tag>,
    clock: String,
    summary: String,
    rankings: Option<load::Rankings>,
    typical: Option<typical::Typical>,
    periods: Vec<periods::ByPeriod>,
    groups: Vec<bars::Bars>,
    places: Option<places::Places>,
    routes: Option<routes::Routes>,
    map: Option<routes::Routes>,
    checks: trust::Checks,
}

/// What was run, in a sentence.
fn subtitle(results: &Results) -> String {
    let (design, first) = (results.design(), results.at(0).design());
    let is_alike = |it: &Scenario| {
        (it.warm_up, it.until, &it.starts) == (first.warm_up, first.until, &first.starts)
    };
    let until = first.until.filter(|_| design.scenarios.iter().all(is_alike));
    let stretch = until.map(|until| match (first.warm_up, &first.starts) {
        (0.0, None) => format!(", measured over {}", length(until, first)),
        _ => format!(", measured over {}", clock::stretch(first.warm_up, until, first)),
    });
    format!("{}{}.", results.extent(), stretch.unwrap_or_default())
}

impl<'a> HtmlReport<'a> {
    /// A report on `results`.
    pub fn new(title: &'a str, results: &'a Results) -> Self {
        Self {
            title,
            results,
            flows: Vec::new(),
            hours: Vec::new(),
            command: None,
            facts: Vec::new(),
        }
    }

    /// Shows the routes that `flow` saw in a replication of the scenario at this place in the
    /// design.
    pub fn flow(mut self, scenario: usize, replication: u64, flow: &'a Flow) -> Self {
        self.flows.push((scenario, replication, flow));
        self
    }

    /// Shows the typical day or week of the scenario that these hours are of, if it has one.
    pub fn hours(mut self, hours: &'a Hours) -> Self {
        self.hours.push(hours);
        self
    }

    /// The places in the design of the scenarios that the page looks into. It opens with today's
    /// set-up or else the first, and has the best and as many more as there is room for.
    pub fn scenarios(&self) -> Vec<usize> {
        let results = self.results;
        let places = places::ranked(results, 0, &Load::of(results, 0)).len();
        let most = MOST_PANELS / places.clamp(1, MOST_PLACES);
        let is_tornado = !results.design().questions.varied.is_empty();
        let (mut shown, today) =
            (scenarios::chosen(results, MOST_VIEWS), scenarios::today(results));
        let opening = today.unwrap_or(0);
        shown.sort_by_key(|&at| (at != opening, Some(at) != scenarios::best(results)));
        shown.truncate(if is_tornado { 1 } else { most });
        shown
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

    /// `views` is how many scenarios share the page.
    fn view(&self, at: usize, views: usize, outputs: &[&Column]) -> View {
        let (results, scenario) = (self.results, self.results.at(at));
        let load = Load::of(results, at);
        let places = places::ranked(results, at, &load);
        let panels = views * places.len().clamp(1, MOST_PLACES);
        let bins = (ALL_BINS / panels).min(Timeline::BINS);
        let standing = results.standing(at).map(|it| Tag::new(it, "best"));
        let flow = self.flows.iter().find(|flow| flow.0 == at);
        View {
            name: clip(scenario.name()),
            tags: standing.into_iter().chain(scenarios::role(results, at)).collect(),
            clock: clock::clock(scenario.design()),
            summary: load.sentences().join(" "),
            rankings: load.rankings(),
            periods: periods::by_period(results, at, outputs),
            groups: periods::by_group(results, scenario, &places),
            typical: self
                .hours
                .iter()
                .find(|it| it.scenario() == at)
                .and_then(|it| it.typical(results)),
            places: places::Places::of(
                results,
                at,
                &load,
                MOST_PLACES.min(MOST_PANELS / views),
                bins,
            ),
            routes: flow
                .and_then(|&(_, run, flow)| routes::Routes::of(results, at, &load, run, flow)),
            map: flow.and_then(|&(_, run, flow)| routes::Routes::map(results, at, run, flow)),
            checks: trust::Checks::of(results, at, &load, outputs),
        }
    }

    /// The page.
    pub fn render(&self) -> String {
        let results = self.results;
        let (outputs, shown) = (results.most_telling(MOST_OUTPUTS), self.scenarios());
        let questions = &results.design().questions;
        let is_swept = questions.search.is_empty() && questions.varied.is_empty();
        let sweep = is_swept.then(|| Sweep::of(results)).flatten();
        let page = Page {
            title: clip(self.title),
            subtitle: subtitle(results),
            answer: answer::Answer::of(
                results,
                &outputs,
                &Load::of(results, shown[0]),
                sweep.as_ref(),
            ),
            decisions: decisions::sections(results, &outputs, sweep.as_ref()),
            comparisons: compare::Comparison::all(results, &outputs, sweep.as_ref()),
            has_scenarios: results.scenarios().len() > 1,
            views: shown.iter().map(|&at| self.view(at, shown.len(), &outputs)).collect(),
            observations: trust::observations(results),
            enough: Assurance::enough_runs(results, &outputs),
            record: record::Record::of(results, self.command, &self.facts),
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
