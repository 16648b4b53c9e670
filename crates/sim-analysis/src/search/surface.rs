//! Quadratics that are fitted to the trials near a point, and the best points that they predict.

use super::Block;
use super::space::{Bound, Dice, Point, Region, Space, tidy};
use crate::estimate::Spread;
use crate::regression::{Gram, dot};

/// Trials within this many radii of the centre are fitted.
const WINDOW: f64 = 1.6;
const MOST_BLOCKS: usize = 40;
/// With more variables than this, the products of two are too many to fit.
const MOST_FOR_PRODUCTS: usize = 16;
/// What the trials leave open is put down to slopes before curves, and to those before products.
const SLOPE_RIDGE: f64 = 1e-7;
const CURVE_RIDGE: f64 = 1e-4;
/// Times the square of the number of variables, since the trials say ever less of each product.
const PRODUCT_RIDGE: f64 = 5e-3;
const TRIES_PER_VARIABLE: usize = 150;

/// One response, as a function of the distance from a centre in radii.
#[derive(Clone)]
pub(super) struct Quadratic {
    centre: Point,
    radii: Vec<f64>,
    /// Its value at the centre.
    pub(super) level: f64,
    slopes: Vec<f64>,
    /// Its second derivatives.
    curves: Vec<Vec<f64>>,
    /// The standard deviation of one run near the centre.
    pub(super) noise: f64,
}

fn offsets<'a>(
    point: &'a [f64],
    centre: &'a [f64],
    radii: &'a [f64],
) -> impl Iterator<Item = f64> + Clone {
    point.iter().zip(centre).zip(radii).map(|((value, centre), radius)| (value - centre) / radius)
}

impl Quadratic {
    /// The bound that keeps a point within this many radii of the centre. In a box alone, noise
    /// would send every variable of little effect to one side or the other.
    pub(super) fn ball(centre: &[f64], radii: &[f64], reach: f64) -> Self {
        let count = centre.len();
        let row = |at| Vec::from_iter((0..count).map(|other| if other == at { 2.0 } else { 0.0 }));
        let (centre, radii, curves) =
            (centre.to_vec(), radii.to_vec(), (0..count).map(row).collect());
        Self { centre, radii, level: -reach * reach, slopes: vec![0.0; count], curves, noise: 0.0 }
    }

    fn bend(&self, point: &[f64], variable: usize) -> f64 {
        let offsets = offsets(point, &self.centre, &self.radii);
        self.curves[variable].iter().zip(offsets).map(|(curve, offset)| curve * offset).sum()
    }

    pub(super) fn at(&self, point: &[f64]) -> f64 {
        let offsets = Vec::from_iter(offsets(point, &self.centre, &self.radii));
        let terms = offsets.iter().zip(&self.slopes).zip(&self.curves);
        let terms =
            terms.map(|((offset, slope), curves)| offset * (slope + dot(curves, &offsets) / 2.0));
        self.level + terms.sum::<f64>()
    }

    /// About how much it changes within one radius.
    pub(super) fn swing(&self) -> f64 {
        dot(&self.slopes, &self.slopes).sqrt()
    }

    /// What makes it comparable with another response.
    pub(super) fn scale(&self) -> f64 {
        (self.swing() + self.noise).max(1e-300)
    }
}

impl Bound for Quadratic {
    fn excess(&self, point: &[f64]) -> Option<f64> {
        Some(self.at(point)).filter(|&excess| excess > 0.0)
    }

    fn slope(&self, point: &[f64], variable: usize) -> f64 {
        (self.slopes[variable] + self.bend(point, variable)) / self.radii[variable]
    }
}

