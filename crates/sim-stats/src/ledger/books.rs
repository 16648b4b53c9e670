//! A run's accounts, and how each span and event is entered in them.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use sim_core::spans::{Level, Outcome, Shape};

use super::Account;
use super::account::Lost;
use crate::output::stem;
use crate::{Measure, Output, Switch};

/// Two things whose outputs would have the same name.
///
/// ```
/// # use {sim_core::*, sim_stats::*};
/// let run = Running::new(Settings::default(), async {
///     Zone::new("shop");
///     Tally::new("shop.stay");
/// })?;
/// assert!(run.finish().unwrap_err().to_string().contains("shop.stay"));
/// # Ok::<(), RunError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} and {} would both report `{output}`; rename one of them", things[0], things[1])]
pub struct Collision {
    things: [String; 2],
    output: String,
}

/// An open wait, stay or claim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: f64,
    pub(super) units: i64,
    pub(super) instrument: u32,
    /// 0 if it has none.
    pub(super) class: u32,
    pub(super) is_claim: bool,
    /// Another span counts for its request.
    pub(super) is_repeat: bool,
    pub(super) was_stopped: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Books {
    /// In the order of their instruments' ids.
    pub(crate) accounts: Vec<Account>,
    /// When everything was last reset.
    pub(crate) from: f64,
    /// Accounts by the stem of their name. Its order reaches no result.
    by_stem: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

/// Where the account of an instrument is. No account is where instrument 0 would be.
#[inline]
pub(crate) fn place(instrument: u32) -> usize {
    (instrument as usize).wrapping_sub(1)
}

impl Books {
    #[inline(always)]
    pub(super) fn account(&mut self, instrument: u32) -> Option<&mut Account> {
        self.accounts.get_mut(place(instrument))
    }

    pub(super) fn add(&mut self, title: (String, String, Shape), time: f64, parent: u32) {
        let (at, hash) = (self.accounts.len(), self.hasher.hash_one(stem(&title.0)));
        self.account(parent).into_iter().for_each(|parent| parent.parts.push(at));
        let parent = self.accounts.get(place(parent)).map(|account| (place(parent), account));
        let account = Account::new(title, time, parent, self.from);
        self.accounts.push(account);
        let rehash = |&at: &usize| self.hasher.hash_one(stem(&self.accounts[at].name));
        self.by_stem.insert_unique(hash, at, rehash);
    }

    /// The accounts that might have an output called `name`, or one in common with a thing of it.
    fn namesakes(&self, name: &str) -> impl Iterator<Item = usize> {
        let own = stem(name);
        let found = self.by_stem.iter_hash(self.hasher.hash_one(own)).copied();
        found.filter(move |&at| stem(&self.accounts[at].name) == own)
    }

    pub(crate) fn find(&self, name: &str) -> Option<(usize, Output)> {
        self.namesakes(name).find_map(|at| Some((at, self.accounts[at].output_named(name)?)))
    }

    /// Checks that no other account has an output of the same name as this one or its classes.
    pub(super) fn check(&self, at: usize) -> Result<(), Box<Collision>> {
        let Some(account) = self.accounts.get(at) else { return Ok(()) };
        let clash = |other: usize| {
            let mut names = account.outputs().map(|output| output.name(&account.name));
            Some((other, names.find(|name| self.accounts[other].output_named(name).is_some())?))
        };
        let others = self.namesakes(&account.name).filter(|&other| other != at);
        let Some((other, output)) = others.filter_map(clash).min() else {
            return account.parts.iter().try_for_each(|&part| self.check(part));
        };
        let things =
            [&self.accounts[other], account].map(|it| format!("{} `{}`", it.kind, it.name));
        Err(Box::new(Collision { things, output }))
    }

    /// Enters a span's start. `at_once` is the line that granted it without a wait.
    #[inline(always)]
    pub(super) fn open(&mut self, span: &Span, at_once: u32) {
        self.enter(span.instrument, span);
        if let Some(line) = self.account(at_once) {
            line.complete_at_once(span.start);
        }
        if span.class != 0 {
            self.enter(span.class, span);
            if let Some(class) = self.account(span.class).filter(|_| at_once != 0) {
                class.complete_at_once(span.start);
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, instrument: u32, span: &Span) {
        let Some(account) = self.account(instrument) else { return };
        if span.is_claim {
            return account.add_busy(span.start, span.units);
        }
        account.main.level.add(span.start, 1);
        account.repeats += i64::from(span.is_repeat);
        if account.shape == Shape::Value {
            self.add_to_state(instrument, span.start, 1);
        }
    }

    #[inline(never)]
    fn add_to_state(&mut self, value: u32, time: f64, change: i64) {
        if let Some(state) = self.accounts[place(value)].parent {
            self.accounts[state].held.level.add(time, change);
        }
    }

    #[inline(always)]
    pub(super) fn close(
        &mut self,
        span: &Span,
        end: f64,
        lost: Lost,
        outcome: Outcome,
        at_once: u32,
    ) {
        self.leave(span.instrument, span, end, lost, outcome);
        if span.class != 0 {
            self.leave(span.class, span, end, lost, outcome);
        }
        if let Some(line) = self.account(at_once) {
            line.complete_at_once(end);
        }
    }

    #[inline(always)]
    fn leave(&mut self, instrument: u32, span: &Span, end: f64, lost: Lost, outcome: Outcome) {
        let Some(account) = self.account(instrument) else { return };
        if span.is_claim {
            account.add_busy(end, -span.units);
            if !span.is_repeat && !matches!(outcome, Outcome::Discarded | Outcome::Unfinished) {
                account.serve(span.start, end, lost);
            }
            return;
        }
        if !span.is_repeat || outcome == Outcome::Done {
            account.conclude(span.start, end, outcome);
        }
        account.repeats -= i64::from(span.is_repeat);
        account.main.level.add(end, -1);
        if account.shape == Shape::Value {
            self.add_to_state(instrument, end, -1);
        }
    }

    /// Changes an instrument's account and its class's.
    pub(super) fn both(&mut self, ids: [u32; 2], change: impl Fn(&mut Account)) {
        ids.into_iter().for_each(|id| self.account(id).into_iter().for_each(&change));
    }

    #[inline]
    pub(super) fn set_level(&mut self, instrument: u32, level: Level, time: f64, value: f64) {
        let Some(account) = self.account(instrument) else { return };
        match (level, &mut account.supply) {
            (Level::Amount, _) => account.main.level.set(time, value),
            (Level::Capacity, _) => account.set_capacity(time, value),
            (Level::Things, Some(supply)) => supply.things.set(time, value),
            (Level::Down, Some(supply)) => {
                supply.down.set(time, value);
                supply.was_down = true;
            }
            (_, None) => {}
        }
    }

    #[inline]
    pub(super) fn observe(&mut self, instrument: u32, time: f64, value: f64) {
        match self.account(instrument) {
            Some(it) if it.shape != Shape::Counter => it.main.series.observe(time, time, value),
            Some(counter) if counter.main.series.is_on() => counter.counts.total += value,
            _ => {}
        }
    }

    /// Changes an account and its classes or, if `is_whole`, all of its parts.
    pub(super) fn family(&mut self, at: usize, is_whole: bool, change: &impl Fn(&mut Account)) {
        let Some(account) = self.accounts.get_mut(at) else { return };
        change(account);
        for part in account.parts.clone() {
            if is_whole || self.accounts[part].shape == Shape::Class {
                self.family(part, is_whole, change);
            }
        }
    }

    pub(super) fn switch(&mut self, at: usize, time: f64, to: Switch, measure: Option<Measure>) {
        self.family(at, measure.is_none(), &|account| account.switch(time, to, measure));
    }

    /// Clears what was gathered, and keeps the levels.
    pub(crate) fn reset(&mut self, time: f64) {
        self.accounts.iter_mut().for_each(|account| account.switch(time, Switch::Reset, None));
        self.from = time;
    }
}
