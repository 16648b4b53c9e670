//! An ordered collection with stable keys, under every line and queue.
//!
//! It is a doubly linked list in arrays, so first-in, first-out use takes constant time. The first
//! search of a long sequence builds a tree over the list, which makes searches logarithmic, and
//! changes too until the sequence is short again.

mod tree;

use std::cell::OnceCell;
use std::ops::{Index, IndexMut};

use tree::Tree;

/// The index before the first and after the last. Values have the indices from 1.
const NONE: u32 = 0;
/// The `prev` of a value that is stored but not in line.
const UNLINKED: u32 = u32::MAX;

const NO_VALUE: &str = "the key's value has been removed";

/// Walking a sequence shorter than this beats building a tree.
const TREE_FROM: usize = 48;
const TREE_UNTIL: usize = 8;

/// Names a value in a [`Sequence`] until the value is removed. Keys are then reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u32);

impl Key {
    #[inline(always)]
    fn slot(self) -> usize {
        self.0 as usize - 1
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    prev: u32,
    next: u32,
}

/// Values in an order that the caller chooses. No operation takes more than logarithmic time.
///
/// A value can also be stored out of line, where it keeps its key.
#[derive(Debug)]
pub struct Sequence<T> {
    /// Not a `Slab`, which would copy a value on the way in and on the way out.
    values: Vec<Option<T>>,
    /// The unused indices, linked through `next`.
    first_free: u32,
    stored: usize,
    links: Vec<Link>,
    /// The last and the first in line. They close the ring, as index 0.
    ends: Link,
    len: usize,
    weigh: fn(&T) -> usize,
    tree: OnceCell<Box<Tree>>,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self::weighted(|_| 0)
    }
}

#[inline(always)]
fn key(index: u32) -> Option<Key> {
    (index != NONE).then_some(Key(index))
}

impl<T> Sequence<T> {
    /// An empty sequence for [`first_within`](Self::first_within). A value's weight must not
    /// change while it is in line.
    pub fn weighted(weigh: fn(&T) -> usize) -> Self {
        Self {
            values: Vec::new(),
            first_free: NONE,
            stored: 0,
            links: Vec::new(),
            ends: Link { prev: NONE, next: NONE },
            len: 0,
            weigh,
            tree: OnceCell::new(),
        }
    }

    /// The number of values in line.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no value is in line.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of values, in line or not.
    #[inline(always)]
    pub fn stored(&self) -> usize {
        self.stored
    }

    /// The first in line.
    #[inline(always)]
    pub fn first(&self) -> Option<Key> {
        key(self.ends.next)
    }

    /// The last in line.
    #[inline(always)]
    pub fn last(&self) -> Option<Key> {
        key(self.ends.prev)
    }

    /// The one behind `of`.
    #[inline(always)]
    pub fn next(&self, of: Key) -> Option<Key> {
        let link = self.links[of.slot()];
        key(link.next).filter(|_| link.prev != UNLINKED)
    }

    /// The value under `key`, in line or not.
    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&T> {
        self.values.get(key.slot())?.as_ref()
    }

    /// Whether the value under `key` is in line.
    #[inline(always)]
    pub fn is_linked(&self, key: Key) -> bool {
        self.links[key.slot()].prev != UNLINKED
    }

