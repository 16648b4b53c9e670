//! Named places, and the links or the distances between them.

mod error;
mod map;
mod routes;
mod walk;

use std::fmt;
use std::sync::Arc;

pub use error::NetworkError;
pub(crate) use error::{did_you_mean, similar};
use hashbrown::HashMap;
pub(crate) use map::Map;
use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};
pub(crate) use routes::Way;
use sim_core::{Run, misuse};
pub use walk::Walk;

/// A place, by its order of first mention.
pub(crate) type PlaceId = usize;

#[derive(Clone, PartialEq)]
pub(crate) struct Place {
    pub(crate) name: Arc<str>,
    pub(crate) position: Option<(f64, f64)>,
    pub(crate) capacity: Option<usize>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Link {
    pub(crate) ends: (PlaceId, PlaceId),
    pub(crate) length: f64,
    pub(crate) is_one_way: bool,
    pub(crate) capacity: Option<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Layout {
    pub(crate) places: Vec<Place>,
    pub(crate) links: Vec<Link>,
    /// The distances of a network that has no links, row by row.
    table: Option<Vec<f64>>,
    by_name: HashMap<Arc<str>, PlaceId>,
    by_ends: HashMap<(PlaceId, PlaceId), usize>,
    /// An edge for each direction of a link, with that link's number.
    graph: DiGraph<(), usize>,
}

/// Named places with links between them, or with a table of their distances.
///
/// It is a value that belongs to no run, and its clones are cheap. Within a run, equal networks are
/// one network, so their vehicles meet.
///
/// ```
/// # use sim_move::*;
/// let site = Network::new().link("gate", "yard", 50.0).one_way("yard", "dock", 30.0);
/// assert_eq!(site.distance("gate", "dock"), 80.0);
/// assert_eq!(site.route("gate", "dock"), ["gate", "yard", "dock"]);
/// ```
#[derive(Clone, Default)]
pub struct Network(pub(crate) Arc<Layout>);

#[track_caller]
pub(crate) fn or_misuse<T>(result: Result<T, NetworkError>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => misuse(error),
    }
}

impl Network {
    /// A network with no places. They come with its links.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a link that goes both ways.
    #[must_use]
    #[track_caller]
    pub fn link(mut self, from: impl AsRef<str>, to: impl AsRef<str>, length: f64) -> Self {
        or_misuse(self.try_link(from.as_ref(), to.as_ref(), length, false));
        self
    }

    /// Adds a link that goes one way.
    #[must_use]
    #[track_caller]
    pub fn one_way(mut self, from: impl AsRef<str>, to: impl AsRef<str>, length: f64) -> Self {
        or_misuse(self.try_link(from.as_ref(), to.as_ref(), length, true));
        self
    }

    /// Lets no more than `vehicles` on a link at once. They all go the same way, and none overtakes.
    #[must_use]
    #[track_caller]
    pub fn link_capacity(
        mut self,
        from: impl AsRef<str>,
        to: impl AsRef<str>,
        vehicles: usize,
    ) -> Self {
        or_misuse(self.try_link_capacity(from.as_ref(), to.as_ref(), vehicles));
        self
    }

    /// Lets no more than `vehicles` be at a place at once, whether they stand or pass.
    #[must_use]
    #[track_caller]
    pub fn place_capacity(mut self, place: impl AsRef<str>, vehicles: usize) -> Self {
        or_misuse(self.try_place_capacity(place.as_ref(), vehicles));
        self
    }

    /// Says where to draw a place. It changes no distance.
    #[must_use]
    #[track_caller]
    pub fn position(mut self, place: impl AsRef<str>, x: f64, y: f64) -> Self {
        or_misuse(self.try_position(place.as_ref(), x, y));
        self
    }

    /// A table of distances from each row's place to each column's, which is used as it stands.
    ///
    /// ```
    /// # use sim_move::*;
    /// let floors = Network::table(["ward", "theatre"], [[0.0, 40.0], [55.0, 0.0]]);
    /// assert_eq!(floors.distance("theatre", "ward"), 55.0);
    /// ```
    #[track_caller]
    pub fn table<const N: usize>(places: [&str; N], rows: [[f64; N]; N]) -> Self {
        let row = |(from, row)| places.iter().zip(row).map(move |(&to, it)| (from, to, it));
        Self::distances(places.into_iter().zip(rows).flat_map(row))
    }

