//! Benchmarks of dwell and its peers.

fn main() {}
