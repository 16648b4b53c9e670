//! Where the waiting is, what is busiest, and how each pool spends its time.

use serde::Serialize;
use sim_analysis::{Estimate, Heading, ScenarioResults};
use sim_core::spans::Shape;
use sim_stats::{Measure, Number, Output};

use super::bars::{Bars, COLOURS, POSITIVE, Row, SHARE};
use super::number::{UTILIZATION, amount, estimate, mean_of, percent};
use crate::Results;
use crate::clip::clip;
use crate::study::choice::sort_by_number;
use crate::study::phrases::list;
use crate::study::terms::{is_class, part_name, thing_name};

/// The most rows of a ranking, folded ones included.
const MOST_ROWS: usize = 120;

/// A scenario's places, ranked.
pub(super) struct Load<'a> {
    results: &'a Results,
    pub(super) scenario: ScenarioResults<'a>,
    /// With the mean number that wait there, the most first. By Little's law, that is also the
    /// order of all the time that is spent waiting.
    pub(super) waiting: Vec<(&'a Heading, Estimate)>,
    /// With their utilization, the highest first.
    pub(super) busiest: Vec<(&'a Heading, Estimate)>,
}

#[derive(Serialize)]
pub(super) struct Rankings {
    waiting: Option<Bars>,
    busiest: Option<Bars>,
    states: Option<Bars>,
}

/// The level and the times of those who wait at a thing, if it is a place to wait at.
///
/// The own lines of a collection or a resource are not, since those in them are idle or only watch.
pub(super) fn waits_at(thing: &Heading, results: &Results) -> Option<(Measure, Measure)> {
    let is_collection = |name: &str| {
        let length = mean_of(Measure::Length).name(name);
        let column = results.get(&length).and_then(|_| results.column(&length).ok()?.source());
        column.is_some_and(|(parent, _)| parent.shape == Shape::Store)
    };
    let is_pool = |name: &str| results.get(&mean_of(Measure::Busy).name(name)).is_some();
    let is_own_line = || thing.parent.as_deref().is_some_and(|it| is_collection(it) || is_pool(it));
    match thing.shape {
        Shape::Store if !is_class(thing) => Some((Measure::Length, Measure::Stay)),
        Shape::Resource => Some((Measure::Queue, Measure::Wait)),
        Shape::Line if !is_own_line() => Some((Measure::Queue, Measure::Wait)),
        _ => None,
    }
}

/// Those at the head of a ranking that cannot be told from its first.
fn leaders<'a>(ranking: &[(&'a Heading, Estimate)]) -> Vec<&'a Heading> {
    let is_close = |it: &&(_, Estimate)| {
        let [top, own] = [ranking[0].1, it.1].map(|it| it.half_width.unwrap_or(0.0));
        ranking[0].1.mean - it.1.mean <= top.hypot(own) + 1e-9 * it.1.mean
    };
    ranking.iter().take_while(is_close).map(|it| it.0).collect()
}

impl<'a> Load<'a> {
    pub(super) fn of(results: &'a Results, at: usize) -> Self {
        let (scenario, things) = (results.at(at), results.things());
        let ranked = |output: &dyn Fn(&Heading) -> Option<Output>| {
            let all =
                things.iter().filter_map(|&it| Some((it, estimate(scenario, it, output(it)?)?)));
            let mut all = Vec::from_iter(all.filter(|it| it.1.mean > 0.0));
            sort_by_number(&mut all, |it| Some(-it.1.mean));
            all
        };
        let waiting = ranked(&|it| Some(mean_of(waits_at(it, results)?.0)));
        let busiest = ranked(&|it| (!is_class(it)).then_some(UTILIZATION));
        Self { results, scenario, waiting, busiest }
    }

    fn name(&self, thing: &Heading) -> String {
        thing_name(self.results, thing)
    }

    fn share_of_waiting(&self, level: Estimate) -> String {
        percent(level.mean / self.waiting.iter().map(|it| it.1.mean).sum::<f64>())
    }

    /// Such as `mean wait 3.0 ± 0.1 minutes`.
    fn mean_time(&self, thing: &Heading) -> Option<String> {
        let times = waits_at(thing, self.results)?.1;
        let time = amount(self.results, self.scenario, thing, mean_of(times))?;
        Some(format!("mean {} {time}", times.as_str()))
    }

    /// How much of the time it is down, if any.
    pub(super) fn down(&self, thing: &Heading) -> Option<String> {
        let up = estimate(self.scenario, thing, Output::Number(Number::Availability))?;
        (up.mean < 1.0).then(|| format!("down {} of the time", percent(1.0 - up.mean)))
    }

