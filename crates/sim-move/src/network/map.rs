//! What one run keeps about a network.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use petgraph::Direction::{self, Incoming, Outgoing};
use sim_core::Run;
use sim_core::spans::Leg;

use super::routes::Tree;
use super::{Layout, Network, NetworkError, PlaceId, Way};
use crate::fleet::Paths;
use crate::showing::show_map;

/// The most distances that a run keeps for one network, which take 32 MiB.
const DISTANCES_KEPT: usize = 1 << 22;

pub(crate) struct Map {
    network: Network,
    pub(crate) run: Run,
    /// The number under which observers know its first place, if any follows movement.
    pub(crate) first_shown: Option<u64>,
    trees: RefCell<Trees>,
    pub(crate) paths: Paths,
}

/// The trees that were last worked out. Which those are changes no result.
struct Trees {
    /// Two for each place.
    by_root: Vec<Option<Tree>>,
    oldest_first: VecDeque<usize>,
}

/// A run's maps, by the address of each network that it has met. The network keeps that address.
#[derive(Default)]
struct Maps(RefCell<HashMap<*const Layout, (Network, Rc<Map>)>>);

impl Map {
    pub(crate) fn of(network: &Network, run: &Run) -> Rc<Self> {
        let (maps, address) = (run.local::<Maps>(), Arc::as_ptr(&network.0));
        if let Some((_, map)) = maps.0.borrow().get(&address) {
            return map.clone();
        }
        // A file that is read twice is still one site.
        let equal = maps.0.borrow().values().find(|it| it.0 == *network).map(|it| it.1.clone());
        let map = equal.unwrap_or_else(|| Rc::new(Self::new(network, run)));
        maps.0.borrow_mut().insert(address, (network.clone(), map.clone()));
        map
    }

    fn new(network: &Network, run: &Run) -> Self {
        let layout = &*network.0;
        let show = || {
            let ways = (0..layout.places.len()).flat_map(|place| layout.ways_from(place));
            let places = layout.places.iter().map(|place| (&*place.name, place.position));
            show_map(run, places, ways.map(|way| (way.from, way.to, way.length)))
        };
        let by_root = vec![None; 2 * layout.places.len()];
        Self {
            network: network.clone(),
            run: run.clone(),
            first_shown: run.shows_movement().then(show),
            trees: RefCell::new(Trees { by_root, oldest_first: VecDeque::new() }),
            paths: Paths::default(),
        }
    }

    fn with_tree<T>(&self, root: PlaceId, direction: Direction, read: impl Fn(&Tree) -> T) -> T {
        let Trees { by_root, oldest_first } = &mut *self.trees.borrow_mut();
        let key = 2 * root + direction.index();
        if by_root[key].is_none() {
            let is_full = oldest_first.len() * self.places.len() >= DISTANCES_KEPT;
            oldest_first.pop_front_if(|_| is_full).inspect(|&oldest| by_root[oldest] = None);
            oldest_first.push_back(key);
        }
        read(by_root[key].get_or_insert_with(|| self.tree(root, direction)))
    }

    /// A distance, for a caller that asks about many places and the same `to`.
    pub(crate) fn distance_to(&self, from: PlaceId, to: PlaceId) -> f64 {
        self.entry(from, to).unwrap_or_else(|| self.with_tree(to, Incoming, |tree| tree[from]))
    }

    /// A distance, for a caller that asks about the same `from` and many places.
    pub(crate) fn distance_from(&self, from: PlaceId, to: PlaceId) -> f64 {
        self.entry(from, to).unwrap_or_else(|| self.with_tree(from, Outgoing, |tree| tree[to]))
    }

    pub(crate) fn route(&self, from: PlaceId, to: PlaceId) -> Result<Vec<Way>, NetworkError> {
        self.network.0.route(from, to, || self.with_tree(to, Incoming, Tree::clone))
    }

    /// A leg along the whole of `way` that takes no time, if any observer follows movement.
    pub(crate) fn leg(&self, mover: u64, way: Way) -> Option<Leg> {
        let (first, now) = (self.first_shown?, self.run.now());
        Some(Leg {
            mover,
            from: first + way.from as u64,
            to: first + way.to as u64,
            from_share: 0.0,
            to_share: 1.0,
            start: now,
            end: now,
            is_loaded: false,
            subject: None,
        })
    }
}

impl Deref for Map {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.network.0
    }
}
