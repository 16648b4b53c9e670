//! A conveyor in time: its items, its speed and its next event.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::{Rc, Weak};

use sim_core::spans::{Outcome, SpanId};
use sim_core::{Hold, Instrument, OwnMeasure, Run, Slots, Stock, WaitId, WaitList, exact_time};
use sim_sync::{Claim, Resource};

use super::drawing::Drawn;
use super::lines::{Entrance, Request};
use super::timer::Timer;
use super::track::{Event, Load, NEVER, Redraw, Room, Then, Ticks, Track};
use super::transfer::Feeder;
use crate::Caller;

pub(super) struct Station {
    pub(super) name: Box<str>,
    /// The last station of a belt with ends has none.
    pub(super) entrance: Option<Rc<Entrance>>,
    /// The number under which observers know it.
    pub(super) shown: u64,
}

pub(super) struct Belt {
    pub(super) instrument: Instrument,
    /// Those who ride, each with the key of its item. Their stays are what is measured.
    pub(super) riders: WaitList<usize>,
    /// Who holds each item that can stand in the way of others.
    pub(super) holders: Rc<Stock<()>>,
    pub(super) stations: Vec<Station>,
    pub(super) sections: usize,
    pub(super) length: f64,
    pub(super) ticks_per_unit: f64,
    pub(super) item_length: Cell<Option<Ticks>>,
    /// Whether its items keep it standing. Only a belt that does not accumulate has this.
    pub(super) stopped: OnceCell<OwnMeasure>,
    /// What breaks down, and the claim that keeps it busy while the belt has items.
    pub(super) drive: OnceCell<(Resource, RefCell<Option<Claim>>)>,
    pub(super) state: RefCell<State>,
    /// Some observer may follow its items.
    pub(super) is_drawn: bool,
    pub(super) own: Weak<Self>,
    pub(super) at: Caller,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// It stands at the start of its section.
    Boarded,
    Riding,
    /// It stands at the end of its section.
    Arrived,
    Leaving,
    /// It is partly on another belt, which holds it up.
    Held,
    Off,
}

pub(super) struct Record {
    pub(super) stage: Stage,
    pub(super) section: usize,
    pub(super) length: Ticks,
    pub(super) stay: SpanId,
    /// The wait that ends when it arrives or is off.
    pub(super) wait: Option<WaitId>,
    pub(super) hold: Option<Hold>,
    /// If it has gone on to another belt, nobody here will ask after it, and it keeps this belt
    /// alive until it is off.
    pub(super) transferred_from: Option<Rc<Belt>>,
    pub(super) drawn: Drawn,
}

pub(super) struct State {
    pub(super) track: Track,
    pub(super) records: Slots<Record>,
    /// How many items are on it, how many of those stand at a station, and how many are held.
    pub(super) items: usize,
    pub(super) standing: usize,
    pub(super) held: usize,
    pub(super) speed: f64,
    pub(super) is_down: bool,
    /// The ticks that it runs in a unit of time, as things stand.
    pub(super) rate: f64,
    /// When the odometer was last read.
    time: f64,
    /// The reading and the time of the next event.
    pub(super) due: (Ticks, f64),
    /// The stations at which somebody may be waiting.
    pub(super) queues: Vec<usize>,
    /// The item that is coming on at its start, and is still partly on another belt.
    pub(super) feeder: Option<Feeder>,
    /// The belts that its own items are going on to.
    pub(super) fed: Vec<Weak<Belt>>,
    pub(super) timer: Timer,
}

impl State {
    pub(super) fn new(track: Track) -> Self {
        Self {
            track,
            records: Slots::default(),
            items: 0,
            standing: 0,
            held: 0,
            speed: 0.0,
            is_down: false,
            rate: 0.0,
            time: 0.0,
            due: (NEVER, f64::INFINITY),
            queues: Vec::new(),
            feeder: None,
            fed: Vec::new(),
            timer: Timer::Unstarted,
        }
    }

