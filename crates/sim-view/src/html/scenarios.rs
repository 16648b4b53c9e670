//! Which scenarios the page shows, in which order, and what it says beside their names.

use sim_analysis::{Ranking, Verdict};

use super::bars::Tag;
use crate::Results;
use crate::study::verdict::verdict_in_words;

/// The scenario that changes no parameter, if the others do.
pub(super) fn today(results: &Results) -> Option<usize> {
    let mut unchanged = results.scenarios().filter(|it| it.design().changes.is_empty());
    let today = unchanged.next().filter(|_| results.scenarios().len() > 1);
    today.filter(|_| unchanged.next().is_none()).map(|it| it.place())
}

pub(super) fn best(results: &Results) -> Option<usize> {
    results.ranking()?.order.first().copied()
}

/// The places in the design of up to `most` scenarios: the first, the best, today's, and then the
/// next best or the next.
pub(super) fn chosen(results: &Results, most: usize) -> Vec<usize> {
    let ranked = results.ranking().into_iter().flat_map(Ranking::leaders);
    let firsts = best(results).into_iter().chain(today(results));
    let mut chosen = vec![0];
    for at in firsts.chain(ranked).chain(0..results.scenarios().len()) {
        if chosen.len() < most && !chosen.contains(&at) {
            chosen.push(at);
        }
    }
    chosen
}

pub(super) fn verdict_tag(verdict: Verdict) -> Tag {
    let tone = match verdict {
        Verdict::Met => "good",
        Verdict::NotMet => "bad",
        Verdict::TooCloseToTell | Verdict::NoValue => "plain",
    };
    Tag::new(verdict_in_words(verdict), tone)
}

/// Whether a scenario is today's set-up, or else the one that others are compared with.
pub(super) fn role(results: &Results, at: usize) -> Option<Tag> {
    match today(results) {
        Some(today) if today == at => Some(Tag::new("today", "plain")),
        _ => (at == 0 && results.scenarios().len() > 1).then(|| Tag::new("baseline", "plain")),
    }
}
