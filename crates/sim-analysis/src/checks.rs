//! The checks of one scenario's estimates.
//!
//! Each allows for the number of things that it tests in this scenario, and for no other scenario.

use sim_core::spans::NoticeKind;
use sim_stats::{Measure, Output, Statistic};

use crate::course::Courses;
use crate::durations::Durations;
use crate::estimate::{Spread, Student};
use crate::settling::Judge;
use crate::track::level_name;
use crate::{
    Column, Findings, Growth, LevelBias, NoticeCount, ScenarioResults, Unweighted, WarmUpCheck,
    WarmUpVerdict,
};

/// The chance that a check of several things gives a false alarm.
const RISK: f64 = 0.005;
/// A bias is warned of from this share of the half-width.
const WARNED_BIAS: f64 = 0.5;
/// A suggested warm-up is this many times the time in which the levels were seen to settle.
const MARGIN: f64 = 1.5;

/// A level that is not always 0.
struct Level<'a> {
    thing: &'a str,
    measure: Measure,
    mean: &'a Column,
    courses: Courses<'a>,
}

/// `durations` are those of the whole study.
pub(crate) fn check(scenario: ScenarioResults<'_>, durations: &[Durations<'_>]) -> Findings {
    let (design, levels) = (scenario.design(), levels(scenario));
    let queues = levels.iter().filter(|it| matches!(it.measure, Measure::Queue | Measure::Length));
    let growing =
        Vec::from_iter(queues.filter_map(|it| {
            Growth::of(level_name(it.thing, it.measure), it.courses, levels.len())
        }));
    // A run that ends by itself and is measured from the start estimates no long-run figure.
    let has_long_run = !scenario.analysis.design().terminating
        && (design.until.is_some() || design.warm_up > 0.0)
        && growing.is_empty();

    let warm_up = has_long_run.then(|| warm_up(scenario, &levels)).flatten();
    let correlated = correlated(scenario);

    // What follows from a fault that was found already, and has the same cure, is left out.
    let is_unsettled = warm_up.as_ref().is_some_and(|it| it.verdict == WarmUpVerdict::TooShort);
    let durations = durations.iter().copied().filter(|it| !is_unsettled && it.occur(scenario));
    let durations = Vec::from_iter(durations);
    let unfinished = durations.iter().filter_map(|it| it.unfinished(scenario));
    let unfinished = unfinished.collect();
    let unweighted = match has_long_run && correlated.is_empty() {
        true => unweighted(scenario, &durations, WARNED_BIAS),
        false => Vec::new(),
    };
    Findings { notices: notices(scenario), growing, warm_up, unfinished, unweighted, correlated }
}

