//! The names that a run has seen. Things of one kind and name share a pool, and one set of figures.

use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::Sum;
use crate::spans::{Level, SpanId};

/// Names, within one run, all the things of one kind and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstrumentId(NonZeroU32);

impl InstrumentId {
    /// The value of the `instrument` field. Ids count up from 1.
    #[inline]
    pub fn get(self) -> u64 {
        u64::from(self.0.get())
    }

    /// The id of that value, unless it is 0.
    #[inline]
    pub(crate) fn new(value: u64) -> Option<Self> {
        NonZeroU32::new(value as u32).map(Self)
    }

    /// The id that has this [`index`](Self::index).
    pub fn at(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    /// Its place among the run's names, from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

pub(super) const LEVELS: usize = Level::ALL.len();

pub(super) struct NameEntry {
    /// The whole name, which starts with its parent's.
    pub(super) name: Rc<String>,
    /// Where its own part of the name starts.
    own_from: usize,
    kind: &'static str,
    parent: Option<InstrumentId>,
    pub(super) target: Option<f64>,
    /// How many things have the name.
    pub(super) things: usize,
    pub(super) totals: [Total; LEVELS],
    /// The stays that the last thing left open when it was freed.
    pub(super) left_open: Vec<SpanId>,
}

impl NameEntry {
    fn key(&self) -> (&str, &str, Option<InstrumentId>) {
        (&self.name[self.own_from..], self.kind, self.parent)
    }
}

/// The sum of the things' shares of one level.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    sum: Sum,
    /// How many shares are not zero. While there is one, the total is exactly that.
    shares: usize,
    pub(super) is_reported: bool,
}

impl Total {
    pub(super) fn get(self) -> f64 {
        self.sum.get()
    }

    pub(super) fn replace(&mut self, old: f64, new: f64) {
        self.shares -= usize::from(old != 0.0);
        self.sum = if self.shares == 0 { Sum::of(new) } else { self.sum.plus(-old).plus(new) };
        self.shares += usize::from(new != 0.0);
        self.is_reported = true;
    }
}

#[derive(Default)]
pub(crate) struct Names {
    entries: Vec<NameEntry>,
    /// Only ever searched, so its order cannot reach a result.
    by_name: HashTable<InstrumentId>,
    hasher: DefaultHashBuilder,
}

impl Names {
    #[inline]
    pub(super) fn get(&mut self, id: InstrumentId) -> &mut NameEntry {
        &mut self.entries[id.index()]
    }

    pub(super) fn find(
        &self,
        parent: Option<InstrumentId>,
        name: &str,
        kind: &str,
    ) -> Option<InstrumentId> {
        let key = (name, kind, parent);
        self.by_name
            .find(self.hasher.hash_one(key), |id| self.entries[id.index()].key() == key)
            .copied()
    }

    /// The id of that name, and whether it is new.
    pub(super) fn find_or_add(
        &mut self,
        parent: Option<InstrumentId>,
        name: &str,
        kind: &'static str,
    ) -> (InstrumentId, bool) {
        let key = (name, kind, parent);
        let hash = self.hasher.hash_one(key);
        if let Some(&id) = self.by_name.find(hash, |id| self.entries[id.index()].key() == key) {
            return (id, false);
        }
        let whole = match parent {
            Some(parent) => [&self.get(parent).name, ".", name].concat(),
            None => name.to_owned(),
        };
        self.entries.push(NameEntry {
            own_from: whole.len() - name.len(),
            name: Rc::new(whole),
            kind,
            parent,
            target: None,
            things: 0,
            totals: Default::default(),
            left_open: Vec::new(),
        });
        let id = u32::try_from(self.entries.len()).ok().and_then(NonZeroU32::new);
        let id = InstrumentId(id.expect("a run has four billion names at most"));
        let rehash = |id: &InstrumentId| self.hasher.hash_one(self.entries[id.index()].key());
        self.by_name.insert_unique(hash, id, rehash);
        (id, true)
    }
}
