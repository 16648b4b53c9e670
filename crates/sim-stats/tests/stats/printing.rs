//! The printed report.

use sim_core::*;
use sim_stats::*;
use sim_sync::*;

use crate::workshop::workshop;
use crate::{between, run, until};

#[test]
fn it_leads_with_queues_waits_and_utilization() {
    let settings = Settings { time_unit: Some(TimeUnit::Minutes), ..until(20.0) };
    let report = run(settings, async {
        let desk = Resource::new("desk", 1);
        Counter::new("calls").add(12_345);
        join_all([5.0, 30.0, 1.0].map(|time| desk.serve(time).into_future())).await;
    });
    let text = "\
Measured from 0 to 20 minutes (seed 0, replication 1)

Waiting  mean queue  max  waits  mean wait  p50  p90  p95  max
desk          1.250    2      2      2.500    0    5    5    5

Resources  utilization  mean busy  capacity  mean service
desk            100.0%          1         1             5

Outcomes  unfinished
desk               1

Counters  count
calls     12345";
    assert_eq!(report.to_string(), text);
}

#[test]
fn a_deadlock_in_a_busy_run_is_its_first_line() {
    for statistics in [true, false] {
        let report = run(Settings { statistics, ..until(10.0) }, async {
            let (x, y) = (Resource::new("x", 1), Resource::new("y", 1));
            for (first, second) in [(x.clone(), y.clone()), (y, x)] {
                spawn(async move {
                    let _first = first.seize().await;
                    delay(1.0).await;
                    let _second = second.seize().await;
                });
            }
            delay(99.0).await;
        });
        assert!(report.to_string().starts_with("deadlock"), "{report}");
    }
}

#[test]
fn odd_names_and_extreme_numbers_keep_each_row_on_one_line() {
    let report = run(between(1.0, 300.0), async {
        spawn(workshop(1, false));
        delay(2.0).await;
        for name in ["long".repeat(60), "a\nb\u{1b}[2J\u{202e}".into(), "候诊室".into(), "".into()]
        {
            let tally = Tally::new(name);
            [-1.234e-200, -9_999_999_999.0, -1.234e100].into_iter().for_each(|x| tally.record(x));
        }
        let wide = Tally::new("wide");
        [-9_999_999_999.0; 2].into_iter().for_each(|value| wide.record(value));
    });
    let text = report.to_string();
    let long = text.lines().find(|line| line.starts_with(&"long".repeat(60))).unwrap();
    assert!(long.contains("-1.23e100") && long.ends_with(" 3"), "{text}");
    assert!(
        text.lines().all(|it| it == long || textwrap::core::display_width(it) <= 120),
        "{text}"
    );
    assert!(text.contains(r"a\nb\u{1b}[2J\u{202e}"), "{text}");
    let width = |start| {
        text.lines().find(|line| line.starts_with(start)).map(textwrap::core::display_width)
    };
    assert_eq!(width("候诊室"), width("sizes"), "{text}");
}

#[test]
fn a_large_model_gets_one_screen_with_the_most_waiting_first() {
    let report = run(until(1e3), async {
        for at in 1..=100 {
            let tools = Pool::numbered(format!("a tool group with a long name {at}"), 10);
            let down = tools.member(0).take_down();
            spawn(async move {
                let _down = down;
                join_all((0..10).map(|_| tools.serve(f64::from(at)).into_future())).await;
                delay(1e4).await;
            });
        }
    });
    let text = report.to_string();
    assert!(text.lines().count() <= 60, "{text}");
    let first_row = |title| {
        let row = text.lines().skip_while(|line| !line.starts_with(title)).nth(1).unwrap();
        Vec::from_iter(row.split_whitespace().skip(7))
    };
    // One of ten jobs waits 100 for the nine tools that are up, which then have 1,000 of work.
    assert_eq!(first_row("Waiting")[..2], ["100", "0.1000"]);
    assert_eq!(first_row("Resources")[..5], ["100", "11.1%", "1", "10", "9"]);
    assert_eq!(format!("{report:#}").matches("long name 1 ").count(), 4);
}

#[test]
fn nearly_all_does_not_print_as_all() {
    let report = run(until(1e5), async { Resource::new("desk", 1).serve(99_999.0).await });
    assert!(report.to_string().contains(">99.9%"), "{report}");
}

#[test]
fn nearly_none_and_nearly_all_do_not_read_as_none_and_all() {
    for (busy, shown) in [(1.0, " <0.1% "), (9_999.0, " >99.9% ")] {
        let report = run(until(10_000.0), async { Resource::new("desk", 1).serve(busy).await });
        assert!(report.to_string().contains(shown), "{report}");
    }
}

#[test]
fn only_a_line_that_nobody_came_to_has_no_row() {
    let report = run(until(5.0), async {
        let belt = BlockingQueue::<()>::bounded("belt", 1);
        belt.recv().await;
    });
    let text = report.to_string();
    assert!(text.contains("belt.receivers") && !text.contains("belt.senders"), "{text}");
}