    /// The keys of the line, in order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        std::iter::successors(self.first(), |&key| self.next(key))
    }

    /// The keys of all values, in line or not, in no useful order.
    pub fn stored_keys(&self) -> impl Iterator<Item = Key> {
        (1..).zip(&self.values).filter(|(_, value)| value.is_some()).map(|(index, _)| Key(index))
    }

    /// Stores `value` out of line.
    #[inline(always)]
    pub fn store(&mut self, value: T) -> Key {
        self.store_with(|| value)
    }

    /// Stores a value that is built in place.
    #[inline(always)]
    pub(crate) fn store_with(&mut self, value: impl FnOnce() -> T) -> Key {
        if self.first_free == NONE {
            self.grow();
        }
        let key = Key(self.first_free);
        self.first_free = self.links[key.slot()].next;
        self.stored += 1;
        let slot = &mut self.values[key.slot()];
        // The slot is empty, and dropping that would cost a test.
        std::mem::forget(slot.replace(value()));
        key
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        assert!(
            self.links.len() < UNLINKED as usize - 1,
            "a line holds four billion entries at most"
        );
        self.first_free = self.links.len() as u32 + 1;
        self.links.push(Link { prev: UNLINKED, next: NONE });
        self.values.push(None);
    }

    /// Stores `value` at the end of the line.
    #[inline(always)]
    pub fn push(&mut self, value: T) -> Key {
        let key = self.store(value);
        self.link(key, None);
        key
    }

    /// Puts a stored value in line ahead of `next`, or at the end.
    #[inline(always)]
    pub fn link(&mut self, key: Key, next: Option<Key>) {
        debug_assert!(!self.is_linked(key));
        let next = next.map_or(NONE, |next| next.0);
        let prev = std::mem::replace(&mut self.link_mut(next).prev, key.0);
        self.link_mut(prev).next = key.0;
        self.links[key.slot()] = Link { prev, next };
        self.len += 1;
        if self.tree.get().is_some() {
            self.graft(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn graft(&mut self, key: Key) {
        let (Link { prev, next }, weight) = (self.links[key.slot()], (self.weigh)(&self[key]));
        self.tree.get_mut().into_iter().for_each(|tree| tree.insert(key.0, weight, prev, next));
    }

    /// Puts a stored value in line behind every value that `goes_ahead` of it, which is asked
    /// with the other value first. The line must be in that order.
    #[inline(always)]
    pub fn link_sorted(&mut self, key: Key, mut goes_ahead: impl FnMut(&T, &T) -> bool) {
        let value = &self[key];
        let next = match self.last() {
            Some(last) if !goes_ahead(&self[last], value) => {
                self.partition_point(|other| goes_ahead(other, value))
            }
            _ => None,
        };
        self.link(key, next);
    }

    /// Takes a value out of line, if it is in line, and keeps it stored.
    #[inline(always)]
    pub fn unlink(&mut self, key: Key) {
        let Link { prev, next } = self.links[key.slot()];
        if prev != UNLINKED {
            self.links[key.slot()].prev = UNLINKED;
            self.link_mut(prev).next = next;
            self.link_mut(next).prev = prev;
            self.len -= 1;
            if self.tree.get().is_some() {
                self.prune(key);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn prune(&mut self, key: Key) {
        match self.tree.get_mut() {
            Some(tree) if self.len > TREE_UNTIL => tree.remove(key.0),
            _ => self.tree = OnceCell::new(),
        }
    }

    /// Removes a value, in line or not.
    #[inline(always)]
    pub fn remove(&mut self, key: Key) -> T {
        self.unlink(key);
        self.remove_unlinked(key)
    }

    /// Removes a value that is out of line.
    #[inline(always)]
    pub(crate) fn remove_unlinked(&mut self, key: Key) -> T {
        self.links[key.slot()].next = std::mem::replace(&mut self.first_free, key.0);
        self.stored -= 1;
        self.values[key.slot()].take().expect(NO_VALUE)
    }

    /// The one at `rank`, from 0.
    #[inline(always)]
    pub fn nth(&self, rank: usize) -> Option<Key> {
        match (rank > 0).then(|| self.tree()).flatten() {
            Some(tree) => key(tree.nth(rank)),
            None => self.keys().nth(rank),
        }
    }

    /// How many are ahead of a value in line.
    pub fn rank(&self, key: Key) -> usize {
        match self.tree() {
            Some(tree) => tree.rank(key.0),
            None => self.keys().take_while(|&other| other != key).count(),
        }
    }

    /// The first that `is_ahead` refuses. It must accept a front part of the line, and no more.
    pub fn partition_point(&self, mut is_ahead: impl FnMut(&T) -> bool) -> Option<Key> {
        match self.tree() {
            Some(tree) => key(tree.partition_point(|index| is_ahead(&self[Key(index)]))),
            None => self.keys().find(|&key| !is_ahead(&self[key])),
        }
    }

    /// The first whose weight is at most `limit`.
    pub fn first_within(&self, limit: usize) -> Option<Key> {
        let fits = |&key: &Key| (self.weigh)(&self[key]) <= limit;
        self.first().filter(fits).or_else(|| match self.tree() {
            Some(tree) => key(tree.first_within(limit)),
            None => self.keys().find(fits),
        })
    }

    /// Every value, in line or not, in no useful order.
    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.values.into_iter().flatten()
    }

    #[inline(always)]
    fn link_mut(&mut self, index: u32) -> &mut Link {
        self.links.get_mut((index as usize).wrapping_sub(1)).unwrap_or(&mut self.ends)
    }

    fn tree(&self) -> Option<&Tree> {
        let build = || {
            let mut tree = Box::<Tree>::default();
            self.keys().fold(NONE, |prev, key| {
                tree.insert(key.0, (self.weigh)(&self[key]), prev, NONE);
                key.0
            });
            tree
        };
        let is_long = self.len >= TREE_FROM;
        if is_long {
            Some(self.tree.get_or_init(build))
        } else {
            self.tree.get().map(|tree| &**tree)
        }
    }
}

impl<T> Index<Key> for Sequence<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, key: Key) -> &T {
        self.values[key.slot()].as_ref().expect(NO_VALUE)
    }
}

impl<T> IndexMut<Key> for Sequence<T> {
    #[inline(always)]
    fn index_mut(&mut self, key: Key) -> &mut T {
        self.values[key.slot()].as_mut().expect(NO_VALUE)
    }
}
