//! Quantiles in bounded memory.
//!
//! A value is rounded to seven significant bits, which moves it by 2⁻⁷ = 0.78% at most and leaves
//! whole numbers up to 128 as they are. The bits that remain name its bin. Larger whole numbers
//! are kept beside the bins.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use super::wholes::is_whole;

/// Bits of a mantissa that are kept, and the bins in one power of two.
const KEPT: u32 = 6;
const PAGE: usize = 1 << KEPT;
/// Every whole number up to this is the centre of a bin.
pub(super) const EXACT_UP_TO: f64 = (2 * PAGE) as f64;
const NO_PAGE: u16 = u16::MAX;
const DROPPED: u32 = f64::MANTISSA_DIGITS - 1 - KEPT;

/// The bin of `value`. Bins are in the order of their values.
#[inline]
fn bin(value: f64) -> i32 {
    if value < 0.0 { -positive_bin(-value) } else { positive_bin(value.abs()) }
}

#[inline]
fn positive_bin(value: f64) -> i32 {
    ((value.to_bits() + (1 << (DROPPED - 1))) >> DROPPED) as i32
}

fn centre(bin: i32) -> f64 {
    f64::from_bits(u64::from(bin.unsigned_abs()) << DROPPED).min(f64::MAX).copysign(bin.into())
}

/// The weight that the share `p` of `total` needs. Rounding must not make nine tenths of ten more
/// than nine.
pub(super) fn weight_for(p: f64, total: f64) -> f64 {
    p * total * (1.0 - 1e-14)
}

/// For each of the ascending `shares` of `total`, the least value at which the weights of ascending
/// `points` reach it.
pub(super) fn quantiles<const N: usize>(
    mut points: impl Iterator<Item = (f64, f64)>,
    total: f64,
    shares: [f64; N],
) -> [Option<f64>; N] {
    let (mut found, mut reached) = (None, 0.0);
    shares.map(|p| {
        let wanted = weight_for(p, total);
        while (found.is_none() || reached < wanted)
            && let Some((value, weight)) = points.next()
        {
            (found, reached) = (Some(value), reached + weight);
        }
        found.filter(|_| (0.0..=1.0).contains(&p))
    })
}

/// The bins of a page that have weight. A mask spares a branch for each that cannot be predicted.
fn filled(page: &[f64; PAGE]) -> impl Iterator<Item = (i32, f64)> {
    let mut mask = page.iter().rfold(0_u64, |mask, &weight| mask << 1 | u64::from(weight > 0.0));
    std::iter::from_fn(move || {
        let at = mask.trailing_zeros();
        mask &= mask.wrapping_sub(1);
        Some((at as i32, *page.get(at as usize)?))
    })
}

/// The moments and bins of values that are not zero, while they are being gathered.
#[derive(Clone, Debug, Default)]
pub(super) struct Bins {
    pub(super) moments: Moments,
    /// For each power of two from `first` on, its place in `pages`, or `NO_PAGE`.
    places: Vec<u16>,
    first: i32,
    pages: Vec<[f64; PAGE]>,
}

impl Bins {
    /// Adds a block. `split` gives an item's value and positive weight.
    #[inline]
    pub(super) fn add<T: Copy>(&mut self, block: &[T], split: impl Fn(T) -> (f64, f64)) {
        let moments = Moments::of(block, &split);
        self.moments.merge(&moments);
        if moments.min > 0.0 {
            self.count(block.iter().map(|&item| split(item)), positive_bin);
        } else {
            self.count(block.iter().map(|&item| split(item)), bin);
        }
    }

    #[inline]
    fn count(&mut self, mut points: impl Iterator<Item = (f64, f64)>, bin: impl Fn(f64) -> i32) {
        loop {
            let (places, pages, first) = (&self.places[..], &mut self.pages[..], self.first);
            let homeless = points.find(|&(value, weight)| {
                let bin = bin(value);
                let place = places.get(((bin >> KEPT) - first) as u32 as usize);
                let page = place.and_then(|&place| pages.get_mut(usize::from(place)));
                page.map(|page| page[bin as usize % PAGE] += weight).is_none()
            });
            let Some((value, weight)) = homeless else { return };
            self.add_page(bin(value) >> KEPT)[bin(value) as usize % PAGE] = weight;
        }
    }

