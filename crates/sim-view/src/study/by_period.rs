//! The first outputs in each period, as a table of text.

use std::fmt::{self, Write};

use sim_analysis::{Column, Direction};
use sim_core::Period;
use sim_stats::{Table, printable};

use super::Page;
use super::choice::sort_by_number;
use super::terms::Term;

const MOST_OUTPUTS: usize = 3;
/// A month's days. Of more periods than this, the table keeps the `WORST`.
const MOST_PERIODS: usize = 31;
const WORST: usize = 12;

impl Page<'_> {
    /// A table for each kind of period, in the best scenario or else the first, unless the page
    /// has outputs of periods already.
    pub(super) fn by_period(&self, out: &mut String) -> fmt::Result {
        let results = self.results;
        let scenario =
            results.at(results.ranking().and_then(|it| it.order.first().copied()).unwrap_or(0));
        let kinds = scenario.design().by.iter().filter_map(|kind| Period::parse(kind));
        for kind in kinds.filter(|_| self.columns.iter().all(|it| it.period().is_none())) {
            let of_kind = |name| results.by_period(name).filter(move |it| it.0.kind == kind);
            let outputs =
                self.columns.iter().copied().filter(|it| of_kind(it.name()).next().is_some());
            let outputs: Vec<&Column> = outputs.take(MOST_OUTPUTS).collect();
            let Some(first) = outputs.first() else { continue };
            let mut periods = Vec::from_iter(of_kind(first.name()));
            let mut title =
                format!("By {}{}", kind.as_str(), printable(&results.place(Some(scenario.name()))));
            if periods.len() > MOST_PERIODS {
                let is_lowest = Term::of(results, first).better == Some(Direction::Maximize);
                let (sign, word) = if is_lowest { (1.0, "lowest") } else { (-1.0, "highest") };
                sort_by_number(&mut periods, |it| Some(sign * scenario.estimate(it.1)?.mean));
                write!(title, " ({word} {WORST} of {})", periods.len())?;
                periods.truncate(WORST);
            }
            let headings = Vec::from_iter(outputs.iter().map(|it| printable(it.name())));
            let interval = format!("±{}", results.confidence());
            let mut table =
                Table::new(&title, headings.iter().flat_map(|name| [&**name, &interval]));
            for (period, _) in periods {
                let cells = outputs
                    .iter()
                    .map(|it| scenario.get(&format!("{}[{}]", it.name(), period.label)));
                table.row(
                    &format!("  {}", period.label),
                    cells.flat_map(|it| self.cells(it)).collect(),
                );
            }
            write!(out, "{table}")?;
        }
        Ok(())
    }
}
