//! How far the start of a run moves a level's measured mean.
//!
//! The bias is taken to be the change in that mean if the first eighth, quarter or half of the
//! measured stretch were left out too. The cuts are fixed, so that none is chosen by the noise.

use crate::WarmUpVerdict;
use crate::course::{Courses, EDGES};
use crate::estimate::{Spread, Student};

/// With fewer runs than this, their spread says too little, and the shape of their mean decides.
pub(crate) const ENOUGH_RUNS: usize = 5;

/// Places in [`EDGES`]. Up to the half, a place is also a number of eighths.
const QUARTER: usize = 2;
const HALF: usize = 4;
const END: usize = EDGES.len() - 1;
const CUTS: [usize; 3] = [1, QUARTER, HALF];
const EIGHTHS: [usize; 9] = [0, 1, 2, 3, 4, 6, 8, 10, 12];

/// The chance of a false alarm on each side of each cut, which a scenario's levels share.
const RISK: f64 = 0.0025;
/// The same with few runs, whose eighths are neither normal nor independent.
const RISK_WITH_FEW_RUNS: f64 = RISK / 10.0;
/// The same at the quarter for a level that is known to be off as the warm-up ends, and so on which
/// side. One level takes half of it at most.
const RISK_WHEN_MOVING: f64 = 0.05;
/// A bias under this share of the mean is ignored, however narrow the interval.
const NEGLIGIBLE: f64 = 1e-3;

/// What one level says about the warm-up.
pub(crate) struct Settling {
    pub(crate) verdict: WarmUpVerdict,
    /// Whether there is any sign of the start, even one too weak for a warning.
    pub(crate) is_moving: bool,
    /// Its mean over the measured stretch, and over what the clearest cut leaves of it.
    pub(crate) measured: f64,
    pub(crate) later: f64,
    /// The share of the measured stretch after which it has settled, if it does in the first half.
    pub(crate) settled: Option<f64>,
}

/// The area under a level up to each of the [`EDGES`].
type Areas = [f64; EDGES.len()];

fn mean(areas: &Areas, from: usize, to: usize) -> f64 {
    (areas[to] - areas[from]) / (EDGES[to] - EDGES[from])
}

/// A difference between two means.
#[derive(Clone, Copy)]
struct Shift {
    size: f64,
    error: f64,
    freedom: usize,
}

impl Shift {
    /// How far chance may have moved it, on one side.
    fn reach(self, student: &Student) -> f64 {
        self.error * student.quantile(self.freedom)
    }

    fn is_significant(self, student: &Student) -> bool {
        self.size.abs() > self.reach(student)
    }
}

/// How far the area under a level strays from a straight line, over the measured time.
///
/// A cycle, such as a rota's, bends the area in every run alike, and as much in the late half as at
/// the start. So these say how much of a seeming bias it can explain.
#[derive(Clone, Copy)]
struct Bends {
    /// Within a quarter of the measured stretch, where a slow drift hardly shows.
    sharp: f64,
    /// Across the late half. A steady drift bends that by a quarter of the bias that it causes.
    wide: f64,
}

impl Bends {
    /// The most that the cycle may bend the area anywhere, since these are only samples of it.
    fn most(self) -> f64 {
        (2.5 * self.sharp).max(1.5 * self.wide)
    }
}

/// One level's independent observations.
struct Runs(Vec<Areas>);

impl Runs {
    fn are_enough(&self) -> bool {
        self.0.len() >= ENOUGH_RUNS
    }

    fn spread(&self, figure: impl Fn(&Areas) -> f64) -> Spread {
        Spread::of(self.0.iter().map(figure))
    }

    /// The standard error of a figure, or 0 if there are too few runs to tell.
    fn error(&self, spread: Spread) -> f64 {
        spread.standard_error().filter(|_| self.are_enough()).unwrap_or(0.0)
    }

    fn eighths(&self) -> [f64; 8] {
        std::array::from_fn(|at| self.spread(|run| mean(run, EIGHTHS[at], EIGHTHS[at + 1])).mean())
    }

    /// The measured mean less the mean after `cut`.
    fn bias(&self, cut: usize) -> Shift {
        let shifts = self.spread(|run| mean(run, 0, END) - mean(run, cut, END));
        let (size, odds) = (shifts.mean(), cut as f64 / (8 - cut) as f64);
        if !self.are_enough() {
            let rest = Spread::of(self.eighths()[cut..].iter().copied());
            let error = rest.standard_error().unwrap_or(0.0) * (cut as f64 / 8.0).sqrt();
            return Shift { size, error, freedom: rest.n() - 1 };
        }
        // A skewed level that is low by chance also varies little, so the error is no less than
        // independent eighths would give.
        let least = self.error(self.spread(|run| mean(run, 0, END))) * odds.sqrt();
        Shift { size, error: self.error(shifts).max(least), freedom: shifts.n() - 1 }
    }

