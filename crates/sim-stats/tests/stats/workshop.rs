//! A random model that uses every kind of span and event.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;
use sim_stats::*;
use sim_sync::*;

/// With `peeks`, it also reads its own statistics as it goes.
pub(crate) async fn workshop(seed: u64, peeks: bool) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (lathes, shop) = (Resource::new("lathes", 3).target(1.0), Zone::new("shop").target(4.0));
    let (parts, light) = (BlockingQueue::bounded("parts", 2), State::new("light", 0));
    let (sizes, oil, jobs) = (Tally::new("sizes"), Gauge::new("oil"), Counter::new("jobs"));
    let (packer, bell) = (parts.clone(), Resource::new("bell", 1));
    spawn(async move { bell.serve(1.0).units(2).await });
    spawn(async move {
        loop {
            packer.recv().await;
            delay(1.3).await;
        }
    });
    let mut down = None;
    for job in 0.. {
        delay(random.random_range(0.0..2.0)).await;
        let (work, kind) = (random.random_range(0.0..4.0), random.random_range(0..5));
        jobs.increment();
        sizes.record(work - 1.0);
        oil.add(work - 2.0);
        light.set(kind);
        match job % 100 {
            20 => down = Some(lathes.take_down()),
            23 => drop(down.take()),
            40 => lathes.monitor(Measure::Wait).disable(),
            45 => lathes.monitor(Measure::Wait).enable(),
            _ => {}
        }
        if peeks {
            assert_eq!((lathes.stats().time, oil.stats().time), (now(), now()));
        }
        let (lathes, parts, visit) = (lathes.clone(), parts.clone(), shop.enter());
        spawn(async move {
            match kind {
                0 => lathes.serve(work).class("rush").priority(-1).await,
                1 => lathes.serve(work).preemptible(Preempt::Resume).await,
                2 => _ = timeout(2.0, lathes.serve(work)).await,
                3 => _ = lathes.serve(work).class("shy").balk_at(1).await,
                _ => {
                    let claim = lathes.seize().units(2).await;
                    delay(work / 2.0).await;
                    claim.release(1);
                    delay(work / 2.0).await;
                }
            }
            match timeout(1.0, parts.send(())).await {
                Ok(()) => drop(visit),
                Err(Elapsed) => visit.abandon(),
            }
        });
    }
}
