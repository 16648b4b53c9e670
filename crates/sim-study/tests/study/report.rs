//! What the page holds. `cargo xtask browser` checks what a browser makes of it.

use std::fs;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim_core::{Spawner, delay, spawn, timeout};
use sim_random::{Dist, Exponential};
use sim_stats::{Tally, Zone};
use sim_study::{Estimate, ReportError, RunWithReport, Simulation, Study};
use sim_sync::{BlockingQueue, Choose, Queue, Resource, seize_any};

use crate::folder::Scratch;
use crate::support::{assert_says, command, queue, replication};

pub(crate) fn page_of(simulation: Simulation, model: impl AsyncFn()) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    simulation.run_with_report(file.path(), model).unwrap();
    fs::read_to_string(file).unwrap()
}

/// The text of some HTML, up to its scripts. Only bold runs on into its neighbours.
pub(crate) fn words(html: &str) -> String {
    let body = html.rsplit("</style>").next().unwrap().split("<script>").next().unwrap();
    let body = body.replace("<b>", "").replace("</b>", "");
    let texts = body.split('<').map(|it| it.split_once('>').map_or(it, |it| it.1));
    Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
}

pub(crate) fn charts(page: &str, kind: &str) -> Vec<Value> {
    let start = format!("data-chart=\"{kind}\" data-json=\"");
    let texts = page.split(&start).skip(1).map(|rest| rest.split('"').next().unwrap());
    texts.map(|text| serde_json::from_str(&text.replace("&quot;", "\"")).unwrap()).collect()
}

/// Each edge of the first diagram as `from > to: count`, sorted.
fn routes(page: &str) -> Vec<String> {
    let flow = &charts(page, "flow")[0];
    let name = |at: &Value| flow["nodes"][at.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let edge = |it: &Value| format!("{} > {}: {}", name(&it["from"]), name(&it["to"]), it["count"]);
    let mut routes = Vec::from_iter(flow["edges"].as_array().unwrap().iter().map(edge));
    routes.sort();
    routes
}

/// Patients come at 0, 1, 2 and 3 to a nurse who takes 4. They wait 0, 3 and 6, and the last gives
/// up. Only the first goes on to the doctor.
async fn clinic() {
    let (nurse, doctor) = (Resource::new("nurse", 1), Resource::new("doctor", 1));
    for number in 0..4 {
        let (nurse, doctor) = (nurse.clone(), doctor.clone());
        Spawner::new().name(format!("patient {number}")).spawn(async move {
            let _visit = Zone::new("clinic").enter();
            let Ok(claim) = timeout(7.0, nurse.seize()).await else { return };
            delay(4.0).await;
            drop(claim);
            if number == 0 {
                doctor.serve(1.0).await;
            }
        });
        delay(1.0).await;
    }
}

#[test]
fn the_diagram_counts_routes_and_waits() {
    let page = page_of(Simulation::new().until(20.0), clinic);
    let expected = [
        "doctor > done: 1",
        "nurse > doctor: 1",
        "nurse > done: 2",
        "nurse > gave up: 1",
        "patient > nurse: 4",
    ];
    assert_eq!(routes(&page), expected);
    let flow = &charts(&page, "flow")[0];
    let nurse = json!({
        "name": "nurse", "role": "resource", "has_most_waiting": false, "is_busiest": true,
        "time": "3", "gave_up": 1, "repeats": 0
    });
    assert_eq!(flow["nodes"][1], nurse);
    // At time 3, which is 15% of the way, three wait and the one nurse is busy.
    assert!(flow["replay"]["levels"][1].as_array().unwrap().contains(&json!([150_000, 3, 1, 1.0])));
    assert_says(words(&page), "at nurse (mean wait 3 time units). It is also the busiest, at 60%,");
    assert_says(&page, "from a single run, so they have no intervals");
}

#[test]
fn the_diagram_leaves_out_the_warm_up() {
    let page = page_of(Simulation::new().warm_up(4.5).until(20.0), clinic);
    assert_eq!(routes(&page), ["doctor > done: 1", "nurse > done: 2", "nurse > gave up: 1"]);
}

#[test]
fn items_pass_through_workers_and_those_who_join_a_queue_go_on() {
    let page = page_of(Simulation::new().until(9.0), async || {
        let (belt, line) = (BlockingQueue::unbounded("belt"), Queue::new("line"));
        let desks = [Resource::new("desk", 0), Resource::new("shut", 0)];
        let desk = desks[0].clone();
        let (sent, joined) = (belt.clone(), line.clone());
        Spawner::new().name("guest").spawn(async move {
            sent.send(()).await;
            joined.join(()).await.unwrap();
            drop(seize_any(Choose::InOrder, desks.iter().map(Resource::seize)).await);
        });
        Spawner::new().name("host").spawn(async move {
            delay(1.0).await;
            belt.recv().await;
            line.take().await;
            delay(1.0).await;
            desk.set_capacity(1);
        });
    });
    let expected = [
        "belt > host: 1",
        "desk > done: 1",
        "guest > belt: 1",
        "guest > line: 1",
        "line > desk: 1",
    ];
    assert_eq!(routes(&page), expected);
}

#[test]
fn a_process_that_stays_at_one_place_is_counted_there() {
    let page = page_of(Simulation::new().warm_up(2.5).until(10.5), async || {
        let lathe = Resource::new("lathe", 1);
        loop {
            lathe.serve(1.0).await;
        }
    });
    // It asks again at 3, 4, … 10.
    let flow = &charts(&page, "flow")[0];
    assert_eq!(flow["nodes"][0]["repeats"], 8);
    assert_eq!(flow["replay"]["moves"].as_array().unwrap().len(), 8);
}

#[test]
fn a_large_model_and_a_long_run_say_what_is_left_out() {
    let page = page_of(Simulation::new().until(1e4), async || {
        let desks = Vec::from_iter((0..20).map(|at| Resource::new(format!("desk {at}"), 1)));
        spawn(async move {
            for desk in desks.iter().cycle() {
                desk.serve(0.25).await;
            }
        });
    });
    assert_says(&page, "It leaves out the 12 places where the least time is spent waiting");
    assert_says(&page, "The replay shows what fits: the first ");
}

#[test]
fn a_large_ward_is_drawn_with_all_of_its_beds() {
    let page = page_of(Simulation::new().until(9.0), async || {
        Resource::new("beds", 10_603).serve(20.0).units(10_603).await;
    });
    let busy = &charts(&page, "level")[0];
    assert_eq!([0, 1].map(|line| &busy["lines"][line]["y"][5]), [10_603.0; 2]);
}

#[test]
fn a_name_is_never_markup() {
    let page = page_of(Simulation::new(), async || {
        Resource::new("</script><u>\"x'", 1).serve(1.0).await;
    });
    assert!(page.contains("&lt;u&gt;") && !page.contains("<u>"));
}

#[test]
fn a_model_that_does_nothing_has_a_page_and_a_failed_write_keeps_the_statistics() {
    assert_says(page_of(Simulation::new(), async || {}), "The model measured nothing.");
    let outcome = Simulation::new().run_with_report("no/such/page.html", clinic);
    let Err(ReportError::Write { report, .. }) = outcome else { panic!("it was written") };
    assert_eq!(report.get("nurse.wait.mean"), Some(3.0));
}

#[test]
fn a_merged_study_has_the_page_of_a_whole_one_with_the_numbers_of_its_json() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, split] = ["whole", "split"].map(|name| folder.path().join(name));
    let study = queue(0.8, 10.0, 100.0).replications(6);
    let flags = "--sweep service=0.8,0.4,0.6 --minimize clerks.wait.mean";
    let json = command(&study, &format!("{flags} --format json --out {}", whole.display())).json();
    for shard in 1..=2 {
        command(&study, &format!("{flags} --shard {shard}/2 --out {}", split.display()));
    }
    assert_eq!(command(&study, &format!("merge {}", split.display())).code, ExitCode::SUCCESS);
    let [page, merged] =
        [whole, split].map(|it| fs::read_to_string(it.join("report.html")).unwrap());
    assert!(page == merged);

    assert_eq!(charts(&page, "flow").len(), 2);
    let of = |at: usize, part: &str| json["scenarios"][at][part]["clerks.wait.mean"].clone();
    let difference: Estimate = serde_json::from_value(of(1, "differences")).unwrap();
    assert_says(words(&page), &format!("{difference} time units ("));
    let line = &charts(&page, "sweep")[0]["lines"][0];
    assert_eq!(line["x"], json!([0.4, 0.6, 0.8]));
    assert_eq!(line["y"], json!([1, 2, 0].map(|at| of(at, "outputs")["mean"].clone())));
}

