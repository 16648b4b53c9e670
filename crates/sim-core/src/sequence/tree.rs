//! A treap over a sequence's nodes, in the same order, for searches by rank, order and weight.

use super::NONE;
use crate::run::mix;

const LEFT: usize = 0;
const RIGHT: usize = 1;

#[derive(Clone, Copy, Debug)]
struct Node {
    children: [u32; 2],
    parent: u32,
    /// The number of nodes in this subtree, and the least weight among them.
    size: u32,
    least: usize,
    weight: usize,
}

/// Stands in for a missing child.
const ABSENT: Node =
    Node { children: [NONE; 2], parent: NONE, size: 0, least: usize::MAX, weight: usize::MAX };

/// Nodes have the indices of the sequence's values. A hash of the index is the heap priority, so
/// the depth is logarithmic in expectation, and the shape never shows in a result.
#[derive(Debug)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    root: u32,
}

impl Default for Tree {
    fn default() -> Self {
        Self { nodes: Vec::new(), root: NONE }
    }
}

fn height(index: u32) -> u64 {
    mix(u64::from(index))
}

impl Tree {
    fn node(&self, index: u32) -> &Node {
        self.nodes.get(index as usize).unwrap_or(&ABSENT)
    }

    fn node_mut(&mut self, index: u32) -> Option<&mut Node> {
        self.nodes.get_mut(index as usize).filter(|_| index != NONE)
    }

    fn child(&self, index: u32, side: usize) -> u32 {
        self.node(index).children[side]
    }

    /// Adds a node between its neighbours in the list.
    pub(super) fn insert(&mut self, index: u32, weight: usize, prev: u32, next: u32) {
        if self.nodes.len() <= index as usize {
            self.nodes.resize(index as usize + 1, ABSENT);
        }
        self.nodes[index as usize] = Node { size: 1, least: weight, weight, ..ABSENT };
        // Of two neighbours, one always has a free side towards the other.
        if next != NONE && self.child(next, LEFT) == NONE {
            self.attach(next, LEFT, index);
        } else {
            self.attach(prev, RIGHT, index);
        }
        let mut above = self.node(index).parent;
        while let Some(node) = self.node_mut(above) {
            node.size += 1;
            node.least = node.least.min(weight);
            above = node.parent;
        }
        while self.root != index && height(self.node(index).parent) < height(index) {
            self.lift(index);
        }
    }

    pub(super) fn remove(&mut self, index: u32) {
        let only_child = loop {
            match self.node(index).children {
                [NONE, child] | [child, NONE] => break child,
                [left, right] => self.lift(if height(left) > height(right) { left } else { right }),
            }
        };
        let Node { parent: mut above, weight, .. } = *self.node(index);
        self.attach(above, self.side(index), only_child);
        // Siblings are read only while the least weight can still change.
        let mut least_may_change = true;
        while let Some(node) = self.node_mut(above) {
            let parent = node.parent;
            if least_may_change && node.least == weight {
                self.recount(above);
                least_may_change = self.node(above).least != weight;
            } else {
                node.size -= 1;
            }
            above = parent;
        }
    }

    pub(super) fn nth(&self, mut rank: usize) -> u32 {
        let mut index = self.root;
        while index != NONE {
            let ahead = self.node(self.child(index, LEFT)).size as usize;
            if rank == ahead {
                break;
            }
            index = self.child(index, usize::from(rank > ahead));
            if rank > ahead {
                rank -= ahead + 1;
            }
        }
        index
    }

    pub(super) fn rank(&self, mut index: u32) -> usize {
        let mut rank = self.node(self.child(index, LEFT)).size;
        while index != self.root {
            let parent = self.node(index).parent;
            if self.side(index) == RIGHT {
                rank += self.node(parent).size - self.node(index).size;
            }
            index = parent;
        }
        rank as usize
    }

    pub(super) fn partition_point(&self, mut is_ahead: impl FnMut(u32) -> bool) -> u32 {
        let (mut index, mut found) = (self.root, NONE);
        while index != NONE {
            if is_ahead(index) {
                index = self.child(index, RIGHT);
            } else {
                (found, index) = (index, self.child(index, LEFT));
            }
        }
        found
    }

    pub(super) fn first_within(&self, limit: usize) -> u32 {
        let holds_fit = |index: u32| index != NONE && self.node(index).least <= limit;
        let mut index = self.root;
        while holds_fit(index) {
            if holds_fit(self.child(index, LEFT)) {
                index = self.child(index, LEFT);
            } else if self.node(index).weight <= limit {
                return index;
            } else {
                index = self.child(index, RIGHT);
            }
        }
        NONE
    }

    /// Which child of its parent a node is.
    fn side(&self, index: u32) -> usize {
        usize::from(self.child(self.node(index).parent, RIGHT) == index)
    }

    fn attach(&mut self, parent: u32, side: usize, child: u32) {
        match self.node_mut(parent) {
            Some(parent) => parent.children[side] = child,
            None => self.root = child,
        }
        if let Some(child) = self.node_mut(child) {
            child.parent = parent;
        }
    }

    /// Rotates a node above its parent.
    fn lift(&mut self, index: u32) {
        let (parent, side) = (self.node(index).parent, self.side(index));
        self.attach(self.node(parent).parent, self.side(parent), index);
        self.attach(parent, side, self.child(index, 1 - side));
        self.attach(index, 1 - side, parent);
        self.recount(parent);
        self.recount(index);
    }

    fn recount(&mut self, index: u32) {
        let [left, right] = self.node(index).children.map(|child| *self.node(child));
        let node = &mut self.nodes[index as usize];
        node.size = left.size + right.size + 1;
        node.least = node.weight.min(left.least).min(right.least);
    }
}
