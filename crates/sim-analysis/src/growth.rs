//! Whether a queue is still growing when its run ends.

use crate::Growth;
use crate::course::Courses;
use crate::estimate::{Spread, Student};
use crate::settling::ENOUGH_RUNS;

impl Growth {
    /// It is `None` unless the level rises much, and to the end. The test allows for the
    /// scenario's number of `levels`.
    pub(crate) fn of(name: String, courses: Courses<'_>, levels: usize) -> Option<Self> {
        let runs = courses.observe(|course, end| course.eighths(courses.warm_up, end));
        let quarter = |eighths: &[f64; 8], at: usize| eighths[2 * at].midpoint(eighths[2 * at + 1]);
        let mean: [f64; 8] =
            std::array::from_fn(|at| Spread::of(runs.iter().map(|run| run[at])).mean());
        let (early, late) = (quarter(&mean, 1), quarter(&mean, 3));
        let rises_from = |from: usize, risk: f64| {
            let rise = Spread::of(runs.iter().map(|run| quarter(run, 3) - quarter(run, from)));
            let rise = rise.estimate(&Student::new(risk));
            rise.is_some_and(|rise| rise.mean > 0.0 && rise.is_clear_of_zero())
        };
        let is_large = late >= 1.25 * early && late >= early + 1.0 && mean[7] > mean[6];
        let is_steady = mean.is_sorted_by(|a, b| a < b);
        let is_clear = || match runs.len() {
            ..ENOUGH_RUNS => is_steady,
            _ => rises_from(2, 0.05) && (is_steady || rises_from(1, 0.005 / levels as f64)),
        };
        (is_large && is_clear()).then_some(Self { name, early, late })
    }
}
