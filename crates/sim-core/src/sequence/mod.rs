//! An ordered collection with stable keys, under every line and queue.
//!
//! It is a doubly linked list in an array, so first-in, first-out use takes constant time. The first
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
    /// The key of the value that was stored `nth`, from 0, in a sequence that has removed none.
    #[inline]
    pub fn of_nth(nth: u32) -> Self {
        Self(nth + 1)
    }

    /// The inverse of [`of_nth`](Self::of_nth).
    #[inline]
    pub fn nth(self) -> u32 {
        self.0 - 1
    }

    #[inline]
    pub(crate) fn slot(self) -> usize {
        slot(self.0)
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    /// Stale in the first in line, so that taking one from the front touches no other.
    prev: u32,
    next: u32,
}

#[derive(Debug)]
#[repr(C)]
struct Node<T> {
    link: Link,
    value: Option<T>,
}

/// Values in an order that the caller chooses. No operation takes more than logarithmic time.
///
/// A value can also be stored out of line, where it keeps its key.
#[derive(Debug)]
pub struct Sequence<T> {
    /// Not a `Slab`, which would copy a value on the way in and on the way out.
    nodes: Vec<Node<T>>,
    /// The unused indices, linked through `next`.
    first_free: u32,
    len: u32,
    /// The last and the first in line. They close the ring, as index 0.
    ends: Link,
    weigh: fn(&T) -> usize,
    tree: OnceCell<Box<Tree>>,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self::weighted(|_| 0)
    }
}

#[inline]
fn key(index: u32) -> Option<Key> {
    (index != NONE).then_some(Key(index))
}

/// Where an index is in the array. [`NONE`] is past its end, so one bounds check tests both.
#[inline]
fn slot(index: u32) -> usize {
    (index as usize).wrapping_sub(1)
}

#[cold]
#[inline(never)]
fn grow<T>(nodes: &mut Vec<Node<T>>) -> (Key, &mut Node<T>) {
    assert!(nodes.len() < UNLINKED as usize - 1, "a line holds four billion entries at most");
    if nodes.len() == nodes.capacity() && nodes.len() < 64 {
        // Most lines are short, and a short run would otherwise spend much on their growth.
        nodes.reserve_exact((3 * nodes.len()).max(4));
    }
    let (key, link) = (Key(nodes.len() as u32 + 1), Link { prev: UNLINKED, next: NONE });
    (key, nodes.push_mut(Node { link, value: None }))
}

impl<T> Sequence<T> {
    /// An empty sequence for [`first_within`](Self::first_within). A value's weight must not
    /// change while it is in line.
    pub fn weighted(weigh: fn(&T) -> usize) -> Self {
        Self {
            nodes: Vec::new(),
            first_free: NONE,
            ends: Link { prev: NONE, next: NONE },
            len: 0,
            weigh,
            tree: OnceCell::new(),
        }
    }

    /// The number of values in line.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether no value is in line.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first in line.
    #[inline]
    pub fn first(&self) -> Option<Key> {
        key(self.ends.next)
    }

    /// The last in line.
    #[inline]
    pub fn last(&self) -> Option<Key> {
        key(self.ends.prev)
    }

    /// The one behind `of`.
    #[inline(always)]
    pub fn next(&self, of: Key) -> Option<Key> {
        let link = self.nodes[of.slot()].link;
        key(link.next).filter(|_| link.prev != UNLINKED)
    }

