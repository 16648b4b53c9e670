//! The bank against Erlang C.

use theory::Station;

use crate::row;

#[test]
fn the_bank_agrees_with_erlang_c() {
    let output = example!("bank");
    // With 2.4 erlangs on three clerks, C = 11.52 / 17.8 must wait, for Exp(mean 5) each.
    let waits: f64 = 11.52 / 17.8;
    let quantile = |share: f64| 5.0 * (waits / (1.0 - share)).ln();

    // Four standard errors of a run of this length, as shares of the exact values.
    let station = Station::new(1.25, 3.0, 3);
    let error = |level: fn(usize) -> f64| {
        4.0 * (station.variance(level) / 4_995_000.0).sqrt() / station.average(level)
    };
    let of_busy = error(|present| present.min(3) as f64);
    let of_queue = error(|present| present.saturating_sub(3) as f64);
    // A quantile has the sketch's 1%, and rests on fewer waits than the mean does.
    let of_quantile = 0.01 + 2.0 * of_queue;

    for (name, exact, error) in [
        ("clerks.utilization", 0.8, of_busy),
        ("clerks.queue.mean", 4.0 * waits, of_queue),
        ("clerks.wait.mean", 5.0 * waits, of_queue),
        ("clerks.wait.p50", quantile(0.5), of_quantile),
        ("clerks.wait.p90", quantile(0.9), of_quantile),
        ("clerks.wait.p95", quantile(0.95), of_quantile),
        ("clerks.wait.p99", quantile(0.99), of_quantile),
    ] {
        let [simulated, printed] = row(&output, name)[..] else { panic!("{output}") };
        let rounding = 0.0005;
        assert!((printed - exact).abs() <= rounding, "{name}: Erlang C is {exact}, not {printed}");
        assert!((simulated - exact).abs() <= error * exact + rounding, "{name}: {simulated}");
    }
}
