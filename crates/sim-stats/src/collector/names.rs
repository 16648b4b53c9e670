//! Finds outputs by their flat names, and things whose outputs would share one.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::Metrics;
use crate::output::Output;

/// Two things whose outputs would have the same name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} and {} would both report `{output}`; rename one of them", things[0], things[1])]
pub struct Collision {
    things: [String; 2],
    output: String,
}

/// Things under their [`prefixes`], each as its index and the prefix's length.
#[derive(Clone, Debug, Default)]
pub(super) struct NameIndex {
    /// Its order reaches no result.
    table: HashTable<(usize, usize)>,
    hasher: DefaultHashBuilder,
}

/// The names that a thing could have, if one of its outputs is called `name`: an output adds no
/// more than two words.
fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0)).take(3)
}

impl NameIndex {
    pub(super) fn add(&mut self, all: &[Metrics], at: usize) {
        let hash = |&(at, len): &(usize, usize)| self.hasher.hash_one(&all[at].name[..len]);
        for prefix in prefixes(&all[at].name).filter(|_| !all[at].is_measure) {
            let entry = (at, prefix.len());
            self.table.insert_unique(hash(&entry), entry, hash);
        }
    }

    /// The things that have `prefix` among their prefixes.
    fn under<'a>(&'a self, all: &'a [Metrics], prefix: &'a str) -> impl Iterator<Item = usize> {
        let found = self.table.iter_hash(self.hasher.hash_one(prefix));
        found.filter(move |&&(at, len)| all[at].name[..len] == *prefix).map(|entry| entry.0)
    }

    /// The things that could have an output called `name`.
    fn owners<'a>(&'a self, all: &'a [Metrics], name: &'a str) -> impl Iterator<Item = usize> {
        prefixes(name).flat_map(move |it| self.under(all, it).filter(move |&at| all[at].name == it))
    }

    pub(super) fn find(&self, all: &[Metrics], name: &str) -> Option<(usize, Output)> {
        let usual = self.owners(all, name).find_map(|at| Some((at, all[at].output_named(name)?)));
        usual.or_else(|| {
            // A percentile may have a dot of its own.
            let owners = self.owners(all, name).chain(self.owners(all, name.rsplit_once('.')?.0));
            owners.into_iter().find_map(|at| Some((at, all[at].statistic_named(name)?)))
        })
    }

    pub(super) fn check(&self, all: &[Metrics], at: usize) -> Result<(), Box<Collision>> {
        let thing = &all[at];
        let clash = |other: usize| Some((other, shared_output(thing, &all[other])?));
        let others = self.owners(all, &thing.name).chain(self.under(all, &thing.name));
        let Some((other, output)) = others.filter(|&other| other != at).filter_map(clash).min()
        else {
            return Ok(());
        };
        let things = [&all[other], thing].map(|it| format!("{} `{}`", it.kind, it.name));
        Err(Box::new(Collision { things, output }))
    }
}

/// The name of an output that both have. The name of one of them starts with the other's.
fn shared_output(a: &Metrics, b: &Metrics) -> Option<String> {
    let (short, long) = if a.name.len() <= b.name.len() { (a, b) } else { (b, a) };
    let next_word = long.name[short.name.len()..].split('.').nth(1);
    let may_clash = |output: &Output| next_word.is_none() || output.words().next() == next_word;
    let mut names = short.outputs().filter(may_clash).map(|output| output.name(&short.name));
    names.find(|name| long.output_named(name).is_some())
}
