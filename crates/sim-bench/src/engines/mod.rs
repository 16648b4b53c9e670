//! The engines: a module for each, with a function for each model.
//!
//! All of them model with processes, and wait only in ways that their own documentation shows.
//! Within that, a peer gets whatever makes it faster: see [`kit`] and the head of its module.

mod dwell;
mod floor;
mod kit;
mod odem;
mod simcore;
mod simu;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::meter::Meter;
use crate::workload::{Model, Workload};

/// In the order of the table's columns.
pub(crate) static ENGINES: &[Engine] =
    &[dwell::ENGINE, odem::ENGINE, simcore::ENGINE, simu::ENGINE, floor::ENGINE];

pub(crate) struct Engine {
    pub(crate) name: &'static str,
    /// Whether dwell's speed-up may be taken against it.
    pub(crate) peer: bool,
    /// Its one model, if it does not have them all.
    pub(crate) only: Option<Model>,
    /// Runs a model, and starts and stops the meter at the model times that the meter gives.
    pub(crate) run: fn(Model, &'static Meter) -> anyhow::Result<()>,
}

impl Engine {
    /// Reads an engine's name on the command line.
    pub(crate) fn parser() -> impl TypedValueParser<Value = &'static Self> {
        PossibleValuesParser::new(ENGINES.iter().map(|engine| engine.name))
            .try_map(|name| ENGINES.iter().find(|it| it.name == name).ok_or("no such engine"))
    }

    pub(crate) fn runs(&self, workload: &Workload) -> bool {
        self.only.is_none_or(|model| model == workload.model)
    }
}
