//! Doubles the warm-up, and the run with it, until the start no longer shows.
//!
//! Pilots find two lengths in a row at which no level is still moving. The study itself is then run
//! with twice the latter. If it has more runs than a pilot, it must pass the same test.

use crate::durations::Durations;
use crate::{Analysis, Scenario, ScenarioResults, Settled, checks};

const MOST_DOUBLINGS: u32 = 10;
/// One pilot that is far too short still passes now and then, by chance.
const PASSES: u32 = 2;
/// The measured stretch is kept at least this many times as long as the warm-up.
const MEASURED_PER_WARM_UP: f64 = 4.0;
/// A queue that nearly doubles each time that the run does, this many times over, has no limit.
const DOUBLINGS_OF_GROWTH: usize = 4;
const NEARLY_DOUBLE: f64 = 1.8;
/// The share of the half-width by which short runs may bias a mean. That bias is measured closely.
/// The start's own is too noisy to see at this size, but shrinks with it, and the two add up.
const ACCEPTED_BIAS: f64 = 0.15;

/// The search for a long enough warm-up.
#[derive(Debug, Default)]
pub struct Lengthening {
    doublings: u32,
    /// How many pilots in a row have passed.
    passes: u32,
    /// The scenarios that had not settled in the latest pilot, each with its signs.
    unsettled: Vec<(String, Vec<String>)>,
    /// For each scenario, its longest queue at the end of each length in which it has been growing.
    growth: Vec<Vec<f64>>,
}

impl Lengthening {
    /// The fewest replications of a pilot. With fewer, a slow drift often goes unseen.
    pub const PILOT_REPLICATIONS: u64 = 100;

    /// Whether the next stage is a pilot, rather than the study itself.
    pub fn is_pilot(&self) -> bool {
        self.passes < PASSES && self.doublings < MOST_DOUBLINGS
    }

    /// The warm-up and the end of the next stage, for a scenario as it was given.
    pub fn length(&self, given: &Scenario) -> (f64, f64) {
        let mut measured = given.until.expect("the plan has checked it") - given.warm_up;
        let first = given.warm_up.max(measured / MEASURED_PER_WARM_UP / 2.0);
        let warm_up = first * f64::from(1 << self.doublings);
        // Doubling keeps a whole number of days or weeks whole.
        while measured < MEASURED_PER_WARM_UP * warm_up {
            measured *= 2.0;
        }
        (warm_up, warm_up + measured)
    }

    /// Whether a stage has any level by which to judge its start.
    pub fn can_judge(stage: &Analysis) -> bool {
        stage
            .scenarios()
            .any(|it| it.warm_up_check().is_some() || !it.findings().growing.is_empty())
    }

    /// Judges a stage, and gives the outcome if it is the last.
    pub fn advance(&mut self, stage: &Analysis) -> Option<Settled> {
        // A study with fewer runs can tell less than its pilots did. To run it again whenever it
        // looked odd would drop the samples with long queues, and so bias the rest.
        if self.passes == PASSES && stage.replications() <= Self::PILOT_REPLICATIONS {
            return Some(Settled {
                lengths: self.doublings + 1,
                unsettled: self.unsettled.clone(),
            });
        }
        self.growth.resize(stage.scenarios().len(), Vec::new());
        let (mut unsettled, mut is_done) = (Vec::new(), true);
        let durations = Durations::all(stage);
        for (scenario, growth) in stage.scenarios().zip(&mut self.growth) {
            let late = scenario.findings().growing.iter().map(|it| it.late).fold(0.0, f64::max);
            if late == 0.0 || growth.last().is_some_and(|last| late < NEARLY_DOUBLE * last) {
                growth.clear();
            }
            growth.extend((late > 0.0).then_some(late));
            let signs = signs_of_the_start(scenario, &durations);
            if !signs.is_empty() {
                is_done &= growth.len() > DOUBLINGS_OF_GROWTH;
                unsettled.push((scenario.name().to_owned(), signs));
            }
        }
        let is_hopeless = is_done && unsettled.len() == self.growth.len();
        if is_hopeless || is_done && !self.is_pilot() || self.doublings == MOST_DOUBLINGS {
            return Some(Settled { lengths: self.doublings + 1, unsettled });
        }
        if self.is_pilot() {
            self.passes = if is_done { self.passes + 1 } else { 0 };
            self.unsettled = unsettled;
        }
        self.doublings += 1;
        None
    }
}

/// The levels and outputs that a longer warm-up or a longer run would change.
fn signs_of_the_start(scenario: ScenarioResults<'_>, durations: &[Durations<'_>]) -> Vec<String> {
    let found = scenario.findings();
    if !found.growing.is_empty() {
        return found.growing.iter().map(|it| it.name.clone()).collect();
    }
    let mut signs = checks::moving(scenario);
    let durations = Vec::from_iter(durations.iter().copied().filter(|it| it.occur(scenario)));
    signs.extend(
        checks::unweighted(scenario, &durations, ACCEPTED_BIAS).into_iter().map(|it| it.output),
    );
    signs.extend(found.unfinished.iter().map(|it| it.thing.clone()));
    signs
}
