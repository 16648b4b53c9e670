//! Shares one table among all the distributions that have the same parameters.
//!
//! Models make their distributions anew in each replication, and often for each customer.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

/// A thread forgets its tables when it has this many, which bounds memory when parameters change
/// with every draw. A table that a distribution still holds lives on.
const MOST_TABLES: usize = 1024;

/// Writing out a longer description for each customer would cost more than sharing saves.
const LONGEST_TEXT: usize = 1024;

thread_local! {
    static TABLES: RefCell<HashMap<Key, Arc<dyn Any + Send + Sync>>> = RefCell::default();
}

/// All that a table depends on. The numbers are the bits of parameters.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Gamma(u64),
    Beta(u64, u64),
    Poisson(u64),
    Binomial(u64, u64),
    NegativeBinomial(u64, u64),
    Text(Box<[u8]>),
}

impl Key {
    /// A distribution's exact description, unless it is long.
    pub(crate) fn text(distribution: &impl fmt::Display) -> Option<Self> {
        let mut buffer = [0; LONGEST_TEXT];
        let mut rest = &mut buffer[..];
        write!(rest, "{distribution}").ok()?;
        let length = LONGEST_TEXT - rest.len();
        Some(Self::Text(buffer[..length].into()))
    }
}

/// A table that is found, or begun, at the first draw.
pub(crate) struct Lazy<T>(OnceLock<Arc<T>>);

impl<T: Default + Send + Sync + 'static> Lazy<T> {
    /// Without a key, the table is not shared.
    #[inline]
    pub(crate) fn get(&self, key: impl FnOnce() -> Option<Key>) -> &T {
        self.0.get_or_init(|| key().map_or_else(Arc::default, shared))
    }
}

fn shared<T: Default + Send + Sync + 'static>(key: Key) -> Arc<T> {
    TABLES.with_borrow_mut(|tables| {
        if tables.len() >= MOST_TABLES && !tables.contains_key(&key) {
            tables.clear();
        }
        let table = tables.entry(key).or_insert_with(|| Arc::<T>::default());
        Arc::clone(table).downcast().expect("each kind of key has one kind of table")
    })
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Clone for Lazy<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
