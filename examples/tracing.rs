//! The bank seen through `tracing`: first as a log in model time, then by a layer of its own.

use std::sync::{Arc, Mutex};

use dwell::core::spans::{Fields, Site};
use dwell::prelude::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Subscriber, info};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

async fn customer(clerks: &Resource, service: &Random) {
    info!("arrives to find {} waiting", clerks.waiting());
    let _clerk = clerks.seize().await;
    info!("is served");
    delay(service).await;
    info!("leaves");
}

async fn bank() {
    let clerks = Resource::new("clerks", 3);
    let service = Random::new("service", Exponential::mean(3.0));
    Arrivals::gaps("customers", Exponential::mean(1.25))
        .spawn(async move || customer(&clerks, &service).await);
}

/// The longest wait so far, and the number of the process that had it.
#[derive(Clone, Default)]
struct LongestWait(Arc<Mutex<(f64, u64)>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LongestWait {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let (Some(Site::Wait), Some(span)) = (Site::of(attributes.metadata()), context.span(id))
        {
            let mut fields = Fields::default();
            attributes.record(&mut fields);
            span.extensions_mut().insert(fields);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let fields = context.span(id).and_then(|span| span.extensions_mut().remove::<Fields>());
        let Some(mut fields) = fields else { return };
        values.record(&mut fields);
        // A wait that ends in the ordinary way has no outcome.
        if let Fields {
            start: Some(start),
            end: Some(end),
            process: Some(who),
            outcome: None,
            ..
        } = fields
        {
            let mut longest = self.0.lock().expect("nothing panics with the lock");
            if end - start > longest.0 {
                *longest = (end - start, who);
            }
        }
    }
}

fn main() -> Result<(), RunError> {
    let log = tracing_subscriber::fmt().with_timer(ModelTime).with_target(false).finish();
    tracing::subscriber::with_default(log, || Simulation::new().until(6.0).run(bank()))?;

    let layer = LongestWait::default();
    let subscriber = tracing_subscriber::registry().with(layer.clone());
    let report = Simulation::new().until(1_000.0).observe(subscriber).run(bank())?;
    let (wait, process) = *layer.0.lock().expect("nothing panics with the lock");
    let reported = report.get("clerks.wait.max").expect("someone was served");
    println!("\nlongest wait by the layer:  {wait:.6} for process {process}");
    println!("longest wait in the report: {reported:.6}");
    Ok(())
}
