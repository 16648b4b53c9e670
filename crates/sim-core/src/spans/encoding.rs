//! A [`Message`] as `tracing` fields, and back. A field that has its default is left out.

use super::fields::FieldValues;
use super::{
    Control, Fields, Leg, Level, MeasureKind, Message, NoticeKind, Opening, Outcome, RunInfo,
    Shape, Site, SpanEvent,
};
use crate::InstrumentId;

impl<'a> Message<'a> {
    pub(super) fn encode(&self) -> FieldValues<&'a str> {
        let number = |id: Option<InstrumentId>| id.map(InstrumentId::get);
        let word = |outcome: Outcome| (outcome != Outcome::Done).then(|| outcome.as_str());
        let priority = |priority: i32| (priority != 0).then_some(priority.into());
        let mut it = FieldValues {
            run: (self.run != 0).then_some(self.run),
            process: self.process,
            instrument: number(self.instrument),
            name: self.name,
            kind: self.kind,
            file: self.source.map(|source| source.0),
            line: self.source.map(|source| source.1),
            ..FieldValues::default()
        };
        match self.event {
            SpanEvent::Run(_) | SpanEvent::Process { .. } | SpanEvent::Open(_) => {
                it.start = Some(self.time)
            }
            SpanEvent::Close { .. } => it.end = Some(self.time),
            _ => it.time = Some(self.time),
        }
        match self.event {
            SpanEvent::Run(run) => {
                (it.seed, it.replication) = (Some(run.seed), Some(run.replication));
                (it.unit, it.warm_up, it.until) = (run.time_unit, Some(run.warm_up), run.until);
                (it.starts, it.by) = (run.starts, run.by);
                (it.batches, it.statistics) = (run.batches, Some(run.statistics));
            }
            SpanEvent::Process { spawner, priority: own } => {
                (it.parent, it.priority) = (spawner, priority(own))
            }
            SpanEvent::Open(open) => {
                (it.units, it.priority) =
                    ((open.units != 1).then_some(open.units), priority(open.priority));
                (it.class, it.at_once) = (number(open.class), number(open.at_once));
                (it.repeat, it.batched) =
                    (open.is_repeat.then_some(true), open.is_batched.then_some(true));
                it.since = open.since;
            }
            SpanEvent::Resize { units } => it.units = Some(units),
            SpanEvent::Amend { class, since } => (it.class, it.since) = (number(class), since),
            SpanEvent::Close { outcome, at_once, sent } => {
                (it.outcome, it.at_once, it.sent) = (word(outcome), number(at_once), sent);
            }
            SpanEvent::Instrument { shape, parent, measure } => {
                (it.shape, it.parent) = (Some(shape.as_str()), number(parent));
                it.measure = measure.map(MeasureKind::as_str);
            }
            SpanEvent::Level { level, value } => {
                (it.measure, it.value) =
                    ((level != Level::Amount).then(|| level.as_str()), Some(value));
            }
            SpanEvent::Observation { value } => it.value = Some(value),
            SpanEvent::Request { outcome, class } => {
                (it.outcome, it.class) = (word(outcome), number(class))
            }
            SpanEvent::Control { control, measure, value } => {
                (it.kind, it.measure, it.value) = (Some(control.as_str()), measure, value);
            }
            SpanEvent::Delay { end } => it.end = Some(end),
            SpanEvent::Action { verb, subject } => {
                (it.kind, it.subject) = (Some(verb), Some(subject))
            }
            SpanEvent::WarmUp => {}
            SpanEvent::End { sent } => it.sent = sent,
            SpanEvent::Notice { kind, message } => {
                (it.kind, it.message) = (Some(kind.as_str()), Some(message))
            }
            SpanEvent::Place { place, map, position } => {
                (it.place, it.map, (it.x, it.y)) = (Some(place), Some(map), position.unzip());
            }
            SpanEvent::Link { from, to, length } => {
                (it.from, it.to, it.length) = (Some(from), Some(to), Some(length));
            }
            SpanEvent::Leg(leg) => {
                (it.mover, it.from, it.to) = (Some(leg.mover), Some(leg.from), Some(leg.to));
                (it.from_share, it.to_share) = (Some(leg.from_share), Some(leg.to_share));
                (it.start, it.end) = (Some(leg.start), Some(leg.end));
                (it.loaded, it.subject) = (leg.is_loaded.then_some(true), leg.subject);
            }
            SpanEvent::Gone { mover } => it.mover = Some(mover),
        }
        it
    }
}

