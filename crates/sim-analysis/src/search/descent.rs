//! One descent to a local optimum, by quadratics in a trust region.
//!
//! Each step runs the points one radius either side of the centre on new common random numbers, fits
//! quadratics to all the trials nearby, and runs the points that those propose. It moves to the
//! first proposal unless the runs clearly favour another point. A radius shrinks while the runs can
//! tell its two ends from the centre, and the replications grow when they cannot.

use super::space::{Point, Region, Space, tidy};
use super::surface::{Quadratic, fit, propose};
use super::{Block, Search, Trial, Trials};
use crate::estimate::Spread;

const FIRST_RADIUS: f64 = 0.2;
/// How many radii the bolder proposal may go.
const LONG_REACH: f64 = 2.5;
/// A descent has converged once this many steps in a row show that nothing nearby is better.
const STILL_STEPS: u32 = 3;
/// The replications stop growing where the whole budget would buy this many steps.
const FEWEST_STEPS: u64 = 12;
/// A point is aimed this many of the confirmation's standard errors inside each requirement, since
/// one that is nearer could not be shown to meet it.
const MARGIN: f64 = 3.0;
/// The finalists' margins, as multiples of that.
const FINAL_MARGINS: [f64; 4] = [1.0, 0.4, 1.7, 3.5];
/// With real variables, a step may overshoot a requirement by this share of its swing.
const OVERSHOOT: f64 = 0.05;

pub(super) struct Descent<'a> {
    space: &'a Space,
    centre: Point,
    radii: Vec<f64>,
    replications: u64,
    blocks: Vec<Block>,
    /// The earlier centres.
    trail: Vec<Point>,
    /// Points that were far worse than the centre, whatever a quadratic may say of them.
    ruled_out: Vec<Point>,
    still: u32,
}

/// Compares the trials of one block.
struct Judge {
    /// How many standard errors make a difference clear.
    errors: f64,
    /// For each requirement: its margin, the overshoot that is allowed, and its scale.
    bounds: Vec<[f64; 3]>,
}

impl Judge {
    fn is_above(&self, values: impl Iterator<Item = f64>, level: f64) -> bool {
        let spread = Spread::of(values);
        spread.mean() - self.errors * spread.standard_error().unwrap_or(0.0) > level
    }

    fn is_higher(&self, a: &Trial, b: &Trial, response: usize) -> bool {
        self.is_above(a.values[response].iter().zip(&b.values[response]).map(|(a, b)| a - b), 0.0)
    }

    fn excess(&self, trial: &Trial) -> f64 {
        let bounds = (1..).zip(&self.bounds);
        bounds
            .map(|(at, [margin, over, scale])| (trial.mean(at) + margin - over).max(0.0) / scale)
            .sum()
    }

    /// Whether `a` is clearly better than `b`.
    fn beats(&self, a: &Trial, b: &Trial) -> bool {
        if !a.is_defined() || !b.is_defined() {
            return a.is_defined();
        }
        let bounds = || (1..).zip(&self.bounds);
        let mut broken = bounds()
            .filter(|&(at, [margin, over, _])| {
                self.is_above(b.values[at].iter().copied(), over - margin)
            })
            .peekable();
        if broken.peek().is_some() {
            return self.excess(a) < self.excess(b) && broken.any(|it| self.is_higher(b, a, it.0));
        }
        self.is_higher(b, a, 0)
            && bounds().all(|(at, [margin, over, _])| {
                a.mean(at) <= b.mean(at)
                    || self.is_above(a.values[at].iter().map(|it| -it), margin - over)
            })
    }
}

impl<'a> Descent<'a> {
    pub(super) fn new(space: &'a Space, centre: Point, replications: u64) -> Self {
        let radii = space.variables.iter();
        let radii = radii.map(|it| (FIRST_RADIUS * (it.high - it.low)).max(it.least_change()));
        let (blocks, trail, ruled_out) = Default::default();
        Self {
            space,
            centre,
            radii: radii.collect(),
            replications,
            blocks,
            trail,
            ruled_out,
            still: 0,
        }
    }

    /// The most points that one step runs.
    pub(super) fn points_per_step(space: &Space) -> u64 {
        (1 + 2 * space.variables.len() + 2 * Self::diagonals(space) + Self::proposals(space) + 1)
            as u64
    }

