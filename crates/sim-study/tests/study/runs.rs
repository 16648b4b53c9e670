//! How the runs are shared out, and that no result depends on it.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sim_analysis::{Job, Reader, Samples};
use sim_core::delay;
use sim_stats::Counter;
use sim_study::{Results, Simulation, Study};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::support::*;

/// Makes different things in a different order in each replication.
async fn fickle(params: Shop) {
    let r = replication();
    (0..r % 4).for_each(|k| Counter::new(format!("c{}", (r + k) % 5)).increment());
    shop(params).await;
}

fn fickle_study() -> Study<Shop> {
    Study::new(fickle, Shop { clerks: 1, service: 1.2 })
        .simulation(|_| Simulation::new().until(100.0))
        .replications(40)
        .sweep("clerks", "1,2")
        .minimize("clerks.wait.mean")
}

#[test]
fn results_are_the_same_on_any_number_of_threads() {
    let json = |threads| serde_json::to_string(&fickle_study().threads(threads).run().unwrap());
    let alone = json(1).unwrap();
    for threads in [2, 7] {
        assert_eq!(json(threads).unwrap(), alone);
    }
}

#[test]
fn results_are_the_same_in_whatever_order_runs_come() {
    let study = fickle_study();
    let expected = study.run().unwrap();
    let design = expected.design();
    let (mut samples, mut reader) = (Samples::new(design.clone()), Reader::default());
    let jobs = samples.missing(&samples.wanted().unwrap());
    // Backwards, and some of them twice.
    for &job in jobs.iter().rev().chain(&jobs[..5]) {
        let report = study.replay(&design.scenarios[job.scenario].name, job.replication).unwrap();
        let replication = reader.read(design, job, &report, |_, _| Ok::<_, ()>(())).unwrap();
        samples.add(job, replication).unwrap();
    }
    assert!(samples.has(Job { scenario: 1, replication: 40 }));
    let found = Results::new(samples.finish().unwrap(), None);
    assert_eq!(serde_json::to_string(&found).unwrap(), serde_json::to_string(&expected).unwrap());
    assert_eq!(found.at(1).profiles(), expected.at(1).profiles());
}

#[test]
fn a_replication_is_the_single_run_of_that_number() {
    let results = queue(0.5, 10.0, 100.0).seed(7).replications(3).run().unwrap();
    let simulation = Simulation::new().seed(7).replication(3).warm_up(10.0).until(100.0);
    let report = simulation.run(shop(Shop { clerks: 1, service: 0.5 })).unwrap();
    assert!(report.outputs().count() > 40);
    for (name, value) in report.outputs() {
        assert_eq!(results.at(0).values(&name).last(), Some(Some(value)), "{name}");
    }
}

#[test]
fn the_model_need_not_be_send() {
    let model = async |()| {
        let time = Rc::new(2.0);
        delay(1.0).await;
        delay(*time).await;
    };
    let results = Study::new(model, ()).output("end", |it| Some(it.end_time())).run().unwrap();
    assert_eq!(results.get("end").unwrap().mean, 3.0);
}

#[test]
fn the_workers_report_to_the_callers_subscriber() {
    struct Count(Arc<AtomicUsize>);

    impl<S: tracing::Subscriber> Layer<S> for Count {
        fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
            self.0.fetch_add((event.metadata().target() == "model").into(), Ordering::Relaxed);
        }
    }

    let count = Arc::new(AtomicUsize::new(0));
    let subscriber = tracing_subscriber::registry().with(Count(count.clone()));
    let study = Study::new(async |()| tracing::info!(target: "model", "here"), ()).threads(3);
    tracing::subscriber::with_default(subscriber, || study.run()).unwrap();
    assert_eq!(count.load(Ordering::Relaxed), 30);
}
