//! The values that have not been folded yet.

use std::ops::Deref;

/// The entries that a log starts with room for.
const FIRST: usize = 16;
/// The entries of a long log. A short run then folds nothing but what is read.
const LONG: usize = 512;

/// A log that starts small, and grows once to `BLOCK` entries or, if it is long, further.
#[derive(Clone, Debug)]
#[repr(C)]
pub(super) struct Log<T, const BLOCK: usize> {
    entries: Vec<T>,
    is_long: bool,
}

impl<T, const BLOCK: usize> Default for Log<T, BLOCK> {
    fn default() -> Self {
        Self { entries: Vec::new(), is_long: false }
    }
}

impl<T, const BLOCK: usize> Log<T, BLOCK> {
    /// Makes the log long until it is first cleared.
    pub(super) fn lengthen(&mut self) {
        self.is_long = true;
    }

    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.entries.len() != self.entries.capacity()
    }

    #[inline]
    pub(super) fn try_push(&mut self, entry: T) -> Option<()> {
        self.has_room().then(|| self.entries.push(entry))
    }

    /// Makes more room, and says whether it could.
    pub(super) fn grow(&mut self) -> bool {
        let most = match (self.is_long, self.entries.len()) {
            (_, 0) => FIRST,
            (true, _) => LONG,
            (false, _) => BLOCK,
        };
        self.entries.reserve_exact(most.saturating_sub(self.entries.len()));
        self.has_room()
    }

    /// Forgets what has been folded. From now on the log is short, so that it stays in the cache.
    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.entries.shrink_to(BLOCK);
        self.is_long = false;
    }

    /// Forgets what is not to be folded.
    pub(super) fn discard(&mut self) {
        self.entries.clear();
    }
}

impl<T, const BLOCK: usize> Deref for Log<T, BLOCK> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries
    }
}
