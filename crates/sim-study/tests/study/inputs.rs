//! `--params`, `--scenarios`, and the files that a model reads.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sim_data::{DataFile, FromFile};
use sim_random::{Dist, Empirical, Exponential, Random};
use sim_stats::Tally;
use sim_study::Study;

use crate::folder::Scratch;
use crate::support::{Ran, assert_says};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    clerks: usize,
    share: f64,
    label: String,
    desk: Desk,
    prices: BTreeMap<String, f64>,
    data: Option<DataFile<Empirical>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Desk {
    units: usize,
    service: Dist,
}

fn study() -> Study<Params> {
    let model = async |params: Params| {
        let drawn = params.data.map_or(0.0, |file| Random::new("x", file.read()).draw());
        Tally::new("x").record(drawn);
    };
    let desk = Desk { units: 1, service: Exponential::mean(3.0).into() };
    let prices = [("tea".into(), 1.0), ("cake".into(), 2.0)].into();
    let defaults = Params { clerks: 3, share: 0.5, label: "a".into(), desk, prices, data: None };
    Study::new(model, defaults).replications(2)
}

fn with(flag: &str, name: &str, text: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write(name, text);
    scratch.run(&study(), &format!("{flag} ~/{name} --format json"))
}

fn scenarios(text: &str) -> Ran {
    with("--scenarios", "s.csv", text)
}

fn changes(ran: &Ran) -> Value {
    let all = ran.json()["scenarios"].as_array().unwrap().clone();
    all.iter().map(|scenario| json!([scenario["name"], scenario["changes"]])).collect()
}

#[test]
fn a_row_changes_what_its_cells_say_however_it_is_saved() {
    let expected = json!([
        ["now", {}],
        ["more", {"clerks": 4, "share": 0.25, "label": "1,50", "desk.service": "exponential(mean=2.5)"}],
    ]);
    for text in [
        "scenario,clerks,share,label,desk.service\nnow,,,,\nmore,4,0.25,\"1,50\",exponential(mean=2.5)",
        "\u{feff}Plan\r\n\r\nLabel;Scenario; Clerks;SHARE;Desk.Service.Mean;# why\r\n;now;;;;x\r\n\
         1,50; more ;4,0;25%;2,5;y\r\n;;;;;\r\n",
        "scenario,desk.service.mean,desk.service,clerks,share,label,Notes\nnow,,,,,\n\
         more,2.5,exponential(mean=9),4,.25,\"1,50\",dear",
    ] {
        assert_eq!(changes(&scenarios(text)), expected, "{text:?}");
    }
}

#[test]
fn a_bad_table_is_refused_by_file_row_and_column() {
    for (text, why) in [
        (
            "scenario,clerks\na,1\n\nb,2.5",
            "row 4, column `clerks`: `clerks`: expected a whole number",
        ),
        (
            "scenario,clerk\na,",
            "row 1, column `clerk`: there is no parameter `clerk`; did you mean",
        ),
        ("scenario,desk.units,desk.unit\na,1,", "row 1, column `desk.unit`: there is no parameter"),
        (
            "scenario,clerks,Clerks\na,1,2",
            "row 1, column `Clerks`: an earlier column sets the same",
        ),
        ("scenario,clerks\na,1\na,2", "row 3: there is already a scenario called `a`"),
        ("scenario,clerks\na,1\n\nDraft of May,", "row 4: `Draft of May` sets no parameter"),
        ("scenario,clerks\nnow,\na,1\nDraft of May", "row 4: `Draft of May` looks like a note"),
        ("scenario,clerks\nnow,\nStaffing\na,1", "row 3: `Staffing` sets no parameter"),
        ("scenario,notes,clerks\nnow,,\nDraft, of May", "row 3: `Draft` sets no parameter"),
        ("scenario,clerks\nNight options,\na,1", "row 2: `Night options` sets no parameter"),
        ("scenario,clerks\nDays\na,1", "row 2: `Days` sets no parameter"),
        ("scenario,clerks\nDay plans\na,1", "row 2: `Day plans` looks like a note"),
        ("scenario,clerks\na,1\nSource: audit, 2024", "row 3: `Source: audit` looks like a note"),
        ("scenario,clerks\na,1\nb,4\nTotal,5", "row 4: `Total` looks like a summary"),
        ("scenario,clerks\na,200%", "row 2, column `clerks`: `clerks`: expected a whole number"),
        ("scenario,desk.service.mean\na,90%", "row 2, column `desk.service.mean`: "),
        ("scenario,desk.service\na,90%", "row 2, column `desk.service`: "),
        ("scenario,clerks\n,1", "row 2, column `scenario`: expected the scenario's name"),
        ("scenario;desk.service\na;1.500", "row 2, column `desk.service`: `1.500` may mean"),
    ] {
        scenarios(text).assert_refused(&format!("s.csv, {why}"));
    }
}

