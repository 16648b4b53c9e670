//! The `tracing` spans and events that a run emits, for anyone who writes a subscriber.
//!
//! Everything has the target `dwell`. Times are model times. A run is the parent of its
//! processes, and each process of the waits, stays and claims that it opens. Runs and processes are
//! entered while they run, so a model's own events land inside them. The other spans are entered for
//! a moment as they open and close.
//!
//! | Span | Opens with | Meaning |
//! |---|---|---|
//! | `run` | `seed`, `replication`, `unit`, `warm_up`, `until`, `statistics` | One run |
//! | `process` | `process`, `label`, `parent` (its spawner), `priority` | From spawn to end |
//! | `wait` | `instrument`, `units`, `class`, `priority`, `repeat` | In a line, until the grant is taken |
//! | `stay` | `instrument`, `at_once` | In a collection, zone or state |
//! | `claim` | `instrument`, `units`, `class`, `priority`, `at_once`, `repeat` | Holding units |
//!
//! Every span has a `start`, and records its `end` and [`outcome`](Outcome) just before it closes.
//! A claim that is partly released records its new `units`, with a `time`. So does one that is
//! stopped, with 0 units, and one that goes on again.
//!
//! A span has `repeat` if its request has another, which counts for it: it is back in line after an
//! eviction, or stands in several lines. A repeated wait that ends as `done` is the one that counts.
//!
//! A request that is granted at once opens no `wait`. If it starts a claim, or starts or ends a
//! stay, that span's `at_once` is the instrument of the line, and otherwise there is a `request`
//! event. Either counts as a wait of zero.
//!
//! | Event | Fields | Meaning |
//! |---|---|---|
//! | `instrument` | `instrument`, `label`, `kind`, [`shape`](Shape), `parent` | A name's first use |
//! | `level` | `instrument`, [`measure`](Level), `value` | The new total of all of that name |
//! | `observation` | `instrument`, `value` | A tally's value, or a counter's step |
//! | `request` | `instrument`, `class`, `outcome` | Granted or balked at once |
//! | `control` | `instrument`, [`kind`](Control), `measure`, `value` | A target or a monitor's switch |
//! | `delay` | `end` | A process starts a delay |
//! | `action` | `kind`, `subject` | A process pauses, resumes or interrupts another |
//! | `warm_up` | | Statistics start afresh |
//! | `end` | | Statistics freeze; spans that are still open then close as `unfinished` |
//! | `notice` | [`kind`](Notice), `message` | Something that a report must lead with |
//!
//! Every event has a `time`. A field that has its default is left out: one unit, priority 0, the
//! outcome `done`, the measure `amount`. Whatever has an `instrument` also has its name, as `label`, and its `kind`. A line that is not
//! measured, such as a suspension's, has only those two. `file` and `line` give the model's call.
//!
//! The `value` of `end` is how many spans and events with an `instrument`, and `warm_up` events,
//! observers were sent, and the `run` span records the number of notices as its `value`. So a
//! subscriber can tell whether a filter hid any.
//!
//! The spans and `notice` are at level `INFO`, and the other events at `DEBUG`.
//!
//! # The recorder
//!
//! [`Settings::recorder`](crate::Settings::recorder) is called directly, whatever the filters say.
//! It hears of measured things only, and for speed may get no more than `instrument`, `start`,
//! `end`, `time`, `value`, `measure`, `units`, `class`, `at_once` and `outcome` for them. The `run`
//! span is entered on it whenever that run is the thread's current one, which tells runs apart.
//! A span of one unit and no class that ends as `done` has no fields at all, and a frequent event
//! has neither `instrument` nor `time`: see [`SpanId::unpack`].
//! The `run` span opens before the run is first entered, and closes after it was last exited.

mod audience;
mod emit;
mod fields;
mod send;
mod site;
mod words;

pub(crate) use audience::Audience;
pub use audience::SpanId;
pub use fields::{Field, Fields};
pub use site::Site;
pub use words::{Control, Level, Notice, Outcome, Shape};

/// Values for some of a span's or event's fields.
pub(crate) type Values<'a> = [(Field, &'a dyn tracing::Value)];
