//! Streams, distributions and arrivals, through the public interface.

mod arrivals;
mod dist;
mod distributions;
mod moments;
mod parameters;
mod rates;
mod streams;
mod support;
mod tails;