    /// The bends in the late half, each less this many standard `errors`.
    fn bends(&self, errors: f64) -> Bends {
        let bend = |from: usize, at: usize, to: usize| {
            let share = (EDGES[at] - EDGES[from]) / 8.0;
            let bends = self.spread(|run| (mean(run, from, at) - mean(run, from, to)) * share);
            bends.mean().abs() - errors * self.error(bends)
        };
        let greatest = |reach: usize| {
            let places = HALF + reach..=END - reach;
            places.map(|at| bend(at - reach, at, at + reach)).fold(0.0, f64::max)
        };
        Bends { sharp: greatest(1).max(greatest(2)), wide: greatest(4) }
    }

    /// The first eighth that is like some later ones, within its noise.
    fn first_settled(&self, negligible: f64) -> Option<usize> {
        let eighths = self.eighths();
        (1..=HALF).find(|&at| {
            let gaps = self.spread(|run| mean(run, at, EIGHTHS[at + 1]) - mean(run, HALF, END));
            let (noise, later) = (self.error(gaps).max(negligible), &eighths[at + 1..]);
            later.iter().any(|&it| it <= eighths[at] + noise)
                && later.iter().any(|&it| it >= eighths[at] - noise)
        })
    }
}

/// Judges the levels of one scenario.
pub(crate) struct Judge {
    strict: Student,
    few_runs: Student,
    when_moving: Student,
    /// For signs of a bias that are too weak for a warning, but rule out `LongEnough`.
    doubt: Student,
    bound: Student,
}

impl Judge {
    pub(crate) fn new(levels: usize, confidence: f64) -> Self {
        let shared = |risk: f64| Student::new(risk / levels.max(1) as f64);
        Self {
            strict: shared(RISK),
            few_runs: shared(RISK_WITH_FEW_RUNS),
            when_moving: Student::new(RISK_WHEN_MOVING / levels.max(2) as f64),
            doubt: shared(0.05),
            bound: Student::new(1.0 - confidence),
        }
    }

    /// `half_width` is the one that the study prints for the level's mean.
    pub(crate) fn settling(&self, courses: Courses<'_>, half_width: Option<f64>) -> Settling {
        let runs = Runs(courses.observe(|course, _| course.areas()));
        let measured = runs.spread(|run| mean(run, 0, END)).mean();
        let (negligible, bends) = (NEGLIGIBLE * measured.abs(), runs.bends(2.0));
        let half_width = half_width.unwrap_or(0.0);
        let lead_in = lead_in(courses, &runs, negligible);

        let moving = lead_in.filter(|it| it.is_significant(&self.strict));
        let shown = CUTS.into_iter().filter_map(|cut| {
            let bias = runs.bias(cut);
            let student = match moving {
                Some(it) if cut == QUARTER && it.size * bias.size > 0.0 => &self.when_moving,
                _ if runs.are_enough() => &self.strict,
                _ => &self.few_runs,
            };
            let rest = 1.0 - EDGES[cut] / 8.0;
            let material = (half_width / 2.0).max(negligible);
            let explained = (bias.reach(student) + bends.sharp / rest).max(bends.most() / rest);
            (bias.size.abs() > material.max(explained)).then_some(bias.size)
        });
        let shown = shown.max_by(|a, b| a.abs().total_cmp(&b.abs()));

        // The bound holds for a start that is over within a quarter. A slower one would show
        // before the warm-up ends, or between the halves.
        let (quarter, half) = (runs.bias(QUARTER), runs.bias(HALF));
        let is_slow = || {
            let half = Some(half).filter(|it| it.size.abs() > negligible.max(2.0 * bends.most()));
            [lead_in, half].into_iter().flatten().any(|it| it.is_significant(&self.doubt))
        };
        let is_small =
            || quarter.size.abs() + quarter.reach(&self.bound) <= half_width.max(negligible);
        let verdict = match shown {
            Some(_) => WarmUpVerdict::TooShort,
            None if runs.are_enough() && is_small() && !is_slow() => WarmUpVerdict::LongEnough,
            None => WarmUpVerdict::Unknown,
        };
        Settling {
            verdict,
            is_moving: shown.is_some() || is_slow(),
            measured,
            later: measured - shown.unwrap_or(half.size),
            settled: runs.first_settled(negligible).map(|eighth| eighth as f64 / 8.0),
        }
    }
}

/// The mean in the last quarter of the warm-up less that in the late half of the measured stretch,
/// if it is more than a cycle alone could make it.
fn lead_in(courses: Courses<'_>, runs: &Runs, negligible: f64) -> Option<Shift> {
    if courses.warm_up == 0.0 || !runs.are_enough() {
        return None;
    }
    let leads = courses.observe(|course, _| [course.lead_in()]);
    let gaps = Spread::of(leads.iter().zip(&runs.0).map(|([it], run)| it - mean(run, HALF, END)));
    let measured_time = Spread::of(courses.ends.iter().map(|end| end - courses.warm_up)).mean();
    let (size, share) = (gaps.mean(), courses.warm_up / 4.0 / measured_time);
    let shift = Shift { size, error: runs.error(gaps), freedom: gaps.n() - 1 };
    (size.abs() > negligible && size.abs() * share > runs.bends(4.0).most()).then_some(shift)
}
