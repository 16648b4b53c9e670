//! What matters, and whether the model matches history, as sentences and tables.

use std::fmt::{self, Write};

use hashbrown::HashSet;
use sim_analysis::{Column, Estimate, History, Settled, Shares, Swing, WarmUpVerdict};
use sim_stats::{Table, figure, paragraph, printable};

use super::Results;
use super::phrases::{list, span};
use super::voice::Voice;

/// The letters on each side of a tornado's axis.
const BAR: usize = 10;
/// The most observed figures in a table, unless all are asked for.
const MOST_FIGURES: usize = 20;

fn percent(share: Estimate) -> Estimate {
    Estimate {
        mean: 100.0 * share.mean,
        half_width: share.half_width.map(|it| 100.0 * it),
        ..share
    }
}

impl Results {
    /// What the study found beside its [`verdict`](Self::verdict), a paragraph for each question.
    pub fn findings(&self) -> Vec<String> {
        Voice::exact(self).findings(&Vec::from_iter(self.lead()))
    }
}

impl Voice<'_> {
    /// They are about one of the outputs that are `shown`: a leading one, if there is any.
    pub(crate) fn findings(&self, shown: &[&Column]) -> Vec<String> {
        let names = HashSet::<_>::from_iter(shown.iter().map(|it| it.name()));
        let leading = self.lead().filter(|it| names.contains(it.name()));
        let output = leading.chain(shown.iter().copied()).find(|it| !it.is_exact());
        let shares = &self.conclusions().shares;
        let shares = shares.iter().find(|it| names.contains(&*it.output)).or(shares.first());
        let tornado = output.and_then(|it| Some((it, self.tornado(it).into_iter().next()?)));
        let findings = [
            tornado.map(|(output, widest)| self.on_tornado(output, &widest)),
            shares.map(|shares| on_shares(self, shares)),
            self.history().map(|history| self.on_history(&history)),
        ];
        findings.into_iter().flatten().collect()
    }

    fn on_tornado(&self, output: &Column, widest: &Swing<'_>) -> String {
        let changes = widest.changes.iter().zip(widest.values);
        let changes = changes.filter_map(|(it, value)| {
            Some(format!("{} at {value}", self.difference(output.name(), (*it)?, 0)))
        });
        let mut varied =
            self.design().questions.varied.iter().flat_map(|it| [it.lowered, it.lowered + 1]);
        match widest.ends() {
            _ if varied.all(|at| self.at(at).is_within_rounding_of(self.at(0), output)) => format!(
                "None of the changes moved {} by more than it may be rounded.",
                self.name(output.name())
            ),
            [0.0, 0.0] => format!("None of the changes moved {}.", self.name(output.name())),
            _ => format!(
                "The widest swing in {} is from `{}`, which changes it by {}.",
                self.name(output.name()),
                self.parameter(widest.parameter),
                list(changes)
            ),
        }
    }

    fn on_history(&self, history: &History) -> String {
        let (count, runs) = (history.figures.len(), self.at(0).replications());
        let outside = Vec::from_iter(history.figures.iter().filter(|it| it.is_outside));
        let compared = history.figures.iter().filter(|it| it.range.is_some());
        let by_chance: f64 = compared.clone().map(|it| 1.0 - it.coverage).sum();
        let as_far = format!(
            "in all its figures together, {:.0} of {runs} single runs are as far from the rest",
            history.p_value * (runs + 1) as f64 - 1.0
        );
        let mut text = match history.differs {
            _ if compared.count() == 0 => {
                return "No run has a value for any observed figure.".to_owned();
            }
            Some(true) => format!(
                "With {} confidence, history differs from the model: {as_far}.",
                self.confidence()
            ),
            Some(false) => format!("History is not shown to differ from the model: {as_far}."),
            None => {
                "There are too few replications to tell whether history differs from the model."
                    .to_owned()
            }
        };
        let names = list(outside.iter().map(|it| self.name(&it.output)));
        _ = write!(
            text,
            " Outside the range of single runs: {} of {count} figures, where chance would put up to {by_chance:.1}{}{names}.",
            outside.len(),
            if names.is_empty() { "" } else { ": " }
        );
        text
    }
}

