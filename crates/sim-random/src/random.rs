//! A distribution joined to a stream.

use std::any::Any;
use std::fmt;
use std::rc::Rc;

use sim_core::Draw;

use crate::distributions::Scaled;
use crate::{Distribution, Stream};

/// A random variable: a distribution, and the stream that it draws from.
///
/// Clones share the stream. A `&Random` can stand wherever a duration can.
///
/// ```
/// # use sim_core::delay;
/// # use sim_random::*;
/// # async fn model() {
/// let service = Random::new("service", Triangular::new(8.0, 12.0, 15.0));
/// let is_urgent = Random::new("urgency", Bernoulli::new(0.12));
/// if !is_urgent.draw() {
///     delay(&service).await;
/// }
/// # }
/// ```
pub struct Random<T = f64> {
    stream: Stream,
    source: Rc<Source<T>>,
}

enum Source<T> {
    Scaled(Scaled),
    Other(Box<dyn Distribution<Value = T>>),
}

impl<T: 'static> Random<T> {
    /// Draws `distribution` from the run's stream of this name.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, distribution: impl Distribution<Value = T>) -> Self {
        Self::on(Stream::named(name), distribution)
    }

    /// Draws `distribution` from `stream`.
    pub fn on(stream: Stream, distribution: impl Distribution<Value = T>) -> Self {
        let source = match distribution.inlined() {
            Some(scaled) => Source::Scaled(scaled),
            None => Source::Other(Box::new(distribution)),
        };
        Self { stream, source: Rc::new(source) }
    }

    /// The value at the stream's next uniform.
    #[inline]
    #[track_caller]
    pub fn draw(&self) -> T {
        let (stream, source) = (&self.stream, &*self.source);
        stream.check();
        match source {
            Source::Scaled(scaled) => {
                // The compiler knows `T`, and removes the cast.
                let value: &mut dyn Any = &mut Some(scaled.draw(stream));
                value.downcast_mut().and_then(Option::take).expect("a scaled variate is an f64")
            }
            Source::Other(distribution) => {
                // Such a draw costs far more than the jump to it.
                std::hint::cold_path();
                distribution.draw_from(stream)
            }
        }
    }
}

impl Draw for Random {
    #[inline]
    #[track_caller]
    fn draw(&self) -> f64 {
        Random::draw(self)
    }
}

impl<T> Clone for Random<T> {
    fn clone(&self) -> Self {
        Self { stream: self.stream.clone(), source: Rc::clone(&self.source) }
    }
}

impl<T> fmt::Debug for Random<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Random").finish_non_exhaustive()
    }
}
