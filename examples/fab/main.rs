//! A wafer fab, from files in the format of the SMT2020 testbed (Kopp, Hassoun, Kalir and Mönch, 2020).
//!
//! The fab in `data/fab` is small and made up. For one of the testbed's, try
//! `--set data=FOLDER --set days=730 --show "*.wait.sum" --top 10`.

mod files;

use std::process::ExitCode;
use std::rc::Rc;

use dwell::prelude::*;
use dwell::sync::Seize;
use files::{Due, Fab, Group, Order, Step};
use serde::{Deserialize, Serialize};

/// How many lots a tool with a minimum run would rather process after a setup.
const MINIMUM_RUN: u64 = 7;

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    data: DataFolder,
    days: f64,
    /// Whether every tool's last key is the critical ratio, whatever the files say.
    critical_ratio: bool,
    /// Whether the first maintenance of a group's tools is spread out.
    stagger: bool,
}

/// What a tool needs to know of a lot for its critical ratio.
struct Urgency {
    due: f64,
    work_left: f64,
}

fn tools(group: &Group, fab: &Rc<Fab>, params: &Params) -> Pool<usize> {
    let random =
        |what: &str, dist: &Dist| Random::new(format!("{} {what}", group.name), dist.clone());
    let mut tools = Pool::new(&group.name, 0..group.tools);
    for (up, repair) in &group.failures {
        let failures = Breakdowns::by_clock(random("up", up), random("repair", repair));
        tools = tools.breakdowns(failures.named("failure"));
    }
    for plan in &group.maintenance {
        let (time, gap) = (random(&plan.name, &plan.time), plan.first / group.tools as f64);
        let due = match plan.due {
            Due::Every(period) => Breakdowns::every(period, time),
            Due::AfterLots(lots) => Breakdowns::by_count(lots, time),
        };
        let due = if params.stagger {
            due.first_at(gap).staggered(gap)
        } else {
            due.first_at(plan.first)
        };
        tools = tools.breakdowns(due.after_job().named("maintenance"));
    }
    let Group { has_ratio, has_setups, has_minimum_run, .. } = *group;
    if !has_ratio && !has_setups {
        return tools;
    }
    let fab = fab.clone();
    tools.setups(move |from, to| fab.setup_time(from, to)).rank(move |lot, tool| {
        let needs_setup = has_setups && tool.needs_setup(lot);
        let breaks_run = has_minimum_run && needs_setup && tool.run_length() < MINIMUM_RUN;
        let ratio = lot.tag::<Urgency>().map(|it| (it.due - now()) / it.work_left);
        (breaks_run, lot.priority, needs_setup, ratio)
    })
}

/// What every lot shares.
struct Floor {
    fab: Rc<Fab>,
    groups: Vec<Pool<usize>>,
    wip: Zone,
    missed_windows: Tally,
}

/// Asks for any tool of a step's group, or `only` for that one.
fn request<'a>(
    tools: &'a Pool<usize>,
    step: &Step,
    priority: i32,
    due: Option<f64>,
    only: Option<usize>,
) -> Seize<'a, Member<usize>> {
    let mut request = tools.seize().priority(priority);
    if let Some(due) = due {
        request = request.tag(Urgency { due, work_left: step.work_left });
    }
    if let Some(only) = only {
        request = request.matching(move |&tool| tool == only);
    }
    if let Some(family) = &step.rules.family {
        request = request.family(family);
    }
    if let Some(time) = step.rules.setup {
        request = request.setup(time);
    }
    if let Some(sizes) = step.rules.batch.clone() {
        request = request.batch(sizes);
    }
    request
}

async fn lot(floor: &Floor, order: &Order, mut at: usize, due: f64) {
    let (fab, _in_fab) = (&*floor.fab, floor.wip.enter());
    let (route, random) = (&fab.routes[order.route], Stream::named("lots"));
    let (mut dedicated, mut reworked, mut windows) = (Vec::new(), Vec::new(), Vec::new());
    // The time off a tool that the lot has yet to spend.
    let mut off_tool = 0.0;
    while let Some(step) = route.get(at) {
        let here = at;
        at += 1;
        if random.uniform() >= step.chance {
            continue;
        }
        let time = random.draw(&step.time);
        let Some(group) = step.group else {
            off_tool += time;
            continue;
        };
        delay(off_tool + random.draw(&fab.transport)).await;
        let only =
            step.rules.is_dedicated.then(|| dedicated.iter().rfind(|(step, _)| *step == here));
        let only = only.flatten().map(|&(_, tool)| tool);
        let due = fab.groups[group].has_ratio.then_some(due);
        let tool = request(&floor.groups[group], step, order.priority, due, only).await;
        dedicated.extend(step.rules.dedicates.map(|later| (later, *tool)));
        for (_, limit) in windows.extract_if(.., |&mut (step, _)| step <= here) {
            floor.missed_windows.record(f64::from(now() > limit));
        }
        let on_tool = step.interval.unwrap_or(time) + step.handling_on_tool;
        tool.work(on_tool).await;
        drop(tool);
        off_tool = (time + step.handling - on_tool).max(0.0);
        windows.extend(step.rules.window.map(|(later, length)| (later, now() + off_tool + length)));
        if let Some((chance, back_to)) = step.rules.rework
            && !reworked.contains(&here)
            && random.uniform() < chance
        {
            reworked.push(here);
            at = back_to;
        }
    }
    delay(off_tool).await;
}

async fn model(params: Params) {
    let mut fab = Fab::read(&params.data);
    fab.groups.iter_mut().for_each(|group| group.has_ratio |= params.critical_ratio);
    let fab = Rc::new(fab);
    let groups = fab.groups.iter().map(|group| tools(group, &fab, &params)).collect();
    let (wip, missed_windows) = (Zone::new("wip"), Tally::new("missed_windows"));
    let floor = Rc::new(Floor { fab: fab.clone(), groups, wip, missed_windows });
    for (order, step) in fab.wip.clone() {
        let floor = floor.clone();
        spawn(async move { lot(&floor, &order, step, order.start + order.allowance).await });
    }
    for order in fab.orders.clone() {
        let floor = floor.clone();
        let [in_days, on_time] =
            ["days", "on_time"].map(|it| Tally::new(format!("{it}.{}", order.name)));
        let releases = Arrivals::gaps(&order.name, Constant::new(order.gap)).first_at(order.start);
        releases.spawn(async move || {
            let released = now();
            lot(&floor, &order, 0, released + order.allowance).await;
            in_days.record((now() - released) / days(1.0));
            on_time.record(f64::from(now() <= released + order.allowance));
        });
    }
}

fn main() -> ExitCode {
    let data = DataFolder::new(concat!(env!("CARGO_MANIFEST_DIR"), "/data/fab"));
    let minutes = |params: &Params| params.days * 24.0 * 60.0;
    Study::new(model, Params { data, days: 60.0, critical_ratio: false, stagger: true })
        .simulation(move |params| {
            Simulation::new().time_unit(TimeUnit::Minutes).until(minutes(params))
        })
        .main()
}
