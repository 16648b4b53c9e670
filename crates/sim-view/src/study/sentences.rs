//! The sentences that sum up a study: its title and the notes on its table.

use std::cmp::Reverse;

use sim_analysis::{Column, Scenario, ScenarioResults, ShortfallCause, WarmUpVerdict};
use sim_stats::{Summary, figure};

use super::Results;
use super::phrases::{list, span};

impl Results {
    /// How many scenarios and runs there are.
    pub(crate) fn extent(&self) -> String {
        let design = self.design();
        let mut title = match design.scenarios.len() {
            1 => String::new(),
            count => format!("{count} scenarios, each with "),
        };
        let most = self.replications();
        let fewest = self.scenarios().map(|it| it.replications()).min().unwrap_or(most);
        let count = |group: u64| match (fewest / group, most / group) {
            (fewest, most) if fewest < most => format!("{fewest} to {most}"),
            (_, most) => most.to_string(),
        };
        title += &match (design.batches, most) {
            (Some(batches), _) => format!("{batches} batches of one run"),
            (None, 1) => "1 replication".to_owned(),
            (None, _) if design.antithetic => format!("{} antithetic pairs", count(2)),
            (None, _) => format!("{} replications", count(1)),
        };
        title
    }

    /// What was run, in a sentence.
    pub fn title(&self) -> String {
        let (design, first, mut title) = (self.design(), self.at(0).design(), self.extent());
        let stretch = |it: &Scenario| (it.warm_up, it.until, it.starts.clone());
        if design.scenarios.iter().all(|it| stretch(it) == stretch(first)) {
            let date = |time| Some(first.time_base().label(time)?.to_string());
            let start = date(first.warm_up).unwrap_or_else(|| figure(first.warm_up));
            let end = first.until.map(|until| date(until).unwrap_or_else(|| span(until, first)));
            title += &format!(
                ", measured from {start} to {}",
                end.as_deref().unwrap_or("the last event")
            );
        }
        if design.scenarios.iter().all(|scenario| scenario.seed == first.seed) {
            title += &format!(" (seed {})", first.seed);
        }
        title + if design.batches.is_some() { ". Counts are for one batch." } else { "." }
    }

    /// What each value of an output is from.
    pub(super) fn runs(&self) -> &'static str {
        if self.design().batches.is_some() { "batches" } else { "runs" }
    }

    /// The greatest chance of an event that `n` observations may well have missed.
    pub(super) fn rare_chance(&self, n: usize) -> String {
        let percent = 100.0 * self.design().rare_chance(n);
        let decimals = (1.0 - percent.log10().floor()).max(0.0) as usize;
        format!("{percent:.decimals$}%")
    }

    /// What to know in reading the estimates of `columns` in `scenarios`: of those that never
    /// varied, those that some runs lack, and those that are rounded.
    pub(crate) fn table_notes(
        &self,
        scenarios: &[ScenarioResults<'_>],
        columns: &[&Column],
    ) -> Vec<String> {
        let cells =
            || scenarios.iter().flat_map(|it| columns.iter().map(move |&column| (it, column)));
        let estimates =
            cells().filter(|it| !it.1.is_exact()).filter_map(|(it, column)| it.estimate(column));
        let unvaried = estimates.filter(|it| it.half_width.is_some() && !it.has_varied());
        let unvaried = unvaried.map(|it| it.n).min().map(|n| {
            format!(
                "An output with ± 0 never varied. With {} confidence, any event that would change \
                 it has a chance under {}.",
                self.confidence(),
                self.rare_chance(n)
            )
        });
        let is_partial = |(it, column): (&ScenarioResults<'_>, &Column)| {
            let values = || it.values(column.name());
            values().any(|value| value.is_none()) && values().any(|value| value.is_some())
        };
        let partial = cells().any(is_partial).then(|| {
            format!(
                "Some {} have no value for an output. Its figures describe only the rest.",
                self.runs()
            )
        });
        let rounded = cells().any(|(it, column)| it.rounding(column) > 0.0).then(|| {
            format!(
                "A percentile of many values may be rounded by {:.2}%, which its own ± leaves out. \
                 Every verdict allows for that.",
                100.0 * Summary::QUANTILE_ROUNDING
            )
        });
        let notes = [unvaried, partial, rounded].into_iter().flatten();
        self.method_notes(columns).into_iter().chain(notes).collect()
    }

    /// What the check of the warm-up found in `scenarios`, unless a warning says it.
    pub(crate) fn warm_up_note<'a>(
        &self,
        scenarios: impl IntoIterator<Item = ScenarioResults<'a>>,
    ) -> Option<String> {
        let checks = scenarios.into_iter().filter_map(|it| Some((it, it.warm_up_check()?)));
        let (scenario, check) = checks.min_by_key(|(_, check)| Reverse(check.verdict))?;
        match check.verdict {
            WarmUpVerdict::TooShort => None,
            WarmUpVerdict::Unknown => Some(format!(
                "A bias from the start is neither shown nor ruled out for {}{}.",
                list(check.levels.iter().map(|it| format!("`{}`", it.name))),
                self.place(Some(scenario.name()))
            )),
            WarmUpVerdict::LongEnough => Some(format!(
                "With {} confidence, the start biases no level by as much as its half-width.",
                self.confidence()
            )),
        }
    }

    /// Whether the precision was reached and by which outputs, if one was asked for.
    pub(crate) fn precision_note(&self) -> Option<String> {
        let count = self.replications();
        if self.design().precision.is_empty() {
            return None;
        } else if self.shortfalls().is_empty() {
            let outputs = self.precise_outputs().into_iter();
            let outputs = outputs.map(|(column, it)| format!("{} ± {}", column.name(), it.size()));
            return Some(match list(outputs) {
                none if none.is_empty() => "No output has a precision to reach.".to_owned(),
                outputs => format!("Precision reached with {count} replications: {outputs}."),
            });
        }
        let missed = self.shortfalls().iter().map(|it| {
            let reached = it.estimate.map_or("undefined".to_owned(), |it| it.to_string());
            let lack = match it.cause {
                ShortfallCause::TooWide => format!("wanted ± {}", it.wanted),
                ShortfallCause::Unvaried => {
                    "it has not varied, but a rare event could move it".into()
                }
                ShortfallCause::TooFew => "too few values to trust that interval".into(),
            };
            let place = self.place(Some(&it.scenario));
            format!("{}{place} is {reached} ({lack})", it.output)
        });
        let needed = self.shortfalls().iter().map(|it| it.replications_needed);
        let needed = needed.reduce(|a, b| Some(a?.max(b?))).flatten();
        Some(format!(
            "Precision NOT reached at the cap of {count} replications: {}.{}",
            list(missed),
            needed.map(|it| format!(" It would take about {it}.")).unwrap_or_default()
        ))
    }

    /// ` in NAME`, if there is more than one scenario.
    pub(super) fn place(&self, scenario: Option<&str>) -> String {
        let scenario = scenario.filter(|_| self.scenarios().len() > 1);
        scenario.map(|name| format!(" in `{name}`")).unwrap_or_default()
    }

    pub(super) fn confidence(&self) -> String {
        format!("{}%", (self.design().confidence * 1e8).round() / 1e6)
    }
}
