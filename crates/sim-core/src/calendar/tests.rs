use std::collections::BTreeSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Calendar, Entry, Rank};

type Rng = Xoshiro256PlusPlus;

/// Runs random operations on a calendar and on a sorted set, whose keys count up in set order.
/// Returns how many entries were set while the ring was on.
fn check(gap: impl Fn(&mut Rng, f64) -> f64) -> usize {
    let mut with_ring = 0;
    for population in [3, 40, 3_000] {
        let mut rng = Rng::seed_from_u64(population as u64);
        let mut calendar = Calendar::default();
        let mut expected = BTreeSet::new();
        let mut cancelled = BTreeSet::new();
        let mut now = 0.0_f64;
        for key in 0..40_000 {
            // The population swells and drains in turn.
            let goal = if key / 8_000 % 2 == 0 { population } else { 1 };
            let (time, rank) = (now + gap(&mut rng, now), Rank::of(rng.random_range(-1..=1)));
            calendar.insert(Entry::new(time, rank, key), now);
            with_ring += usize::from(calendar.ring.is_on());
            expected.insert((time.to_bits(), rank, key));
            if rng.random_ratio(1, 10) {
                expected.remove(&(time.to_bits(), rank, key));
                if !calendar.try_remove(time, key) {
                    cancelled.insert(key);
                }
            }
            if rng.random_ratio(1, 2_000) {
                calendar.sweep(|key| !cancelled.remove(&key));
            }
            if rng.random_ratio(1, 50) {
                let due = expected.range(..(now.to_bits(), Rank::LAST, 0)).next_back();
                let last = calendar.last_rank(now, |key, _| !cancelled.contains(&key));
                assert_eq!(last, due.map(|due| due.1));
            }
            for _ in 0..expected.len().saturating_sub(goal).min(3) {
                let limit = if rng.random() { f64::MAX } else { now + gap(&mut rng, now) / 100.0 };
                let popped = std::iter::from_fn(|| calendar.pop(now, limit))
                    .find(|entry| !cancelled.remove(&entry.key()));
                let is_due = expected.first().is_some_and(|first| first.0 <= limit.to_bits());
                let first = is_due.then(|| expected.pop_first()).flatten();
                assert_eq!(popped.map(|entry| (entry.moment(), entry.rank(), entry.key())), first);
                now = popped.map_or(limit, Entry::time);
            }
        }
    }
    with_ring
}

#[test]
fn orders_spread_times_mostly_in_the_ring() {
    // Two fifths of the entries are set among 40 or more, and the ring is for those.
    assert!(check(|rng, _| rng.random()) > 20_000);
}

#[test]
fn orders_ties_and_far_times_while_the_ring_is_on() {
    let far = |rng: &mut Rng| if rng.random_ratio(1, 500) { 30.0 } else { 1.0 };
    let on_a_grid = |rng: &mut Rng, now: f64, steps: f64| {
        ((now + rng.random::<f64>() * far(rng)) * steps).ceil() / steps - now
    };
    for steps in [64.0, 8192.0] {
        assert!(check(|rng, now| on_a_grid(rng, now, steps)) > 0);
    }
}

#[test]
fn orders_times_that_outgrow_the_ring() {
    // The pace jumps a thousandfold, both ways.
    let pace = |now: f64| if now % 3.0 < 0.01 { 0.001 } else { 1.0 };
    assert!(check(|rng, now| rng.random::<f64>() * pace(now)) > 0);
    // A tenth of the entries gather at a few instants.
    let tenth = |rng: &mut Rng, now: f64| {
        if rng.random_ratio(1, 10) { now.ceil() - now } else { rng.random() }
    };
    assert!(check(tenth) > 0);
}

#[test]
fn orders_skewed_times() {
    check(|rng, _| 10_f64.powf(rng.random_range(-12.0..12.0)));
}

#[test]
fn orders_clustered_times() {
    check(|rng, _| f64::from(rng.random_range(0..3)) + rng.random::<f64>() * 1e-12);
}

#[test]
fn orders_equal_times() {
    check(|_, _| 0.0);
    check(|_, _| 1.0);
    check(|rng, _| f64::from(rng.random_range(0..3)));
}

#[test]
fn ranks_follow_priorities() {
    let ranks = [Rank::of(i32::MIN), Rank::of(-1), Rank::of(0), Rank::of(i32::MAX), Rank::LAST];
    assert!(ranks.is_sorted_by(|a, b| a < b));
}
