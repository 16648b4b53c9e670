//! Explores a space of settings, and names the finalists that a selection then confirms.
//!
//! Nothing here is a verdict, so its tests are rules of thumb with no stated risk.

mod descent;
mod judge;
mod space;
mod surface;

use self::descent::Descent;
use self::judge::{Aim, Judge};
use self::space::Dice;
pub use self::space::{Point, Space, Variable, tidy};
use crate::estimate::Spread;

/// Of a block: at the start, and when the budget runs out.
const FIRST_REPLICATIONS: u64 = 5;
const FEWEST_REPLICATIONS: u64 = 3;
const MOST_DESCENTS: usize = 4;
/// A descent needs about this many steps to show where it leads.
const STEPS_IN_A_RACE: u64 = 10;
const MOST_FINALISTS: usize = 8;
/// The points that are spread over the whole space take one part in this many of the exploring.
const PARTS_FOR_STARTS: u64 = 16;
const MOST_STARTS_PER_VARIABLE: u64 = 50;

/// Runs the points that a search asks for.
pub trait Trials {
    /// Why the search cannot go on.
    type Error;

    /// Each point's [responses](crate::Asked::responses) in the `replications` after `skipped`.
    fn run(
        &mut self,
        points: &[Point],
        skipped: u64,
        replications: u64,
    ) -> Result<Vec<Vec<Vec<f64>>>, Self::Error>;

    /// Hears where the search has got to, and the cost there.
    fn lead(&mut self, point: &[f64], cost: f64);
}

/// How a search divides its runs.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// For finding the finalists.
    pub exploring: u64,
    /// For choosing among them.
    pub confirming: u64,
    /// For estimating the winner.
    pub estimating: u64,
    has_requirements: bool,
}

impl Budget {
    /// The most parameters that a search can have.
    pub const MOST_VARIABLES: usize = 50;

    /// The fewest runs with which a search of this many variables can take a few steps and confirm.
    pub fn least(variables: usize) -> u64 {
        100 + 50 * variables as u64
    }

    /// Divides `runs`. A requirement on outputs takes many runs to confirm.
    pub fn new(runs: u64, has_requirements: bool) -> Self {
        let confirming = (runs * if has_requirements { 40 } else { 15 } / 100).max(32);
        let estimating = (runs / 16).max(10);
        Self { exploring: runs - confirming - estimating, confirming, estimating, has_requirements }
    }
}

/// One point's runs.
struct Trial {
    point: Point,
    /// Its cost in each run, and then its excess over each requirement.
    values: Vec<Vec<f64>>,
    /// Whether it is a side of the centre, rather than a proposal.
    is_polled: bool,
}

impl Trial {
    fn mean(&self, response: usize) -> f64 {
        self.values[response].iter().sum::<f64>() / self.values[response].len() as f64
    }

    fn is_defined(&self) -> bool {
        self.values.iter().flatten().all(|value| value.is_finite())
    }
}

/// Trials on the same random numbers, which no other block has.
struct Block {
    skipped: u64,
    replications: u64,
    trials: Vec<Trial>,
}

struct Search<'a, T> {
    trials: &'a mut T,
    /// The runs for exploring, and how many of them are left.
    budget: u64,
    left: u64,
    /// How many replications the blocks have used.
    skipped: u64,
    has_requirements: bool,
    /// About what the confirmation's standard error will be, for an output of deviation 1.
    final_error: f64,
    dice: Dice,
}

impl<T: Trials> Search<'_, T> {
    fn block(&mut self, replications: u64) -> Block {
        self.skipped += replications;
        Block { skipped: self.skipped - replications, replications, trials: Vec::new() }
    }

    /// Adds to a block those of `points` that it lacks.
    fn run(
        &mut self,
        block: &mut Block,
        points: Vec<Point>,
        is_polled: bool,
    ) -> Result<(), T::Error> {
        let points = distinct(
            points.into_iter().filter(|it| block.trials.iter().all(|old| old.point != *it)),
        );
        if !points.is_empty() {
            self.left -= points.len() as u64 * block.replications;
            let values = self.trials.run(&points, block.skipped, block.replications)?;
            let trials = points.into_iter().zip(values);
            block.trials.extend(trials.map(|(point, values)| Trial { point, values, is_polled }));
        }
        Ok(())
    }
}

