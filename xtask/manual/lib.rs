//! The README and every page in `docs/`, whose Rust samples run as this crate's doctests.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
