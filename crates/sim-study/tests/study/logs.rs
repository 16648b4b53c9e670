//! A model's own rows.

use serde_json::json;
use sim_stats::Log;
use sim_study::Study;

use crate::folder::Scratch;
use crate::support::{assert_says, command, replication};

fn study() -> Study<()> {
    let model = async |()| {
        let log = Log::new("cases");
        log.push(json!({ "name": "=1+1", "change": -1.5, "bed": { "ward": "a, \"b\"" } }));
        if replication() == 2 {
            log.push(json!({ "change": f64::NAN, "replication": true }));
        }
    };
    Study::new(model, ()).scenario("@home", |_| {}).replications(2)
}

#[test]
fn rows_are_saved_with_their_scenario_and_replication_and_text_stays_text() {
    let scratch = Scratch::new();
    for args in
        ["--out ~/whole", "--out ~/parts --shard 2/2", "--out ~/parts --shard 1/2", "merge ~/parts"]
    {
        scratch.run(&study(), args);
    }
    let expected = [
        "scenario,replication,name,change,bed.ward,row.replication",
        "'@home,1,'=1+1,-1.5,\"a, \"\"b\"\"\",",
        "'@home,2,'=1+1,-1.5,\"a, \"\"b\"\"\",",
        "'@home,2,,,,true",
    ];
    for folder in ["whole", "parts"] {
        assert_eq!(
            Vec::from_iter(scratch.read(&format!("{folder}/log-cases.csv")).lines()),
            expected
        );
    }
    assert_says(command(&study(), "").err, "To save the log `cases`, add --out DIR.");
}
