//! Inverting a CDF that goes up in steps.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::Tails;
use super::tails::FAR_TAIL;
use crate::kernel;

/// Cumulative probabilities that end at 1, with Chen and Asau's guide table, which finds a step
/// in constant time on average.
#[derive(Debug)]
pub(crate) struct Steps {
    heights: Vec<f64>,
    /// For each equal part of 0 to 1, the first step above its start.
    guide: Vec<u32>,
    /// The length of the guide.
    parts: f64,
}

/// Marks a part of the guide in which a later step begins.
const MIXED: u32 = 1 << 31;

impl Steps {
    pub(crate) fn new(heights: Vec<f64>) -> Self {
        // With more parts than steps, few parts hold a step, so the search seldom branches.
        let count = (8 * heights.len()).next_power_of_two().max(256);
        let (parts, mut step) = (count as f64, 0);
        let entry = |part| {
            while heights[step] * parts <= part as f64 {
                step += 1;
            }
            step as u32 | if heights[step] * parts < (part + 1) as f64 { MIXED } else { 0 }
        };
        Self { guide: (0..count).map(entry).collect(), heights, parts }
    }

    pub(crate) fn height(&self, step: usize) -> f64 {
        self.heights[step]
    }

    #[inline]
    fn entry(&self, u: f64) -> u32 {
        // This is the cheapest conversion.
        self.guide[(u * self.parts) as u32 as usize]
    }

    /// The first step that is higher than `u`, which is below 1.
    #[inline]
    pub(crate) fn first_above(&self, u: f64) -> usize {
        let mut step = (self.entry(u) & !MIXED) as usize;
        while self.heights[step] <= u {
            step += 1;
        }
        step
    }

    /// That step's item. A mixed part's mark is out of range, so one check serves for both.
    #[inline]
    pub(crate) fn pick<'a, T>(&self, items: &'a [T], u: f64) -> &'a T {
        items.get(self.entry(u) as usize).unwrap_or_else(|| {
            std::hint::cold_path();
            &items[self.first_above(u)]
        })
    }
}

/// The inverse of a distribution on 0, 1, 2, …
///
/// It searches the CDF until that has cost about as much as a table would, and then makes the
/// table. Both compare the same values of the CDF, so they give the same answers.
#[derive(Default)]
pub(crate) struct Counts {
    searches: AtomicU32,
    /// The first count in the table, and the steps from there.
    table: OnceLock<(f64, Steps)>,
}

type Cdf<'a> = &'a dyn Fn(f64) -> Tails;

impl Counts {
    /// The least count that reaches `p`. Every call describes the same distribution.
    #[inline]
    pub(crate) fn at(&self, p: Tails, mean: f64, variance: f64, tails: Cdf<'_>) -> f64 {
        match self.table.get() {
            Some((first, steps)) if p.below > FAR_TAIL && p.above > FAR_TAIL => {
                first + steps.first_above(f64::from_bits(p.below.to_bits() - 1)) as i64 as f64
            }
            _ => self.without_table(p, mean, variance.sqrt(), tails),
        }
    }

    fn without_table(&self, p: Tails, mean: f64, sd: f64, tails: Cdf<'_>) -> f64 {
        let search = |p: Tails| search(p, mean + sd * kernel::normal(p.below, p.above), tails);
        if f64::from(self.searches.fetch_add(1, Ordering::Relaxed)) > 4.0 + 3.0 * sd {
            self.table.get_or_init(|| {
                let first = search(Tails::with_below(FAR_TAIL));
                let last = search(Tails::with_above(FAR_TAIL));
                let heights = (first as u64..last as u64).map(|k| tails(k as f64).below);
                (first, Steps::new(heights.chain([1.0]).collect()))
            });
        }
        search(p)
    }
}

/// The least count that reaches `p`: strides out from a guess, doubling, and then halves back.
fn search(p: Tails, guess: f64, tails: Cdf<'_>) -> f64 {
    let reaches = |k: f64| tails(k).reaches(p);
    let guess = guess.round().max(0.0);
    let is_enough = reaches(guess);
    let (mut near, mut stride) = (guess, if is_enough { -1.0 } else { 1.0 });
    while reaches(near + stride) == is_enough {
        near += stride;
        stride *= 2.0;
    }
    while stride.abs() > 1.0 {
        stride /= 2.0;
        if reaches(near + stride) == is_enough {
            near += stride;
        }
    }
    near.max(near + stride)
}