    fn diagonals(space: &Space) -> usize {
        space.variables.len() / 2
    }

    /// Among whole numbers the next best points are worth a run too, and among reals they are not.
    fn proposals(space: &Space) -> usize {
        if space.is_lattice() { 1 + space.variables.len() / 2 } else { 1 }
    }

    pub(super) fn has_converged(&self) -> bool {
        self.still >= STILL_STEPS
    }

    /// Takes a step, and says whether the budget allowed it.
    pub(super) fn step<T: Trials>(&mut self, search: &mut Search<'_, T>) -> Result<bool, T::Error> {
        let points = Self::points_per_step(self.space);
        let replications = self.replications.min(search.left / points);
        if replications < Search::<T>::FEWEST_REPLICATIONS.max(self.replications / 3) {
            return Ok(false);
        }
        let (polled, sides) = self.poll(search);
        let mut block = search.block(replications);
        search.run(&mut block, polled, true)?;
        self.blocks.push(block);

        let surfaces = fit(&self.blocks, &self.centre, &self.radii);
        let mut proposals = Vec::new();
        if let Some(surfaces) = &surfaces {
            proposals = self.propose(search, surfaces, 1.0, 1.0, Self::proposals(self.space));
            proposals.extend(self.propose(search, surfaces, 1.0, LONG_REACH, 1));
        }
        let block = self.blocks.last_mut().expect("it was just added");
        search.run(block, proposals.clone(), false)?;

        let bounds = surfaces.iter().flat_map(|it| &it[1..]).map(|it| {
            let over = if self.space.is_lattice() { 0.0 } else { OVERSHOOT * it.swing() };
            [MARGIN * it.noise * search.final_error, over, (it.swing() + it.noise).max(1e-300)]
        });
        // About Student's t for one chance in forty.
        let judge =
            Judge { errors: 2.0 + 3.0 / (replications - 1) as f64, bounds: bounds.collect() };
        let (trials, centre) = (&block.trials, &block.trials[0]);
        let proposed =
            trials.iter().find(|it| Some(&it.point) == proposals.first()).unwrap_or(centre);
        let mut rivals = Vec::from_iter(trials.iter().filter(|it| judge.beats(it, proposed)));
        let merit = |trial: &Trial| (judge.excess(trial), trial.mean(0));
        rivals.sort_by(|a, b| merit(a).partial_cmp(&merit(b)).expect("they are defined"));
        let next = rivals.first().copied().unwrap_or(proposed);

        let has_gained = judge.beats(next, centre);
        let has_misled = judge.beats(centre, proposed);
        let mut has_shrunk = false;
        for (at, variable) in self.space.variables.iter().enumerate() {
            let (sides, radius) = (sides[at].iter().map(|&it| &trials[it]), self.radii[at]);
            let moved = (next.point[at] - centre.point[at]).abs() / radius;
            let is_bracketed = sides.clone().all(|it| judge.beats(centre, it));
            let is_flat = sides.clone().all(|side| {
                let differs =
                    |at| judge.is_higher(side, centre, at) || judge.is_higher(centre, side, at);
                side.is_defined() && !(0..centre.values.len()).any(differs)
            });
            let factor = match moved {
                0.75.. if has_gained => 2.0,
                ..0.5 if is_bracketed || has_misled => 0.5,
                _ if is_flat && !has_gained => 1.3,
                _ => 1.0,
            };
            let widest = (variable.high - variable.low) / 2.0;
            self.radii[at] = (factor * radius).min(widest).max(variable.least_change());
            has_shrunk |= self.radii[at] < radius;
        }
        if !has_gained && !has_shrunk {
            let most = (search.budget / (FEWEST_STEPS * points)).max(self.replications);
            self.replications = (self.replications * 3).div_ceil(2).min(most);
        }

        let is_best =
            trials[1..].iter().all(|it| judge.beats(centre, it) || it.values == centre.values);
        let is_still = is_best && next.point == self.centre && !has_shrunk;
        self.still = if is_still { self.still + 1 } else { 0 };
        let strict = Judge { errors: 2.0 * judge.errors, ..judge };
        let losers = trials.iter().filter(|it| it.point != next.point && strict.beats(next, it));
        self.ruled_out
            .extend(losers.filter(|_| self.space.is_lattice()).map(|it| it.point.clone()));
        self.ruled_out.retain(|it| *it != next.point);
        search.trials.lead(&next.point, next.mean(0));
        self.trail.push(std::mem::replace(&mut self.centre, next.point.clone()));
        Ok(true)
    }

