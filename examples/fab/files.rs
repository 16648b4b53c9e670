//! The testbed's tab-separated files, as what the model needs. Times are in minutes.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use dwell::core::misuse;
use dwell::prelude::*;
use serde::Deserialize;

/// The wafers in every lot.
const WAFERS: f64 = 25.0;

pub(crate) struct Fab {
    pub(crate) groups: Vec<Group>,
    pub(crate) routes: Vec<Vec<Step>>,
    pub(crate) orders: Vec<Order>,
    /// The lots that are there at the start: each with its step.
    pub(crate) wip: Vec<(Order, usize)>,
    pub(crate) transport: Uniform,
    /// By the family that is set up.
    setups: HashMap<String, Vec<SetupRow>>,
}

pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) tools: usize,
    pub(crate) has_setups: bool,
    pub(crate) has_minimum_run: bool,
    pub(crate) has_ratio: bool,
    /// The times up and the times of repair.
    pub(crate) failures: Vec<(Dist, Dist)>,
    pub(crate) maintenance: Vec<Maintenance>,
}

pub(crate) struct Maintenance {
    pub(crate) name: String,
    pub(crate) due: Due,
    /// When the first is due, as a time or in lots.
    pub(crate) first: f64,
    pub(crate) time: Dist,
}

#[derive(Clone, Copy)]
pub(crate) enum Due {
    Every(f64),
    AfterLots(usize),
}

pub(crate) struct Step {
    /// It has none if it is only a wait.
    pub(crate) group: Option<usize>,
    /// The chance that a lot does it at all.
    pub(crate) chance: f64,
    pub(crate) time: Uniform,
    /// How soon the tool is free again, if lots or wafers follow each other through it.
    pub(crate) interval: Option<f64>,
    /// The time to load and unload, and how much of that the tool is held for.
    pub(crate) handling: f64,
    pub(crate) handling_on_tool: f64,
    /// The mean processing time from here to the end.
    pub(crate) work_left: f64,
    /// Few steps have any, and a large fab runs faster with small steps.
    pub(crate) rules: Rc<Rules>,
}

#[derive(Default, PartialEq)]
pub(crate) struct Rules {
    pub(crate) family: Option<String>,
    pub(crate) setup: Option<f64>,
    pub(crate) batch: Option<RangeInclusive<usize>>,
    /// A later step that must use the same tool.
    pub(crate) dedicates: Option<usize>,
    /// An earlier step dedicates a tool to it.
    pub(crate) is_dedicated: bool,
    /// A later step, and how soon after this one it should start.
    pub(crate) window: Option<(usize, f64)>,
    /// The chance of going back, and the step to go back to.
    pub(crate) rework: Option<(f64, usize)>,
}

#[derive(Clone)]
pub(crate) struct Order {
    pub(crate) name: String,
    pub(crate) route: usize,
    /// A smaller one goes first.
    pub(crate) priority: i32,
    pub(crate) start: f64,
    pub(crate) gap: f64,
    pub(crate) allowance: f64,
}

/// A blank is minutes or, for maintenance, wafers.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum Unit {
    Sec,
    Min,
    Hr,
    Day,
    #[default]
    Pieces,
}

impl Unit {
    fn of(self, amount: f64) -> f64 {
        match self {
            Self::Sec => seconds(amount),
            Self::Min | Self::Pieces => amount,
            Self::Hr => hours(amount),
            Self::Day => days(amount),
        }
    }
}

#[derive(Deserialize)]
struct ToolRow {
    stnfam: String,
    stngrp: String,
    stnfamloc: String,
    stnqty: usize,
    stncap: Option<usize>,
    rule: String,
    fwlrank: String,
    ltime: f64,
    ultime: f64,
}

#[derive(Deserialize)]
struct AttachRow {
    calname: String,
    resname: String,
    foa: f64,
    #[serde(default)]
    foaunits: Unit,
}

#[derive(Deserialize)]
struct DownRow {
    downcalname: String,
    mttf: f64,
    mttfunits: Unit,
    mttr: f64,
    mttrunits: Unit,
}

#[derive(Deserialize)]
struct PmRow {
    pmcalname: String,
    mtbpm: f64,
    mtbpmunits: Unit,
    mttr: f64,
    mttr2: f64,
    mttrunits: Unit,
}

#[derive(Clone, Deserialize)]
struct SetupRow {
    cursetup: Option<String>,
    newsetup: String,
    stime: f64,
    stunits: Unit,
}

