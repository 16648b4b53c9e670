//! A study's answer to the question which scenario to choose, in sentences.

use sim_analysis::{Direction, Estimate, Found, Judged, Ranking, Verdict};
use sim_stats::figure;

use super::Results;
use super::phrases::list;
use super::voice::Voice;

const WITHIN_ROUNDING: &str = "They differ by less than percentiles may be rounded.";

pub(crate) fn verdict_in_words(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Met => "met",
        Verdict::TooCloseToTell => "too close to tell",
        Verdict::NoValue => "no value",
        Verdict::NotMet => "not met",
    }
}

/// The interval that leaves a requirement too close to tell in the scenario at a place, if one does.
pub(crate) fn open_interval(judged: &Judged, at: usize) -> Option<[f64; 2]> {
    judged.intervals[at].filter(|_| judged.verdicts[at] == Verdict::TooCloseToTell)
}

impl Results {
    /// Which scenario is best, by how much and how surely, if the study has a goal, and which meet
    /// its requirements, if it has any.
    pub fn verdict(&self) -> Option<String> {
        Voice::exact(self).verdict()
    }

    /// Whether several scenarios could be the best, and rounding can account for their differences.
    pub(crate) fn is_hidden_by_rounding(&self, ranking: &Ranking) -> bool {
        let (Ok(goal), [best, rest @ ..]) =
            (self.column(&ranking.goal.output), &*ranking.contenders)
        else {
            return false;
        };
        !rest.is_empty()
            && rest.iter().all(|&at| self.at(at).is_within_rounding_of(self.at(*best), goal))
    }

    /// Whether the scenario at a place in the design is the best, or could be.
    pub(crate) fn standing(&self, at: usize) -> Option<&'static str> {
        let Ranking { contenders, undecided, .. } = self.ranking()?;
        let is_alone = contenders[..] == [at] && undecided.is_empty();
        let could_be = contenders.contains(&at) || undecided.contains(&at);
        could_be.then_some(if is_alone { "best" } else { "could be best" })
    }
}