    /// Where the waiting is and what is busiest, and whether that makes anything a bottleneck.
    pub(super) fn sentences(&self) -> Vec<String> {
        let rivals = |leaders: &[&Heading]| {
            let names = list(leaders.iter().skip(1).map(|it| format!("`{}`", self.name(it))));
            (!names.is_empty()).then(|| format!("Too close to that to tell apart: {names}."))
        };
        let (most, busiest) = (leaders(&self.waiting), leaders(&self.busiest));
        let mut text = Vec::new();
        if let Some(&(thing, level)) = self.waiting.first() {
            let time = self.mean_time(thing).map(|it| format!(" ({it})")).unwrap_or_default();
            text.push(match (self.waiting.len(), self.share_of_waiting(level), self.name(thing)) {
                (1, _, name) => format!("All the waiting is at `{name}`{time}."),
                (_, share, name) => {
                    format!("The most waiting is at `{name}`: {share} of it all{time}.")
                }
            });
            text.extend(rivals(&most));
        }
        let Some(&(thing, load)) = self.busiest.first() else { return text };
        let (name, load) = (self.name(thing), percent(load.mean));
        let down =
            self.down(thing).map(|it| format!(" while it is up, and {it}")).unwrap_or_default();
        if self.busiest.len() == 1 {
            text.push(format!("`{name}` is {load} busy{down}."));
            return text;
        }
        let conclusion = match (&most[..], &busiest[..]) {
            ([], _) => "Nobody waits, so nothing is a bottleneck.",
            ([most], [busiest]) if most.name == busiest.name && self.busiest[0].1.mean > 0.5 => {
                text.push(format!(
                    "It is also the busiest, at {load}{down}, and so the likely bottleneck."
                ));
                return text;
            }
            _ => {
                "That alone makes no bottleneck: a scenario with more of it shows what it would gain."
            }
        };
        text.push(format!("The busiest is `{name}`, at {load}{down}."));
        text.extend(rivals(&busiest).into_iter().chain([conclusion.to_owned()]));
        text
    }

    pub(super) fn rankings(&self) -> Option<Rankings> {
        let waiting = self.waiting.iter().take(MOST_ROWS).map(|&(thing, level)| {
            let mut row = Row::new(self.name(thing), self.share_of_waiting(level));
            row.detail = self.mean_time(thing).unwrap_or_default();
            row.bar("bar hot", level, POSITIVE)
        });
        let waiting = Bars::new("Where the waiting is".into(), waiting.collect(), None, &[0.0]);
        let waiting = waiting
            .note("Each place's share of all the time that is spent waiting, or held in a queue.");
        let busiest = self.busiest.iter().take(MOST_ROWS).map(|&(thing, load)| {
            let text = amount(self.results, self.scenario, thing, UTILIZATION);
            let mut row = Row::new(self.name(thing), text.unwrap_or_default());
            row.detail = self.down(thing).map(|it| format!("while up; {it}")).unwrap_or_default();
            row.bar("bar", load, SHARE)
        });
        let busiest = Bars::new("What is busiest".into(), busiest.collect(), None, &SHARE);
        let busiest = busiest.note("The share of its time in service for which each is in use. Time that is down or off shift is left out.");
        // One bar compares nothing, and the answer has its figure.
        let rankings = Rankings {
            waiting: (self.waiting.len() > 1).then(|| waiting.folded()),
            busiest: (self.busiest.len() > 1).then(|| busiest.folded()),
            states: self.states(),
        };
        let Rankings { waiting, busiest, states } = &rankings;
        [waiting, busiest, states].iter().any(|it| it.is_some()).then_some(rankings)
    }

    /// Each pool's shares of time, and each state's, with those that are least idle first.
    fn states(&self) -> Option<Bars> {
        let things = self.results.things();
        let mut parts = hashbrown::HashMap::<&str, Vec<_>>::new();
        for &part in &things {
            let share = estimate(self.scenario, part, Output::Number(Number::Share));
            if let Some((parent, share)) =
                part.parent.as_ref().zip(share.filter(|it| it.mean > 1e-9))
            {
                parts.entry(parent).or_default().push((part, share.mean));
            }
        }
        let is_pool = |it: &&&Heading| it.shape != Shape::State;
        let wholes =
            things.iter().filter(is_pool).filter_map(|&it| Some((it, &parts.get(&*it.name)?[..])));
        let mut wholes = Vec::from_iter(wholes);
        sort_by_number(&mut wholes, |(whole, parts)| {
            let idle = parts.iter().find(|it| it.0.shape == Shape::Idle);
            (whole.shape != Shape::Member).then(|| idle.map_or(0.0, |it| it.1))
        });
        let mut names = vec!["working".to_owned(), "idle".to_owned()];
        let mut is_used = vec![false; 2];
        let class =
            |at: usize| format!("part c{}", if at < 2 { at } else { 2 + (at - 2) % (COLOURS - 2) });
        let rows = wholes.into_iter().take(MOST_ROWS).map(|(whole, parts)| {
            let mut parts = Vec::from_iter(parts.iter().map(|&(part, share)| {
                let name = part_name(self.results, part);
                let at = names.iter().position(|it| *it == name).unwrap_or(names.len());
                if at == names.len() {
                    names.push(name.clone());
                    is_used.push(false);
                }
                is_used[at] = true;
                (at, format!("{name} {}", percent(share)), share)
            }));
            parts.sort_by_key(|&(at, ..)| (at == 1, at));
            let (mut row, mut from) = (Row::new(self.name(whole), String::new()), 0.0);
            row.detail = clip(&Vec::from_iter(parts.iter().map(|it| &*it.1)).join(", "));
            for (at, text, share) in parts {
                row = row.mark(&class(at), [from, from + share], text);
                from += share;
            }
            row
        });
        let mut bars =
            Bars::new("How each pool spends its time".into(), rows.collect(), None, &SHARE);
        let used = names.into_iter().enumerate().filter(|&(at, _)| is_used[at]);
        bars.key = used.map(|(at, name)| (class(at), name)).collect();
        bars.folded().if_any()
    }
}