    /// The value under `key`, in line or not.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        self.nodes.get(key.slot())?.value.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.nodes.get_mut(key.slot())?.value.as_mut()
    }

    /// Whether the value under `key` is in line.
    #[inline]
    pub fn is_linked(&self, key: Key) -> bool {
        self.nodes[key.slot()].link.prev != UNLINKED
    }

    /// The keys of the line, in order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        std::iter::successors(self.first(), |&key| self.next(key))
    }

    /// The keys of all values, in line or not, in no useful order.
    pub fn stored_keys(&self) -> impl Iterator<Item = Key> {
        (1..).zip(&self.nodes).filter(|(_, node)| node.value.is_some()).map(|(index, _)| Key(index))
    }

    /// Stores `value` out of line.
    #[inline]
    pub fn store(&mut self, value: T) -> Key {
        self.store_with(Link { prev: UNLINKED, next: NONE }, || value)
    }

    /// Stores a value that is built in place.
    #[inline(always)]
    fn store_with(&mut self, link: Link, value: impl FnOnce() -> T) -> Key {
        let free = self.first_free;
        let (key, node) = match self.nodes.get_mut(slot(free)) {
            Some(node) => (Key(free), node),
            None => grow(&mut self.nodes),
        };
        self.first_free = std::mem::replace(&mut node.link, link).next;
        // The node is empty, and dropping that would cost a test.
        std::mem::forget(node.value.replace(value()));
        key
    }

    /// Stores `value` at the end of the line.
    #[inline]
    pub fn push(&mut self, value: T) -> Key {
        self.push_with(|| value)
    }

    #[inline(always)]
    pub(crate) fn push_with(&mut self, value: impl FnOnce() -> T) -> Key {
        let prev = self.ends.prev;
        let key = self.store_with(Link { prev, next: NONE }, value);
        self.ends.prev = key.0;
        self.attach(key, prev);
        key
    }

    /// Puts a stored value in line ahead of `next`, or at the end.
    #[inline(always)]
    pub fn link(&mut self, key: Key, next: Option<Key>) {
        debug_assert!(!self.is_linked(key));
        let next = next.map_or(NONE, |next| next.0);
        let prev = std::mem::replace(&mut self.link_mut(next).prev, key.0);
        let prev = if next == self.ends.next { NONE } else { prev };
        self.nodes[key.slot()].link = Link { prev, next };
        self.attach(key, prev);
    }

    #[inline(always)]
    fn attach(&mut self, key: Key, prev: u32) {
        self.link_mut(prev).next = key.0;
        self.len += 1;
        if self.tree.get().is_some() {
            self.graft(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn graft(&mut self, key: Key) {
        let (Link { prev, next }, weight) = (self.nodes[key.slot()].link, (self.weigh)(&self[key]));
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
        let Link { prev, next } = self.nodes[key.slot()].link;
        if prev != UNLINKED {
            let prev = if key.0 == self.ends.next { NONE } else { prev };
            self.nodes[key.slot()].link.prev = UNLINKED;
            self.link_mut(prev).next = next;
            self.link_mut(next).prev = prev;
            self.detach(key);
        }
    }

    /// Takes the first value out of line, and keeps it stored.
    #[inline(always)]
    pub fn unlink_first(&mut self) -> Option<Key> {
        self.first().filter(|_| self.unlink_first_if(|_, _| true))
    }

    /// Takes the first value out of line if `agrees` does, and says whether it did.
    #[inline(always)]
    pub(crate) fn unlink_first_if(&mut self, agrees: impl FnOnce(Key, &mut T) -> bool) -> bool {
        let Link { prev: last, next: first } = self.ends;
        let Some(Node { link, value: Some(value) }) = self.nodes.get_mut(slot(first)) else {
            return false;
        };
        let agrees = agrees(Key(first), value);
        if agrees {
            link.prev = UNLINKED;
            let last = std::hint::select_unpredictable(link.next == NONE, NONE, last);
            (self.ends.prev, self.ends.next) = (last, link.next);
            self.detach(Key(first));
        }
        agrees
    }

    #[inline(always)]
    fn detach(&mut self, key: Key) {
        self.len -= 1;
        if self.tree.get().is_some() {
            self.prune(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn prune(&mut self, key: Key) {
        match self.tree.get_mut() {
            Some(tree) if self.len as usize > TREE_UNTIL => tree.remove(key.0),
            _ => self.tree = OnceCell::new(),
        }
    }

    /// Removes a value, in line or not.
    #[inline(always)]
    pub fn remove(&mut self, key: Key) -> T {
        self.unlink(key);
        self.remove_unlinked_if(key, |_| true).expect(NO_VALUE)
    }

    /// Removes a value that is out of line, if `agrees` does.
    #[inline(always)]
    pub(crate) fn remove_unlinked_if(
        &mut self,
        key: Key,
        agrees: impl FnOnce(&T) -> bool,
    ) -> Option<T> {
        let node = self.nodes.get_mut(key.slot())?;
        let value = node.value.take_if(|value| agrees(value))?;
        node.link.next = std::mem::replace(&mut self.first_free, key.0);
        Some(value)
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
        // A point near the front is not worth a tree, which every change would then pay for.
        if self.tree.get().is_none() {
            let near = self.keys().take(TREE_FROM).find(|&key| !is_ahead(&self[key]));
            if near.is_some() || self.len() <= TREE_FROM {
                return near;
            }
        }
        key(self.tree()?.partition_point(|index| is_ahead(&self[Key(index)])))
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
        self.nodes.into_iter().filter_map(|node| node.value)
    }

    #[inline(always)]
    fn link_mut(&mut self, index: u32) -> &mut Link {
        self.nodes.get_mut(slot(index)).map_or(&mut self.ends, |it| &mut it.link)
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
        let is_long = self.len() >= TREE_FROM;
        if is_long {
            Some(self.tree.get_or_init(build))
        } else {
            self.tree.get().map(|tree| &**tree)
        }
    }
}

impl<T> Index<Key> for Sequence<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: Key) -> &T {
        self.get(key).expect(NO_VALUE)
    }
}

impl<T> IndexMut<Key> for Sequence<T> {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut T {
        self.get_mut(key).expect(NO_VALUE)
    }
}