/// The mean waits and stays that short runs bias by over this `share` of their half-widths.
pub(crate) fn unweighted(
    scenario: ScenarioResults<'_>,
    durations: &[Durations<'_>],
    share: f64,
) -> Vec<Unweighted> {
    let strict = Student::new(RISK / 2.0 / durations.len().max(1) as f64);
    durations.iter().filter_map(|it| it.unweighted(scenario, &strict, share)).collect()
}

fn notices(scenario: ScenarioResults<'_>) -> Vec<NoticeCount> {
    let last = scenario.replications();
    let notices = scenario.sheet().notices.iter().filter_map(|(kind, noticed)| {
        let (first, message) = noticed.first.clone().filter(|it| it.0 <= last)?;
        let count = noticed.replications.iter().filter(|&&it| it <= last).count();
        let is_deadlock = NoticeKind::parse(kind) == Some(NoticeKind::Deadlock);
        Some(NoticeCount { is_deadlock, count, first, message })
    });
    notices.collect()
}

fn levels(scenario: ScenarioResults<'_>) -> Vec<Level<'_>> {
    let (analysis, ends) = (scenario.analysis, scenario.ends());
    let levels = analysis.whole_columns().filter_map(|mean| {
        let (heading, Output::Statistic(measure, Statistic::Mean)) = mean.source()? else {
            return None;
        };
        let courses = scenario.sheet().courses(&heading.name, measure, ends.len())?;
        let (warm_up, group) = (scenario.design().warm_up, analysis.design().group());
        let courses = Courses { courses, ends, warm_up, group };
        Some(Level { thing: &heading.name, measure, mean, courses })
    });
    levels.collect()
}

fn warm_up(scenario: ScenarioResults<'_>, levels: &[Level<'_>]) -> Option<WarmUpCheck> {
    let judge = Judge::new(levels.len(), scenario.analysis.design().confidence);
    let mut judged = Vec::from_iter(levels.iter().map(|level| {
        let half_width = scenario.estimate(level.mean).and_then(|it| it.half_width);
        let mut settling = judge.settling(level.courses, half_width);
        // A gauge or a stock may be a running total, which is not meant to settle.
        if settling.settled.is_none() && matches!(level.measure, Measure::Value | Measure::Level) {
            settling.verdict = settling.verdict.min(WarmUpVerdict::Unknown);
        }
        (level, half_width, settling)
    }));
    let verdict = judged.iter().map(|it| it.2.verdict).max()?;
    judged.retain(|it| it.2.verdict == verdict && verdict != WarmUpVerdict::LongEnough);

    let settled = judged.iter().try_fold(0.0_f64, |latest, it| Some(latest.max(it.2.settled?)));
    let (used, end) = (scenario.design().warm_up, scenario.mean_end());
    let longer = settled.filter(|_| verdict == WarmUpVerdict::TooShort);
    let longer = longer.map(|share| round_up(MARGIN * (used + share * (end - used))));
    let levels = judged.into_iter().map(|(level, half_width, it)| LevelBias {
        name: level_name(level.thing, level.measure),
        measured: it.measured,
        later: it.later,
        half_width,
    });
    Some(WarmUpCheck { verdict, levels: levels.collect(), longer })
}

/// The levels that show any sign of the start. Unlike a check, this allows for every scenario.
pub(crate) fn moving(scenario: ScenarioResults<'_>) -> Vec<String> {
    let (levels, design) = (levels(scenario), scenario.analysis.design());
    let judge = Judge::new(levels.len() * design.scenarios.len(), design.confidence);
    let moving = levels.iter().filter(|level| {
        let half_width = scenario.estimate(level.mean).and_then(|it| it.half_width);
        judge.settling(level.courses, half_width).is_moving
    });
    moving.map(|level| level_name(level.thing, level.measure)).collect()
}

/// `time` rounded up to two digits.
fn round_up(time: f64) -> f64 {
    let unit = 10_f64.powf(time.log10().floor() - 1.0);
    (time / unit).ceil() * unit
}

/// The leading outputs in which each batch is clearly like the one before, by von Neumann's test.
fn correlated(scenario: ScenarioResults<'_>) -> Vec<String> {
    const FEWEST_BATCHES: usize = 8;
    let analysis = scenario.analysis;
    let columns = analysis.lead().filter(|_| analysis.design().batches.is_some());
    let scores = Vec::from_iter(columns.filter_map(|column| {
        let batches = Vec::from_iter(scenario.series(column).values().filter(|it| !it.is_nan()));
        let (spread, n) = (Spread::of(batches.iter().copied()), batches.len() as f64);
        let steps: f64 = batches.array_windows().map(|[a, b]| (a - b) * (a - b)).sum();
        let likeness = 1.0 - steps / (2.0 * spread.squares());
        let score = likeness / ((n - 2.0) / (n * n - 1.0)).sqrt();
        (batches.len() >= FEWEST_BATCHES && spread.has_varied()).then_some((column, score))
    }));
    let limit = Student::new(RISK / scores.len().max(1) as f64).normal();
    scores.into_iter().filter(|it| it.1 > limit).map(|it| it.0.name().to_owned()).collect()
}
