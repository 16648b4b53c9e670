//! One request to several resources: for all of them, or for any one.
//!
//! The request waits in each resource's line. The resource that finds it next in turn grants it,
//! after asking the others.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::Poll;

use sim_core::spans::Outcome;
use sim_core::{Place, WaitId, misuse};

use super::discipline::Pick;
use super::units::Units;
use super::{Claim, Seize};
use crate::race_all;

/// How [`seize_any`] chooses among the resources that are free.
///
#[doc = example!(
    "let tills = [Resource::new(\"left\", 1), Resource::new(\"right\", 1)];"
    "let _first = tills[0].seize().await;"
    "let (index, _claim) = seize_any(Choose::InOrder, tills.iter().map(Resource::seize)).await;"
    "assert_eq!(index, 1);"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choose {
    /// The first listed.
    InOrder,
    /// The one with the smallest share of its capacity in use, or the first of equals.
    LeastBusy,
    /// The first listed. If none is free, the request joins the shortest line and stays in it.
    ShortestLine,
    /// Any, by the generator of the first resource.
    Random,
}

pub(super) struct Group {
    /// How many parts it has, if it needs them all.
    needs: Option<usize>,
    parts: RefCell<Vec<(Weak<Units>, WaitId)>>,
    /// The best turn of any part.
    turn: Cell<Option<(i32, Place)>>,
}

impl Group {
    fn of(requests: &mut [Seize<'_>], needs: Option<usize>) {
        let group = Rc::new(Self { needs, parts: RefCell::default(), turn: Cell::new(None) });
        requests.iter().for_each(|seize| resource(seize).is_plain.set(false));
        for request in requests.iter_mut().filter_map(|seize| seize.wait.request_mut()) {
            request.details().group = Some(group.clone());
        }
    }

    /// Notes a part that has joined its line.
    pub(super) fn add(&self, resource: &Rc<Units>, id: WaitId, turn: (i32, Place)) {
        self.parts.borrow_mut().push((Rc::downgrade(resource), id));
        self.turn.set(Some(self.turn.get().map_or(turn, |best| best.min(turn))));
    }
}

/// Grants the group whose part `id` is next and fits at `resource`, if the other parts allow.
pub(super) fn try_grant(
    group: &Group,
    resource: &Units,
    id: WaitId,
    touched: &mut Vec<Rc<Units>>,
) -> bool {
    let parts = group.parts.borrow();
    let others = || {
        let live = parts.iter().filter_map(|(other, id)| Some((other.upgrade()?, *id)));
        live.filter(|(other, _)| !std::ptr::eq(&**other, resource))
    };
    if let Some(needs) = group.needs {
        if parts.len() < needs || !others().all(|(other, id)| agrees(&other, id, group, touched)) {
            return false;
        }
        // In the order of the request, so that the victims of evictions wake in that order.
        parts.iter().for_each(|(part, id)| part.upgrade().into_iter().for_each(|it| it.grant(*id)));
    } else {
        resource.grant(id);
        others().for_each(|(other, id)| other.line.detach(id, Outcome::Diverted));
    }
    touched.extend(others().map(|(other, _)| other));
    true
}

/// Whether `resource` would serve its part `id` of `group` now.
fn agrees(resource: &Rc<Units>, id: WaitId, group: &Group, touched: &mut Vec<Rc<Units>>) -> bool {
    let part = resource.line.get(id).map(|waiter| (waiter.terms().units, waiter.turn()));
    if !(resource.line.contains(id) && part.is_some_and(|(units, turn)| resource.fits(units, turn)))
    {
        return false;
    } else if resource.pick.get() == Pick::FirstFit {
        return true;
    }
    let Some(next) = resource.next_in_turn().filter(|&next| next != id) else { return true };
    // Lines of different disciplines can each put another group first, and all would wait beside
    // idle units. Between groups, the better turn goes ahead.
    let rival = resource.line.get(next).and_then(|waiter| waiter.request.group().cloned());
    match rival.filter(|rival| rival.needs.is_some()) {
        Some(rival) if rival.turn.get() > group.turn.get() => true,
        Some(_) => {
            touched.push(resource.clone());
            false
        }
        None => false,
    }
}

fn resource<'a>(seize: &Seize<'a>) -> &'a Rc<Units> {
    seize.wait.primitive().0
}

fn is_free(seize: &Seize<'_>) -> bool {
    resource(seize).is_free(seize.wait.terms().units)
}

/// Whether the request would be granted at once, without evicting anyone.
fn is_open(seize: &Seize<'_>) -> bool {
    let (units, last) = (resource(seize), (i32::MAX, resource(seize).line.run().next_place()));
    is_free(seize)
        || units.pick.get() == Pick::FirstFit && units.fits(seize.wait.terms().units, last)
}

