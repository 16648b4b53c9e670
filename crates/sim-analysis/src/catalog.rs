//! Every output that any run of a study has had.

use std::sync::Arc;

use hashbrown::HashMap;
use sim_core::TimeError;
use sim_core::spans::Shape;

use crate::periods::Timed;
use crate::sum::Sum;
use crate::{Design, Heading, Layout};
use sim_stats::{Measure, Number, Output, PeriodName, Statistic};

/// Where an output was first seen: the replication, scenario, row and thing. The least of these
/// orders the outputs, so that the order in which runs finish does not.
pub(crate) type Position = (u64, usize, usize, usize);

/// A name that a study cannot use for an output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// No run has an output of this name.
    #[error("there is no output `{name}`{}", hint(nearest.as_deref()))]
    Unknown {
        /// The name that was asked for.
        name: String,
        /// The real name that is most like it.
        nearest: Option<String>,
    },
    /// A distribution is asked of something that is no level.
    #[error("there is no level `{name}` to give the distribution of{}", hint(nearest.as_deref()))]
    NoLevel {
        /// The name that was asked for.
        name: String,
        /// The level whose name is most like it.
        nearest: Option<String>,
    },
    /// The name is that of an output in a period, and the study has no periods.
    #[error(
        "there is no output `{0}`, since the study has no periods; add `--by weekday` or another, and for dates `--starts`"
    )]
    NoPeriods(String),
    /// One of the model's own outputs has the name of another output.
    #[error("there are two outputs called `{0}`; rename the one that is given to `output`")]
    Repeated(String),
    /// A statistic that was asked for has the name of another thing's output.
    #[error("two things would both report `{0}`; rename one of them")]
    Shared(String),
    /// A goal or a requirement cannot be read.
    #[error("`{text}`: {fault}")]
    Malformed {
        /// What was written.
        text: String,
        /// What is wrong.
        fault: &'static str,
    },
    /// A length such as `4h` has no model time.
    #[error(transparent)]
    Length(#[from] TimeError),
    /// A name in a goal or a requirement could be either of two things.
    #[error("`{0}` is the name of both an output and a parameter; rename one of them")]
    Ambiguous(String),
    /// An observed figure is of no output.
    #[error("{place}: {error}")]
    Observed {
        /// Where it was written.
        place: String,
        /// What is wrong with its name.
        error: Box<OutputError>,
    },
}

fn hint(nearest: Option<&str>) -> String {
    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// The one of `names` that is most like `name`.
///
/// ```
/// assert_eq!(sim_analysis::nearest("sevrers", ["seed", "servers"]), Some("servers"));
/// ```
pub fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.to_lowercase().chars().take(200).collect();
    names.into_iter().min_by_key(|real| {
        let real = real.to_lowercase();
        let edits = strsim::osa_distance(&name, &real);
        // A name that was cut short is nearer than its missing letters make it.
        if real.contains(&name) { edits.min(2) } else { edits }
    })
}

/// One output of a study.
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    /// The thing that it is about, unless it is the model's own.
    source: Option<(Arc<Heading>, Output)>,
    /// Its place in a scenario's sheet.
    pub(crate) id: usize,
    /// Its value in a run that does not have it, or NaN.
    pub(crate) absent: f64,
    pub(crate) first: Position,
    /// What it is the sum of, if it is only there for a goal or a requirement.
    pub(crate) sum: Option<Sum>,
}

impl Column {
    /// The output's flat name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The thing that it is about and which of its outputs it is, unless it is the model's own.
    pub fn source(&self) -> Option<(&Heading, Output)> {
        self.source.as_ref().map(|(heading, output)| (&**heading, *output))
    }

    /// The period that it is of, unless it is of the whole run.
    pub fn period(&self) -> Option<&PeriodName> {
        self.source()?.0.period.as_ref()
    }

    /// Its name without any period, which is the name of the same output for the whole run.
    pub fn whole_name(&self) -> &str {
        let suffix = self.period().map_or(0, |period| period.label.len() + "[]".len());
        &self.name[..self.name.len() - suffix]
    }

    /// Whether it is a sum of parameters alone, which no run can change.
    pub fn is_exact(&self) -> bool {
        self.sum.as_ref().is_some_and(Sum::is_exact)
    }

    /// Whether it leads the table of a model that names no key outputs.
    fn is_key(&self) -> bool {
        use Measure::*;
        match self.source() {
            None => !self.is_exact(),
            Some(_) if self.period().is_some() => false,
            Some((heading, Output::Statistic(measure, Statistic::Mean))) => match measure {
                Wait | Interrupted | Stay | Level | Value | Own(..) => true,
                Queue | Length => heading.shape != Shape::Class,
                _ => false,
            },
            Some((heading, Output::Number(Number::Utilization))) => heading.shape != Shape::Class,
            Some((_, Output::Number(number))) => {
                use Number::*;
                !matches!(number, Unfinished | Downtime | Time | ShareWaited | ShareFull | Rate)
            }
            Some(_) => false,
        }
    }

