//! Turns finished runs into an analysis.

use std::convert::Infallible;

use sim_core::Settings;
use sim_stats::Report;

use crate::durations::Durations;
use crate::stopping::Progress;
use crate::{
    Analysis, Conclusions, Design, Job, Reader, Samples, Scenario, checks, ranking, requirements,
};

impl Samples {
    /// Analyses the runs that the design asks for, or gives `None` while it
    /// [wants](Self::wanted) more.
    pub fn finish(self) -> Option<Analysis> {
        let Progress::Complete(count) = self.progress() else { return None };
        let replications = vec![count; self.sheets.len()];
        Some(self.conclude(replications, Conclusions::default()))
    }

    /// Analyses all the runs that are here, of which scenarios may have different numbers.
    ///
    /// It gives `None` if a scenario has no run, or lacks one before its last.
    pub fn finish_early(self) -> Option<Analysis> {
        let counts = self.sheets.iter().map(|it| it.is_unbroken().then(|| it.unbroken()));
        let replications = counts.collect::<Option<_>>()?;
        Some(self.conclude(replications, Conclusions::default()))
    }

    /// Analyses each scenario's first `replications`, which must be here, as the main stage of a
    /// study whose other stages came to these `conclusions`.
    pub fn conclude(self, replications: Vec<u64>, conclusions: Conclusions) -> Analysis {
        let mut analysis = Analysis::new(self, replications, conclusions);
        analysis.requirements = requirements::judge(&analysis);
        analysis.ranking = ranking::rank(&analysis);
        let durations = Durations::all(&analysis);
        analysis.findings = analysis.scenarios().map(|it| checks::check(it, &durations)).collect();
        analysis
    }
}

impl Analysis {
    /// The analysis of one run, which has intervals if the run has batches.
    pub fn of_run(settings: &Settings, report: &Report) -> Self {
        let until = settings.until.map(|_| report.end_time());
        let (warm_up, scenario) = (report.start_time(), Scenario::new(String::new(), settings));
        let mut design = Design::new(vec![Scenario { warm_up, until, ..scenario }]);
        // Batches that a `stop` cut short would not cover the run.
        design.batches = settings.batches.filter(|&batches| batches == report.batches().len());
        let job = Job { scenario: 0, replication: 1 };
        let Ok(run) = Reader::default().read(&design, job, report, |_, _| Ok::<_, Infallible>(()));
        let mut samples = Samples::new(design);
        samples.add(job, run).expect("the design names no output");
        samples.conclude(vec![1], Conclusions::default())
    }
}
