//! The fields of spans and events, and a reader for them.

use std::fmt;

use tracing::field::{self, Visit};

// A name travels as `label`, because JSON formatters add a `name` of their own to each span.
macro_rules! fields {
    (@name name) => { "label" };
    (@name $name:ident) => { stringify!($name) };
    ($($variant:ident = $name:ident: $type:ty,)*) => {
        /// A field. Every site declares all of them, and gives values to some.
        ///
        /// ```
        /// # use sim_core::{spans::*, *};
        /// # use tracing::{Event, Metadata, span::{Attributes, Id, Record}};
        /// # static SEEN: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        /// # struct Watcher;
        /// # impl tracing::Subscriber for Watcher {
        /// # fn enabled(&self, _: &Metadata<'_>) -> bool { true }
        /// # fn new_span(&self, _: &Attributes<'_>) -> Id { Id::from_u64(1) }
        /// # fn record(&self, _: &Id, _: &Record<'_>) {}
        /// # fn record_follows_from(&self, _: &Id, _: &Id) {}
        /// # fn enter(&self, _: &Id) {}
        /// # fn exit(&self, _: &Id) {}
        /// // In a subscriber that observes `delay(5.0)`:
        /// fn event(&self, event: &Event<'_>) {
        ///     if Site::of(event.metadata()) == Some(Site::Delay) {
        ///         assert!(event.fields().any(|field| Field::of(&field) == Some(Field::End)));
        /// #       SEEN.set(()).unwrap();
        ///     }
        /// }
        /// # }
        /// # let settings = Settings { observers: vec![Watcher.into()], ..Settings::default() };
        /// # Executor::new(settings, async { delay(5.0).await }).unwrap().finish().unwrap();
        /// # assert!(SEEN.get().is_some());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $(#[doc = concat!("`", fields!(@name $name), "`")] $variant,)*
        }

        impl Field {
            pub(super) const COUNT: usize = [$(stringify!($name)),*].len();
            pub(super) const NAMES: [&'static str; Self::COUNT] = [$(fields!(@name $name)),*];
            const ALL: [Self; Self::COUNT] = [$(Self::$variant),*];
        }

        /// The values of a run's span or event. Pass it to their `record` to fill it in.
        ///
        /// ```
        /// # use sim_core::{spans::*, *};
        /// # use tracing::{Event, Metadata, span::{Attributes, Id, Record}};
        /// # static SEEN: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        /// # struct Watcher;
        /// # impl tracing::Subscriber for Watcher {
        /// # fn enabled(&self, _: &Metadata<'_>) -> bool { true }
        /// # fn new_span(&self, _: &Attributes<'_>) -> Id { Id::from_u64(1) }
        /// # fn record(&self, _: &Id, _: &Record<'_>) {}
        /// # fn record_follows_from(&self, _: &Id, _: &Id) {}
        /// # fn enter(&self, _: &Id) {}
        /// # fn exit(&self, _: &Id) {}
        /// // In a subscriber that observes `delay(5.0)`:
        /// fn event(&self, event: &Event<'_>) {
        ///     if Site::of(event.metadata()) == Some(Site::Delay) {
        ///         let mut fields = Fields::default();
        ///         event.record(&mut fields);
        ///         assert_eq!((fields.time, fields.end), (Some(0.0), Some(5.0)));
        /// #       SEEN.set(()).unwrap();
        ///     }
        /// }
        /// # }
        /// # let settings = Settings { observers: vec![Watcher.into()], ..Settings::default() };
        /// # Executor::new(settings, async { delay(5.0).await }).unwrap().finish().unwrap();
        /// # assert!(SEEN.get().is_some());
        /// ```
        #[derive(Clone, Debug, Default)]
        #[non_exhaustive]
        pub struct Fields {
            $(#[doc = concat!("`", fields!(@name $name), "`")] pub $name: Option<$type>,)*
        }

        impl Fields {
            fn set(&mut self, field: &field::Field, value: Raw<'_>) {
                match Field::of(field) {
                    $(Some(Field::$variant) => self.$name = value.into(),)*
                    None => {}
                }
            }
        }
    };
}

fields! {
    Message = message: String,
    Name = name: String,
    Kind = kind: String,
    Process = process: u64,
    Units = units: u64,
    Priority = priority: i64,
    Measure = measure: String,
    Value = value: f64,
    Time = time: f64,
    Start = start: f64,
    End = end: f64,
    Outcome = outcome: String,
    Instrument = instrument: u64,
    Class = class: u64,
    AtOnce = at_once: u64,
    Repeat = repeat: bool,
    Shape = shape: String,
    Parent = parent: u64,
    Subject = subject: u64,
    Run = run: u64,
    Seed = seed: u64,
    Replication = replication: u64,
    Unit = unit: String,
    WarmUp = warm_up: f64,
    Until = until: f64,
    Statistics = statistics: bool,
    File = file: String,
    Line = line: u64,
}

impl Field {
    /// Which field this is, given that it belongs to one of a run's [`Site`](super::Site)s.
    #[inline]
    pub fn of(field: &field::Field) -> Option<Self> {
        Self::ALL.get(field.index()).copied()
    }
}

macro_rules! raw {
    ($($variant:ident($type:ty) as $owned:ty, $method:ident;)*) => {
        enum Raw<'a> {
            $($variant($type),)*
        }

        $(impl From<Raw<'_>> for Option<$owned> {
            fn from(raw: Raw<'_>) -> Self {
                if let Raw::$variant(value) = raw { Some(value.into()) } else { None }
            }
        })*

        impl Visit for Fields {
            $(fn $method<'a>(&mut self, field: &field::Field, value: $type) {
                self.set(field, Raw::$variant(value));
            })*

            fn record_debug(&mut self, _: &field::Field, _: &dyn fmt::Debug) {}
        }
    };
}

raw! {
    Text(&'a str) as String, record_str;
    Count(u64) as u64, record_u64;
    Signed(i64) as i64, record_i64;
    Number(f64) as f64, record_f64;
    Flag(bool) as bool, record_bool;
}
