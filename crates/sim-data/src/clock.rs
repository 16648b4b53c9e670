//! Turns the times in a table into model time.

use sim_core::TimeUnit;
use sim_table::{Cell, FileError, Time};

/// Reads the times of one table, which are all plain numbers or all clock times.
pub(crate) struct Clock {
    unit: Option<TimeUnit>,
    /// Unknown while every time has been 0.
    is_clock: Option<bool>,
}

impl Clock {
    pub(crate) fn new(unit: Option<TimeUnit>) -> Self {
        Self { unit, is_clock: None }
    }

    pub(crate) fn time(&mut self, cell: Cell) -> Result<f64, FileError> {
        let time = cell.time()?;
        let is_clock = matches!(time, Time::Clock(_));
        // A plain 9 among clock times might be nine o'clock, or nine minutes.
        if time != Time::Number(0.0) && *self.is_clock.get_or_insert(is_clock) != is_clock {
            return Err(cell.expected(if is_clock {
                "a plain number, like the times before it"
            } else {
                "a time such as 08:30, like those before it"
            }));
        }
        match (time, self.unit) {
            (Time::Number(time), _) => Ok(time),
            (Time::Clock(seconds), Some(unit)) => Ok(TimeUnit::Seconds.to(unit, seconds)),
            (Time::Clock(_), None) => {
                Err(cell.expected("a plain number, since the model sets no `time_unit`"))
            }
        }
    }

    /// The length of a day, if the table has clock times.
    pub(crate) fn day(&self) -> Option<f64> {
        self.unit.filter(|_| self.is_clock == Some(true)).map(|unit| TimeUnit::Days.to(unit, 1.0))
    }
}
