//! A part that few values of a hot type have.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use sim_core::drop_cold;

/// An optional box, whose destructor is one test and so is inlined.
pub(crate) struct Rare<T>(ManuallyDrop<Option<Box<T>>>);

impl<T> Default for Rare<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(ManuallyDrop::new(None))
    }
}

impl<T> Deref for Rare<T> {
    type Target = Option<Box<T>>;

    #[inline(always)]
    fn deref(&self) -> &Option<Box<T>> {
        &self.0
    }
}

impl<T> DerefMut for Rare<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Option<Box<T>> {
        &mut self.0
    }
}

impl<T> Drop for Rare<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(part) = self.0.take() {
            drop_cold(part);
        }
    }
}