/// Fits each response to the trials near `centre`, unless there are none.
///
/// The shape comes from differences within each block, in which its common random numbers cancel.
pub(super) fn fit(
    blocks: &[Block],
    centre: &[f64],
    radii: &[f64],
    has_products: bool,
) -> Option<Vec<Quadratic>> {
    let count = centre.len();
    let pairs = (0..count).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let pairs =
        Vec::from_iter(pairs.filter(|(a, b)| a == b || has_products && count <= MOST_FOR_PRODUCTS));
    let ridges = pairs
        .iter()
        .map(|(a, b)| if a == b { CURVE_RIDGE } else { PRODUCT_RIDGE * (count * count) as f64 });
    let mut gram = Gram::with_ridge((0..count).map(|_| SLOPE_RIDGE).chain(ridges));

    let newest = blocks.last()?;
    let responses = newest.trials.first()?.values.len();
    let mut products = vec![vec![0.0; count + pairs.len()]; responses];
    let mut near = Vec::new();
    for (age, block) in blocks.iter().rev().take(MOST_BLOCKS).enumerate() {
        let trials = Vec::from_iter(block.trials.iter().filter_map(|trial| {
            let offsets = Vec::from_iter(offsets(&trial.point, centre, radii));
            let is_near =
                offsets.iter().all(|it| it.abs() <= WINDOW) || age == 0 && trial.is_polled;
            let products = pairs.iter().map(|&(a, b)| offsets[a] * offsets[b]);
            let features = Vec::from_iter(offsets.iter().copied().chain(products));
            (is_near && trial.is_defined()).then_some((trial, features))
        }));
        let weight = block.replications as f64 / newest.replications as f64;
        let mean = |at: usize| trials.iter().map(|it| it.1[at]).sum::<f64>() / trials.len() as f64;
        let means = Vec::from_iter((0..count + pairs.len()).map(mean));
        for (trial, features) in &trials {
            let centred = Vec::from_iter(features.iter().zip(&means).map(|(it, mean)| it - mean));
            gram.add(&centred, weight);
            for (response, sums) in products.iter_mut().enumerate() {
                let value = weight * (trial.mean(response) - trials[0].0.mean(response));
                sums.iter_mut().zip(&centred).for_each(|(sum, it)| *sum += value * it);
            }
        }
        // A block's level is read from its nearest trial, where the shape's errors matter least.
        let distance = |features: &[f64]| dot(&features[..count], &features[..count]);
        let nearest = trials.into_iter().min_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
        near.extend(nearest.map(|(trial, it)| (weight / (1.0 + 2.0 * distance(&it)), trial, it)));
    }
    let (factor, total) = (gram.factor(), near.iter().map(|it| it.0).sum::<f64>());
    let quadratic = |(response, products): (usize, Vec<f64>)| {
        let fitted = factor.solve(products);
        let mut curves = vec![vec![0.0; count]; count];
        for (&(a, b), coefficient) in pairs.iter().zip(&fitted[count..]) {
            curves[a][b] += coefficient;
            curves[b][a] += coefficient;
        }
        let (mut level, mut variance) = (0.0, 0.0);
        for (weight, trial, features) in &near {
            let spread = Spread::of(trial.values[response].iter().copied());
            level += weight / total * (spread.mean() - dot(&fitted, features));
            variance += weight / total * spread.squares() / (spread.n() - 1) as f64;
        }
        let (centre, radii, slopes) = (centre.to_vec(), radii.to_vec(), fitted[..count].to_vec());
        Quadratic { centre, radii, level, slopes, curves, noise: variance.sqrt() }
    };
    (total > 0.0).then(|| products.into_iter().enumerate().map(quadratic).collect())
}

/// Up to `wanted` points of the region, the best first: those predicted to keep to `bounds` by
/// their `cost`, and then the rest by their excess. Points that `is_ruled_out` are passed over.
pub(super) fn propose(
    space: &Space,
    region: &Region<'_>,
    (cost, bounds): (&Quadratic, &[Quadratic]),
    wanted: usize,
    is_ruled_out: &dyn Fn(&[f64]) -> bool,
    dice: &mut Dice,
) -> Vec<Point> {
    const MOST_REPAIRS: usize = 4;
    const SCALES: usize = 7;
    let merit = |point: &[f64]| {
        let excess = |it: &Quadratic| Some(it.excess(point)? / it.scale());
        (bounds.iter().filter_map(excess).sum::<f64>(), cost.at(point))
    };
    let as_bounds = Vec::from_iter(bounds.iter().map(|it| it as &dyn Bound));
    let (mut point, count) = (region.centre.to_vec(), region.centre.len());
    let (mut least, mut best) = (merit(&point), Vec::<((f64, f64), Point)>::new());
    let mut note = |merit: (f64, f64), point: &[f64]| {
        let place = best.partition_point(|it| it.0 <= merit);
        if place < wanted {
            let point = Vec::from_iter(point.iter().copied().map(tidy));
            if !is_ruled_out(&point) && best.iter().all(|it| it.1 != point) {
                best.insert(place, (merit, point));
                best.truncate(wanted);
            }
        }
    };
    note(least, &point);
    for _ in 0..TRIES_PER_VARIABLE * count {
        let (mut next, mut moved) = (point.clone(), 0);
        for _ in 0..=dice.below(3) / 2 {
            moved = dice.below(count);
            let size =
                2.0 * region.reach * region.radii[moved] / f64::from(1 << dice.below(SCALES));
            let change = size * dice.signed();
            let outwards = if change < 0.0 { f64::floor } else { f64::ceil };
            space.set(&mut next, moved, point[moved] + change, region, outwards);
        }
        let kept = Some(moved).filter(|_| count > 1);
        if space.repair(&mut next, kept, region, &as_bounds, MOST_REPAIRS, dice) {
            let merit = merit(&next);
            note(merit, &next);
            if merit < least {
                (point, least) = (next, merit);
            }
        }
    }
    best.into_iter().map(|it| it.1).collect()
}
