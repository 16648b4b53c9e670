//! The examples that print what happens, against the order and times of their sources.

use crate::row;

/// The lines of the form `TIME: TEXT`.
fn events(output: &str) -> Vec<(f64, &str)> {
    let lines = output.lines().filter_map(|line| line.split_once(": "));
    lines.filter_map(|(time, text)| Some((time.parse().ok()?, text))).collect()
}

/// The part of the output under the heading `# title`.
#[track_caller]
fn section<'a>(output: &'a str, title: &str) -> &'a str {
    let mut sections = output.split("# ");
    sections.find_map(|section| section.strip_prefix(title)).expect("there is such a heading")
}

#[test]
fn held_customers_go_on_in_order() {
    let expected = [
        (0.0, "customer 1 is held"),
        (1.0, "customer 2 is held"),
        (5.0, "an event resumes 2"),
        (5.0, "customer 1 is resumed"),
        (5.0, "customer 2 is resumed"),
        (15.0, "customer 1 has spent 10"),
        (15.0, "customer 2 has spent 10"),
        (35.0, "customer 1 has spent 20"),
        (35.0, "customer 2 has spent 20"),
    ];
    assert_eq!(events(&example!("hold_queue")), expected);
}

#[test]
fn a_signal_wakes_the_first_five_after_its_own_work() {
    let mut expected = vec![(3.0, "an event signals 5, and 5 wait on".to_owned())];
    expected.extend((1..=5).map(|number| (3.0, format!("entity {number} is signalled"))));
    expected.extend((1..=5).map(|number| (8.0, format!("entity {number} ends"))));
    let expected: Vec<_> = expected.iter().map(|(time, text)| (*time, text.as_str())).collect();
    assert_eq!(events(&example!("signal")), expected);
}

#[test]
fn sender_and_receiver_give_both_tables() {
    let output = example!("blocking_queue");
    for (title, figures) in [
        ("Taking one item", [0.04, 0.2667, 0.0, 1.05, 7.0]),
        ("Taking all items", [0.21, 0.3077, 0.0, 0.33, 2.2]),
    ] {
        let output = section(&output, title);
        let first = [(5.0, "sent 1"), (5.0, "received [1]"), (10.0, "sent 2")];
        assert_eq!(events(output)[..3], first);
        let measures = ["receivers.queue", "receivers.wait", "senders.wait", "length", "stay"];
        let found = measures.map(|measure| row(output, &format!("channel.{measure}.mean"))[0]);
        assert_eq!(found, figures, "{title}");
    }
}

#[test]
fn a_parent_resumes_when_its_child_ends() {
    let (start, end) = (0.814_994_779_524_799_2, 5.091_121_672_376_351);
    let expected = [
        (start, "the parent starts"),
        (start, "the child starts"),
        (end, "the child ends"),
        (end, "the parent resumes, after 4.276"),
    ];
    let output = example!("wait_for");
    assert_eq!(events(&output).len(), expected.len());
    for (found, (time, text)) in events(&output).into_iter().zip(expected) {
        assert_eq!(found.1, text);
        assert!((found.0 / time - 1.0).abs() <= 1e-14, "{text} at {}, not {time}", found.0);
    }
}

#[test]
fn mother_and_daughter_meet_whoever_is_first() {
    let start = [
        (0.0, "mother drives to the game"),
        (30.0, "mother is at the game"),
        (30.0, "daughter gets out"),
        (32.0, "daughter is out"),
        (32.0, "daughter plays"),
        (32.0, "mother runs errands"),
    ];
    let end = |together: f64| {
        [
            (together, "daughter loads"),
            (together + 2.0, "daughter has loaded"),
            (together + 2.0, "mother drives home"),
            (together + 32.0, "mother is home"),
        ]
    };
    let (back, played) = ("mother is back", "daughter has played");
    let short = [&start[..], &[(77.0, back), (92.0, played)], &end(92.0)].concat();
    let long = [&start[..], &[(92.0, played), (107.0, back)], &end(107.0)].concat();

    let output = example!("soccer_mom");
    for way in ["Suspension", "HoldQueue", "Signal", "Blockage"] {
        assert_eq!(events(section(&output, &format!("{way}, with errands of 45"))), short, "{way}");
        assert_eq!(events(section(&output, &format!("{way}, with errands of 75"))), long, "{way}");
    }
}

#[test]
fn a_custom_primitive_queues_and_times_out() {
    // Calls come every 1.5 and give up after 8. The ambulances are back at 12 and 13.5.
    let expected = [
        (0.0, "call 1 gets Alpha"),
        (1.5, "call 2 gets Bravo"),
        (11.0, "call 3 goes to another station"),
        (12.0, "call 4 gets Alpha"),
        (13.5, "call 5 gets Bravo"),
    ];
    assert_eq!(events(&example!("custom_primitive")), expected);
}

#[test]
fn a_custom_primitive_reports_its_own_measure() {
    // One ambulance is idle until 1.5, and one from 24 until the run ends at 25.5. At 12 and 13.5
    // an ambulance goes straight to a waiting call.
    let share: f64 = (1.5 + 1.5) / 25.5;
    let shown = row(&example!("custom_primitive"), "ambulances.idle");
    let (mean, sd) = (shown[0], shown[1]);
    assert!((mean - share).abs() <= 5e-5, "{mean} is not {share}");
    assert!((sd - (share * (1.0 - share)).sqrt()).abs() <= 5e-5, "{sd}");
}

#[test]
fn the_philosophers_deadlock_is_explained() {
    let output = example!("dining_philosophers");
    let stuck = section(&output, "One fork after the other");
    assert!(stuck.contains("at time 11: deadlock"), "{stuck}");
    let names = ["Arendt #1", "Hume #2", "Kant #3", "Laozi #4", "Plato #5"];
    for (seat, name) in names.iter().enumerate() {
        let next = (seat + 1) % 5;
        let wait = format!("{name} waits for Resource `fork {}` since 11 (", next + 1);
        let line = stuck.lines().find(|line| line.contains(&wait)).expect(stuck);
        assert!(line.contains("dining_philosophers.rs:"), "{line}");
        assert!(line.ends_with(&format!("held by {}", names[next])), "{line}");
    }
    let careful = section(&output, "Both forks at once");
    assert!(careful.contains("meals") && !careful.contains("deadlock"), "{careful}");
}
