//! What a model sees of those who wait in a line.

use std::any::{Any, type_name};
use std::rc::Rc;

use sim_core::{Place, ProcessId, Run, Terms, WaitId, WaitList, Waiter, misuse};

use crate::resource::Family;

/// A value that a waiter carries, to be searched or sorted by.
#[derive(Clone, Debug)]
pub(crate) struct Tag(Rc<Tagged<dyn Any>>);

#[derive(Debug)]
struct Tagged<T: ?Sized> {
    type_name: &'static str,
    value: T,
}

impl Tag {
    pub(crate) fn new<T: Any>(value: T) -> Self {
        Self(Rc::new(Tagged { type_name: type_name::<T>(), value }))
    }
}

/// One waiter in a line, as it was when the line was looked at.
///
#[doc = example!(
    "let tugs = Resource::new(\"tugs\", 0);"
    "let look = async { tugs.waiters().remove(0) };"
    "let Either::Right(first) = race(tugs.seize().tag(\"tanker\"), look).await else { panic!() };"
    "assert_eq!((first.units, first.tag()), (1, Some(&\"tanker\")));"
)]
#[derive(Clone, Debug)]
pub struct Waiting {
    /// The process that waits.
    pub process: ProcessId,
    /// When it joined the line.
    pub since: f64,
    /// Its priority.
    pub priority: i32,
    /// How many units it asks for.
    pub units: usize,
    pub(crate) class: Option<Rc<str>>,
    pub(crate) family: Option<Rc<Family>>,
    pub(crate) tag: Option<Tag>,
}

impl Waiting {
    #[inline]
    pub(crate) fn of<R>(waiter: &Waiter<R>, run: &Run, tag: Option<&Tag>) -> Self {
        Self::new(waiter.process(run), waiter.since(), waiter.terms(), tag)
    }

    #[inline]
    pub(crate) fn new(process: ProcessId, since: f64, terms: Terms, tag: Option<&Tag>) -> Self {
        let Terms { priority, units, .. } = terms;
        Self { process, since, priority, units, class: None, family: None, tag: tag.cloned() }
    }

    /// The class of its request, if it gave one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// The family of its request to a pool, if it gave one.
    #[inline]
    pub fn family(&self) -> Option<&str> {
        Some(&self.family.as_ref()?.name)
    }

    /// Its tag, if it gave one. It is misuse if the tag is not a `T`.
    #[track_caller]
    pub fn tag<T: Any>(&self) -> Option<&T> {
        let tag = &self.tag.as_ref()?.0;
        let Some(value) = tag.value.downcast_ref() else {
            misuse(format_args!("the tag is a `{}`, not a `{}`", tag.type_name, type_name::<T>()))
        };
        Some(value)
    }
}

/// Everyone in line, in order.
#[track_caller]
pub(crate) fn everyone<R>(
    list: &WaitList<R>,
    view: impl Fn(&Waiter<R>) -> Waiting,
) -> impl Iterator<Item = (WaitId, Waiting)> {
    list.ids().filter_map(move |id| Some((id, view(&*list.get(id)?))))
}

/// Grants everyone whom `chosen` accepts, and counts them. The choice is made before any grant.
pub(crate) fn grant_where<R>(
    list: &WaitList<R>,
    view: impl Fn(&Waiter<R>) -> Waiting,
    mut chosen: impl FnMut(&Waiting) -> bool,
) -> usize {
    let line: Vec<_> = everyone(list, view).collect();
    let ids: Vec<_> = line.iter().filter(|(_, waiting)| chosen(waiting)).map(|it| it.0).collect();
    ids.into_iter().filter(|&id| list.grant(id)).count()
}

/// Those who may inherit a limited wake-up that `dropped` did not take: the waiters behind it who
/// were already in line when it was sent, at the place `sent`.
pub(crate) fn next_candidates<R>(
    list: &WaitList<R>,
    dropped: &Waiter<R>,
    sent: Place,
) -> impl Iterator<Item = WaitId> {
    let is_limited = dropped.is_granted() && dropped.place() < sent;
    let first = is_limited.then(|| list.partition_point(|other| other.turn() < dropped.turn()));
    // Behind a newcomer, all of its priority are newcomers too.
    let skip_newcomers = move |mut next: Option<WaitId>| {
        while let Some(newcomer) = next.filter(|id| id.place() >= sent) {
            let priority = list.get(newcomer)?.terms().priority;
            next = list.partition_point(|other| other.terms().priority <= priority);
        }
        next
    };
    std::iter::successors(skip_newcomers(first.flatten()), move |&id| skip_newcomers(list.next(id)))
}
