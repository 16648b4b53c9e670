//! Finds the best scenario in rounds, and stops running those that have lost.
//!
//! With a difference worth detecting, the comparisons are those of Kim and Nelson's KN++. Without
//! one they are paired t-tests, as the requirements' are, with the risk shared among the looks. Only
//! a scenario that is shown to meet the requirements can put another out.

use crate::estimate::{Spread, Student};
use crate::ranking::CHALLENGERS;
use crate::requirements::Judgement;
use crate::stopping::runs_for_rare_events;
use crate::{Samples, Selected, Verdict};

/// By how much a round lengthens the last. Kim and Nelson's bound holds however often it is
/// looked at, so it has short rounds, while each look costs a t-test some of its risk.
const SHORT_ROUND: f64 = 1.2;
const SHORT_ROUNDS_IN_A_LOOK: u32 = 4;

/// A selection in progress.
#[derive(Debug)]
pub struct Selection {
    /// The most runs of all scenarios together.
    budget: u64,
    counts: Vec<u64>,
    is_in: Vec<bool>,
    /// For each requirement, its verdict in each scenario.
    judged: Vec<Vec<Judgement>>,
    incomplete: Vec<usize>,
    round: u32,
    is_last: bool,
}

/// Which of two scenarios the runs show to be better.
#[derive(PartialEq)]
enum Lead {
    First,
    Second,
    Tie,
    Open,
}

impl Selection {
    /// A selection among the scenarios of `samples`, which has no runs yet. The first is only
    /// there to be compared with unless `can_first_win`.
    pub fn new(samples: &Samples, budget: Option<u64>, can_first_win: bool) -> Self {
        let (design, count) = (&samples.design, samples.sheets.len());
        let mut selection = Self {
            budget: budget.unwrap_or(u64::MAX),
            counts: vec![design.replications; count],
            is_in: (0..count).map(|at| at > 0 || can_first_win).collect(),
            judged: vec![
                vec![(Verdict::TooCloseToTell, None); count];
                design.questions.requirements.len()
            ],
            incomplete: Vec::new(),
            round: 0,
            is_last: false,
        };
        selection.is_last = design.replications >= design.max_replications
            || selection.budget < selection.runs() + count as u64;
        selection
    }

