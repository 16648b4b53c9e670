//! What a browser makes of `report.html`.

mod chromium;
mod layout;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use chromium::Tab;

const END: (&str, u8, &str) = ("End", 35, "");
const HOME: (&str, u8, &str) = ("Home", 36, "");
const DOWN: (&str, u8, &str) = ("ArrowDown", 40, "");
const ENTER: (&str, u8, &str) = ("Enter", 13, "\r");

struct Study {
    tab: Tab,
    json: Value,
    bytes: u64,
    _folder: TempDir,
}

/// Runs `factory` with these flags, and opens its report.
fn study(flags: &[&str]) -> Study {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_factory"));
    let ran =
        command.args(flags).args(["--format=json", "--out"]).arg(folder.path()).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let page = folder.path().join("report.html");
    let (json, bytes) =
        (serde_json::from_slice(&ran.stdout).unwrap(), page.metadata().unwrap().len());
    Study { tab: Tab::open(&page), json, bytes, _folder: folder }
}

fn usual() -> Study {
    study(&["--sweep=gap=1,1.2,1.5", "--minimize=factory.stay.mean", "--replications=12"])
}

/// Shows every view and panel, waits for their charts, and checks that nothing went wrong.
fn assert_sound(tab: &mut Tab) {
    tab.value("all('.view').forEach(it => it.hidden = false); all('details').forEach(it => it.open = true); drawAll()");
    tab.wait_for("all('[data-chart]').every(it => it.querySelector('svg'))");
    assert_eq!(tab.value("all('svg').some(it => /NaN|undefined/.test(it.outerHTML))"), false);
    assert_eq!(tab.faults(), [""; 0]);
}

/// Checks that `mean ± half-width` is `estimate` × `scale`, to the last digit that is shown.
fn assert_shows(text: &str, estimate: &Value, scale: f64) {
    let text = &text.replace(',', "");
    let Some((mean, half_width)) = text.split_once(" ± ") else {
        // It never varied.
        let gap = text.parse::<f64>().unwrap() - estimate["mean"].as_f64().unwrap() * scale;
        return assert!(
            gap.abs() < 1e-3 && estimate["half_width"] == 0.0,
            "{text} is not {estimate}"
        );
    };
    for (shown, exact) in [(mean, &estimate["mean"]), (half_width, &estimate["half_width"])] {
        let step = match shown.split_once('.') {
            Some((_, decimals)) => 0.1_f64.powi(decimals.len() as i32),
            // A half-width has two digits, and any zeros after those are not digits of it.
            None => 10_f64.powi(half_width.len().saturating_sub(2) as i32),
        };
        let gap = shown.parse::<f64>().unwrap() - exact.as_f64().unwrap() * scale;
        assert!(gap.abs() <= 0.5001 * step, "{text} is not {estimate} × {scale}");
    }
}

#[test]
fn the_page_has_its_sections_and_neither_errors_nor_requests() {
    let tab = &mut usual().tab;
    let sections = [
        "The answer",
        "Scenarios compared",
        "Where the time goes",
        "Resources and queues",
        "The flow",
        "Whether to trust it",
        "How to repeat it",
    ];
    assert_eq!(tab.value("all('h2').map(it => it.textContent)"), json!(sections));
    let kinds = ["sweep", "level", "histogram", "flow", "precision", "warm-up"];
    let drawn = "[...new Set(all('[data-chart]:not(:empty)').map(it => it.dataset.chart))]";
    assert_eq!(tab.value(drawn), json!(kinds));
    assert_sound(tab);
    assert!(tab.call("Page.printToPDF", json!({}))["data"].is_string());
}

#[test]
fn an_error_and_a_request_would_be_noticed() {
    let folder = TempDir::new().unwrap();
    let page = folder.path().join("page.html");
    fs::write(&page, "<script>performance.mark('drawn')</script>").unwrap();
    let mut tab = Tab::open(&page);
    tab.value("console.error('wrong'); window.picture = new Image(); picture.src = 'none.png'");
    while tab.value("picture.complete") != true {}
    let faults = tab.faults().concat();
    assert!(
        faults.contains("consoleAPICalled") && faults.contains("requestWillBeSent"),
        "{faults}"
    );
}

#[test]
fn the_numbers_are_those_of_the_json() {
    let Study { mut tab, json, .. } = usual();
    let numbers = tab.value("all('.number').map(it => ({ ...it.dataset, text: it.textContent }))");
    let numbers = numbers.as_array().unwrap();
    assert!(numbers.len() > 50);
    for number in numbers {
        let [scenario, output, scale, text] =
            ["scenario", "output", "scale", "text"].map(|key| number[key].as_str().unwrap());
        let estimate = &json["scenarios"][scenario.parse::<usize>().unwrap()]["outputs"][output];
        assert_shows(text, estimate, scale.parse().unwrap());
    }
    let changes = tab.value("all('#scenarios .view:not([hidden]) small').map(it => it.textContent.split(' minutes')[0])");
    for (row, scenario) in [1, 2].into_iter().enumerate() {
        let difference = &json["scenarios"][scenario]["differences"]["factory.stay.mean"];
        assert_shows(changes[row].as_str().unwrap(), difference, 1.0);
    }
}

