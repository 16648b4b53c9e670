//! The links and places that have a capacity, and the vehicles that are in them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use sim_core::{
    Hold, HoldStatus, Holding, Instrument, Primitive, ProcessId, Prospect, Stock, Stocked, Terms,
    WaitList, Waiter,
};

use super::vehicle::Body;
use crate::network::{Map, PlaceId, Way};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Place(PlaceId),
    Link(usize),
}

/// The zones of one network, each made on first use. All fleets share them.
#[derive(Default)]
pub(crate) struct Paths(RefCell<HashMap<Key, Rc<Zone>>>);

/// A link or a place that has a capacity.
pub(super) struct Zone {
    line: WaitList<Request>,
    stock: Stock<Occupant>,
    capacity: usize,
    /// In the order in which they came.
    occupants: RefCell<VecDeque<Hold>>,
    /// The end by which the occupants of a link entered it.
    entrance: Cell<Option<PlaceId>>,
}

pub(super) struct Occupant {
    vehicle: Weak<Body>,
    /// It is on its link, and has not only claimed it.
    has_set_out: bool,
}

impl Holding for Occupant {
    fn status(&self) -> HoldStatus {
        HoldStatus::Holds(1)
    }
}

pub(super) struct Request {
    pub(super) vehicle: Weak<Body>,
    pub(super) wish: Wish,
}

#[derive(Clone, Copy)]
pub(super) enum Wish {
    /// To enter a place, or a link by this end.
    Enter(Option<PlaceId>),
    /// It has been let in, and has yet to learn of that.
    Entered(Hold),
    /// To leave a link, after those who are ahead on it.
    Leave(Hold),
}

impl Map {
    pub(super) fn place_zone(&self, place: PlaceId) -> Option<Rc<Zone>> {
        let capacity = self.places[place].capacity?;
        Some(self.zone(Key::Place(place), capacity, || {
            Instrument::unmeasured(self.name(place), "place")
        }))
    }

    pub(super) fn link_zone(&self, way: Way) -> Option<Rc<Zone>> {
        let (number, link) = (way.link?, &self.links[way.link?]);
        let instrument = || {
            let arrow = if link.is_one_way { "->" } else { "<->" };
            let name = format!("{} {arrow} {}", self.name(link.ends.0), self.name(link.ends.1));
            Instrument::unmeasured(&name, "link")
        };
        Some(self.zone(Key::Link(number), link.capacity?, instrument))
    }

    fn zone(&self, key: Key, capacity: usize, instrument: impl Fn() -> Instrument) -> Rc<Zone> {
        let new = |own: &Weak<Zone>| Zone {
            line: WaitList::for_stock(own, instrument()),
            stock: Stock::default(),
            capacity,
            occupants: RefCell::default(),
            entrance: Cell::new(None),
        };
        self.paths.0.borrow_mut().entry(key).or_insert_with(|| Rc::new_cyclic(new)).clone()
    }
}

impl Zone {
    fn has_room(&self, entrance: Option<PlaceId>) -> bool {
        let present = self.occupants.borrow().len();
        present == 0 || present < self.capacity && entrance == self.entrance.get()
    }

    fn admit(&self, vehicle: &Weak<Body>, entrance: Option<PlaceId>) -> Hold {
        let hold = self
            .stock
            .hold(self.line.run(), || Occupant { vehicle: vehicle.clone(), has_set_out: false });
        self.occupants.borrow_mut().push_back(hold);
        self.entrance.set(entrance);
        hold
    }

    /// Meets a wish at once, if that passes nobody.
    pub(super) fn try_meet(&self, vehicle: &Weak<Body>, wish: Wish) -> Option<Hold> {
        match wish {
            Wish::Enter(entrance) => (self.first_entrant().is_none() && self.has_room(entrance))
                .then(|| self.admit(vehicle, entrance)),
            Wish::Leave(hold) => (self.occupants.borrow()[0] == hold).then_some(hold),
            Wish::Entered(hold) => Some(hold),
        }
    }

