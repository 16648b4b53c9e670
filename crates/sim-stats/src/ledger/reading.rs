//! Reads the fields of the frequent spans and events, with no allocation.

use std::fmt;

use sim_core::spans::{Field, Level, Outcome};
use tracing::field::{self, Visit};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    /// The `start`, `end` or `time`.
    pub(super) time: f64,
    pub(crate) is_end: bool,
    pub(super) is_repeat: bool,
    pub(crate) value: f64,
    pub(super) units: i64,
    /// Ids, or 0 for none.
    pub(crate) instrument: u32,
    pub(super) class: u32,
    pub(super) at_once: u32,
    pub(crate) outcome: Outcome,
    pub(super) level: Level,
    pub(crate) run: u64,
}

impl Reading {
    /// What `record` shows to a visitor.
    #[inline(always)]
    pub(crate) fn of(record: impl FnOnce(&mut dyn Visit)) -> Self {
        Self::of_plain(0, 0.0, record)
    }

    /// The same, where `instrument` and `time` came without fields.
    #[inline(always)]
    pub(crate) fn of_plain(
        instrument: u32,
        time: f64,
        record: impl FnOnce(&mut dyn Visit),
    ) -> Self {
        let mut reading = Self {
            time,
            is_end: false,
            is_repeat: false,
            value: 0.0,
            units: 1,
            instrument,
            class: 0,
            at_once: 0,
            outcome: Outcome::Done,
            level: Level::Amount,
            run: 0,
        };
        record(&mut reading);
        reading
    }
}

impl Visit for Reading {
    fn record_u64(&mut self, field: &field::Field, value: u64) {
        match Field::of(field) {
            Some(Field::Instrument) => self.instrument = value as u32,
            Some(Field::AtOnce) => self.at_once = value as u32,
            Some(Field::Class) => self.class = value as u32,
            Some(Field::Units) => self.units = value.try_into().unwrap_or(i64::MAX),
            Some(Field::Run) => self.run = value,
            _ => {}
        }
    }

    fn record_f64(&mut self, field: &field::Field, value: f64) {
        match Field::of(field) {
            Some(Field::Start | Field::Time) => self.time = value,
            Some(Field::End) => (self.time, self.is_end) = (value, true),
            Some(Field::Value) => self.value = value,
            _ => {}
        }
    }

    fn record_str(&mut self, field: &field::Field, word: &str) {
        match Field::of(field) {
            Some(Field::Outcome) => self.outcome = Outcome::parse(word).unwrap_or(self.outcome),
            Some(Field::Measure) => self.level = Level::parse(word).unwrap_or(self.level),
            _ => {}
        }
    }

    fn record_bool(&mut self, field: &field::Field, value: bool) {
        self.is_repeat |= value && Field::of(field) == Some(Field::Repeat);
    }

    fn record_debug(&mut self, _: &field::Field, _: &dyn fmt::Debug) {}
}
