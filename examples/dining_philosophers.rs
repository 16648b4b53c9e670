//! Five philosophers deadlock, and the run says how; then they take both forks at once.
//!
//! The problem is Edsger Dijkstra's, as C. A. R. Hoare told it.

use dwell::prelude::*;

const NAMES: [&str; 5] = ["Arendt", "Hume", "Kant", "Laozi", "Plato"];

async fn philosopher(left: Resource, right: Resource, is_careful: bool) {
    let meals = Counter::new("meals");
    loop {
        delay(10.0).await;
        let _forks = if is_careful {
            seize_all([left.seize(), right.seize()]).await
        } else {
            let first = left.seize().await;
            delay(1.0).await;
            vec![first, right.seize().await]
        };
        delay(5.0).await;
        meals.increment();
    }
}

async fn dinner(is_careful: bool) {
    let forks = [1, 2, 3, 4, 5].map(|number| Resource::new(format!("fork {number}"), 1));
    for (seat, name) in NAMES.iter().enumerate() {
        let (left, right) = (forks[seat].clone(), forks[(seat + 1) % 5].clone());
        Spawner::new().name(name).spawn(philosopher(left, right, is_careful));
    }
}

fn main() {
    for (title, is_careful) in [("One fork after the other", false), ("Both forks at once", true)] {
        println!("# {title}");
        match Simulation::new().until(1_000.0).run(dinner(is_careful)) {
            Ok(report) => println!("{report}"),
            Err(error) => println!("{error}\n"),
        }
    }
}
