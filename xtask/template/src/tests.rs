use std::process::ExitCode;

use dwell::prelude::*;

use crate::model::{Params, bank};
use crate::study;

/// Customers come at 2, 4, 6 and 8. The first is served until 7, when the second has just left and
/// the third has waited 1.
#[test]
fn a_customer_who_waits_too_long_leaves() -> Result<(), RunError> {
    let (gap, service) = (Constant::new(2.0).into(), Constant::new(5.0).into());
    let params = Params { clerks: 1, gap, service, patience: 2.5 };
    let report = Simulation::new().until(9.0).run(bank(params))?;
    assert_eq!(report.get("clerks.abandoned"), Some(1.0));
    assert_eq!(report.get("clerks.wait.mean"), Some(0.5));
    assert_eq!(report.get("clerks.unfinished"), Some(1.0));
    Ok(())
}

#[test]
fn every_scenario_in_the_files_runs() {
    let command = "study --params params.toml --scenarios scenarios.csv --replications 2";
    let mut errors = Vec::new();
    let code = study().main_with(command.split(' '), &mut std::io::sink(), &mut errors);
    assert_eq!(code, ExitCode::SUCCESS, "{}", String::from_utf8_lossy(&errors));
}
