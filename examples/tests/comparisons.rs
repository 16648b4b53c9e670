//! Scenarios and precision, against published results.

use serde_json::{Value, json};

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("a study prints JSON")
}

#[test]
fn the_treatment_centres_paired_differences() {
    let options = concat!(env!("CARGO_MANIFEST_DIR"), "/data/options.csv");
    let study = parse(&example!(
        "treatment_centre",
        "--set=lagging_arrivals=true",
        "--replications=500",
        "--format=json",
        "--scenarios",
        options,
    ));
    let scenario = |changes: Value| {
        let mut scenarios = study["scenarios"].as_array().unwrap().iter();
        scenarios.find(|scenario| scenario["changes"] == changes).expect("it is in the file")
    };
    let figure = |estimate: &Value, field: &str| estimate[field].as_f64().unwrap();

    // From 500 paired replications of `treat-sim` 2.2.0: each difference, its half-width, and the
    // half-width that the same runs give unpaired.
    for (step, units, wait, stay, throughput) in [
        ("triage", 2, (-29.01, 1.48), (-2.30, 0.21, 3.01), (0.64, 0.07, 1.07)),
        ("exam", 4, (-25.39, 0.80), (-11.61, 0.45, 3.04), (3.71, 0.21, 1.10)),
        ("treatment", 2, (-131.65, 2.18), (-42.11, 1.07, 3.03), (32.45, 0.55, 0.98)),
    ] {
        let changed = scenario(json!({ format!("{step}_units"): units }));
        let check = |output: &str, reference: f64, half_width: f64| {
            let paired = &changed["differences"][output];
            let (mean, own) = (figure(paired, "mean"), figure(paired, "half_width"));
            let allowed = 1.8 * own.hypot(half_width);
            assert!((mean - reference).abs() <= allowed, "{step}, {output}: {paired}");
            own
        };
        check(&format!("{step}.wait.mean"), wait.0, wait.1);
        for (output, (mean, paired, unpaired)) in
            [("non_trauma.stay.mean", stay), ("throughput", throughput)]
        {
            let own = check(output, mean, paired);
            assert!(own < paired.midpoint(unpaired), "{step}, {output}: pairing gives ± {own}");
        }

        // Triage comes first, so on separate streams no later step can change it in any replication.
        let nil = json!({"mean": 0.0, "half_width": 0.0, "n": 500});
        assert_eq!(changed["differences"]["triage.wait.mean"] == nil, step != "triage", "{step}");
    }
    assert_eq!(study["best"]["could_be_best"], json!(["second treatment cubicle"]));
}

#[test]
fn pallets_stops_at_the_books_149_replications() {
    let fixed = parse(&example!("pallets", "--replications=149", "--format=json"));
    for threads in ["1", "2", "5"] {
        let json =
            example!("pallets", "--precision=finish=5", "--format=json", "--threads", threads);
        let study = parse(&json);
        assert_eq!(study["replications"], 149);
        assert_eq!(study["scenarios"], fixed["scenarios"]);
    }
}