#[test]
fn the_keyboard_moves_the_replay() {
    let Study { mut tab, json, .. } = study(&["--replications=1", "--warm-up=0", "--until=200"]);
    let (clock, waiting) =
        ("all('.player output')[0].value", "all('.resource .present').map(it => it.textContent)");
    assert_eq!(tab.value(clock), "day 1 (Mon) 00:00:00");
    assert_eq!(tab.value(waiting), json!(["0 waiting"; 3].to_vec()));

    // Whoever waits at the end of the replay is who the study counts as unfinished.
    tab.press(".player input", END);
    let outputs = &json["scenarios"][0]["outputs"];
    let left =
        [1, 2, 3].map(|at| outputs[format!("press {at}.unfinished")]["mean"].as_f64().unwrap());
    assert!(left.iter().sum::<f64>() > 0.0);
    assert_eq!(tab.value(clock), "day 1 (Mon) 03:20:00");
    assert_eq!(tab.value(waiting), json!(left.map(|count| format!("{count} waiting"))));
    // Each bar is as long as its queue, on one scale.
    let bars = tab.value("all('.resource .queue').map(it => it.width.baseVal.value)");
    let bars: [f64; 3] = serde_json::from_value(bars).unwrap();
    let each = bars.iter().sum::<f64>() / left.iter().sum::<f64>();
    assert!(
        bars.iter().zip(left).all(|(bar, count)| (bar - each * count).abs() < 0.01),
        "{bars:?}"
    );

    tab.press(".player input", HOME);
    tab.press(".player select", DOWN);
    assert_eq!(tab.value("all('.player select')[0].selectedIndex"), 2);
    tab.press(".player button", ENTER);
    tab.wait_for("all('.player input')[0].value > 0 && all('.token').length > 0");
    tab.press(".player button", ENTER);
    assert_eq!(tab.value("all('.player button')[0].textContent"), "Play");
    assert_sound(&mut tab);
}

#[test]
fn the_keyboard_picks_a_scenario_for_every_section() {
    let tab = &mut usual().tab;
    tab.press(".pinned select", DOWN);
    tab.wait_for("all('#places .view')[1].querySelector('svg') !== null");
    let shown = "all('.whose b').filter(it => it.checkVisibility()).map(it => it.textContent)";
    assert_eq!(tab.value(shown), json!(["gap=1.5"; 4].to_vec()));
}

#[test]
fn a_name_stays_text_everywhere() {
    let names = "--sweep=name=</script><b>,<u onclick='x'>&amp;";
    let tab =
        &mut study(&[names, "--sweep=gap=1,2", "--minimize=factory.stay.mean", "--replications=3"])
            .tab;
    assert_sound(tab);
    assert_eq!(tab.value("[all('script').length, all('u, b b, svg b').length]"), json!([7, 0]));
    let places = [
        ".verdict",
        ".outputs",
        "#scenarios .row",
        "[data-chart=sweep]",
        ".pinned select",
        ".place",
        ".node",
        "pre",
        "dl",
    ];
    for place in places {
        let is_shown =
            format!("all({place:?}).some(it => it.textContent.includes('</script><b>'))");
        assert_eq!(tab.value(&is_shown), true, "{place}");
    }
}

#[test]
fn large_studies_stay_under_five_megabytes() {
    let goal = "--minimize=factory.stay.mean";
    let long_name = format!("--set=name={}", "'".repeat(500));
    let studies: [(_, &[&str]); 4] = [
        (
            "1,000 scenarios",
            &["--sweep=gap=1..=1.99:0.01", "--sweep=machines=1..=10", "--until=150", goal],
        ),
        ("200 resources", &["--set=stations=200", "--sweep=gap=1..=2:0.25", "--until=300", goal]),
        ("long runs", &["--sweep=gap=1,1.1", "--until=200000", goal]),
        ("long names", &["--set=stations=300", "--sweep=gap=1,2", "--until=300", &long_name, goal]),
    ];
    for (name, flags) in studies {
        let Study { mut tab, bytes, .. } = study(&[flags, &["--replications=3"]].concat());
        let marks = "['first-contentful-paint', 'drawn'].map(it => Math.round(performance.getEntriesByName(it)[0]?.startTime))";
        let times = tab.value(marks);
        let metrics = tab.call("Performance.getMetrics", json!({}));
        let mut metrics = metrics["metrics"].as_array().unwrap().iter();
        let work = &metrics.find(|it| it["name"] == "TaskDuration").unwrap()["value"];
        let (text, charts) = (&times[0], &times[1]);
        println!("{name}: {bytes} bytes, text at {text} ms, charts at {charts} ms, CPU {work} s");
        assert!(bytes < 5_000_000, "{name}");
        assert_eq!(tab.faults(), [""; 0]);
    }
}
