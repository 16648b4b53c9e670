//! How a report is printed.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use sim_core::spans::Shape;

use super::table::{Table, cell, figure, paragraph, printable};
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
const RESOURCES: [Column; 5] = [
    number("utilization", Number::Utilization),
    of("mean busy", Measure::Busy, Statistic::Mean),
    of("capacity", Measure::Capacity, Statistic::Max),
    of("mean in service", Measure::Capacity, Statistic::Mean),
    of("mean service", Measure::Service, Statistic::Mean),
];
const STOPPAGES: [Column; 5] = [
    number("downtime", Number::Downtime),
    number("availability", Number::Availability),
    number("preemptions", Number::Preemptions),
    of("interrupted", Measure::Interrupted, Statistic::Mean),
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

const QUEUES: &[Shape] = &[Shape::Line, Shape::State, Shape::Resource, Shape::Class];
const SUPPLIES: &[Shape] = &[Shape::Resource, Shape::Class, Shape::Zone];
const PLACES: &[Shape] =
    &[Shape::Line, Shape::State, Shape::Resource, Shape::Class, Shape::Store, Shape::Zone];

/// Each table's title, the things in it, and its columns.
const TABLES: [(&str, &[Shape], &[Column]); 10] = [
    ("Waiting", QUEUES, &WAITS),
    ("Resources", SUPPLIES, &RESOURCES),
    ("Stoppages", SUPPLIES, &STOPPAGES),
    ("Staying", &[Shape::Store, Shape::Zone], &STAYS),
    ("Outcomes", PLACES, &OUTCOMES),
    ("Containers", &[Shape::Stock], &STOCKS),
    ("States", &[Shape::Value], &[number("time", Number::Time), number("share", Number::Share)]),
    ("Gauges", &[Shape::Gauge], &VALUES),
    ("Tallies", &[Shape::Tally], &VALUES),
    ("Counters", &[Shape::Counter], &[number("count", Number::Total)]),
];

/// The lines of tables that fit a screen.
const SCREEN: usize = 56;
/// The fewest rows that a table is cut down to.
const FEWEST_ROWS: usize = 3;

struct Row {
    name: String,
    cells: Vec<String>,
    /// What ranks it in a table that is cut short, the greatest first.
    weight: [f64; 2],
}

/// A table whose rows are yet to be chosen.
struct Draft {
    title: &'static str,
    headings: Vec<String>,
    rows: Vec<Row>,
}

impl Draft {
    fn new(title: &'static str, columns: &[Column]) -> Self {
        Self { title, headings: columns.iter().map(|it| it.0.into()).collect(), rows: Vec::new() }
    }

    fn lines(&self, most: usize) -> usize {
        if self.rows.is_empty() { 0 } else { 2 + self.rows.len().min(most) }
    }

    /// The table of all its rows or, if there are over `most`, of those with most weight.
    fn table(mut self, most: usize) -> Table {
        let mut title = self.title.to_owned();
        if self.rows.len() > most {
            title += &format!(" ({most} of {})", self.rows.len());
            self.rows.sort_by(|a, b| b.weight.partial_cmp(&a.weight).unwrap_or(Ordering::Equal));
        }
        let mut table = Table::new(&title, self.headings.iter().map(String::as_str));
        self.rows.into_iter().take(most).for_each(|row| table.row(&row.name, row.cells));
        table
    }
}

/// Adds a thing to the tables that it belongs in, and then its parts.
fn add(tables: &mut [Draft], thing: Thing<'_>) {
    add_row(tables, thing);
    // Members are in the table of time in state.
    thing.parts().filter(|it| it.shape() != Shape::Member).for_each(|part| add(tables, part));
}

/// Its name, with its period if it is of one.
fn name_of(thing: Thing<'_>) -> String {
    thing.period().map_or(thing.name().to_owned(), |it| format!("{}[{}]", thing.name(), it.label))
}

fn add_row(tables: &mut [Draft], thing: Thing<'_>) {
    let mut outputs = Vec::new();
    thing.visit(|output, value| outputs.push((output, value)));
    let found = |output: Output| outputs.iter().find(|it| it.0 == output).map(|it| it.1);
    let value = |output: Output| found(output).flatten();
    // A collection that nobody ever asked to wait for needs no row for its takers.
    let is_unused_part = matches!(thing.shape(), Shape::Line | Shape::State)
        && (thing.parent().is_some() || thing.parts().next().is_some())
        && value(Output::Statistic(Measure::Wait, Statistic::Count)) == Some(0.0)
        && value(Output::Statistic(Measure::Queue, Statistic::Max)) == Some(0.0);
    let capacity = thing.members().or(value(RESOURCES[2].1));
    let text = |&column: &Column| match found(column.1) {
        Some(_) if column == RESOURCES[2] => cell(column.1, capacity),
        // Only shifts, breaks and breakdowns make it differ from the capacity.
        Some(mean) if column == RESOURCES[3] && mean.map(figure) == capacity.map(figure) => {
            String::new()
        }
        Some(value) => cell(column.1, value),
        None => String::new(),
    };
    for (table, (_, shapes, columns)) in tables.iter_mut().zip(TABLES) {
        if shapes.contains(&thing.shape()) && !(is_unused_part && columns == WAITS) {
            let cells: Vec<_> = columns.iter().map(text).collect();
            let size = |at: usize| value(columns[at].1).unwrap_or(0.0);
            let weight = match columns {
                _ if columns == OUTCOMES => {
                    [value(columns[0].1).map_or(0.0, |met| 2.0 - met), (1..4).map(size).sum()]
                }
                // These are in units of their own, and keep the model's order.
                _ if columns == VALUES || columns == STOCKS => [0.0; 2],
                _ => [size(0), 0.0],
            };
            if cells.iter().any(|cell| !cell.is_empty()) {
                table.rows.push(Row { name: name_of(thing), cells, weight });
            }
        }
    }
}

/// A row for each pool and each member that is measured, with its share of time in each state.
fn member_states(report: &Report) -> Draft {
    let mut table = Draft::new("Time in state", &[]);
    for thing in report.things() {
        let is_state = |part: &Thing<'_>| match part.shape() {
            Shape::Working | Shape::Held | Shape::Idle | Shape::Unavailable => true,
            shape => shape == Shape::Value && thing.shape() == Shape::Member,
        };
        let mut row = Row { name: thing.name().to_owned(), cells: Vec::new(), weight: [0.0; 2] };
        for state in thing.parts().filter(is_state) {
            let heading = printable(state.name().get(thing.name().len() + 1..).unwrap_or_default());
            let known = table.headings.iter().position(|it| *it == heading);
            let at = known.unwrap_or(table.headings.len());
            table.headings.extend(known.is_none().then_some(heading));
            let share = state.get(Output::Number(Number::Share));
            row.cells.resize(row.cells.len().max(at + 1), String::new());
            row.cells[at] = cell(Output::Number(Number::Share), share);
            if state.shape() == Shape::Idle {
                row.weight[0] = 2.0 - share.unwrap_or(1.0);
            }
        }
        table.rows.extend((!row.cells.is_empty()).then_some(row));
    }
    table.rows.iter_mut().for_each(|row| row.cells.resize(table.headings.len(), String::new()));
    table
}

