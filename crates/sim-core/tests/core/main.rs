//! The executor as a model and a driver see it.

mod driving;
mod ending;
mod errors;
mod handles;
mod interrupts;
mod order;
mod processes;
mod sequence;
mod support;
mod timers;
mod trace;
mod waits;
