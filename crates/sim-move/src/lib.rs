//! Networks, fleets and conveyors for the dwell simulation framework.
//!
//! Models use this crate as `dwell::movement`. It stands on the public API of [`sim_core`], which
//! defines "Cancel safety", and of [`sim_sync`].

#![forbid(unsafe_code)]

/// Wraps a doc example's lines in a run.
macro_rules! example {
    ($($line:literal)*) => {
        concat!(
            "```\n# use {sim_core::*, sim_move::*, sim_sync::*};\n",
            "# let mut reached_end = false;\n",
            "# Executor::new(Settings::default(), async {\n",
            $($line, "\n",)*
            "# reached_end = true;\n# }).unwrap().finish().unwrap();\n# assert!(reached_end);\n```",
        )
    };
}

mod conveyor;
mod fleet;
mod network;
mod showing;

pub use conveyor::{Boarding, Conveyor, Item, Ride};
pub use fleet::{Dispatch, Fleet, Order, Trip, Vehicle};
pub use network::{Network, NetworkError, Walk};

use std::fmt::Display;
use std::panic::Location;

/// The model's call, which errors and listings name.
type Caller = &'static Location<'static>;

/// Gives back a speed or a length that is positive and finite. Any other is misuse.
#[inline]
fn positive(what: impl Display, value: f64, at: Caller) -> f64 {
    if !(value > 0.0 && value.is_finite()) {
        sim_core::misuse_at(at, format_args!("{what} must be positive and finite, but is {value}"));
    }
    value
}