/// A row for each measure that a primitive has declared for itself.
fn own_measures(report: &Report) -> Draft {
    let mut table = Draft::new("Other measures", &VALUES);
    for thing in report.things() {
        for measure in thing.measures().filter(|measure| matches!(measure, Measure::Own(..))) {
            let is_level = measure.is_level(thing.shape());
            let text = |(_, output): Column| match output {
                Output::Statistic(_, Statistic::Count) if is_level => String::new(),
                _ => cell(output, thing.get(output)),
            };
            let cells = spread(measure, of("count", measure, Statistic::Count)).map(text).into();
            let name = format!("{}.{}", thing.name(), measure.as_str());
            table.rows.push(Row { name, cells, weight: [0.0; 2] });
        }
    }
    table
}

/// Prints about one screen, in which a long table is ranked and cut short. `{:#}` prints every row.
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

        let drafts = || TABLES.map(|(title, _, columns)| Draft::new(title, columns));
        let mut tables = Vec::from(drafts());
        let wholes = self.things().filter(|it| it.parent().is_none());
        wholes.for_each(|it| add(&mut tables, it));
        tables.insert(3, member_states(self));
        tables.push(own_measures(self));
        let (mut by_period, mut things) = (drafts(), Vec::from_iter(self.things_by_period()));
        things.sort_by_key(|thing| thing.at);
        things.into_iter().for_each(|thing| add_row(&mut by_period, thing));

        let mut is_cut = false;
        // Periods were asked for, so they get a screen of their own, and never less than a day.
        for (tables, fewest) in [(tables, FEWEST_ROWS), (by_period.into(), 24)] {
            let lines = |most| tables.iter().map(|table| table.lines(most)).sum::<usize>();
            let most = match f.alternate() {
                true => usize::MAX,
                false => (fewest..SCREEN).rfind(|&it| lines(it) <= SCREEN).unwrap_or(fewest),
            };
            is_cut |= tables.iter().any(|table| table.rows.len() > most);
            tables.into_iter().try_for_each(|table| write!(page, "{}", table.table(most)))?;
        }
        if is_cut {
            write!(
                page,
                "\nLong tables are ranked and cut short. `{{report:#}}` prints every row."
            )?;
        }
        f.write_str(page.trim_end())
    }
}
