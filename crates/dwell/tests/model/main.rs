//! The primitives as a model sees them, through the prelude.

#[macro_use]
mod support;
#[path = "../../../sim-core/tests/core/trace.rs"]
mod trace;

mod cancelling;
mod careless;
mod channels;
mod collections;
mod counting;
mod dates;
mod deadlocks;
mod downtime;
mod extremes;
mod foreign;
mod instants;
mod interaction;
mod invariants;
mod measures;
mod memory;
mod movement;
mod outputs;
mod pitfalls;
mod pools;
mod preemption;
mod programs;
mod queries;
mod resources;
mod theory;
mod watching;