    /// How many replications each scenario needs before [`advance`](Self::advance).
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// How many runs it has asked for.
    pub fn runs(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// Judges the round that has been run, and says whether there is another.
    pub fn advance(&mut self, samples: &Samples) -> bool {
        let (design, costs) = (&samples.design, self.costs(samples));
        let has_bound = design.questions.indifference.is_some();
        let is_look = self.is_last || self.round.is_multiple_of(SHORT_ROUNDS_IN_A_LOOK);
        // The last look has half of the risk, since the close cases are decided there.
        let look = SHORT_ROUND.powi(SHORT_ROUNDS_IN_A_LOOK as i32);
        let looks = (design.max_replications as f64 / design.replications as f64).log(look).ceil();
        let risk = design.risk() / if self.is_last { 2.0 } else { 2.0 * looks.max(1.0) };
        let running = (0..self.counts.len()).filter(|&at| self.is_in[at] || self.round == 0);
        let running = Vec::from_iter(running.filter(|_| is_look));
        self.judge(samples, &running, risk);
        self.incomplete =
            self.left().filter(|&at| costs[at].iter().any(|it| it.is_nan())).collect();
        if !self.incomplete.is_empty() {
            return false;
        }

        let rivals = (self.counts.len().max(2) - 1) as f64;
        let strict = Student::new(risk / rivals);
        let (goal, _) = samples.asked.goal.as_ref().expect("a selection has a goal");
        let roundings = Vec::from_iter((0..costs.len()).map(|at| samples.rounding_of(goal, at)));
        let lead = |a: usize, b: usize| {
            let all = Spread::of(costs[a].iter().zip(&costs[b]).map(|(a, b)| a - b));
            let reach = match design.questions.indifference {
                Some(size) => kim_nelson(&all, size, design.risk() / rivals),
                None => all.estimate(&strict).and_then(|it| it.half_width).unwrap_or(f64::INFINITY),
            };
            let rounding = roundings[a] + roundings[b];
            match all.mean() {
                gap if gap < -(reach + rounding) => Lead::First,
                gap if gap > reach + rounding => Lead::Second,
                // More runs would not take the gap beyond what rounding can account for.
                gap if gap.abs() + reach <= rounding => Lead::Tie,
                _ => Lead::Open,
            }
        };
        let order = by_cost(self.left(), &costs);
        let leaders = order.iter().filter(|&&at| self.verdict(at) == Verdict::Met);
        for &leader in Vec::from_iter(leaders.take(CHALLENGERS)) {
            for &at in &order {
                if self.is_in[leader] && self.is_in[at] && lead(leader, at) == Lead::First {
                    self.is_in[at] = false;
                }
            }
        }

        // Those that have just lost get no more runs, so no verdict waits for any.
        self.judge(samples, &running, risk);

        let order = by_cost(self.left(), &costs);
        let is_open = |&at: &usize| {
            let rivals = if order.iter().take(CHALLENGERS).any(|&it| it == at) {
                &order[..]
            } else {
                &order[..CHALLENGERS]
            };
            self.verdict(at) != Verdict::Met || rivals.iter().any(|&it| lead(it, at) == Lead::Open)
        };
        let open = Vec::from_iter(order.iter().copied().filter(is_open));
        if self.is_last || open.is_empty() {
            return false;
        }
        self.round += if has_bound { 1 } else { SHORT_ROUNDS_IN_A_LOOK };
        let next = design.replications as f64 * SHORT_ROUND.powi(self.round as i32);
        let spent: u64 = open.iter().map(|&at| self.counts[at]).sum();
        let affordable = (self.budget.saturating_sub(self.runs()).saturating_add(spent)
            / open.len() as u64)
            .min(design.max_replications);
        self.is_last = next * SHORT_ROUND >= affordable as f64;
        let next = if self.is_last { affordable } else { next.ceil() as u64 };
        let mut left = self.budget.saturating_sub(self.runs());
        for at in open {
            let more = next.saturating_sub(self.counts[at]).min(left);
            (self.counts[at], left) = (self.counts[at] + more, left - more);
        }
        true
    }

    /// How it stands.
    pub fn selected(&self, samples: &Samples) -> Selected {
        let costs = self.costs(samples);
        let is_met = |&at: &usize| self.verdict(at) == Verdict::Met;
        let ranked = self.left().filter(|_| self.incomplete.is_empty());
        let (contenders, mut undecided): (Vec<_>, Vec<_>) =
            by_cost(ranked, &costs).into_iter().partition(is_met);
        let places = 0..self.counts.len();
        undecided.extend(places.clone().filter(|&at| self.verdict(at) == Verdict::NoValue));
        let losers = places.filter(|&at| !self.is_in[at] && !contenders.is_empty()).filter(is_met);
        Selected {
            judged: self.judged.clone(),
            incomplete: self.incomplete.clone(),
            order: [contenders.clone(), by_cost(losers, &costs)].concat(),
            contenders,
            undecided,
        }
    }

    /// The places of the scenarios that are still in.
    pub fn left(&self) -> impl Iterator<Item = usize> {
        (0..self.is_in.len()).filter(|&at| self.is_in[at])
    }

    fn verdict(&self, scenario: usize) -> Verdict {
        self.judged.iter().map(|it| it[scenario].0).max().unwrap_or(Verdict::Met)
    }

    fn costs(&self, samples: &Samples) -> Vec<Vec<f64>> {
        let (goal, direction) = samples.asked.goal.as_ref().expect("a selection has a goal");
        let costs = |at| samples.values_of(goal, at).map(|it| direction.sign() * it).collect();
        (0..self.counts.len()).map(costs).collect()
    }

    /// Judges the requirements that are still open, and puts out the scenarios that fail one.
    fn judge(&mut self, samples: &Samples, scenarios: &[usize], risk: f64) {
        let tests = self.counts.len() * samples.asked.on_outputs().count();
        let strict = Student::new(risk / 2.0 / tests.max(1) as f64);
        for (requirement, judged) in samples.asked.requirements.iter().zip(&mut self.judged) {
            for &at in scenarios {
                let (verdict, interval) = &mut judged[at];
                if *verdict != Verdict::TooCloseToTell {
                    continue;
                }
                let values = Spread::of(samples.values_of(&requirement.sum, at));
                let has_gaps = (values.n() as u64) < self.counts[at];
                // An output that has not varied may hide a rare event, so it runs on while it can.
                let may_vary = !requirement.sum.is_exact()
                    && !values.has_varied()
                    && (values.n() as f64) < runs_for_rare_events(&samples.design);
                let rounding = samples.rounding_of(&requirement.sum, at);
                match requirement.judge(&values, rounding, has_gaps, &strict) {
                    (Verdict::Met, _) if may_vary && !self.is_last && self.is_in[at] => {}
                    found => (*verdict, *interval) = found,
                }
                self.is_in[at] &= *verdict <= Verdict::TooCloseToTell;
            }
        }
    }
}

/// The scenarios, the lowest mean cost first.
fn by_cost(scenarios: impl Iterator<Item = usize>, costs: &[Vec<f64>]) -> Vec<usize> {
    let mut means =
        Vec::from_iter(scenarios.map(|at| (at, Spread::of(costs[at].iter().copied()).mean())));
    means.sort_by(|a, b| a.1.total_cmp(&b.1));
    means.into_iter().map(|it| it.0).collect()
}

/// How far apart two means must be after runs with these differences.
fn kim_nelson(gaps: &Spread, indifference: f64, risk: f64) -> f64 {
    let freedom = (gaps.n() - 1) as f64;
    let h_squared = freedom * ((2.0 * risk).powf(-2.0 / freedom) - 1.0);
    let variance = gaps.squares() / freedom;
    (h_squared * variance / (2.0 * indifference * gaps.n() as f64) - indifference / 2.0).max(0.0)
}
