//! Models with no published figures, against what theory says of them.

use crate::outputs::Outputs;

/// Each output of `queueing_theory`, worked out apart from the example.
fn exact_values() -> [(&'static str, f64); 11] {
    // M/M/1/5 at load 1.25: state n weighs 1.25ⁿ.
    let weights = [0, 1, 2, 3, 4, 5].map(|present| 1.25_f64.powi(present));
    let total: f64 = weights.iter().sum();
    let waiting: f64 = (1..=4).map(|ahead| ahead as f64 * weights[ahead + 1] / total).sum();
    let lost = weights[5] / total;
    // Erlang A with 2.5 arrivals, two servers and half a departure for each who waits: the weight
    // of k waiting is 3.125 × 5ᵏ × 4! / (k + 4)!, which sums through the series of e⁵.
    let tail = |from: i32| {
        (from..60).map(|n| (1..=n).map(|k| 5.0 / f64::from(k)).product::<f64>()).sum::<f64>()
    };
    let scale = 3.125 * 24.0 / 625.0;
    let queue = scale * (5.0 * tail(3) - 4.0 * tail(4)) / (3.5 + scale * tail(4));
    [
        ("mmc.wait.mean", 4.0 / 9.0),
        ("mmc.utilization", 2.0 / 3.0),
        ("mm1k.wait.mean", waiting / (1.0 - lost)),
        ("mm1k.lost", lost),
        ("erlang_a.queue.mean", queue),
        ("erlang_a.lost", queue * 0.5 / 2.5),
        ("mg1.wait.mean", 43.0 / 45.0),
        ("classes.high.wait.mean", 1.0),
        ("classes.low.wait.mean", 10.0 / 3.0),
        ("jackson.length.mean", 4.4),
        ("jackson.stay.mean", 8.8),
    ]
}

#[test]
fn six_queues_agree_with_their_exact_values() {
    let outputs = study!("queueing_theory");
    for (name, exact) in exact_values() {
        let printed = outputs.mean(&format!("{name} (exact)"));
        assert!((printed / exact - 1.0).abs() < 1e-12, "{name} is {exact}, not {printed}");
        outputs.assert_near(name, exact, 0.0);
    }
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn intervals_cover_the_truth_95_times_in_100() {
    const STUDIES: u32 = 1000;
    let mut covered = exact_values().map(|_| 0);
    for seed in 1..=STUDIES {
        let outputs = study!("queueing_theory", "--seed", &seed.to_string());
        for (count, (name, exact)) in covered.iter_mut().zip(exact_values()) {
            let (mean, half_width) = outputs.get(name);
            *count += u32::from((mean - exact).abs() <= half_width);
        }
    }
    let shares = covered.map(|count| f64::from(count) / f64::from(STUDIES));
    exact_values().iter().zip(shares).for_each(|((name, _), share)| println!("{name:24}{share}"));
    // Three and a half standard errors of a binomial share.
    let allowed = 3.5 * (0.95 * 0.05 / f64::from(STUDIES)).sqrt();
    assert!(shares.iter().all(|share| (share - 0.95).abs() <= allowed));
}

/// Checks that the sum of some outputs is the number of a renewal process's arrivals, whose gaps
/// are uniform from `shortest` to `longest`, over 30 replications of `time`.
#[track_caller]
fn assert_arrivals(found: f64, time: f64, shortest: f64, longest: f64) {
    let (mean, variance) = ((shortest + longest) / 2.0, (longest - shortest).powi(2) / 12.0);
    let expected = time / mean + (variance / (mean * mean) - 1.0) / 2.0;
    let error = (time * variance / mean.powi(3) / 30.0).sqrt();
    assert!((found - expected).abs() <= 4.0 * error, "{found} arrivals, not {expected}");
}

fn total(outputs: &Outputs, names: &[&str]) -> f64 {
    names.iter().map(|name| outputs.mean(name)).sum()
}

#[test]
fn the_ferry_carries_everyone_in_loads_of_four_at_most() {
    let outputs = study!("ferryman");
    for (side, longest_gap) in [("left", 15.0), ("right", 12.0)] {
        let of = |output: &str| outputs.mean(&format!("{side}{output}"));
        assert_eq!(of("_load.sum"), of(".stay.count"));
        assert_eq!(of("_load.max"), 4.0);
        assert!(of(".takers.wait.max") <= 10.0 + 1e-9);
        assert_arrivals(of(".stay.count") + of(".unfinished"), 10_000.0, 0.0, longest_gap);
    }
    // With no time to stop, it leaves the left bank every 10 minutes, from 0 to 10,000.
    assert_eq!(study!("ferryman", "--set", "longest_stop=0").mean("left_load.count"), 1001.0);
}

#[test]
fn every_customer_of_the_bank_is_served_balks_reneges_or_still_waits() {
    let outputs = study!("bank_renege");
    let fates = ["clerks.wait.count", "clerks.balked", "clerks.abandoned", "clerks.unfinished"];
    assert_arrivals(total(&outputs, &fates), 50_000.0, 5.0, 15.0);
    assert_eq!(outputs.mean("clerks.queue.max"), 5.0);
    assert!(outputs.mean("clerks.wait.max") <= 50.0 && outputs.mean("clerks.abandoned") > 0.0);

    // With Markov times and no limit on the line, it is Erlang A, in which the number present is
    // Poisson if patience is as long as service.
    let markov = [
        "gap=exponential(mean=10)",
        "service=exponential(mean=30)",
        "patience=exponential(mean=30)",
    ];
    let outputs = study!(
        "bank_renege",
        "--set",
        markov[0],
        "--set",
        markov[1],
        "--set",
        markov[2],
        "--set",
        "balk_at=1000",
        "--warm-up",
        "500"
    );
    // E max(N − 3, 0) for N of mean 3 is (3 + 2 × 3 + 4.5) e⁻³.
    outputs.assert_near("clerks.queue.mean", 13.5 * (-3.0_f64).exp(), 0.0);
}

#[test]
fn the_emergency_room_does_all_its_work_and_sees_the_gravest_first() {
    let outputs = study!("emergency_room");
    // 148 patients a day need 32.25 minutes of a doctor each, however often they are interrupted.
    outputs.assert_near("doctors.busy.mean", 148.0 * 32.25 / 1440.0, 0.0);
    assert!((outputs.mean("doctors.capacity.mean") - 4.0).abs() < 1e-9);
    let [critical, urgent, minor] = ["critical", "urgent", "minor"]
        .map(|class| outputs.mean(&format!("doctors.{class}.wait.mean")));
    assert!(critical < urgent && urgent < minor);
    // Only the end of a shift stops a grave case, and two doctors go home in a day.
    let handed_over =
        total(&outputs, &["doctors.critical.preemptions", "doctors.urgent.preemptions"]);
    assert!(handed_over <= 2.0 * 28.0 && outputs.mean("doctors.minor.preemptions") > handed_over);

    // With a doctor for everyone, only a critical case's own treatment can take four hours often.
    let staffed = ["night_doctors=50", "day_doctors=50", "evening_doctors=50", "nurses=50"];
    let outputs = study!(
        "emergency_room",
        "--set",
        staffed[0],
        "--set",
        staffed[1],
        "--set",
        staffed[2],
        "--set",
        staffed[3]
    );
    // For them z = (ln(240/90) + ln(1.25)/2) / √ln(1.25) = 2.3125; for urgent ones it is near 3.7.
    outputs.assert_near("visits.within_target", 1.0 - 0.05 * 0.010_375 - 0.35 * 0.000_1, 0.000_02);
}

#[test]
fn the_job_shop_does_the_same_work_under_any_rule() {
    let times = ["first_come", "shortest", "earliest_due"].map(|rule| {
        let outputs = study!("job_shop", "--set", &format!("rule={rule}"));
        // A job every 20 minutes, with each centre's mean work per job and machine.
        for (centre, work) in [("saw", 8.4), ("lathe", 15.6), ("mill", 16.0), ("grinder", 16.0)] {
            outputs.assert_near(&format!("{centre}.working.share"), work / 20.0, 0.0);
        }
        (outputs.get("saw.wait.mean"), outputs.mean("jobs.stay.mean"))
    });
    // The saw sees Poisson arrivals, so first come, first served is M/G/1: a half of the jobs take
    // Erlang-2 times of mean 12, and 0.3 of mean 8.
    let exact = (0.5 * 144.0 + 0.3 * 64.0) * 1.5 / 20.0 / (2.0 * (1.0 - 0.42));
    let (wait, half_width) = times[0].0;
    assert!((wait - exact).abs() <= 1.8 * half_width, "{wait} is not {exact}");
    assert!(times[1].1 < times[0].1, "the shortest first shortens the mean time in the shop");
}
