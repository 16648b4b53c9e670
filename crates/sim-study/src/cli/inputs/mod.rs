//! Parameters and scenarios from files.

mod params;
mod scenarios;

use std::path::{Path, PathBuf};

use sim_table::Files;

use crate::StudyError;
use crate::cli::saved::Hashes;
use crate::model::Model;
use crate::request::Request;

/// Adds what the files say to `request`, and gives their hashes.
pub(crate) fn read(
    params: &[PathBuf],
    scenarios: Option<&Path>,
    model: &dyn Model,
    request: &mut Request,
) -> Result<Hashes, StudyError> {
    // Faulty defaults are reported when the study is planned.
    let Ok(defaults) = model.defaults() else { return Ok(Hashes::new()) };
    let files = Files::default();
    for path in params {
        request.assignments.extend(files.enter(|| params::assignments(path, &defaults))?);
    }
    if let Some(path) = scenarios {
        let table = files.enter(|| scenarios::table(path))?;
        // Trying a column out may read the model's own files, which are not these.
        let variants = || scenarios::variants(&table, model, &defaults, &request.assignments);
        request.scenarios = Some(Files::default().enter(variants)?);
    }
    Ok(files.hashes())
}
