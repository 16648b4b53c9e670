//! Streams, distributions and arrivals, through the public interface.

mod arrivals;
mod dist;
mod distributions;
mod parameters;
mod rates;
mod streams;
mod support;
mod tails;
