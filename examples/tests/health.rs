//! The hospital models, against theory and their published figures.

/// The chance that `servers` are all busy, in a loss system with this offered `load`.
fn erlang_b(servers: u32, load: f64) -> f64 {
    (1..=servers).fold(1.0, |loss, count| load * loss / (f64::from(count) + load * loss))
}

#[test]
fn stroke_has_erlangs_chance_of_delay() {
    // The number in a unit with no limit is Poisson, with a mean of each rate times its mean stay.
    let acute = (0.24 * 7.4 + 0.13 * 4.6 + 0.63 * 7.0) / 1.2 + 1.8 / 9.3 + 4.0 / 3.6 + 3.8 / 3.2;
    let rehab = (0.24 / 1.2 + 1.0 / 21.8) * (0.4 * 30.3 + 0.6 * 28.4)
        + 0.01 / 9.3 * 18.7
        + (0.11 / 3.6 + 1.0 / 31.7) * 27.6
        + (0.05 / 3.2 + 1.0 / 28.6) * 16.1;
    let outputs = study!("stroke");
    let units: [(_, _, &[u32]); 3] = [
        ("acute", acute, &[9, 10, 11, 12, 13, 14]),
        ("rehab", rehab, &[10, 12, 14, 16]),
        ("pooled", acute + rehab, &[22, 26]),
    ];
    for (unit, load, beds) in units {
        outputs.assert_near(&format!("{unit}.length.mean"), load, 0.0);
        for &beds in beds {
            outputs.assert_near(
                &format!("{unit}.length.full_at_{beds}"),
                erlang_b(beds, load),
                0.0,
            );
        }
    }
    outputs.assert_near("acute.tia.length.mean", 1.8 / 9.3, 0.0);
    // From 150 replications of `pydesrap_stroke`, which gives no interval. Its own would be as ours.
    for (name, chance) in [("acute.length.full_at_10", 0.1278), ("rehab.length.full_at_15", 0.0329)]
    {
        outputs.assert_near(name, chance, outputs.get(name).1);
    }
}

#[test]
fn critical_care_agrees_with_its_recreation() {
    // From 100 replications of the recreation in `llm_simpy`.
    for (beds, cancelled, wait, occupancy) in [
        ("beds=24", (294.9, 14.6), (46.9, 10.1), (21.42, 0.15)),
        ("beds=28", (117.9, 9.8), (6.45, 1.57), (22.72, 0.20)),
    ] {
        let outputs = study!("critical_care", "--set", beds);
        outputs.assert_near("beds.elective.balked", cancelled.0, cancelled.1);
        outputs.assert_near("beds.unplanned.wait.mean", wait.0, wait.1);
        outputs.assert_near("patients.stay.sum", occupancy.0 * 8_640.0, occupancy.1 * 8_640.0);
        outputs.assert_near("arrivals", 1_627.1, 7.0);
    }
}

#[test]
fn critical_care_says_how_few_beds_will_do() {
    // The recreation's mean waits are 27.0 ± 6.3 hours with 25 beds, and 10.4 ± 2.6 with 27.
    let json = example!(
        "critical_care",
        "--sweep=beds=25,27,29",
        "--minimize=beds",
        "--require=beds.unplanned.wait.mean<=16",
        "--format=json",
    );
    let study: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(study["best"]["scenario"], "beds=27");
}
