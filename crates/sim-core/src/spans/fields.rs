//! The fields of spans and events, and a reader for them.

use std::fmt;

use tracing::field::{Field, Visit};

/// The values of a run's span or event. Pass it to their `record` to fill it in, and then read its
/// fields or [`decode`](Self::decode) it.
pub type Fields = FieldValues<String>;

/// The name of a field. JSON formatters add a `name` of their own to each span, so ours is `label`.
macro_rules! field_name {
    (name) => {
        "label"
    };
    ($field:ident) => {
        stringify!($field)
    };
}

pub(super) use field_name;

macro_rules! fields {
    ($($method:ident($given:ty) -> $type:ty: $($field:ident)*;)*) => {
        /// [`Fields`], with text of the type `S`.
        #[derive(Clone, Debug, Default)]
        #[non_exhaustive]
        pub struct FieldValues<S> {
            $($(#[doc = concat!("`", field_name!($field), "`")] pub $field: Option<$type>,)*)*
        }

        impl Visit for Fields {
            $(fn $method(&mut self, field: &Field, value: $given) {
                match field.name() {
                    $(field_name!($field) => self.$field = Some(value.into()),)*
                    _ => {}
                }
            })*

            fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
        }
    };
}

fields! {
    record_str(&str) -> S: name kind outcome measure shape unit starts by message file;
    record_u64(u64) -> u64:
        run process instrument class at_once units parent subject seed replication batches sent line
        place map from to mover;
    record_i64(i64) -> i64: priority;
    record_f64(f64) -> f64: time start since end value warm_up until x y length from_share to_share;
    record_bool(bool) -> bool: repeat batched statistics loaded;
}

impl Fields {
    /// What `record` shows to a visitor, as in `Fields::read(|visitor| event.record(visitor))`.
    pub fn read(record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut fields = Self::default();
        record(&mut fields);
        fields
    }
}
