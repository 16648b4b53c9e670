//! The runs of a study that have finished so far.

use super::catalog::Catalog;
use super::detail::FIRST_REPLICATIONS;
use super::precision::Progress;
use super::sheet::Sheet;
use super::{Column, Design, Job, OutputError, Replication, Results};

/// Gathers finished runs in any order, and says which are still to do.
///
#[doc = example!(
    "let samples = Samples::new(bank.replications(5).run()?.design().clone());"
    "assert_eq!(samples.remaining().len(), 5);"
    "assert!(samples.finish().is_none());"
)]
#[derive(Debug)]
pub struct Samples {
    pub(super) design: Design,
    pub(super) catalog: Catalog,
    pub(super) sheets: Vec<Sheet>,
    /// How many of every scenario's first replications are still to come.
    unseen: u64,
}

impl Samples {
    /// A study with no runs yet.
    pub fn new(design: Design) -> Self {
        let sheets: Vec<_> = design.scenarios.iter().map(|_| Sheet::default()).collect();
        let unseen = sheets.len() as u64 * design.replications.min(FIRST_REPLICATIONS);
        Self { catalog: Catalog::new(&design), sheets, design, unseen }
    }

    /// What the study runs.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Whether `job` has been added.
    pub fn has(&self, job: Job) -> bool {
        self.is_planned(job) && self.sheets[job.scenario].has(job.replication)
    }

    fn is_planned(&self, job: Job) -> bool {
        job.scenario < self.sheets.len()
            && (1..=self.design.max_replications).contains(&job.replication)
    }

    /// Adds a finished run. One that is already here, or is not in the design, is ignored.
    ///
    /// Once every scenario's first ten replications are in, it fails if the goal or a precision
    /// names an output that none of them has, so that a long study is not run in vain.
    pub fn add(&mut self, job: Job, mut replication: Replication) -> Result<(), OutputError> {
        if !self.is_planned(job) || self.has(job) {
            return Ok(());
        }
        let Self { design, catalog, sheets, unseen } = self;
        let sheet = &mut sheets[job.scenario];
        let (start, room) = (design.rows(job.replication - 1), design.rows(design.replications));
        for (at, row) in replication.rows.iter().enumerate() {
            catalog.enter(&row.layout, (job.replication, job.scenario, at, 0))?;
            sheet.set(start + at, room, &catalog.columns, &catalog.ids, &row.values);
        }
        replication.detail.migrate(design.scenarios[job.scenario].warm_up);
        sheet.close(job.replication, design.replications as usize, replication.detail);

        let first = design.replications.min(FIRST_REPLICATIONS);
        if job.replication <= first {
            *unseen -= 1;
            let goal = design.goal.iter().map(|goal| &goal.output);
            let asked = goal.chain(design.precision.iter().filter_map(|it| it.output.as_ref()));
            asked.filter(|_| *unseen == 0).try_for_each(|it| catalog.find(it, first).map(drop))?;
        }
        Ok(())
    }

    /// The runs to do next, or none if the study is complete.
    ///
    /// With a precision this is one round, and there may be more after it. The rounds depend on
    /// the results alone.
    pub fn remaining(&self) -> Vec<Job> {
        let Progress::Needs(last) = self.progress() else { return Vec::new() };
        let first = FIRST_REPLICATIONS.min(last);
        let stretches = [1..=first, first + 1..=last].into_iter();
        let jobs = stretches.flat_map(|stretch| {
            (0..self.sheets.len()).flat_map(move |scenario| {
                stretch.clone().map(move |replication| Job { scenario, replication })
            })
        });
        jobs.filter(|&job| !self.has(job)).collect()
    }

    /// Analyses the runs, or gives `None` while any [remain](Self::remaining).
    pub fn finish(self) -> Option<Results> {
        let Progress::Complete(replications) = self.progress() else { return None };
        Some(Results::new(self, replications))
    }

    /// The outputs that lead the table of the first `replications`.
    pub(super) fn lead(&self, replications: u64) -> Vec<&Column> {
        let rows = self.design.rows(replications);
        self.catalog.lead(&self.design, replications, |column| {
            self.sheets.iter().any(|sheet| sheet.series(column, rows).happens())
        })
    }
}
