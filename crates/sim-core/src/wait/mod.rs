//! The one wait list, on which every primitive is built.
//!
//! A wait is a node in its list's slab, from its first poll until its future takes the grant or is
//! dropped. A grant takes the node out of line but leaves it in the slab, so a wake-up belongs to
//! one wait, and what was set aside for it can go back if it is dropped.

mod future;
mod list;
mod stock;
mod waiter;

pub use future::{Primitive, Wait};
pub use list::WaitList;
pub use stock::Hold;
pub use waiter::{Place, Terms, WaitId, Waiter};
