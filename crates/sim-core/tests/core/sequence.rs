//! `Sequence` against a `Vec`.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::{Key, Sequence};

/// What a value is sorted by, and its weight.
type Value = (u32, usize);

fn check_searches(sequence: &Sequence<Value>, line: &[(Key, Value)], probe: Value, rank: usize) {
    let first = |wanted: &dyn Fn(Value) -> bool| line.iter().find(|it| wanted(it.1)).map(|it| it.0);
    assert_eq!(sequence.nth(rank), line.get(rank).map(|it| it.0));
    assert_eq!(sequence.first_within(probe.1), first(&|value| value.1 <= probe.1));
    assert_eq!(sequence.partition_point(|it| it.0 < probe.0), first(&|value| value.0 >= probe.0));
    if let Some(&(key, value)) = line.get(rank) {
        assert_eq!((sequence.rank(key), sequence[key]), (rank, value));
    }
}

#[test]
fn a_sequence_agrees_with_a_vec_as_it_swells_and_drains() {
    for size in [6, 60, 400] {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(size as u64);
        let mut sequence = Sequence::<Value>::weighted(|value| value.1);
        let (mut line, mut aside) = (Vec::<(Key, Value)>::new(), Vec::new());
        for goal in [size, 0, size, size / 2, size, 0] {
            while line.len() != goal {
                let value = (rng.random_range(0..20), rng.random_range(0..200));
                if line.is_empty() || rng.random_ratio(if line.len() < goal { 2 } else { 1 }, 3) {
                    let (key, value) =
                        aside.pop().unwrap_or_else(|| (sequence.store(value), value));
                    sequence.link_sorted(key, |other, new| other.0 <= new.0);
                    line.insert(line.partition_point(|it| it.1.0 <= value.0), (key, value));
                } else {
                    let (key, value) = line.remove(rng.random_range(0..line.len()));
                    if rng.random() {
                        assert_eq!(sequence.remove(key), value);
                    } else {
                        sequence.unlink(key);
                        aside.push((key, value));
                    }
                }
                assert!(sequence.keys().eq(line.iter().map(|it| it.0)));
                assert_eq!(
                    (sequence.len(), sequence.stored_keys().count()),
                    (line.len(), line.len() + aside.len())
                );
                assert_eq!(sequence.last(), line.last().map(|it| it.0));
                let probe = (value.0, value.1 / 8);
                check_searches(&sequence, &line, probe, rng.random_range(0..=line.len()));
            }
        }
    }
}