fn distinct(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut kept = Vec::new();
    for point in points {
        if !kept.contains(&point) {
            kept.push(point);
        }
    }
    kept
}

/// The trials' points, the best first.
fn ranked(trials: &[Trial], errors: f64) -> Vec<Point> {
    let aim = |at| {
        let means = Spread::of(trials.iter().map(|it| it.mean(at)));
        Aim { most: 0.0, scale: means.squares().sqrt().max(1e-300) }
    };
    let aims = Vec::from_iter((1..trials[0].values.len()).map(aim));
    Judge { errors, aims: &aims }.ranked(trials).into_iter().map(|it| it.point.clone()).collect()
}

impl Space {
    /// Gives the finalists of descents from the best of `today` and some evenly spread points.
    ///
    /// If the budget allows, several descents race for the first half of it, and the leader goes on.
    /// Whenever one converges, the next takes over what is left.
    pub fn explore<T: Trials>(
        &self,
        today: Option<&Point>,
        budget: Budget,
        trials: &mut T,
    ) -> Result<Vec<Point>, T::Error> {
        let Budget { exploring, confirming, has_requirements, .. } = budget;
        let mut search = Search {
            trials,
            budget: exploring,
            left: exploring,
            skipped: 0,
            has_requirements,
            // The runs of a confirmation end up shared among about three close finalists.
            final_error: (3.0 / confirming as f64).sqrt(),
            dice: Dice::new(self.seed),
        };
        let per_step = Descent::points_per_step(self);
        let replications = FIRST_REPLICATIONS;
        let most = MOST_STARTS_PER_VARIABLE * self.variables.len() as u64;
        let count = (exploring / PARTS_FOR_STARTS / replications).clamp(2, most);
        let starts = today.cloned().into_iter().chain(self.spread(count as usize));
        let mut block = search.block(replications);
        search.run(&mut block, starts.collect(), false)?;
        let starts = self.far_apart(ranked(&block.trials, 0.0)).into_iter();
        let mut descents = Vec::from_iter(starts.map(|it| Descent::new(self, it, replications)));

        let racers = (search.left / 2 / (per_step * replications * STEPS_IN_A_RACE)) as usize;
        let racers = racers.min(descents.len());
        if racers > 1 {
            let share = search.left / 2 / racers as u64;
            for descent in &mut descents[..racers] {
                let floor = search.left.saturating_sub(share);
                descent.descend(&mut search, floor)?;
            }
            let ends = distinct(descents[..racers].iter().map(|it| it.centre().clone()));
            let mut block =
                search.block((share / 4 / racers as u64).clamp(FEWEST_REPLICATIONS, 200));
            search.run(&mut block, ends, false)?;
            let order = ranked(&block.trials, 2.0);
            descents[..racers].sort_by_key(|it| order.iter().position(|end| end == it.centre()));
        }

        let mut ends = Vec::new();
        for (at, mut descent) in descents.into_iter().enumerate() {
            let is_new = at >= racers.max(1);
            if is_new && search.left < per_step * replications * STEPS_IN_A_RACE {
                break;
            }
            descent.descend(&mut search, 0)?;
            ends.push(descent.finalists(&mut search));
        }
        // The leader's finalists come first, but leave room for where the others ended.
        let others = distinct(ends[1..].iter().map(|it| it[0].clone()));
        let leaders = distinct(ends.swap_remove(0));
        let (first, rest) = leaders.split_at(leaders.len().min(MOST_FINALISTS - 2));
        Ok(distinct([first, &others, rest].concat()).into_iter().take(MOST_FINALISTS).collect())
    }

    /// The first of `points` that are each well apart from those before them.
    fn far_apart(&self, points: Vec<Point>) -> Vec<Point> {
        let mut kept = Vec::<Point>::new();
        for point in points {
            let is_apart = |other: &Point| {
                let mut gaps = self.variables.iter().zip(point.iter().zip(other));
                gaps.any(|(it, (a, b))| (a - b).abs() > (it.high - it.low) / 4.0)
            };
            if kept.len() < MOST_DESCENTS && kept.iter().all(is_apart) {
                kept.push(point);
            }
        }
        kept
    }
}
