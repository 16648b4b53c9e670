//! Where each item of a conveyor is, as a function of how far the belt has run.
//!
//! Items get on, stop and get off only at stations, so each section between two stations is first
//! in, first out, and only its first item can be held up by anything but the item ahead. Item `i` is
//! therefore at the lesser of where it would be alone, and the first item's position less the
//! lengths between them. Nothing has to be done for an item as a queue closes up or moves on: it is
//! touched when it enters a section, and when it becomes the first there.
//!
//! Lengths are whole numbers of ticks, so that an item which just fits always does.

mod room;

use std::collections::VecDeque;

pub(super) use room::Room;

pub(super) type Ticks = i64;

/// No limit, or no event.
pub(super) const NEVER: Ticks = Ticks::MAX;

/// The odometer is wound back at this reading, well before anything can overflow.
const REWIND_AT: Ticks = 1 << 60;

/// What an item does at the end of the section that is its goal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Then {
    Stops,
    /// It runs on until its tail has passed the station.
    Leaves,
    /// It has stopped, with its front here.
    Stands(Ticks),
}

#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) key: usize,
    pub(super) length: Ticks,
    pub(super) goal: usize,
    pub(super) then: Then,
}

struct Entry {
    load: Load,
    /// With nothing in its way, its front would be at the odometer less this.
    offset: Ticks,
    /// The lengths of all that entered the section before it.
    before: Ticks,
}

/// The point that a section's first item cannot pass, as things stand.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Limit {
    at: Ticks,
    /// The section at whose end the queue begins.
    source: usize,
}

const NO_LIMIT: Limit = Limit { at: NEVER, source: usize::MAX };

/// The belt from one station to the next. Positions count from its start, and are those of fronts.
struct Section {
    length: Ticks,
    entries: VecDeque<Entry>,
    /// The lengths of all that have entered.
    entered: Ticks,
    limit: Limit,
    /// The item that has boarded at its start, and has yet to ride.
    boarded: Option<Load>,
}

/// What the first item of a section has done.
pub(super) enum Event {
    Passed { next: usize },
    Arrived,
    Left,
}

/// Whose moves have changed, for those who draw them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Redraw {
    All,
    Newest,
}

pub(super) struct Track {
    pub(super) odometer: Ticks,
    sections: Vec<Section>,
    is_loop: bool,
    longest_item: Ticks,
    /// A tournament of each section's next event, as an odometer reading. The winner is at 1.
    due: Vec<(Ticks, usize)>,
    /// Kept only while somebody draws.
    pub(super) redraws: Option<Vec<(usize, Redraw)>>,
}

impl Section {
    #[inline]
    fn position(&self, entry: &Entry, odometer: Ticks) -> Ticks {
        let first = &self.entries[0];
        let packed = (odometer - first.offset).min(self.limit.at) - (entry.before - first.before);
        (odometer - entry.offset).min(packed)
    }

    /// How far an item can get.
    #[inline]
    fn reach(&self, entry: &Entry) -> Ticks {
        self.limit.at - (entry.before - self.entries[0].before)
    }

    /// Sets each item's offset to where it is, so that any of them can be taken out.
    fn pin(&mut self, odometer: Ticks) {
        for at in (0..self.entries.len()).rev() {
            self.entries[at].offset = odometer - self.position(&self.entries[at], odometer);
        }
    }

    fn recount(&mut self) {
        self.entered = 0;
        for entry in &mut self.entries {
            entry.before = self.entered;
            self.entered += entry.load.length;
        }
    }

    #[inline]
    fn pop(&mut self, odometer: Ticks) -> Load {
        if let Some(second) = self.entries.get(1) {
            self.entries[1].offset = odometer - self.position(second, odometer);
        } else {
            self.entered = 0;
        }
        self.entries.pop_front().expect("the item is in its section").load
    }
}