    #[inline]
    pub(super) fn set_stage(&mut self, key: usize, stage: Stage) {
        let stands = |stage| usize::from(matches!(stage, Stage::Boarded | Stage::Arrived));
        let old = std::mem::replace(&mut self.records[key].stage, stage);
        self.standing = self.standing + stands(stage) - stands(old);
        self.held = self.held + usize::from(stage == Stage::Held) - usize::from(old == Stage::Held);
    }
}

impl Belt {
    #[inline]
    pub(super) fn run(&self) -> &Run {
        self.instrument.run()
    }

    /// Drops what may keep belts alive at the end of their run.
    pub(super) fn empty(&self) {
        let mut state = self.state.borrow_mut();
        let (feeder, keys) =
            (state.feeder.take(), Vec::from_iter(state.records.iter().map(|it| it.0)));
        keys.into_iter().for_each(|key| state.records[key].transferred_from = None);
        drop(state);
        drop(feeder);
    }

    pub(super) fn accumulates(&self) -> bool {
        self.stopped.get().is_none()
    }

    /// Brings the belt up to now, makes a change, and acts on that.
    #[inline]
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.borrow_mut();
        if self.advance(&mut state) {
            self.settle(&mut state);
        }
        let output = change(&mut state);
        self.settle(&mut state);
        self.finish(state);
        output
    }

    /// Reads the odometer, and says whether an event is due.
    #[inline]
    pub(super) fn advance(&self, state: &mut State) -> bool {
        let (now, (due, due_time)) = (self.run().now(), state.due);
        if now >= due_time {
            state.track.odometer = due;
        } else {
            // After twice its length, more makes no difference to a belt that has no event.
            let most = 2.0 * self.length * self.ticks_per_unit;
            let ticks = ((now - state.time) * state.rate + 0.5).min(most);
            state.track.odometer = (state.track.odometer + ticks as Ticks).min(due);
        }
        state.time = now;
        state.track.odometer == due
    }

    /// Takes every event that is due, lets those board who can, and finds the next event.
    pub(super) fn settle(&self, state: &mut State) {
        let mut is_new = state.track.rewind_if_far();
        loop {
            while let Some((key, event)) = state.track.step() {
                self.take_event(state, key, event);
            }
            is_new |= self.set_rate(state);
            let mut due = NEVER;
            if state.feeder.is_some() {
                due = self.follow_feeder(state);
            }
            if !state.queues.is_empty() {
                let Some(room) = self.serve_queues(state) else { continue };
                due = due.min(room);
            }
            due = due.min(state.track.due());
            if is_new || due != state.due.0 {
                let time = (due - state.track.odometer) as f64 / state.rate;
                let time = if due == NEVER { f64::INFINITY } else { exact_time(state.time + time) };
                state.due = (due, time);
            }
            if state.due.1 > state.time {
                return;
            }
            state.track.odometer = due;
        }
    }

    #[inline]
    fn take_event(&self, state: &mut State, key: usize, event: Event) {
        match event {
            Event::Passed { next } => return state.records[key].section = next,
            Event::Arrived => state.set_stage(key, Stage::Arrived),
            Event::Left => self.end_stay(state, key, Outcome::Done),
        }
        let record = &mut state.records[key];
        if let Some(wait) = record.wait.take() {
            self.riders.grant(wait);
        } else if record.transferred_from.is_some() {
            state.records.remove(key);
        }
    }

    /// Notes that an item is no longer on the track.
    #[inline]
    pub(super) fn end_stay(&self, state: &mut State, key: usize, outcome: Outcome) {
        state.set_stage(key, Stage::Off);
        state.items -= 1;
        self.instrument.close(state.records[key].stay, outcome);
        if state.track.redraws.is_some() {
            self.erase(&state.records[key]);
        }
    }

    /// Works out how fast the belt runs, and says whether that has changed.
    #[inline]
    fn set_rate(&self, state: &mut State) -> bool {
        let mut is_stopped = false;
        if let Some(stopped) = self.stopped.get() {
            is_stopped = state.standing + state.held > 0;
            stopped.record(is_stopped.into());
        }
        let rate =
            if is_stopped || state.is_down { 0.0 } else { state.speed * self.ticks_per_unit };
        let is_new = std::mem::replace(&mut state.rate, rate) != rate;
        if is_new && state.track.redraws.is_some() {
            (0..self.sections).for_each(|section| state.track.redraw(section, Redraw::All));
        }
        is_new
    }

    /// Lets one item board and gives `None`, or else gives the next reading at which one may.
    fn serve_queues(&self, state: &mut State) -> Option<Ticks> {
        state.queues.retain(|&station| !self.entrance(station).line.is_empty());
        let mut due = NEVER;
        for at in 0..state.queues.len() {
            let station = state.queues[at];
            let has_boarded = self.entrance(station).line.grant_first_if(|waiter| {
                match self.room(state, station, waiter.request.length) {
                    Room::Now => {
                        waiter.request.key = Some(self.admit(state, station, &waiter.request))
                    }
                    Room::At(reading) => due = due.min(reading),
                    Room::Blocked(_) => {}
                }
                waiter.request.key.is_some()
            });
            if has_boarded {
                return None;
            }
        }
        Some(due)
    }

    #[inline]
    pub(super) fn entrance(&self, station: usize) -> &Entrance {
        self.stations[station].entrance.as_ref().expect("nothing boards at the end")
    }

    #[inline]
    pub(super) fn room(&self, state: &State, station: usize, length: Ticks) -> Room {
        if state.is_down {
            Room::Blocked(None)
        } else {
            state.track.room(station, length, state.rate > 0.0)
        }
    }

    /// Puts an item on the belt, where there is room for it.
    #[inline]
    pub(super) fn admit(&self, state: &mut State, station: usize, request: &Request) -> usize {
        let key = state.records.insert_with(|| Record {
            stage: Stage::Riding,
            section: station,
            length: request.length,
            stay: SpanId::NONE,
            wait: None,
            hold: None,
            transferred_from: None,
            drawn: request.drawn,
        });
        state.items += 1;
        let load = Load { key, length: request.length, goal: station, then: Then::Leaves };
        if let Some(goal) = request.goal {
            state.track.enter(station, Load { goal, ..load });
        } else {
            state.track.board(station, load);
            state.set_stage(key, Stage::Boarded);
            self.draw_boarded(&state.records[key]);
        }
        key
    }

    /// Forgets an item. If it is still on the belt, it is lifted off where it is.
    #[inline]
    pub(super) fn forget(&self, key: usize) {
        let mut state = self.state.borrow_mut();
        if state.records[key].stage == Stage::Off && state.feeder.is_none() {
            state.records.remove(key);
        } else {
            drop(state);
            self.run().run_cleanup(|| self.lift_off(key));
        }
    }

    fn lift_off(&self, key: usize) {
        self.change(|state| {
            let Record { stage, section, .. } = state.records[key];
            match stage {
                Stage::Off => {}
                Stage::Boarded => _ = state.track.unboard(section),
                _ => state.track.remove(section, key),
            }
            if stage != Stage::Off {
                let is_done = stage != Stage::Riding && !self.run().is_aborting();
                self.end_stay(state, key, if is_done { Outcome::Done } else { Outcome::Abandoned });
            }
            state.feeder.iter_mut().for_each(|feeder| feeder.lose(key));
            state.records.remove(key);
        });
    }

    /// Does what follows from a change and needs the state to be free, or concerns others.
    #[inline]
    pub(super) fn finish(&self, mut state: RefMut<'_, State>) {
        if state.track.redraws.is_some() {
            self.draw(&mut state);
        }
        match &state.timer {
            Timer::Awake => {}
            Timer::Set(time, _) if *time == state.due.1 => {}
            _ => self.wake_timer(&mut state),
        }
        let (has_feeder, is_busy, is_down) =
            (state.feeder.is_some(), state.items > 0, state.is_down);
        drop(state);
        if let Some((drive, claim)) = self.drive.get() {
            if !is_busy {
                drop(claim.take());
            } else if claim.borrow().is_none() && !is_down && !drive.is_down() {
                claim.replace(drive.try_seize().inspect(Claim::disown));
            }
        }
        if has_feeder {
            self.tell_feeder();
        }
    }
}
