//! Random traffic on random conveyors, against a belt that moves every item one tiny step at a time.
//!
//! Lengths and times are whole numbers of steps. The naive belt is told when each item boarded, rode
//! on, left or was dropped. It checks that each boarded as soon as there was room, and no sooner, and
//! arrived and was off at just the time that the conveyor said.

use std::cell::RefCell;
use std::rc::Rc;

use dwell::movement::Conveyor;
use dwell::prelude::*;

use super::{Shown, below, follow};
use crate::support::check_outputs;

const ITEMS: usize = 25;

#[derive(Clone, Debug, Default, PartialEq)]
struct Layout {
    /// The last of a loop is its first again.
    stations: Vec<i64>,
    is_loop: bool,
    accumulates: bool,
    /// When it stands still, at a speed of 0.
    pause: std::ops::Range<i64>,
}

/// What one item did.
#[derive(Clone, Debug, Default, PartialEq)]
struct Story {
    process: u64,
    length: i64,
    from: usize,
    asked: i64,
    /// When each ride began, or 0 for one that began on boarding, and how far it was.
    rides: Vec<(i64, i64)>,
    arrivals: Vec<i64>,
    /// When it began to leave, or 0 if it did so on arriving.
    leaves: Option<i64>,
    ended: i64,
    was_dropped: bool,
}

type Stories = Rc<RefCell<Vec<Story>>>;

impl Layout {
    fn random(dice: &Stream, unit: i64) -> Self {
        let mut stations = vec![0];
        for _ in 0..1 + below(dice, 4) {
            stations.push(
                stations[stations.len() - 1] + unit * (1 + below(dice, 48 / unit as usize)) as i64,
            );
        }
        let (is_loop, accumulates, start) =
            (below(dice, 2) == 0, below(dice, 3) > 0, below(dice, 300));
        let pause = start as i64..(start + below(dice, 30)) as i64;
        Self { stations, is_loop, accumulates, pause }
    }

    fn sections(&self) -> usize {
        self.stations.len() - 1
    }

    fn length(&self) -> i64 {
        self.stations[self.sections()]
    }

    /// The name of a station, which on a loop may be counted on into later laps.
    fn name(&self, station: usize) -> String {
        if self.is_loop { station % self.sections() } else { station }.to_string()
    }

    fn position(&self, station: usize) -> i64 {
        (station / self.sections()) as i64 * self.length()
            + self.stations[station % self.sections()]
    }

    /// Whether two stretches, each a tail and a front, have any length in common.
    fn overlap(&self, a: (i64, i64), b: (i64, i64)) -> bool {
        if !self.is_loop {
            return a.0 < b.1 && b.0 < a.1;
        }
        let starts_in =
            |a: (i64, i64), b: (i64, i64)| (a.0 - b.0).rem_euclid(self.length()) < b.1 - b.0;
        starts_in(a, b) || starts_in(b, a)
    }
}

fn time() -> i64 {
    assert!((now() - now().round()).abs() < 1e-9, "{} is no whole step", now());
    now().round() as i64
}

async fn travel(belt: Conveyor, layout: Layout, dice: Stream, stories: Stories, id: usize) {
    let note = |change: &dyn Fn(&mut Story)| change(&mut stories.borrow_mut()[id]);
    let Story { length, from, .. } = stories.borrow()[id];
    let (mut here, length) = (from, length as f64);
    let next =
        |here| here + 1 + below(&dice, layout.sections() - if layout.is_loop { 0 } else { here });
    let far = |from, to| layout.position(to) - layout.position(from);
    if below(&dice, 2) == 0 {
        let to = next(from);
        note(&|it| (it.rides, it.leaves) = (vec![(0, far(from, to))], Some(0)));
        return belt.ride(layout.name(from), layout.name(to)).length(length).await;
    }
    let stay = || delay((below(&dice, 2) * below(&dice, 25)) as f64);
    let mut item = belt.board(layout.name(from)).length(length).await;
    for _ in 0..1 + below(&dice, 3) {
        if layout.is_loop || here < layout.sections() {
            stay().await;
            let to = next(here);
            note(&|it| it.rides.push((time(), far(here, to))));
            item.ride_to(layout.name(to)).await;
            note(&|it| it.arrivals.push(time()));
            here = to;
        }
    }
    stay().await;
    note(&|it| it.leaves = Some(time()));
    item.leave().await;
}

async fn traffic(layout: &mut Layout, stories: Stories) {
    let dice = Stream::named("dice");
    // With a coarse unit, items fit exactly and much happens in the same instant.
    let unit = [1, 8][below(&dice, 2)];
    *layout = Layout::random(&dice, unit);
    let stations = (0..=layout.sections()).map(|at| (layout.name(at), layout.stations[at] as f64));
    let belt = Conveyor::new("belt", stations, 1.0);
    let belt = if layout.accumulates { belt } else { belt.non_accumulating() };
    let mut asked = 0;
    for id in 0..ITEMS {
        asked += 1 + below(&dice, 16) as i64;
        let length = (unit * (1 + below(&dice, 16 / unit as usize)) as i64).min(layout.length());
        let (from, patience) = (below(&dice, layout.sections()), below(&dice, 900) as f64);
        let journey = travel(belt.clone(), layout.clone(), dice.clone(), stories.clone(), id);
        let own = stories.clone();
        let process = Spawner::new().after(asked as f64).spawn(async move {
            let was_dropped = timeout(patience, journey).await.is_err();
            let story = &mut own.borrow_mut()[id];
            (story.ended, story.was_dropped) = (time(), was_dropped);
        });
        let process = process.id().number();
        stories.borrow_mut().push(Story { process, length, from, asked, ..Story::default() });
    }
    for (time, speed) in [(layout.pause.start, 0.0), (layout.pause.end, 1.0)] {
        delay_until(time as f64).await;
        belt.set_speed(speed);
    }
}

