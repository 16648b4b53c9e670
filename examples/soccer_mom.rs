//! A mother and her daughter wait for each other, in four ways.
//!
//! The mother drives to the game and runs errands while her daughter plays. Whoever is done first
//! waits for the other. The model is from section 6.4.5 of Manuel D. Rossetti's KSL book.

use dwell::prelude::*;

fn say(what: &str) {
    println!("{}: {what}", now());
}

async fn spend(duration: f64, doing: &str, done: &str) {
    say(doing);
    delay(duration).await;
    say(done);
}

/// A place where one of them waits until the other wakes her.
#[derive(Clone)]
enum Spot {
    Suspension(Suspension),
    HoldQueue(HoldQueue),
    Signal(Signal),
}

impl Spot {
    async fn wait(&self) {
        match self {
            Self::Suspension(spot) => spot.suspend().await,
            Self::HoldQueue(spot) => spot.hold().await,
            Self::Signal(spot) => spot.wait().await,
        }
    }

    /// Says whether `other` was waiting.
    fn wake(&self, other: ProcessId) -> bool {
        match self {
            Self::Suspension(spot) => spot.try_resume(),
            Self::HoldQueue(spot) => spot.resume(other),
            Self::Signal(spot) => spot.signal(0) == 1,
        }
    }
}

/// With these three, each has to check whether the other is waiting already.
async fn with_spots(errands: f64, spot: fn(&str) -> Spot) {
    let spots = ["exiting", "playing", "shopping", "loading"].map(spot);
    let [exiting, playing, shopping, loading] = spots.clone();
    let mother = current_process();
    let daughter = async move {
        let [exiting, playing, shopping, loading] = spots;
        spend(2.0, "daughter gets out", "daughter is out").await;
        exiting.wake(mother);
        spend(60.0, "daughter plays", "daughter has played").await;
        if !playing.wake(mother) {
            shopping.wait().await;
        }
        spend(2.0, "daughter loads", "daughter has loaded").await;
        loading.wake(mother);
    };

    spend(30.0, "mother drives to the game", "mother is at the game").await;
    let daughter = spawn(daughter).id();
    exiting.wait().await;
    spend(errands, "mother runs errands", "mother is back").await;
    if !shopping.wake(daughter) {
        playing.wait().await;
    }
    loading.wait().await;
    spend(30.0, "mother drives home", "mother is home").await;
}

/// A blockage remembers that it was cleared, so it does not matter who comes first.
async fn with_blockages(errands: f64) {
    let gates = ["exiting", "shopping", "loading"].map(Blockage::new);
    let [exiting, shopping, loading] = gates.clone();
    let daughter = async move {
        let [exiting, shopping, loading] = gates;
        let blocking = exiting.start();
        spend(2.0, "daughter gets out", "daughter is out").await;
        drop(blocking);
        spend(60.0, "daughter plays", "daughter has played").await;
        shopping.wait().await;
        let _blocking = loading.start();
        spend(2.0, "daughter loads", "daughter has loaded").await;
    };

    spend(30.0, "mother drives to the game", "mother is at the game").await;
    spawn(daughter);
    exiting.wait().await;
    let blocking = shopping.start();
    spend(errands, "mother runs errands", "mother is back").await;
    drop(blocking);
    loading.wait().await;
    spend(30.0, "mother drives home", "mother is home").await;
}

fn show(title: &str, errands: f64, day: impl Future<Output = ()>) -> Result<(), RunError> {
    println!("# {title}, with errands of {errands}");
    Simulation::new().run(day).map(|_| println!())
}

fn main() -> Result<(), RunError> {
    for errands in [45.0, 75.0] {
        let suspension = |name: &str| Spot::Suspension(Suspension::new(name));
        show("Suspension", errands, with_spots(errands, suspension))?;
        show("HoldQueue", errands, with_spots(errands, |it| Spot::HoldQueue(HoldQueue::new(it))))?;
        show("Signal", errands, with_spots(errands, |it| Spot::Signal(Signal::new(it))))?;
        show("Blockage", errands, with_blockages(errands))?;
    }
    Ok(())
}
