//! What many runs say together: estimates, comparisons and warnings.
//!
//! A [`Reader`] boils each run's report down to a [`Replication`]. [`Samples`] takes those in any
//! order and gives [`Results`], which depend on the [`Design`] and the replications alone.

/// Gives a doc example's lines a small study, `bank`.
macro_rules! example {
    ($($line:literal)*) => {
        concat!(
            "```\n# use {sim_stats::study::*, sim_study::*, sim_sync::*};\n",
            "# #[derive(Clone, serde::Serialize, serde::Deserialize)]\n",
            "# struct Params { clerks: usize }\n",
            "# let bank = Study::new(async |params: Params| {\n",
            "#     let clerks = Resource::new(\"clerks\", params.clerks);\n",
            "#     join(clerks.serve(4.0), clerks.serve(4.0)).await;\n",
            "# }, Params { clerks: 1 }).simulation(|_| Simulation::new().until(8.0));\n",
            "// `bank` is a `Study` in which two customers come at once for a service of 4.\n",
            $($line, "\n",)*
            "# Ok::<(), Box<dyn std::error::Error>>(())\n```",
        )
    };
}

mod catalog;
mod checks;
mod course;
mod design;
mod detail;
mod durations;
mod estimate;
mod export;
mod growth;
mod named;
mod precision;
mod ranking;
mod replication;
mod results;
mod samples;
mod settling;
mod sheet;
mod text;
mod warnings;
mod words;

pub use catalog::{Column, OutputError, nearest};
pub use checks::{LevelBias, WarmUpCheck};
pub use design::{Design, Direction, Goal, Job, Scenario};
pub use detail::{Detail, LevelProfile, Track};
pub use estimate::Estimate;
pub use precision::{Precision, PrecisionError, Shortfall, ShortfallCause};
pub use ranking::Ranking;
pub use replication::{Heading, Layout, Reader, Replication, Row};
pub use results::{Change, Results, ScenarioResults};
pub use samples::Samples;
pub use settling::WarmUpVerdict;
pub use text::Page;
pub use warnings::{Warning, WarningKind};
pub use words::list;
