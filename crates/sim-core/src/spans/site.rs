//! The callsites, which are made by hand so that no compile-time filter can remove them.

use tracing::field::FieldSet;
use tracing::metadata::Kind;
use tracing::subscriber::Interest;
use tracing::{Level, Metadata};
use tracing_core::{Callsite, identify_callsite};

use super::Field;

macro_rules! sites {
    ($($site:ident = $name:literal, $kind:ident, $level:ident;)*) => {
        /// Which of a run's spans or events this is.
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
        ///         assert_eq!(event.metadata().name(), "delay");
        /// #       SEEN.set(()).unwrap();
        ///     }
        /// }
        /// # }
        /// # let settings = Settings { observers: vec![Watcher.into()], ..Settings::default() };
        /// # Executor::new(settings, async { delay(5.0).await }).unwrap().finish().unwrap();
        /// # assert!(SEEN.get().is_some());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Site {
            $(#[doc = concat!("`", $name, "`")] $site,)*
        }

        impl Site {
            pub(super) const ALL: [Self; [$($name),*].len()] = [$(Self::$site),*];
        }

        static MARKERS: [Marker; Site::ALL.len()] = [$(Marker(Site::$site)),*];

        static METADATA: [Metadata<'static>; Site::ALL.len()] = [$(Metadata::new(
            $name,
            "dwell",
            Level::$level,
            None,
            None,
            None,
            FieldSet::new(&Field::NAMES, identify_callsite!(&MARKERS[Site::$site as usize])),
            Kind::$kind,
        )),*];
    };
}

sites! {
    Run = "run", SPAN, INFO;
    Process = "process", SPAN, INFO;
    Wait = "wait", SPAN, INFO;
    Stay = "stay", SPAN, INFO;
    Claim = "claim", SPAN, INFO;
    Instrument = "instrument", EVENT, DEBUG;
    Level = "level", EVENT, DEBUG;
    Observation = "observation", EVENT, DEBUG;
    Request = "request", EVENT, DEBUG;
    Control = "control", EVENT, DEBUG;
    Delay = "delay", EVENT, DEBUG;
    Action = "action", EVENT, DEBUG;
    WarmUp = "warm_up", EVENT, DEBUG;
    End = "end", EVENT, DEBUG;
    Notice = "notice", EVENT, INFO;
}

struct Marker(Site);

impl Callsite for Marker {
    // Each run asks its own subscribers, so there is nothing to cache.
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.0.metadata()
    }
}

impl Site {
    /// The site that `metadata` belongs to, or `None` if it is not one of a run's.
    #[inline]
    pub fn of(metadata: &Metadata<'_>) -> Option<Self> {
        let offset = std::ptr::from_ref(metadata).addr().wrapping_sub(METADATA.as_ptr().addr());
        Self::ALL.get(offset / size_of::<Metadata<'_>>()).copied()
    }

    /// Whether `metadata` belongs to this site.
    #[inline]
    pub fn has(self, metadata: &Metadata<'_>) -> bool {
        std::ptr::eq(metadata, self.metadata())
    }

    #[inline]
    pub(super) fn metadata(self) -> &'static Metadata<'static> {
        &METADATA[self as usize]
    }
}