impl Track {
    pub(super) fn new(lengths: impl Iterator<Item = Ticks>, is_loop: bool, is_drawn: bool) -> Self {
        let section = |length| {
            let entries = VecDeque::new();
            Section { length, entries, entered: 0, limit: NO_LIMIT, boarded: None }
        };
        let sections = Vec::from_iter(lengths.map(section));
        let (due, redraws) = (vec![(NEVER, 0); 2 * sections.len()], is_drawn.then(Vec::new));
        Self { odometer: 0, sections, is_loop, longest_item: 0, due, redraws }
    }

    #[inline]
    fn after(&self, section: usize) -> Option<usize> {
        if section + 1 < self.sections.len() {
            Some(section + 1)
        } else {
            self.is_loop.then_some(0)
        }
    }

    #[inline]
    pub(super) fn before(&self, section: usize) -> Option<usize> {
        section.checked_sub(1).or(self.is_loop.then(|| self.sections.len() - 1))
    }

    /// The reading of the odometer at the next event.
    #[inline]
    pub(super) fn due(&self) -> Ticks {
        self.due[1].0
    }

    /// Winds the odometer back to 0 if it has run far, and says whether it did.
    #[inline]
    pub(super) fn rewind_if_far(&mut self) -> bool {
        let is_far = self.odometer >= REWIND_AT;
        if is_far {
            self.rewind();
        }
        is_far
    }

    #[cold]
    fn rewind(&mut self) {
        let odometer = std::mem::take(&mut self.odometer);
        for section in &mut self.sections {
            section.pin(odometer);
            section.recount();
            section.entries.iter_mut().for_each(|entry| entry.offset -= odometer);
        }
        (0..self.sections.len()).for_each(|section| self.set_due(section));
    }

    /// Takes the next event if it is due, and gives it with its item.
    #[inline]
    pub(super) fn step(&mut self) -> Option<(usize, Event)> {
        let (_, at) = Some(self.due[1]).filter(|due| due.0 <= self.odometer)?;
        let section = &mut self.sections[at];
        let (end, load) = (section.length, &mut section.entries[0].load);
        let key = load.key;
        let event = if load.goal != at {
            return Some((key, Event::Passed { next: self.pass(at) }));
        } else if load.then == Then::Stops {
            load.then = Then::Stands(end);
            Event::Arrived
        } else {
            section.pop(self.odometer);
            Event::Left
        };
        self.update(at);
        Some((key, event))
    }

    /// Moves the first item of a section, which is at its end, to the next.
    fn pass(&mut self, section: usize) -> usize {
        let next = self.after(section).expect("no goal lies beyond the end");
        let load = self.sections[section].pop(self.odometer);
        if self.sections[section].limit != NO_LIMIT {
            self.redraw(section, Redraw::All);
        }
        self.enter(next, load);
        self.update(section);
        next
    }

    /// Has an item ride from the start of a section.
    #[inline]
    pub(super) fn enter(&mut self, at: usize, load: Load) {
        let section = &mut self.sections[at];
        section.entries.push_back(Entry { load, offset: self.odometer, before: section.entered });
        section.entered += load.length;
        self.longest_item = self.longest_item.max(load.length);
        // It changes nothing if it joins others who have no limit.
        if section.entries.len() == 1 || section.limit.at != NEVER {
            self.update(at);
        }
        self.redraw(at, Redraw::Newest);
    }

    /// Has an item stand at the start of a section.
    pub(super) fn board(&mut self, section: usize, load: Load) {
        self.sections[section].boarded = Some(load);
        self.longest_item = self.longest_item.max(load.length);
        self.before(section).inspect(|&before| self.update(before));
    }

    /// Takes away the item that [`board`](Self::board) put there.
    pub(super) fn unboard(&mut self, section: usize) -> Load {
        let load = self.sections[section].boarded.take().expect("the item has boarded");
        self.before(section).inspect(|&before| self.update(before));
        load
    }

