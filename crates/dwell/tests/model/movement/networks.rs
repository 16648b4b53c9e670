//! Routes, tables and walks.

use dwell::movement::{Network, NetworkError};
use dwell::prelude::*;

use super::follow;
use crate::support::*;

#[test]
fn a_route_is_the_shortest_and_keeps_to_one_way_links() {
    let site = Network::new().link("a", "c", 9.0).one_way("a", "b", 1.0).link("b", "c", 2.0);
    assert_eq!((site.distance("a", "c"), site.route("a", "c")), (3.0, vec!["a", "b", "c"]));
    assert_eq!((site.distance("b", "a"), site.route("b", "a")), (11.0, vec!["b", "c", "a"]));
    assert_eq!((site.distance("b", "b"), site.route("b", "b")), (0.0, vec!["b"]));
}

#[test]
fn a_tie_goes_to_the_link_that_was_added_first_whatever_the_rounding() {
    let direct = |site: Network| site.link("a", "c", 0.3);
    let round = |site: Network| site.link("a", "b", 0.1).link("b", "c", 0.2);
    assert_eq!(round(direct(Network::new())).route("a", "c"), ["a", "c"]);
    assert_eq!(direct(round(Network::new())).route("a", "c"), ["a", "b", "c"]);
}

#[test]
fn a_table_is_used_as_it_stands() {
    let table = Network::table(["a", "b", "c"], [[0., 1., 9.], [4., 0., 2.], [9., 2., 0.]]);
    assert_eq!((table.distance("a", "c"), table.distance("b", "a")), (9.0, 4.0));
    assert_eq!(table.route("a", "c"), ["a", "c"]);
    let gap = Network::try_distances([("a", "b", 1.0), ("b", "a", 2.0), ("a", "c", 3.0)]);
    assert_eq!(gap, Err(NetworkError::MissingDistance { from: "b".into(), to: "c".into() }));
}

#[test]
fn an_unknown_place_or_an_unreachable_pair_is_named() {
    let site = Network::new().one_way("gate", "dock", 1.0);
    check_misuse("no place `dok`; did you mean `dock`?", async {
        site.walk("gate", "dok", 1.0).await
    });
    check_misuse("no route leads from `dock` to `gate`", async {
        site.walk("dock", "gate", 1.0).await
    });
    check_misuse("a speed must be positive", async { site.walk("gate", "dock", 0.0).await });
}

#[test]
fn a_walk_is_shown_link_by_link() {
    let site = Network::new().one_way("a", "b", 2.0).link("b", "c", 4.0).position("b", 1.0, 2.0);
    let (_, shown) = follow(Simulation::new(), async { site.walk("a", "c", 2.0).await });
    assert_eq!(shown.places[1], ("b".to_owned(), Some((1.0, 2.0))));
    assert_eq!(shown.links, [(0, 1, 2.0), (1, 2, 4.0), (2, 1, 4.0)]);
    let legs = Vec::from_iter(shown.legs.iter().map(|it| (it.from, it.to, it.start, it.end)));
    assert_eq!((legs, shown.gone), (vec![(0, 1, 0.0, 1.0), (1, 2, 1.0, 3.0)], vec![(0, 3.0)]));
}
