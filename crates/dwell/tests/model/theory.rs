//! Pools and shares against exact results of queueing theory.

use dwell::prelude::*;

const BATCHES: usize = 20;

fn long_run(length: f64, model: impl Future<Output = ()>) -> Report {
    let simulation = Simulation::new().warm_up(length / 20.0).until(length).batches(BATCHES);
    simulation.run(futures::FutureExt::boxed_local(model)).unwrap()
}

/// Holds an output within four standard errors of `exact`, in a run that can tell a tenth of that.
#[track_caller]
fn check_near(report: &Report, name: &str, exact: f64) {
    let means = Vec::from_iter(report.batches().iter().map(|batch| batch.get(name).unwrap()));
    let (count, mean) = (BATCHES as f64, means.iter().sum::<f64>() / BATCHES as f64);
    let error =
        (means.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt();
    assert!((mean - exact).abs() <= 4.0 * error, "{name} is {mean} ± {error}, not {exact}");
    assert!(error < 0.03 * exact, "{name} has a standard error of {error}");
}

fn exponential(name: &str, mean: f64) -> Random {
    Random::new(name, Exponential::mean(mean))
}

#[test]
fn machines_that_share_one_repairer() {
    let (machines, up, repair) = (5_usize, 10.0, 1.5);
    let report = long_run(3e4, async {
        let crew = Resource::new("crew", 1);
        let failures = Breakdowns::by_clock(exponential("up", up), exponential("repair", repair));
        Pool::numbered("machines", machines).breakdowns(failures.repaired_by(&crew));
    });
    // The chance that n are down is in proportion to (repair / up)^n × machines! / (machines − n)!.
    let weights = (0..=machines)
        .map(|n| (0..n).map(|k| (machines - k) as f64 * repair / up).product::<f64>());
    let busy = 1.0 - 1.0 / weights.sum::<f64>();
    check_near(&report, "crew.utilization", busy);
    check_near(&report, "machines.down.share", 1.0 - busy / repair * up / machines as f64);
}

/// Neuts's general bulk service rule, M/M(a,b)/1, as in Medhi's *Stochastic Models in Queueing Theory*.
#[test]
fn a_server_of_batches() {
    let (least, most, rate) = (2, 4, 2.0);
    let report = long_run(2e4, async {
        let (oven, time) =
            (Pool::numbered("oven", 1).batches(least..=most), exponential("time", 1.0));
        Arrivals::gaps("lots", Exponential::rate(rate))
            .spawn(async move || oven.serve(&time).await);
    });
    // While it is busy, q wait with a weight of r^q, where r solves r^(b+1) − (λ + 1) r + λ = 0.
    let r = (0..500).fold(0.0_f64, |r, _| (r.powi(most as i32 + 1) + rate) / (rate + 1.0));
    // While it is idle, the weight of q is what the services that end bring to 0, 1, … q.
    let idle = (0..least as i32).map(|q| (f64::from(q), (1.0 - r.powi(q + 1)) / (1.0 - r) / rate));
    let (idle, idle_queue) =
        idle.fold((0.0, 0.0), |sums, (q, weight)| (sums.0 + weight, sums.1 + q * weight));
    let total = idle + 1.0 / (1.0 - r);
    check_near(&report, "oven.idle.share", idle / total);
    check_near(&report, "oven.wait.mean", (idle_queue + r / (1.0 - r).powi(2)) / total / rate);
}

/// Kleinrock's time-dependent priorities, with two classes of equal load on one server.
#[test]
fn accumulating_priorities() {
    let (load, slow) = (0.7, 0.25);
    let report = long_run(1.5e5, async {
        let speed = move |class: Option<&str>| if class == Some("slow") { slow } else { 1.0 };
        let doctor =
            Pool::numbered("doctor", 1).rank(move |it, _| (it.since - now()) * speed(it.class()));
        for class in ["fast", "slow"] {
            let (doctor, time) = (doctor.clone(), exponential("time", 1.0));
            let arrivals = Arrivals::gaps(class, Exponential::rate(load / 2.0));
            arrivals.spawn(async move || doctor.serve(&time).class(class).await);
        }
    });
    let first_come = load / (1.0 - load);
    let of_slow = first_come / (1.0 - load / 2.0 * (1.0 - slow));
    check_near(&report, "doctor.slow.wait.mean", of_slow);
    check_near(&report, "doctor.fast.wait.mean", 2.0 * first_come - of_slow);
}

/// The mean stay is the mean work over the spare rate, whatever the shape of the work.
#[test]
fn processor_sharing_does_not_depend_on_the_shape() {
    for work in [Dist::from(Constant::new(1.0)), LogNormal::mean_sd(1.0, 1.5).into()] {
        let report = long_run(8e4, async {
            let (cpu, work) = (FairShare::new("cpu", 2.0), Random::new("work", work));
            Arrivals::gaps("jobs", Exponential::rate(1.2))
                .spawn(async move || cpu.work(&work).await);
        });
        check_near(&report, "cpu.stay.mean", 1.0 / (2.0 - 1.2));
        check_near(&report, "cpu.utilization", 0.6);
    }
}
