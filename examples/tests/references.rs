//! Models whose authors used other random numbers, against re-runs of their programs.

#[test]
fn treatment_centre_with_true_poisson_arrivals() {
    // From 2,000 replications of `treat-sim` 2.2.0, with only its arrival process replaced.
    let outputs = study!("treatment_centre");
    for (name, mean, half_width) in [
        ("arrivals", 227.13, 0.68),
        ("triage.wait.mean", 31.39, 0.77),
        ("triage.load", 0.5982, 0.0025),
        ("registration.wait.mean", 104.11, 1.03),
        ("registration.load", 0.8469, 0.0017),
        ("exam.wait.mean", 24.97, 0.38),
        ("exam.load", 0.8615, 0.0012),
        ("treatment.wait.mean", 133.97, 1.15),
        ("treatment.load", 0.8814, 0.0012),
        ("non_trauma.stay.mean", 228.01, 1.05),
        ("stabilisation.wait.mean", 153.68, 3.36),
        ("stabilisation.load", 0.8471, 0.0051),
        ("trauma_treatment.wait.mean", 17.90, 0.59),
        ("trauma_treatment.load", 0.5088, 0.0044),
        ("trauma.stay.mean", 292.51, 3.27),
        ("throughput", 166.08, 0.37),
        ("still_inside", 61.04, 0.70),
    ] {
        outputs.assert_near(name, mean, half_width);
    }
}

#[test]
fn machine_shop() {
    // From 300 replications of SimPy 4.1.2's example, whose parts are for each of ten machines.
    let outputs = study!("machine_shop");
    for (name, mean, half_width) in [
        ("parts", 33_137.0, 43.0),
        ("failures", 1103.0, 2.4),
        ("repairer.repair.wait.mean", 35.08, 0.28),
        ("repairer.repair.utilization", 0.8196, 0.0018),
        ("machines_down", 1.780, 0.011),
        ("repairer.preemptions", 242.6, 1.8),
        ("other_jobs", 242.0, 2.4),
    ] {
        outputs.assert_near(name, mean, half_width);
    }
}

#[test]
fn the_repairer_loses_no_displaced_work() {
    for seed in ["1", "2", "3", "4", "5"] {
        let json =
            example!("machine_shop", "--replications", "1", "--seed", seed, "--format", "json");
        let study: serde_json::Value = serde_json::from_str(&json).unwrap();
        let value = |name: &str| study["scenarios"][0]["outputs"][name]["mean"].as_f64().unwrap();
        let spare = 40_320.0 * (1.0 - value("repairer.repair.utilization"));
        // The spare time is often a whole number of jobs, give or take rounding.
        let jobs = (spare / 30.0 - 1e-9).floor()..=(spare / 30.0 + 1e-9).floor();
        assert!(jobs.contains(&value("other_jobs")), "seed {seed}: not {jobs:?}");
    }
}
