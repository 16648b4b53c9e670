//! The draws that need no more than a multiplication and an addition.

use crate::Stream;
use crate::kernel::Standard;

/// A standard variate, scaled and shifted: a constant, uniform, exponential or normal value.
///
/// These are most draws of most models, so a `Random` makes them without a call.
// Public only because hidden trait methods mention it. No other crate can name it.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    pub(super) standard: Standard,
    pub(super) scale: f64,
    pub(super) shift: f64,
}

impl Scaled {
    #[inline]
    pub(super) fn at(self, standard_value: f64) -> f64 {
        standard_value * self.scale + self.shift
    }

    #[inline]
    pub(crate) fn draw(self, stream: &Stream) -> f64 {
        self.at(stream.take(self.standard))
    }
}
