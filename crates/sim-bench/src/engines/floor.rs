//! `channel` as a bare event loop: what the model costs with no framework at all.

use std::collections::VecDeque;

use super::Engine;
use super::kit::Kit;
use crate::workload::{CHANNEL, Model, SERVICE};

pub(super) const ENGINE: Engine = Engine {
    name: "floor",
    peer: false,
    only: Some(Model::Channel { stats: false }),
    run: |model, meter| {
        channel(Kit::new(model, meter));
        Ok(())
    },
};

fn channel(kit: &Kit) {
    // The arrival times of those present, the one in service first.
    let mut present = VecDeque::new();
    let mut arrival = kit.exp(CHANNEL.gap());
    let mut departure = f64::INFINITY;
    kit.drive(|until| {
        while arrival <= until || departure <= until {
            if arrival < departure {
                if present.is_empty() {
                    departure = arrival + kit.exp(SERVICE);
                }
                present.push_back(arrival);
                arrival += kit.exp(CHANNEL.gap());
            } else {
                kit.meter.record(departure - present.pop_front().expect("someone is in service"));
                departure += if present.is_empty() { f64::INFINITY } else { kit.exp(SERVICE) };
            }
        }
    });
}
