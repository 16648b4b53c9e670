//! Exact results of queueing theory, which the examples print beside their own.

/// States this much less likely than the empty one are left out.
const NEGLIGIBLE: f64 = 1e-16;

/// Identical servers behind one first-come, first-served line, with Poisson arrivals and
/// exponential times.
///
/// The number present is a birth-and-death process, so one calculation serves M/M/c (Erlang C),
/// M/M/c/K and Erlang A.
#[derive(Clone, Copy, Debug)]
pub struct Station {
    /// The mean time between arrivals.
    pub gap: f64,
    /// The mean time of a service.
    pub service: f64,
    /// The number of servers.
    pub servers: usize,
    /// The most who can be present. An arrival that finds so many is lost.
    pub room: usize,
    /// The mean time after which a waiting customer leaves.
    pub patience: f64,
}

impl Station {
    /// A station with unlimited room and patience.
    pub const fn new(gap: f64, service: f64, servers: usize) -> Self {
        Self { gap, service, servers, room: usize::MAX, patience: f64::INFINITY }
    }

    /// The long-run probability of each number present.
    ///
    /// # Panics
    ///
    /// If the line grows without end.
    pub fn probabilities(self) -> Vec<f64> {
        let is_limited = self.room < usize::MAX || self.patience.is_finite();
        assert!(is_limited || self.spare_rate() > 0.0, "the line grows without end");
        let departure_rate = |present: usize| {
            let busy = present.min(self.servers);
            busy as f64 / self.service + (present - busy) as f64 / self.patience
        };
        let weights = (1..=self.room).scan(1.0, |weight, present| {
            *weight /= self.gap * departure_rate(present);
            (*weight > NEGLIGIBLE).then_some(*weight)
        });
        let weights: Vec<f64> = [1.0].into_iter().chain(weights).collect();
        let total: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / total).collect()
    }

    /// The time average of a level that depends on the number present.
    pub fn average(self, level: impl Fn(usize) -> f64) -> f64 {
        self.probabilities().iter().enumerate().map(|(present, p)| level(present) * p).sum()
    }

    /// The asymptotic variance of that average: over a time `t`, it varies by this over `t`.
    ///
    /// It is 2 Σ s(n)² / (λ p(n)), where s(n) sums (level − mean) × p over the states above n.
    pub fn variance(self, level: impl Fn(usize) -> f64) -> f64 {
        let (mean, mut above, mut variance) = (self.average(&level), 0.0, 0.0);
        for (present, p) in self.probabilities().into_iter().enumerate().rev() {
            variance += 2.0 * above * above * self.gap / p;
            above += (level(present) - mean) * p;
        }
        variance
    }

    /// The mean number waiting.
    pub fn queue(self) -> f64 {
        self.average(|present| present.saturating_sub(self.servers) as f64)
    }

    /// The share of the servers' time that is busy.
    pub fn utilization(self) -> f64 {
        self.average(|present| present.min(self.servers) as f64) / self.servers as f64
    }

    /// The share of arrivals that find no room.
    pub fn lost(self) -> f64 {
        self.average(|present| f64::from(present == self.room))
    }

    /// The mean time in line of all who join it, by Little's law.
    pub fn wait(self) -> f64 {
        self.queue() * self.gap / (1.0 - self.lost())
    }

    /// A quantile of the wait, with unlimited room and patience: those who wait at all do so for
    /// an exponential time.
    pub fn wait_quantile(self, share: f64) -> f64 {
        let waits = self.average(|present| f64::from(present >= self.servers));
        ((waits / (1.0 - share)).ln() / self.spare_rate()).max(0.0)
    }

    /// How much faster all servers together work than customers arrive.
    fn spare_rate(self) -> f64 {
        self.servers as f64 / self.service - 1.0 / self.gap
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(found: f64, expected: f64) {
        assert!((found / expected - 1.0).abs() < 1e-8, "{found} is not {expected}");
    }

    fn present(count: usize) -> f64 {
        count as f64
    }

    #[test]
    fn one_server_has_the_closed_forms() {
        let station = Station::new(1.0, 0.9, 1);
        assert_close(station.average(present), 9.0); // ρ / (1 − ρ)
        assert_close(station.queue(), 8.1); // ρ² / (1 − ρ)
        assert_close(station.variance(present), 34_200.0 * 0.9); // 2ρ (1 + ρ) / (μ (1 − ρ)⁴)
    }

    #[test]
    fn several_servers_follow_erlang_c() {
        // Two servers: L = 2ρ / (1 − ρ²).
        assert_close(Station::new(1.0, 1.0, 2).average(present), 4.0 / 3.0);
        // Four servers and 3.6 erlangs: C = 69.984 / 88.84, and Lq = C ρ / (1 − ρ).
        assert_close(Station::new(1.0, 3.6, 4).queue(), 9.0 * 69.984 / 88.84);
    }

    #[test]
    fn patience_as_long_as_service_gives_the_infinite_server_queue() {
        // The number present is Poisson, with the autocovariance 4.4 exp(−t).
        let station = Station { patience: 1.0, ..Station::new(1.0 / 4.4, 1.0, 4) };
        assert_close(station.average(present), 4.4);
        assert_close(station.variance(present), 8.8);
    }
}
