//! The settings that a search may try: a range for each parameter, and limits on their sums.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::Design;
use crate::regression::dot;
use crate::shares::sobol;
use crate::sum::{Name, ROUNDING, Relation, Requirement, Word};

/// A value for each variable.
pub type Point = Vec<f64>;

/// A parameter that a search may change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Its key, in the model's own spelling.
    pub key: String,
    /// Its least value.
    pub low: f64,
    /// Its greatest value, which is a whole number of steps from the least.
    pub high: f64,
    /// The gap between its values, unless it is real.
    pub step: Option<f64>,
}

/// `value` without the digits that rounding error adds, so that 0.1 + 0.2 is 0.3.
pub fn tidy(value: f64) -> f64 {
    if value.fract() == 0.0 {
        return value + 0.0;
    }
    format!("{value:.12e}").parse().expect("a number reads back")
}

impl Variable {
    /// The value in range that `round` makes of `value`. A real one is rounded to a hundredth of
    /// `scale` or less, which keeps its digits few.
    pub(super) fn snap(&self, value: f64, scale: f64, round: fn(f64) -> f64) -> f64 {
        let (origin, step) = match self.step {
            Some(step) => (self.low, step),
            None => (0.0, 10_f64.powi(scale.log10().floor() as i32 - 2)),
        };
        let steps = (value - origin) / step;
        let steps = if (steps - steps.round()).abs() < 1e-9 { steps.round() } else { round(steps) };
        (origin + steps * step).clamp(self.low, self.high)
    }

    /// The least change that is worth trying.
    pub(super) fn least_change(&self) -> f64 {
        self.step.unwrap_or(1e-6 * (self.high - self.low))
    }
}

/// A function of a point that must not be above zero.
pub(super) trait Bound {
    /// How far the point is beyond it, unless it keeps to it.
    fn excess(&self, point: &[f64]) -> Option<f64>;

    fn slope(&self, point: &[f64], variable: usize) -> f64;

    /// Whether it is a limit that holds exactly at zero, and whether only there.
    fn is_equality(&self) -> Option<bool> {
        None
    }
}

/// A requirement on parameters alone.
#[derive(Debug)]
struct Limit {
    factors: Vec<f64>,
    constant: f64,
    rounding: f64,
    is_equality: bool,
}

impl Bound for Limit {
    fn excess(&self, point: &[f64]) -> Option<f64> {
        let excess = dot(&self.factors, point) + self.constant;
        (excess > self.rounding || self.is_equality && excess < -self.rounding).then_some(excess)
    }

    fn slope(&self, _: &[f64], variable: usize) -> f64 {
        self.factors[variable]
    }

    fn is_equality(&self) -> Option<bool> {
        Some(self.is_equality)
    }
}

/// The random choices of a search, which depend on the study's seed alone.
pub(super) struct Dice(Xoshiro256PlusPlus);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub(super) fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    /// From -1 to 1.
    pub(super) fn signed(&mut self) -> f64 {
        self.0.next_u64() as i64 as f64 / i64::MAX as f64
    }
}

/// Where a search may go.
#[derive(Debug)]
pub struct Space {
    pub(super) variables: Vec<Variable>,
    limits: Vec<Limit>,
    pub(super) seed: u64,
}

/// A box within the ranges, and how finely each real variable is rounded there.
pub(super) struct Region<'a> {
    pub(super) centre: &'a [f64],
    pub(super) radii: &'a [f64],
    /// How many radii it reaches from the centre.
    pub(super) reach: f64,
}

impl Space {
    /// The space of a design's search. A parameter that is not searched is as in its first scenario.
    pub fn new(design: &Design) -> Self {
        let variables = design.questions.search.clone();
        let limit = |text: &String| {
            let it =
                Requirement::parse(text, &|name| Ok(design.parameter_called(name).map(Word::Name)))
                    .ok()?;
            let (mut factors, mut fixed) = (vec![0.0; variables.len()], it.sum.constant);
            for (factor, name) in &it.sum.terms {
                let Name::Parameter(key) = name else { return None };
                match variables.iter().position(|variable| variable.key == *key) {
                    Some(at) => factors[at] += it.sign() * factor,
                    None => fixed += factor * design.parameter(0, key)?.1,
                }
            }
            let rounding = ROUNDING * it.bound.abs().max(1.0) / 2.0;
            let is_strict = matches!(it.relation, Relation::Below | Relation::Above);
            let constant = it.excess(fixed) + if is_strict { 1e4 * rounding } else { 0.0 };
            Some(Limit { factors, constant, rounding, is_equality: it.relation == Relation::Equal })
        };
        let limits = design.questions.requirements.iter().filter_map(limit).collect();
        Self { variables, limits, seed: design.scenarios[0].seed }
    }

    /// Whether a point is within the ranges and the limits, and on each variable's steps.
    pub fn contains(&self, point: &[f64]) -> bool {
        let is_allowed = |(it, &value): (&Variable, &f64)| match it.step {
            Some(step) => (it.snap(value, step, f64::round) - value).abs() <= 1e-9 * step,
            None => (it.low..=it.high).contains(&value),
        };
        self.variables.iter().zip(point).all(is_allowed)
            && self.limits.iter().all(|limit| limit.excess(point).is_none())
    }

