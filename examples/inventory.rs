//! A search for the cheapest (r, Q) policy that meets 95% of demands from stock.
//!
//! Whenever the stock on hand and on order, less the backlog, falls to `r`, `q` more are ordered.
//! The problem is from section 11.2.5 of Manuel D. Rossetti's KSL book. Its optimum is r = 3 and
//! q = 4, which costs 4.617 a month and meets 96.05% of demands. Time is in months.

use std::cell::Cell;
use std::process::ExitCode;
use std::rc::Rc;

use dwell::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Params {
    r: u32,
    q: u32,
    /// Demands in a month.
    demand: f64,
    lead_time: f64,
}

async fn warehouse(Params { r, q, demand, lead_time }: Params) {
    let on_hand = Gauge::new("on_hand");
    // A backlog makes it negative.
    let net_stock = Rc::new(Cell::new(0.0_f64));
    let (orders, filled) = (Counter::new("orders"), Tally::new("filled"));
    let gaps = Random::new("demands", Exponential::mean(1.0 / demand));
    let add = move |units: f64| {
        net_stock.set(net_stock.get() + units);
        on_hand.set(net_stock.get().max(0.0));
        net_stock.get()
    };
    let mut position = 0;
    loop {
        while position <= r {
            position += q;
            orders.increment();
            let add = add.clone();
            schedule(lead_time, move || _ = add(q.into()));
        }
        delay(&gaps).await;
        position -= 1;
        filled.record(f64::from(add(-1.0) >= 0.0));
    }
}

fn main() -> ExitCode {
    Study::new(warehouse, Params { r: 10, q: 10, demand: 3.6, lead_time: 0.5 })
        .simulation(|_| Simulation::new().warm_up(50.0).until(2_050.0))
        .output("order_rate", |it| Some(it.get("orders")? / (it.end_time() - it.start_time())))
        .minimize("on_hand.mean + order_rate")
        .require("filled.mean >= 95%")
        .search("r", "1..=100")
        .search("q", "1..=100")
        .budget(2_000)
        .lead(["on_hand.mean", "order_rate"])
        .main()
}
