//! What the page and the workbook tell someone who does not know the model's code.

use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};
use sim_core::{TimeUnit, delay, hours, now, spawn};
use sim_stats::{Counter, Gauge, Tally};
use sim_study::{Label, Simulation, Study};
use sim_sync::{Queue, Resource, Shifts};

use crate::folder::Scratch;
use crate::report::{charts, page_of, words};
use crate::support::{Shop, assert_says, command, queue, replication};

fn page(study: &Study<Shop>, flags: &str) -> String {
    let scratch = Scratch::new();
    let ran = scratch.run(study, &format!("{flags} --out ~/out"));
    assert!(scratch.path("out/report.html").exists(), "{}", ran.err);
    scratch.read("out/report.html")
}

fn in_minutes() -> Simulation {
    Simulation::new().time_unit(TimeUnit::Minutes)
}

/// In each hour the clerks have three jobs of `service` minutes, of which each counts as a sale.
fn hourly() -> Study<Shop> {
    let model = async |shop: Shop| {
        let clerks = Resource::new("clerks", shop.clerks).target(15.0);
        while now() < 600.0 {
            for job in 0..3 {
                let clerks = clerks.clone();
                spawn(async move {
                    clerks.serve(shop.service).await;
                    Counter::new("sales").increment();
                    Tally::new("late").record(f64::from(job == 2));
                });
            }
            delay(60.0).await;
        }
    };
    let study = Study::new(model, Shop { clerks: 1, service: 10.0 });
    study.simulation(|_| in_minutes().until(600.0)).replications(2).terminating()
}

#[test]
fn figures_have_their_units_percentages_targets_and_labels() {
    let study =
        hourly().label("sales", Label::new("goods sold").unit("crates")).label("clerks", "staff");
    let text =
        words(&page(&study, "--starts 2027-01-04 --sweep clerks=1,2 --minimize clerks.wait.mean"));
    // The waits are 0, 10 and 20 with one clerk, and 0, 0 and 10 with two.
    for said in [
        "the 10 hours from Mon 4 Jan 2027 to Mon 4 Jan 2027 10:00",
        "has the lowest mean wait for staff, 3.333 minutes. That is 6.667 minutes (67%) lower",
        "goods sold crates",
        "share late % clerks=1 33.33",
        "The target of 15 minutes is met for 66.67%.",
        "Can it be trusted? Yes",
    ] {
        assert_says(&text, said);
    }
    assert_says(command(&hourly().label("sale", "goods"), "").out, "did you mean `sales`?");
}

#[test]
fn a_target_is_drawn_and_a_percentile_is_that_of_the_study() {
    let histogram = &charts(&page(&hourly(), ""), "histogram")[0];
    assert_eq!(histogram["x_rules"], json!([{ "at": 15.0, "text": "target: 15 minutes" }]));

    let study = queue(0.8, 0.0, 100.0).replications(14).terminating();
    let p90 = study.run().unwrap().get("clerks.wait.p90").unwrap();
    assert_says(words(&page(&study, "")), &format!("nine in ten wait up to {p90} time units"));
}

#[test]
fn the_best_is_marked_only_on_the_goal_and_each_output_says_which_way_is_better() {
    let page = page(&hourly(), "--sweep clerks=1,2 --minimize clerks.wait.mean");
    let section =
        page.split("<section id=\"scenarios\">").nth(1).unwrap().split("</section>").next();
    let views = Vec::from_iter(section.unwrap().split("data-comparison=").skip(1).map(words));
    assert_says(&views[0], "clerks=2 best better 3.333 minutes");
    assert_says(&views[0], "Lower is better.");
    assert!(views.len() > 3 && views[1..].iter().all(|view| !view.contains(" best ")));
    assert_says(views.iter().find(|it| it.contains("sales")).unwrap(), "clerks=2 no change 30");
}

#[test]
fn the_busiest_is_no_bottleneck_if_the_waiting_is_elsewhere() {
    let text = words(&page_of(Simulation::new().until(10.0), async || {
        let (beds, doctor) = (Resource::new("beds", 1), Resource::new("doctor", 1));
        spawn(async move { beds.serve(9.0).await });
        doctor.serve(2.0).await;
        for doctor in [doctor.clone(), doctor] {
            spawn(async move { doctor.serve(1.5).await });
        }
    }));
    assert_says(
        &text,
        "All the waiting is at doctor (mean wait 0.5000 time units). The busiest is beds, at 90%.",
    );
    assert!(!text.contains("likely bottleneck"));
}

