//! A sender and a slower receiver, who takes either one item or all that are there.
//!
//! The model is from section 6.4.3 of Manuel D. Rossetti's KSL book, whose table is that of the
//! receiver who takes all.

use dwell::prelude::*;

async fn receiver(channel: BlockingQueue<usize>, takes_all: bool) {
    for _ in 0..15 {
        delay(1.0).await;
        let items = if takes_all { channel.recv_all() } else { channel.recv_n(1) }.await;
        println!("{}: received {items:?}", now());
        delay(5.0).await;
    }
}

async fn sender(channel: BlockingQueue<usize>) {
    for item in 1..=15 {
        delay(5.0).await;
        channel.send(item).await;
        println!("{}: sent {item}", now());
    }
}

fn main() -> Result<(), RunError> {
    for (title, takes_all) in [("Taking one item", false), ("Taking all items", true)] {
        println!("# {title}");
        let report = Simulation::new().until(100.0).run(async {
            let channel = BlockingQueue::bounded("channel", 10);
            spawn(receiver(channel.clone(), takes_all));
            spawn(sender(channel));
        })?;
        for measure in ["receivers.queue", "receivers.wait", "senders.wait", "length", "stay"] {
            let output = format!("channel.{measure}.mean");
            println!("{output:30}{:.4}", report.get(&output).expect("a queue has this output"));
        }
        println!();
    }
    Ok(())
}
