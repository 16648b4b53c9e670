//! Which outputs to show, where a model has too many: those that a pattern names, or the most telling.

use sim_analysis::{Column, Direction};
use sim_stats::{Measure, Number, Output, Statistic};

use super::Results;
use super::terms::is_class;

/// A sort of output. A short list takes one of each in turn, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Own,
    Count,
    Stay,
    Wait,
    Target,
    Loss,
    Utilization,
    Value,
    /// These get only the room that the others leave.
    Other,
}

impl Sort {
    fn of(column: &Column) -> Self {
        let Some((thing, output)) = column.source() else { return Self::Own };
        match output {
            Output::Number(Number::WithinTarget) => Self::Target,
            _ if is_class(thing) => Self::Other,
            Output::Number(Number::Total) => Self::Count,
            Output::Number(Number::Abandoned | Number::Balked) => Self::Loss,
            Output::Number(Number::Utilization) => Self::Utilization,
            Output::Statistic(Measure::Stay, _) => Self::Stay,
            Output::Statistic(Measure::Wait, _) => Self::Wait,
            Output::Statistic(Measure::Value | Measure::Level, _) => Self::Value,
            _ => Self::Other,
        }
    }
}

/// Whether `pattern`, in which `*` is any text, is all of `name`.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    let find = |text: &'_ str| {
        middle
            .split('*')
            .try_fold(0, |from, part| Some(from + text[from..].find(part)? + part.len()))
    };
    inner.and_then(find).is_some()
}

impl Results {
    /// The outputs that `pattern` names, whole or up to a dot or a bracket. `*` stands for any text.
    pub fn matching(&self, pattern: &str) -> Vec<&Column> {
        let is_named = |name: &str| {
            let ends = name.match_indices(['.', '[']).map(|(at, _)| at).chain([name.len()]);
            ends.into_iter().any(|end| fits(pattern, &name[..end]))
        };
        self.columns().filter(|column| is_named(column.name())).collect()
    }

    /// Sorts outputs by their means in the first scenario, with the greatest first if `direction`
    /// is to maximize. Those with no value come last.
    pub fn rank(&self, columns: &mut [&Column], direction: Direction) {
        let sign = if direction == Direction::Maximize { -1.0 } else { 1.0 };
        sort_by_number(columns, |it| Some(sign * self.at(0).estimate(it)?.mean));
    }

    /// Whether the goal, a requirement or a precision names an output.
    pub(crate) fn is_asked(&self, column: &Column) -> bool {
        let (design, name) = (self.design(), column.name());
        design.goal.as_ref().is_some_and(|goal| goal.output == name)
            || self.requirements().iter().any(|it| it.figure == name)
            || design.precision.iter().any(|it| it.output().is_some_and(|it| it == name))
    }

    /// The leading outputs or, if there are over `most`, the most telling of them: those that were
    /// asked about, the places with most waiting, the busiest resources, and so on.
    pub fn most_telling(&self, most: usize) -> Vec<&Column> {
        let (mut asked, mut rest): (Vec<_>, Vec<_>) = self.lead().partition(|it| self.is_asked(it));
        let room = most.saturating_sub(asked.len());
        if rest.len() > room && self.design().key_outputs.is_empty() {
            rest.retain(|it| {
                Sort::of(it) == Sort::Own || self.scenarios().any(|s| s.estimate(it).is_some())
            });
            sort_by_number(&mut rest, |it| self.weight(it, true));
            let mut taken = [0; Sort::Other as usize + 1];
            let turns = rest.iter().map(|&column| {
                let sort = Sort::of(column);
                taken[sort as usize] += 1;
                ((sort == Sort::Other, taken[sort as usize], sort), column)
            });
            let mut turns = Vec::from_iter(turns);
            turns.sort_by_key(|&(turn, _)| turn);
            rest = turns.into_iter().take(room).map(|(_, column)| column).collect();
            sort_by_number(&mut rest, |it| self.weight(it, false));
            rest.sort_by_key(|column| Sort::of(column));
        }
        let goal = self.design().goal.as_ref();
        asked.sort_by_key(|column| goal.is_none_or(|it| it.output != column.name()));
        asked.extend(rest.into_iter().take(room));
        asked
    }

    /// What ranks an output within its sort, the least first. `in_total`, a wait or a stay counts
    /// by all the time that is spent in it, since a long wait that few have matters little.
    fn weight(&self, column: &Column, in_total: bool) -> Option<f64> {
        let (thing, output) = column.source()?;
        let of = |output: Output| Some(self.get(&thing.name_of(output))?.mean);
        let level = |measure| of(Output::Statistic(measure, Statistic::Mean));
        match Sort::of(column) {
            Sort::Wait if in_total => Some(-level(Measure::Queue)?),
            Sort::Stay if in_total => Some(-level(Measure::Length)?),
            Sort::Wait | Sort::Stay | Sort::Loss | Sort::Utilization | Sort::Count => {
                Some(-of(output)?)
            }
            Sort::Target => of(output),
            Sort::Own | Sort::Value | Sort::Other => None,
        }
    }
}

/// Sorts with the least number first, and keeps the order of those that have none.
pub(crate) fn sort_by_number<T: Copy>(items: &mut [T], number: impl Fn(T) -> Option<f64>) {
    // Adding 0 makes -0 the same as 0.
    let keyed = items.iter().map(|&it| (number(it).map_or(f64::INFINITY, |it| it + 0.0), it));
    let mut keyed = Vec::from_iter(keyed);
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    items.iter_mut().zip(keyed).for_each(|(item, (_, sorted))| *item = sorted);
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_star_is_any_text_and_nothing_else_is_special() {
        for pattern in ["*", "*.wait.sum[Mon]", "é*[Mon]", "*t*t*", "étch.wait.sum[Mon]**"] {
            assert!(fits(pattern, "étch.wait.sum[Mon]"), "{pattern}");
        }
        for (pattern, name) in [("a*a", "a"), ("*b*a*", "ab"), ("[ab]", "a"), ("", "a")] {
            assert!(!fits(pattern, name), "{pattern}");
        }
    }
}
