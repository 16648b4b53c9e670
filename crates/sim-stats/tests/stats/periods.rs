//! Figures by period.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;
use sim_stats::*;
use sim_sync::*;
use tracing_subscriber::prelude::*;

use super::workshop::workshop;
use super::{expect, expect_absent, json, thing};

fn in_hours() -> Simulation {
    Simulation::new().time_unit(TimeUnit::Hours)
}

/// A random ward with every measure that can be split. `keeps` has it keep their histories.
async fn ward(seed: u64, keeps: bool) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (beds, unit) = (Resource::new("beds", 4).target(1.0), Zone::new("unit").target(4.0));
    let (notes, load) = (BlockingQueue::bounded("notes", 3), Gauge::new("load"));
    let (sizes, seen) = (Tally::new("sizes"), Counter::new("seen"));
    if keeps {
        [beds.monitors(), unit.monitors(), load.monitors()].iter().for_each(Monitors::keep_history);
    }
    let clerk = notes.clone();
    spawn(async move {
        loop {
            clerk.recv().await;
            delay(0.45).await;
        }
    });
    for patient in 0..1_200 {
        delay(random.random_range(0.0..1.0)).await;
        let (work, since) = (random.random_range(0.0..3.5), now() - random.random_range(0.0..90.0));
        seen.increment();
        sizes.record(work - 1.0);
        load.set(work * 3_000.0);
        if patient % 50 == 7 {
            beds.set_capacity(random.random_range(2..7));
        }
        if patient == 700 {
            drop(beds.take_down());
        }
        let (beds, notes, visit) = (beds.clone(), notes.clone(), unit.enter());
        spawn(async move {
            match patient % 97 {
                3 => beds.serve(work).since(since).await,
                5 => _ = timeout(0.5, beds.serve(work)).await,
                7 => _ = beds.serve(work).balk_at(1).await,
                9 if patient > 400 => beds.serve(work).class("late").await,
                _ => beds.serve(work).await,
            }
            notes.send(()).await;
            drop(visit);
        });
    }
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, what: &str) {
    assert!(
        (actual - expected).abs() <= 1e-9 * expected.abs().max(1.0),
        "{what}: {actual} is not {expected}"
    );
}

/// Holds each thing's periods of one kind to its whole.
fn assert_periods_add_up(report: &Report, kind: Period) {
    use Number::*;
    for whole in report.things() {
        let is_part =
            |it: &Thing<'_>| it.name() == whole.name() && it.period().unwrap().kind == kind;
        let parts = Vec::from_iter(report.things_by_period().filter(is_part));
        let what = format!("{whole:?} by {kind:?}");
        for measure in whole.measures().chain([Measure::UnfinishedAge]) {
            let Some(all) = whole.summary(measure) else { continue };
            let each = Vec::from_iter(parts.iter().map(|it| it.summary(measure).unwrap()));
            let what = format!("{measure:?} of {what}");
            assert_close(each.iter().map(Summary::weight).sum(), all.weight(), &what);
            assert_close(each.iter().map(Summary::sum).sum(), all.sum(), &what);
            assert_eq!(each.iter().filter_map(Summary::max).reduce(f64::max), all.max(), "{what}");
            assert_eq!(each.iter().filter_map(Summary::min).reduce(f64::min), all.min(), "{what}");
        }
        let get = |thing: &Thing<'_>, number| thing.get(Output::Number(number));
        for number in [Abandoned, Balked, Unfinished, Preemptions, Downtime, Time, Total] {
            let sum = parts.iter().filter_map(|it| get(it, number)).sum();
            assert_close(sum, get(&whole, number).unwrap_or(0.0), &format!("{number:?} of {what}"));
        }
        let time_full = |it: &Thing<'_>| {
            let level = it.summary(Measure::Busy).or(it.summary(Measure::Length))?;
            Some(get(it, ShareFull)? * level.weight())
        };
        assert_close(
            parts.iter().filter_map(time_full).sum(),
            time_full(&whole).unwrap_or(0.0),
            &what,
        );
    }
}

