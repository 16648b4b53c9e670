use sim_core::{Settings, Spawner, delay, spawn};
use sim_stats::{Gauge, Zone};
use sim_sync::{BlockingQueue, Resource};
use sim_view::Trace;

use crate::support::{Bytes, bytes, lines, run, shop, until};

#[test]
fn every_request_has_its_row_even_without_a_wait() {
    let log = bytes(|out| Trace::events(out).primitive("clerk"), until(8.0), shop());
    let expected = "\
time,process,primitive,event,units
0.0,shop #0,clerk,capacity,1
0.0,customer #1,clerk,request,1
0.0,customer #1,clerk,grant,1
0.0,customer #1,clerk,seize,1
1.0,customer #2,clerk,request,1
2.0,customer #3,clerk,request,1
4.0,customer #3,clerk,abandon,1
5.0,customer #1,clerk,release,1
5.0,customer #2,clerk,grant,1
5.0,customer #2,clerk,seize,1
8.0,,,end,
8.0,customer #2,clerk,still_holding,1
";
    assert_eq!(String::from_utf8(log).unwrap(), expected);
}

#[test]
fn an_item_leaves_by_the_act_of_its_taker() {
    let rows = lines(Trace::events, Settings::default(), async {
        let belt = BlockingQueue::unbounded("belt");
        belt.send(()).await;
        Spawner::new().name("packer").spawn(async move {
            delay(2.0).await;
            belt.recv().await;
        });
    });
    let taken = rows.iter().filter(|row| row.starts_with("2.0,packer #1,belt"));
    let taken = Vec::from_iter(taken.map(|row| &row["2.0,packer #1,".len()..]));
    assert_eq!(taken, ["belt.receivers,request,1", "belt.receivers,grant,1", "belt,leave,1"]);
}

#[test]
fn units_that_are_seized_are_all_released() {
    let rows = lines(Trace::events, Settings::default(), async {
        let claim = Resource::new("beds", 5).seize().units(5).await;
        claim.release(2);
        // The claim outlives the process that made it.
        spawn(async move {
            delay(1.0).await;
            drop(claim);
        });
    });
    let units = |event: &str| -> Vec<_> {
        rows.iter().filter_map(|row| Some(row.split_once(event)?.1)).collect()
    };
    assert_eq!((units(",seize,"), units(",release,")), (vec!["5"], vec!["2", "3"]));
}

#[test]
fn names_stay_text_and_numbers_stay_numbers() {
    let log = bytes(Trace::events, Settings::default(), async {
        Spawner::new().name("=cmd()").spawn(async {
            let _visit = Zone::new("a,\"b\"\nc").enter();
            Gauge::new("@level").set(-1.5);
        });
    });
    let rows: Vec<_> = csv::Reader::from_reader(&*log).into_records().map(Result::unwrap).collect();
    assert!(rows.iter().any(|row| row.iter().eq([
        "0.0",
        "'=cmd() #1",
        "a,\"b\"\nc",
        "enter",
        "1"
    ])));
    assert!(rows.iter().any(|row| row.iter().eq([
        "0.0",
        "'=cmd() #1",
        "'@level",
        "level",
        "-1.5"
    ])));
}

#[test]
fn a_trace_changes_no_result_and_needs_no_statistics() {
    let traced = run(&Trace::events(Bytes::default()), until(20.0), shop());
    let plain = sim_stats::Simulation::from(until(20.0)).start(shop()).unwrap().finish().unwrap();
    assert_eq!(Vec::from_iter(traced.outputs()), Vec::from_iter(plain.outputs()));

    let unmeasured = Settings { statistics: false, ..until(20.0) };
    assert_eq!(lines(Trace::events, unmeasured, shop()), lines(Trace::events, until(20.0), shop()));
}

#[test]
fn a_dated_run_has_the_date_on_every_line() {
    let (time_unit, starts) = (Some(sim_core::TimeUnit::Hours), "2027-01-04 20:00".parse().ok());
    let dated = || Settings { time_unit, starts, ..until(8.0) };
    let log = String::from_utf8(bytes(Trace::events, dated(), shop())).unwrap();
    assert!(log.starts_with("time,process,primitive,event,units,date\n"), "{log}");
    assert!(log.contains("5.0,customer #2,clerk,grant,1,2027-01-05 01:00:00.000\n"), "{log}");
    let text = String::from_utf8(bytes(Trace::text, dated(), shop())).unwrap();
    assert!(text.contains("\nTue 2027-01-05 04:00:00        8.0000 "), "{text}");
}
