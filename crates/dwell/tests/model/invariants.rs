//! Seeded random workshops with breakdowns, shifts, pauses, requests to several and comparators,
//! held to what must be true of any. Set `DWELL_SEEDS` to run more.
//!
//! Times are whole minutes, so that many events coincide.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use dwell::prelude::*;

const JOBS: u64 = 40;
const NAMES: [&str; 3] = ["a", "b", "c"];
const END: f64 = 400.0;

/// One way to run the workshop of a seed.
#[derive(Clone, Copy)]
struct Variant {
    seed: u64,
    /// The model's unit, in minutes.
    unit: f64,
    making_order: [usize; 3],
    /// Jobs that could use `serve` use `seize` and `delay`.
    seizes: bool,
    /// Shifts may pre-empt, after which a claim and a service go back to different places.
    preempts: bool,
}

/// What happened, in no unit.
#[derive(Debug, PartialEq)]
struct History {
    /// Each job that ended, and the minute at which it did.
    ends: Vec<(u64, i64)>,
    counts: Vec<(String, f64)>,
}

/// The choices of one resource or job, which do not depend on when they are made.
struct Dice(Stream, f64);

impl Dice {
    fn below(&self, count: usize) -> usize {
        (self.0.uniform() * count as f64) as usize
    }

    fn minutes(&self, least: usize, most: usize) -> f64 {
        (least + self.below(most - least + 1)) as f64 / self.1
    }
}

fn resource(name: &str, dice: &Dice, preempts: bool) -> Resource {
    let slack = |it: &Waiting| it.priority - (it.units as i32);
    let discipline = match dice.below(7) {
        0 => Discipline::FirstFit,
        1 => Discipline::FirstCome,
        2 => Discipline::LastCome,
        3 => Discipline::Random,
        4 => Discipline::by(move |a, b| slack(a).cmp(&slack(b))),
        5 => Discipline::by_key(slack),
        _ => Discipline::Priority,
    };
    let rules = if preempts { &[Preempt::Resume, Preempt::Restart][..] } else { &[] };
    let mut resource = Resource::new(name, 2).discipline(discipline).target(dice.minutes(1, 9));
    if dice.below(3) > 0 {
        let shifts =
            Shifts::new([2, 1, 3, 0].map(|capacity| (dice.minutes(6, 24), capacity))).repeat();
        resource = resource
            .shifts(rules.get(dice.below(3)).map_or(shifts.clone(), |&it| shifts.preempt(it)));
    }
    for _ in 0..dice.below(3) {
        let kind = [Breakdowns::by_clock, Breakdowns::by_busy_time][dice.below(2)];
        let breakdowns = kind(dice.minutes(12, 30), dice.minutes(1, 6));
        resource =
            resource.breakdowns(if dice.below(3) == 0 { breakdowns.restart() } else { breakdowns });
    }
    resource
}

/// Makes one request, and counts it as often as it has an outcome.
async fn job(resources: &[Resource], dice: &Dice, seizes: bool, made: &Cell<usize>) {
    let (first, work) = (dice.below(3), dice.minutes(1, 9));
    let (units, priority) = (1 + dice.below(2), dice.below(3) as i32 - 1);
    let request = |at: usize| resources[at % 3].seize().units(units).priority(priority);
    let service = resources[first].serve(work).units(units).priority(priority);
    let (kind, patience) = (dice.below(9), dice.minutes(0, 30));
    made.update(|made| made + if kind == 0 { 2 } else { 1 });
    let _claims = match kind {
        0 => timeout(patience, seize_all([first, first + 1].map(request))).await.ok(),
        1 => {
            let rule = [Choose::InOrder, Choose::LeastBusy, Choose::Random][dice.below(3)];
            let any = seize_any(rule, [first, first + 1, first + 2].map(request));
            timeout(patience, any).await.ok().map(|won| vec![won.1])
        }
        2 => request(first).balk_at(1).await.ok().map(|claim| vec![claim]),
        3 => resources[first].try_seize().map(|claim| vec![claim]),
        4 => return timeout(patience, service.preemptible(Preempt::Restart)).await.unwrap_or(()),
        5 => {
            let mut lease = request(first).preemptible().await;
            while lease.during(delay(work)).await.is_err() {
                lease = lease.renew().await;
            }
            return;
        }
        _ if seizes => Some(vec![request(first).await]),
        _ => return service.await,
    };
    delay(work).await;
}

