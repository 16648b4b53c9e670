//! Traces and reports for the dwell simulation framework.
//!
//! Everything here is drawn from a run's [`spans`](sim_core::spans), so a model needs no line for
//! it. Models use this crate through `dwell`.

#![forbid(unsafe_code)]

mod cell;
#[cfg(feature = "study")]
mod clip;
#[cfg(feature = "html")]
mod flow;
#[cfg(feature = "html")]
mod html;
mod step;
#[cfg(feature = "study")]
mod study;
mod subscriber;
mod trace;

#[cfg(feature = "study")]
pub use study::{Page, Results, Warning, WarningKind};
pub use trace::{Trace, TraceError};
#[cfg(feature = "html")]
pub use {flow::Flow, html::Hours, html::HtmlReport};