impl Results {
    /// How an automatic warm-up was chosen, unless no scenario settled. Its trials only look for
    /// signs of the start, so it is for the check of the study's own runs to rule out a bias.
    fn on_automatic_warm_up(&self) -> Option<String> {
        let Settled { lengths, unsettled } = self.conclusions().settled.as_ref()?;
        let settled =
            self.scenarios().filter(|it| unsettled.iter().all(|(name, _)| name != it.name()));
        let first = settled.clone().next()?.design();
        let check = match settled.filter_map(|it| Some(it.warm_up_check()?.verdict)).max() {
            Some(WarmUpVerdict::Unknown) => ", which does not rule out a bias",
            Some(WarmUpVerdict::TooShort) => ", but the study's own runs do",
            Some(WarmUpVerdict::LongEnough) | None => "",
        };
        Some(format!(
            "The warm-up of {} is the last of {lengths} lengths that were tried. Trial runs showed \
             no sign of the start{}{check}.",
            span(first.warm_up, first),
            if unsettled.is_empty() { "" } else { " in the scenarios that settle" }
        ))
    }

    /// How the warm-up and control variates were used, if they were.
    pub(crate) fn method_notes(&self, columns: &[&Column]) -> Vec<String> {
        let mut notes = Vec::from_iter(self.on_automatic_warm_up());
        if self.design().questions.control_variates {
            let ratios =
                columns.iter().flat_map(|it| self.scenarios().filter_map(|s| s.variance_ratio(it)));
            let mut ratios = Vec::from_iter(ratios);
            ratios.sort_by(f64::total_cmp);
            notes.push(match ratios.get(ratios.len().saturating_sub(1) / 2) {
                Some(median) => format!(
                    "Control variates divided these outputs' variances by {:.1} to {:.1}, and by {median:.1} in the median.",
                    ratios[0],
                    ratios[ratios.len() - 1]
                ),
                None => "Control variates changed nothing. They need 10 replications, a `Random` with \
                         a known mean, and an output that varies and that every run has."
                    .to_owned(),
            });
        }
        if self.conclusions().found.as_ref().is_some_and(|it| it.scenario.is_some()) {
            notes.push(
                "The tables are of the runs that made the choice, which flatter the winner."
                    .to_owned(),
            );
        }
        if !self.conclusions().shares.is_empty() {
            notes.push("The table of outputs is for the parameters as they are set, with nothing uncertain.".to_owned());
        }
        notes
    }
}

fn on_shares(voice: &Voice<'_>, shares: &Shares) -> String {
    let output = voice.name(&shares.output);
    let exactly = |mean| voice.amount(&shares.output, Estimate { mean, half_width: None, n: 0 });
    let (Some(mean), Some(variance)) = (shares.mean, shares.variance) else {
        return format!(
            "Some runs have no value for {output}, so its variance cannot be shared out."
        );
    };
    let Some(noise) = shares.noise.map(percent) else {
        let is_rounded =
            voice.column(&shares.output).is_ok_and(|it| voice.at(0).rounding(it) > 0.0);
        let is = if is_rounded { "rounds to" } else { "is" };
        return format!("{output} {is} {} whatever the uncertain inputs are.", exactly(mean.mean));
    };
    let opening = format!(
        "With the uncertain inputs, {output} has a mean of {} and a standard deviation of {}, in {} runs.",
        voice.amount(&shares.output, mean),
        exactly(variance.mean.max(0.0).sqrt()),
        shares.runs
    );
    let noise = match noise.is_zero() {
        true => "No noise was seen.".to_owned(),
        false => format!("The simulation's own noise is {noise} percent of that variance."),
    };
    match shares.inputs.iter().max_by(|a, b| a.total.mean.total_cmp(&b.total.mean)) {
        Some(most) => format!(
            "{opening} {noise} Of the rest, `{}` has the largest total share, {} percent.",
            voice.parameter(&most.parameter),
            percent(most.total)
        ),
        None => format!("{opening} {noise} The inputs are not shown to have any effect."),
    }
}

