//! A rate table as a parameter file has it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sim_core::timetable::{Days, Timetable};
use sim_core::{Schedule, ToWhen, When};

use super::rates::{OF, unfit};
use crate::error::Rule;
use crate::{ArgumentError, RateTable};

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "a rate table with `periods` or a `schedule`")]
pub(super) struct Written {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    periods: Vec<Period>,
    per: Option<Per>,
    repeat_every: Option<f64>,
    /// Whether the periods count from the midnight before time 0.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    by_clock: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    schedule: Vec<DayPeriod>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holidays: Vec<String>,
    /// The weekday that each of these dates is like.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    like: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Period {
    from: f64,
    to: f64,
    rate: f64,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct DayPeriod {
    days: String,
    hours: String,
    rate: f64,
}

#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "a number, or a length such as \"1h\"")]
enum Per {
    Time(f64),
    Length(String),
}

impl Written {
    fn to_schedule(&self) -> Result<Schedule, ArgumentError> {
        let mut schedule = Schedule::new();
        for (index, DayPeriod { days, hours, rate }) in self.schedule.iter().enumerate() {
            let rate =
                Rule::NotNegative.check("the rate", *rate).map_err(|e| e.in_row(OF, index))?;
            schedule.push(days.parse().map_err(unfit)?, hours.parse().map_err(unfit)?, rate);
        }
        for date in &self.holidays {
            schedule = schedule.holidays([date.to_date_time().map_err(unfit)?]);
        }
        for (date, day) in &self.like {
            let weekday = day.parse().ok().and_then(Days::weekday);
            let weekday =
                weekday.ok_or_else(|| unfit(format!("`{day:.60}` is not one weekday")))?;
            schedule = schedule.like(date.to_date_time().map_err(unfit)?, weekday);
        }
        Ok(schedule)
    }
}

impl TryFrom<Written> for RateTable {
    type Error = ArgumentError;

    fn try_from(written: Written) -> Result<Self, ArgumentError> {
        let schedule = written.to_schedule()?;
        let mut table = if schedule == Schedule::new() {
            Self::timed(written.periods.iter().map(|p| (p.from..p.to, p.rate)), written.by_clock)?
        } else if written.periods.is_empty() && !written.schedule.is_empty() {
            schedule.into()
        } else {
            return Err(unfit("give either `periods`, or a `schedule` with any dates"));
        };
        table = match written.per {
            None => table,
            Some(Per::Time(time)) => table.try_per(When::Time(time))?,
            Some(Per::Length(text)) => table.try_per(text.parse().map_err(unfit)?)?,
        };
        written.repeat_every.into_iter().try_fold(table, Self::try_repeat_every)
    }
}

impl From<RateTable> for Written {
    fn from(table: RateTable) -> Self {
        let per = Some(match table.per {
            When::Time(time) => Per::Time(time),
            length => Per::Length(length.to_string()),
        });
        match &*table.timetable {
            Timetable::Timed { periods, cycle, by_clock } => {
                let periods =
                    periods.iter().map(|p| Period { from: p.from, to: p.to, rate: p.value });
                let periods = periods.collect();
                Self { periods, per, repeat_every: *cycle, by_clock: *by_clock, ..Self::default() }
            }
            Timetable::ByDay(schedule) => {
                let (holidays, like) = schedule.exceptions();
                let schedule = schedule.periods().iter().map(|(days, hours, rate)| DayPeriod {
                    days: days.to_string(),
                    hours: hours.to_string(),
                    rate: *rate,
                });
                Self {
                    per,
                    schedule: schedule.collect(),
                    holidays: holidays.iter().map(ToString::to_string).collect(),
                    like: like
                        .iter()
                        .map(|(date, day)| (date.to_string(), day.to_string()))
                        .collect(),
                    ..Self::default()
                }
            }
        }
    }
}
