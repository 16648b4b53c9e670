//! Who waits for what: the listing, deadlocks, and the notices that head a report.

mod deadlock;
mod foreign;
mod listing;
mod snapshot;
mod verdict;

pub(crate) use foreign::KeptWakers;
pub use listing::{Awaited, Holder, Listing, ProcessStatus, listing};
pub(crate) use snapshot::{Limits, LineView, Lists, Snapshot, WaitView};
