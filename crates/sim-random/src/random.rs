//! A distribution joined to a stream.

use std::any::TypeId;
use std::fmt;
use std::rc::Rc;

use sim_core::Draw;

use crate::distributions::{Shortcut, cast};
use crate::kernel::Standard;
use crate::stream::Summed;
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
    // Kept apart from `source`, since sharing its pointer slows each draw by a nanosecond.
    stream: Stream,
    source: Rc<Source<T>>,
}

struct Source<T> {
    /// An exponential's mean also stands apart. It is the commonest draw, and the next event
    /// often waits for its value, which this way is ready ten cycles sooner.
    mean: f64,
    is_exponential: bool,
    method: Method<T>,
}

enum Method<T> {
    Shortcut(Shortcut),
    Call(Box<dyn Distribution<Value = T>>),
}

impl<T: 'static> Random<T> {
    /// Draws `distribution` from the run's stream of this name.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, distribution: impl Distribution<Value = T>) -> Self {
        Self::on(Stream::named(name), distribution)
    }

    /// Draws `distribution` from `stream`.
    pub fn on(stream: Stream, distribution: impl Distribution<Value = T>) -> Self {
        // Deciding here leaves a draw with nothing to test.
        if let Some(control) = stream.control().cloned()
            && let Some(mean) = distribution.mean_for_control()
        {
            let summed = Summed { distribution: Box::new(distribution), mean, control };
            let source =
                Source { mean: 0.0, is_exponential: false, method: Method::Call(Box::new(summed)) };
            return Self { stream, source: Rc::new(source) };
        }
        let shortcut = distribution.inlined(&stream).filter(Shortcut::gives::<T>);
        let mean = shortcut.and_then(Shortcut::exponential_mean);
        let method =
            shortcut.map_or_else(|| Method::Call(Box::new(distribution)), Method::Shortcut);
        Self {
            stream,
            source: Rc::new(Source {
                mean: mean.unwrap_or(0.0),
                is_exponential: mean.is_some(),
                method,
            }),
        }
    }

    /// The value at the stream's next uniform.
    #[inline(always)]
    #[track_caller]
    pub fn draw(&self) -> T {
        let (stream, source) = (&self.stream, &*self.source);
        stream.check();
        if TypeId::of::<T>() == TypeId::of::<f64>() && source.is_exponential {
            let value = stream.take(Standard::Exponential) * source.mean;
            return cast(value).expect("the type was just checked");
        }
        match &source.method {
            Method::Shortcut(shortcut) => shortcut.draw(stream).expect("its type was checked"),
            Method::Call(distribution) => distribution.draw_from(stream),
        }
    }
}

impl Draw for Random {
    #[inline(always)]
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
