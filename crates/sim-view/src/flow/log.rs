//! Notes each process's route and each place's levels, step by step.

use hashbrown::HashMap;
use sim_core::spans::{Level, Message, Outcome, Shape, Site};

use super::movement::Movement;
use crate::step::{Listener, PrimitiveState, ProcessRef, Step, StepKind};

/// The most steps that are followed after the warm-up, and the most of it that are remembered.
const MOST_STEPS: usize = if cfg!(test) { 100 } else { 1_000_000 };
/// The most changes of level that are kept for the replay to choose from.
const MOST_CHANGES: usize = 200_000;
/// The most sorts of process that get a node of their own.
const MOST_SORTS: usize = 8;

/// A step on a process's route. Each number is a place's index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Act {
    Visit(usize),
    /// The process adds an item to the place.
    Put(usize),
    Take(usize),
    /// The process takes another out of a queue.
    Call,
    GiveUp,
    Finish,
}

pub(super) struct Mark {
    pub(super) time: f64,
    pub(super) process: u64,
    pub(super) sort: usize,
    /// `None` for a wait that does not count as a visit, as when another line served the request.
    pub(super) act: Option<Act>,
}

/// A place's levels from some time on.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub(super) time: f64,
    pub(super) place: usize,
    pub(super) present: u64,
    pub(super) busy: u64,
    pub(super) capacity: Option<f64>,
}

/// A place that routes go through.
pub(super) struct Stop {
    pub(super) place: PrimitiveState,
    /// It is a zone that encloses other places, and so is not itself a step on a route.
    pub(super) is_enclosing: bool,
    pub(super) now: Change,
    /// The waits or stays that have ended, and their sum.
    pub(super) ended: u64,
    pub(super) time: f64,
    pub(super) gave_up: u64,
}

#[derive(Default)]
struct Traveller {
    sort: usize,
    zones: Vec<usize>,
    /// The places that it waits at, each with its mark and whether it repeats another wait.
    waits: Vec<(usize, usize, bool)>,
    /// The mark of the item that it put somewhere, if it has done nothing since.
    last_put: Option<usize>,
    /// It calls others out of their queues, so its own waits for a signal are no route.
    is_dispatcher: bool,
}

#[derive(Default)]
pub(super) struct Log {
    steps: usize,
    /// The stretch that is counted, and the first mark in it.
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) first_mark: usize,
    /// The number of the first process whose whole route is remembered, and of the next to start.
    pub(super) first_whole: u64,
    next_process: u64,
    is_warming_up: bool,
    warm_up: f64,
    /// Whether it may pass over the waits and claims in the middle of a long warm-up.
    pub(super) may_skip: bool,
    /// The time up to which it is doing that, and whether it has.
    skips_to: Option<f64>,
    pub(super) has_skipped: bool,
    pub(super) is_whole: bool,
    pub(super) sorts: Vec<String>,
    /// By index. Those that routes do not go through are `None`.
    pub(super) stops: Vec<Option<Stop>>,
    travellers: HashMap<u64, Traveller>,
    pub(super) marks: Vec<Mark>,
    pub(super) changes: Vec<Change>,
    /// The time of the first change that was dropped, past `MOST_CHANGES`.
    pub(super) changes_end: Option<f64>,
    pub(super) movement: Movement,
}

impl Log {
    /// The index of a place, if routes go through it.
    fn stop(&mut self, place: &PrimitiveState) -> Option<usize> {
        let index = place.index?;
        let is_stop = match place.shape? {
            Shape::Resource | Shape::Store | Shape::Zone | Shape::State => true,
            // Those who wait to send or take are shown by the items that they move.
            Shape::Line => matches!(place.parent_shape, None | Some(Shape::Stock | Shape::Zone)),
            _ => false,
        };
        if !is_stop {
            return None;
        }
        self.stops.resize_with(self.stops.len().max(index + 1), || None);
        self.stops[index].get_or_insert_with(|| Stop {
            place: place.clone(),
            is_enclosing: false,
            now: Change { place: index, ..Change::default() },
            ended: 0,
            time: 0.0,
            gave_up: 0,
        });
        Some(index)
    }

