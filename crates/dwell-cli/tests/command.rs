//! The `dwell` command, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use dwell::core::TimeBase;
use dwell::prelude::*;
use serde_json::Value;

/// What the command prints, or else its error.
fn dwell(folder: &Path, args: &[&str]) -> Result<String, String> {
    let output =
        Command::new(env!("CARGO_BIN_EXE_dwell")).args(args).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn fit(table: &str, args: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t.csv"), table).unwrap();
    let printed = dwell(
        folder.path(),
        &Vec::from_iter(["fit", "t.csv"].into_iter().chain(args.split_whitespace())),
    )?;
    Ok(fs::read_to_string(folder.path().join("t.svg")).unwrap_or(printed))
}

/// An admission every 12 hours for 20 days, with stays at the quantiles of an exponential of 2 days.
fn admissions() -> String {
    let base = TimeBase { unit: Some(TimeUnit::Days), starts: "2027-01-04".parse().ok() };
    let date = |time| base.date_time_at(time).unwrap().strftime("%d/%m/%Y %H:%M").to_string();
    let row = |index: u32| {
        let start = f64::from(index) / 2.0;
        let end =
            start + Exponential::mean(2.0).quantile((f64::from(index * 17 % 40) + 0.5) / 40.0);
        format!("{index},{},{}\n", date(start), if end < 20.0 { date(end) } else { String::new() })
    };
    String::from_iter(["id,Admitted,Discharged\n".to_owned()].into_iter().chain((0..40).map(row)))
}

#[test]
fn stays_between_two_dates_count_those_that_are_not_over() {
    let args = "--from admitted --to discharged --as-of 2027-01-24 --unit days --format json";
    let found: Value = serde_json::from_str(&fit(&admissions(), args).unwrap()).unwrap();
    // An exponential's estimate is all the time that was seen, over the stays that ended.
    let stays = (0..40).map(|index| {
        (
            -2.0 * f64::ln(1.0 - (f64::from(index * 17 % 40) + 0.5) / 40.0),
            20.0 - f64::from(index) / 2.0,
        )
    });
    let ended = stays.clone().filter(|(stay, left)| stay < left).count();
    let mean = stays.map(|(stay, left)| stay.min(left)).sum::<f64>() / ended as f64;
    let best = &found["fits"][0];
    let dist: Dist = best["dist"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        (best["family"].as_str(), &found["unfinished"]),
        (Some("exponential"), &(40 - ended).into())
    );
    assert!((dist.mean() - mean).abs() < 1e-3 && best["p"].as_f64() > Some(0.05), "{best}");
}

#[test]
fn the_text_is_a_parameter_file_and_a_group_s_name_stays_text() {
    let rows =
        [3, 1, 4, 1, 5, 2, 6].map(|count| format!("\"<a>\n\"\"x\"\" = 1\",{count}\n")).concat();
    let table = format!("ward,visits\n{rows}few,2");
    let text = fit(&table, "--by ward").unwrap();
    let read: toml::Table = text.parse().unwrap();
    let dist: Dist = read["value"]["<a> \"x\" = 1"].clone().try_into().unwrap();
    assert!(
        dist.to_string() == "poisson(mean=3.14286)" && text.contains("value.few has no fit"),
        "{text}"
    );
    assert!(
        fit(&table, "--by ward --draw t.svg")
            .unwrap()
            .contains(">value, &lt;a&gt; \"x\" = 1</text>")
    );

    let read: toml::Table =
        fit(&admissions(), "--arrivals admitted --period 12h").unwrap().parse().unwrap();
    let rates: RateTable = read["arrivals"].clone().try_into().unwrap();
    let week = async { assert!((rates.expected_by(7.0) - 14.0).abs() < 1e-3) };
    Simulation::new().time_unit(TimeUnit::Days).run(week).unwrap();
}

#[test]
fn a_fit_that_cannot_be_made_says_why() {
    for (table, args, part) in [
        ("a,b\n1,2", "", "say which column to fit: `a`, `b`"),
        ("a\n1\nx", "", "t.csv, row 3, column 1: expected a number"),
        ("a\n1\n2", "", "at least 5 finished values"),
        ("a\n2027-01-04", "", "these are dates"),
        ("a,b\n5,4", "--from a --to b", "row 2, column `b`: expected a time that is not before"),
        ("a,b\n2027-01-04,9999-12-31", "--from a --to b", "expected a real date"),
        ("date,a\n2027-01-04,8:00\n2027-01-05,9:00", "--gaps a", "seems to give its row's day"),
        ("a,b\n46391.5,46392", "--from a --to b", "look like a spreadsheet's dates"),
        ("a\n1", "--draw t.csv", "must end in .svg"),
    ] {
        let error = fit(table, args).unwrap_err();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_new_study_has_its_own_name_and_finds_dwell() {
    let parent = tempfile::tempdir().unwrap();
    let manifest_of = |args: &[&str]| {
        dwell(parent.path(), args).unwrap();
        fs::read_to_string(parent.path().join(args[1]).join("Cargo.toml"))
            .unwrap()
            .parse::<toml::Table>()
            .unwrap()
    };
    let manifest = manifest_of(&["new", "it's new/port_2"]);
    assert_eq!(manifest["package"]["name"].as_str(), Some("port_2"));
    let path = Path::new(manifest["dependencies"]["dwell"]["path"].as_str().unwrap());
    assert!(path.is_absolute() && path.join("src/lib.rs").exists());
    for inner in ["", "src"] {
        for entry in fs::read_dir(Path::new("../../xtask/template").join(inner)).unwrap() {
            let copy =
                parent.path().join("it's new/port_2").join(inner).join(entry.unwrap().file_name());
            assert!(copy.exists(), "{} is missing", copy.display());
        }
    }
    let manifest = manifest_of(&["new", "far", "--git", "file:///my-study"]);
    assert_eq!(manifest["dependencies"]["dwell"]["git"].as_str(), Some("file:///my-study"));
}

#[test]
fn a_new_study_overwrites_nothing_and_needs_a_name_that_cargo_can_build() {
    let parent = tempfile::tempdir().unwrap();
    let refusal = |path| dwell(parent.path(), &["new", path]).unwrap_err();
    for name in ["my port", "2nd", "a\"b", "a.b", "dwell", "sim-core", "deps", "COM1", "a/.."] {
        assert!(refusal(name).contains("named after its folder"), "{name}");
    }
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);

    let (study, notes) = (parent.path().join("port"), parent.path().join("port/notes"));
    fs::create_dir(&study).unwrap();
    fs::write(&notes, "mine").unwrap();
    assert!(
        refusal("port").contains("holds `notes`") && refusal("port/notes").contains("is a file")
    );
    assert_eq!(fs::read_dir(&study).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(&notes).unwrap(), "mine");
}
