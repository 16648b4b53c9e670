//! The `tracing` spans and events that a run emits, for anyone who writes a subscriber.
//!
//! Everything has the target `dwell`, and times are model times. [`Site`] lists the spans and events
//! with their fields. [`Fields`] reads those, and decodes them into a [`Message`], whose
//! [`SpanEvent`] says what each means.
//!
//! A run is the parent of its processes, and each process of the waits, stays and claims that it
//! opens. Runs and processes are entered while they run, so a model's own events land inside them.
//! The other spans are entered for a moment as they open and close.
//!
//! Every span opens with its `start`, and records its `end` and [`outcome`](Outcome) just before it
//! closes. Spans that are still open at the run's `end` event close as `unfinished`. A request that
//! is granted at once opens no `wait`. If it starts a claim, or starts or ends a stay, that span's
//! `at_once` is the instrument of the line, and otherwise there is a `request` event.
//!
//! The spans and `notice` are at level `INFO`, and the other events at `DEBUG`.
//!
//! # The recorder
//!
//! The subscriber that gathers a run's statistics is called directly, whatever the filters say. It
//! is told of the run and of measured things only, and for speed may get [`packed`] messages. The
//! `run` span is entered on it whenever that run is the thread's current one, which tells runs apart.

mod dispatchers;
mod encoding;
mod event;
mod fields;
mod kinds;
pub mod packed;
mod send;
mod site;

pub(crate) use dispatchers::Dispatchers;
pub use dispatchers::SpanId;
pub use event::{Leg, Message, Opening, RunInfo, SpanEvent};
pub use fields::{FieldValues, Fields};
pub use kinds::{Control, Level, MeasureKind, NoticeKind, Outcome, Shape};
pub use site::Site;
