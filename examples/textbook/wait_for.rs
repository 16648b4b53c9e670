//! A process starts another and waits for its value.
//!
//! The model and its random streams are from section 6.4.4 of Manuel D. Rossetti's KSL book.
//!
//! It numbers its streams only to draw the book's own random numbers. In a model of your own, write
//! `Random::new(name, distribution)`, which gets a stream from its name.

use dwell::prelude::*;

/// Returns how long the job took.
async fn child(worker: Resource) -> f64 {
    let started = now();
    println!("{started}: the child starts");
    let job = Random::on(Stream::mrg32k3a(2), Exponential::mean(3.0));
    worker.serve(&job).await;
    println!("{}: the child ends", now());
    now() - started
}

async fn parent() -> Result<(), Aborted> {
    let gap = Random::on(Stream::mrg32k3a(1), Exponential::mean(6.0));
    delay(&gap).await;
    println!("{}: the parent starts", now());
    let took = start(child(Resource::new("worker", 1))).await?;
    println!("{}: the parent resumes, after {took:.3}", now());
    Ok(())
}

fn main() -> Result<(), RunError> {
    println!("\n{}", Simulation::new().run(parent())?);
    Ok(())
}
