//! When a study has enough replications.

use serde::Serialize;

use crate::controls::Adjuster;
use crate::estimate::{Observation, Spread, Student};
use crate::sheet::Sheet;
use crate::{Column, Design, Estimate, Precision, Samples};

/// An output that has not varied is precise once a different run is shown to be rarer than this.
const RARE: f64 = 0.01;
/// An interval within this share of the wanted width was not made narrow enough by luck.
const AMPLE: f64 = 1.0 / 3.0;

/// How many runs without an event show that it is rare.
pub(crate) fn runs_for_rare_events(design: &Design) -> f64 {
    (design.risk().ln() / (1.0 - RARE).ln()).ceil()
}

impl Precision {
    /// How many times too wide an interval is. NaN if there is none.
    fn excess(&self, estimate: Option<Estimate>) -> f64 {
        let Some(Estimate { mean, half_width: Some(half_width), .. }) = estimate else {
            return f64::NAN;
        };
        let wanted = self.half_width * if self.is_percent { mean.abs() / 100.0 } else { 1.0 };
        if half_width == 0.0 { 0.0 } else { half_width / wanted }
    }

    /// Why `spread` does not have this precision yet, and about how many observations it takes.
    fn lack(
        &self,
        spread: &Spread,
        design: &Design,
        student: &Student,
    ) -> Option<(ShortfallCause, f64)> {
        let (n, excess) = (spread.n() as f64, self.excess(spread.estimate(student)));
        if excess > 1.0 || excess.is_nan() {
            return Some((ShortfallCause::TooWide, n * excess * excess));
        } else if design.rules == 0 {
            return None;
        }
        let group = design.group() as f64;
        let for_rare_events = runs_for_rare_events(design);
        let for_skewness = || {
            // Cochran's rule, with two standard errors added, since a small sample hides its tail.
            let skewness = spread.skewness().abs() + 2.0 * (6.0 / n).sqrt();
            (25.0 * skewness * skewness).min(for_rare_events)
        };
        let (cause, least) = if !spread.has_varied() {
            (ShortfallCause::Unvaried, for_rare_events)
        } else if excess > AMPLE {
            (ShortfallCause::TooFew, for_skewness())
        } else {
            (ShortfallCause::TooFew, Self::FEWEST_REPLICATIONS as f64 / group)
        };
        (n < least).then_some((cause, least))
    }
}

/// An output that had not reached its precision when the study reached its cap.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shortfall {
    /// The scenario's name.
    pub scenario: String,
    /// The output's name.
    pub output: String,
    /// The half-width that was asked for, such as `5%`.
    pub wanted: String,
    /// What was reached.
    pub estimate: Option<Estimate>,
    /// Roughly how many replications it would take, if that can be told.
    pub replications_needed: Option<u64>,
    /// What it lacks.
    pub cause: ShortfallCause,
}

/// Why an output has not reached its precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ShortfallCause {
    /// Its interval is too wide, or it has none.
    TooWide,
    /// It has been the same in every run, but a rare event could have been missed.
    Unvaried,
    /// Its interval is narrow enough, but has too few values for their skewness.
    TooFew,
}

pub(crate) enum Progress {
    /// Every scenario needs the replications up to this one.
    Needs(u64),
    /// The results are those of this many replications.
    Complete(u64),
}

/// One output of one scenario, and its precision.
struct Target<'a> {
    scenario: usize,
    column: &'a Column,
    precision: &'a Precision,
}

impl Samples {
    /// How many replications the design wants of each scenario next, or `None` if it has them.
    ///
    /// With a precision this is one round, and there may be more after it. The rounds depend on
    /// the results alone.
    pub fn wanted(&self) -> Option<Vec<u64>> {
        let Progress::Needs(replications) = self.progress() else { return None };
        Some(vec![replications; self.sheets.len()])
    }

    /// The outputs that have a precision. Later replications than the fewest do not change them.
    pub(crate) fn precise_outputs(&self) -> Vec<(&Column, &Precision)> {
        let design = &self.design;
        let get = |name: &str| self.catalog.get(name, design.replications);
        let is_named = |column: &Column| {
            design.precision.iter().any(|it| it.output.as_deref() == Some(column.name()))
        };
        let is_meant = |column: &&Column| match &self.catalog.asked[..] {
            _ if is_named(column) || column.is_exact() => false,
            _ if !design.key_outputs.is_empty() => true,
            asked @ [_, ..] => asked.contains(&column.id),
            // A rare count that nobody asked about must not take the study to its cap.
            [] => !column.is_hidden_if_zero(),
        };
        let (mut outputs, fewest) = (Vec::new(), vec![design.replications; self.sheets.len()]);
        for precision in &design.precision {
            let columns = match &precision.output {
                Some(name) => Vec::from_iter(get(name)),
                None => self.lead(&fewest).into_iter().filter(is_meant).collect(),
            };
            outputs.extend(columns.into_iter().map(|column| (column, precision)));
        }
        outputs
    }

