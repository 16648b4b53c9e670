//! The callsites, which are made by hand so that no compile-time filter can remove them.
//!
//! This and `packed` are the only users of `FieldSet::value_set` and `value_set_all`, which tracing
//! hides from its docs though its macros depend on them.

use tracing::field::{FieldSet, ValueSet};
use tracing::metadata::Kind;
use tracing::subscriber::Interest;
use tracing::{Level, Metadata, Value};
use tracing_core::{Callsite, identify_callsite};

use super::fields::{FieldValues, field_name};

macro_rules! sites {
    ($($site:ident = $name:literal, $kind:ident, $level:ident: $($field:ident)*;)*) => {
        /// Which of a run's spans or events this is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Site {
            $(#[doc = concat!("`", $name, "`, with the fields", $(" `", field_name!($field), "`"),*)] $site,)*
        }

        impl Site {
            pub(super) const ALL: [Self; [$($name),*].len()] = [$(Self::$site),*];

            /// Lends those of `fields` that the site has to `send`.
            pub(super) fn with_values<T>(
                self,
                fields: &FieldValues<&str>,
                send: impl FnOnce(&ValueSet<'_>) -> T,
            ) -> T {
                let values: &[Option<&dyn Value>] = match self {
                    $(Self::$site => &[$(fields.$field.as_ref().map(|it| it as &dyn Value)),*],)*
                };
                send(&self.metadata().fields().value_set_all(values))
            }
        }

        static CALLSITES: [SiteCallsite; Site::ALL.len()] = [$(SiteCallsite(Site::$site)),*];

        static METADATA: [Metadata<'static>; Site::ALL.len()] = [$(Metadata::new(
            $name,
            "dwell",
            Level::$level,
            None,
            None,
            None,
            FieldSet::new(
                &[$(field_name!($field)),*],
                identify_callsite!(&CALLSITES[Site::$site as usize]),
            ),
            Kind::$kind,
        )),*];
    };
}

// Where a site has a `value` or `units`, `packed` needs that to come first.
sites! {
    Run = "run", SPAN, INFO: run seed replication unit starts warm_up until batches by statistics start end outcome sent;
    Process = "process", SPAN, INFO: name process priority start end outcome parent run file line;
    Wait = "wait", SPAN, INFO: units name kind process priority start since end outcome instrument class repeat run file line;
    Stay = "stay", SPAN, INFO: name kind process time start since end outcome instrument class at_once run file line;
    Claim = "claim", SPAN, INFO: units name kind process priority time start end outcome instrument class at_once repeat batched run file line;
    Instrument = "instrument", EVENT, DEBUG: name kind process measure time instrument shape parent run file line;
    Level = "level", EVENT, DEBUG: value name kind process measure time instrument run file line;
    Observation = "observation", EVENT, DEBUG: value name kind process time instrument run file line;
    Request = "request", EVENT, DEBUG: name kind process time outcome instrument class run file line;
    Control = "control", EVENT, DEBUG: name kind process measure value time instrument run file line;
    Delay = "delay", EVENT, DEBUG: process time end run file line;
    Action = "action", EVENT, DEBUG: kind process time subject run file line;
    WarmUp = "warm_up", EVENT, DEBUG: time run;
    End = "end", EVENT, DEBUG: time sent run;
    Notice = "notice", EVENT, INFO: message kind time run;
    Place = "place", EVENT, DEBUG: name place map x y time run;
    Link = "link", EVENT, DEBUG: from to length time run;
    Leg = "leg", EVENT, DEBUG: name kind mover from to from_share to_share start end loaded subject time run;
    Gone = "gone", EVENT, DEBUG: name kind mover time run;
}

struct SiteCallsite(Site);

impl Callsite for SiteCallsite {
    // Each run asks its own subscribers, so there is nothing to cache.
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.0.metadata()
    }
}

impl Site {
    /// The site that `metadata` belongs to, or `None` if it is not one of a run's.
    pub fn of(metadata: &Metadata<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|site| site.has(metadata))
    }

    #[inline]
    pub(super) fn has(self, metadata: &Metadata<'_>) -> bool {
        std::ptr::eq(metadata, self.metadata())
    }

    #[inline]
    pub(super) fn metadata(self) -> &'static Metadata<'static> {
        &METADATA[self as usize]
    }
}