#[track_caller]
fn checked<'a>(requests: impl IntoIterator<Item = Seize<'a>>) -> Vec<Seize<'a>> {
    let mut requests: Vec<_> = requests.into_iter().collect();
    // A request that was made through a function pointer would name the standard library.
    let location = std::panic::Location::caller();
    requests.iter_mut().for_each(|seize| seize.wait.terms_mut().location = location);
    let mut resources: Vec<_> = requests.iter().map(resource).collect();
    resources.sort_unstable_by_key(|resource| Rc::as_ptr(resource));
    if let Some(twice) = resources.windows(2).find(|pair| Rc::ptr_eq(pair[0], pair[1])) {
        misuse(format_args!("{:?} is listed twice; ask once, with `units`", twice[0].line));
    } else if requests.is_empty() {
        misuse("a request to several resources lists none");
    }
    requests
}

/// Waits until every request can be met, and takes them all at once. It holds none meanwhile.
///
/// The claims are in the order of the requests. Each request has its place in its own line, so
/// those behind it wait even beside idle units, unless the discipline is first-fit.
///
#[doc = example!(
    "let (berths, tugs) = (Resource::new(\"berths\", 1), Resource::new(\"tugs\", 3));"
    "let claims = seize_all([berths.seize(), tugs.seize().units(2)]).await;"
    "assert_eq!((claims.len(), berths.busy(), tugs.busy()), (2, 1, 2));"
)]
///
/// # Cancel safety
///
/// As for [`seize`](super::Resource::seize).
#[track_caller]
pub fn seize_all<'a>(
    requests: impl IntoIterator<Item = Seize<'a>>,
) -> impl Future<Output = Vec<Claim>> {
    let mut requests = checked(requests);
    async move {
        if !requests.iter().all(is_free) {
            let (place, needs) = (resource(&requests[0]).line.run().next_place(), requests.len());
            requests.iter_mut().for_each(|seize| seize.wait.set_place(place));
            Group::of(&mut requests, Some(needs));
        }
        let mut claims: Vec<Option<Claim>> = requests.iter().map(|_| None).collect();
        poll_fn(|cx| {
            // The last part to join may complete the group, which grants those polled before it.
            for _ in 0..2 {
                for (seize, claim) in
                    requests.iter_mut().zip(&mut claims).filter(|it| it.1.is_none())
                {
                    if let Poll::Ready(granted) = Pin::new(seize).poll(cx) {
                        *claim = Some(granted);
                    }
                }
            }
            if claims.iter().all(Option::is_some) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        claims.into_iter().flatten().collect()
    }
}

/// Waits for any one of the requests, and returns its index and its claim.
///
/// If none is free it waits in every line, and the first to serve it has it. The time in the other
/// lines counts in their `queue`, but neither as a wait nor as abandoned.
///
#[doc = example!(
    "let tills = [Resource::new(\"till 1\", 0), Resource::new(\"till 2\", 1)];"
    "let (till, _claim) = seize_any(Choose::ShortestLine, tills.iter().map(Resource::seize)).await;"
    "assert_eq!(till, 1);"
)]
///
/// # Cancel safety
///
/// As for [`seize`](super::Resource::seize).
#[track_caller]
pub fn seize_any<'a>(
    rule: Choose,
    requests: impl IntoIterator<Item = Seize<'a>>,
) -> impl Future<Output = (usize, Claim)> {
    let mut requests = checked(requests);
    async move {
        if let Some(index) = rule.choose(&requests) {
            return (index, requests.swap_remove(index).await);
        }
        Group::of(&mut requests, None);
        race_all(requests).await
    }
}

impl Choose {
    /// The one line to join, unless the request is to wait in all.
    fn choose(self, requests: &[Seize<'_>]) -> Option<usize> {
        let mut free = (0..requests.len()).filter(|&index| is_open(&requests[index]));
        let units = |index: usize| resource(&requests[index]);
        match self {
            Self::InOrder => free.next(),
            Self::LeastBusy => {
                let share =
                    |index| units(index).taken.get() as f64 / units(index).in_service.get() as f64;
                free.min_by(|&a, &b| share(a).total_cmp(&share(b)))
            }
            Self::ShortestLine => free.next().or_else(|| {
                // A closed resource has a short line, but nobody would join it.
                let is_closed = |index: usize| {
                    units(index).in_service.get() < requests[index].wait.terms().units
                };
                (0..requests.len()).min_by_key(|&index| (is_closed(index), units(index).line.len()))
            }),
            Self::Random => {
                let free: Vec<usize> = free.collect();
                (!free.is_empty()).then(|| free[units(0).random_below(free.len())])
            }
        }
    }
}