#[derive(Deserialize)]
struct PartRow {
    part: String,
    routefile: String,
}

#[derive(Deserialize)]
struct StepRow {
    stnfam: String,
    ptime: f64,
    ptime2: f64,
    ptunits: Unit,
    ptper: String,
    part_interval: Option<f64>,
    batch_interval: Option<f64>,
    batchmn: Option<f64>,
    batchmx: Option<f64>,
    setup: Option<String>,
    stime: Option<f64>,
    step_percent: Option<f64>,
    rework: Option<f64>,
    rwkstep: Option<usize>,
    forstep: Option<usize>,
    step_cqt: Option<usize>,
    cqt: Option<f64>,
    #[serde(default)]
    cqtunits: Unit,
}

/// A stream of releases, or one lot that is there at the start.
#[derive(Deserialize)]
struct LotRow {
    lot: String,
    part: String,
    prior: i32,
    start: String,
    due: String,
    #[serde(default)]
    repeat: f64,
    #[serde(default)]
    curstep: usize,
}

#[derive(Deserialize)]
struct TransportRow {
    dtime: f64,
    dtime2: f64,
    dunits: Unit,
}

fn around(mean: f64, half_range: f64) -> Uniform {
    Uniform::new(mean - half_range, mean + half_range)
}

/// The testbed's dates are always month first, which a column of few dates cannot show by itself.
fn minute(date: &str) -> f64 {
    match DateTime::strptime("%m/%d/%y %H:%M:%S", date) {
        Ok(it) => {
            it.duration_since(DateTime::constant(2018, 1, 1, 0, 0, 0, 0)).as_secs_f64() / 60.0
        }
        Err(error) => misuse(format_args!("`{date}` is not MM/DD/YY hh:mm:ss: {error}")),
    }
}

/// The place of `name` among `names`, which `file` lists.
fn find<'a>(name: &str, mut names: impl Iterator<Item = &'a String>, file: &str) -> usize {
    names
        .position(|it| it == name)
        .unwrap_or_else(|| misuse(format_args!("{file} has no `{name}`")))
}

fn route(folder: &DataFolder, part: &PartRow, tools: &[&ToolRow], waits: &[&ToolRow]) -> Vec<Step> {
    let rows = folder.rows::<StepRow>(&part.routefile);
    let dedicated = HashSet::<usize>::from_iter(rows.iter().filter_map(|row| row.forstep));
    let no_rules = Rc::new(Rules::default());
    let step = |(at, row): (usize, &StepRow)| {
        let is_wait = waits.iter().any(|it| it.stnfam == row.stnfam);
        let group =
            (!is_wait).then(|| find(&row.stnfam, tools.iter().map(|it| &it.stnfam), "tool.txt.1l"));
        let (time, spread) = (row.ptunits.of(row.ptime), row.ptunits.of(row.ptime2));
        let (time, spread) = match row.part_interval {
            Some(gap) => (time + (WAFERS - 1.0) * gap, spread),
            None if row.ptper == "per_piece" => (WAFERS * time, WAFERS * spread),
            None => (time, spread),
        };
        let tool = group.map(|group| tools[group]);
        let handling = tool.map_or(0.0, |tool| tool.ltime + tool.ultime);
        let lots = |wafers: f64| (wafers / WAFERS).ceil() as usize;
        let batch = row.batchmn.zip(row.batchmx).map(|(least, most)| lots(least)..=lots(most));
        let chance = row.step_percent.unwrap_or(100.0) / 100.0;
        let rules = Rules {
            family: batch
                .as_ref()
                .map(|_| format!("{} step {}", part.part, at + 1))
                .or(row.setup.clone()),
            setup: row.stime,
            batch,
            dedicates: row.forstep.map(|step| step - 1),
            is_dedicated: dedicated.contains(&(at + 1)),
            window: row.step_cqt.zip(row.cqt).map(|(step, time)| (step - 1, row.cqtunits.of(time))),
            rework: row.rework.zip(row.rwkstep).map(|(percent, step)| (percent / 100.0, step - 1)),
        };
        Step {
            group,
            chance,
            time: around(time, spread),
            interval: row.part_interval.map(|gap| WAFERS * gap).or(row.batch_interval),
            handling,
            handling_on_tool: if tool.is_some_and(|it| it.stncap == Some(2)) {
                0.0
            } else {
                handling
            },
            rules: if rules == *no_rules { no_rules.clone() } else { rules.into() },
            work_left: chance * time,
        }
    };
    let mut steps = Vec::from_iter(rows.iter().enumerate().map(step));
    for at in (1..steps.len()).rev() {
        steps[at - 1].work_left += steps[at].work_left;
    }
    steps
}

