//! What the kinds of trace have in common.

use std::io;

use super::filter::Filter;
use crate::step::Step;

/// One way of writing steps down.
pub(super) trait Format: Send {
    /// Takes every step, and writes what `filter` lets through.
    fn write(&mut self, step: &Step<'_>, filter: &Filter) -> io::Result<()>;

    fn flush(&mut self) -> io::Result<()>;
}