/// A rota of 3, 5 and 4 from midnight, with a gauge that is 1 from Monday to Friday.
async fn ward() {
    let _doctors = Resource::new("doctors", 0)
        .shifts(Shifts::new([3, 5, 4].map(|it| (hours(8.0), it))).repeat());
    let open = Gauge::new("open");
    for (value, length) in [(1.0, 120.0), (0.0, 48.0)].into_iter().cycle() {
        open.set(value);
        delay(hours(length)).await;
    }
}

fn values(chart: &Value, line: usize) -> Vec<f64> {
    chart["lines"][line]["y"].as_array().unwrap().iter().map(|it| it.as_f64().unwrap()).collect()
}

#[test]
fn a_rota_is_drawn_as_it_is_or_as_its_mean_and_never_as_a_slower_wave() {
    for (unit, days) in [
        (TimeUnit::Minutes, 9.0),
        (TimeUnit::Seconds, 30.5),
        (TimeUnit::Hours, 100.0),
        (TimeUnit::Days, 365.0),
    ] {
        let page =
            page_of(Simulation::new().time_unit(unit).until(TimeUnit::Days.to(unit, days)), ward);
        let [doctors, open] = &charts(&page, "level")[..] else { panic!("there are two levels") };
        let (capacity, open) = (values(doctors, 1), values(open, 0));
        match days {
            ..10.0 => assert!(
                capacity.iter().enumerate().all(|(hour, &it)| it == [3.0, 5.0, 4.0][hour / 8 % 3])
            ),
            _ => assert!(capacity.iter().all(|&it| it == 4.0), "{capacity:?}"),
        }
        let is_weekly = days > 256.0;
        assert!(
            open.iter().all(|&it| if is_weekly { it == 0.7143 } else { it == 0.0 || it == 1.0 }),
            "{open:?}"
        );
    }
}

#[test]
fn a_cycle_gets_a_typical_day_or_week_and_a_steady_model_gets_none() {
    // The schedules count from the start, so the week's five days open are Wednesday to Sunday.
    let page = page_of(in_minutes().starts("2027-01-06").until("4w"), ward);
    let [doctors, open] = &charts(&page, "typical")[..] else { panic!("there are two cycles") };
    assert_eq!(values(doctors, 1), [[3.0; 8], [5.0; 8], [4.0; 8]].concat());
    assert_eq!(values(open, 0), [[0.0; 48].to_vec(), [1.0; 120].to_vec()].concat());

    let steady = queue(0.8, 0.0, 0.0)
        .simulation(|_| Simulation::new().time_unit(TimeUnit::Hours).until("4w"));
    assert!(!self::page(&steady, "--replications 7").contains("A typical"));
}

#[test]
fn the_warm_up_chart_has_the_jobs_that_wait_in_a_collection() {
    let page = page_of(Simulation::new().warm_up(2.0).until(8.0), async || {
        let jobs = Queue::new("jobs");
        (0..5).for_each(|job| _ = jobs.add(job));
        Resource::new("lathe", 1).serve(9.0).await;
    });
    let chart = &charts(&page, "warm-up")[0];
    assert_eq!([values(chart, 0)[9], values(chart, 1)[9]], [5.0, 1.0]);
}

#[test]
fn a_warning_says_whether_the_answer_stands() {
    let verdict = |flags| words(&page(&queue(1.6, 100.0, 400.0).replications(10), flags));
    let text = verdict("--sweep service=1.6,0.2 --minimize clerks.wait.mean");
    assert_says(&text, "The answer stands: this is only in scenarios that have lost");
    assert_says(&text, "Can it be trusted? Yes");
    let text = verdict("--sweep service=2.5,1.6 --minimize clerks.wait.mean");
    assert_says(&text, "This could change the answer.");
    assert_says(&text, "Can it be trusted? Not yet");
}

#[test]
fn few_replications_are_not_enough_and_one_scenario_has_no_comparison() {
    let model = async |_: Shop| Tally::new("x").record(100.0 + 10.0 * (replication() % 2) as f64);
    let study = Study::new(model, Shop { clerks: 1, service: 1.0 });
    // The half-width is 9.2 of 105 with four runs, and 1.9 with thirty.
    assert_says(words(&page(&study, "--replications 4")), "Are there enough replications? No");
    let text = words(&page(&study, "--replications 30"));
    assert_says(&text, "Are there enough replications? Yes");
    assert!(
        ["Scenarios compared", "The flow", "Resources and queues"]
            .iter()
            .all(|it| !text.contains(it))
    );
}

