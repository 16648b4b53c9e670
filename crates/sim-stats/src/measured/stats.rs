//! A snapshot of one thing's figures.

use std::fmt::{self, Write};

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::report::table::{Table, cell, figure, paragraph, printable};
use crate::{Measure, Number, Output, Statistic, Summary, Thing};

macro_rules! stats {
    ($($(#[$doc:meta])* $field:ident: $measure:ident,)*) => {
        /// A thing's figures at one moment, from [`Measured::stats`](crate::Measured::stats).
        ///
        /// A measure that the thing does not have is empty. It prints and serializes each of the
        /// others with and without zeros.
        ///
        /// ```
        /// # use {sim_core::*, sim_stats::*};
        /// # Simulation::new().start(async {
        /// let shop = Zone::new("shop");
        /// let visit = shop.enter();
        /// delay(3.0).await;
        /// drop(visit);
        /// delay(1.0).await;
        /// let stats = shop.stats();
        /// assert_eq!((stats.stay.mean(), stats.length.mean()), (Some(3.0), Some(0.75)));
        /// # })?.finish()?;
        /// # Ok::<(), RunError>(())
        /// ```
        #[derive(Clone, Debug)]
        pub struct Stats {
            /// The thing's name.
            pub name: String,
            /// The name of its type.
            pub kind: String,
            /// The model time.
            pub time: f64,
            $($(#[$doc])* pub $field: Summary,)*
            /// Its classes, values and parts.
            pub parts: Vec<Stats>,
            /// The measures that its primitive has declared for itself.
            pub own: Vec<(Measure, Summary)>,
            measures: Vec<Measure>,
            numbers: Vec<(Number, Option<f64>)>,
        }

        impl Stats {
            pub(super) fn of(thing: Thing<'_>) -> Self {
                Self {
                    name: thing.name().to_owned(),
                    kind: thing.kind().to_owned(),
                    time: thing.end,
                    $($field: thing.summary(Measure::$measure).unwrap_or_default(),)*
                    parts: thing.parts().map(Self::of).collect(),
                    own: thing
                        .measures()
                        .filter(|measure| matches!(measure, Measure::Own(..)))
                        .filter_map(|measure| Some((measure, thing.summary(measure)?)))
                        .collect(),
                    measures: thing.measures().collect(),
                    numbers: thing.numbers().collect(),
                }
            }

            /// Each measure that the thing has, under its field's name.
            fn summaries(&self) -> impl Iterator<Item = (&'static str, &Summary)> {
                let usual = self.measures.iter().filter_map(|measure| match measure {
                    $(Measure::$measure => Some((stringify!($field), &self.$field)),)*
                    Measure::Own(..) | Measure::UnfinishedAge => None,
                });
                usual.chain(self.own.iter().map(|(measure, summary)| (measure.as_str(), summary)))
            }
        }
    };
}

stats! {
    /// How many wait, over time.
    queue: Queue,
    /// How long each request waited.
    wait: Wait,
    /// How many units are claimed, over time.
    busy: Busy,
    /// The capacity in service, over time.
    capacity: Capacity,
    /// How long each request worked.
    service: Service,
    /// The time that each request lost after it began.
    interrupted: Interrupted,
    /// How many are in a collection or zone, over time.
    length: Length,
    /// How long each stayed.
    stay: Stay,
    /// The amount in a container, over time.
    level: Level,
    /// What a tally or gauge was given.
    value: Value,
}

impl Stats {
    /// One of the outputs that are single numbers, if the thing has it and it is defined.
    pub fn number(&self, number: Number) -> Option<f64> {
        self.numbers.iter().find(|own| own.0 == number)?.1
    }

    /// The class, value or part that is called `name` after the dot, such as `receivers`.
    pub fn part(&self, name: &str) -> Option<&Self> {
        self.parts.iter().find(|part| part.name.get(self.name.len() + 1..) == Some(name))
    }

    fn write(&self, page: &mut String) -> fmt::Result {
        use Statistic::*;
        let (name, time) = (printable(&self.name), figure(self.time));
        paragraph(page, &format!("{} `{name}` at time {time}", self.kind))?;
        let statistics = [Mean, Sd, Min, P50, P90, P95, Max];
        let mut table =
            Table::new("", ["count", "time"].into_iter().chain(statistics.map(Statistic::as_str)));
        for (name, all) in self.summaries() {
            for (name, summary) in [(name, all), ("  without zeros", &all.without_zeros())] {
                let mut cells = vec![String::new(); 2];
                cells[usize::from(summary.is_level())] = figure(summary.weight());
                cells.extend(statistics.map(|it| summary.get(it).map_or("-".into(), figure)));
                table.row(name, cells);
            }
        }
        let mut numbers = Table::new("", [""]);
        for &(number, value) in &self.numbers {
            let cell = cell(Output::Number(number), value);
            numbers.row(word(number), vec![if cell.is_empty() { "0".into() } else { cell }]);
        }
        writeln!(page, "{table}{numbers}")?;
        self.parts.iter().try_for_each(|part| part.write(page))
    }
}

fn word(number: Number) -> &'static str {
    if number == Number::Total { "count" } else { number.as_str() }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = String::new();
        self.write(&mut page)?;
        f.write_str(page.trim_end())
    }
}

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Both<'a> {
            all: &'a Summary,
            without_zeros: Summary,
        }

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        map.serialize_entry("kind", &self.kind)?;
        // A state's value has a `time` of its own.
        map.serialize_entry("at", &self.time)?;
        for (name, all) in self.summaries() {
            map.serialize_entry(name, &Both { all, without_zeros: all.without_zeros() })?;
        }
        for &(number, value) in self.numbers.iter().filter(|number| number.1.is_some()) {
            map.serialize_entry(word(number), &value)?;
        }
        map.serialize_entry("parts", &self.parts)?;
        map.end()
    }
}
