//! Who waits for what: the listing, deadlocks, and the notices that head a report.

mod deadlock;
mod listing;
mod snapshot;
mod verdict;

pub use listing::{Awaited, HolderStatus, Listing, ProcessStatus, listing};
pub(crate) use snapshot::{HoldView, Limits, LineView, Lists, Snapshot, WaitView};