#[test]
fn a_sweep_shows_today_or_says_that_it_lacks_it() {
    let study = || hourly().set("clerks", 3).minimize("clerks.utilization");
    let page_of = |flags| page(&study(), flags);
    let table = page_of("--sweep clerks=1..=9").split("</thead>").next().map(words).unwrap();
    assert_says(table, "today clerks=3");
    assert_says(
        words(&page_of("--sweep clerks=1,2")),
        "set-up, with clerks at 3, is not among the scenarios",
    );
}

#[test]
fn a_requirement_a_search_a_tornado_periods_and_history_are_drawn() {
    let required = "--minimize clerks --require clerks.wait.mean<=5";
    let curve = &charts(&page(&hourly(), &format!("--sweep clerks=1..=3 {required}")), "sweep")[0];
    assert_eq!(curve["y_rules"][0]["at"], 5.0);
    assert_eq!(
        curve["lines"][0]["notes"],
        json!([["not met", true], ["met", false], ["met", false]])
    );

    // The mean wait is the length of a service.
    let search =
        page(&hourly(), "--search service=4..=12 --minimize clerks.wait.mean --budget 200");
    let progress = &charts(&search, "search")[0];
    assert_eq!(
        [values(progress, 1)[0], progress["y_rules"][0]["at"].as_f64().unwrap()],
        [4.0, 10.0]
    );
    assert!(values(progress, 0).iter().all(|it| (4.0..=12.0).contains(it)));
    let tornado = words(&page(&hourly().lead(["clerks.wait.mean"]), "--vary service=20%"));
    assert_says(tornado, "service at 8: -2 minutes (20%) at 12: +2 minutes (20%)");

    let scratch = Scratch::new();
    scratch.write("was.csv", "date,sales\n2027-01-05,1\n2027-01-04,30\n");
    let flags = format!(
        "--starts 2027-01-04 --until 2d --replications 3 --compare {}",
        scratch.path("was.csv").display()
    );
    let dated = page(&hourly().lead(["sales"]), &flags);
    let history = &charts(&dated, "history")[0];
    assert_eq!([values(history, 0), values(history, 1)], [[30.0, 0.0], [30.0, 1.0]]);
    assert_says(words(&dated), "By day sales 2027-01-04 highest 30 2027-01-05 0");
}

#[test]
fn the_workbook_has_the_summary_with_names_as_text() {
    let (scratch, study) =
        (Scratch::new(), hourly().scenario("=1+1", |_| {}).scenario("007", |it| it.clerks = 2));
    for out in ["a", "b"] {
        scratch.run(&study, &format!("--minimize clerks.wait.mean --out ~/{out}"));
    }
    let [file, again] =
        ["a", "b"].map(|out| std::fs::read(scratch.path(out).join("summary.xlsx")).unwrap());
    assert!(file == again);
    let mut book = Xlsx::new(std::io::Cursor::new(file)).unwrap();
    assert!(book.worksheet_formula("Summary").unwrap().is_empty());
    let summary = book.worksheet_range("Summary").unwrap();
    assert_eq!(summary.height(), scratch.read("a/summary.csv").lines().count());
    let text = |it: &str| Data::String(it.into());
    let row =
        |name| summary.rows().find(|it| it[..2] == [text(name), text("clerks.wait.mean")]).unwrap();
    assert_eq!(
        row("=1+1")[3..8],
        [text("mean wait for clerks"), text("minutes"), 10.0.into(), 0.0.into(), 2.0.into()]
    );
    assert!(matches!(row("007")[8], Data::Float(it) if (it + 20.0 / 3.0).abs() < 1e-12));
    assert_says(book.worksheet_range("Answer").unwrap()[(1, 0)].to_string(), "Best: `007`");
    assert_eq!(book.worksheet_range("Scenarios").unwrap()[(2, 4)], Data::Float(2.0));
}

#[test]
fn the_terminal_shows_the_periods_that_were_asked_for() {
    let text = command(&hourly().lead(["sales"]), "--until 2d --by weekday").out;
    assert_says(text, "By weekday sales ±95% Mon 30 0 Tue 0 0");
}
