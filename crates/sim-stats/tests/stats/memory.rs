//! Memory follows the number of names, not the length of the run.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;
use sim_stats::*;
use sim_sync::*;

use crate::{expect, run, until};

fn peak(action: impl FnOnce()) -> u64 {
    // The first run on a thread also sets up what all of them share.
    run(until(0.0), async {});
    allocation_counter::measure(action).bytes_max
}

#[test]
fn a_million_customers_take_the_same_memory_as_ten_thousand() {
    let serve = |customers: f64| {
        let report = run(until(2.0 * customers), async {
            let desk = Resource::new("desk", 1);
            loop {
                desk.serve(1.0).await;
                delay(1.0).await;
            }
        });
        expect(&report, &[("desk.service.count", customers), ("desk.utilization", 0.5)]);
        expect(&report, &[("desk.wait.max", 0.0)]);
    };
    assert_eq!(peak(|| serve(1e6)), peak(|| serve(1e4)));
}

#[test]
fn random_stays_add_only_the_powers_of_two_that_they_reach() {
    let visit = |visits| {
        run(Settings::default(), async {
            let (zone, mut random) = (Zone::new("zone"), Xoshiro256PlusPlus::seed_from_u64(1));
            for _ in 0..visits {
                let _visit = zone.enter();
                delay(-(1.0 - random.random::<f64>()).ln()).await;
            }
        });
    };
    // The least of a hundred times as many is about seven powers smaller, at 512 bytes each. The
    // bound allows for chance, and for two copies of some 25 of them while the sketch grows.
    assert!(peak(|| visit(1_000_000)) < peak(|| visit(10_000)) + 16_384);
}

#[test]
fn a_running_total_of_whole_numbers_is_bounded() {
    let add = |steps| {
        run(Settings::default(), async {
            let (gauge, tally) = (Gauge::new("total"), Tally::new("totals"));
            for _ in 0..steps {
                gauge.add(1.0);
                tally.record(gauge.get());
                delay(1.0).await;
            }
        });
    };
    assert!(peak(|| add(600_000)) < 5 << 20);
}

#[test]
fn a_name_that_is_little_used_takes_little_memory() {
    let names = || {
        let report = run(until(20_000.0), async {
            for name in 0..10_000 {
                Resource::new(format!("desk {name}"), 1).serve(1.0).await;
            }
        });
        expect(&report, &[("desk 9999.service.sum", 1.0)]);
    };
    let each = peak(names) / 10_000;
    assert!(each < 4_096, "{each} bytes");
}

#[test]
fn a_run_leaves_nothing_behind() {
    let once = || drop(run(until(500.0), crate::workshop::workshop(1, true)));
    once();
    assert_eq!(allocation_counter::measure(once).bytes_current, 0);
}

#[test]
fn a_sketch_of_every_size_of_number_is_bounded() {
    let record = || {
        run(until(0.0), async {
            let tally = Tally::new("x");
            (-1_022..1_024).for_each(|power| tally.record(2_f64.powi(power)));
        });
    };
    assert!(peak(record) < 3 << 20);
}
