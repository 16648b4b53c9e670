//! The one wait list, on which every primitive is built.
//!
//! A wait is a value in its list's sequence, from its first poll until its future takes the grant or is
//! dropped. A grant takes it out of line but leaves it stored, so a wake-up belongs to
//! one wait, and what was set aside for it can go back if it is dropped.

mod extras;
mod future;
mod grants;
mod joining;
mod list;
mod primitive;
mod prospect;
mod registration;
mod stock;
mod waiter;

pub use future::Wait;
pub(crate) use list::Role;
pub use list::WaitList;
pub use primitive::Primitive;
pub(crate) use prospect::BlockWatcher;
pub use prospect::{Prospect, Stocked};
pub(crate) use stock::LastOwners;
pub use stock::{Hold, HoldStatus, Holding, Stock};
pub use waiter::{Arrival, Place, Terms, WaitId, Waiter};