/// An item on the naive belt.
struct Naive<'a> {
    story: &'a Story,
    mover: u64,
    front: i64,
    /// Where its present ride ends, and how many it has begun.
    goal: i64,
    rides: usize,
}

impl Naive<'_> {
    fn stretch(&self) -> (i64, i64) {
        (self.front - self.story.length, self.front.min(self.goal))
    }

    fn wants_to_move(&self, time: i64) -> bool {
        self.front < self.goal || self.story.leaves.is_some_and(|leaves| leaves <= time)
    }
}

/// Which items move in the step that begins at `time`.
fn movers(layout: &Layout, items: &[Naive], time: i64) -> Vec<bool> {
    let mut moves = Vec::from_iter(items.iter().map(|it| it.wants_to_move(time)));
    if layout.pause.contains(&time) || !layout.accumulates && moves.contains(&false) {
        moves.fill(false);
    }
    let is_held = |moves: &[bool], item: &Naive| {
        let hits = |other: &Naive| layout.overlap((item.front, item.front + 1), other.stretch());
        item.front < item.goal
            && items.iter().zip(moves).any(|(other, moves)| !moves && hits(other))
    };
    while let Some(held) = (0..items.len()).find(|&at| moves[at] && is_held(&moves, &items[at])) {
        moves[held] = false;
    }
    moves
}

/// Follows the stories step by step, and gives the total time that items spent on the belt.
fn check(layout: &Layout, stories: &[Story], shown: &Shown) -> i64 {
    let first_leg =
        |story: &Story| shown.legs.iter().find(|leg| leg.subject == Some(story.process));
    let boardings = Vec::from_iter(stories.iter().map(first_leg));
    let boarded = |id: usize| boardings[id].map_or(i64::MAX, |leg| leg.start.round() as i64);
    let (mut items, mut area) = (Vec::<Naive>::new(), 0);
    for time in 0..=stories.iter().map(|story| story.ended).max().unwrap() {
        items.retain(|item| {
            let (story, is_off) = (item.story, item.front == item.goal + item.story.length);
            let has_ended = story.ended == time;
            assert_eq!(is_off, has_ended && !story.was_dropped, "at {time}: {story:?}");
            !has_ended
        });
        for (id, story) in stories.iter().enumerate() {
            if boarded(id) == time && story.ended > time {
                let (front, mover) = (layout.stations[story.from], boardings[id].unwrap().mover);
                items.push(Naive { story, mover, front, goal: front, rides: 0 });
            }
        }
        for item in &mut items {
            let next = item.story.rides.get(item.rides).filter(|ride| ride.0 <= time);
            if let Some(&(_, distance)) = next {
                assert_eq!(item.front, item.goal, "at {time}: {:?}", item.story);
                (item.goal, item.rides) = (item.goal + distance, item.rides + 1);
            }
        }
        for (at, item) in items.iter().enumerate() {
            assert!(
                !items[..at].iter().any(|it| layout.overlap(it.stretch(), item.stretch())),
                "at {time}"
            );
            let (leg, share) = shown.at(item.mover, time as f64 + 1e-9).unwrap();
            let [from, to] = [0, 1].map(|end| layout.stations[leg.from as usize + end] as f64);
            let error = from + share * (to - from) - item.stretch().1 as f64;
            let error = error - (error / layout.length() as f64).round() * layout.length() as f64;
            assert!(error.abs() < 1e-6, "at {time}, {leg:?} is out by {error}");
        }

        let moves = movers(layout, &items, time);
        for station in 0..layout.sections() {
            let mut here = (0..stories.len()).filter(|&id| stories[id].from == station);
            let waits = |&id: &usize| {
                (stories[id].asked..boarded(id).min(stories[id].ended)).contains(&time)
            };
            let Some(first) = here.find(waits) else { continue };
            assert!(here.all(|later| boarded(later) != time), "overtaken at {time}");
            let (front, is_start) = (layout.stations[station], station == 0 && !layout.is_loop);
            let is_in_the_way = |(item, &moves): (&Naive, &bool)| {
                layout.overlap((front - stories[first].length, front), item.stretch())
                    || is_start && item.stretch().0 == 0 && !moves
            };
            assert!(
                items.iter().zip(&moves).any(is_in_the_way),
                "room at {time}: {:?}",
                stories[first]
            );
        }
        for (item, _) in items.iter_mut().zip(moves).filter(|it| it.1) {
            item.front += 1;
            if item.front == item.goal && item.story.leaves != Some(0) {
                let arrival = item.story.arrivals.get(item.rides - 1);
                assert_eq!(arrival, Some(&(time + 1)), "{:?}", item.story);
            }
        }
        area += items.len() as i64;
    }
    assert!(items.is_empty());
    area
}

#[test]
fn nothing_overlaps_overtakes_or_is_lost() {
    for seed in 0..std::env::var("DWELL_SEEDS").map_or(100, |seeds| seeds.parse().unwrap()) {
        let (mut layout, stories, unseen) =
            (Layout::default(), Stories::default(), Stories::default());
        let (report, shown) =
            follow(Simulation::new().seed(seed), traffic(&mut layout, stories.clone()));
        println!("seed {seed}: {layout:?}");
        let area = check(&layout, &stories.borrow(), &shown);
        check_outputs(&report, &[("belt.length.mean", area as f64 / report.end_time())]);
        check_outputs(&report, &[("belt.unfinished", 0.0)]);

        Simulation::new().seed(seed).run(traffic(&mut layout, unseen.clone())).unwrap();
        assert_eq!(stories, unseen, "an observer changes nothing");
    }
}
