//! The examples of pools and shares, against theory and the balance of their work.

use theory::Station;

#[test]
fn the_call_centre_is_erlang_a_if_anyone_can_take_any_call() {
    let outputs = study!(
        "call_centre",
        "--set",
        "bilingual=11",
        "--set",
        "rest=0",
        "--set",
        "gap=exponential(mean = 0.4)"
    );
    let station = Station { patience: 3.0, ..Station::new(0.4, 4.0, 11) };
    let queue = station.average(|present| present.saturating_sub(11) as f64);
    outputs.assert_near("agents.queue.mean", queue, 0.0);
    outputs.assert_near("agents.abandoned", queue / 3.0 * 48.0 * 60.0, 0.0);
}

#[test]
fn the_call_centres_agents_take_every_break_and_too_few_speak_french() {
    let outputs = study!("call_centre");
    // Each break is whole, so only those across the run's two edges can move the share.
    assert!((outputs.mean("agents.break.share") - 10.0 / 120.0).abs() < 10.0 / (48.0 * 60.0));
    assert!(
        outputs.mean("agents.french.within_target") < outputs.mean("agents.english.within_target")
    );
}

#[test]
fn the_data_centres_processors_do_not_depend_on_the_shape_of_their_work() {
    let outputs = study!("data_centre");
    // Each server gets a Poisson stream of 7.5 a second, and has as many present as M/M/2 has.
    let present = Station::new(1.0 / 7.5, 0.2, 2).average(|present| present as f64);
    outputs.assert_near("cpu.stay.mean", present / 7.5, 0.0);
    for (name, load) in [("cpu", 6.0 / 8.0), ("link", 120.0 / 400.0), ("uplink", 120.0 / 200.0)] {
        outputs.assert_near(&format!("{name}.utilization"), load, 0.0);
    }
}

#[test]
fn the_fabs_tools_do_the_work_that_its_files_describe() {
    for rule in ["critical_ratio=false", "critical_ratio=true"] {
        let outputs = study!("fab", "--set", rule, "--set", "days=100");
        let (logic, memory) = (1.0 / 90.0 + 1.0 / 720.0, 1.0 / 120.0);
        // A tenth of the logic lots do two steps again. The last 1% or so are still in the fab.
        let shares = [
            ("etcher.working", (logic * 52.0 + memory * 42.0) / 2.0),
            ("etcher.down.failure", 3.0 / 60.0),
            ("scanner.working", (logic * (1.1 * 40.0 + 30.0) + memory * 35.0) / 3.0),
            ("microscope.working", logic * (1.1 * 21.0 + 0.5 * 17.0)),
            ("implanter.working", (logic * 32.0 + memory * 38.0) / 2.0),
            ("implanter.down.maintenance", (logic + memory) / 40.0 * 120.0 / 2.0),
            ("furnace.down.maintenance", 6.0 / 120.0),
        ];
        for (state, share) in shares {
            outputs.assert_near(&format!("{state}.share"), share, 0.01 * share);
        }
        assert!(outputs.mean("implanter.setup.share") > 0.0);
        assert!(outputs.mean("days.hot_logic.mean") < outputs.mean("days.logic.mean"));
    }
}
