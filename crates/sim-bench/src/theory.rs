//! The steady state of a station, and how far a finite run strays from it.
//!
//! The number present in an M/M/1, Erlang C or Erlang A queue is a birth-and-death process, so one
//! calculation serves all three.

use std::iter::successors;

use crate::workload::{SERVICE, Station};

/// States this much less likely than the empty one are left out.
const NEGLIGIBLE: f64 = 1e-14;

/// The long-run time average of some level.
#[derive(Clone, Copy)]
pub(crate) struct Average {
    pub(crate) mean: f64,
    /// The asymptotic variance: an average over a time `t` has at most this variance over `t`.
    pub(crate) variance: f64,
}

pub(crate) struct SteadyState {
    station: Station,
    /// By the number present.
    probabilities: Vec<f64>,
}

impl SteadyState {
    /// `patience` is the mean time after which a waiting customer leaves, and may be infinite.
    pub(crate) fn new(station: Station, patience: f64) -> Self {
        assert!(station.load < 1.0 || patience.is_finite(), "the line grows without end");
        let departure_rate = |present: usize| {
            let busy = present.min(station.servers);
            busy as f64 / SERVICE + (present - busy) as f64 / patience
        };
        let weights = successors(Some((0, 1.0)), |&(present, weight)| {
            Some((present + 1, weight * station.arrival_rate() / departure_rate(present + 1)))
        });
        let weights: Vec<f64> = weights.map(|(_, w)| w).take_while(|&w| w > NEGLIGIBLE).collect();
        let total: f64 = weights.iter().sum();
        Self { station, probabilities: weights.iter().map(|weight| weight / total).collect() }
    }

    /// The number waiting or in service.
    pub(crate) fn present(&self) -> Average {
        self.average(|present| present as f64)
    }

    /// The number waiting.
    pub(crate) fn waiting(&self) -> Average {
        self.average(|present| present.saturating_sub(self.station.servers) as f64)
    }

    /// The variance is 2 Σ s(n)² / (λ p(n)), where s(n) sums (level − mean) × p above state n.
    fn average(&self, level: impl Fn(usize) -> f64) -> Average {
        let states = self.probabilities.iter().enumerate();
        let mean: f64 = states.clone().map(|(n, p)| level(n) * p).sum();
        let (mut above, mut variance) = (0.0, 0.0);
        for (n, p) in states.rev() {
            variance += 2.0 * above * above / (self.station.arrival_rate() * p);
            above += (level(n) - mean) * p;
        }
        Average { mean, variance }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patient(servers: usize, load: f64) -> SteadyState {
        SteadyState::new(Station { servers, load }, f64::INFINITY)
    }

    #[track_caller]
    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-8, "{found} is not {expected}");
    }

    #[test]
    fn one_server_has_the_closed_forms() {
        let queue = patient(1, 0.9);
        assert_close(queue.present().mean, 9.0); // ρ / (1 − ρ)
        assert_close(queue.waiting().mean, 8.1); // ρ² / (1 − ρ)
        assert_close(queue.present().variance, 34_200.0); // 2ρ (1 + ρ) / (1 − ρ)⁴
    }

    #[test]
    fn several_servers_follow_erlang_c() {
        // Two servers: C = 2ρ² / (1 + ρ) and L = 2ρ / (1 − ρ²).
        let two = patient(2, 0.5);
        assert_close(two.average(|present| f64::from(present >= 2)).mean, 1.0 / 3.0);
        assert_close(two.present().mean, 4.0 / 3.0);
        // Three servers and 2 erlangs: C = 4/9 and Lq = C ρ / (1 − ρ).
        assert_close(patient(3, 2.0 / 3.0).waiting().mean, 8.0 / 9.0);
        // Four servers and 3.6 erlangs: C = 69.984 / 88.84.
        assert_close(patient(4, 0.9).waiting().mean, 9.0 * 69.984 / 88.84);
    }

    #[test]
    fn patience_as_long_as_service_gives_the_infinite_server_queue() {
        // The number present is Poisson, with the autocovariance 4.4 exp(−t).
        let present = SteadyState::new(Station { servers: 4, load: 1.1 }, SERVICE).present();
        assert_close(present.mean, 4.4);
        assert_close(present.variance, 8.8);
    }

    #[test]
    fn impatience_follows_erlang_a() {
        // With λ = μ = 1 and θ = 1/2, state n > 0 weighs 2ⁿ / (n + 1)!, so all weigh (e² − 1) / 2.
        // Those who leave unserved, θ Lq, are the arrivals less the served: λ − μ (1 − p₀).
        let queue = SteadyState::new(Station { servers: 1, load: 1.0 }, 2.0);
        assert_close(queue.waiting().mean / 2.0, 2.0 / 2f64.exp_m1());
    }
}
