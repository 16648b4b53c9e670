//! An item that is on two belts at once.
//!
//! While it comes on at the start of one belt, its tail leaves the other at that belt's speed, but
//! never sooner than the front makes room for it.

use std::rc::Rc;

use super::belt::{Belt, Stage, State};
use super::drawing::Drawn;
use super::track::{NEVER, Ticks};

/// The belt that an item is coming from.
pub(super) struct Feeder {
    belt: Rc<Belt>,
    /// The item's key on that belt, and on this one while it is on it.
    tail: usize,
    front: Option<usize>,
    length: Ticks,
    /// The speed of that belt, as the transfer began.
    speed: f64,
    /// The front stands, for a cause that lies in this belt.
    is_stuck: bool,
    /// The whole item is on this belt, or none of it.
    is_over: bool,
}

impl Feeder {
    /// Notes that an item has been lifted off this belt.
    pub(super) fn lose(&mut self, key: usize) {
        self.front.take_if(|front| *front == key);
    }
}

impl Belt {
    /// Has the item `tail` leave this belt as it goes on to `next`, where it has boarded as `front`.
    pub(super) fn hand_over(
        self: &Rc<Self>,
        tail: usize,
        next: &Rc<Self>,
        front: usize,
        length: Ticks,
    ) {
        let stage = {
            // From now on it is held and drawn as an item of the next belt.
            let record = &mut self.state.borrow_mut().records[tail];
            (record.hold, record.drawn) = (None, Drawn::default());
            record.stage
        };
        if stage != Stage::Arrived {
            return self.forget(tail);
        }
        // From the side, it has all the room that it needs as it boards.
        let is_end_on = {
            let state = next.state.borrow();
            state.track.before(state.records[front].section).is_none()
        };
        let speed = self.change(|state| {
            state.set_stage(tail, if is_end_on { Stage::Held } else { Stage::Leaving });
            if is_end_on {
                state.fed.push(Rc::downgrade(next));
            } else {
                state.records[tail].transferred_from = Some(self.clone());
                state.track.set_leaving(state.records[tail].section, true);
            }
            state.speed
        });
        if is_end_on {
            let (belt, front) = (self.clone(), Some(front));
            let feeder =
                Feeder { belt, tail, front, length, speed, is_stuck: true, is_over: false };
            next.change(|state| state.feeder = Some(feeder));
        }
    }

    /// Works out whether the item that is coming on makes room for its tail, and gives the reading
    /// at which that may change.
    pub(super) fn follow_feeder(&self, state: &mut State) -> Ticks {
        let Some(feeder) = state.feeder.as_mut().filter(|it| !it.is_over) else { return NEVER };
        let is_on = feeder.front.is_some_and(|front| state.records[front].stage != Stage::Off);
        let Some(tail) = state.track.tail_after(0).filter(|tail| is_on && tail.at < 0) else {
            feeder.is_over = true;
            return NEVER;
        };
        // A faster belt waits at first, so that the tail is off just as the item is on.
        let release = -(feeder.length as f64 * (state.speed / feeder.speed).min(1.0)) as Ticks;
        let is_stopped = !self.accumulates() && state.standing > 0;
        feeder.is_stuck = is_stopped
            || state.is_down
            || state.speed == 0.0
            || tail.at < release
            || tail.at == tail.limit;
        let next = if tail.at < release { release } else { 0 }.min(tail.limit);
        if next > tail.at { state.track.odometer + next - tail.at } else { NEVER }
    }

    /// Whether the item that is coming on cannot move. Belts in a ring do not hold each other up.
    fn holds_feeder(&self) -> bool {
        let Ok(state) = self.state.try_borrow_mut() else { return false };
        let is_held = || state.fed.iter().filter_map(|it| it.upgrade()).any(|it| it.holds_feeder());
        let feeder = state.feeder.as_ref().filter(|feeder| !feeder.is_over);
        feeder.is_some_and(|feeder| feeder.is_stuck || !self.accumulates() && is_held())
    }

    /// Has the tail of the item that is coming on stand or move, as its front does.
    pub(super) fn tell_feeder(&self) {
        let stage = if self.holds_feeder() { Stage::Held } else { Stage::Leaving };
        let mut state = self.state.borrow_mut();
        let Some(feeder) = &state.feeder else { return };
        let (belt, tail, is_over) = (feeder.belt.clone(), feeder.tail, feeder.is_over);
        state.feeder.take_if(|_| is_over);
        drop(state);
        if !is_over && [stage, Stage::Off].contains(&belt.state.borrow().records[tail].stage) {
            return;
        }
        belt.change(|state| {
            let is_on = state.records[tail].stage != Stage::Off;
            if is_on {
                state.set_stage(tail, stage);
                state.track.set_leaving(state.records[tail].section, stage == Stage::Leaving);
            }
            if is_over {
                state.fed.retain(|fed| !fed.ptr_eq(&self.own));
                state.records[tail].transferred_from = Some(belt.clone());
                if !is_on {
                    state.records.remove(tail);
                }
            }
        });
    }
}
