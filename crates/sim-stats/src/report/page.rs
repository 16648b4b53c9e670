//! How a report is printed.

use std::fmt::{self, Write};

use sim_core::spans::Shape;

use super::table::{Table, cell, figure, paragraph};
use crate::{Measure, Number, Output, Report, Statistic, Thing};

/// A column's heading and its output.
type Column = (&'static str, Output);

const fn of(heading: &'static str, measure: Measure, statistic: Statistic) -> Column {
    (heading, Output::Statistic(measure, statistic))
}

const fn number(heading: &'static str, number: Number) -> Column {
    (heading, Output::Number(number))
}

const fn passage(level: Measure, times: Measure, headings: [&'static str; 3]) -> [Column; 8] {
    [
        of(headings[0], level, Statistic::Mean),
        of("max", level, Statistic::Max),
        of(headings[1], times, Statistic::Count),
        of(headings[2], times, Statistic::Mean),
        of("p50", times, Statistic::P50),
        of("p90", times, Statistic::P90),
        of("p95", times, Statistic::P95),
        of("max", times, Statistic::Max),
    ]
}

const fn spread(measure: Measure, last: Column) -> [Column; 8] {
    [
        of("mean", measure, Statistic::Mean),
        of("sd", measure, Statistic::Sd),
        of("min", measure, Statistic::Min),
        of("p50", measure, Statistic::P50),
        of("p90", measure, Statistic::P90),
        of("p95", measure, Statistic::P95),
        of("max", measure, Statistic::Max),
        last,
    ]
}

const WAITS: [Column; 8] =
    passage(Measure::Queue, Measure::Wait, ["mean queue", "waits", "mean wait"]);
const STAYS: [Column; 8] =
    passage(Measure::Length, Measure::Stay, ["mean length", "stays", "mean stay"]);
const RESOURCES: [Column; 9] = [
    number("utilization", Number::Utilization),
    of("mean busy", Measure::Busy, Statistic::Mean),
    of("capacity", Measure::Capacity, Statistic::Mean),
    of("mean service", Measure::Service, Statistic::Mean),
    of("interrupted", Measure::Interrupted, Statistic::Mean),
    number("preemptions", Number::Preemptions),
    number("downtime", Number::Downtime),
    number("availability", Number::Availability),
    number("overtime", Number::Overtime),
];
const OUTCOMES: [Column; 4] = [
    number("within target", Number::WithinTarget),
    number("abandoned", Number::Abandoned),
    number("balked", Number::Balked),
    number("unfinished", Number::Unfinished),
];
const STOCKS: [Column; 8] =
    spread(Measure::Level, of("capacity", Measure::Capacity, Statistic::Mean));
const VALUES: [Column; 8] = spread(Measure::Value, of("count", Measure::Value, Statistic::Count));

/// Each table's title, the things in it, and its columns.
const TABLES: [(&str, &[Shape], &[Column]); 9] = [
    ("Waiting", &[Shape::Line, Shape::State, Shape::Resource, Shape::Class], &WAITS),
    ("Resources", &[Shape::Resource, Shape::Class, Shape::Zone], &RESOURCES),
    ("Staying", &[Shape::Store, Shape::Zone], &STAYS),
    (
        "Outcomes",
        &[Shape::Line, Shape::State, Shape::Resource, Shape::Class, Shape::Store, Shape::Zone],
        &OUTCOMES,
    ),
    ("Containers", &[Shape::Stock], &STOCKS),
    (
        "States",
        &[Shape::Value, Shape::Working, Shape::Held, Shape::Idle, Shape::Unavailable],
        &[number("time", Number::Time), number("share", Number::Share)],
    ),
    ("Gauges", &[Shape::Gauge], &VALUES),
    ("Tallies", &[Shape::Tally], &VALUES),
    ("Counters", &[Shape::Counter], &[number("count", Number::Total)]),
];

/// Adds a thing to the tables that it belongs in, and then its parts.
fn add(tables: &mut [Table], thing: Thing<'_>) {
    add_row(tables, thing);
    thing.parts().for_each(|part| add(tables, part));
}

fn add_row(tables: &mut [Table], thing: Thing<'_>) {
    let mut outputs = Vec::new();
    thing.visit(|output, value| outputs.push((output, value)));
    let is_zero = |output| outputs.contains(&(output, Some(0.0)));
    // A collection that nobody ever asked to wait for needs no row for its takers.
    let is_unused_part = matches!(thing.shape(), Shape::Line | Shape::State)
        && (thing.parent().is_some() || thing.parts().next().is_some())
        && is_zero(Output::Statistic(Measure::Wait, Statistic::Count))
        && is_zero(Output::Statistic(Measure::Queue, Statistic::Max));
    let name = thing
        .period()
        .map_or(thing.name().to_owned(), |it| format!("{}[{}]", thing.name(), it.label));
    for (table, (_, shapes, columns)) in tables.iter_mut().zip(TABLES) {
        if shapes.contains(&thing.shape()) && !(is_unused_part && columns == WAITS) {
            let found = |column: &Column| outputs.iter().find(|output| output.0 == column.1);
            let text = |column| found(column).map(|it| cell(it.0, it.1)).unwrap_or_default();
            let cells: Vec<_> = columns.iter().map(text).collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                table.row(&name, cells);
            }
        }
    }
}

/// A row for each measure that a primitive has declared for itself.
fn own_measures(report: &Report) -> Table {
    let mut table = Table::new("Other measures", VALUES.map(|column| column.0));
    for thing in report.things() {
        for measure in thing.measures().filter(|measure| matches!(measure, Measure::Own(..))) {
            let is_level = measure.is_level(thing.shape());
            let text = |(_, output): Column| match output {
                Output::Statistic(_, Statistic::Count) if is_level => String::new(),
                _ => cell(output, thing.get(output)),
            };
            let cells = spread(measure, of("count", measure, Statistic::Count)).map(text);
            table.row(&format!("{}.{}", thing.name(), measure.as_str()), cells.into());
        }
    }
    table
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut page = String::new();
        for notice in self.notices() {
            paragraph(&mut page, &notice.message)?;
        }
        if !self.notices().is_empty() {
            writeln!(page)?;
        }
        let (start, end) = (figure(self.start_time()), figure(self.end_time()));
        let dates = [self.start_time(), self.end_time()].map(|time| self.time_base().label(time));
        let unit = self.time_unit().unwrap_or("time units");
        let (seed, replication) = (self.seed(), self.replication());
        let title = format!(
            "Measured from {start} to {end} {unit} (seed {seed}, replication {replication})"
        );
        paragraph(&mut page, &title)?;
        if let [Some(start), Some(end)] = dates {
            writeln!(page, "That is from {start} to {end}")?;
        }

        let new_tables =
            || TABLES.map(|(title, _, it)| Table::new(title, it.iter().map(|it| it.0)));
        let mut tables = new_tables();
        self.things().filter(|it| it.parent().is_none()).for_each(|it| add(&mut tables, it));
        tables.iter().try_for_each(|table| write!(page, "{table}"))?;
        write!(page, "{}", own_measures(self))?;
        let mut tables = new_tables();
        let mut things = Vec::from_iter(self.things_by_period());
        things.sort_by_key(|thing| thing.at);
        things.into_iter().for_each(|thing| add_row(&mut tables, thing));
        tables.iter().try_for_each(|table| write!(page, "{table}"))?;
        f.write_str(page.trim_end())
    }
}