    #[cold]
    fn add_page(&mut self, power: i32) -> &mut [f64; PAGE] {
        if self.places.is_empty() {
            self.first = power;
        }
        self.places.splice(..0, (power..self.first).map(|_| NO_PAGE));
        self.first = self.first.min(power);
        let at = (power - self.first) as usize;
        self.places.resize(self.places.len().max(at + 1), NO_PAGE);
        if self.pages.len() == self.pages.capacity() {
            self.pages.reserve_exact(1 + self.pages.len() / 4);
        }
        self.places[at] = self.pages.len() as u16;
        self.pages.push_mut([0.0; PAGE])
    }

    /// Whether a whole value that it holds may have been rounded.
    pub(super) fn rounds_wholes(&self) -> bool {
        self.moments.min < -EXACT_UP_TO || self.moments.max > EXACT_UP_TO
    }

    /// The most points that it can have.
    pub(super) fn room(&self) -> usize {
        self.pages.len() * PAGE
    }

    /// Each bin's value and weight, ascending.
    pub(super) fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        let pages = (self.first..).zip(&self.places).filter(|&(_, &place)| place != NO_PAGE);
        let value = |bin| centre(bin).clamp(self.moments.min, self.moments.max);
        pages.flat_map(move |(power, &place)| {
            let bins = filled(&self.pages[usize::from(place)]);
            bins.map(move |(at, weight)| (value((power << KEPT) + at), weight))
        })
    }
}

/// The shape of a distribution, in a form that merges across replications and serializes compactly.
///
/// Its quantiles are within 1% of the true ones, and whole values are exact.
///
/// ```
/// # use sim_stats::*;
/// let mut sketch: Sketch = [(0.0, 3.0), (2.0, 1.0)].into_iter().collect();
/// sketch.merge(&[(5.0, 6.0)].into_iter().collect());
/// assert_eq!(sketch.quantile(0.4), Some(2.0));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub struct Sketch {
    /// Ascending values, each of them whole or the centre of a bin, and their weights.
    points: Vec<(f64, f64)>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    /// Each bin's distance from the one before, and its weight. Most distances are one digit long.
    Steps(Vec<(i32, f64)>),
    /// For a sketch with whole values between the bins' centres.
    Points { points: Vec<(f64, f64)> },
}

impl From<Sketch> for Saved {
    fn from(Sketch { points }: Sketch) -> Self {
        if points.iter().any(|&(value, _)| centre(bin(value)) != value) {
            return Self::Points { points };
        }
        let mut last = 0;
        let step =
            |(value, weight)| (bin(value) - std::mem::replace(&mut last, bin(value)), weight);
        Self::Steps(points.into_iter().map(step).collect())
    }
}

impl From<Saved> for Sketch {
    fn from(saved: Saved) -> Self {
        let mut bin = 0_i32;
        let point = |(step, weight)| {
            bin = bin.wrapping_add(step);
            (centre(bin), weight)
        };
        match saved {
            Saved::Steps(steps) => steps.into_iter().map(point).collect(),
            Saved::Points { points } => points.into_iter().collect(),
        }
    }
}

impl Sketch {
    /// Each value and its weight, ascending. A weight is a count or, for a level, a time.
    pub fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.points.iter().copied()
    }

    /// The total weight.
    pub fn weight(&self) -> f64 {
        self.points.iter().fold(0.0, |total, point| total + point.1)
    }

    /// The least value that the share `p` of the weight does not exceed.
    pub fn quantile(&self, p: f64) -> Option<f64> {
        quantiles(self.points(), self.weight(), [p])[0]
    }

    /// Adds the weights of `other`.
    pub fn merge(&mut self, other: &Self) {
        *self = self.points().chain(other.points()).collect();
    }
}

/// Collects finite values, each with its weight.
impl FromIterator<(f64, f64)> for Sketch {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(points: I) -> Self {
        let points = points.into_iter().filter(|&(_, weight)| weight > 0.0);
        // Adding 0 makes −0 the same as 0.
        let kept = |value: f64| if is_whole(value) { value + 0.0 } else { centre(bin(value)) };
        let mut points = Vec::from_iter(points.map(|(value, weight)| (kept(value), weight)));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        points.dedup_by(|next, kept| {
            kept.1 += if next.0 == kept.0 { next.1 } else { 0.0 };
            next.0 == kept.0
        });
        Self { points }
    }
}
