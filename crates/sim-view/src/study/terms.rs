//! Outputs and their figures as a reader would say them.

use sim_analysis::{Column, Direction, Estimate, Heading};
use sim_core::TimeUnit;
use sim_core::spans::{MeasureKind, Shape};
use sim_stats::{Measure, Number, Output, Statistic, figure};

use super::Results;
use super::phrases::{from_to, grouped, handy_unit, length};
use crate::clip::clip;

/// A figure that is under this, and cannot be told from 0, is given as about 0.
const NEGLIGIBLE: f64 = 1e-3;

/// An output's words and unit.
#[derive(Clone)]
pub(crate) struct Term {
    /// As they would stand in the middle of a sentence.
    pub(crate) words: String,
    pub(crate) unit: String,
    /// What its values are multiplied by to be in that unit.
    pub(crate) scale: f64,
    pub(crate) better: Option<Direction>,
    /// Whether it adds up over the measured time, and whether what it adds up is a count.
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) is_total: bool,
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) is_count: bool,
}

/// What an output's values are.
#[derive(Clone, Copy, PartialEq)]
enum Quantity {
    Time,
    Share,
    /// Of all that happened in the measured time.
    Count,
    Rate,
    Other,
}

/// The model's label for a thing or a parameter, or else its name as words.
pub(crate) fn name_of(results: &Results, name: &str) -> String {
    match results.design().labels.get(name) {
        Some(label) => clip(&label.words),
        // One with capitals is a code, such as `Litho_FE_92`, which people know as it is.
        None if name.contains(char::is_uppercase) => clip(name),
        None => clip(name).replace('_', " "),
    }
}

/// Whether a thing is one class of what its parent measures.
pub(crate) fn is_class(thing: &Heading) -> bool {
    use Shape::*;
    thing.parent.is_some() && matches!(thing.shape, Class | Zone | Store | Tally | Counter)
}

/// What a part is called within its thing, such as `urgent`.
pub(crate) fn part_name(results: &Results, part: &Heading) -> String {
    let own = part.parent.as_ref().and_then(|it| part.name.strip_prefix(it)?.strip_prefix('.'));
    match own.filter(|_| !results.design().labels.contains_key(&part.name)) {
        Some(own) => clip(own).replace('_', " ").replace('.', ": "),
        None => name_of(results, &part.name),
    }
}

/// A thing's name as words, such as `doctors (urgent)` for a class.
pub(crate) fn thing_name(results: &Results, thing: &Heading) -> String {
    match thing.parent.as_ref().filter(|_| !results.design().labels.contains_key(&thing.name)) {
        Some(parent) => format!("{} ({})", name_of(results, parent), part_name(results, thing)),
        None => name_of(results, &thing.name),
    }
}

impl Term {
    pub(crate) fn named(results: &Results, output: &str) -> Option<Self> {
        results.at(0).values(output).next()?;
        Some(Self::of(results, results.column(output).ok()?))
    }

    pub(crate) fn of(results: &Results, column: &Column) -> Self {
        let (design, name) = (results.design(), column.name());
        let (words, quantity, better) = match column.source() {
            None => (sum_in_words(results, name), Quantity::Other, None),
            Some((thing, output)) => say(results, thing, output),
        };
        let label = design.labels.get(name).or_else(|| design.labels.get(column.whole_name()));
        let quantity = if label.is_some_and(|it| it.is_share) { Quantity::Share } else { quantity };
        let (unit, scale) = match (label.and_then(|it| it.unit.as_ref()), quantity) {
            (_, Quantity::Share) => ("%".to_owned(), 100.0),
            (_, Quantity::Count) if column.period().is_some() => (String::new(), 1.0),
            (Some(unit), _) => (clip(unit), 1.0),
            (None, Quantity::Rate) => {
                let unit = results.at(0).design().time_unit.as_deref().unwrap_or("time units");
                (format!("per {}", unit.trim_end_matches('s')), 1.0)
            }
            (None, Quantity::Time) => {
                let usual = results.scenarios().find_map(|it| it.estimate(column));
                let (unit, scale) = time_unit(results, usual.map_or(0.0, |it| it.mean));
                (unit.to_owned(), scale)
            }
            (None, Quantity::Count) => (measured(results), 1.0),
            (None, Quantity::Other) => (String::new(), 1.0),
        };
        let goal = design.goal.as_ref().filter(|it| it.output == name).map(|it| it.direction);
        let mut bounds = results.requirements().iter().filter(|it| it.figure == name);
        let bounded = bounds.next().filter(|_| bounds.next().is_none()).map(|it| it.bound.1);
        let period = column.period().map(|it| format!(" [{}]", it.label)).unwrap_or_default();
        let is_sum = matches!(
            column.source(),
            Some((
                _,
                Output::Statistic(_, Statistic::Sum)
                    | Output::Number(
                        Number::Downtime | Number::Overtime | Number::Time | Number::Unfinished
                    )
            ))
        );
        Self {
            is_total: is_sum || quantity == Quantity::Count,
            is_count: quantity == Quantity::Count,
            words: label.map_or(words, |it| clip(&it.words)) + &period,
            better: goal.or(label.and_then(|it| it.better)).or(better).or(bounded),
            unit,
            scale,
        }
    }

