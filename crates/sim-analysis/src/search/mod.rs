//! Explores a space of settings, and names the finalists that a selection then confirms.
//!
//! Nothing here is a verdict, so its tests are rules of thumb with no stated risk.

mod descent;
mod space;
mod surface;

use self::descent::Descent;
use self::space::Dice;
pub use self::space::{Point, Space, Variable, tidy};
use crate::estimate::Spread;

const MOST_DESCENTS: usize = 5;
const MOST_FINALISTS: usize = 7;
/// The points that are spread over the whole space take one part in this many of the exploring.
const PARTS_FOR_STARTS: u64 = 8;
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
    const FEWEST_REPLICATIONS: u64 = 3;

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

/// The points, the best first: by their excess over the requirements, and then by their cost.
fn ranked(trials: Vec<Trial>) -> Vec<Point> {
    let (mut defined, rest): (Vec<_>, Vec<_>) = trials.into_iter().partition(Trial::is_defined);
    let responses = defined.first().map_or(0, |it| it.values.len());
    let scale = |at| Spread::of(defined.iter().map(|it| it.mean(at))).squares().sqrt().max(1e-300);
    let scales = Vec::from_iter((1..responses).map(scale));
    let merit = |trial: &Trial| {
        let excesses = (1..).zip(&scales).map(|(at, scale)| trial.mean(at).max(0.0) / scale);
        (excesses.sum::<f64>(), trial.mean(0))
    };
    defined.sort_by(|a, b| merit(a).partial_cmp(&merit(b)).expect("they are defined"));
    defined.into_iter().chain(rest).map(|it| it.point).collect()
}

impl Space {
    /// Descends from the best of `today` and some evenly spread points, and from the next best for as
    /// long as descents converge within the budget. It gives the finalists.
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
        let replications = (exploring / Descent::points_per_step(self) / 40)
            .clamp(Search::<T>::FEWEST_REPLICATIONS, 5);
        let most = MOST_STARTS_PER_VARIABLE * self.variables.len() as u64;
        let count = (exploring / PARTS_FOR_STARTS / replications).clamp(2, most);
        let starts = today.cloned().into_iter().chain(self.spread(count as usize));
        let mut block = search.block(replications);
        search.run(&mut block, starts.collect(), false)?;

        let mut ends = Vec::new();
        for start in ranked(block.trials).into_iter().take(MOST_DESCENTS) {
            let (mut descent, before) = (Descent::new(self, start, replications), search.left);
            while !descent.has_converged() && descent.step(&mut search)? {}
            let has_converged = descent.has_converged();
            ends.push(descent.finalists(&mut search));
            if !has_converged || search.left < (before - search.left) / 2 {
                break;
            }
        }
        // Each descent's best comes before any descent's next best.
        let places =
            (0..MOST_FINALISTS).flat_map(|at| ends.iter().filter_map(move |it| it.get(at)));
        let mut finalists = distinct(places.cloned());
        finalists.truncate(MOST_FINALISTS);
        Ok(finalists)
    }
}
