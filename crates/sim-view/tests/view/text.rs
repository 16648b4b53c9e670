use sim_core::{Settings, Spawner};
use sim_stats::Zone;
use sim_view::Trace;

use crate::support::{SEIZE_LINE, lines, shop, until};

fn without_sources(lines: Vec<String>) -> Vec<String> {
    lines.iter().map(|line| line.split(" crates/").next().unwrap().to_owned()).collect()
}

#[test]
fn a_process_is_followed_from_start_to_finish() {
    let lines = lines(|out| Trace::text(out).process("customer #2"), until(20.0), shop());
    assert!(lines[1].ends_with(&format!("tests/view/support.rs:{SEIZE_LINE}")), "{}", lines[1]);
    let expected = [
        "1.0000 customer #2 starts",
        "1.0000 customer #2 waits for clerk (1 waiting)",
        "5.0000 customer #2 seizes clerk after 4",
        "5.0000 customer #2 delays until 10.0000",
        "10.0000 customer #2 releases clerk after 5",
        "10.0000 customer #2 finishes",
        "20.0000 the run ends",
    ];
    assert_eq!(without_sources(lines), expected);
}

#[test]
fn time_and_primitive_narrow_a_trace_together() {
    let trace = |out| Trace::text(out).primitive("clerk").during(2.0..5.0);
    let expected = [
        "2.0000 customer #3 waits for clerk (2 waiting)",
        "4.0000 customer #3 gives up on clerk after 2",
    ];
    assert_eq!(without_sources(lines(trace, until(20.0), shop())), expected);
}

#[test]
fn a_process_is_chosen_by_name_or_by_number() {
    let starts = |name| {
        let lines = lines(|out| Trace::text(out).process(name), until(20.0), shop());
        lines.iter().filter(|line| line.contains("starts")).count()
    };
    assert_eq!(["customer", "2", "#2", "customer#2"].map(starts), [3, 1, 1, 1]);
}

#[test]
fn what_the_end_finds_open_is_shown() {
    let lines = without_sources(lines(Trace::text, until(3.5), shop()));
    assert!(lines.contains(&"3.5000 customer #1 still holds clerk after 3.500".to_owned()));
    assert!(lines.contains(&"3.5000 customer #2 still waits for clerk after 2.500".to_owned()));
}

#[test]
fn a_name_cannot_move_the_cursor() {
    let lines = lines(Trace::text, Settings::default(), async {
        Spawner::new().name("a\nb").spawn(async { drop(Zone::new("\x1b[2J").enter()) });
    });
    assert!(lines.iter().any(|it| it.contains(r"a\nb #1 enters \u{1b}[2J")), "{lines:?}");
}
