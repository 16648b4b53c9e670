//! Which scenarios the page shows, and how each of them ranks.

use crate::Results;

/// The places in the design of up to `most` scenarios: the first, and then the best or the next.
pub(super) fn chosen(results: &Results, most: usize) -> Vec<usize> {
    let ranked = results.ranking().iter().flat_map(|it| &it.order).copied().collect::<Vec<_>>();
    let mut chosen = vec![0];
    for at in ranked.into_iter().chain(0..results.scenarios().len()) {
        if chosen.len() < most && !chosen.contains(&at) {
            chosen.push(at);
        }
    }
    chosen
}

/// Whether the scenario at a place in the design is the best, or could be.
pub(super) fn standing(results: &Results, at: usize) -> Option<&'static str> {
    let contenders = &results.ranking()?.contenders;
    contenders.contains(&at).then_some(if contenders.len() == 1 { "best" } else { "could be best" })
}