    fn mark(&mut self, time: f64, process: &ProcessRef, act: Act) -> &mut Traveller {
        let Self { sorts, travellers, stops, marks, .. } = self;
        let traveller = travellers.entry(process.number).or_insert_with(|| {
            // `truck 1` and `truck 2` are of one sort.
            let name = process
                .name
                .trim_end_matches(|it: char| it.is_ascii_digit() || " #_-".contains(it));
            let name = if name.is_empty() { "processes" } else { name };
            let known = sorts.iter().position(|sort| sort == name);
            let sort = known.unwrap_or(sorts.len().min(MOST_SORTS));
            if sort == sorts.len() {
                sorts.push(if sort < MOST_SORTS { name } else { "other processes" }.to_owned());
            }
            Traveller { sort, ..Traveller::default() }
        });
        if let Act::Visit(_) | Act::Put(_) | Act::Take(_) = act {
            for zone in traveller.zones.drain(..) {
                stops[zone].iter_mut().for_each(|stop| stop.is_enclosing = true);
            }
        }
        marks.push(Mark { time, process: process.number, sort: traveller.sort, act: Some(act) });
        traveller
    }

    /// Whether the process that added the item has done nothing since, as with `join`. The item
    /// then stands for that process, and its `Put` becomes a `Visit`.
    fn was_joined(&mut self, step: &Step<'_>, at: usize) -> bool {
        let owner = step.opener.and_then(|number| self.travellers.get_mut(&number));
        let Some(mark) = owner.and_then(|owner| owner.last_put) else { return false };
        let mark = &mut self.marks[mark];
        let is_joined = mark.act == Some(Act::Put(at))
            && matches!(step.kind, StepKind::Close { since, .. } if since == mark.time);
        if is_joined {
            mark.act = Some(Act::Visit(at));
        }
        is_joined
    }

