//! Whether there is room at a station, and what is in the way.

use super::{Load, NEVER, Then, Ticks, Track};

/// Whether an item can board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::conveyor) enum Room {
    Now,
    /// There may be room at this reading of the odometer.
    At(Ticks),
    /// Not until an item has moved on. This one stands in the way of that, if any does.
    Blocked(Option<usize>),
}

/// The rear of an item, counted from some station.
#[derive(Clone, Copy)]
pub(in crate::conveyor) struct Tail {
    pub(in crate::conveyor) at: Ticks,
    /// How far it can get, and the item that stands in its way there.
    pub(in crate::conveyor) limit: Ticks,
    blocker: Option<usize>,
}

impl Track {
    /// An item that stands at either end of a section.
    pub(in crate::conveyor) fn standing_in(&self, section: usize) -> Option<usize> {
        let section = &self.sections[section];
        let first = section.entries.front().map(|first| first.load);
        first.filter(|it| matches!(it.then, Then::Stands(_))).or(section.boarded).map(|it| it.key)
    }

    /// The item that stands at the head of the queue which reaches into a section.
    pub(in crate::conveyor) fn blocker(&self, section: usize) -> Option<usize> {
        let source = self.sections[section].limit.source;
        let first = self.sections.get(source)?.entries.front().map(|first| first.load);
        let boarded = self.after(source).and_then(|next| self.sections[next].boarded);
        boarded.or(first.filter(|it| matches!(it.then, Then::Stands(_)))).map(|load| load.key)
    }

    /// The rear of the first item at or after a station, unless that is surely past it.
    #[inline]
    pub(in crate::conveyor) fn tail_after(&self, station: usize) -> Option<Tail> {
        let (mut at, mut start) = (station, 0);
        while start < self.longest_item {
            let section = &self.sections[at];
            if let Some(Load { key, length, .. }) = section.boarded {
                return Some(Tail {
                    at: start - length,
                    limit: start - length,
                    blocker: Some(key),
                });
            } else if let Some(last) = section.entries.back() {
                let shift = start - last.load.length;
                let (limit, blocker) = match section.limit.at {
                    NEVER => (NEVER, None),
                    _ => (section.reach(last) + shift, self.blocker(at)),
                };
                return Some(Tail {
                    at: section.position(last, self.odometer) + shift,
                    limit,
                    blocker,
                });
            }
            (at, start) = (self.after(at)?, start + section.length);
        }
        None
    }

    /// Whether an item of this length can board, with its front at a station.
    #[inline]
    pub(in crate::conveyor) fn room(
        &self,
        station: usize,
        length: Ticks,
        is_running: bool,
    ) -> Room {
        if let Some(tail) = self.tail_after(station).filter(|tail| tail.at <= 0) {
            // At the very start, an item that could not move would be on no part of the belt.
            let is_start = self.before(station).is_none();
            if tail.limit < Ticks::from(is_start) {
                return Room::Blocked(tail.blocker);
            } else if tail.at < 0 {
                return Room::At(self.odometer - tail.at);
            } else if is_start && !is_running {
                return Room::Blocked(None);
            }
        }
        let (mut at, mut clear) = (station, 0);
        while let Some(before) = self.before(at).filter(|_| clear < length) {
            let section = &self.sections[before];
            let (front, blocker) = match (section.entries.front(), section.boarded) {
                (Some(first), _) => (section.position(first, self.odometer), self.blocker(before)),
                (None, Some(boarded)) => (0, Some(boarded.key)),
                (None, None) => {
                    (at, clear) = (before, clear + section.length);
                    continue;
                }
            };
            let is_clear = clear + (section.length - front).max(0) >= length;
            return if is_clear { Room::Now } else { Room::Blocked(blocker) };
        }
        Room::Now
    }
}
