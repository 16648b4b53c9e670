//! An ordered collection with stable keys, under every line and queue.
//!
//! It is a doubly linked list in a slab, so first-in, first-out use takes constant time. The first
//! search of a long sequence builds a tree over the list, which makes searches logarithmic, and
//! changes too until the sequence is short again.

mod tree;

use std::cell::OnceCell;
use std::ops::{Index, IndexMut};

use slab::Slab;
use tree::Tree;

const NONE: u32 = u32::MAX;
/// The `prev` of a value that is stored but not in line.
const UNLINKED: u32 = u32::MAX - 1;

/// Walking a sequence shorter than this beats building a tree.
const TREE_FROM: usize = 48;
const TREE_UNTIL: usize = 8;

/// Names a value in a [`Sequence`] until the value is removed. Keys are then reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u32);

#[derive(Debug)]
struct Node<T> {
    value: T,
    prev: u32,
    next: u32,
}

/// Values in an order that the caller chooses. No operation takes more than logarithmic time.
///
/// A value can also be stored out of line, where it keeps its key.
#[derive(Debug)]
pub struct Sequence<T> {
    nodes: Slab<Node<T>>,
    head: u32,
    tail: u32,
    len: usize,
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

impl<T> Sequence<T> {
    /// An empty sequence for [`first_within`](Self::first_within). A value's weight must not
    /// change while it is in line.
    pub fn weighted(weigh: fn(&T) -> usize) -> Self {
        Self { nodes: Slab::new(), head: NONE, tail: NONE, len: 0, weigh, tree: OnceCell::new() }
    }

    /// The number of values in line.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no value is in line.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of values, in line or not.
    #[inline]
    pub fn stored(&self) -> usize {
        self.nodes.len()
    }

    /// The first in line.
    #[inline]
    pub fn first(&self) -> Option<Key> {
        key(self.head)
    }

    /// The last in line.
    #[inline]
    pub fn last(&self) -> Option<Key> {
        key(self.tail)
    }

    /// The one behind `of`.
    #[inline]
    pub fn next(&self, of: Key) -> Option<Key> {
        key(self.nodes[of.0 as usize].next)
    }

    /// The value under `key`, in line or not.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&T> {
        self.nodes.get(key.0 as usize).map(|node| &node.value)
    }

    /// Whether the value under `key` is in line.
    #[inline]
    pub fn is_linked(&self, key: Key) -> bool {
        self.nodes[key.0 as usize].prev != UNLINKED
    }

    /// The keys of the line, in order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        std::iter::successors(self.first(), |&key| self.next(key))
    }

    /// The keys of all values, in line or not, in no useful order.
    pub fn stored_keys(&self) -> impl Iterator<Item = Key> {
        self.nodes.iter().map(|(index, _)| Key(index as u32))
    }

    /// Stores `value` out of line.
    #[inline]
    pub fn store(&mut self, value: T) -> Key {
        let index = self.nodes.insert(Node { value, prev: UNLINKED, next: NONE });
        assert!(index < UNLINKED as usize, "a line holds four billion entries at most");
        Key(index as u32)
    }

    /// Stores `value` at the end of the line.
    #[inline]
    pub fn push(&mut self, value: T) -> Key {
        let key = self.store(value);
        self.link(key, None);
        key
    }

    /// Puts a stored value in line ahead of `next`, or at the end.
    #[inline]
    pub fn link(&mut self, key: Key, next: Option<Key>) {
        debug_assert!(!self.is_linked(key));
        let next = next.map_or(NONE, |next| next.0);
        let prev = std::mem::replace(self.prev_of(next), key.0);
        *self.next_of(prev) = key.0;
        let node = &mut self.nodes[key.0 as usize];
        (node.prev, node.next) = (prev, next);
        self.len += 1;
        if let Some(tree) = self.tree.get_mut() {
            tree.insert(key.0, (self.weigh)(&node.value), prev, next);
        }
    }

    /// Puts a stored value in line behind every value that `goes_ahead` of it, which is asked
    /// with the other value first. The line must be in that order.
    #[inline]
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
    #[inline]
    pub fn unlink(&mut self, key: Key) {
        let node = &mut self.nodes[key.0 as usize];
        let prev = std::mem::replace(&mut node.prev, UNLINKED);
        if prev != UNLINKED {
            let next = std::mem::replace(&mut node.next, NONE);
            *self.next_of(prev) = next;
            *self.prev_of(next) = prev;
            self.len -= 1;
            if self.tree.get().is_some() {
                self.prune(key);
            }
        }
    }

    #[inline(never)]
    fn prune(&mut self, key: Key) {
        match self.tree.get_mut() {
            Some(tree) if self.len > TREE_UNTIL => tree.remove(key.0),
            _ => self.tree = OnceCell::new(),
        }
    }

    /// Removes a value, in line or not.
    #[inline]
    pub fn remove(&mut self, key: Key) -> T {
        self.unlink(key);
        self.nodes.remove(key.0 as usize).value
    }

    /// The one at `rank`, from 0.
    #[inline]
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
        self.nodes.into_iter().map(|(_, node)| node.value)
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

    #[inline]
    fn next_of(&mut self, index: u32) -> &mut u32 {
        if index == NONE { &mut self.head } else { &mut self.nodes[index as usize].next }
    }

    #[inline]
    fn prev_of(&mut self, index: u32) -> &mut u32 {
        if index == NONE { &mut self.tail } else { &mut self.nodes[index as usize].prev }
    }
}

impl<T> Index<Key> for Sequence<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: Key) -> &T {
        &self.nodes[key.0 as usize].value
    }
}

impl<T> IndexMut<Key> for Sequence<T> {
    #[inline]
    fn index_mut(&mut self, key: Key) -> &mut T {
        &mut self.nodes[key.0 as usize].value
    }
}
