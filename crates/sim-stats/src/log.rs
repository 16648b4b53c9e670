//! Tables that a model fills itself, a row at a time.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_core::{Instrument, Run, misuse};

use crate::recorder::Home;

/// The longest name, which must fit in a file's.
const LONGEST_NAME: usize = 100;

/// The rows of one log, each as a line of JSON.
type Lines = Rc<RefCell<Vec<u8>>>;

/// The logs of a run.
#[derive(Default)]
pub(crate) struct Logs(RefCell<Vec<(String, Lines)>>);

impl Logs {
    pub(crate) fn take(&self) -> Vec<LoggedRows> {
        let rows = |(name, lines): (_, Lines)| LoggedRows {
            name,
            lines: String::from_utf8(lines.take()).expect("JSON is UTF-8"),
        };
        self.0.take().into_iter().map(rows).collect()
    }
}

/// A table with a row for each patient, order or event, whose columns are the fields of `Row`.
///
/// A study saves it as `log-NAME.csv`, with each row's scenario and replication. Rows that are pushed
/// in the warm-up are left out, as statistics are. Logs that share a name are one table.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Sale {
///     time: f64,
///     item: String,
/// }
///
/// let report = Simulation::new().run(async {
///     delay(3.0).await;
///     Log::new("sales").push(Sale { time: now(), item: "tea".into() });
/// })?;
/// assert_eq!(report.log::<Sale>("sales")?[0].time, 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Log<Row> {
    instrument: Rc<Instrument>,
    lines: Lines,
    row: PhantomData<fn(Row)>,
}

impl<Row: Serialize> Log<Row> {
    /// Makes one. Its name becomes part of a file's, so it has only letters, digits, spaces and `_-.`.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        let name = name.as_ref();
        let home = Run::current().local::<Home>();
        let logs = &home.logs;
        let known = logs.0.borrow().iter().find(|log| log.0 == name).map(|log| log.1.clone());
        let lines = match known {
            Some(lines) => lines,
            None => {
                if !LoggedRows::is_name(name) {
                    misuse(format_args!(
                        "a log cannot be called {name:?}, since a file is named after it; use up \
                         to {LONGEST_NAME} letters, digits, spaces and `_-.`"
                    ));
                }
                logs.0.borrow_mut().push_mut((name.to_owned(), Rc::default())).1.clone()
            }
        };
        Self { instrument: Rc::new(Instrument::unmeasured(name, "Log")), lines, row: PhantomData }
    }

    /// Adds a row. A number that is not finite is left blank.
    #[track_caller]
    pub fn push(&self, row: Row) {
        self.instrument.check();
        let (run, warm_up) = (self.instrument.run(), self.instrument.run().settings().warm_up);
        // A destructor that runs as the model is taken down is no part of the run.
        if run.is_over() || warm_up > 0.0 && run.now() <= warm_up {
            return;
        }
        let mut lines = self.lines.take();
        let (length, written) = (lines.len(), serde_json::to_writer(&mut lines, &row));
        match written {
            Ok(()) => lines.push(b'\n'),
            Err(_) => lines.truncate(length),
        }
        self.lines.replace(lines);
        if let Err(error) = written {
            misuse(format_args!("a row of {} cannot be written: {error}", self.instrument));
        }
    }
}

impl<Row> Clone for Log<Row> {
    fn clone(&self) -> Self {
        Self { instrument: self.instrument.clone(), lines: self.lines.clone(), row: PhantomData }
    }
}

impl<Row> fmt::Debug for Log<Row> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instrument.fmt(f)
    }
}

/// What one run pushed to a [`Log`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedRows {
    /// The log's name.
    pub name: String,
    /// Each row as a line of JSON.
    pub lines: String,
}

impl LoggedRows {
    /// Whether a log can have this name, which is then safe in the name of a file.
    pub fn is_name(name: &str) -> bool {
        let is_safe = |letter: char| letter.is_alphanumeric() || " _-.".contains(letter);
        (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_safe)
    }

    /// The rows, read back as `Row`.
    pub fn rows<Row: DeserializeOwned>(&self) -> impl Iterator<Item = serde_json::Result<Row>> {
        self.lines.lines().map(serde_json::from_str)
    }
}