    pub(crate) fn is_share(&self) -> bool {
        self.unit == "%"
    }

    pub(crate) fn scaled(&self, it: Estimate) -> Estimate {
        let half_width = it.half_width.map(|half_width| half_width * self.scale);
        Estimate { mean: it.mean * self.scale, half_width, ..it }
    }

    /// The mean and the half-width in its unit, with the digits that the interval supports.
    pub(crate) fn digits(&self, estimate: Estimate) -> (String, Option<String>) {
        let scaled = self.scaled(estimate);
        if scaled.covers(0.0) && scaled.has_varied() && scaled.half_width < Some(NEGLIGIBLE / 2.0) {
            return ("about 0".to_owned(), None);
        }
        let (mean, half_width) = scaled.rounded(None);
        (grouped(&mean), half_width.filter(|_| scaled.has_varied()).map(|it| grouped(&it)))
    }

    fn bare(&self, estimate: Estimate) -> String {
        let (mean, half_width) = self.digits(estimate);
        mean + &half_width.map(|it| format!(" ± {it}")).unwrap_or_default()
    }

    fn with_unit(&self, number: String) -> String {
        let gap = if self.is_share() || self.unit.is_empty() { "" } else { " " };
        format!("{number}{gap}{}", self.unit)
    }

    /// Such as `3.00 ± 0.12 minutes`.
    pub(crate) fn amount(&self, estimate: Estimate) -> String {
        self.with_unit(self.bare(estimate))
    }

    /// Such as `1.2 to 7.9 minutes`.
    pub(crate) fn interval(&self, ends: [f64; 2]) -> String {
        self.with_unit(from_to(ends.map(|it| it * self.scale)))
    }

    /// A value that is no estimate, such as a bound.
    pub(crate) fn exactly(&self, value: f64) -> String {
        let rounded = figure(value * self.scale).parse().unwrap_or(value * self.scale);
        self.with_unit(grouped(&rounded.to_string()))
    }

    /// The size of a difference as a percentage of `base` or, for a share, in points.
    pub(crate) fn relative(&self, difference: Estimate, base: Option<Estimate>) -> Option<String> {
        // A percentage of a figure that is itself in doubt would mean nothing.
        let base = base.filter(|it| it.mean > 2.0 * it.half_width.unwrap_or(0.0));
        let (whole, unit) = if self.is_share() { (1.0, " points") } else { (base?.mean, "%") };
        let size = 100.0 * difference.mean.abs() / whole;
        // A fall of nearly all must not read as all.
        let decimals = usize::from(size < 9.95 || (99.5..100.0).contains(&size));
        (size >= 0.05).then(|| grouped(&format!("{size:.decimals$}")) + unit)
    }

    /// Such as `3.00 ± 0.12 minutes (25%)`, where the percentage is of `base`.
    pub(crate) fn difference(&self, difference: Estimate, base: Option<Estimate>) -> String {
        match self.relative(difference, base) {
            _ if self.is_share() => format!("{} percentage points", self.bare(difference)),
            Some(percent) => format!("{} ({percent})", self.amount(difference)),
            None => self.amount(difference),
        }
    }

    /// What stands on its axis.
    #[cfg(feature = "html")]
    pub(crate) fn title(&self) -> String {
        if self.unit.is_empty() || self.is_count { &self.words } else { &self.unit }.clone()
    }
}