    /// Whether it counts requests that were lost or pre-empted, and needs no row if none were.
    pub(crate) fn is_hidden_if_zero(&self) -> bool {
        use Number::*;
        matches!(self.source(), Some((_, Output::Number(Abandoned | Balked | Preemptions))))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    /// By id.
    pub(crate) columns: Vec<Column>,
    by_name: HashMap<String, usize>,
    by_heading: HashMap<Arc<Heading>, Vec<usize>>,
    own: usize,
    pub(crate) timed: Timed,
    /// The last layout, where it was first seen, and the id of each value in its rows.
    last: Option<(Arc<Layout>, Position)>,
    pub(crate) ids: Vec<usize>,
    /// The ids of the goal and of what the requirements bound, but for those that are exact.
    pub(crate) asked: Vec<usize>,
}

impl Catalog {
    pub(crate) fn new(design: &Design) -> Self {
        let mut catalog = Self { own: design.outputs.len(), ..Self::default() };
        for (id, name) in design.outputs.iter().enumerate() {
            let (absent, first) = (f64::NAN, (0, 0, 0, id));
            catalog.by_name.insert(name.clone(), id);
            catalog.columns.push(Column {
                name: name.clone(),
                source: None,
                id,
                absent,
                first,
                sum: None,
            });
        }
        catalog
    }

    /// Adds the outputs of a row's layout, and sets `ids` to where its values go.
    pub(crate) fn enter(&mut self, layout: &Arc<Layout>, at: Position) -> Result<(), OutputError> {
        if let Some((last, first)) = &mut self.last
            && *first <= at
            && *last == *layout
        {
            // The next row probably shares this `Arc`, which is quick to compare.
            last.clone_from(layout);
            return Ok(());
        }
        self.last = None;
        self.ids.clear();
        self.ids.extend(0..self.own);
        for (place, heading) in layout.0.iter().enumerate() {
            if !self.by_heading.contains_key(heading) {
                self.add(Arc::new(heading.clone()))?;
            }
            let (heading, ids) = self.by_heading.get_key_value(heading).expect("it was added");
            let at = (at.0, at.1, at.2, place);
            for (&id, &output) in ids.iter().zip(&heading.outputs) {
                let column = &mut self.columns[id];
                if at < column.first {
                    (column.first, column.source) = (at, Some((heading.clone(), output)));
                }
            }
            self.ids.extend(ids);
        }
        self.last = Some((layout.clone(), at));
        Ok(())
    }

    fn add(&mut self, heading: Arc<Heading>) -> Result<(), OutputError> {
        let mut ids = Vec::with_capacity(heading.outputs.len());
        for output in &heading.outputs {
            let name = heading.name_of(*output);
            let id = *self.by_name.entry_ref(&name).or_insert(self.columns.len());
            // A run refuses such a clash among its usual outputs, but knows nothing of the others.
            let is_extra = |it: Output| matches!(it, Output::Statistic(_, it) if !Statistic::ALL.contains(&it));
            let known = self.columns.get(id).and_then(Column::source);
            if id < self.own {
                return Err(OutputError::Repeated(name));
            } else if known.is_some_and(|it| {
                it.0.name != heading.name && (is_extra(it.1) || is_extra(*output))
            }) {
                return Err(OutputError::Shared(name));
            } else if id == self.columns.len() {
                let mut absent = output.if_absent(heading.shape).unwrap_or(f64::NAN);
                if let Some(period) = &heading.period
                    && output.needs_time(heading.shape)
                    && !absent.is_nan()
                {
                    self.timed.add(id, period, std::mem::replace(&mut absent, f64::NAN));
                }
                let first = (u64::MAX, 0, 0, 0);
                self.columns.push(Column { name, source: None, id, absent, first, sum: None });
            }
            ids.push(id);
        }
        self.by_heading.insert(heading, ids);
        Ok(())
    }

    /// Notes the figure of a goal or a requirement. It gives the id of a new column, unless the
    /// first `replications` have an output of that name.
    pub(crate) fn ask(&mut self, name: &str, sum: &Sum, replications: u64) -> Option<usize> {
        let known = self.get(name, replications).map(|column| column.id);
        let id = known.unwrap_or(self.columns.len());
        self.asked.extend((!sum.is_exact()).then_some(id));
        known.is_none().then(|| {
            let first = (0, 0, 0, self.own + self.columns.iter().flat_map(|it| &it.sum).count());
            let (name, sum) = (name.to_owned(), Some(sum.clone()));
            self.by_name.insert(name.clone(), id);
            self.columns.push(Column { name, source: None, id, absent: f64::NAN, first, sum });
            id
        })
    }

