//! Traces and reports, of runs whose every event is known beforehand.

mod events;
mod failures;
mod perfetto;
mod support;
mod text;