#[test]
fn a_later_row_keeps_the_defaults_by_giving_one() {
    let ran = scenarios("scenario,clerks\nmore,4\nnow,3");
    assert_eq!(changes(&ran), json!([["more", {"clerks": 4}], ["now", {}]]));
}

#[test]
fn a_row_may_be_the_sum_of_those_above_it() {
    let ran = scenarios(
        "scenario,clerks,share,desk.units,prices.tea\nlow,1,1,1,1\nmid,2,2,2,2\nhigh,3,3,3,3",
    );
    assert_eq!(
        changes(&ran)[2],
        json!(["high", {"share": 3.0, "desk.units": 3, "prices.tea": 3.0}])
    );
}

fn with_bytes(flag: &str, bytes: &[u8]) -> Ran {
    let scratch = Scratch::new();
    fs::write(scratch.path("file"), bytes).unwrap();
    scratch.run(&study(), &format!("{flag} ~/file --format json"))
}

#[test]
fn a_bad_byte_matters_only_where_it_is_used() {
    let ran = with_bytes("--scenarios", b"scenario,clerks,notes\r\na,2,\xa330k\r\n");
    assert_eq!(changes(&ran), json!([["a", {"clerks": 2}]]));
    let ran = with_bytes("--params", b"clerks = 2 # \xa330k");
    assert_eq!(ran.json()["parameters"]["clerks"], 2);
    for (flag, bytes, place) in [
        ("--scenarios", &b"scenario,label\na,caf\xe9"[..], "row 2, column `label`"),
        ("--scenarios", b"scenario,co\xfbt\na,1", "row 1, column `co\u{fffd}t`"),
        ("--params", b"\nlabel = 'caf\xe9'", "line 2"),
        ("--params", b"co\xfbt = 1", "line 1"),
    ] {
        with_bytes(flag, bytes).assert_refused(&format!("file, {place}: this is not UTF-8"));
    }
}

#[test]
fn names_that_differ_stay_apart_in_a_csv_file() {
    let scratch = Scratch::new();
    scratch.write("s.csv", "scenario,clerks\n=1+1,1\n'=1+1,2\n''=1+1,4\n'tis,5");
    scratch.run(&study(), "--scenarios ~/s.csv --out ~/out");
    for file in ["out/summary.csv", "out/replications.csv"] {
        let text = scratch.read(file);
        let mut names = Vec::from_iter(text.lines().skip(1).flat_map(|it| it.split(',').next()));
        names.dedup();
        assert_eq!(names, ["'=1+1", "''=1+1", "'''=1+1", "'tis"]);
    }
}

#[test]
fn too_many_scenarios_are_refused() {
    let mut text = String::from("scenario\n");
    (0..=100_000).for_each(|name| writeln!(text, "{name}").unwrap());
    scenarios(&text).assert_refused("row 100002: a study can have 100000 scenarios at most");
}

#[test]
fn a_parameter_file_comes_between_the_defaults_and_set() {
    let text = "\u{feff}Clerks = 7\r\nshare = 1\r\nprices.pie = 3\r\n\r\n[desk.service]\r\n\
                type = \"exponential\"\r\nmean = 4\r\n";
    let parameters = &with("--set share=0.1 --params", "p.toml", text).json()["parameters"];
    assert_eq!((&parameters["clerks"], &parameters["share"]), (&json!(7), &json!(0.1)));
    assert_eq!(parameters["desk"], json!({"units": 1, "service": "exponential(mean=4)"}));
    assert_eq!(parameters["prices"], json!({"tea": 1.0, "cake": 2.0, "pie": 3.0}));
}