/// A table of each output's swings, with their bars.
pub(super) fn tornadoes(
    out: &mut String,
    results: &Results,
    columns: &[&Column],
    cells: impl Fn(Option<Estimate>) -> [String; 2],
) -> fmt::Result {
    let interval = format!("±{}", results.confidence());
    for column in columns {
        let Some(today) = results.at(0).estimate(column) else { continue };
        let title = format!("{} (now {today})", printable(column.name()));
        let mut table =
            Table::new(&title, ["at", "change", &interval, "at", "change", &interval, ""]);
        let swings = results.tornado(column);
        let widest = swings.iter().flat_map(Swing::ends).fold(0.0, |most, end| end.abs().max(most));
        for swing in swings {
            let mut row = Vec::new();
            for (value, change) in swing.values.iter().zip(swing.changes) {
                let [mean, half_width] = cells(change);
                let sign = if change.is_some_and(|it| it.mean > 0.0) { "+" } else { "" };
                row.extend([printable(value), format!("{sign}{mean}"), half_width]);
            }
            let [down, up] = swing
                .ends()
                .map(|end| "#".repeat((end.abs() / widest * BAR as f64).round() as usize));
            row.push(format!("{down:>BAR$}|{up:BAR$}"));
            table.row(&format!("  {}", swing.parameter), row);
        }
        write!(out, "{table}")?;
    }
    writeln!(out)?;
    let first = results.at(0).name();
    paragraph(
        out,
        &format!(
            "Each change is from `{first}`, replication by replication, with nothing else changed."
        ),
    )
}

/// A table of the inputs' shares for each of `columns` that has any.
pub(super) fn shares(out: &mut String, results: &Results, columns: &[&Column]) -> fmt::Result {
    let interval = format!("±{}", results.confidence());
    let cells = |share: Estimate| {
        let (mean, half_width) = percent(share).rounded(Some(1));
        [mean, half_width.unwrap_or_default()]
    };
    let is_shown = |it: &&Shares| columns.iter().any(|column| column.name() == it.output);
    let all = Vec::from_iter(results.conclusions().shares.iter().filter(is_shown));
    for (shares, noise) in all.iter().filter_map(|it| Some((it, it.noise?))) {
        let headings = ["alone %", &interval, "total %", &interval, "of all %", &interval];
        let mut table = Table::new(&printable(&shares.output), headings);
        let mut inputs = Vec::from_iter(&shares.inputs);
        inputs.sort_by(|a, b| b.total.mean.total_cmp(&a.total.mean));
        for input in inputs {
            let row = [cells(input.first_order), cells(input.total), Default::default()];
            table.row(&format!("  {}", input.parameter), row.concat());
        }
        table.row("  (noise)", [Default::default(), Default::default(), cells(noise)].concat());
        write!(out, "{table}")?;
    }
    if all.iter().any(|it| !it.inputs.is_empty()) {
        writeln!(out)?;
        paragraph(
            out,
            "An input's shares are of the variance that the inputs cause: by itself, and in total with \
             what it does together with others. The noise's share is of all the variance.",
        )?;
    }
    Ok(())
}

/// A table of the observed figures. Of too many, it has those outside their range first.
pub(super) fn history(out: &mut String, history: &History, is_whole: bool) -> fmt::Result {
    let mut figures = Vec::from_iter(&history.figures);
    if !is_whole && figures.len() > MOST_FIGURES {
        figures.sort_by_key(|it| !it.is_outside);
        figures.truncate(MOST_FIGURES);
    }
    let mut table =
        Table::new("History", ["observed", "mean", "single runs from", "to", "holds", ""]);
    for it in &figures {
        let [low, high] = it.range.map_or([None; 2], |range| range.map(Some));
        let numbers =
            [Some(it.observed), it.mean, low, high].map(|it| it.map_or("-".into(), figure));
        let words = [
            format!("{:.0}%", 100.0 * it.coverage),
            if it.is_outside { "outside" } else { "" }.into(),
        ];
        table.row(&it.output, [&numbers[..], &words].concat());
    }
    write!(out, "{table}")?;
    if figures.len() < history.figures.len() {
        writeln!(out, "Only {} of {} figures are shown.", figures.len(), history.figures.len())?;
    }
    Ok(())
}