    fn targets(&self) -> Vec<Target<'_>> {
        let (outputs, rows) = (self.precise_outputs(), self.design.rows(self.design.replications));
        let mut targets = Vec::new();
        for (scenario, sheet) in self.sheets.iter().enumerate() {
            for &(column, precision) in &outputs {
                // More runs will not help an output that a scenario does not have.
                let is_defined = || sheet.series(column, rows).values().any(|it| !it.is_nan());
                if precision.output.is_some() || is_defined() {
                    targets.push(Target { scenario, column, precision });
                }
            }
        }
        targets
    }

    fn observations(
        &self,
        target: &Target<'_>,
        replications: u64,
    ) -> impl Iterator<Item = Observation> {
        let series = self.sheets[target.scenario].series(target.column, replications as usize);
        series.observations(&self.design)
    }

    /// Each target's observations in the first `replications`, as the estimates will have them.
    fn spreads(&self, replications: &[u64]) -> Vec<(Target<'_>, Spread)> {
        let (mut spreads, mut adjuster) = (Vec::new(), (usize::MAX, None));
        for target in self.targets() {
            let (sheet, count) = (&self.sheets[target.scenario], replications[target.scenario]);
            if adjuster.0 != target.scenario {
                adjuster = (target.scenario, Adjuster::new(sheet, count as usize));
            }
            let series = sheet.series(target.column, count as usize);
            let spread = match adjuster.1.as_ref().and_then(|it| it.adjust(series)) {
                Some(adjusted) => Spread::of(adjusted),
                None => Spread::of(self.observations(&target, count)),
            };
            spreads.push((target, spread));
        }
        spreads
    }

    /// With control variates every value changes with the count, so only each round's end is tried.
    fn progress_by_rounds(&self, have: u64, student: &Student) -> Progress {
        let mut count = self.design.replications;
        while count <= have {
            let spreads = self.spreads(&vec![count; self.sheets.len()]);
            let lacks = spreads.iter().filter_map(|(target, spread)| {
                Some(target.precision.lack(spread, &self.design, student)?.1 / spread.n() as f64)
            });
            match lacks.map(|it| if it.is_nan() { f64::INFINITY } else { it }).reduce(f64::max) {
                // More runs also fit the controls better, so the guess is too high.
                Some(worst) if count < self.design.max_replications => {
                    count = self.next_round(count, worst.sqrt());
                }
                _ => return Progress::Complete(count),
            }
        }
        Progress::Needs(count)
    }

    /// An early guess at the count is rough, so a round goes only so far towards it.
    fn next_round(&self, have: u64, factor: f64) -> u64 {
        let guess = (have as f64 * factor) as u64;
        let next = guess.clamp(have + (have / 16).max(8), (3 * have).max(have + 8));
        next.next_multiple_of(self.design.group() as u64).min(self.design.max_replications)
    }

    /// The study stops at the least count at which every target is met, as if it had been checked
    /// after each replication. Whatever was run beyond that is not used.
    pub(crate) fn progress(&self) -> Progress {
        let design = &self.design;
        let have = self.sheets.iter().map(Sheet::unbroken).min().unwrap_or(0);
        if have < design.replications {
            return Progress::Needs(design.replications);
        } else if design.precision.is_empty() {
            return Progress::Complete(design.replications);
        }
        let (group, student) = (design.group() as u64, Student::new(design.tail()));
        if design.questions.control_variates {
            return self.progress_by_rounds(have, &student);
        }
        // Whether all are met after each number of observations.
        let counts = 1..=have / group;
        let mut met: Vec<_> = counts.map(|count| count * group >= design.replications).collect();
        // How many times as many replications the furthest target takes.
        let mut worst: f64 = 1.0;
        for target in self.targets() {
            let mut spread = Spread::default();
            for (observation, met) in self.observations(&target, have).zip(&mut met) {
                spread.add(observation);
                *met = *met && target.precision.lack(&spread, design, &student).is_none();
            }
            if let Some((_, needed)) = target.precision.lack(&spread, design, &student) {
                let factor = needed / spread.n() as f64;
                worst = worst.max(if factor.is_nan() { f64::INFINITY } else { factor });
            }
        }
        match met.iter().position(|&met| met) {
            Some(at) => Progress::Complete((at as u64 + 1) * group),
            None if have >= design.max_replications => Progress::Complete(have),
            None => Progress::Needs(self.next_round(have, worst)),
        }
    }

    pub(crate) fn shortfalls(&self, replications: &[u64], student: &Student) -> Vec<Shortfall> {
        let shortfall = |(target, spread): (Target<'_>, Spread)| {
            let replications = replications[target.scenario];
            let (cause, needed) = target.precision.lack(&spread, &self.design, student)?;
            let needed = replications as f64 * needed / spread.n() as f64;
            Some(Shortfall {
                scenario: self.design.scenarios[target.scenario].name.clone(),
                output: target.column.name().to_owned(),
                wanted: target.precision.size(),
                estimate: spread.estimate(student),
                replications_needed: needed.is_finite().then(|| needed.ceil() as u64),
                cause,
            })
        };
        self.spreads(replications).into_iter().filter_map(shortfall).collect()
    }
}
