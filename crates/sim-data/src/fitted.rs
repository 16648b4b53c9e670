//! A model's inputs, fitted to an extract from inside its run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sim_core::{DateTime, TimeBase, When, misuse};
use sim_fit::{Cycle, FitError, RateFit};
use sim_random::{Dist, RateTable};
use sim_table::{FileError, Files};

use crate::{Extract, Timestamps};

/// Each group's fit, or why it has none.
type Fits<T> = BTreeMap<String, Result<T, FitError>>;

/// The distributions and rates that fit an extract best, for the run that asks.
///
/// They are in the run's unit, and use nothing that happened after its start date, so a run that
/// starts on an earlier day is a fair test of a forecast. A study does each fit once. There are no
/// tests or warnings here, so look at the same fits with `dwell fit` first.
///
/// ```no_run
/// # use sim_data::*;
/// let medical = Fitted::file("admissions.csv").group("ward", "medical");
/// let (stay, demand) = (medical.between("admitted", "discharged"), medical.daily_rates("admitted"));
/// ```
#[derive(Clone, Debug)]
pub struct Fitted {
    path: PathBuf,
    /// A heading, and what the rows must have under it.
    group: Option<(String, String)>,
}

impl Fitted {
    /// Names the extract, without reading it.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), group: None }
    }

    /// Takes only the rows that have `name` in the column `heading`.
    #[must_use]
    pub fn group(self, heading: &str, name: &str) -> Self {
        Self { group: Some((heading.to_owned(), name.to_owned())), ..self }
    }

    /// The time from one column to another, as [`Extract::between`] takes it.
    #[track_caller]
    pub fn between(&self, from: &str, to: &str) -> Dist {
        self.fit(&[from, to], "between", |extract, starts| {
            let samples = extract.between(from, to, starts.map(When::Date))?.groups;
            Ok(samples.into_iter().map(|(name, sample)| (name, sample.best())).collect())
        })
    }

    /// A rate for each weekday, from the dates in one column.
    #[track_caller]
    pub fn daily_rates(&self, heading: &str) -> RateTable {
        self.rates(heading, 24 * 60)
    }

    /// A rate for each hour of the week, from the dates and times in one column.
    #[track_caller]
    pub fn hourly_rates(&self, heading: &str) -> RateTable {
        self.rates(heading, 60)
    }

    /// Every group was watched from the day of the file's first date, until the end of the day of
    /// its last or else the start of the run.
    #[track_caller]
    fn rates(&self, heading: &str, minutes: u32) -> RateTable {
        self.fit(&[heading], &minutes.to_string(), |extract, starts| {
            let groups = extract.timestamps(heading)?.groups;
            let dates = |times: &Timestamps| match times {
                Timestamps::Dates(dates) => dates.clone(),
                Timestamps::Times(_) => Vec::new(),
            };
            let all = Vec::from_iter(groups.iter().flat_map(|group| dates(&group.1)));
            let window = all.iter().min().zip(all.iter().max()).and_then(|(first, last)| {
                let end = last.tomorrow().ok()?.start_of_day();
                Some(first.start_of_day()..starts.map_or(end, |starts| end.min(starts)))
            });
            let fit = |times| {
                let window =
                    window.clone().ok_or(FitError::Option("rates by weekday need dates"))?;
                Ok(RateFit::of_dates(&dates(times), window, Cycle::Week, minutes)?.table)
            };
            Ok(groups.iter().map(|(name, times)| (name.clone(), fit(times))).collect())
        })
    }

    /// This group's part of what `make` gives. It is misuse if there is none.
    #[track_caller]
    fn fit<T: Clone + Send + Sync + 'static>(
        &self,
        headings: &[&str],
        variant: &str,
        make: impl FnOnce(Extract, Option<DateTime>) -> Result<Fits<T>, FileError>,
    ) -> T {
        let (by, name) = self.group.as_ref().map(|it| (&*it.0, &*it.1)).unzip();
        let base = TimeBase::current();
        let fits = Files::once(&self.path, &format!("{:?}", (variant, headings, by, base)), || {
            let extract = Extract::read_with(&self.path, headings)?;
            make(by.into_iter().try_fold(extract, Extract::by)?, base.starts).map(Arc::new)
        });
        let fits = match fits {
            Ok(fits) => fits,
            Err(error) => misuse(error),
        };
        let of = name.map(|name| format!(" of `{name}`")).unwrap_or_default();
        let place = || format!("{}: `{}`{of}", self.path.display(), headings.join("` to `"));
        match fits.get(name.unwrap_or_default()) {
            Some(Ok(fit)) => fit.clone(),
            Some(Err(error)) => misuse(format_args!("{} cannot be fitted: {error}", place())),
            None => {
                let names = Vec::from_iter(fits.keys().take(30));
                misuse(format_args!(
                    "{} has no values before the start; the groups that have are {names:?}",
                    place()
                ))
            }
        }
    }
}