    fn route(&mut self, step: &Step<'_>, process: &ProcessRef, place: &PrimitiveState, at: usize) {
        let (time, next, is_zone) = (step.time, self.marks.len(), place.is_zone());
        let is_dispatcher = self.travellers.get(&process.number).is_some_and(|it| it.is_dispatcher);
        match step.kind {
            _ if is_dispatcher && matches!(place.shape, Some(Shape::Line | Shape::State)) => {}
            StepKind::Open(Site::Wait) => {
                self.mark(time, process, Act::Visit(at)).waits.push((at, next, step.is_repeat))
            }
            StepKind::Open(Site::Stay) if is_zone => {
                self.mark(time, process, Act::Visit(at)).zones.push(at)
            }
            StepKind::Open(Site::Stay) => {
                self.mark(time, process, Act::Put(at)).last_put = Some(next)
            }
            StepKind::AtOnce(outcome) => {
                self.mark(time, process, Act::Visit(at));
                if outcome == Outcome::Balked {
                    self.mark(time, process, Act::GiveUp);
                }
            }
            StepKind::Close { span: Site::Stay, outcome, .. } if !is_zone => {
                match (outcome, self.was_joined(step, at)) {
                    (Outcome::Done, true) => {
                        self.mark(time, process, Act::Call).is_dispatcher = true
                    }
                    (Outcome::Done, false) => _ = self.mark(time, process, Act::Take(at)),
                    (Outcome::Abandoned, true) => _ = self.mark(time, process, Act::GiveUp),
                    _ => {}
                }
            }
            StepKind::Close { span: Site::Wait | Site::Stay, outcome, .. } => {
                let Some(traveller) = self.travellers.get_mut(&process.number) else { return };
                traveller.zones.retain(|&zone| zone != at);
                let wait = traveller.waits.iter().position(|wait| wait.0 == at);
                match (wait.map(|it| traveller.waits.swap_remove(it)), outcome) {
                    (Some((_, mark, _)), Outcome::Diverted | Outcome::Resumed) => {
                        self.marks[mark].act = None
                    }
                    (Some((_, mark, _)), Outcome::Abandoned) if step.is_repeat => {
                        self.marks[mark].act = None
                    }
                    (Some(_), Outcome::Abandoned) => _ = self.mark(time, process, Act::GiveUp),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn count(&mut self, step: &Step<'_>, place: &PrimitiveState, at: usize) {
        let Some(stop) = &mut self.stops[at] else { return };
        match step.kind {
            StepKind::AtOnce(Outcome::Done) => stop.ended += 1,
            StepKind::Close { span: Site::Wait | Site::Stay, outcome: Outcome::Done, since } => {
                (stop.ended, stop.time) = (stop.ended + 1, stop.time + step.time - since);
            }
            StepKind::Close { span: Site::Claim, .. } => {}
            _ if step.is_repeat => {}
            StepKind::AtOnce(_) | StepKind::Close { outcome: Outcome::Abandoned, .. } => {
                stop.gave_up += 1
            }
            _ => {}
        }
        let &PrimitiveState { present, busy, capacity, .. } = place;
        stop.now = Change { time: step.time, place: at, present, busy, capacity };
        if let StepKind::AtOnce(_) | StepKind::Level(Level::Down, _) = step.kind {
            return;
        }
        // Of successive changes to a place in one instant, only the last is kept.
        self.changes.pop_if(|last| (last.time, last.place) == (step.time, at));
        if self.changes.len() < MOST_CHANGES {
            self.changes.push(stop.now);
        } else {
            self.changes_end.get_or_insert(step.time);
        }
    }

    /// Drops the routes so far, so that a long warm-up takes no more memory than a short one.
    fn forget(&mut self, time: f64) {
        self.marks.clear();
        self.travellers.values_mut().for_each(|it| (it.waits, it.last_put) = Default::default());
        self.first_whole = self.next_process;
        self.restart(time);
    }

    /// Starts the counts and the replay afresh.
    fn restart(&mut self, time: f64) {
        (self.steps, self.from, self.first_mark) = (0, time, self.marks.len());
        self.changes.clear();
        self.changes_end = None;
        for stop in self.stops.iter_mut().flatten() {
            (stop.ended, stop.time, stop.gave_up) = (0, 0.0, 0);
            self.changes.push(Change { time, ..stop.now });
        }
    }
}

impl Listener for Log {
    fn on_step(&mut self, step: &Step<'_>) {
        if self.has_enough() {
            return;
        }
        if self.skips_to.take_if(|time| step.time >= *time).is_some() {
            self.forget(step.time);
        } else if self.steps >= MOST_STEPS {
            self.forget(step.time);
            // It looks again when as much time is left as has been followed.
            if self.may_skip && !self.has_skipped && 3.0 * step.time < self.warm_up {
                (self.skips_to, self.has_skipped) = (Some(self.warm_up - step.time), true);
            }
        }
        (self.steps, self.to) = (self.steps + 1, step.time);
        if let Some(process) = step.process
            && !matches!(step.kind, StepKind::Close { outcome: Outcome::Abandoned, .. })
            && let Some(traveller) = self.travellers.get_mut(&process.number)
        {
            traveller.last_put = None;
        }
        match (step.kind, step.process, step.primitive) {
            (StepKind::Begin { warm_up, .. }, ..) => {
                (self.warm_up, self.is_warming_up) = (warm_up, warm_up > 0.0);
            }
            (StepKind::Open(Site::Process), Some(process), _) => {
                self.next_process = process.number + 1
            }
            (StepKind::WarmUp, ..) => {
                self.is_warming_up = false;
                self.restart(step.time);
            }
            (StepKind::End, ..) => {
                self.is_whole = true;
                let open = self.travellers.values().flat_map(|it| &it.waits);
                open.filter(|it| it.2).for_each(|it| self.marks[it.1].act = None);
            }
            (StepKind::Close { span: Site::Process, .. }, Some(process), _)
                if self.travellers.contains_key(&process.number) =>
            {
                self.mark(step.time, process, Act::Finish);
                self.travellers.remove(&process.number);
            }
            (_, process, Some(place)) => {
                let Some(at) = self.stop(place) else { return };
                self.count(step, place, at);
                process.iter().for_each(|process| self.route(step, process, place, at));
            }
            _ => {}
        }
    }

    fn on_movement(&mut self, message: &Message<'_>) {
        // It counts as a step, so that a run that only moves things is not followed for ever.
        (self.steps, self.to) = (self.steps + usize::from(!self.is_warming_up), message.time);
        self.movement.add(message, self.is_warming_up);
    }

    fn wants(&self, site: Site) -> bool {
        match site {
            // After the warm-up these tell how far the run has come.
            Site::Delay | Site::Observation => !self.is_warming_up,
            Site::Wait | Site::Claim | Site::Request => self.skips_to.is_none(),
            _ => true,
        }
    }

    fn has_enough(&self) -> bool {
        self.is_whole || self.steps >= MOST_STEPS && !self.is_warming_up
    }
}