    /// The end by which the first in line would enter, and since when it has waited.
    pub(super) fn first_entrant(&self) -> Option<(Option<PlaceId>, f64)> {
        self.line.ids().filter_map(|id| self.line.get(id)).find_map(|it| match it.request.wish {
            Wish::Enter(entrance) => Some((entrance, it.since())),
            _ => None,
        })
    }

    /// Puts an occupant of a link ahead of those who have only claimed it.
    pub(super) fn set_out(&self, hold: Hold) {
        self.stock.get_mut(hold).has_set_out = true;
        let mut occupants = self.occupants.borrow_mut();
        occupants.make_contiguous().sort_by_key(|&hold| !self.stock.get(hold).has_set_out);
    }

    pub(super) fn release(&self, hold: Hold) {
        self.remove(hold);
        self.line.run().run_cleanup(|| self.review());
    }

    fn remove(&self, hold: Hold) {
        self.occupants.borrow_mut().retain(|&other| other != hold);
        self.stock.release(self.line.run(), hold);
    }

    /// Says which process would move an occupant on.
    pub(super) fn set_process(&self, hold: Hold, process: Option<ProcessId>) {
        self.stock.set_process(self.line.run(), hold, process);
    }

    fn vehicle(&self, hold: Hold) -> Option<Rc<Body>> {
        self.stock.get(hold).vehicle.upgrade()
    }

    /// Whether nothing but idle vehicles is in it.
    pub(super) fn is_parked_in(&self) -> bool {
        self.occupants.borrow().iter().all(|&it| self.vehicle(it).is_none_or(|it| it.is_parked()))
    }

    /// The occupants of which one must leave before a wish can be met.
    fn in_the_way(&self, wish: Wish) -> Vec<Hold> {
        let occupants = self.occupants.borrow();
        let entrance = self.first_entrant().and_then(|first| first.0);
        match (wish, self.entrance.get()) {
            (Wish::Enter(_), None) => occupants.iter().copied().collect(),
            (Wish::Enter(_), own) if own != entrance => Vec::from_iter(occupants.back().copied()),
            _ => Vec::from_iter(occupants.front().copied()),
        }
    }
}

impl Primitive for &Zone {
    type Request = Request;
    type Output = Hold;

    fn list(&self) -> &WaitList<Request> {
        &self.line
    }

    fn try_now(&self, request: &mut Request, _: &Terms) -> Option<Hold> {
        self.try_meet(&request.vehicle, request.wish)
    }

    fn review(&self) {
        let mut is_open = true;
        for id in self.line.ids() {
            let Some(mut request) = self.line.request_mut(id) else { continue };
            let is_met = match request.wish {
                Wish::Enter(entrance) => {
                    is_open &= self.has_room(entrance);
                    if is_open {
                        request.wish = Wish::Entered(self.admit(&request.vehicle, entrance));
                    }
                    is_open
                }
                wish => self.try_meet(&request.vehicle, wish).is_some(),
            };
            drop(request);
            if is_met {
                self.line.grant(id);
            }
        }
    }

    fn take(&self, waiter: Waiter<Request>) -> Hold {
        let (Wish::Entered(hold) | Wish::Leave(hold)) = waiter.request.wish else {
            unreachable!("a grant lets its vehicle in")
        };
        self.set_process(hold, self.line.run().process());
        hold
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        if let Wish::Entered(hold) = waiter.request.wish {
            self.remove(hold);
        }
    }
}

impl Stocked for Zone {
    type Request = Request;
    type Holding = Occupant;

    fn line(&self) -> &WaitList<Request> {
        &self.line
    }

    fn stock(&self) -> &Stock<Occupant> {
        &self.stock
    }

    fn prospect(&self, waiter: &Waiter<Request>) -> Prospect {
        let name =
            |vehicle: Option<Rc<Body>>| vehicle.map_or("a vehicle".into(), |it| it.to_string());
        let holds = self.in_the_way(waiter.request.wish);
        let others = Vec::from_iter(holds.iter().map(|&hold| name(self.vehicle(hold))));
        let (own, others) = (name(waiter.request.vehicle.upgrade()), others.join(" and "));
        if self.is_parked_in() {
            Prospect::Never(format!("where {own} is stuck behind the idle {others}"))
        } else {
            Prospect::Behind(holds, format!("with {own} behind {others}"))
        }
    }
}
