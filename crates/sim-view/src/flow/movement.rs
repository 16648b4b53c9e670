//! Notes the places of a run's networks and belts, and the legs of whatever moves on them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use sim_core::spans::{Leg, Message, SpanEvent};

use crate::clip::clip;

/// The most legs that a replay holds, beside those under way at its start.
const MOST_LEGS: usize = 12_000;
/// Of a larger network, only the places and links that are used are drawn.
const MOST_PLACES: usize = 2_000;
const MOST_LINKS: usize = 8_000;
/// The most things whose movers get a colour of their own.
const MOST_THINGS: usize = 6;

struct Mover {
    /// In order, each with the number of the thing that it is on.
    legs: Vec<(Leg, usize)>,
    gone: Option<f64>,
}

#[derive(Clone, Serialize)]
struct Place {
    name: String,
    map: u64,
    position: Option<(f64, f64)>,
}

#[derive(Default)]
pub(super) struct Movement {
    places: BTreeMap<u64, Place>,
    links: BTreeMap<(u64, u64), f64>,
    /// The names of the fleets and belts.
    things: Vec<String>,
    movers: BTreeMap<u64, Mover>,
    legs: usize,
    /// The time of the first leg that was dropped.
    end: Option<f64>,
}

/// A leg's start and end, its two places, its shares of the way at those times in thousandths,
/// whether it is loaded, and its thing. Times are in millionths of the replay.
type Stage = (i64, i64, usize, usize, u16, u16, u8, usize);

/// What the replay on the map is drawn from.
#[derive(Serialize)]
pub(crate) struct Map {
    pub(crate) from: f64,
    pub(crate) to: f64,
    places: Vec<Place>,
    /// Two places, and the length between them.
    links: Vec<(usize, usize, f64)>,
    things: Vec<String>,
    /// When each is gone, and its legs.
    movers: Vec<(Option<i64>, Vec<Stage>)>,
    #[serde(skip)]
    pub(crate) hidden_places: usize,
}

impl Movement {
    /// Takes a message of movement. While `is_warming_up`, it keeps only what is under way.
    pub(super) fn add(&mut self, message: &Message<'_>, is_warming_up: bool) {
        let (name, now) = (message.name.unwrap_or_default(), message.time);
        match message.event {
            _ if self.end.is_some() => {}
            SpanEvent::Place { place, map, position } => {
                self.places.insert(place, Place { name: clip(name), map, position });
            }
            SpanEvent::Link { from, to, length } => _ = self.links.insert((from, to), length),
            SpanEvent::Leg(_) if self.legs >= MOST_LEGS => self.end = Some(now),
            SpanEvent::Leg(leg) => {
                let known = self.things.iter().position(|it| it == name);
                let thing = known.unwrap_or(self.things.len().min(MOST_THINGS));
                if thing == self.things.len() {
                    self.things.push(if thing < MOST_THINGS { name } else { "others" }.to_owned());
                }
                let empty = Mover { legs: Vec::new(), gone: None };
                let mover = self.movers.entry(leg.mover).or_insert(empty);
                mover.legs.truncate(mover.legs.partition_point(|it| it.0.start < leg.start));
                mover.legs.push((leg, thing));
                mover.gone = None;
                if is_warming_up {
                    let begun = mover.legs.partition_point(|it| it.0.start <= now);
                    mover.legs.drain(..begun.saturating_sub(1));
                } else {
                    self.legs += 1;
                }
            }
            SpanEvent::Gone { mover } if is_warming_up => _ = self.movers.remove(&mover),
            SpanEvent::Gone { mover } => {
                self.movers.entry(mover).and_modify(|mover| mover.gone = Some(now));
            }
            _ => {}
        }
    }

    /// The replay from one time to another, or as far as it goes, if anything moves and time passes.
    pub(super) fn map(&self, from: f64, to: f64) -> Option<Map> {
        let to = Some(self.end.unwrap_or(to).min(to)).filter(|&to| to > from)?;
        let legs = self.movers.values().flat_map(|mover| &mover.legs);
        let used = BTreeSet::from_iter(legs.map(|(leg, _)| (leg.from, leg.to)));
        let visited = BTreeSet::from_iter(used.iter().flat_map(|&(from, to)| [from, to]));
        let is_small = self.places.len() <= MOST_PLACES && self.links.len() <= MOST_LINKS;
        let shown =
            Vec::from_iter(self.places.iter().filter(|it| is_small || visited.contains(it.0)));
        let at = |place: u64| shown.binary_search_by_key(&place, |it| *it.0).ok();

        let links = self.links.iter().filter(|it| is_small || used.contains(it.0));
        let tick = |time: f64| ((time - from) / (to - from) * 1e6).round() as i64;
        let stage = |&(leg, thing): &(Leg, usize)| {
            let [first, last] = [leg.from_share, leg.to_share].map(|it| (1e3 * it).round() as u16);
            let is_loaded = leg.is_loaded.into();
            Some((
                tick(leg.start),
                tick(leg.end),
                at(leg.from)?,
                at(leg.to)?,
                first,
                last,
                is_loaded,
                thing,
            ))
        };
        let mover = |it: &Mover| (it.gone.map(tick), it.legs.iter().filter_map(stage).collect());
        (!used.is_empty()).then(|| Map {
            from,
            to,
            places: shown.iter().map(|it| it.1.clone()).collect(),
            links: links
                .filter_map(|(&(from, to), &length)| Some((at(from)?, at(to)?, length)))
                .collect(),
            things: self.things.iter().map(|it| clip(it)).collect(),
            movers: self.movers.values().take(MOST_LEGS).map(mover).collect(),
            hidden_places: self.places.len() - shown.len(),
        })
    }
}