impl Fields {
    /// The message of a span's opening or of an event from `site`, or with `None` of a record.
    pub fn decode(&self, site: Option<Site>) -> Option<Message<'_>> {
        let id = |number: Option<u64>| number.and_then(InstrumentId::new);
        let outcome = self.outcome.as_deref().map_or(Some(Outcome::Done), Outcome::parse)?;
        let priority = self.priority.map_or(Ok(0), i32::try_from).ok()?;
        let (kind, measure) = (self.kind.as_deref(), self.measure.as_deref());
        let event = match site {
            None if self.end.is_some() => {
                SpanEvent::Close { outcome, at_once: id(self.at_once), sent: self.sent }
            }
            None if self.class.is_some() || self.since.is_some() => {
                SpanEvent::Amend { class: id(self.class), since: self.since }
            }
            None => SpanEvent::Resize { units: self.units? },
            Some(Site::Run) => SpanEvent::Run(RunInfo {
                seed: self.seed?,
                replication: self.replication?,
                time_unit: self.unit.as_deref(),
                starts: self.starts.as_deref(),
                by: self.by.as_deref(),
                warm_up: self.warm_up?,
                until: self.until,
                batches: self.batches,
                statistics: self.statistics?,
            }),
            Some(Site::Process) => SpanEvent::Process { spawner: self.parent, priority },
            Some(site @ (Site::Wait | Site::Stay | Site::Claim)) => SpanEvent::Open(Opening {
                site,
                units: self.units.unwrap_or(1),
                priority,
                class: id(self.class),
                at_once: id(self.at_once),
                is_repeat: self.repeat.is_some(),
                is_batched: self.batched.is_some(),
                since: self.since,
            }),
            Some(Site::Instrument) => SpanEvent::Instrument {
                shape: Shape::parse(self.shape.as_deref()?)?,
                parent: id(self.parent),
                measure: measure.and_then(MeasureKind::parse),
            },
            Some(Site::Level) => SpanEvent::Level {
                level: measure.map_or(Some(Level::Amount), Level::parse)?,
                value: self.value?,
            },
            Some(Site::Observation) => SpanEvent::Observation { value: self.value? },
            Some(Site::Request) => SpanEvent::Request { outcome, class: id(self.class) },
            Some(Site::Control) => {
                SpanEvent::Control { control: Control::parse(kind?)?, measure, value: self.value }
            }
            Some(Site::Delay) => SpanEvent::Delay { end: self.end? },
            Some(Site::Action) => SpanEvent::Action { verb: kind?, subject: self.subject? },
            Some(Site::WarmUp) => SpanEvent::WarmUp,
            Some(Site::End) => SpanEvent::End { sent: self.sent },
            Some(Site::Notice) => SpanEvent::Notice {
                kind: NoticeKind::parse(kind?)?,
                message: self.message.as_deref()?,
            },
            Some(Site::Place) => SpanEvent::Place {
                place: self.place?,
                map: self.map?,
                position: self.x.zip(self.y),
            },
            Some(Site::Link) => {
                SpanEvent::Link { from: self.from?, to: self.to?, length: self.length? }
            }
            Some(Site::Leg) => SpanEvent::Leg(Leg {
                mover: self.mover?,
                from: self.from?,
                to: self.to?,
                from_share: self.from_share?,
                to_share: self.to_share?,
                start: self.start?,
                end: self.end?,
                is_loaded: self.loaded.is_some(),
                subject: self.subject,
            }),
            Some(Site::Gone) => SpanEvent::Gone { mover: self.mover? },
        };
        Some(Message {
            event,
            time: self.time.or(self.start).or(self.end)?,
            run: self.run.unwrap_or(0),
            process: self.process,
            instrument: id(self.instrument),
            name: self.name.as_deref(),
            kind,
            source: self.file.as_deref().zip(self.line),
        })
    }
}
