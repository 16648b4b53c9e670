//! Which scenarios the page shows, and in which order.

use sim_analysis::Ranking;

use crate::Results;

/// The places in the design of up to `most` scenarios: the first, and then the best or the next.
pub(super) fn chosen(results: &Results, most: usize) -> Vec<usize> {
    let ranked = results.ranking().into_iter().flat_map(Ranking::leaders);
    let mut chosen = vec![0];
    for at in ranked.chain(0..results.scenarios().len()) {
        if chosen.len() < most && !chosen.contains(&at) {
            chosen.push(at);
        }
    }
    chosen
}
