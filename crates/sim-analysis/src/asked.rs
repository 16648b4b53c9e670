//! A study's goal and requirements, once its first runs have shown which outputs there are.
//!
//! A sum that is not just one output becomes a column of its own, so it is estimated, compared and
//! exported as any output is.

use sim_core::When;
use sim_stats::Output;

use crate::detail::FIRST_REPLICATIONS;
use crate::estimate::{Spread, Student};
use crate::sum::{Name, Names, Requirement, Sum, Word, malformed, sides};
use crate::{
    Column, Design, Direction, Estimate, Found, Job, OutputError, Samples, Scenario, nearest,
};

/// The goal and the requirements of a study, as sums of names that exist.
#[derive(Clone, Debug, Default)]
pub struct Asked {
    pub(crate) goal: Option<(Sum, Direction)>,
    pub(crate) requirements: Vec<Requirement>,
    /// The sums that have a column of their own, with its id.
    derived: Vec<(usize, Sum)>,
}

impl Direction {
    /// The factor that turns a goal into a cost.
    pub fn sign(self) -> f64 {
        if self == Self::Minimize { 1.0 } else { -1.0 }
    }
}

impl Design {
    /// Fails if a requirement has no two sides. Its names are known only once there are runs.
    pub fn check_requirements(&self) -> Result<(), OutputError> {
        self.questions.requirements.iter().try_for_each(|text| sides(text).map(drop))
    }

    /// The model time of `text`, if it is a length such as `4h`.
    fn length(&self, text: &str) -> Result<Option<f64>, OutputError> {
        let Ok(length @ When::Length(_)) = text.parse() else { return Ok(None) };
        let time_in = |scenario: &Scenario| scenario.time_base().time_of(length);
        let time = time_in(&self.scenarios[0])?;
        match self.scenarios.iter().all(|it| time_in(it) == Ok(time)) {
            true => Ok(Some(time)),
            false => Err(malformed(text, "it is not the same model time in every scenario")),
        }
    }

    pub(crate) fn parameter_called(&self, name: &str) -> Option<Name> {
        let searched = self.questions.search.iter().find(|it| it.key == name);
        let key = searched
            .map(|it| it.key.clone())
            .or_else(|| (0..self.scenarios.len()).find_map(|at| Some(self.parameter(at, name)?.0)));
        key.map(Name::Parameter)
    }
}

/// Whether `text` is a number and at most a word, such as `4km` or `1,000`.
fn is_like_an_amount(text: &str) -> bool {
    let unit =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".,: ".contains(letter));
    text.starts_with(|letter: char| letter.is_ascii_digit())
        && unit.chars().all(char::is_alphabetic)
}

impl Asked {
    /// The requirements that only runs can judge.
    pub(crate) fn on_outputs(&self) -> impl Iterator<Item = &Requirement> {
        self.requirements.iter().filter(|it| !it.sum.is_exact())
    }

    /// Whether any requirement is about outputs.
    pub fn has_requirement_on_outputs(&self) -> bool {
        self.on_outputs().next().is_some()
    }

    /// A scenario's cost in each run, and then its excess over each requirement on outputs.
    pub fn responses(&self, samples: &Samples, scenario: usize) -> Vec<Vec<f64>> {
        let values = |sum| samples.values_of(sum, scenario);
        let costs =
            self.goal.iter().map(|(sum, way)| values(sum).map(|it| way.sign() * it).collect());
        let excesses = self.on_outputs().map(|it| values(&it.sum).map(|v| it.excess(v)).collect());
        costs.chain(excesses).collect()
    }

    /// The estimates for the last scenario of `fresh`, whose first is the study's first.
    pub fn estimate(&self, fresh: &Samples) -> Found {
        let (student, last) = (Student::new(fresh.design.tail()), fresh.sheets.len() - 1);
        let estimate = |values: &mut dyn Iterator<Item = f64>| -> Option<Estimate> {
            Spread::of(values).estimate(&student)
        };
        let of = |sum| estimate(&mut fresh.values_of(sum, last));
        let goal = self.goal.as_ref().map(|goal| &goal.0);
        let difference = goal.filter(|_| last > 0).and_then(|sum| {
            let pairs = fresh.values_of(sum, last).zip(fresh.values_of(sum, 0));
            let difference = estimate(&mut pairs.map(|(winner, first)| winner - first))?;
            Some(difference.widened(fresh.rounding_of(sum, last) + fresh.rounding_of(sum, 0)))
        });
        let figures = self.on_outputs().filter_map(|it| Some((it.figure.clone(), of(&it.sum)?)));
        let (goal, requirements) = (goal.and_then(of), figures.collect());
        Found { goal, difference, requirements, ..Found::default() }
    }
}

impl Samples {
    /// The goal and the requirements, once every scenario's first replications are in.
    pub fn asked(&self) -> &Asked {
        &self.asked
    }

    /// An output's value in each of a scenario's runs so far, where NaN is undefined. The output
    /// may be one of another stage.
    pub fn values(&self, output: &Column, scenario: usize) -> Vec<f64> {
        let alone = Sum::of(Name::Output(output.name().to_owned(), output.absent));
        self.values_of(output.sum.as_ref().unwrap_or(&alone), scenario).collect()
    }

    pub(crate) fn values_of(
        &self,
        sum: &Sum,
        scenario: usize,
    ) -> impl Iterator<Item = f64> + use<> {
        let rows = self.design.rows(self.sheets[scenario].unbroken());
        self.sum_in(sum, scenario, 0..rows).into_iter()
    }