    /// Up to `count` different points, evenly spread. There are none if the limits leave no room.
    pub fn spread(&self, count: usize) -> Vec<Point> {
        const MOST_REPAIRS: usize = 500;
        let widths = Vec::from_iter(self.variables.iter().map(|it| it.high - it.low));
        let (mut points, mut dice) = (Vec::new(), Dice::new(self.seed));
        for at in 0..4 * count + 100 {
            let mut point = Vec::from_iter(self.variables.iter().enumerate().map(|(axis, it)| {
                let step = it.step.unwrap_or(0.0);
                let value =
                    it.low - step / 2.0 + sobol(at, axis, self.seed) * (widths[axis] + step);
                it.snap(value, widths[axis] / 10.0, f64::round)
            }));
            let centre = point.clone();
            let whole = Region { centre: &centre, radii: &widths, reach: 1.0 };
            self.share_out(&mut point, &widths);
            if self.repair(&mut point, None, &whole, &[], MOST_REPAIRS, &mut dice) {
                let point = Vec::from_iter(point.into_iter().map(tidy));
                if !points.contains(&point) {
                    points.push(point);
                }
            }
            if points.len() == count {
                break;
            }
        }
        points
    }

    /// Moves all the variables of each broken limit towards it together. Repairs alone would take
    /// one variable after another to the end of its range.
    fn share_out(&self, point: &mut [f64], widths: &[f64]) {
        for limit in &self.limits {
            let Some(excess) = limit.excess(point) else { continue };
            let ends = Vec::from_iter(
                self.variables
                    .iter()
                    .zip(&limit.factors)
                    .map(|(it, factor)| if factor * excess > 0.0 { it.low } else { it.high }),
            );
            let share = excess / (dot(&limit.factors, point) - dot(&limit.factors, &ends));
            for (at, it) in
                self.variables.iter().enumerate().filter(|it| limit.factors[it.0] != 0.0)
            {
                let value = point[at] + share.clamp(0.0, 1.0) * (ends[at] - point[at]);
                point[at] = it.snap(
                    if value.is_nan() { ends[at] } else { value },
                    widths[at] / 10.0,
                    f64::round,
                );
            }
        }
    }

    /// Sets one variable as near to `value` as its steps and the region allow.
    pub(super) fn set(
        &self,
        point: &mut [f64],
        at: usize,
        value: f64,
        region: &Region<'_>,
        round: fn(f64) -> f64,
    ) {
        let (it, centre, radius) = (&self.variables[at], region.centre[at], region.radii[at]);
        // Outputs often rise without limit towards the end of a range, as towards a rate of 0.
        let reach = |room: f64| {
            let room = if room < 0.02 * radius { radius } else { 0.6 * room };
            (region.reach * radius.min(room)).max(it.step.unwrap_or(0.0))
        };
        let low = it.snap(centre - reach(centre - it.low), radius, f64::ceil);
        let high = it.snap(centre + reach(it.high - centre), radius, f64::floor);
        point[at] = it.snap(value, radius, round).max(low).min(high);
    }

    /// Changes other variables than `kept`, one at a time, until the point keeps to the limits and
    /// to `bounds`. It says whether the point keeps to the limits.
    pub(super) fn repair(
        &self,
        point: &mut [f64],
        kept: Option<usize>,
        region: &Region<'_>,
        bounds: &[&dyn Bound],
        most_changes: usize,
        dice: &mut Dice,
    ) -> bool {
        let (count, mut last) = (self.variables.len(), None);
        for _ in 0..most_changes {
            let mut all =
                self.limits.iter().map(|it| it as &dyn Bound).chain(bounds.iter().copied());
            let Some((bound, excess)) = all.find_map(|it| Some((it, it.excess(point)?))) else {
                return true;
            };
            let start = dice.below(count);
            let mut others =
                (0..count).map(|at| (start + at) % count).filter(|&at| Some(at) != kept);
            // The variable that was changed last would only be changed back, if there is another.
            let is_useful = |&at: &usize| bound.slope(point, at) != 0.0;
            let fresh = others.clone().filter(|&at| Some(at) != last).find(is_useful);
            let again = || others.find(is_useful);
            let is_limit = bound.is_equality().is_some();
            let Some(at) = (if is_limit { fresh } else { None }).or_else(again) else { break };
            let change = -excess / bound.slope(point, at);
            let (it, value) = (&self.variables[at], point[at] + change);
            let round = match bound.is_equality() {
                Some(true) if dice.below(2) == 0 => f64::floor,
                Some(true) => f64::ceil,
                _ if change < 0.0 => f64::floor,
                _ => f64::ceil,
            };
            if is_limit && it.step.is_none() {
                let reach = region.reach * region.radii[at];
                let value = value.clamp(region.centre[at] - reach, region.centre[at] + reach);
                point[at] = value.clamp(it.low, it.high);
            } else {
                self.set(point, at, value, region, round);
            }
            last = Some(at);
        }
        self.limits.iter().all(|limit| limit.excess(point).is_none())
    }

    /// Whether every variable goes in steps.
    pub(super) fn is_lattice(&self) -> bool {
        self.variables.iter().all(|it| it.step.is_some())
    }
}
