//! Networks, fleets and conveyors.

mod conveyors;
mod fleets;
mod naive_belt;
mod networks;
mod paths;
mod transfers;

use std::sync::{Arc, Mutex};

use dwell::core::spans::{Fields, Leg, Site, SpanEvent};
use dwell::prelude::*;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// What a run shows of its movement.
#[derive(Default)]
struct Shown {
    /// By number.
    places: Vec<(String, Option<(f64, f64)>)>,
    links: Vec<(u64, u64, f64)>,
    legs: Vec<Leg>,
    gone: Vec<(u64, f64)>,
}

struct Follower(Arc<Mutex<Shown>>);

impl<S: Subscriber> Layer<S> for Follower {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let fields = Fields::read(|visitor| event.record(visitor));
        let message = fields.decode(Site::of(event.metadata())).unwrap();
        let mut shown = self.0.lock().unwrap();
        match message.event {
            SpanEvent::Place { place, position, .. } => {
                assert_eq!(place as usize, shown.places.len());
                shown.places.push((message.name.unwrap().to_owned(), position));
            }
            SpanEvent::Link { from, to, length } => shown.links.push((from, to, length)),
            SpanEvent::Leg(leg) => shown.legs.push(leg),
            SpanEvent::Gone { mover } => shown.gone.push((mover, message.time)),
            _ => {}
        }
    }
}

fn follow(simulation: Simulation, model: impl Future<Output = ()>) -> (Report, Shown) {
    let shown = Arc::<Mutex<Shown>>::default();
    let observer = tracing_subscriber::registry().with(Follower(shown.clone()));
    let report = simulation.observe(observer).run(futures::FutureExt::boxed_local(model)).unwrap();
    let shown = std::mem::take(&mut *shown.lock().unwrap());
    (report, shown)
}

impl Shown {
    /// The leg that a mover is on at `time`, and how far along its line.
    fn at(&self, mover: u64, time: f64) -> Option<(Leg, f64)> {
        let leg = *self.legs.iter().rfind(|leg| leg.mover == mover && leg.start <= time)?;
        let done = if time >= leg.end { 1.0 } else { (time - leg.start) / (leg.end - leg.start) };
        Some((leg, leg.from_share + done * (leg.to_share - leg.from_share)))
    }
}

/// One of `0..count`.
fn below(dice: &Stream, count: usize) -> usize {
    (dice.uniform() * count as f64) as usize
}
