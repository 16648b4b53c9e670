//! The frequent messages without fields, for a recorder that is a run's only subscriber.
//!
//! Reading fields costs more than the statistics do. So a span opens with a parent id that holds its
//! instrument, its class, its `at_once` and its flags, and closes with an id that also holds its
//! outcome. A wait that is entered ends, and goes on as its request's claim. A message has at most
//! one field: its value, or units other than one. All are of the run's present time.
//!
//! Each encoder here is followed by its decoder.

use std::fmt;
use std::num::NonZeroU64;

use tracing::field::{Field, ValueSet, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Subscriber, Value};

use super::{Level, Message, Opening, Outcome, Site, SpanEvent, SpanId};
use crate::InstrumentId;

/// The bits for each of the three numbers in an id. One below them and three above are flags.
const BITS: u32 = 20;
const IS_CLAIM: u64 = 1;
const IS_REPEAT: u64 = 1 << 61;
const IS_BATCHED: u64 = 1 << 62;
const HAS_UNITS: u64 = 1 << 63;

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

/// Lends `value` to `send`, as the first field of `site`.
#[inline(always)]
fn with_value<T>(
    site: Site,
    value: Option<&dyn Value>,
    send: impl FnOnce(&ValueSet<'_>) -> T,
) -> T {
    let fields = site.metadata().fields();
    let first = fields.iter().next().expect("a site has fields");
    send(&fields.value_set(&[(&first, value)]))
}

/// The one field of a message.
#[derive(Default)]
struct OnlyValue {
    value: f64,
    units: u64,
}

impl OnlyValue {
    #[inline(always)]
    fn read(record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut only = Self::default();
        record(&mut only);
        only
    }
}

impl Visit for OnlyValue {
    fn record_f64(&mut self, _: &Field, value: f64) {
        self.value = value;
    }

    fn record_u64(&mut self, _: &Field, units: u64) {
        self.units = units;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

#[inline(always)]
fn flag(is_set: bool, flag: u64) -> u64 {
    if is_set { flag } else { 0 }
}

/// As `Id::from_u64`, which is inlined only with link-time optimisation.
#[inline(always)]
fn span_id(number: u64) -> Id {
    Id::from_non_zero_u64(NonZeroU64::new(number).expect("no packed id is 0"))
}

/// Opens a span that is not backdated. `values` has its units, unless it is for one.
#[inline(always)]
pub(super) fn open(
    to: Recorder,
    id: InstrumentId,
    opening: Opening,
    values: &ValueSet<'_>,
) -> SpanId {
    let parent = pack(id, number(opening.at_once), opening.class)
        | flag(opening.site == Site::Claim, IS_CLAIM)
        | flag(opening.is_repeat, IS_REPEAT)
        | flag(opening.is_batched, IS_BATCHED)
        | flag(opening.units != 1, HAS_UNITS);
    let span = Attributes::child_of(span_id(parent), opening.site.metadata(), values);
    SpanId(to.new_span(&span).into_u64() as u32)
}

/// The same, for a span of any units.
pub(super) fn open_with_units(to: Recorder, id: InstrumentId, opening: Opening) -> SpanId {
    with_value(opening.site, Some(&opening.units), |values| open(to, id, opening, values))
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

    /// Whether it is ordinary, and has no class.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.0 >> (2 * BITS + 1) == 0
    }

    /// The line that granted it without a wait.
    #[inline(always)]
    pub fn at_once(self) -> Option<InstrumentId> {
        InstrumentId::new(unpack(self.0).1)
    }

    /// The instrument and the opening of `span`. A stay opens as a wait.
    #[inline]
    pub fn decode(self, span: &Attributes<'_>) -> (Option<InstrumentId>, Opening) {
        let ((instrument, _, class), has) = (unpack(self.0), |flag| self.0 & flag != 0);
        let opening = Opening {
            units: if has(HAS_UNITS) { OnlyValue::read(|it| span.record(it)).units } else { 1 },
            class,
            at_once: self.at_once(),
            is_repeat: has(IS_REPEAT),
            is_batched: has(IS_BATCHED),
            ..Opening::at(if has(IS_CLAIM) { Site::Claim } else { Site::Wait })
        };
        (instrument, opening)
    }
}

/// The most units that a claim can be resized to with no field.
pub(super) const MOST_UNITS: u64 = (HAS_UNITS - 1) >> u32::BITS;

/// Gives a claim its new units.
#[inline]
pub(super) fn resize(to: Recorder, claim: SpanId, units: u64, values: &ValueSet<'_>) {
    to.record(&span_id(u64::from(claim.0) | units << u32::BITS | HAS_UNITS), &Record::new(values));
}

/// The recorder's own id for a claim and its new units, if a record is of that.
#[inline]
pub fn decode_resize(id: &Id) -> Option<(u32, u64)> {
    let bits = id.into_u64();
    (bits & HAS_UNITS != 0).then_some((bits as u32, bits >> u32::BITS & MOST_UNITS))
}

/// Puts a stay in a class.
pub(super) fn classify(to: Recorder, stay: SpanId, class: InstrumentId, values: &ValueSet<'_>) {
    to.record(&Id::from_u64(u64::from(stay.0) | class.get() << u32::BITS), &Record::new(values));
}

/// The recorder's own id for a stay and its new class, if a record is of that.
#[inline]
pub fn decode_classify(id: &Id) -> Option<(u32, InstrumentId)> {
    Some((id.into_u64() as u32, InstrumentId::new(id.into_u64() >> u32::BITS & MOST_NAMES)?))
}

/// Ends a wait, and opens its claim under the same id.
#[inline(always)]
pub(super) fn grant(to: Recorder, wait: SpanId) {
    to.enter(&span_id(wait.0.into()));
}

/// Closes a span. The recorder's ids must fit 32 bits.
#[inline(always)]
pub(super) fn close(to: Recorder, span: SpanId, outcome: Outcome, at_once: Option<InstrumentId>) {
    let rest = number(at_once) | (outcome as u64) << BITS;
    to.try_close(span_id(u64::from(span.0) | rest << u32::BITS));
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
    with_value(site, value.as_ref().map(|value| value as &dyn Value), |values| {
        to.event(&Event::new_child_of(span_id(parent), site.metadata(), values));
    });
    true
}

/// The message of an event at `time`, unless it has its usual fields.
#[inline(always)]
pub fn decode_event(event: &Event<'_>, time: f64) -> Option<Message<'static>> {
    let (instrument, second, class) = unpack(event.parent()?.into_u64());
    let value = || OnlyValue::read(|visitor| event.record(visitor)).value;
    let event = match event.metadata() {
        it if Site::Observation.has(it) => SpanEvent::Observation { value: value() },
        it if Site::Level.has(it) => {
            SpanEvent::Level { level: Level::ALL[second as usize], value: value() }
        }
        _ => SpanEvent::Request { outcome: Outcome::ALL[second as usize], class },
    };
    Some(Message { instrument, ..Message::new(time, event) })
}
