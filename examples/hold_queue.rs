//! Two customers are held until an event resumes them.
//!
//! The model is from section 6.4.1 of Manuel D. Rossetti's KSL book.

use dwell::prelude::*;

async fn customer(number: usize, hold: HoldQueue) {
    println!("{}: customer {number} is held", now());
    hold.hold().await;
    println!("{}: customer {number} is resumed", now());
    for duration in [10.0, 20.0] {
        delay(duration).await;
        println!("{}: customer {number} has spent {duration}", now());
    }
}

fn main() -> Result<(), RunError> {
    let report = Simulation::new().until(50.0).run(async {
        let hold = HoldQueue::new("hold");
        spawn(customer(1, hold.clone()));
        Spawner::new().after(1.0).spawn(customer(2, hold.clone()));
        schedule(5.0, move || println!("{}: an event resumes {}", now(), hold.resume_all()));
    })?;
    println!("\n{report}");
    Ok(())
}