#[test]
fn periods_add_up_to_the_whole_and_change_nothing_in_it() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(16);
    for seed in 0..18 {
        let kind = Period::ALL[seed as usize % 6];
        let unit = [TimeUnit::Hours, TimeUnit::Minutes, TimeUnit::Days][seed as usize / 6];
        let (day, hour) = (random.random_range(1..29), random.random_range(0..24));
        let warm_up = if seed % 4 == 0 { 0.0 } else { random.random_range(0.0..100.0) };
        let plain =
            Simulation::new().time_unit(unit).starts(format!("2027-02-{day:02} {hour:02}:20"));
        let plain = plain.warm_up(warm_up).until(random.random_range(300.0..700.0));
        let split = plain.clone().by(kind).by(Period::HourOfDay);
        let runs = |it: &Simulation| [it.run(ward(seed, false)), it.run(workshop(seed, false))];
        for (plain, split) in runs(&plain).into_iter().zip(runs(&split)) {
            let (plain, split) = (plain.unwrap(), split.unwrap());
            assert_periods_add_up(&split, kind);
            assert_periods_add_up(&split, Period::HourOfDay);
            plain
                .outputs()
                .for_each(|(name, value)| assert_eq!(split.get(&name), Some(value), "{name}"));
        }
    }
}

#[test]
fn each_period_has_what_the_history_puts_in_it() {
    let simulation = in_hours().starts("2027-01-06 05:00").warm_up(30.0).by(Period::HourOfWeek);
    let [report, kept] = [false, true].map(|keeps| simulation.run(ward(3, keeps)).unwrap());
    // The run starts on a Wednesday.
    let label = |time: f64| {
        let hour = (time.floor() as i64 + 2 * 24 + 5).rem_euclid(168) as usize;
        format!(
            "{} {:02}:00",
            ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][hour / 24],
            hour % 24
        )
    };
    let history = |name, measure| thing(&kept, name).history(measure).unwrap();
    let check = |name: &str, totals: BTreeMap<String, (f64, f64)>| {
        assert!(totals.len() > 150);
        for (label, (sum, weight)) in totals {
            let name = format!("{name}[{label}]");
            assert_close(report.get(&name).unwrap(), sum / weight, &name);
        }
    };
    let totals = |values: &mut dyn Iterator<Item = (f64, f64, f64)>| {
        values.fold(BTreeMap::<_, (f64, f64)>::new(), |mut totals, (time, value, weight)| {
            let total = totals.entry(label(time)).or_default();
            *total = (total.0 + value * weight, total.1 + weight);
            totals
        })
    };
    let waits = history("beds", Measure::Wait);
    check("beds.wait.mean", totals(&mut waits.iter().map(|it| (it.start, it.value, 1.0))));
    let stays = history("unit", Measure::Stay);
    let is_met = |it: &Entry| (it.start, f64::from(it.value <= 4.0), 1.0);
    check("unit.within_target", totals(&mut stays.iter().map(is_met)));
    for (name, measure) in
        [("beds", Measure::Busy), ("beds", Measure::Queue), ("load", Measure::Value)]
    {
        let mut pieces = history(name, measure).into_iter().flat_map(|it| {
            let hours = (it.start as u32..it.end.ceil() as u32).map(f64::from);
            hours.map(move |hour| (hour, it.value, it.end.min(hour + 1.0) - it.start.max(hour)))
        });
        check(&Output::Statistic(measure, Statistic::Mean).name(name), totals(&mut pieces));
    }
}

