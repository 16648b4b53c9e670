use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use sim_core::delay;
use sim_study::Study;

use crate::support::{Dice, assert_close, assert_says, command, queue};

#[test]
fn the_event_log_gives_the_waits_of_that_very_replication() {
    let folder = tempfile::tempdir().unwrap();
    let (study, log) = (queue(0.9, 0.0, 200.0).replications(4), folder.path().join("log.csv"));
    let flags = "--sweep service=0.5,0.7 --independent --scenario service=0.7 --replication 3";
    let ran = command(&study, &format!("replay {flags} --events {}", log.display()));
    assert_eq!(ran.code, ExitCode::SUCCESS, "{}", ran.err);

    let (mut asked, mut waits) = (HashMap::new(), Vec::new());
    for row in csv::Reader::from_path(log).unwrap().into_records().map(Result::unwrap) {
        let time: f64 = row[0].parse().unwrap();
        match &row[3] {
            "request" => _ = asked.insert(row[1].to_owned(), time),
            "grant" => waits.push(time - asked[&row[1]]),
            _ => {}
        }
    }
    let results = study.sweep("service", "0.5,0.7").independent().run().unwrap();
    let third = results.at(1).values("clerks.wait.mean").nth(2).unwrap().unwrap();
    assert_close(waits.iter().sum::<f64>() / waits.len() as f64, third, 1e-12);
}

#[test]
fn a_narrowed_trace_stops_a_run_that_would_take_for_ever() {
    let ran = command(&queue(0.5, 0.0, 1e15), "replay --from 5 --to 20 --primitive clerks");
    let times = ran.out.lines().skip(1).map(|it| it.split_whitespace().next().unwrap().parse());
    let times: Vec<f64> = times.collect::<Result<_, _>>().unwrap();
    assert!(times.len() > 3 && times.iter().all(|time| (5.0..=20.0).contains(time)), "{times:?}");
}

#[test]
fn the_trace_of_a_failed_run_leads_up_to_the_failure() {
    let model = async |_| {
        delay(3.0).await;
        Err::<(), _>("the till broke")
    };
    let ran = command(&Study::new(model, Dice { mean: 0.0, stream: 0 }), "replay");
    assert_says(&ran.out, "delays until 3.0000");
    assert_says(&ran.err, "the till broke");
    assert_eq!(ran.code, ExitCode::FAILURE);
}

#[test]
fn the_first_process_is_cited_where_the_study_was_made() {
    let (study, line) = (Study::new(async |()| {}, ()), line!());
    let ran = command(&study, "replay");
    let start = ran.out.lines().find(|it| it.contains("starts")).unwrap();
    assert!(start.ends_with(&format!("replay.rs:{line}")), "{start}");
}

#[test]
fn a_closed_pipe_is_reported_and_ends_the_run() {
    struct Closed;

    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(ErrorKind::BrokenPipe.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut err = Vec::new();
    let code = queue(0.5, 0.0, 1e15).main_with(["model", "replay"], &mut Closed, &mut err);
    let err = String::from_utf8(err).unwrap();
    assert_eq!(err, "error: standard output: cannot write the trace: broken pipe\n");
    assert_eq!(code, ExitCode::FAILURE);
}

#[test]
fn flags_that_could_show_nothing_are_refused() {
    let run = |flags: &str| command(&queue(0.5, 0.0, 10.0), &format!("replay {flags}"));
    run("--from 5 --to 2").assert_refused("--from 5 is after --to 2");
    run("--to nan").assert_refused("expected a model time");
    run("--events a --perfetto ./a").assert_refused("a file each");
    assert_says(run("--from 50").err, "--from is after the end of the run, at 10");
    assert_says(run("--primitive clerk").err, "no primitive called `clerk`; it met `clerks`");
    assert_says(run("--events no/such/log.csv").err, "no/such/log.csv: cannot write the trace");
}

#[test]
fn an_earlier_log_is_replaced_whole_unless_a_flag_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log.csv");
    let log_after = |flags: &str| {
        command(&queue(0.5, 0.0, 10.0), &format!("replay {flags} --events {}", log.display()));
        std::fs::read_to_string(&log).unwrap()
    };
    let (short, long) = (log_after("--to 3"), log_after(""));
    assert!(long.starts_with(&short) && long.len() > short.len(), "{short}\n{long}");
    for flags in ["--process typo", "--primitive typo", "--from 50", "--perfetto no/such/run"] {
        assert_eq!(log_after(flags), long, "{flags}");
    }
    assert_eq!(log_after("--to 3"), short);
}
