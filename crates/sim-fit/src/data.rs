//! A sample sorted and counted, as the likelihood and the tests need it.

use libm::log;

/// Above this many values, those that are nearly equal are counted as one, at their mean.
const MERGE_ABOVE: usize = 2_000;
/// How near they must be, as a share of both their size and the spread of the data.
const NEAR: f64 = 0.002;

/// A value, and whether it is finished. If not, the true one is larger.
pub(crate) type Observation = (f64, bool);

/// One value or several.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) ln_x: f64,
    /// The greatest of them.
    pub(crate) last: f64,
    pub(crate) count: f64,
}

/// How values were recorded.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    /// What they are rounded to, or 0.
    pub(crate) step: f64,
    pub(crate) is_counts: bool,
    /// Whether any is negative. If none is, no fit may be.
    pub(crate) is_signed: bool,
}

#[derive(Debug)]
pub(crate) struct Data {
    pub(crate) scale: Scale,
    pub(crate) finished: Vec<Point>,
    pub(crate) unfinished: Vec<Point>,
    /// Kaplan and Meier's estimate of the CDF at each finished point.
    pub(crate) cdf: Vec<f64>,
    pub(crate) count: f64,
    /// Those of the finished values.
    pub(crate) mean: f64,
    pub(crate) sd: f64,
    /// Those of the logarithms of the positive ones.
    pub(crate) log_mean: f64,
    pub(crate) log_sd: f64,
}

impl Scale {
    /// As it would have been recorded.
    pub(crate) fn record(self, value: f64) -> f64 {
        let value = if self.is_signed { value } else { value.max(0.0) };
        0.0 + if self.step > 0.0 { libm::round(value / self.step) * self.step } else { value }
    }
}

impl Data {
    pub(crate) fn new(observations: &[Observation], scale: Scale) -> Self {
        let sorted = |is_finished: bool| {
            let values = observations.iter().filter(|it| it.1 == is_finished).map(|it| it.0);
            let mut values = Vec::from_iter(values);
            values.sort_unstable_by(f64::total_cmp);
            values
        };
        let values = sorted(true);
        let (mean, sd) = mean_and_sd(values.iter().map(|&x| (x, 1.0)));
        // An outlier can make the sd far wider than the body of the data.
        let body = values.get(values.len() * 3 / 4).map_or(0.0, |it| it - values[values.len() / 4]);
        let may_merge = observations.len() > MERGE_ABOVE && !scale.is_counts;
        let near = |x: f64| {
            if may_merge { NEAR * x.abs().min(body.max((x - mean).abs()).min(sd)) } else { 0.0 }
        };
        let (finished, unfinished) = (points(&values, near), points(&sorted(false), near));
        let positive = finished.iter().filter(|point| point.x > 0.0);
        let (log_mean, log_sd) = mean_and_sd(positive.map(|point| (point.ln_x, point.count)));
        let count = observations.len() as f64;
        let cdf = kaplan_meier(&finished, &unfinished, count, |other, x| other < x);
        Self { scale, finished, unfinished, cdf, count, mean, sd, log_mean, log_sd }
    }

    /// How many values are zeros that a family of positive values may not account for.
    pub(crate) fn zeros(&self) -> f64 {
        let first = self.finished.first().filter(|point| point.x == 0.0 && !self.scale.is_signed);
        first.map_or(0.0, |point| point.count)
    }

    /// The finished points that are not among the [`zeros`](Self::zeros).
    pub(crate) fn others(&self) -> &[Point] {
        &self.finished[usize::from(self.zeros() > 0.0)..]
    }

    /// The estimated probability of at most `x`.
    pub(crate) fn cdf_at(&self, x: f64) -> f64 {
        self.cdf_before(self.finished.partition_point(|point| point.x <= x))
    }

    pub(crate) fn cdf_before(&self, index: usize) -> f64 {
        index.checked_sub(1).map_or(0.0, |before| self.cdf[before])
    }

    /// The CDF of the time after which a value is cut off, at each unfinished point.
    pub(crate) fn cut_off_cdf(&self) -> Vec<f64> {
        kaplan_meier(&self.unfinished, &self.finished, self.count, |other, x| other <= x)
    }
}

fn mean_and_sd(values: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let total: f64 = values.clone().map(|(_, count)| count).sum();
    let mean = values.clone().map(|(x, count)| x * count).sum::<f64>() / total;
    (mean, (values.map(|(x, count)| (x - mean) * (x - mean) * count).sum::<f64>() / total).sqrt())
}

fn points(sorted: &[f64], near: impl Fn(f64) -> f64) -> Vec<Point> {
    let (mut points, mut rest) = (Vec::new(), sorted);
    while let Some(&first) = rest.first() {
        // The least value stays apart, since some families start there.
        let end = if points.is_empty() { first } else { first + near(first) };
        let group;
        (group, rest) = rest.split_at(rest.iter().take_while(|&&x| x <= end).count());
        let count = group.len() as f64;
        let x = first + group.iter().map(|x| x - first).sum::<f64>() / count;
        points.push(Point { x, ln_x: log(x), last: group[group.len() - 1], count });
    }
    points
}

/// The CDF at each of `events`. One of the `others` is no longer at risk once it `has_left`.
fn kaplan_meier(
    events: &[Point],
    others: &[Point],
    mut at_risk: f64,
    has_left: fn(f64, f64) -> bool,
) -> Vec<f64> {
    let (mut others, mut survival) = (others.iter().peekable(), 1.0);
    let step = |event: &Point| {
        while let Some(other) = others.next_if(|other| has_left(other.x, event.x)) {
            at_risk -= other.count;
        }
        survival *= 1.0 - event.count / at_risk;
        at_risk -= event.count;
        1.0 - survival
    };
    events.iter().map(step).collect()
}

/// The largest step of which all `values` are multiples, in decimals or in parts of an hour or a
/// day, or else 0.
pub(crate) fn common_step(values: impl Iterator<Item = f64> + Clone) -> f64 {
    const PARTS: [f64; 12] =
        [1.0, 10.0, 24.0, 60.0, 100.0, 1e3, 1440.0, 3600.0, 1e4, 86400.0, 1e5, 1e6];
    let step = |parts: f64| {
        let divisor = values.clone().try_fold(0, |mut divisor: u64, value| {
            let scaled = (value * parts).abs();
            let mut whole = (scaled + 0.5) as u64;
            let is_whole = (scaled - whole as f64).abs() <= 1e-9 * scaled.min(1e3) && scaled < 1e12;
            while divisor != 1 && whole != 0 {
                (divisor, whole) = (whole, divisor % whole);
            }
            is_whole.then_some(divisor)
        });
        divisor.map(|divisor| divisor as f64 / parts)
    };
    PARTS.into_iter().find_map(step).unwrap_or(0.0)
}