impl Voice<'_> {
    pub(crate) fn verdict(&self) -> Option<String> {
        let sentences = match (self.ranking(), &self.conclusions().found) {
            (Some(ranking), _) if !ranking.incomplete.is_empty() => vec![self.no_verdict(ranking)],
            (Some(ranking), _) if ranking.order.is_empty() => self.none_meets(&ranking.undecided),
            (Some(ranking), Some(found)) => self.chosen(ranking, found),
            (Some(ranking), None) => self.best(ranking)?,
            (None, _) if self.requirements().is_empty() => return None,
            (None, _) => self.who_meets(),
        };
        Some(sentences.join(" "))
    }

    /// The goal's `gap` from the scenario at `from`, which is called `other`.
    fn gap(&self, ranking: &Ranking, gap: Estimate, from: usize, other: &str) -> String {
        let goal = self.column(&ranking.goal.output);
        if gap.mean == 0.0 && goal.is_ok_and(|it| self.at(from).rounding(it) > 0.0) {
            return format!("the same, once rounded, as {other}");
        } else if gap.is_zero() {
            return format!("exactly the same as {other}");
        }
        let (output, way) = (&ranking.goal.output, if gap.mean < 0.0 { "lower" } else { "higher" });
        let size = self.of_goal(ranking, Estimate { mean: gap.mean.abs(), ..gap });
        format!("{} {way} than {other}", self.difference(output, size, from))
    }

    fn quote(&self, at: usize) -> String {
        format!("`{}`", self.at(at).name())
    }

    fn quotes(&self, places: &[usize]) -> String {
        list(places.iter().map(|&at| self.quote(at)))
    }

    /// Such as `the requirements`.
    fn asked(&self) -> &'static str {
        if self.requirements().len() == 1 { "the requirement" } else { "the requirements" }
    }

    fn is_search(&self) -> bool {
        !self.design().questions.search.is_empty()
    }

    fn is_exact(&self, name: &str) -> bool {
        self.column(name).is_ok_and(|column| column.is_exact())
    }

    /// An estimate of the goal, which has no interval if the goal is only of parameters.
    fn of_goal(&self, ranking: &Ranking, estimate: Estimate) -> Estimate {
        let half_width = estimate.half_width.filter(|_| !self.is_exact(&ranking.goal.output));
        Estimate { half_width, ..estimate }
    }

    fn headline(&self, ranking: &Ranking, estimate: Option<Estimate>) -> String {
        let output = &ranking.goal.output;
        let extreme = match ranking.goal.direction {
            Direction::Minimize => "lowest",
            Direction::Maximize => "highest",
        };
        let opening = match (ranking.contenders.len(), ranking.undecided.len()) {
            _ if self.is_search() => "Best found",
            (1, 0) => "Best",
            (1, _) => "Best so far",
            _ => "No clear best",
        };
        let among = (!self.requirements().is_empty())
            .then(|| format!(", of those shown to meet {}", self.asked()));
        format!(
            "{opening}: {} has the {extreme} {}{}{}.",
            self.quote(ranking.order[0]),
            self.name(output),
            estimate
                .map(|it| format!(", {}", self.amount(output, self.of_goal(ranking, it))))
                .unwrap_or_default(),
            among.unwrap_or_default()
        )
    }

    /// The verdict on scenarios that were all run alike.
    fn best(&self, ranking: &Ranking) -> Option<Vec<String>> {
        let (output, best) = (&ranking.goal.output, self.at(ranking.order[0]));
        let estimate = best.get(output)?;
        let mut text = vec![self.headline(ranking, Some(estimate))];
        let next = ranking.order.get(1);
        let from_first = best.difference(output).filter(|_| next != Some(&0));
        let from_next = ranking.margin.zip(next);
        let from_next = from_next.map(|(it, &next)| {
            self.gap(ranking, it, next, &format!("the next best, {}", self.quote(next)))
        });
        let from_first = from_first.map(|it| self.gap(ranking, it, 0, &self.quote(0)));
        let gaps = Vec::from_iter(from_first.into_iter().chain(from_next));
        let is_exact = self.is_exact(output);
        // The gaps in a cost that is only of parameters tell a reader nothing.
        let has_gaps = !(gaps.is_empty() || is_exact && self.is_plain);
        text.extend(has_gaps.then(|| format!("That is {}.", gaps.join(", and "))));
        let figures =
            self.requirements().iter().filter(|it| self.is_plain && !self.is_exact(&it.figure));
        text.extend(figures.filter_map(|it| {
            let amount = self.amount(&it.figure, best.get(&it.figure)?);
            Some(format!("The study requires {}, and there it is {amount}.", self.requirement(it)))
        }));

        let count = self.scenarios().filter(|it| it.verdict() != Verdict::NotMet).count();
        let surely =
            format!("With {} confidence, allowing for {count} scenarios", self.confidence());
        let other = if self.requirements().is_empty() { "other" } else { "other of those" };
        text.extend(match &ranking.contenders[..] {
            [_] if is_exact || ranking.order.len() == 1 => None,
            [_] => Some(format!("{surely}, no {other} could be the best.")),
            tied if is_exact => Some(format!("{} tie.", self.quotes(tied))),
            _ if estimate.half_width.is_none() => {
                Some("One value cannot tell them apart.".to_owned())
            }
            tied if self.is_hidden_by_rounding(ranking) => Some(format!(
                "{surely}, the best is one of {}. {WITHIN_ROUNDING}",
                self.quotes(tied)
            )),
            tied if tied.iter().all(|&at| self.at(at).values(output).eq(best.values(output))) => {
                Some(format!(
                    "{surely}, the best are {}, which tie in every replication.",
                    self.quotes(tied)
                ))
            }
            contenders => Some(format!(
                "{surely}, the best is one of {}. More replications may tell them apart. The \
                 leader's figure is likely flattered by its being picked.",
                self.quotes(contenders)
            )),
        });
        let is_clear = ranking.contenders.len() == 1 && !is_exact;
        if let Some(margin) = ranking.margin.filter(|it| is_clear && !it.has_varied()) {
            let chance = self.rare_chance(margin.n);
            text.push(format!(
                "The margin never varied, so that leaves out any event with a chance under {chance}."
            ));
        }
        text.extend(self.on_requirements(Some(ranking.order[0]), &ranking.undecided));
        Some(text)
    }

    /// The verdict of a selection or a search.
    fn chosen(&self, ranking: &Ranking, found: &Found) -> Vec<String> {
        let mut text = vec![self.headline(ranking, found.goal)];
        let from_first = found.difference.map(|it| self.gap(ranking, it, 0, &self.quote(0)));
        text.extend(from_first.map(|gap| format!("That is {gap}.")));
        let figures = found.requirements.iter();
        let figures = list(
            figures.map(|(name, it)| format!("{} is {}", self.name(name), self.amount(name, *it))),
        );
        text.extend((!figures.is_empty()).then(|| format!("There, {figures}.")));
        let fresh =
            found.goal.iter().chain(found.requirements.iter().map(|it| &it.1)).map(|it| it.n).max();
        text.extend(fresh.map(|n| {
            format!("These figures are from {n} fresh replications, which did not choose it.")
        }));

        let (surely, count) =
            (format!("With {} confidence", self.confidence()), self.scenarios().len());
        let among = if self.is_search() { "finalists" } else { "scenarios" };
        text.extend(match (&ranking.contenders[..], self.design().questions.indifference) {
            ([_], _) if self.is_exact(&ranking.goal.output) || count == 1 => None,
            ([_], Some(size)) => Some(format!(
                "{surely}, none of the {count} {among}{} is better by {} or more.",
                if self.requirements().is_empty() { "" } else { " that qualifies" },
                figure(size)
            )),
            ([_], None) => Some(format!("{surely}, no other finalist that qualifies is better.")),
            (tied, _) => {
                Some(format!("{surely}, the best of the {among} is one of {}.", self.quotes(tied)))
            }
        });
        text.extend(self.is_hidden_by_rounding(ranking).then(|| WITHIN_ROUNDING.to_owned()));
        text.extend(self.on_requirements(Some(ranking.order[0]), &ranking.undecided));
        text.push(self.spent(found));
        text
    }

    fn spent(&self, found: &Found) -> String {
        match self.design().questions.budget {
            Some(budget) => format!(
                "The search took {} of its {budget} runs, and may have missed a better setting.",
                found.runs
            ),
            None => format!("The selection took {} runs.", found.runs),
        }
    }

    fn none_meets(&self, undecided: &[usize]) -> Vec<String> {
        let (what, asked) = (if self.is_search() { "finalist" } else { "scenario" }, self.asked());
        let meets = if undecided.is_empty() { "meets" } else { "is shown to meet" };
        let mut text = vec![format!("No {what} {meets} {asked}.")];
        text.extend(self.on_requirements(None, undecided));
        text.extend(self.conclusions().found.as_ref().map(|found| self.spent(found)));
        text
    }

    /// The verdict of a study that has requirements and ranks nothing.
    fn who_meets(&self) -> Vec<String> {
        let with = |wanted: &[Verdict]| {
            Vec::from_iter(
                self.scenarios().filter(|it| wanted.contains(&it.verdict())).map(|it| it.place()),
            )
        };
        let (met, undecided) =
            (with(&[Verdict::Met]), with(&[Verdict::TooCloseToTell, Verdict::NoValue]));
        let (opening, undecided) = match &met[..] {
            _ if self.scenarios().len() == 1 => {
                let each = self.requirements().iter().map(|it| {
                    let verdict = match it.verdicts[0] {
                        Verdict::NoValue => "not judged, since some runs have no value for it",
                        verdict => verdict_in_words(verdict),
                    };
                    match self.is_plain {
                        true => {
                            format!("the requirement for {} is `{verdict}`", self.requirement(it))
                        }
                        false => format!("`{}` is {verdict}", it.requirement),
                    }
                });
                (list(each) + ".", Vec::new())
            }
            [] => return self.none_meets(&undecided),
            [one] => (format!("{} meets {}.", self.quote(*one), self.asked()), undecided),
            several => (format!("{} meet {}.", self.quotes(several), self.asked()), undecided),
        };
        let failing = Some(with(&[Verdict::NotMet])).filter(|it| !it.is_empty() && !met.is_empty());
        let failing = failing.map(|it| format!("It is not so with {}.", self.quotes(&it)));
        [
            vec![opening],
            Vec::from_iter(failing),
            self.on_requirements(met.first().copied(), &undecided),
        ]
        .concat()
    }

    /// What is left open of the requirements, and the risk of their verdicts.
    fn on_requirements(&self, chosen: Option<usize>, undecided: &[usize]) -> Vec<String> {
        let (close, lacking): (Vec<_>, Vec<_>) =
            undecided.iter().partition(|&&at| self.at(at).verdict() == Verdict::TooCloseToTell);
        let mut text = Vec::new();
        if !close.is_empty() {
            let could = if chosen.is_some() && self.ranking().is_some() {
                "could be better, but "
            } else {
                ""
            };
            let more = match &self.design().questions {
                asked if asked.budget.is_some() => "A larger budget",
                asked if asked.indifference.is_some() => "A higher cap on the replications",
                _ => "More replications",
            };
            let verb = if close.len() == 1 { "is" } else { "are" };
            text.push(format!(
                "{} {could}{verb} too close to tell. {more} may settle that.",
                self.quotes(&close)
            ));
        }
        text.extend(self.on_open_intervals(if self.scenarios().len() == 1 {
            &[0]
        } else {
            &close
        }));
        if !lacking.is_empty() {
            let (names, runs) = (self.quotes(&lacking), self.runs());
            text.push(format!(
                "{names} cannot be judged, since some {runs} have no value for {}.",
                self.asked()
            ));
        }
        let on_outputs =
            Vec::from_iter(self.requirements().iter().filter(|it| !self.is_exact(&it.figure)));
        if !on_outputs.is_empty() {
            text.push(format!(
                "With {} confidence, every `met` and `not met` is right.",
                self.confidence()
            ));
        }
        let estimates = on_outputs.iter().filter_map(|it| self.at(chosen?).get(&it.figure));
        if let Some(n) = estimates.filter(|it| !it.has_varied()).map(|it| it.n).min() {
            let chance = self.rare_chance(n);
            text.push(format!(
                "An output that had to meet a bound never varied, so that leaves out any event with a chance under {chance}."
            ));
        }
        text
    }

    /// The intervals that leave requirements too close to tell in the scenarios at these `places`.
    fn on_open_intervals(&self, places: &[usize]) -> Option<String> {
        let intervals = list(places.iter().flat_map(|&at| {
            self.requirements().iter().filter_map(move |it| {
                let interval = self.interval(&it.figure, open_interval(it, at)?);
                let place = self.place(Some(self.at(at).name()));
                Some(format!("{interval} for {}{place}", self.name(&it.figure)))
            })
        }));
        (!intervals.is_empty()).then(|| {
            format!("A verdict rests on a wider interval than the ±, which is {intervals}.")
        })
    }

    fn no_verdict(&self, ranking: &Ranking) -> String {
        let (output, runs) = (&ranking.goal.output, self.runs());
        let counts = ranking.incomplete.iter().map(|&at| {
            let values = || self.at(at).values(output);
            let (defined, all) = (values().flatten().count(), values().count());
            format!("{} has {} in {defined} of {all} {runs}", self.quote(at), self.name(output))
        });
        format!(
            "No verdict, for want of a value: {}. The {runs} without one may be the worst or the \
             best. Use a goal that is always defined, such as a count or a share.",
            list(counts)
        )
    }
}