#[test]
fn a_bad_parameter_file_is_refused_by_line() {
    for (text, why) in [
        ("[desk]\nservice = 2\nunits = 2.5", "line 3: `desk.units`: expected a whole number"),
        ("\n[desk]\nunit = 2", "line 3: there is no parameter `desk.unit`"),
        ("clerks = 1\nClerks = 2", "line 2: `Clerks` is set twice"),
        ("clerks = 1\nshare = 0,5", "line 2: "),
        ("clerks =\u{a0}1", "line 1: TOML takes no no-break space"),
    ] {
        with("--params", "p.toml", text).assert_refused(&format!("p.toml, {why}"));
    }
    with("--params", "p.toml", "\n").assert_refused("p.toml: the file is empty");
}

#[test]
fn scenarios_choose_among_files_which_are_checked_first_and_hashed() {
    let scratch = Scratch::new();
    scratch.write("one.csv", "1");
    scratch.write("two.csv", "value\n2\ntwo");
    scratch.write("s.csv", "scenario,data\none,~/one.csv\ntwo,~/two.csv");
    let run = || scratch.run(&study(), "--scenarios ~/s.csv --out ~/out --format json");
    run().assert_refused("s.csv, row 3, column `data`: `data`: two.csv, row 3, column `value`");
    assert!(!scratch.path("out").exists());

    scratch.write("two.csv", "2");
    assert_eq!(run().json()["scenarios"][1]["differences"]["x.mean"]["mean"], 1.0);
    let manifest: Value = serde_json::from_str(&scratch.read("out/manifest.json")).unwrap();
    let hash = |list: &str, name| &manifest[list][scratch.path(name).to_str().unwrap()];
    assert_eq!(hash("data", "two.csv"), &json!(sim_table::hash_of(b"2")));
    assert_eq!(
        hash("inputs", "s.csv"),
        &json!(sim_table::hash_of(scratch.read("s.csv").as_bytes()))
    );
}

#[test]
fn a_study_reads_a_model_s_file_once() {
    let scratch = Scratch::new();
    scratch.write("data.csv", "7");
    let path = scratch.path("data.csv");
    let model = async move |()| {
        Tally::new("x").record(Random::new("x", Empirical::file(&path)).draw());
        _ = fs::remove_file(&path);
    };
    let study = Study::new(model, ()).replications(50);
    assert_eq!(study.run().unwrap().get("x.mean").unwrap().mean, 7.0);
    assert_says(study.run().unwrap_err(), "data.csv: there is no such file");
}

#[test]
fn a_sweep_never_undoes_a_part_that_was_set() {
    let scratch = Scratch::new();
    scratch.write("s.csv", "scenario,desk.service.mean\na,\nb,9\n");
    let clash = "the scenario `b` sets that parameter too";
    scratch.run(&study(), "--scenarios ~/s.csv --sweep desk.service=2,3").assert_refused(clash);
    let coded = study().scenario("b", |params| params.desk.units = 5);
    scratch.run(&coded, "--sweep desk={units=2},{units=3}").assert_refused(clash);
    let (part, whole) =
        ("--sweep desk.service.mean=4,5", "--sweep desk.service=exponential(mean=1)");
    scratch.run(&study(), &format!("{part} {whole}")).assert_refused("swept twice");

    let service = |ran: Ran| ran.json()["scenarios"][1]["changes"]["desk.service"].clone();
    let ran = scratch.run(&study(), &format!("{whole} {part} --format json"));
    assert_eq!(service(ran), "exponential(mean=5)");
    let swept = study().sweep("desk.service", "2,3");
    let json = scratch.run(&swept, "--set desk.service.mean=9 --format json").json();
    assert_eq!(json["scenarios"][0]["changes"], json!({}));
    assert_eq!(json["parameters"]["desk"]["service"], "exponential(mean=9)");
}

#[test]
fn a_trace_is_not_written_over_an_input() {
    let scratch = Scratch::new();
    let (sheet, data) = ("scenario,data\na,~/d.csv\n", "value\n1\n");
    scratch.write("s.csv", sheet);
    scratch.write("d.csv", data);
    let before = scratch.contents("");
    for flag in ["--events ~/./s.csv", "--perfetto ~/d.csv"] {
        let ran = scratch.run(&study(), &format!("replay --scenarios ~/s.csv {flag}"));
        ran.assert_refused("is an input; write the trace to another file");
    }
    assert_eq!(scratch.contents(""), before);
}