#[test]
fn a_wait_belongs_to_the_period_in_which_it_began() {
    let simulation = in_hours().starts("2027-01-31 22:00").until(26.0);
    let run = |period| {
        let report = simulation.clone().by(period).run(async {
            let desk = Resource::new("desk", 1).target(2.0);
            // These are served from 22:00 to 23:00, from 23:00 to 03:00, and from 03:00 on.
            let backdated = desk.serve(1.0).since(time_of("2026-12-25 22:00"));
            join(join(backdated, desk.serve(4.0)), join(desk.serve(99.0), desk.serve(1.0))).await;
        });
        report.unwrap()
    };
    let days = run(Period::Day);
    expect(&days, &[("desk.wait.mean[2027-01-31]", 3.0), ("desk.wait.count[2027-02-01]", 0.0)]);
    expect(
        &days,
        &[("desk.wait.mean[2026-12-25]", 37.0 * 24.0), ("desk.service.sum[2027-01-31]", 5.0)],
    );
    expect(
        &days,
        &[("desk.queue.mean[2027-01-31]", 2.5), ("desk.queue.mean[2027-02-01]", 27.0 / 24.0)],
    );
    expect(
        &days,
        &[("desk.unfinished[2027-01-31]", 1.0), ("desk.within_target[2027-01-31]", 1.0 / 3.0)],
    );
    expect_absent(
        &days,
        &["desk.queue.mean[2026-12-25]", "desk.wait.count[2026-12-26]", "desk.wait.mean[Sun]"],
    );
    expect(&run(Period::Weekday), &[("desk.wait.max[Sun]", 5.0), ("desk.wait.count[Fri]", 1.0)]);
    expect(
        &run(Period::HourOfDay),
        &[("desk.wait.count[22:00]", 3.0), ("desk.queue.mean[22:00]", 2.0)],
    );
    let labels = |period| Vec::from_iter(run(period).periods().map(|it| it.label.clone()));
    assert_eq!(labels(Period::Week), ["2026-12-21", "2027-01-25", "2027-02-01"]);
    assert_eq!(labels(Period::Month), ["2026-12-01", "2027-01-01", "2027-02-01"]);
}

#[test]
fn what_happens_on_the_hour_is_in_that_hour_in_any_unit() {
    for unit in [TimeUnit::Seconds, TimeUnit::Hours, TimeUnit::Days] {
        let simulation = Simulation::new().time_unit(unit).until("30d").by(Period::HourOfDay);
        let report = simulation.run(async {
            let (hour, strokes) = (Gauge::new("hour"), Counter::new("strokes"));
            for count in 0..720 {
                hour.set(f64::from(count % 24));
                strokes.increment();
                for _ in 0..6 {
                    delay(minutes(10.0)).await;
                }
            }
        });
        let report = report.unwrap();
        for hour in 0..24 {
            let get = |name: &str| report.get(&format!("{name}[{hour:02}:00]")).unwrap();
            assert_eq!(
                [get("hour.min"), get("hour.max"), get("strokes")],
                [hour, hour, 30].map(f64::from)
            );
        }
    }
}

#[test]
fn batches_and_the_layer_have_periods_too() {
    let simulation = in_hours().starts("2027-01-04").warm_up(20.0).until(520.0).by(Period::Weekday);
    let layer = StatsLayer::new();
    let observed = simulation.clone().observe(tracing_subscriber::registry().with(layer.clone()));
    let report = observed.run(ward(1, false)).unwrap();
    assert_eq!(json(&layer.take_reports().remove(0).unwrap()), json(&report));

    let batched = simulation.batches(2).run(ward(1, false)).unwrap();
    for name in ["beds.wait.count[Tue]", "unit.stay.sum[Sun]", "seen[Mon]"] {
        let sum = batched.batches().iter().map(|batch| batch.get(name).unwrap()).sum();
        assert_close(sum, report.get(name).unwrap(), name);
    }
}

#[test]
fn periods_that_cannot_be_named_are_refused_or_lumped() {
    let refusal = |simulation: Simulation| simulation.run(async {}).unwrap_err().to_string();
    assert!(refusal(Simulation::new().by(Period::Weekday)).contains("time_unit"));
    assert!(refusal(in_hours().by(Period::Month)).contains("starts"));
    assert!(refusal(in_hours().by(Period::Day).by(Period::Week)).contains("choose one"));
    assert!(refusal(in_hours().by(Period::Day).until(1e9)).contains("36600 days"));

    let report = in_hours().by(Period::Week).by(Period::Weekday).run(async {
        let ticks = Counter::new("ticks");
        ticks.increment();
        delay(1e300).await;
        ticks.add(2);
    });
    expect(&report.unwrap(), &[("ticks[week 1]", 1.0), ("ticks[later]", 2.0)]);
}
