//! The cases of pools and shares, and of the resources that they are compared with.

use anyhow::Result;
use dwell::prelude::*;

use super::Bench;

/// Keeps `size` units busy, with half as many requests again in line.
macro_rules! busy_units {
    ($name:ident, $make:path) => {
        pub(super) async fn $name(bench: Bench, is_served: bool) -> Result<()> {
            let units = $make("units", bench.size);
            let time = Random::new("times", Exponential::mean(bench.size as f64 / 10.0));
            Bench { size: bench.size * 3 / 2, ..bench.clone() }.crowd(async move |_| {
                if is_served {
                    units.serve(&time).await;
                } else {
                    let _unit = units.seize().await;
                    delay(&time).await;
                }
            });
            bench.time(async || ()).await
        }
    };
}

busy_units!(resource_units, Resource::new);
busy_units!(numbered, Pool::numbered);

/// Every other request matches a member that comes free.
pub(super) async fn matching(bench: Bench) -> Result<()> {
    let pool = Pool::new("pool", 0..2);
    bench.crowd(async move |number| pool.serve(1.0).matching(move |&it| it == number % 2).await);
    bench.time(async || ()).await
}

pub(super) async fn ranking(bench: Bench) -> Result<()> {
    let own = bench.clone();
    let pool = Pool::numbered("pool", 1).rank(move |request, _| {
        own.count(1);
        request.since - now()
    });
    for _ in 0..bench.size {
        let pool = pool.clone();
        spawn(async move {
            loop {
                pool.serve(1.0).await;
            }
        });
    }
    bench.time(async || ()).await
}

pub(super) async fn setups(bench: Bench) -> Result<()> {
    let pool = Pool::numbered("pool", 1).setups(|_, _| 0.5);
    bench.crowd(async move |number| pool.serve(0.5).family(["a", "b"][number % 2]).await);
    bench.time(async || ()).await
}

pub(super) async fn batches(bench: Bench) -> Result<()> {
    let pool = Pool::numbered("pool", 1).batches(2..=4);
    bench.crowd(async move |number| pool.serve(1.0).family(["a", "b"][number % 2]).await);
    bench.time(async || ()).await
}

/// Each of `size` members fails about once in ten services.
pub(super) async fn failing_members(bench: Bench) -> Result<()> {
    let time = |name, scale| Random::new(name, Exponential::mean(scale * bench.size as f64));
    let failures = Breakdowns::by_clock(time("up", 1.0), time("repair", 0.1));
    let (pool, work) = (Pool::numbered("pool", bench.size).breakdowns(failures), time("work", 0.1));
    bench.crowd(async move |_| pool.serve(&work).await);
    bench.time(async || ()).await
}

pub(super) async fn fair_share(bench: Bench) -> Result<()> {
    let (cpu, work) = (FairShare::new("cpu", 10.0), Random::new("work", Exponential::mean(1.0)));
    bench.crowd(async move |_| cpu.work(&work).await);
    bench.time(async || ()).await
}

/// Four links lead into one.
pub(super) async fn shared_links(bench: Bench) -> Result<()> {
    let links = [5.0, 5.0, 5.0, 1.0, 10.0].map(|rate| FairShare::new("link", rate));
    let work = Random::new("work", Exponential::mean(1.0));
    bench.crowd(async move |number| share_all([&links[number % 4], &links[4]], &work).await);
    bench.time(async || ()).await
}