/// The name of an own output, or of a sum with each of its outputs in words.
fn sum_in_words(results: &Results, name: &str) -> String {
    let word = |piece: &str| {
        let part = piece.trim_end_matches([' ', '*']);
        let term = (part != name).then(|| Term::named(results, part)).flatten();
        term.map_or_else(|| name_of(results, part), |it| it.words)
            + &piece[part.len()..].replace('*', " × ")
    };
    clip(&name.split_inclusive([' ', '*']).map(word).collect::<String>())
}

/// The name of the unit in which to give a time of about this size, and how many are in the model's.
pub(crate) fn time_unit(results: &Results, size: f64) -> (&'static str, f64) {
    let unit: Option<TimeUnit> = results.at(0).design().time_base().unit;
    unit.map_or(("time units", 1.0), |unit| {
        let handy = handy_unit(size, unit);
        (handy.name(), unit.to(handy, 1.0))
    })
}

/// What a count is of, such as `in 28 days`.
fn measured(results: &Results) -> String {
    let (design, first) = (results.design(), results.at(0).design());
    let is_alike =
        design.scenarios.iter().all(|it| (it.warm_up, it.until) == (first.warm_up, first.until));
    match first.until.filter(|_| is_alike) {
        Some(until) => {
            let time = (until - first.warm_up) / design.batches.unwrap_or(1) as f64;
            format!("in {}", length(time, first))
        }
        None if design.batches.is_some() => "in a batch".to_owned(),
        None => "in a run".to_owned(),
    }
}

/// Whether a tally is only ever given 0 and 1, which alone make the variance m(1 − m) in that range.
fn is_yes_or_no(results: &Results, tally: &Heading) -> bool {
    use Statistic::{Count, Max, Mean, Min, Sd};
    let runs = |statistic| {
        let name = Output::Statistic(Measure::Value, statistic).name(&tally.name);
        Vec::from_iter(results.scenarios().take(32).flat_map(|it| it.values(&name).take(32)))
    };
    let [counts, means, deviations] = [Count, Mean, Sd].map(runs);
    let mut spreads = counts.iter().zip(&means).zip(&deviations).filter_map(|((n, mean), sd)| {
        Some(((*sd)?.powi(2) * (1.0 - 1.0 / (*n)?), (*mean)? * (1.0 - (*mean)?)))
    });
    [Min, Max].map(runs).concat().into_iter().flatten().all(|it| it == 0.0 || it == 1.0)
        && deviations.iter().any(|it| *it > Some(0.0))
        && spreads.all(|(variance, most)| (variance - most).abs() < 1e-9)
}

fn say(
    results: &Results,
    heading: &Heading,
    output: Output,
) -> (String, Quantity, Option<Direction>) {
    use Quantity::{Count, Other, Share, Time};
    let (lower, higher) = (Some(Direction::Minimize), Some(Direction::Maximize));
    let (thing, part) = (thing_name(results, heading), part_name(results, heading));
    let whole = heading.parent.as_ref().map(|it| name_of(results, it)).unwrap_or_default();
    let number = match output {
        Output::Statistic(Measure::Value, Statistic::Mean)
            if heading.shape == Shape::Tally && is_yes_or_no(results, heading) =>
        {
            return (format!("share {thing}"), Share, None);
        }
        Output::Statistic(measure, statistic) => {
            return say_statistic(measure, statistic, heading.shape, &thing);
        }
        Output::Number(number) => number,
    };
    match number {
        Number::Utilization if heading.shape == Shape::Class => {
            (format!("time that {whole} spent on {part}"), Share, None)
        }
        Number::Utilization => {
            let availability = Output::Number(Number::Availability).name(&heading.name);
            let is_ever_down = results.get(&availability).is_some_and(|it| it.mean < 1.0);
            let when = if is_ever_down { " while up" } else { "" };
            (format!("utilization of {thing}{when}"), Share, None)
        }
        Number::WithinTarget => {
            let mut sizes = results.scenarios().filter_map(|it| it.target(&heading.name));
            let size = sizes.next().filter(|&first| sizes.all(|it| it == first));
            let size = size.map_or("target".to_owned(), |it| length(it, results.at(0).design()));
            let has_waits = results.get(&format!("{}.wait.count", heading.name)).is_some();
            let what = if has_waits { "waits" } else { "stays" };
            (format!("{what} within {size} ({})", flat(&thing)), Share, higher)
        }
        Number::Abandoned => (format!("number who gave up on {thing}"), Count, lower),
        Number::Balked => (format!("number turned away from {thing}"), Count, lower),
        Number::Unfinished => (format!("number left at the end ({})", flat(&thing)), Other, lower),
        Number::Preemptions => (format!("jobs interrupted at {thing}"), Count, lower),
        Number::Downtime => (format!("downtime of {thing}"), Time, lower),
        Number::Availability => (format!("availability of {thing}"), Share, higher),
        Number::Overtime => (format!("overtime of {thing}"), Time, lower),
        Number::Time => (format!("total time of {whole} ({part})"), Time, None),
        Number::Share => (format!("share of time for {whole} ({part})"), Share, None),
        Number::ShareWaited => (format!("share who had to wait for {thing}"), Share, lower),
        Number::ShareFull => (format!("time with no room in {thing}"), Share, None),
        Number::Total => (thing, Count, None),
        Number::Rate => (thing, Quantity::Rate, None),
    }
}

