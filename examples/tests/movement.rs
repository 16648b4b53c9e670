//! The examples of movement, against the tables of Manuel D. Rossetti's KSL book and the balance of
//! their work.

use dwell::movement::Network;
use dwell::prelude::*;

/// Section 8.2.3, where the speeds share the second server's stream.
#[test]
fn two_stations_with_walking_give_the_books_table() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct NoParams {}

    async fn model(_: NoParams) {
        let site = Network::new().link("in", "a", 60.0).link("a", "b", 30.0).link("b", "out", 60.0);
        let (a, b, system) = (Resource::new("a", 1), Resource::new("b", 1), Zone::new("system"));
        let shared = Stream::mrg32k3a(3);
        let a_time = Random::on(Stream::mrg32k3a(2), Exponential::mean(0.7));
        let b_time = Random::on(shared.clone(), Exponential::mean(0.9));
        let speed = Random::on(shared, Triangular::new(88.0, 176.0, 264.0));
        Arrivals::gaps("parts", Exponential::mean(1.0)).on(Stream::mrg32k3a(1)).spawn(
            async move || {
                let _visit = system.enter();
                site.walk("in", "a", &speed).await;
                a.serve(&a_time).await;
                site.walk("a", "b", &speed).await;
                b.serve(&b_time).await;
                site.walk("b", "out", &speed).await;
            },
        );
    }
    let study =
        Study::new(model, NoParams {}).simulation(|_| Simulation::new().warm_up(5e3).until(20e3));
    let results = study.replications(30).run().unwrap();
    for (name, printed) in [
        ("a.busy.mean", "0.6982 ± 0.0023"),
        ("a.wait.mean", "1.6001 ± 0.0356"),
        ("a.wait.count", "14981.8667 ± 40.6211"),
        ("b.busy.mean", "0.8984 ± 0.0037"),
        ("b.wait.mean", "7.6378 ± 0.4190"),
        ("b.wait.count", "14979.4667 ± 41.3926"),
        ("system.length.mean", "11.7191 ± 0.4414"),
        ("system.stay.mean", "11.7288 ± 0.4250"),
    ] {
        let found = results.scenarios().next().unwrap().get(name).unwrap();
        assert_eq!(
            format!("{:.4} ± {:.4}", found.mean, found.half_width.unwrap()),
            printed,
            "{name}"
        );
    }
}

#[test]
fn porters_give_the_books_table() {
    study!("porters").assert_prints(
        "diagnosis.busy.mean     1.500 ± 0.011
         diagnosis.wait.mean     38.512 ± 2.167
         diagnosis.wait.count    12498.4 ± 75.757
         test1.busy.mean         0.857 ± 0.007
         test1.wait.mean         57.414 ± 4.459
         test1.wait.count        14038.7 ± 112.996
         test2.busy.mean         0.776 ± 0.008
         test2.wait.mean         42.121 ± 3.445
         test2.wait.count        9377.7 ± 97.686
         test3.busy.mean         0.862 ± 0.005
         test3.wait.mean         51.666 ± 3.030
         test3.wait.count        12491.0 ± 74.153
         repair.busy.mean        2.605 ± 0.014
         repair.wait.mean        25.864 ± 1.559
         repair.wait.count       12485.3 ± 73.123
         porters.0.loaded.share  0.147
         porters.0.empty.share   0.076
         porters.0.trips   23121.6 ± 165.847
         porters.1.loaded.share  0.104
         porters.1.empty.share   0.054
         porters.1.trips   16375.3 ± 133.580
         porters.2.loaded.share  0.057
         porters.2.empty.share   0.029
         porters.2.trips   8905.1 ± 137.667
         porters.wait.mean       0.005
         system.length.mean      17.692 ± 0.363
         system.stay.mean        353.457 ± 5.965
         system.within_target    0.811 ± 0.015",
    );
}

/// With plain delays the book has 16.662. Getting off three times adds 0.1, and the waits to board
/// a little more. Its belt that does not accumulate loses part of a step at each boarding: 17.064.
#[test]
fn work_beside_the_belt_loses_no_progress() {
    for kind in ["accumulating=true", "accumulating=false"] {
        let stay = study!("belt", "--set", kind).mean("system.stay.mean");
        assert!((16.66..=16.78).contains(&stay), "{kind}: {stay}");
    }
}

/// The book's belt ends a step in progress with the next part in place, so a station loses half a step
/// between parts. Here it loses the time of a part's length, which is the same for half the length.
#[test]
fn work_on_an_accumulating_belt_agrees_with_the_book_at_the_same_time_between_parts() {
    let outputs = study!("belt", "--set", "work_on_belt=true", "--set", "item_length=0.5");
    outputs.assert_near("system.stay.mean", 18.401, 0.0);
    outputs.assert_prints(
        "a.busy.mean  0.698 ± 0.002
         b.busy.mean  0.901 ± 0.004
         a.wait.max   0.000
         b.wait.max   0.000",
    );
}

/// The belt is full, so a part passes in each max(A, B) + 1/30 minutes.
#[test]
fn work_on_a_belt_that_does_not_accumulate_overloads_it() {
    let outputs = study!(
        "belt",
        "--set",
        "work_on_belt=true",
        "--set",
        "accumulating=false",
        "--replications",
        "10"
    );
    let cycle = 0.7 + 0.9 - 1.0 / (1.0 / 0.7 + 1.0 / 0.9) + 1.0 / 30.0;
    outputs.assert_near("b.wait.count", 15_000.0 / cycle, 0.0);
    outputs.assert_near("belt.stopped.mean", 1.0 - 1.0 / 30.0 / cycle, 0.0);
    outputs.assert_near("system.stay.mean", 2530.917, 40.085);
    outputs.assert_near("belt.boarding_at_entrance.wait.mean", 2359.658, 40.409);
    outputs.assert_near("a.busy.mean", 0.564, 0.002);
    outputs.assert_near("b.busy.mean", 0.728, 0.001);
}

#[test]
fn the_warehouses_vehicles_do_the_work_that_its_layout_needs() {
    let outputs = study!("warehouse", "--replications", "10");
    // A tote comes every 40 seconds, and goes 24 or 36 metres. The whole round is 72 either way.
    let share = |seconds: f64| seconds / 40.0 / 4.0;
    outputs.assert_near("system.stay.count", 86_400.0 / 40.0, 0.0);
    outputs.assert_near("vehicles.loaded.share", share(30.0 / 1.5), 0.0);
    outputs.assert_near("vehicles.loading.share", share(4.0), 0.0);
    outputs.assert_near("vehicles.unloading.share", share(20.0), 0.0);
    outputs.assert_near("vehicles.distance", 86_400.0 / 40.0 * 72.0, 0.0);
    assert!(outputs.mean("vehicles.blocked.share") > 0.0);
    assert!(outputs.mean("main.boarding_at_merge.wait.max") > 0.0);
}