#[test]
fn a_number_within_a_distribution_or_a_list_has_a_curve() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Params {
        service: Dist,
        rates: Vec<f64>,
    }

    let model = async |params: Params| Tally::new("x").record(params.rates[1]);
    let defaults = Params { service: Exponential::mean(3.0).into(), rates: vec![1.0, 2.0] };
    let study = Study::new(model, defaults).replications(2).minimize("x.mean");
    let curves = |sweep: &str| {
        let scratch = Scratch::new();
        scratch.run(&study, &format!("--sweep {sweep} --out ~/out"));
        charts(&scratch.read("out/report.html"), "sweep")
    };
    for (key, heights) in [("service.mean", [2.0, 2.0]), ("rates.1", [3.0, 4.5])] {
        let curve = &curves(&format!("{key}=4.5,3"))[0];
        assert_eq!(curve["x"]["label"], key);
        assert_eq!(
            [&curve["lines"][0]["x"], &curve["lines"][0]["y"]],
            [&json!([3.0, 4.5]), &json!(heights)]
        );
    }
    assert!(curves("service=uniform(1,2),uniform(3,4)").is_empty());
}

#[test]
fn a_merge_that_cannot_repeat_a_run_says_so_and_draws_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let (params, out) = (folder.path().join("params.toml"), folder.path().join("out"));
    let study = queue(0.8, 10.0, 100.0).replications(2);
    fs::write(&params, "clerks = 2").unwrap();
    command(&study, &format!("--params {} --shard 1/1 --out {}", params.display(), out.display()));
    fs::write(&params, "clerks = 3").unwrap();
    let ran = command(&study, &format!("merge {}", out.display()));
    assert_says(&ran.err, "params.toml is gone or has changed");
    assert_eq!(ran.code, ExitCode::SUCCESS);
    assert!(charts(&fs::read_to_string(out.join("report.html")).unwrap(), "flow").is_empty());
}

#[test]
fn the_page_keeps_a_narrow_interval_that_the_text_has() {
    // 1 to 5 have a half-width of 2.776 × 0.7071, which is 2e-9 of this mean.
    let model = async |()| Tally::new("x").record(1e9 + replication() as f64);
    let scratch = Scratch::new();
    let text =
        scratch.run(&Study::new(model, ()).terminating(), "--replications 5 --out ~/out").out;
    assert_says(text, "1000000003.0 2.0");
    assert_says(scratch.read("out/report.html"), "1,000,000,003.0 ± 2.0");
}
