//! `--set`, on every kind of parameter.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sim_random::{Dist, Exponential};
use sim_study::Study;

use crate::folder::Scratch;
use crate::support::*;

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    servers: usize,
    rate: f32,
    patience: f64,
    is_open: bool,
    label: String,
    service: Dist,
    triage: Step,
    backup: Option<Step>,
    limit: Option<u8>,
    rates: Vec<f64>,
    steps: Vec<Step>,
    policy: Policy,
    shares: HashMap<String, f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Step {
    units: usize,
    time: Dist,
}

#[derive(Clone, Serialize, Deserialize)]
enum Policy {
    None,
    FirstFit,
    Reserve(usize),
    Window { from: f64, to: f64 },
}

fn study() -> Study<Params> {
    let defaults = Params {
        servers: 1,
        rate: 0.1,
        patience: f64::INFINITY,
        is_open: true,
        label: "none".into(),
        service: Exponential::mean(3.0).into(),
        triage: Step { units: 1, time: 2.0.into() },
        backup: None,
        limit: Some(5),
        rates: vec![1.0, 2.0],
        steps: Vec::new(),
        policy: Policy::Reserve(1),
        shares: [("low".into(), 0.75), ("high".into(), 0.25)].into(),
        notes: Vec::new(),
    };
    Study::new(async |_| {}, defaults).replications(1)
}

#[test]
fn text_is_read_as_the_type_of_its_parameter() {
    for (set, key, expected) in [
        ("servers=3", "servers", json!(3)),
        ("servers=3.0", "servers", json!(3)),
        (" Servers = 1e3 ", "servers", json!(1000)),
        ("servers=18446744073709551615", "servers", json!("18446744073709551615")),
        ("servers=2", "patience", json!("inf")),
        ("servers=2", "rate", json!(0.1)),
        ("servers=2", "label", json!("none")),
        ("patience=4", "patience", json!(4.0)),
        ("is-open=FALSE", "is_open", json!(false)),
        ("label=007", "label", json!("007")),
        ("label=[a]", "label", json!("[a]")),
        ("service=uniform(min=1, max=2)", "service", json!("uniform(min=1, max=2)")),
        ("service={type=\"exponential\", mean=5}", "service", json!("exponential(mean=5)")),
        ("service.mean=4.5", "service", json!("exponential(mean=4.5)")),
        ("triage.units=2", "triage/units", json!(2)),
        ("triage.time=7", "triage/time", json!(Dist::from(7.0))),
        ("triage={units=4}", "triage", json!({"units": 4, "time": Dist::from(2.0)})),
        ("backup={units=4, time=1}", "backup/units", json!(4)),
        ("limit=none", "limit", json!(null)),
        ("limit=9", "limit", json!(9)),
        ("rates=[3, 4.5, 6]", "rates", json!([3.0, 4.5, 6.0])),
        ("rates=[]", "rates", json!([])),
        ("rates.1=9", "rates", json!([1.0, 9.0])),
        ("steps=[{units=2, time=1}]", "steps/0/units", json!(2)),
        ("policy=first_fit", "policy", json!("FirstFit")),
        ("policy=None", "policy", json!("None")),
        ("policy.reserve=3", "policy", json!({"Reserve": 3})),
        ("policy={Window={from=1, to=2}}", "policy/Window/to", json!(2.0)),
        ("shares.high=0.5", "shares", json!({"high": 0.5, "low": 0.75})),
        ("notes=[a, \"b, c\"]", "notes", json!(["a", "b, c"])),
    ] {
        let results = command(&study(), &format!("--format json --set '{set}'")).json();
        assert_eq!(results["parameters"].pointer(&format!("/{key}")), Some(&expected), "{set}");
    }
}

#[test]
fn a_wrong_key_or_value_is_refused_with_its_cause() {
    for (set, why) in [
        ("sevrers=2", "--set sevrers=2: there is no parameter `sevrers`; did you mean `servers`?"),
        ("triage.unit=2", "did you mean `triage.units`?"),
        ("triage={unit=2}", "there is no parameter `triage.unit`; did you mean `triage.units`?"),
        ("steps=[{units=2, time=1, tiem=2}]", "there is no parameter `steps.0.tiem`"),
        ("service.maen=2", "did you mean `service.mean`?"),
        ("shares.hgih=1", "did you mean `shares.high`?"),
        ("rates.2=1", "there is no parameter `rates.2`"),
        ("servers=2.5", "--set servers=2.5: `servers`: expected a whole number, but found `2.5`"),
        ("servers=-1", "expected a whole number, 0 or more"),
        ("servers=", "expected a whole number, but found nothing"),
        ("limit=300", "expected a whole number from 0 to 255"),
        ("patience=1,5", "with a point for decimals"),
        ("patience=NaN", "expected a number"),
        ("rate=1e60", "expected a number of single precision"),
        ("is_open=maybe", "expected true or false"),
        ("rates=1,5", "expected a list"),
        ("rates=[1, x]", "`rates.1`: expected a number, but found `x`"),
        ("policy=last", "expected one of None, FirstFit, Reserve, Window"),
        ("triage.time=exponential(mean=-1)", "`triage.time`:"),
        ("service.mean=-1", "--set service.mean=-1: `service`:"),
        ("backup.units=2", "missing field `time`"),
        ("servers", "expected KEY=VALUE"),
    ] {
        command(&study(), &format!("--set label=x --set '{set}' --set label=y"))
            .assert_refused(why);
    }
    command(&Study::new(async |()| {}, ()), "--set a=1").assert_refused("this model has none");
}

