//! The frequent messages without fields, for a recorder that is a run's only subscriber.
//!
//! Reading fields costs more than the statistics do. So a span of one unit opens with a parent id
//! that holds its instrument, its class and its `at_once`, and closes with an id that also holds its
//! outcome. A wait that is entered ends, and goes on as its request's claim. An event carries at most
//! its value as a field. All are of the run's present time.
//!
//! Each encoder here is followed by its decoder.

use std::fmt;

use tracing::field::{Field, ValueSet, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber, Value};

use super::{Level, Message, Opening, Outcome, Site, SpanEvent, SpanId};
use crate::InstrumentId;

/// The bits for each of the three numbers in an id. The bit that is left tells a claim.
const BITS: u32 = 21;

/// A run with more names than this sends fields instead.
pub(crate) const MOST_NAMES: u64 = (1 << BITS) - 1;

/// The subscriber that gathers statistics.
pub type Recorder = &'static (dyn Subscriber + Send + Sync);

#[inline]
fn number(id: Option<InstrumentId>) -> u64 {
    id.map_or(0, InstrumentId::get)
}

#[inline(always)]
fn pack(instrument: InstrumentId, second: u64, class: Option<InstrumentId>) -> u64 {
    (instrument.get() | second << BITS | number(class) << (2 * BITS)) << 1
}

#[inline(always)]
fn unpack(bits: u64) -> (Option<InstrumentId>, u64, Option<InstrumentId>) {
    let part = |index: u32| bits >> (index * BITS + 1) & MOST_NAMES;
    (InstrumentId::new(part(0)), part(1), InstrumentId::new(part(2)))
}

/// The values of every span that has no fields.
pub(super) fn no_values() -> ValueSet<'static> {
    Site::Stay.metadata().fields().value_set(&[])
}

/// Opens a span that [is ordinary](Opening::is_ordinary).
#[inline(always)]
pub(super) fn open(
    to: Recorder,
    id: InstrumentId,
    opening: Opening,
    no_values: &ValueSet<'_>,
) -> SpanId {
    let is_claim = u64::from(opening.site == Site::Claim);
    let parent = Id::from_u64(pack(id, number(opening.at_once), opening.class) | is_claim);
    let span = to.new_span(&Attributes::child_of(parent, opening.site.metadata(), no_values));
    SpanId(span.into_u64() as u32)
}

/// The opening of a span that has no fields.
#[derive(Clone, Copy, Debug)]
pub struct Opened(u64);

impl Opened {
    /// It is `None` for a span that has fields.
    #[inline(always)]
    pub fn of(span: &Attributes<'_>) -> Option<Self> {
        span.parent().map(|parent| Self(parent.into_u64()))
    }

    /// Twice its instrument's id, and one more for a claim.
    #[inline(always)]
    pub fn source(self) -> u32 {
        (self.0 & (MOST_NAMES << 1 | 1)) as u32
    }

    /// Its instrument and its opening. A stay opens as a wait.
    #[inline(always)]
    pub fn decode(self) -> (Option<InstrumentId>, Opening) {
        let (instrument, at_once, class) = unpack(self.0);
        let site = if self.0 & 1 == 1 { Site::Claim } else { Site::Wait };
        (instrument, Opening { class, at_once: InstrumentId::new(at_once), ..Opening::at(site) })
    }
}

/// Ends a wait, and opens its claim under the same id.
#[inline(always)]
pub(super) fn grant(to: Recorder, wait: SpanId) {
    to.enter(&Id::from_u64(wait.0.into()));
}

/// Closes a span. The recorder's ids must fit 32 bits.
#[inline(always)]
pub(super) fn close(to: Recorder, span: SpanId, outcome: Outcome, at_once: Option<InstrumentId>) {
    let rest = number(at_once) | (outcome as u64) << BITS;
    to.try_close(Id::from_u64(u64::from(span.0) | rest << u32::BITS));
}

/// The recorder's own id for a span that closes, its outcome and its `at_once`.
#[inline(always)]
pub fn decode_close(id: &Id) -> (u32, Outcome, Option<InstrumentId>) {
    let rest = id.into_u64() >> u32::BITS;
    let outcome = match rest >> BITS {
        0 => Outcome::Done,
        other => Outcome::ALL.get(other as usize).copied().unwrap_or(Outcome::Failed),
    };
    (id.into_u64() as u32, outcome, InstrumentId::new(rest & MOST_NAMES))
}

/// Sends an event, and says whether it is one that can be packed.
#[inline(always)]
pub(super) fn event(to: Recorder, id: InstrumentId, event: SpanEvent<'_>) -> bool {
    let (site, parent, value) = match event {
        SpanEvent::Observation { value } => (Site::Observation, pack(id, 0, None), Some(value)),
        SpanEvent::Level { level, value } => {
            (Site::Level, pack(id, level as u64, None), Some(value))
        }
        SpanEvent::Request { outcome, class } => {
            (Site::Request, pack(id, outcome as u64, class), None)
        }
        _ => return false,
    };
    let fields = site.metadata().fields();
    let first = fields.iter().next().expect("a site has fields");
    let values = [(&first, value.as_ref().map(|value| value as &dyn Value))];
    to.event(&Event::new_child_of(Id::from_u64(parent), site.metadata(), &fields.value_set(&values)));
    true
}

/// The message of an event at `time`, unless it has its usual fields.
#[inline(always)]
pub fn decode_event(event: &Event<'_>, time: f64) -> Option<Message<'static>> {
    struct OnlyValue(f64);

    impl Visit for OnlyValue {
        fn record_f64(&mut self, _: &Field, value: f64) {
            self.0 = value;
        }

        fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
    }

    let (instrument, second, class) = unpack(event.parent()?.into_u64());
    let value = || {
        let mut value = OnlyValue(0.0);
        event.record(&mut value);
        value.0
    };
    let event = match event.metadata() {
        it if Site::Observation.has(it) => SpanEvent::Observation { value: value() },
        it if Site::Level.has(it) => {
            SpanEvent::Level { level: Level::ALL[second as usize], value: value() }
        }
        _ => SpanEvent::Request { outcome: Outcome::ALL[second as usize], class },
    };
    Some(Message { instrument, ..Message::new(time, event) })
}