/// A thing's name without brackets, to go within a pair of them.
fn flat(thing: &str) -> String {
    thing.replace(" (", ", ").replace(['(', ')'], "")
}

fn say_statistic(
    measure: Measure,
    statistic: Statistic,
    shape: Shape,
    thing: &str,
) -> (String, Quantity, Option<Direction>) {
    // A zone may be named after a place or after those in it, so no preposition fits them all.
    let is_aside = matches!(measure, Measure::Length | Measure::Stay | Measure::UnfinishedAge);
    let thing = &match measure {
        Measure::Busy => format!("{thing} in use"),
        Measure::Capacity => format!("{thing} in service"),
        _ if is_aside => format!("({})", flat(thing)),
        _ => thing.to_owned(),
    };
    let own = format!("{} at ", measure.as_str().replace('_', " "));
    let (noun, plural) = match measure {
        Measure::Queue => ("queue for ", ""),
        Measure::Wait => ("wait for ", "waits for "),
        Measure::Busy | Measure::Capacity => ("number of ", ""),
        Measure::Service => ("service time at ", "services at "),
        Measure::Interrupted => ("time lost to interruptions at ", "services at "),
        Measure::Length => ("number present ", ""),
        Measure::Stay => ("length of stay ", "stays "),
        Measure::Level => ("level of ", ""),
        Measure::UnfinishedAge => ("age of those left at the end ", "those left at the end "),
        Measure::Value => ("", "values of "),
        _ => (&*own, &*own),
    };
    let (percentile, time_with) =
        (format!("{}%-point of", statistic.as_str().trim_start_matches('p')), |words: String| {
            (format!("time with {noun}{thing} {words}"), Quantity::Share, None)
        });
    let adjective = match statistic {
        Statistic::Percentile(_) => &percentile,
        Statistic::At(level) => return time_with(format!("at {level}")),
        Statistic::Over(level) => return time_with(format!("over {level}")),
        Statistic::FullAt(level) => {
            return (
                format!("chance of finding {level} places full ({})", flat(thing)),
                Quantity::Share,
                Some(Direction::Minimize),
            );
        }
        Statistic::Mean => "mean",
        Statistic::Sd => "standard deviation of",
        Statistic::Min => "least",
        Statistic::Max => "greatest",
        Statistic::P50 => "median",
        Statistic::P90 => "90th-percentile",
        Statistic::P95 => "95th-percentile",
        Statistic::P99 => "99th-percentile",
        Statistic::Sum => "total",
        Statistic::Count => return (format!("number of {plural}{thing}"), Quantity::Count, None),
    };
    let is_time = measure.kind(shape) == MeasureKind::Durations;
    let is_delay = matches!(measure, Measure::Queue | Measure::Wait | Measure::Interrupted)
        || measure == Measure::Stay && shape != Shape::Store;
    (
        format!("{adjective} {noun}{thing}"),
        if is_time { Quantity::Time } else { Quantity::Other },
        is_delay.then_some(Direction::Minimize),
    )
}
