//! What is kept of one run.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use sim_core::spans::Shape;

use crate::{Design, Detail, Job};
use sim_stats::{Output, PeriodName, Report, Thing};

/// What a study keeps of one run.
#[derive(Clone, Debug)]
pub struct Replication {
    /// One row, or one for each batch.
    pub rows: Vec<Row>,
    /// What warnings and charts need.
    pub detail: Detail,
}

/// The outputs of a run or a batch.
#[derive(Clone, Debug)]
pub struct Row {
    /// What the values are. Most rows share theirs.
    pub layout: Arc<Layout>,
    /// The model's own outputs, and then the layout's. NaN is undefined.
    pub values: Vec<f64>,
}

impl Row {
    /// Each output that is defined, with its value. The model's own come first.
    pub fn outputs<'a>(&'a self, design: &'a Design) -> impl Iterator<Item = (String, f64)> + 'a {
        let measured =
            self.layout.0.iter().flat_map(|heading| {
                heading.outputs.iter().map(move |output| heading.name_of(*output))
            });
        let names = design.outputs.iter().cloned().chain(measured);
        names.zip(self.values.iter().copied()).filter(|(_, value)| !value.is_nan())
    }
}

/// The things that a run measured, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layout(#[serde(deserialize_with = "headings")] pub(crate) Vec<Heading>);

/// Reads a layout's headings. Format 1 gave zones and states no shapes of their own.
fn headings<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Heading>, D::Error> {
    let mut headings = Vec::<Heading>::deserialize(from)?;
    for heading in &mut headings {
        match (heading.shape, &*heading.kind) {
            (Shape::Store, "Zone") => heading.shape = Shape::Zone,
            (Shape::Line, "State") => heading.shape = Shape::State,
            _ => {}
        }
    }
    Ok(headings)
}

/// A thing that was measured.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Heading {
    /// The name that its outputs' names start with.
    pub name: String,
    /// The name of its type, such as `Resource`.
    pub kind: String,
    /// What is measured about it.
    #[serde(with = "shape")]
    pub shape: Shape,
    /// The name of the thing that it is a class, value or part of.
    pub parent: Option<String>,
    /// The period that its outputs are of, unless they are of the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<PeriodName>,
    pub(crate) outputs: Vec<Output>,
}

impl Heading {
    /// The flat name of one of its outputs.
    pub fn name_of(&self, output: Output) -> String {
        output.name_in(&self.name, self.period.as_ref())
    }
}

mod shape {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};
    use sim_core::spans::Shape;

    pub(crate) fn serialize<S: Serializer>(shape: &Shape, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(shape.as_str())
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Shape, D::Error> {
        let word = String::deserialize(from)?;
        Shape::parse(&word).ok_or_else(|| Error::custom(format_args!("`{word}` is not a shape")))
    }
}

/// Reduces reports to replications. Runs with the same outputs share one layout.
#[derive(Debug, Default)]
pub struct Reader {
    layout: Arc<Layout>,
    /// The outputs of the report being read, and the index after each thing's last.
    outputs: Vec<Output>,
    ends: Vec<usize>,
}

impl Reader {
    /// Reads the report of `job`. `own` adds the model's own outputs for a run or a batch.
    pub fn read<E>(
        &mut self,
        design: &Design,
        job: Job,
        report: &Report,
        mut own: impl FnMut(&Report, &mut Vec<f64>) -> Result<(), E>,
    ) -> Result<Replication, E> {
        let parts = design.batches.map_or(std::slice::from_ref(report), |_| report.batches());
        let mut rows = Vec::with_capacity(parts.len());
        for part in parts {
            let mut values = Vec::with_capacity(design.outputs.len() + self.outputs.len());
            own(part, &mut values)?;
            rows.push(self.row(design, part, values));
        }
        Ok(Replication { rows, detail: Detail::of(report, design, job) })
    }

    fn row(&mut self, design: &Design, report: &Report, mut values: Vec<f64>) -> Row {
        self.outputs.clear();
        self.ends.clear();
        let all = || report.things().chain(report.things_by_period());
        for thing in all() {
            thing.visit_with(&design.extras, |output, value| {
                self.outputs.push(output);
                values.push(value.unwrap_or(f64::NAN));
            });
            self.ends.push(self.outputs.len());
        }
        let things = || {
            let starts = [0].iter().chain(&self.ends);
            all().zip(starts.zip(&self.ends).map(|(&from, &to)| &self.outputs[from..to]))
        };
        let is_same = self.layout.0.len() == self.ends.len()
            && things().zip(&self.layout.0).all(|((thing, outputs), heading)| {
                (thing.name(), thing.shape(), outputs)
                    == (&*heading.name, heading.shape, &*heading.outputs)
                    && thing.period() == heading.period.as_ref()
                    && thing.kind() == heading.kind
                    && thing.parent().map(|it| it.name()) == heading.parent.as_deref()
            });
        if !is_same {
            let heading = |(thing, outputs): (Thing<'_>, &[Output])| Heading {
                name: thing.name().to_owned(),
                kind: thing.kind().to_owned(),
                shape: thing.shape(),
                parent: thing.parent().map(|parent| parent.name().to_owned()),
                period: thing.period().cloned(),
                outputs: outputs.to_vec(),
            };
            self.layout = Arc::new(Layout(things().map(heading).collect()));
        }
        Row { layout: self.layout.clone(), values }
    }
}
