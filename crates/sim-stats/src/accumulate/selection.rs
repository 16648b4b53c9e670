//! The values at a few ranks of a short list, without sorting it.
//!
//! A search by comparisons mispredicts a branch for every other value. This counts the values in
//! narrow ranges instead, and sorts only those of the ranges that hold a wanted rank.

const RANGES: usize = 256;

/// The value at each of the ascending `ranks`, from 0, among `values`. Those are positive, fewer
/// than 65,536, and from `min` to `max`.
pub(super) fn at_ranks<const N: usize>(
    values: &[f64],
    (min, max): (f64, f64),
    mut ranks: [usize; N],
) -> [f64; N] {
    // Positive values are in the order of their bits.
    let spread = u64::BITS - (max.to_bits() - min.to_bits()).leading_zeros();
    let shift = spread.saturating_sub(RANGES.ilog2());
    let range = |value: f64| ((value.to_bits() - min.to_bits()) >> shift) as usize % RANGES;
    let mut counts = [0_u16; RANGES];
    values.iter().for_each(|&value| counts[range(value)] += 1);

    // From the top, which the ranks are nearer to. Each becomes a count of the greater candidates.
    let (mut is_wanted, mut at, mut below, mut candidates) =
        ([false; RANGES], range(max) + 1, values.len(), 0);
    for rank in ranks.iter_mut().rev() {
        while below > *rank {
            at -= 1;
            below -= usize::from(counts[at]);
        }
        if !std::mem::replace(&mut is_wanted[at], true) {
            candidates += usize::from(counts[at]);
        }
        *rank = candidates - 1 - (*rank - below);
    }

    let (mut bits, mut found) = (vec![0; candidates + 1], 0);
    for &value in values {
        bits[found] = value.to_bits();
        found += usize::from(is_wanted[range(value)]);
    }
    bits[..candidates].sort_unstable();
    ranks.map(|greater| f64::from_bits(bits[candidates - 1 - greater]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rank_has_the_value_that_sorting_gives() {
        let spread_out = (1..300).map(|at| f64::from(at * 7919 % 307));
        let with_outliers =
            (1..40).map(|at| 1.0 + f64::from(at % 5) * 1e-15).chain([1e300, 1e-300]);
        for values in [Vec::from_iter(spread_out), with_outliers.collect(), vec![2.5; 9], vec![4.0]]
        {
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            let last = values.len() - 1;
            for rank in 0..=last {
                let ranks = [rank / 2, rank, rank, last];
                let found = at_ranks(&values, (sorted[0], sorted[last]), ranks);
                assert_eq!(found, ranks.map(|rank| sorted[rank]));
            }
        }
    }
}
