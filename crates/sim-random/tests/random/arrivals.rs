//! When arrivals come, and what they start.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use sim_core::{delay, now};
use sim_random::*;

use crate::support::*;

fn every(gap: f64) -> Arrivals {
    Arrivals::gaps(STREAM, Constant::new(gap))
}

#[test]
fn the_first_comes_one_gap_after_the_start_on_the_stream_of_their_name() {
    let times = arrival_times(|| Arrivals::gaps(STREAM, Exponential::mean(2.0)).limit(3));
    let [a, b, c] = draws(Exponential::mean(2.0), 3)[..] else { unreachable!() };
    assert_eq!(times, [a, a + b, a + b + c]);
    assert_eq!(arrival_times_from(10.0, || every(2.0).limit(2)), [12.0, 14.0]);
}

#[test]
fn they_can_draw_from_any_stream() {
    let arrivals = || Arrivals::gaps("cars", Exponential::mean(6.0)).on(Stream::mrg32k3a(1));
    assert_eq!(arrival_times(|| arrivals().limit(1)), [0.8149947795247992]);
}

#[test]
fn the_next_gap_is_drawn_before_the_arrival_runs() {
    let drawn = Rc::new(RefCell::new(Vec::new()));
    let log = Rc::clone(&drawn);
    let arrival = async move || log.borrow_mut().push(Stream::named(STREAM).uniform());
    run(async { drop(every(1.0).limit(3).spawn(arrival)) }).unwrap();
    // Gap, gap, arrival, gap, arrival, and after the last arrival no gap.
    let uniforms = draws(Uniform::new(0.0, 1.0), 6);
    assert_eq!(drawn.take(), [uniforms[2], uniforms[4], uniforms[5]]);
}

#[test]
fn a_first_time_a_last_time_and_a_limit() {
    assert_eq!(arrival_times(|| every(2.0).first_at(0.0).until(4.0)), [0.0, 2.0, 4.0]);
    assert_eq!(arrival_times(|| every(2.0).first_at(5.0).limit(2)), [5.0, 7.0]);
    assert_eq!(arrival_times(|| every(2.0).first_at(5.0).until(4.0)), [0.0; 0]);
    assert_eq!(arrival_times(|| every(2.0).limit(0)), [0.0; 0]);
}

#[test]
fn equal_gaps_do_not_drift() {
    let times = arrival_times(|| every(0.1).until(10_000.0));
    assert_eq!((times.len(), times[9], times[99_999]), (100_000, 1.0, 10_000.0));
}

#[test]
fn arrivals_that_have_stopped_do_not_move_the_clock() {
    for arrivals in [every(2.0).until(5.0), every(2.0).limit(2)] {
        assert_eq!(run(async { drop(arrivals.spawn(async || {})) }).unwrap(), 4.0);
    }
}

#[test]
fn a_list_of_times_is_followed_exactly() {
    let times = [0.0, 0.1, 0.3, 0.3, 7.0];
    let listed = || Arrivals::times("bookings", ArrivalTimes::new(times));
    assert_eq!(arrival_times(listed), times);
    assert_eq!(arrival_times(|| listed().until(0.3)), times[..4]);
}

#[test]
fn a_group_counts_as_one_arrival_and_leaves_the_times_alone() {
    let singles = || Arrivals::gaps(STREAM, Exponential::mean(1.0)).limit(50);
    let sizes = in_run(|| {
        let size = Random::new(format!("{STREAM}.groups"), UniformInt::new(0, 3));
        [(); 50].map(|()| size.draw())
    });
    let expected = arrival_times(singles).into_iter().zip(sizes).flat_map(|(t, n)| vec![t; n]);
    let grouped = arrival_times(|| singles().groups(UniformInt::new(0, 3)));
    assert_eq!(grouped, expected.collect::<Vec<_>>());
    assert_eq!(arrival_times(|| every(1.0).limit(1).groups(Dist::from(2.0))), [1.0, 1.0]);
}

#[test]
fn processes_borrow_the_captures_even_after_the_arrivals_are_aborted() {
    let departures = Rc::new(RefCell::new(Vec::new()));
    let log = Rc::clone(&departures);
    let root = async {
        let (stay, count) = (Random::new("stay", Constant::new(10.0)), Cell::new(0));
        let arrivals = every(1.0).spawn(async move || {
            delay(&stay).await;
            count.set(count.get() + 1);
            log.borrow_mut().push((count.get(), now()));
        });
        delay(2.5).await;
        arrivals.abort();
    };
    run(root).unwrap();
    assert_eq!(Rc::into_inner(departures).unwrap().take(), [(1, 11.0), (2, 12.0)]);
}

#[test]
fn an_error_names_the_process_after_the_arrivals() {
    let error = run(async { drop(every(3.0).spawn(async || Err("no ticket"))) }).unwrap_err();
    assert_eq!(error.time(), 3.0);
    assert!(error.process().unwrap().starts_with(STREAM), "{error}");
}

#[test]
fn a_bad_gap_time_or_group_is_misuse_at_the_callers_line() {
    type Make = fn() -> Arrivals;
    let cases: [(Make, &str); 7] = [
        (|| every(-1.0), "the arrivals `customers` drew a gap of -1"),
        (|| every(1.0).groups(Constant::new(1.5)), "drew a group of 1.5"),
        (|| every(1.0).groups(UniformInt::new(-1, -1)), "drew a group of -1"),
        (|| every(1.0).first_at(4.0), "at 4, which has already passed"),
        (|| every(1.0).until(f64::NAN), "`until` must be"),
        (|| Arrivals::times("a", ArrivalTimes::new([4.0])), "at 4, which has already passed"),
        (|| Arrivals::rates("a", RateTable::steps(1.0, [1.0])).first_at(9.0), "`first_at` is for"),
    ];
    for (arrivals, cause) in cases {
        let root = async {
            delay(5.0).await;
            arrivals().spawn(async || {});
        };
        let message = run(root).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(file!()), "{message}");
    }
}
