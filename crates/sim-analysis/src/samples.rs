//! The runs of a study that have finished so far.

use crate::catalog::Catalog;
use crate::detail::FIRST_REPLICATIONS;
use crate::sheet::Sheet;
use crate::{Asked, Column, Design, Job, OutputError, Replication};

/// Gathers finished runs in any order, and says which are still to do.
#[derive(Debug)]
pub struct Samples {
    pub(crate) design: Design,
    pub(crate) catalog: Catalog,
    pub(crate) sheets: Vec<Sheet>,
    /// How many of every scenario's first replications are still to come.
    unseen: u64,
    pub(crate) asked: Asked,
}

impl Samples {
    /// A study with no runs yet.
    pub fn new(design: Design) -> Self {
        let sheets: Vec<_> = design.scenarios.iter().map(|_| Sheet::default()).collect();
        let unseen = sheets.len() as u64 * design.replications.min(FIRST_REPLICATIONS);
        Self { catalog: Catalog::new(&design), sheets, design, unseen, asked: Asked::default() }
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
    /// Once every scenario's first ten replications are in, it fails if the design names
    /// an output that none of them has, so that a long study is not run in vain.
    pub fn add(&mut self, job: Job, mut replication: Replication) -> Result<(), OutputError> {
        if !self.is_planned(job) || self.has(job) {
            return Ok(());
        }
        let design = &self.design;
        let (start, room) = (design.rows(job.replication - 1), design.rows(design.replications));
        for (at, row) in replication.rows.iter().enumerate() {
            self.catalog.enter(&row.layout, (job.replication, job.scenario, at, 0))?;
            self.fill_periods(job.scenario, start + at, &row.layout);
            let Catalog { columns, ids, .. } = &self.catalog;
            self.sheets[job.scenario].set(start + at, room, columns, ids, &row.values);
        }
        let Self { design, sheets, unseen, .. } = self;
        let sheet = &mut sheets[job.scenario];
        replication.detail.migrate(design.scenarios[job.scenario].warm_up);
        sheet.close(job.replication, design.replications as usize, replication.detail);

        if job.replication <= design.replications.min(FIRST_REPLICATIONS) {
            *unseen -= 1;
            if *unseen == 0 {
                return self.read_questions();
            }
        }
        self.derive(job);
        Ok(())
    }

    /// The runs that are not here yet of each scenario's first `replications`, in the order to run
    /// them. Every scenario's first ten come first, since they show a misspelt output.
    pub fn missing(&self, replications: &[u64]) -> Vec<Job> {
        let stretches = [(1, FIRST_REPLICATIONS), (FIRST_REPLICATIONS + 1, u64::MAX)];
        let jobs = stretches.into_iter().flat_map(|(first, last)| {
            replications.iter().enumerate().flat_map(move |(scenario, &count)| {
                (first..=last.min(count)).map(move |replication| Job { scenario, replication })
            })
        });
        jobs.filter(|&job| self.is_planned(job) && !self.has(job)).collect()
    }

    /// The outputs that lead the table of each scenario's first `replications`.
    pub(crate) fn lead(&self, replications: &[u64]) -> Vec<&Column> {
        let most = replications.iter().copied().max().unwrap_or(0);
        self.catalog.lead(&self.design, most, |column| {
            let mut sheets = self.sheets.iter().zip(replications);
            sheets.any(|(sheet, &count)| sheet.series(column, self.design.rows(count)).happens())
        })
    }
}