    fn sum_in(&self, sum: &Sum, scenario: usize, rows: std::ops::Range<usize>) -> Vec<f64> {
        let mut totals = vec![sum.constant; rows.len()];
        for (factor, name) in &sum.terms {
            let (column, otherwise) = match name {
                Name::Output(name, absent) => (self.catalog.get(name, u64::MAX), *absent),
                Name::Parameter(key) => {
                    (None, self.design.parameter(scenario, key).map_or(f64::NAN, |it| it.1))
                }
            };
            let series = column.map(|column| self.sheets[scenario].series(column, rows.end));
            for (total, row) in totals.iter_mut().zip(rows.clone()) {
                *total += factor * series.map_or(otherwise, |it| it.get(row));
            }
        }
        totals
    }

    /// Reads the goal and the requirements, and fails if the design names what does not exist.
    pub(crate) fn read_questions(&mut self) -> Result<(), OutputError> {
        let (design, catalog) = (&self.design, &self.catalog);
        let first = design.replications.min(FIRST_REPLICATIONS);
        let output = |name: &str| Some(Name::Output(name.into(), catalog.get(name, first)?.absent));
        let names = |name: &str| match (output(name), design.parameter_called(name)) {
            (Some(_), Some(_)) => Err(OutputError::Ambiguous(name.to_owned())),
            (output, parameter) => Ok(output.or(parameter).map(Word::Name)),
        };
        let goal = design.goal.as_ref().map(|goal| {
            let sum = match output(&goal.output) {
                Some(name) => Sum::of(name),
                None => Sum::parse(&goal.output, &names)?.named(&goal.output)?,
            };
            Ok((sum, goal.direction))
        });
        let requirements = design.questions.requirements.iter();
        let requirements = requirements.map(|text| self.read_requirement(text, &names));
        let goal = goal.transpose().map_err(|error| self.with_hint(error))?;
        let requirements: Vec<_> =
            requirements.collect::<Result<_, _>>().map_err(|error| self.with_hint(error))?;

        let figures = design.goal.iter().zip(&goal).map(|(it, sum)| (&it.output, &sum.0));
        let mut derived = Vec::new();
        for (name, sum) in figures.chain(requirements.iter().map(|it| (&it.figure, &it.sum))) {
            derived.extend(self.catalog.ask(name, sum, first).map(|id| (id, sum.clone())));
        }
        self.asked = Asked { goal, requirements, derived };
        for scenario in 0..self.sheets.len() {
            for replication in 1..=self.sheets[scenario].last() {
                self.derive(Job { scenario, replication });
            }
        }

        for level in &self.design.extras.distributions {
            if self.catalog.get(&format!("{level}.at_0"), first).is_none() {
                let levels =
                    self.catalog.columns.iter().filter_map(|column| match column.source()? {
                        (heading, Output::Statistic(measure, _))
                            if measure.is_level(heading.shape) =>
                        {
                            column.name().strip_suffix(".mean")
                        }
                        _ => None,
                    });
                let nearest = nearest(level, levels).map(str::to_owned);
                return Err(OutputError::NoLevel { name: level.clone(), nearest });
            }
        }
        let precise = self.design.precision.iter().filter_map(|it| it.output.as_ref());
        precise.into_iter().try_for_each(|name| self.catalog.find(name, first).map(drop))?;
        self.design.questions.history.iter().try_for_each(|it| {
            let error = |error| OutputError::Observed { place: it.place.clone(), error };
            self.catalog.find(&it.output, first).map(drop).map_err(|it| error(Box::new(it)))
        })
    }

    /// Reads a requirement, which may have lengths such as `4h` if all that it names are times.
    fn read_requirement(&self, text: &str, names: Names<'_>) -> Result<Requirement, OutputError> {
        if let Ok(requirement) = Requirement::parse(text, names) {
            return Ok(requirement);
        }
        let words = |word: &str| match names(word)? {
            None => Ok(self.design.length(word)?.map(Word::Length)),
            name => Ok(name),
        };
        let requirement = Requirement::parse(text, &words)?;
        let is_time = |(_, name): &(f64, Name)| {
            let Name::Output(name, _) = name else { return false };
            let source = self.catalog.get(name, u64::MAX).and_then(Column::source);
            source.is_some_and(|(heading, output)| output.is_time(heading.shape))
        };
        let fault = "a length of time can bound only what is measured as a time, such as a wait or \
                     a stay; write a plain number in the figure's own unit";
        if requirement.sum.terms.iter().all(is_time) {
            Ok(requirement)
        } else {
            Err(malformed(text, fault))
        }
    }

    /// Gives an unknown name the output or parameter that is most like it.
    fn with_hint(&self, error: OutputError) -> OutputError {
        let OutputError::Unknown { name, .. } = error else { return error };
        if is_like_an_amount(&name) {
            let fault = "it is no output, parameter or number; only a requirement takes a unit, and \
                         only one of time, as in 90min, 1.5h or 1d 12h";
            return malformed(&name, fault);
        }
        let outputs = self.catalog.order(self.design.replications.min(FIRST_REPLICATIONS));
        let outputs = outputs.into_iter().map(|id| self.catalog.columns[id].name());
        let parameters = self.design.parameters.as_object().into_iter().flatten();
        let parameters = parameters.filter(|it| it.1.is_number()).map(|it| &**it.0);
        self.catalog.unknown(&name, u64::MAX, nearest(&name, outputs.chain(parameters)))
    }

    /// Works out the sums of a run that has been added.
    pub(crate) fn derive(&mut self, job: Job) {
        let rows = self.design.rows(job.replication - 1)..self.design.rows(job.replication);
        let room = self.design.rows(self.design.replications);
        for (id, sum) in &self.asked.derived {
            for (row, value) in rows.clone().zip(self.sum_in(sum, job.scenario, rows.clone())) {
                self.sheets[job.scenario].set(row, room, &self.catalog.columns, &[*id], &[value]);
            }
        }
    }
}