fn group(folder: &DataFolder, tool: &ToolRow, has_setups: bool) -> Group {
    let (downs, pms) = (folder.rows::<DownRow>("downcal.txt"), folder.rows::<PmRow>("pmcal.txt"));
    let (mut failures, mut maintenance) = (Vec::new(), Vec::new());
    let attached = folder.rows::<AttachRow>("attach.txt");
    for row in
        attached.iter().filter(|row| row.resname == tool.stnfam || row.resname == tool.stngrp)
    {
        if let Some(down) = downs.iter().find(|down| down.downcalname == row.calname) {
            let exponential = |mean| Exponential::mean(mean).into();
            failures.push((
                exponential(down.mttfunits.of(down.mttf)),
                exponential(down.mttrunits.of(down.mttr)),
            ));
            continue;
        }
        let pm = &pms
            [find(&row.calname, pms.iter().map(|pm| &pm.pmcalname), "downcal.txt or pmcal.txt")];
        let (due, first) = match pm.mtbpmunits {
            Unit::Pieces => {
                (Due::AfterLots((pm.mtbpm / WAFERS).round() as usize), row.foa / WAFERS)
            }
            unit => (Due::Every(unit.of(pm.mtbpm)), row.foaunits.of(row.foa)),
        };
        let time = around(pm.mttrunits.of(pm.mttr), pm.mttrunits.of(pm.mttr2)).into();
        maintenance.push(Maintenance { name: row.calname.clone(), due, first, time });
    }
    Group {
        name: tool.stnfam.clone(),
        tools: tool.stnqty,
        has_setups,
        has_minimum_run: tool.rule == "rule_LSSU",
        has_ratio: tool.fwlrank.ends_with("rank_CR"),
        failures,
        maintenance,
    }
}

impl Fab {
    pub(crate) fn read(folder: &DataFolder) -> Self {
        let (all, parts) =
            (folder.rows::<ToolRow>("tool.txt.1l"), folder.rows::<PartRow>("part.txt"));
        let (waits, tools): (Vec<_>, Vec<_>) =
            all.iter().partition(|tool| tool.stnfamloc == "Delay");
        let routes = Vec::from_iter(parts.iter().map(|part| route(folder, part, &tools, &waits)));
        let mut setups = HashMap::<_, Vec<_>>::new();
        for row in folder.rows::<SetupRow>("setup.txt").iter() {
            setups.entry(row.newsetup.clone()).or_default().push(row.clone());
        }
        let mut has_setups = vec![false; tools.len()];
        for step in routes
            .iter()
            .flatten()
            .filter(|step| step.rules.family.is_some() && step.rules.batch.is_none())
        {
            step.group.inspect(|&group| has_setups[group] = true);
        }
        let order = |row: &LotRow| Order {
            name: row.lot.clone(),
            route: find(&row.part, parts.iter().map(|part| &part.part), "part.txt"),
            priority: -row.prior,
            start: minute(&row.start),
            gap: row.repeat,
            allowance: minute(&row.due) - minute(&row.start),
        };
        let orders = Vec::from_iter(folder.rows::<LotRow>("order.txt").iter().map(order));
        let present = |row: &LotRow| (order(row), row.curstep.saturating_sub(1));
        let transport = match &*folder.rows::<TransportRow>("fromto.txt") {
            [it] => around(it.dunits.of(it.dtime), it.dunits.of(it.dtime2)),
            _ => misuse("fromto.txt must have one row"),
        };
        Self {
            groups: tools
                .iter()
                .zip(has_setups)
                .map(|(tool, has)| group(folder, tool, has))
                .collect(),
            wip: folder.rows::<LotRow>("WIP.txt").iter().map(present).collect(),
            setups,
            routes,
            orders,
            transport,
        }
    }

    pub(crate) fn setup_time(&self, from: Option<&str>, to: &str) -> f64 {
        let rows = self.setups.get(to).map_or(&[][..], Vec::as_slice);
        let row = |from| rows.iter().find(|it| it.cursetup.as_deref() == from);
        row(from).or_else(|| row(None)).map_or(0.0, |row| row.stunits.of(row.stime))
    }
}
