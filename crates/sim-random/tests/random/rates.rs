//! The non-homogeneous Poisson process.

use sim_random::*;

use crate::support::*;

fn times_of(table: RateTable, until: f64) -> Vec<f64> {
    arrival_times(|| Arrivals::rates(STREAM, table).until(until))
}

#[test]
fn each_arrival_is_one_exponential_further_along_the_cumulative_rate() {
    let table = RateTable::new([(1.0..2.0, 0.5), (2.0..3.0, 0.0), (5.0..7.0, 2.0)]);
    let times = times_of(table.repeat_every(10.0), 2000.0);
    assert!(times.len() > 800);
    let mut total = 0.0;
    for (time, step) in times.into_iter().zip(draws(Exponential::mean(1.0), 2000)) {
        total += step;
        let (cycles, rest) = ((total / 4.5_f64).floor(), total % 4.5);
        let within = if rest < 0.5 { 1.0 + rest / 0.5 } else { 5.0 + (rest - 0.5) / 2.0 };
        assert_close(time, 10.0 * cycles + within, 1e-13);
    }
}

/// The profile is the first hours of Nelson's treatment centre, where drawing each whole gap at
/// the current rate falls 23% short in the third hour.
#[test]
fn counts_by_hour_are_poisson_with_the_tabled_means() {
    let (rates, days) = ([2.367, 2.8, 8.833, 0.0, 14.8], 2000);
    let table = RateTable::steps(60.0, rates).per(60.0).repeat_every(300.0);
    let mut counts = vec![[0.0; 5]; days];
    for time in times_of(table, 300.0 * days as f64) {
        counts[(time / 300.0) as usize][(time % 300.0 / 60.0) as usize] += 1.0;
    }
    for (hour, rate) in rates.into_iter().enumerate() {
        let poisson = Poisson::mean(rate);
        let counts = counts.iter().map(|day| day[hour]).collect();
        assert_follows(counts, |x| poisson.cdf(x), &format!("hour {hour}"));
    }
}

#[test]
fn a_table_stops_at_its_end_unless_it_repeats() {
    let table = RateTable::steps(10.0, [50.0, 0.0]);
    let once = times_of(table.clone(), f64::INFINITY);
    assert!(once.len() > 400 && once.iter().all(|&time| time < 10.0));
    let twice = times_of(table.repeat_every(20.0), 39.0);
    assert_eq!(twice[..once.len()], once);
    assert!(twice.len() > 900 && twice[once.len()..].iter().all(|t| (20.0..30.0).contains(t)));
}

#[test]
fn a_table_of_zeros_or_of_tiny_rates_takes_no_time_to_cross() {
    assert_eq!(times_of(RateTable::steps(1.0, [0.0]).repeat_every(1.0), f64::INFINITY), [0.0; 0]);
    let rare = RateTable::steps(1.0, [1e-12]).repeat_every(1.0);
    let times = arrival_times(|| Arrivals::rates(STREAM, rare).limit(1));
    assert_close(times[0], draws(Exponential::mean(1e12), 1)[0], 1e-14);
}

#[test]
fn arrivals_that_start_late_join_the_table_at_the_model_time() {
    let table = RateTable::steps(10.0, [1000.0, 2.0]).repeat_every(20.0);
    let times = arrival_times_from(33.0, || Arrivals::rates(STREAM, table).limit(1));
    assert_close(times[0], 33.0 + draws(Exponential::rate(2.0), 1)[0], 1e-12);
}

#[test]
fn the_expected_count_adds_up_the_rates() {
    let table = RateTable::new([(10.0..20.0, 6.0), (30.0..40.0, 3.0)]).per(2.0);
    assert_eq!([5.0, 15.0, 25.0, 99.0].map(|t| table.expected_by(t)), [0.0, 15.0, 30.0, 45.0]);
    assert_eq!(table.repeat_every(50.0).expected_by(115.0), 105.0);
    assert_close(RateTable::steps(0.1, [10.0; 3]).repeat_every(0.3).expected_by(3.0), 30.0, 1e-14);
}