    /// A table of distances, pair by pair. It needs every pair, either in both directions or, if all
    /// distances are the same both ways, in only one.
    #[track_caller]
    pub fn distances<S: AsRef<str>>(pairs: impl IntoIterator<Item = (S, S, f64)>) -> Self {
        or_misuse(Self::try_distances(pairs))
    }

    /// As [`distances`](Self::distances), for data from outside the program.
    pub fn try_distances<S: AsRef<str>>(
        pairs: impl IntoIterator<Item = (S, S, f64)>,
    ) -> Result<Self, NetworkError> {
        let (mut layout, mut given) = (Layout::default(), HashMap::new());
        for (from, to, distance) in pairs {
            let ends = (layout.add_place(from.as_ref()), layout.add_place(to.as_ref()));
            if !(distance == 0.0 || distance > 0.0 && distance.is_finite() && ends.0 != ends.1) {
                let (from, to) = layout.names(ends);
                return Err(NetworkError::Distance { from, to, distance });
            } else if ends.0 != ends.1 && given.insert(ends, distance).is_some() {
                let (from, to) = layout.names(ends);
                return Err(NetworkError::RepeatedDistance { from, to });
            }
        }
        let is_half = given.keys().all(|&(from, to)| !given.contains_key(&(to, from)));
        let distance = |(from, to)| match given.get(&(from, to)) {
            None if from == to => Ok(0.0),
            found => {
                found.or(given.get(&(to, from)).filter(|_| is_half)).copied().ok_or_else(|| {
                    let (from, to) = layout.names((from, to));
                    NetworkError::MissingDistance { from, to }
                })
            }
        };
        let all = 0..layout.places.len();
        let pairs = all.clone().flat_map(|from| all.clone().map(move |to| (from, to)));
        layout.table = Some(pairs.map(distance).collect::<Result<_, _>>()?);
        Ok(Self(Arc::new(layout)))
    }