    /// Has the item that stands at the end of a section ride on, and gives its new section.
    pub(super) fn ride_on(&mut self, section: usize, goal: usize) -> usize {
        let load = &mut self.sections[section].entries[0].load;
        (load.goal, load.then) = (goal, Then::Stops);
        self.pass(section)
    }

    /// Has the item that is at the end of a section leave or, for now, stand.
    pub(super) fn set_leaving(&mut self, at: usize, is_leaving: bool) {
        let section = &mut self.sections[at];
        let front = section.position(&section.entries[0], self.odometer);
        section.entries[0].load.then = if is_leaving { Then::Leaves } else { Then::Stands(front) };
        self.update(at);
    }

    /// Takes an item off the belt, wherever in its section it is.
    pub(super) fn remove(&mut self, at: usize, key: usize) {
        let section = &mut self.sections[at];
        if section.entries[0].load.key == key {
            section.pop(self.odometer);
        } else {
            section.pin(self.odometer);
            section.entries.retain(|entry| entry.load.key != key);
            section.recount();
        }
        self.update(at);
        self.redraw(at, Redraw::All);
    }

    /// Acts on a change in a section, and in those before it as far as a queue reaches back.
    #[inline]
    fn update(&mut self, mut at: usize) {
        let mut limit = self.limit_of(at);
        loop {
            let section = &mut self.sections[at];
            if limit != section.limit {
                if let Some(first) = section.entries.front_mut() {
                    first.offset = first.offset.max(self.odometer - section.limit.at);
                }
                section.limit = limit;
                self.redraw(at, Redraw::All);
            }
            self.set_due(at);
            let Some(before) = self.before(at) else { return };
            (at, limit) = (before, self.limit_of(before));
            if limit == self.sections[at].limit {
                return;
            }
        }
    }

    #[inline]
    fn limit_of(&self, at: usize) -> Limit {
        let section = &self.sections[at];
        if let Some(next) = self.after(at).map(|next| &self.sections[next]) {
            if let Some(boarded) = next.boarded {
                return Limit { at: section.length - boarded.length, source: at };
            }
            let queued = next.entries.front().map_or(0, |first| next.entered - first.before);
            // On a loop, a queue must not be its own cause.
            if next.limit.at < queued && next.limit.source != at {
                return Limit { at: section.length + next.limit.at - queued, ..next.limit };
            }
        }
        match section.entries.front().filter(|it| it.load.goal == at).map(|it| it.load.then) {
            Some(Then::Stops) => Limit { at: section.length, source: at },
            Some(Then::Stands(front)) => Limit { at: front, source: at },
            Some(Then::Leaves) | None => NO_LIMIT,
        }
    }

    #[inline]
    fn set_due(&mut self, at: usize) {
        let section = &self.sections[at];
        let due = section.entries.front().and_then(|first| {
            let mark = match first.load.then {
                Then::Stands(_) => return None,
                Then::Leaves if first.load.goal == at => section.length + first.load.length,
                Then::Leaves | Then::Stops => section.length,
            };
            (mark <= section.limit.at).then_some(first.offset + mark)
        });
        let mut node = self.sections.len() + at;
        self.due[node] = (due.unwrap_or(NEVER), at);
        while node > 1 {
            node /= 2;
            self.due[node] = self.due[2 * node].min(self.due[2 * node + 1]);
        }
    }

    #[inline]
    pub(super) fn redraw(&mut self, section: usize, whose: Redraw) {
        if let Some(redraws) = &mut self.redraws {
            redraws.push((section, whose));
        }
    }

    /// The items of a section from the rear, each with where it is and how far it can get there,
    /// and the section's length.
    pub(super) fn moves(&self, at: usize) -> (impl Iterator<Item = (usize, Ticks, Ticks)>, Ticks) {
        let section = &self.sections[at];
        let one = move |entry: &Entry| {
            let ends = [section.position(entry, self.odometer), section.reach(entry)];
            let [front, reach] = ends.map(|it| it.min(section.length));
            (entry.load.key, front, reach)
        };
        (section.entries.iter().rev().map(one), section.length)
    }
}
