//! Distributions from the `rand` ecosystem.

use std::marker::PhantomData;

use super::Distribution;
use crate::Stream;

/// Any distribution of `rand`, `rand_distr` or `statrs`, for a [`Random`](crate::Random).
///
/// Such a distribution takes as many uniforms as it likes, so give it a stream of its own. Its
/// values may change with its crate's version and with the platform.
///
/// ```
/// # use sim_random::*;
/// # async fn model() {
/// let zipf = rand_distr::Zipf::new(1000.0, 1.1).unwrap();
/// let page: Random = Random::new("page", FromRand::new(zipf));
/// # }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FromRand<D, T>(D, PhantomData<fn() -> T>);

impl<D: rand::distr::Distribution<T>, T> FromRand<D, T> {
    /// Wraps `distribution`.
    pub fn new(distribution: D) -> Self {
        Self(distribution, PhantomData)
    }
}

impl<D: rand::distr::Distribution<T> + 'static, T: 'static> Distribution for FromRand<D, T> {
    type Value = T;

    fn draw_from(&self, stream: &Stream) -> T {
        self.0.sample(&mut stream.clone())
    }
}