    /// The outputs that the first `replications` have: the model's own, and then thing by thing.
    /// A thing's outputs by period come after those of the whole run, and in their order.
    pub(crate) fn order(&self, replications: u64) -> Vec<usize> {
        let seen = self.columns.iter().filter(|column| column.first.0 <= replications);
        let (mut wholes, parts): (Vec<_>, Vec<_>) = seen.partition(|it| it.period().is_none());
        let mut things = HashMap::new();
        for column in &wholes {
            if let Some((heading, _)) = column.source() {
                let first = things.entry(&*heading.name).or_insert(column.first);
                *first = column.first.min(*first);
            }
        }
        let thing =
            |column: &Column| column.source().map_or(column.first, |it| things[&*it.0.name]);
        wholes.sort_by_cached_key(|column| (thing(column), column.source().map(|it| it.1)));

        let mut by_whole = HashMap::<_, Vec<_>>::new();
        for column in parts {
            let period = column.period().map(|it| (it.kind, it.order));
            by_whole.entry(column.whole_name()).or_default().push((period, column.id));
        }
        by_whole.values_mut().for_each(|parts| parts.sort_unstable());
        let things = wholes.chunk_by(|a, b| thing(a) == thing(b));
        let ids = things.flat_map(|own| {
            let parts = own.iter().filter_map(|column| by_whole.get(column.name())).flatten();
            own.iter().map(|column| column.id).chain(parts.map(|part| part.1))
        });
        ids.collect()
    }

    /// The output called `name`, if one of the first `replications` has it.
    pub(crate) fn get(&self, name: &str, replications: u64) -> Option<&Column> {
        let column = &self.columns[*self.by_name.get(name)?];
        (column.first.0 <= replications).then_some(column)
    }

    /// As [`get`](Self::get), with an error that names the nearest.
    pub(crate) fn find(&self, name: &str, replications: u64) -> Result<&Column, OutputError> {
        self.get(name, replications).ok_or_else(|| {
            let names = self.order(replications).into_iter().map(|id| self.columns[id].name());
            self.unknown(name, replications, nearest(name, names))
        })
    }

    /// The error for a name that no output has.
    pub(crate) fn unknown(
        &self,
        name: &str,
        replications: u64,
        nearest: Option<&str>,
    ) -> OutputError {
        let whole = name.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map(|it| it.0);
        let has_periods = self.columns.iter().any(|column| column.period().is_some());
        if !has_periods && whole.is_some_and(|whole| self.get(whole, replications).is_some()) {
            return OutputError::NoPeriods(name.to_owned());
        }
        OutputError::Unknown { name: name.to_owned(), nearest: nearest.map(str::to_owned) }
    }

    /// The outputs that lead the table. `happens` says whether one is ever anything but zero.
    pub(crate) fn lead(
        &self,
        design: &Design,
        replications: u64,
        happens: impl Fn(&Column) -> bool,
    ) -> Vec<&Column> {
        let get = |name: &str| self.get(name, replications);
        // Such as the takers of a collection that nobody ever waits for.
        let is_unused = |heading: &Heading| {
            let signs = [(Measure::Wait, Statistic::Count), (Measure::Queue, Statistic::Max)];
            let signs = signs.map(|(measure, it)| Output::Statistic(measure, it));
            matches!(heading.shape, Shape::Line | Shape::State)
                && !signs.iter().filter_map(|it| get(&it.name(&heading.name))).any(&happens)
        };
        let mut lead: Vec<_> = design.key_outputs.iter().filter_map(|name| get(name)).collect();
        if lead.is_empty() {
            lead.extend(self.order(replications).into_iter().map(|id| &self.columns[id]));
            lead.retain(|column| {
                column.is_key()
                    && (!column.is_hidden_if_zero() || happens(column))
                    && !column.source().is_some_and(|(heading, output)| {
                        // A measure that a primitive declares need not be about its line.
                        !matches!(output, Output::Statistic(Measure::Own(..), _))
                            && is_unused(heading)
                    })
            });
        }
        let goal = design.goal.iter().filter_map(|goal| get(&goal.output));
        let bounded = self.asked.iter().map(|&id| &self.columns[id]);
        let precise = design.precision.iter().filter_map(|it| get(it.output.as_ref()?));
        for column in goal.chain(bounded).chain(precise).rev() {
            if lead.iter().all(|it| it.id != column.id) {
                lead.insert(0, column);
            }
        }
        lead
    }
}
