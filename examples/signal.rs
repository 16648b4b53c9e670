//! Ten processes wait for a signal, which wakes the first five.
//!
//! The model is from section 6.4.2 of Manuel D. Rossetti's KSL book.

use dwell::prelude::*;

async fn entity(number: usize, signal: Signal) {
    signal.wait().await;
    println!("{}: entity {number} is signalled", now());
    delay(5.0).await;
    println!("{}: entity {number} ends", now());
}

fn main() -> Result<(), RunError> {
    let report = Simulation::new().until(50.0).run(async {
        let signal = Signal::new("signal");
        for number in 1..=10 {
            spawn(entity(number, signal.clone()));
        }
        schedule(3.0, move || {
            let woken = signal.signal(0..=4);
            println!("{}: an event signals {woken}, and {} wait on", now(), signal.len());
        });
    })?;
    println!("\n{report}");
    Ok(())
}
