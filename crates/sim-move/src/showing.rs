//! The numbers under which a run's observers know its places and what moves among them.

use std::cell::Cell;

use sim_core::Run;
use sim_core::spans::SpanEvent;

#[derive(Default)]
struct Numbers {
    maps: Cell<u64>,
    places: Cell<u64>,
    movers: Cell<u64>,
}

/// A number for a vehicle, an item or a walker.
pub(crate) fn new_mover(run: &Run) -> u64 {
    let movers = &run.local::<Numbers>().movers;
    movers.replace(movers.get() + 1)
}

/// Shows a new map, whose links count its places from 0. Gives the number of its first place.
pub(crate) fn show_map<'a>(
    run: &Run,
    places: impl Iterator<Item = (&'a str, Option<(f64, f64)>)>,
    links: impl Iterator<Item = (usize, usize, f64)>,
) -> u64 {
    let numbers = run.local::<Numbers>();
    let (map, first) = (numbers.maps.replace(numbers.maps.get() + 1), numbers.places.get());
    for (name, position) in places {
        let place = numbers.places.replace(numbers.places.get() + 1);
        run.show_movement(SpanEvent::Place { place, map, position }, name, "");
    }
    for (from, to, length) in links {
        let (from, to) = (first + from as u64, first + to as u64);
        run.show_movement(SpanEvent::Link { from, to, length }, "", "");
    }
    first
}
