//! One descent to a local optimum, by quadratics in a trust region.
//!
//! Each step runs the points one radius either side of the centre on new common random numbers, fits
//! quadratics to all the trials nearby, and runs the points that those propose. It moves to the
//! first proposal unless the runs clearly favour another point. A radius shrinks while the runs can
//! tell its two ends from the centre, and the replications grow when they cannot.

use super::judge::{Aim, Judge};
use super::space::{Point, Region, Space, tidy};
use super::surface::{Quadratic, fit, propose};
use super::{Block, FEWEST_REPLICATIONS, Search, Trial, Trials};

/// As shares of a range.
const FIRST_RADIUS: f64 = 0.2;
const WIDEST_RADIUS: f64 = 0.3;
/// How many radii each of the proposals from one block may go.
const PLAIN_REACHES: [f64; 3] = [1.0, 2.5, 0.4];
/// A proposal within this share of a radius of another is not worth a run.
const NEAR: f64 = 0.25;
/// A step may be this many radii long, times the root of the number of variables.
const BALL: f64 = 0.6;
/// The most pairs of points in a step that change two variables at once.
const MOST_DIAGONALS: usize = 3;
const MOST_REPAIRS: usize = 12;
/// A descent has converged once this many steps in a row show that nothing nearby is better.
const STILL_STEPS: u32 = 3;
/// The replications stop growing where the whole budget would buy this many steps.
const FEWEST_STEPS: u64 = 9;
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
        let polled = 2 + 2 * space.variables.len() + 2 * Self::diagonals(space);
        (polled + Self::proposals(space) + PLAIN_REACHES.len()) as u64
    }

    fn diagonals(space: &Space) -> usize {
        (space.variables.len() / 2).min(MOST_DIAGONALS)
    }

    /// Among whole numbers the next best points are worth a run too, and among reals they are not.
    fn proposals(space: &Space) -> usize {
        if space.is_lattice() { 1 + space.variables.len() / 2 } else { 1 }
    }

    pub(super) fn centre(&self) -> &Point {
        &self.centre
    }

    pub(super) fn has_converged(&self) -> bool {
        self.still >= STILL_STEPS
    }

    /// Takes steps until it converges, or until no more than `floor` runs are left.
    pub(super) fn descend<T: Trials>(
        &mut self,
        search: &mut Search<'_, T>,
        floor: u64,
    ) -> Result<(), T::Error> {
        while !self.has_converged() && search.left > floor {
            let replications =
                self.replications.min(search.left / Self::points_per_step(self.space));
            if replications < FEWEST_REPLICATIONS.max(self.replications / 3) {
                break;
            }
            self.step(search, replications)?;
        }
        Ok(())
    }

    fn step<T: Trials>(
        &mut self,
        search: &mut Search<'_, T>,
        replications: u64,
    ) -> Result<(), T::Error> {
        let (polled, sides) = self.poll(search);
        let mut block = search.block(replications);
        search.run(&mut block, polled, true)?;
        self.blocks.push(block);

        let surfaces = fit(&self.blocks, &self.centre, &self.radii, true).unwrap_or_default();
        let proposals = self.proposals_of(search, &surfaces);
        let mut block = self.blocks.pop().expect("it was just added");
        let last = self.trail.last().cloned();
        search.run(&mut block, proposals.iter().cloned().chain(last.clone()).collect(), false)?;

        let centre = &block.trials[0];
        let aims = Vec::from_iter(surfaces.iter().enumerate().skip(1).map(|(at, it)| {
            let overshoot = if self.space.is_lattice() { 0.0 } else { OVERSHOOT * it.swing() };
            // All the blocks know the level here better than this one does.
            let luck = Some(centre.mean(at) - it.level).filter(|it| it.is_finite()).unwrap_or(0.0);
            let luck = luck.clamp(-it.noise, it.noise);
            Aim {
                most: luck + overshoot - MARGIN * it.noise * search.final_error,
                scale: it.scale(),
            }
        }));
        let judge = Judge::of(replications, &aims);
        let (next, has_misled) = choose(&block.trials, &proposals, &judge);
        // A move looks good on the runs that proposed it, so the last one is judged on these.
        let last = block.trials.iter().find(|it| Some(&it.point) == last.as_ref());
        let has_gained = last.is_none_or(|last| judge.beats(centre, last));
        let doubter = Judge { errors: judge.errors / 2.0, ..judge };
        let has_misled = has_misled || last.is_some_and(|last| doubter.beats(last, centre));
        let has_shrunk = self.resize(&block.trials, &sides, next, has_misled, &judge);
        if !has_gained && !has_shrunk {
            let most = search.budget / (FEWEST_STEPS * Self::points_per_step(self.space));
            self.replications =
                (self.replications * 3).div_ceil(2).min(most.max(self.replications));
        }

        let is_worse = |it: &Trial| judge.beats(centre, it) || it.values == centre.values;
        let is_still =
            next.point == self.centre && !has_shrunk && block.trials.iter().all(is_worse);
        self.still = if is_still { self.still + 1 } else { 0 };
        if self.space.is_lattice() {
            let strict = Judge { errors: 2.0 * judge.errors, ..judge };
            let losers = block.trials.iter().filter(|it| strict.beats(next, it));
            self.ruled_out.extend(losers.map(|it| it.point.clone()));
            self.ruled_out.retain(|it| *it != next.point);
        }
        search.trials.lead(&next.point, next.mean(0));
        self.trail.push(std::mem::replace(&mut self.centre, next.point.clone()));
        self.blocks.push(block);
        Ok(())
    }

    /// The best points of the pooled `surfaces`, and then those of the last block's sides alone. The
    /// former average out more noise, and the latter are less easily misled.
    fn proposals_of<T>(&self, search: &mut Search<'_, T>, surfaces: &[Quadratic]) -> Vec<Point> {
        let last = &self.blocks[self.blocks.len() - 1..];
        let Some(mut plain) = fit(last, &self.centre, &self.radii, false) else {
            return Vec::new();
        };
        for (plain, pooled) in plain.iter_mut().zip(surfaces) {
            (plain.level, plain.noise) = (pooled.level, pooled.noise);
        }
        let mut proposals = self.propose(search, surfaces, 1.0, 1.0, Self::proposals(self.space));
        for reach in PLAIN_REACHES {
            for point in self.propose(search, &plain, 1.0, reach, 1) {
                let is_apart = |other: &Point| {
                    (0..point.len()).any(|at| (point[at] - other[at]).abs() > NEAR * self.radii[at])
                };
                if proposals.iter().all(is_apart) {
                    proposals.push(point);
                }
            }
        }
        proposals
    }

    /// Sets the radii for the step after a move to `next`, and says whether any has shrunk.
    fn resize(
        &mut self,
        trials: &[Trial],
        sides: &[Vec<usize>],
        next: &Trial,
        has_misled: bool,
        judge: &Judge<'_>,
    ) -> bool {
        let (centre, mut has_shrunk) = (&trials[0], false);
        let has_gained = judge.beats(next, centre);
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
                _ if has_misled => 0.5,
                0.9.. if has_gained => 1.6,
                ..0.5 if is_bracketed => 0.5,
                ..0.5 if is_flat && !has_gained => 1.3,
                _ => 1.0,
            };
            let widest = WIDEST_RADIUS * (variable.high - variable.low);
            self.radii[at] = (factor * radius).min(widest).max(variable.least_change());
            has_shrunk |= self.radii[at] < radius;
        }
        has_shrunk
    }

    /// The centre and the points around it, with the places among them of each variable's sides.
    fn poll<T>(&self, search: &mut Search<'_, T>) -> (Vec<Point>, Vec<Vec<usize>>) {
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
        let width = (BALL * (self.centre.len() as f64).sqrt()).max(1.5);
        bounds.push(Quadratic::ball(&self.centre, &self.radii, reach * width));
        let is_ruled_out = |point: &[f64]| self.ruled_out.iter().any(|it| it == point);
        let (region, surfaces) = (self.region(reach), (&surfaces[0], &bounds[..]));
        propose(self.space, &region, surfaces, wanted, &is_ruled_out, &mut search.dice)
    }

    /// The points that could be the best here, the likeliest first.
    pub(super) fn finalists<T>(mut self, search: &mut Search<'_, T>) -> Vec<Point> {
        let mut finalists = vec![self.centre.clone()];
        if let Some(surfaces) = fit(&self.blocks, &self.centre, &self.radii, true) {
            if search.has_requirements {
                // A point that lacked only the margin may yet be shown to meet the requirements.
                self.ruled_out.clear();
                for margin in FINAL_MARGINS {
                    finalists.extend(self.propose(search, &surfaces, margin, margin.max(1.0), 1));
                }
                finalists.extend(self.safe());
            } else {
                let wanted = if self.space.is_lattice() { 3 } else { 1 };
                finalists.extend(self.propose(search, &surfaces, 1.0, 1.0, wanted));
            }
        }
        finalists.extend(self.average(search));
        finalists.extend(self.trail.pop());
        finalists
    }

    /// The cheapest point that its own runs put well inside every requirement, in case the
    /// quadratics are wrong about them.
    fn safe(&self) -> Option<Point> {
        let trials = self.blocks.iter().flat_map(|block| &block.trials).filter(|trial| {
            let judge = Judge::of(trial.values[0].len() as u64, &[]);
            let strict = Judge { errors: 2.0 * judge.errors, ..judge };
            let is_inside = |excess: &Vec<f64>| strict.is_above(excess.iter().map(|it| -it), 0.0);
            trial.is_defined() && trial.values[1..].iter().all(is_inside)
        });
        Some(trials.min_by(|a, b| a.mean(0).total_cmp(&b.mean(0)))?.point.clone())
    }

    /// The mean of the latest centres, in which the noise of their steps partly cancels.
    fn average<T>(&self, search: &mut Search<'_, T>) -> Option<Point> {
        let latest = &self.trail[self.trail.len() - self.trail.len() / 3..];
        let (mut point, region) = (self.centre.clone(), self.region(f64::from(u16::MAX)));
        for at in 0..point.len() {
            let sum: f64 = latest.iter().chain([&self.centre]).map(|it| it[at]).sum();
            self.space.set(&mut point, at, sum / (latest.len() + 1) as f64, &region, f64::round);
        }
        let is_allowed =
            self.space.repair(&mut point, None, &region, &[], MOST_REPAIRS, &mut search.dice);
        is_allowed.then(|| point.into_iter().map(tidy).collect())
    }
}

/// The trial to move to, and whether the proposals were clearly worse than the centre.
fn choose<'t>(trials: &'t [Trial], proposals: &[Point], judge: &Judge<'_>) -> (&'t Trial, bool) {
    let (centre, lenient) = (&trials[0], Judge { errors: judge.errors / 3.0, ..*judge });
    let proposed = proposals.iter().filter_map(|point| trials.iter().find(|it| it.point == *point));
    let first = proposed.clone().next().unwrap_or(centre);
    let fallback =
        || lenient.ranked(proposed.filter(|it| lenient.beats(it, centre))).first().copied();
    let trusted = if lenient.beats(centre, first) { fallback() } else { Some(first) };
    let has_misled = trusted.is_none() && judge.beats(centre, first);
    let trusted = trusted.unwrap_or(centre);
    let rivals = judge.ranked(trials.iter().filter(|it| judge.beats(it, trusted)));
    (rivals.first().copied().unwrap_or(trusted), has_misled)
}
