//! Shortest routes.

use std::rc::Rc;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::dijkstra;
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeRef, Reversed};
use sim_core::ROUNDING;

use super::{Layout, NetworkError, PlaceId};

/// Each place's distance to one place, or from it. It is infinite where there is no route.
pub(super) type Tree = Rc<[f64]>;

/// One step of a route.
#[derive(Clone, Copy)]
pub(crate) struct Way {
    pub(crate) from: PlaceId,
    pub(crate) to: PlaceId,
    pub(crate) length: f64,
    /// A table has none.
    pub(crate) link: Option<usize>,
}

impl Layout {
    /// The table's distance, if this is a table.
    pub(super) fn entry(&self, from: PlaceId, to: PlaceId) -> Option<f64> {
        self.table.as_ref().map(|table| table[from * self.places.len() + to])
    }

    /// The lengths of the routes that come in to `root`, or go out of it.
    pub(super) fn tree(&self, root: PlaceId, direction: Direction) -> Tree {
        let (root, length) = (NodeIndex::new(root), |link: &usize| self.links[*link].length);
        let reached = match direction {
            Incoming => dijkstra(Reversed(&self.graph), root, None, |edge| length(edge.weight())),
            Outgoing => dijkstra(&self.graph, root, None, |edge| length(edge.weight())),
        };
        let mut tree = vec![f64::INFINITY; self.places.len()];
        reached.into_iter().for_each(|(place, distance)| tree[place.index()] = distance);
        tree.into()
    }

    /// The steps of the shortest route. `tree` gives the distances to `to`.
    ///
    /// Only the distances come from the search, so its order has no say in a tie.
    pub(super) fn route(
        &self,
        from: PlaceId,
        to: PlaceId,
        tree: impl FnOnce() -> Tree,
    ) -> Result<Vec<Way>, NetworkError> {
        if from == to {
            return Ok(Vec::new());
        } else if let Some(length) = self.entry(from, to) {
            return Ok(vec![Way { from, to, length, link: None }]);
        }
        let (left, mut route, mut here) = (tree(), Vec::new(), from);
        while here != to {
            let is_shortest = |way: &Way| {
                left[way.to] < left[here]
                    && way.length + left[way.to] <= left[here] * (1.0 + ROUNDING)
            };
            let next = self.ways_from(here).filter(is_shortest).min_by_key(|way| way.link);
            here = route.push_mut(next.ok_or_else(|| self.unreachable((from, to)))?).to;
        }
        Ok(route)
    }

    pub(super) fn ways_from(&self, from: PlaceId) -> impl Iterator<Item = Way> {
        self.graph.edges(NodeIndex::new(from)).map(move |edge| {
            let (to, link) = (edge.target().index(), *edge.weight());
            Way { from, to, length: self.links[link].length, link: Some(link) }
        })
    }

    /// Whether one link is the only way in to a place and out of it.
    pub(crate) fn is_dead_end(&self, place: PlaceId) -> bool {
        let edges = |direction| self.graph.edges_directed(NodeIndex::new(place), direction);
        let mut links = edges(Incoming).chain(edges(Outgoing)).map(|edge| edge.weight());
        links.next().is_some_and(|first| links.all(|link| link == first))
    }

    /// Checks that a route leads from every place to every other.
    pub(crate) fn check_connected(&self) -> Result<(), NetworkError> {
        if self.links.is_empty() {
            return Ok(());
        }
        let cut_off = |direction| self.tree(0, direction).iter().position(|it| it.is_infinite());
        let pair = cut_off(Outgoing).map(|to| (0, to)).or(cut_off(Incoming).map(|from| (from, 0)));
        pair.map_or(Ok(()), |pair| Err(self.unreachable(pair)))
    }
}