    /// The centre and the points around it, with the places among them of each variable's sides.
    fn poll<T>(&self, search: &mut Search<'_, T>) -> (Vec<Point>, Vec<Vec<usize>>) {
        const MOST_REPAIRS: usize = 12;
        let (count, dice) = (self.centre.len(), &mut search.dice);
        let mut moves =
            Vec::from_iter((0..count).flat_map(|at| [vec![(at, -1.0)], vec![(at, 1.0)]]));
        for _ in 0..Self::diagonals(self.space) {
            let first = dice.below(count);
            let (second, sign) =
                ((first + 1 + dice.below(count - 1)) % count, dice.signed().signum());
            moves.extend([1.0, -1.0].map(|way| vec![(first, way), (second, way * sign)]));
        }
        let (mut points, mut sides) = (vec![self.centre.clone()], vec![Vec::new(); count]);
        for changes in moves {
            // A limit may leave no room at one radius, or need larger steps of whole numbers.
            let tries = [(1.0, 1.0), (1.0, 4.0), (0.4, 4.0), (2.0, 8.0), (3.0, 8.0)];
            let point = tries.into_iter().find_map(|(size, reach)| {
                let (mut point, region) = (self.centre.clone(), self.region(reach));
                for &(at, way) in &changes {
                    let value = self.centre[at] + way * size * self.radii[at];
                    self.space.set(&mut point, at, value, &region, f64::round);
                }
                let kept = Some(changes[0].0);
                (point != self.centre
                    && self.space.repair(&mut point, kept, &region, &[], MOST_REPAIRS, dice))
                .then(|| Vec::from_iter(point.into_iter().map(tidy)))
            });
            let Some(point) = point.filter(|it| *it != self.centre) else { continue };
            let place = points.iter().position(|it| *it == point).unwrap_or(points.len());
            points.extend((place == points.len()).then_some(point));
            if let [(at, _)] = changes[..] {
                sides[at].push(place);
            }
        }
        (points, sides)
    }

    fn region(&self, reach: f64) -> Region<'_> {
        Region { centre: &self.centre, radii: &self.radii, reach }
    }

    /// The best points within `reach` radii, with this multiple of the usual `margin`.
    fn propose<T>(
        &self,
        search: &mut Search<'_, T>,
        surfaces: &[Quadratic],
        margin: f64,
        reach: f64,
        wanted: usize,
    ) -> Vec<Point> {
        let mut bounds = surfaces[1..].to_vec();
        for bound in &mut bounds {
            // With no noise at all, the wider margins still allow for the quadratic's own error.
            let misfit = if self.space.is_lattice() { 0.0 } else { OVERSHOOT * bound.swing() };
            bound.level += margin * MARGIN * bound.noise * search.final_error;
            bound.level += (margin - 1.0).max(0.0) * misfit;
        }
        let is_ruled_out = |point: &[f64]| self.ruled_out.iter().any(|it| it == point);
        let (region, surfaces) = (self.region(reach), (&surfaces[0], &bounds[..]));
        propose(self.space, &region, surfaces, wanted, &is_ruled_out, &mut search.dice)
    }

    /// The points that could be the best here, the likeliest first.
    pub(super) fn finalists<T>(mut self, search: &mut Search<'_, T>) -> Vec<Point> {
        let mut finalists = vec![self.centre.clone()];
        // A point that lacked only the margin may yet be shown to meet the requirements.
        self.ruled_out.retain(|_| !search.has_requirements);
        match fit(&self.blocks, &self.centre, &self.radii) {
            Some(surfaces) if search.has_requirements => {
                for margin in FINAL_MARGINS {
                    finalists.extend(self.propose(search, &surfaces, margin, margin.max(1.0), 1));
                }
            }
            Some(surfaces) if self.space.is_lattice() => {
                finalists.extend(self.propose(search, &surfaces, 1.0, 1.0, 3));
            }
            _ => {}
        }
        finalists.extend(self.trail.pop());
        finalists
    }
}