    /// As [`link`](Self::link) or [`one_way`](Self::one_way), for data from outside the program.
    pub fn try_link(
        &mut self,
        from: &str,
        to: &str,
        length: f64,
        is_one_way: bool,
    ) -> Result<(), NetworkError> {
        let layout = self.with_links()?;
        if from == to {
            return Err(NetworkError::Circular(from.into()));
        } else if !(length > 0.0 && length.is_finite()) {
            return Err(NetworkError::Length { from: from.into(), to: to.into(), length });
        }
        let ends = (layout.add_place(from), layout.add_place(to));
        let ways = &[ends, (ends.1, ends.0)][..if is_one_way { 1 } else { 2 }];
        if let Some(&way) = ways.iter().find(|&way| layout.by_ends.contains_key(way)) {
            let (from, to) = layout.names(way);
            return Err(NetworkError::RepeatedLink { from, to });
        }
        for &(from, to) in ways {
            layout.by_ends.insert((from, to), layout.links.len());
            layout.graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), layout.links.len());
        }
        layout.links.push(Link { ends, length, is_one_way, capacity: None });
        Ok(())
    }

    /// As [`link_capacity`](Self::link_capacity), for data from outside the program.
    pub fn try_link_capacity(
        &mut self,
        from: &str,
        to: &str,
        vehicles: usize,
    ) -> Result<(), NetworkError> {
        let layout = self.with_links()?;
        let no_link = || NetworkError::NoLink { from: from.into(), to: to.into() };
        let link = *layout.by_ends.get(&layout.find_both(from, to)?).ok_or_else(no_link)?;
        layout.links[link].capacity = Some(capacity(vehicles)?);
        Ok(())
    }

    /// As [`place_capacity`](Self::place_capacity), for data from outside the program.
    pub fn try_place_capacity(&mut self, place: &str, vehicles: usize) -> Result<(), NetworkError> {
        let layout = self.with_links()?;
        let place = layout.find(place)?;
        layout.places[place].capacity = Some(capacity(vehicles)?);
        Ok(())
    }

    /// As [`position`](Self::position), for data from outside the program.
    pub fn try_position(&mut self, place: &str, x: f64, y: f64) -> Result<(), NetworkError> {
        let found = self.0.find(place)?;
        if !(x.is_finite() && y.is_finite()) {
            return Err(NetworkError::Position(place.into()));
        }
        Arc::make_mut(&mut self.0).places[found].position = Some((x, y));
        Ok(())
    }

    fn with_links(&mut self) -> Result<&mut Layout, NetworkError> {
        if self.0.table.is_some() {
            Err(NetworkError::IsTable)
        } else {
            Ok(Arc::make_mut(&mut self.0))
        }
    }

    /// The names of its places, in the order of their first mention.
    pub fn places(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.places.iter().map(|place| &*place.name)
    }

    /// The length of the shortest route, or the table's entry. It is misuse if there is none.
    #[track_caller]
    pub fn distance(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> f64 {
        or_misuse(self.try_distance(from.as_ref(), to.as_ref()))
    }

    /// As [`distance`](Self::distance), with an error that names the unknown place or the pair.
    pub fn try_distance(&self, from: &str, to: &str) -> Result<f64, NetworkError> {
        let (from, to) = self.0.find_both(from, to)?;
        let distance = match Run::try_current() {
            Some(run) => Map::of(self, &run).distance_to(from, to),
            None => self.0.entry(from, to).unwrap_or_else(|| self.0.tree(to, Incoming)[from]),
        };
        if distance.is_finite() { Ok(distance) } else { Err(self.0.unreachable((from, to))) }
    }

    /// The places along the shortest route, with both ends. Where routes tie, it leaves each place
    /// by the link that was added first.
    #[track_caller]
    pub fn route(&self, from: impl AsRef<str>, to: impl AsRef<str>) -> Vec<&str> {
        let (from, to) = or_misuse(self.0.find_both(from.as_ref(), to.as_ref()));
        let ways = or_misuse(match Run::try_current() {
            Some(run) => Map::of(self, &run).route(from, to),
            None => self.0.route(from, to, || self.0.tree(to, Incoming)),
        });
        [from].into_iter().chain(ways.iter().map(|way| way.to)).map(|it| self.0.name(it)).collect()
    }
}

fn capacity(vehicles: usize) -> Result<usize, NetworkError> {
    if vehicles == 0 { Err(NetworkError::NoCapacity) } else { Ok(vehicles) }
}

impl Layout {
    fn add_place(&mut self, name: &str) -> PlaceId {
        if let Some(&place) = self.by_name.get(name) {
            return place;
        }
        let name = Arc::<str>::from(name);
        self.by_name.insert(name.clone(), self.places.len());
        self.places.push(Place { name, position: None, capacity: None });
        self.graph.add_node(()).index()
    }

    pub(crate) fn find(&self, name: &str) -> Result<PlaceId, NetworkError> {
        self.by_name.get(name).copied().ok_or_else(|| {
            let similar = similar(name, self.places.iter().map(|place| &*place.name));
            NetworkError::UnknownPlace { name: name.into(), similar: similar.map(Into::into) }
        })
    }

    fn find_both(&self, from: &str, to: &str) -> Result<(PlaceId, PlaceId), NetworkError> {
        Ok((self.find(from)?, self.find(to)?))
    }

    pub(crate) fn name(&self, place: PlaceId) -> &str {
        &self.places[place].name
    }

    fn names(&self, (from, to): (PlaceId, PlaceId)) -> (String, String) {
        (self.name(from).into(), self.name(to).into())
    }

    fn unreachable(&self, pair: (PlaceId, PlaceId)) -> NetworkError {
        let (from, to) = self.names(pair);
        NetworkError::Unreachable { from, to }
    }
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        let (own, other) = (&*self.0, &*other.0);
        (&own.places, &own.links, &own.table) == (&other.places, &other.links, &other.table)
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (places, links) = (self.0.places.len(), self.0.links.len());
        f.debug_struct("Network").field("places", &places).field("links", &links).finish()
    }
}
