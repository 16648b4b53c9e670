//! A process that goes through a network by itself.

use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use sim_core::spans::{Leg, SpanEvent};
use sim_core::{Delay, Draw, ProcessId, Run, delay};

use super::{Map, Network, or_misuse};
use crate::positive;
use crate::showing::new_mover;

const KIND: &str = "Walk";

/// The future of [`Network::walk`].
#[derive(Debug)]
#[must_use = "a walk does nothing unless it is awaited"]
pub struct Walk {
    delay: Delay,
    shown: Option<Shown>,
}

/// A walker whom observers see until this is dropped.
#[derive(Debug)]
struct Shown {
    run: Run,
    mover: u64,
}

impl Network {
    /// Waits for as long as the shortest route takes at `speed`, which is drawn at once. Walkers
    /// take up no room, so capacities do not apply to them.
    ///
    #[doc = example!(
        "let site = Network::new().link(\"door\", \"desk\", 120.0);"
        "site.walk(\"door\", \"desk\", 80.0).await;"
        "assert_eq!(now(), 1.5);"
    )]
    ///
    /// # Cancel safety
    ///
    /// As for [`delay`]. The network does not keep where a walker is.
    #[track_caller]
    pub fn walk(&self, from: impl AsRef<str>, to: impl AsRef<str>, speed: impl Draw) -> Walk {
        let (from, to) = or_misuse(self.0.find_both(from.as_ref(), to.as_ref()));
        let map = Map::of(self, &Run::current());
        let distance = Some(map.distance_to(from, to)).filter(|distance| distance.is_finite());
        let distance = or_misuse(distance.ok_or_else(|| map.unreachable((from, to))));
        let speed = positive("a speed", speed.draw(), Location::caller());
        let show = |_| {
            let (run, mover) = (map.run.clone(), new_mover(&map.run));
            let (subject, mut end) = (run.process().map(ProcessId::number), run.now());
            for way in map.route(from, to).unwrap_or_default() {
                let start = end;
                end += way.length / speed;
                let leg = Leg { start, end, subject, ..map.leg(mover, way)? };
                run.show_movement(SpanEvent::Leg(leg), "", KIND);
            }
            Some(Shown { run, mover })
        };
        Walk { delay: delay(distance / speed), shown: map.first_shown.and_then(show) }
    }
}

impl Future for Walk {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        ready!(Pin::new(&mut self.delay).poll(cx));
        self.shown = None;
        Poll::Ready(())
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.run.show_movement(SpanEvent::Gone { mover: self.mover }, "", KIND);
    }
}
