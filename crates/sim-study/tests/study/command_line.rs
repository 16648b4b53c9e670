//! Flags and formats.

use std::io;
use std::process::ExitCode;

use serde_json::json;
use sim_core::spawn;
use sim_stats::Counter;
use sim_study::Study;
use sim_sync::Resource;

use crate::support::*;

#[test]
fn flags_override_the_code_and_the_json_is_exact() {
    let args = "--replications 4 --seed 8 --warm-up 5 --until 60 --set clerks=2 --threads 3";
    let found = command(&queue(1.5, 0.0, 10.0).seed(1), &format!("{args} --format json")).json();
    let expected = queue(1.5, 5.0, 60.0).set("clerks", 2).seed(8).replications(4).run().unwrap();
    let wait = expected.get("clerks.wait.mean").unwrap();
    assert_eq!(found["scenarios"][0]["name"], "base");
    assert_eq!(
        found["scenarios"][0]["outputs"]["clerks.wait.mean"],
        json!({"mean": wait.mean, "half_width": wait.half_width, "n": 4})
    );
    assert_eq!(found, serde_json::to_value(&expected).unwrap());
}

fn rows(text: &str) -> Vec<&str> {
    let rows = text.lines().skip_while(|line| !line.starts_with("Output")).skip(1);
    rows.filter_map(|row| row.split_whitespace().next()).collect()
}

#[test]
fn the_table_leads_with_what_people_look_at() {
    let study = || queue(0.5, 20.0, 200.0).output("own", |_| Some(0.125));
    let ran = command(&study(), "");
    let key = ["own", "clerks.queue.mean", "clerks.wait.mean", "clerks.utilization"];
    assert_eq!(rows(&ran.out), key);
    assert_says(&ran.out, "30 replications, measured from 20 to 200 (seed 0).");
    assert_says(&ran.err, "--all");

    let chosen = command(&study().lead(["clerks.busy.max", "own"]).decimals(2), "");
    assert_says(&chosen.out, "clerks.busy.max 1.00 0.00 30 own 0.12 0.00 30");
    assert!(rows(&command(&study(), "--all").out).len() > 45);
    let shown = command(&study(), "--show clerks.wait --show onw --decimals 1");
    assert_eq!(rows(&shown.out).len(), 10);
    assert_says(&shown.err, "did you mean `own`?");
}

/// Desk `n` of 100 has two jobs of length `n`, so the second waits that long.
fn desks() -> Study<Shop> {
    let model = async |_: Shop| {
        for at in 1..=100 {
            let desk = Resource::new(format!("desk{at}"), 1);
            for desk in [desk.clone(), desk] {
                spawn(async move { desk.serve(f64::from(at)).await });
            }
        }
    };
    Study::new(model, Shop { clerks: 1, service: 1.0 }).replications(2).terminating()
}

#[test]
fn a_pattern_is_ranked_and_cut_short() {
    let shown = |flags| command(&desks(), flags);
    assert_eq!(rows(&shown("--show *.wait.sum").out).len(), 100);
    let top = shown("--show *.wait.sum --show desk1*.utilization --top 2");
    let names =
        ["desk100.wait.sum", "desk99.wait.sum", "desk100.utilization", "desk19.utilization"];
    assert_eq!(rows(&top.out), names);
    assert_eq!(rows(&shown("--show *.wait.sum --bottom 1").out), ["desk1.wait.sum"]);
    assert_says(&shown("--show *.wiat").err, "no output fits `*.wiat`");
}

#[test]
fn a_large_model_gets_one_screen_with_the_most_waiting_first() {
    for flags in ["", "--sweep clerks=1,2", "--sweep clerks=1..=60", "--vary service"] {
        let text = command(&desks(), flags).out;
        assert!(text.lines().count() <= 55, "{text}");
        let first = text.lines().find(|line| line.starts_with("desk")).unwrap();
        assert!(first.starts_with("desk100.wait.mean"), "{text}");
    }
}

#[test]
fn warnings_stay_out_of_csv_and_json() {
    for format in ["csv", "json"] {
        let ran = command(&queue(2.0, 0.0, 200.0), &format!("--format {format}"));
        assert_says(&ran.err, "Warning: Still growing");
        assert!(!ran.out.contains("Warning"));
    }
}

#[test]
fn names_stay_text() {
    let model = async |shop: Shop| Counter::new("=1+1, \"x\"\u{1b}").add(shop.clerks);
    let study = Study::new(model, Shop { clerks: 1, service: 1.0 })
        .scenario("@base", |shop| shop.clerks = 3)
        .scenario("-2 clerks\u{1b}[2J", |_| {})
        .minimize("=1+1, \"x\"\u{1b}")
        .replications(2);
    assert_eq!(
        command(&study, "--format csv").out,
        "scenario,output,mean,half_width,n,difference,difference_half_width,difference_n\n\
         '@base,\"'=1+1, \"\"x\"\"\u{1b}\",3.0,0.0,2,,,\n\
         '-2 clerks\u{1b}[2J,\"'=1+1, \"\"x\"\"\u{1b}\",1.0,0.0,2,-2.0,0.0,2\n"
    );
    assert!(!command(&study, "").out.contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    struct Fails(io::ErrorKind);

    impl io::Write for Fails {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let study = dice(0.0).sweep("mean", "1..=200").replications(2);
    for flag in ["--format=text", "--format=json", "--format=csv", "--help"] {
        let run = |kind| study.main_with(["model", flag], &mut Fails(kind), &mut Fails(kind));
        assert_eq!(run(io::ErrorKind::BrokenPipe), ExitCode::SUCCESS, "{flag}");
        assert_eq!(run(io::ErrorKind::StorageFull), ExitCode::FAILURE, "{flag}");
    }
}

#[test]
fn a_senseless_setting_is_refused() {
    for (args, why) in [
        ("--replications 0", "at least 1 replication"),
        ("--replications -3", "invalid value '-3'"),
        ("--threads 0", "`threads` must be from 1"),
        ("--warm-up 500", "before its warm-up ends at 500"),
        ("--warm-up 100", "nothing would be measured"),
        ("--until -1", "`until` must be finite and not negative"),
        ("--until NaN", "`until` must be finite"),
        ("--batches 1", "`batches` must be from 2"),
        ("--batches 5 --replications 5", "cannot be used with"),
        ("--confidence 0.95", "a percentage"),
        ("--format xml", "possible values: text, json, csv"),
        ("--replicatoins 3", "--replications"),
        ("--minimize a --maximize b", "cannot be used with"),
    ] {
        command(&queue(0.5, 0.0, 100.0), args).assert_refused(why);
    }
    command(&dice(0.0), "--batches 5").assert_refused("needs an `until`");
}
