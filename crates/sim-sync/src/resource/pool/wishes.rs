//! What a request can ask of a pool, beside what it can ask of any resource.

use std::rc::Rc;

use sim_core::{Prospect, Wait, Waiter, misuse};

use super::ranking::keep_least;
use super::setups::Family;
use super::{Batches, Members};
use crate::resource::machine::Scope;
use crate::resource::request::{Request, Rules};
use crate::resource::units::Units;

/// Keeps so many of some members, the most preferred first.
type Preference = dyn Fn(&Units, &mut Vec<u32>, usize);

#[derive(Clone, Default)]
#[repr(C)]
pub(in crate::resource) struct Wishes {
    pub(super) matches: Option<Rc<dyn Fn(u32) -> bool>>,
    pub(in crate::resource) family: Option<Rc<Family>>,
    pub(in crate::resource) batch: Option<Batches>,
    /// The time of its setup, in the place of the pool's.
    pub(super) setup: Option<f64>,
    pub(super) preference: Option<Rc<Preference>>,
}

impl Wishes {
    /// A request that goes in a batch.
    #[inline(never)]
    pub(super) fn of_batch(batch: Batches) -> Request {
        let mut request = Request::default();
        request.details().wishes = Some(Self { batch: Some(batch), ..Self::default() });
        request
    }

    /// Changes the wishes of a request that has not been polled.
    #[inline(never)]
    #[track_caller]
    pub(in crate::resource) fn change(
        wait: Option<&mut Wait<Rules<'_>>>,
        change: impl FnOnce(&mut Self, &Units),
    ) {
        let Some(wait) = wait else { return };
        let units = wait.primitive().0;
        units.instrument().check();
        units.pool().expect_wishes(units);
        if let Some(request) = wait.request_mut() {
            change(request.details().wishes.get_or_insert_default(), units);
        }
    }

    pub(in crate::resource) fn add_match<T: 'static>(
        &mut self,
        units: &Units,
        matches: impl Fn(&T) -> bool + 'static,
    ) {
        let (values, earlier) = (units.pool().values::<T>(), self.matches.take());
        self.matches = Some(Rc::new(move |member| {
            earlier.as_ref().is_none_or(|earlier| earlier(member))
                && matches(&values[member as usize])
        }));
    }

    pub(in crate::resource) fn set_preference<T: 'static, K: PartialOrd>(
        &mut self,
        key_of: impl Fn(&T) -> K + 'static,
    ) {
        self.preference = Some(Rc::new(move |units, members, wanted| {
            let key = |member: u32| Some(key_of(units.pool().value(member as usize)));
            keep_least(members, wanted, key, units);
        }));
    }

    pub(in crate::resource) fn set_family(&mut self, units: &Units, name: &str) {
        self.family = Some(units.pool().family(name));
    }

    #[track_caller]
    pub(in crate::resource) fn check_setup(time: f64) {
        if !(time >= 0.0 && time.is_finite()) {
            misuse(format_args!("a setup must take a finite time of zero or more, not {time}"));
        }
    }

    pub(in crate::resource) fn set_setup(&mut self, time: f64) {
        self.setup = Some(time);
    }
}

impl Members {
    /// What a request in line needs, for listings and the search for a deadlock.
    pub(in crate::resource) fn prospect(
        &self,
        units: &Units,
        waiter: &Waiter<Request>,
    ) -> Prospect {
        let Some(wishes) = waiter.request.wishes() else { return Prospect::AnyUnit };
        let matching = wishes
            .matches
            .as_ref()
            .map(|it| Vec::from_iter((0..self.len() as u32).filter(|&m| it(m))));
        match (matching, self.batch_shortfall(&waiter.request)) {
            (Some(matching), _) if matching.len() < waiter.terms().units => {
                Prospect::Never(match matching.len() {
                    0 => "which has no member that matches".to_owned(),
                    count => format!("of whose members only {count} can match"),
                })
            }
            (_, Some(shortfall)) => Prospect::Other(shortfall),
            (Some(matching), None) => {
                let holds = matching.iter().flat_map(|&member| {
                    let downs = units.try_machine(Scope::Member(member)).map(|it| it.downs());
                    self.holders(member).into_iter().chain(downs.into_iter().flatten())
                });
                Prospect::Among { holds: holds.collect(), units: matching.len() }
            }
            (None, None) => Prospect::AnyUnit,
        }
    }
}

/// Gives a request to a pool its further options.
macro_rules! wishes {
    ($name:ident $(<$param:ident: $bound:ident>)?) => {
        impl<$($param: $bound,)? T: 'static> $name<'_, $($param,)? super::Member<T>> {
            /// Takes only a member that `matches`. While none that is free does, the request holds
            /// up nobody. Several calls must all match.
            #[inline(always)]
            #[track_caller]
            pub fn matching(mut self, matches: impl Fn(&T) -> bool + 'static) -> Self {
                super::pool::Wishes::change(self.wait(), |it, units| it.add_match(units, matches));
                self
            }

            /// Takes the member with the least key, of those that are idle and match.
            #[inline(always)]
            #[track_caller]
            pub fn prefer<K: PartialOrd>(mut self, key_of: impl Fn(&T) -> K + 'static) -> Self {
                super::pool::Wishes::change(self.wait(), |it, _| it.set_preference(key_of));
                self
            }

            /// Names what the member must be set up for, and what the request may share a batch with.
            #[inline(always)]
            #[track_caller]
            pub fn family(mut self, family: impl AsRef<str>) -> Self {
                super::pool::Wishes::change(self.wait(), |it, units| it.set_family(units, family.as_ref()));
                self
            }

            /// Has a change to this request's family take `time`, whatever the pool's setups say.
            #[inline(always)]
            #[track_caller]
            pub fn setup(mut self, time: f64) -> Self {
                super::pool::Wishes::check_setup(time);
                super::pool::Wishes::change(self.wait(), |it, _| it.set_setup(time));
                self
            }

            /// Has the request share one member with others of its family. The limits of the first
            /// of them in line apply.
            #[inline(always)]
            #[track_caller]
            pub fn batch(mut self, batches: impl Into<super::Batches>) -> Self {
                let batch = Some(batches.into());
                super::pool::Wishes::change(self.wait(), |it, _| it.batch = batch);
                self
            }
        }
    };
}

pub(in crate::resource) use wishes;