fn run(variant: Variant) -> History {
    let Variant { seed, unit, making_order, seizes, preempts } = variant;
    let (ends, made) = (Rc::new(RefCell::new(Vec::new())), Rc::new(Cell::new(0)));
    let dice = |name: String| Dice(Stream::named(name), unit);
    let model = async {
        let mut resources = making_order
            .map(|at| (at, resource(NAMES[at], &dice(format!("resource {at}")), preempts)));
        resources.sort_by_key(|it| it.0);
        let resources = resources.map(|it| it.1);
        resources.iter().for_each(|it| it.monitors().keep_history());
        let start_job = |number| {
            let (dice, resources, ends, made) =
                (dice(format!("job {number}")), resources.clone(), ends.clone(), made.clone());
            Spawner::new().after(dice.minutes(0, 120)).spawn(async move {
                job(&resources, &dice, seizes, &made).await;
                ends.borrow_mut().push((number, (now() * unit).round() as i64));
            })
        };
        let jobs: Vec<_> = (0..JOBS).map(start_job).collect();
        let dice = dice("meddling".to_owned());
        for _ in 0..30 {
            delay(dice.minutes(1, 6)).await;
            let (job, lag) = (jobs[dice.below(jobs.len())].id(), dice.minutes(1, 9));
            if dice.below(4) == 0 {
                let down = resources[dice.below(3)].take_down();
                schedule(lag, move || drop(down));
            } else {
                job.pause();
                schedule(lag, move || job.resume());
            }
        }
        delay_until(END / unit).await;
        resources.iter().for_each(check_never_down_and_working);
    };
    let report = Simulation::new().seed(seed).until(END / unit).run(model);
    let report = report.unwrap_or_else(|error| panic!("seed {seed}: {error}"));

    let names = [
        "wait.count",
        "abandoned",
        "balked",
        "unfinished",
        "service.count",
        "preemptions",
        "within_target",
    ];
    let names = NAMES.iter().flat_map(|thing| names.map(|name| format!("{thing}.{name}")));
    let counts: Vec<_> =
        names.map(|name| (name.clone(), report.get(&name).unwrap_or(0.0))).collect();
    let outcomes: f64 = counts.chunks(7).flat_map(|thing| &thing[..4]).map(|it| it.1).sum();
    assert_eq!(outcomes, made.get() as f64, "seed {seed}: {counts:?}");
    assert!(counts.chunks(7).all(|thing| thing[4].1 <= thing[0].1), "seed {seed}: {counts:?}");
    History { ends: ends.take(), counts }
}

/// A resource that is down has no capacity. So has a closed one, which may still finish its work.
fn check_never_down_and_working(resource: &Resource) {
    let history = |measure| resource.monitor(measure).history();
    let (capacities, busy) = (history(Measure::Capacity), history(Measure::Busy));
    let mut idle_without_capacity = 0.0;
    for closed in capacities.iter().filter(|it| it.value == 0.0) {
        let overlap =
            |start: f64, end: f64| (end.min(closed.end) - start.max(closed.start)).max(0.0);
        idle_without_capacity += busy
            .iter()
            .filter(|it| it.value == 0.0)
            .map(|it| overlap(it.start, it.end))
            .sum::<f64>();
    }
    let downtime = resource.stats().number(Number::Downtime).unwrap_or(0.0);
    assert!(downtime <= idle_without_capacity + 1e-9, "{resource:?} worked while it was down");
}

#[test]
fn a_workshop_is_the_same_in_any_unit_order_of_making_and_way_of_serving() {
    let seeds = std::env::var("DWELL_SEEDS").map_or(100, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let base =
            Variant { seed, unit: 1.0, making_order: [0, 1, 2], seizes: false, preempts: true };
        let history = run(base);
        assert_eq!(history, run(Variant { unit: 60.0, ..base }), "seed {seed} in hours");
        assert_eq!(
            history,
            run(Variant { making_order: [2, 0, 1], ..base }),
            "seed {seed} reordered"
        );
        let base = Variant { preempts: false, ..base };
        assert_eq!(run(base), run(Variant { seizes: true, ..base }), "seed {seed} with claims");
    }
}
