//! Values under small keys that are used again.

use std::ops::{Index, IndexMut};

#[derive(Clone, Debug)]
enum Slot<T> {
    Taken(T),
    Free { next: usize },
}

/// A slab whose values are built and dropped in place.
///
/// `slab::Slab` copies a value on its way in and out, which shows in the cost of every claim.
#[derive(Clone, Debug)]
pub struct Slots<T> {
    slots: Vec<Slot<T>>,
    /// Past the end if none is free.
    first_free: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), first_free: 0 }
    }
}

impl<T> Slots<T> {
    /// Stores what `value` gives, and returns its key.
    #[inline(always)]
    pub fn insert_with(&mut self, value: impl FnOnce() -> T) -> usize {
        let key = self.first_free;
        let slot = match self.slots.get_mut(key) {
            Some(slot) => slot,
            None => grow(&mut self.slots),
        };
        let Slot::Free { next } = *slot else { unreachable!("the free list has only free slots") };
        self.first_free = next;
        // The slot is free, and dropping that would cost a test.
        std::mem::forget(std::mem::replace(slot, Slot::Taken(value())));
        key
    }

    /// Stores what `value` gives, if there is room without growing. Otherwise it is not called.
    #[inline(always)]
    pub fn try_insert_with(&mut self, value: impl FnOnce() -> Option<T>) -> Option<usize> {
        let key = self.first_free;
        let slot = self.slots.get_mut(key)?;
        let Slot::Free { next } = *slot else { return None };
        *slot = Slot::Taken(value()?);
        self.first_free = next;
        Some(key)
    }

    /// Drops the value under `key`, if there is one and `read` gives something for it.
    #[inline(always)]
    pub fn remove_if<R>(
        &mut self,
        key: usize,
        read: impl FnOnce(&mut T) -> Option<R>,
    ) -> Option<R> {
        let slot = self.slots.get_mut(key)?;
        let Slot::Taken(value) = slot else { return None };
        let found = read(value)?;
        *slot = Slot::Free { next: std::mem::replace(&mut self.first_free, key) };
        Some(found)
    }

    /// Takes the value under `key`, if there is one.
    #[inline]
    pub fn remove(&mut self, key: usize) -> Option<T> {
        self.get_mut(key)?;
        let next = std::mem::replace(&mut self.first_free, key);
        match std::mem::replace(&mut self.slots[key], Slot::Free { next }) {
            Slot::Taken(value) => Some(value),
            Slot::Free { .. } => None,
        }
    }

    /// The value under `key`.
    #[inline]
    pub fn get(&self, key: usize) -> Option<&T> {
        if let Slot::Taken(value) = self.slots.get(key)? { Some(value) } else { None }
    }

    /// The same, to change it.
    #[inline]
    pub fn get_mut(&mut self, key: usize) -> Option<&mut T> {
        if let Slot::Taken(value) = self.slots.get_mut(key)? { Some(value) } else { None }
    }

    /// Every value with its key, in the order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.slots.iter().enumerate().filter_map(|(key, slot)| match slot {
            Slot::Taken(value) => Some((key, value)),
            Slot::Free { .. } => None,
        })
    }
}

#[cold]
#[inline(never)]
fn grow<T>(slots: &mut Vec<Slot<T>>) -> &mut Slot<T> {
    slots.push_mut(Slot::Free { next: slots.len() + 1 })
}

const NO_VALUE: &str = "the key's value has been removed";

impl<T> Index<usize> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: usize) -> &T {
        self.get(key).expect(NO_VALUE)
    }
}

impl<T> IndexMut<usize> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, key: usize) -> &mut T {
        self.get_mut(key).expect(NO_VALUE)
    }
}
