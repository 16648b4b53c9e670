//! Calls a dispatcher without the macros.
//!
//! This is the only use of `FieldSet::value_set` and `value_set_all`, which tracing hides from its
//! docs though its macros depend on them.

use tracing::field::ValueSet;
use tracing::{Metadata, Value};

use super::{Field, Site, Values};

pub(super) fn no_values() -> ValueSet<'static> {
    Site::Stay.metadata().fields().value_set(&[])
}

/// Lends a few values to `send`, with no work for the fields that are left out.
#[inline(always)]
pub(super) fn with_few<const N: usize, T>(
    site: Site,
    values: [(Field, &dyn Value); N],
    send: impl FnOnce(&'static Metadata<'static>, &ValueSet<'_>) -> T,
) -> T {
    let declared = site.metadata().fields();
    let field = |field: Field| declared.iter().nth(field as usize).expect("sites have all fields");
    let fields: [_; N] = std::array::from_fn(|at| field(values[at].0));
    let pairs: [_; N] = std::array::from_fn(|at| (&fields[at], Some(values[at].1)));
    send(site.metadata(), &declared.value_set(&pairs))
}

/// Lends any values to `send`. Of two for one field, the later counts.
pub(super) fn with_all<T>(
    site: Site,
    parts: &[&Values<'_>],
    send: impl FnOnce(&'static Metadata<'static>, &ValueSet<'_>) -> T,
) -> T {
    let mut all = [None; Field::COUNT];
    for &(field, value) in parts.iter().copied().flatten() {
        all[field as usize] = Some(value);
    }
    send(site.metadata(), &site.metadata().fields().value_set_all(&all))
}