#[test]
fn flattened_and_tagged_parameters_work_too() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Outer {
        #[serde(flatten)]
        shop: Shop,
        rule: Rule,
    }

    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Rule {
        Fixed { size: usize },
        Share { part: f64 },
    }

    let shop = Shop { clerks: 1, service: f64::INFINITY };
    let study = Study::new(async |_| {}, Outer { shop, rule: Rule::Fixed { size: 1 } });
    let ran = command(&study, "--format json --set clerks=2 --set 'rule={type=\"Share\", part=1}'");
    let expected = json!({"clerks": 2, "service": "inf", "rule": {"type": "Share", "part": 1.0}});
    assert_eq!(ran.json()["parameters"], expected);
    command(&study, "--set clerks=2.5 --set service=1").assert_refused("--set clerks=2.5: ");
    command(&study, "--set 'rule={sise=2}'").assert_refused("did you mean `rule.size`?");
}

#[test]
fn only_a_share_takes_a_percentage_wherever_it_is_written() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Ward {
        stay: f64,
        urgent_share: f64,
    }

    let study = Study::new(async |_| {}, Ward { stay: 0.8, urgent_share: 0.1 }).replications(1);
    let scratch = Scratch::new();
    for flag in ["--set KEY=90%", "--sweep KEY=90%", "--scenarios ~/s.csv", "--params ~/p.toml"] {
        let run = |key| {
            scratch.write("s.csv", &format!("scenario,{key}\na,90 %"));
            scratch.write("p.toml", &format!("{key} = '90%'"));
            scratch.run(&study, &(flag.replace("KEY", key) + " --format json"))
        };
        run("stay").assert_refused("`stay`: expected a number, but found `90%`; a percentage sets");
        let json = run("urgent_share").json();
        let changed = json["scenarios"][0]["changes"].get("urgent_share");
        assert_eq!(changed.unwrap_or(&json["parameters"]["urgent_share"]), 0.9, "{flag}");
    }
}

#[test]
fn the_order_of_a_list_is_part_of_a_study_and_that_of_a_set_is_not() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Team {
        skills: HashMap<String, HashSet<u32>>,
        route: Vec<u32>,
    }

    // Each new set or map has an order of its own, as it has in each run of a program.
    let study = |route: [u32; 2]| {
        let skills = (0..9).map(|name| (name.to_string(), (0..20).collect())).collect();
        Study::new(async |_| {}, Team { skills, route: route.into() }).replications(2)
    };
    let scratch = Scratch::new();
    scratch.run(&study([2, 1]), "--out ~/out --shard 1/2");
    scratch
        .run(&study([1, 2]), "--out ~/out --shard 2/2")
        .assert_refused("`parameters.route.1` was 2");
    scratch.run(&study([2, 1]), "--out ~/out --shard 2/2");
    let json = scratch.run(&study([2, 1]), "--out ~/out --format json").json();
    assert_eq!(json["parameters"]["skills"]["0"], json!(Vec::from_iter(0..20)));
    assert_eq!(json["scenarios"][0]["changes"], json!({}));
}

#[test]
fn scenarios_that_differ_only_in_a_skipped_field_are_refused() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Bank {
        service: f64,
        desk: Desk,
    }

    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Desk {
        #[serde(skip)]
        clerks: usize,
    }

    let study = || Study::new(async |_| {}, Bank::default()).scenario("today", |_| {});
    let refusal = study().scenario("five", |bank| bank.desk.clerks = 5).run().unwrap_err();
    assert_says(refusal, "the scenarios `today` and `five` have the same parameters");
    assert!(study().scenario("slow", |bank| bank.service = 2.0).set("service", 2).run().is_ok());
}

#[test]
fn help_lists_the_parameters_and_their_defaults() {
    let help = command(&study().seed(4), "--help").out;
    for part in [
        "servers 1 rate 0.1 patience inf",
        "service exponential(mean=3) triage.units 1",
        "rates [1, 2]",
        "shares.high 0.25 shares.low 0.75",
        "--replications 1 --seed 4",
        "--sweep <KEY=VALUES>",
    ] {
        assert_says(&help, part);
    }
}

#[test]
fn nesting_that_would_overflow_the_stack_is_refused() {
    let list = format!("service={}{}", "[".repeat(20_000), "]".repeat(20_000));
    for set in [list, format!("backup{}=1", ".x".repeat(20_000))] {
        command(&study(), &format!("--set {set}")).assert_refused("can nest 64 deep at most");
    }
}
