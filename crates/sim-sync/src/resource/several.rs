//! One request to several resources: for all of them, or for any one.
//!
//! It is one request, so each name that it asks counts it once.

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use sim_core::spans::{Opening, Outcome, Site, SpanId};
use sim_core::{Primitive, Wait, misuse};
use smallvec::SmallVec;

use super::group::{Group, Needs};
use super::holding::{Granted, Kind, Start, State};
use super::request::Rules;
use super::review::{Touched, review_together};
use super::units::Units;
use super::{Choose, Claim, Grant, Seize};

/// So few parts are compared in pairs.
const FEW: usize = 8;

/// One resource's part of a request.
pub struct Part<'a> {
    wait: Wait<Rules<'a>>,
    /// The first part that asks a resource of the same name, which is measured for both.
    first_of_name: usize,
    /// Its wait, from when the request has to wait until it ends.
    span: SpanId,
    granted: Option<Granted>,
}

impl<'a, G> From<Seize<'a, G>> for Part<'a> {
    #[inline]
    fn from(Seize { wait, .. }: Seize<'a, G>) -> Self {
        Self { wait, first_of_name: 0, span: SpanId::NONE, granted: None }
    }
}

impl<'a> Part<'a> {
    fn resource(&self) -> &'a Rc<Units> {
        self.wait.primitive().0
    }

    fn is_simple(&self) -> bool {
        self.wait.request().is_some_and(|request| request.is_simple())
    }

    fn is_free(&self) -> bool {
        self.is_simple() && self.resource().is_free(self.wait.terms().units)
    }

    /// Whether it would be granted at once, without evicting anyone.
    fn is_open(&self) -> bool {
        let (resource, units) = (self.resource(), self.wait.terms().units);
        self.is_free() || self.is_simple() && resource.is_first_fit() && resource.has_idle(units)
    }
}

/// The parts of one request.
struct Parts<'a> {
    all: Vec<Part<'a>>,
    group: Option<Rc<Group>>,
    has_waited: bool,
}

impl<'a> Parts<'a> {
    #[track_caller]
    fn new(mut all: Vec<Part<'a>>) -> Self {
        if all.is_empty() {
            misuse("a request to several resources lists none");
        }
        for (at, part) in all.iter_mut().enumerate() {
            part.first_of_name = at;
            // A request that was made through a function pointer would name the standard library.
            part.wait.terms_mut().location = std::panic::Location::caller();
            if part.wait.request().is_some_and(|request| request.is_batched()) {
                misuse("a batch cannot be part of a request to several resources; seize it first");
            }
        }
        let name = |at: usize| all[at].resource().instrument().id();
        let is_repeated = |at| (0..at).any(|earlier| name(earlier) == name(at));
        if all.len() > FEW || (1..all.len()).any(is_repeated) {
            Self::join_namesakes(&mut all);
        }
        Self { all, group: None, has_waited: false }
    }

    /// Has the first of the parts that ask one name count for the others.
    #[track_caller]
    fn join_namesakes(all: &mut [Part<'a>]) {
        let key = |(at, part): (usize, &Part<'_>)| {
            (part.resource().instrument().id(), Rc::as_ptr(part.resource()), at)
        };
        let mut order = SmallVec::<[_; 4]>::from_iter(all.iter().enumerate().map(key));
        order.sort_unstable();
        for namesakes in order.chunk_by(|a, b| a.0 == b.0) {
            let first = namesakes.iter().map(|it| it.2).min().unwrap_or_default();
            let (line, class) = (&all[first].resource().line, all[first].wait.terms().class);
            if namesakes.windows(2).any(|pair| pair[0].1 == pair[1].1) {
                misuse(format_args!("{line:?} is listed twice; ask once, with `units`"));
            } else if namesakes.iter().any(|it| all[it.2].wait.terms().class != class) {
                misuse(format_args!(
                    "{line:?} is asked in several classes, but its name counts the request once; \
                     give one class, or give the resources names of their own"
                ));
            }
            namesakes.iter().for_each(|it| all[it.2].first_of_name = first);
        }
    }

    /// Has the parts wait in their lines as one.
    fn group(&mut self, needs: Needs) {
        let group = self.group.insert(Group::new(needs));
        for part in &mut self.all {
            part.resource().has_plain_line.set(false);
            if let Some(request) = part.wait.request_mut() {
                request.details().group = Some(group.clone());
            }
        }
    }

    /// Polls a part that has not been granted, and says whether it now is.
    fn poll_part(&mut self, at: usize, cx: &mut Context<'_>) -> bool {
        let part = &mut self.all[at];
        if part.granted.is_none()
            && let Poll::Ready(granted) = Pin::new(&mut part.wait).poll(cx)
        {
            part.granted = Some(granted);
        }
        part.granted.is_some()
    }

    /// Opens a wait at each name, unless they are open. Only those that `count` have an outcome if
    /// the request is given up.
    fn wait<T>(&mut self, counts: impl Fn(usize) -> bool) -> Poll<T> {
        if !self.has_waited && self.all[0].wait.id().is_some() {
            self.has_waited = true;
            for (at, part) in
                self.all.iter_mut().enumerate().filter(|(at, it)| it.first_of_name == *at)
            {
                let (resource, terms) = (part.resource(), part.wait.terms());
                let waiter = part.wait.id().and_then(|id| resource.line.get(id));
                let since = waiter.and_then(|waiter| Rules::since(&waiter.request));
                let opening =
                    Opening { is_repeat: !counts(at), since, ..terms.opening(Site::Wait) };
                part.span = resource.instrument().open(opening, terms.location);
            }
        }
        Poll::Pending
    }

    /// Ends each part's wait, or leaves that to its claim if it has no outcome.
    fn end_waits(&mut self, outcome: impl Fn(usize) -> Option<Outcome>) {
        for (at, part) in self.all.iter_mut().enumerate() {
            if let Some(outcome) = outcome(at) {
                part.resource().instrument().close(std::mem::take(&mut part.span), outcome);
            }
        }
    }

    /// The claim of a part that was granted. Another part of its name may count for it.
    fn claim(&mut self, at: usize, is_counted: bool) -> Claim {
        let resource = self.all[at].resource();
        let mut granted = self.all[at].granted.take().expect("the part was granted");
        if !is_counted {
            granted.start = Start::Uncounted;
        } else if self.has_waited {
            granted.start = Start::After(std::mem::take(&mut self.all[at].span));
        } else if self.group.is_some() {
            granted.start = Rules(resource).start_without_waiting(&granted.request, granted.terms);
        }
        granted.request.leave_group();
        let location = granted.terms.location;
        Claim::new(resource, resource.claim(granted, Kind::Claim, None), Kind::Claim, location)
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        let Some(group) = self.group.take() else { return };
        let (first, mut touched) = (self.all[0].resource(), Touched::new());
        first.run().run_cleanup_with_callbacks(|| {
            self.end_waits(|_| Some(Outcome::Abandoned));
            group.leave_alike(first, &mut touched);
            self.all.clear();
            if !touched.is_empty() {
                review_together(touched);
            }
        });
        group.forget_parts();
    }
}

async fn set_up(claim: &Claim) {
    if claim.resource.members().is_some()
        && claim.resource.stock.get(claim.hold()).state != State::Working
    {
        Box::pin(claim.resource.clone().until_set_up(claim.hold(), false)).await;
    }
}

/// What [`seize_all`] asks for: any list of like requests, or a tuple of two to four that differ.
///
/// `Form` only tells those apart, and is inferred.
pub trait Requests<'a, Form> {
    /// A `Vec` or a tuple of what the requests give.
    type Grants;

    #[doc(hidden)]
    fn into_parts(self) -> Vec<Part<'a>>;

    #[doc(hidden)]
    fn grants(claims: Vec<Claim>) -> Self::Grants;
}

impl<'a, G: Grant, I: IntoIterator<Item = Seize<'a, G>>> Requests<'a, Vec<G>> for I {
    type Grants = Vec<G>;

    fn into_parts(self) -> Vec<Part<'a>> {
        self.into_iter().map(Part::from).collect()
    }

    fn grants(claims: Vec<Claim>) -> Vec<G> {
        claims.into_iter().map(G::from_claim).collect()
    }
}

macro_rules! tuples {
    ($(($($grant:ident $at:tt),*))*) => {$(
        impl<'a, $($grant: Grant),*> Requests<'a, ($($grant,)*)> for ($(Seize<'a, $grant>,)*) {
            type Grants = ($($grant,)*);

            fn into_parts(self) -> Vec<Part<'a>> {
                vec![$(self.$at.into()),*]
            }

            fn grants(claims: Vec<Claim>) -> Self::Grants {
                let mut claims = claims.into_iter();
                ($($grant::from_claim(claims.next().expect("each request has a claim")),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Waits until every request can be met, and takes them all at once. It holds none meanwhile.
///
/// The claims are in the order of the requests. Each request has its place in its own line, so
/// those behind it wait even beside idle units, unless the discipline is first-fit.
///
#[doc = example!(
    "let (berths, tugs) = (Resource::new(\"berths\", 1), Resource::new(\"tugs\", 3));"
    "let claims = seize_all([berths.seize(), tugs.seize().units(2)]).await;"
    "assert_eq!((claims.len(), berths.busy(), tugs.busy()), (2, 1, 2));"
    "let pilots = Pool::new(\"pilots\", [\"Ada\"]);"
    "let (pilot, _tug) = seize_all((pilots.seize(), tugs.seize())).await;"
    "assert_eq!(*pilot, \"Ada\");"
)]
///
/// # Cancel safety
///
/// As for [`seize`](super::Resource::seize).
#[track_caller]
pub fn seize_all<'a, Form, R: Requests<'a, Form>>(requests: R) -> impl Future<Output = R::Grants> {
    let mut parts = Parts::new(requests.into_parts());
    async move {
        let count = parts.all.len();
        if !parts.all.iter().all(Part::is_free) {
            let place = parts.all[0].resource().run().next_place();
            parts.all.iter_mut().for_each(|part| part.wait.set_place(place));
            parts.group(Needs::All(count));
        }
        poll_fn(|cx| {
            // The last part to join may complete the group, which grants those polled before it.
            let mut missing = (0..count).filter(|&at| !parts.poll_part(at, cx)).count();
            if missing < count {
                missing = (0..count).filter(|&at| !parts.poll_part(at, cx)).count();
            }
            if missing == 0 { Poll::Ready(()) } else { parts.wait(|_| true) }
        })
        .await;
        let mut claims = Vec::with_capacity(count);
        for at in 0..count {
            claims.push(parts.claim(at, parts.all[at].first_of_name == at));
        }
        drop(parts);
        for claim in &claims {
            set_up(claim).await;
        }
        R::grants(claims)
    }
}

/// Waits for any one of the requests, and returns its index and its claim.
///
/// If none is free it waits in every line, and the first to serve it has it. It counts once in
/// the `queue` of each name, and its wait belongs to the one that serves it. If it is given up or
/// unfinished, that counts for the first listed.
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
pub fn seize_any<'a, G: Grant>(
    rule: Choose,
    requests: impl IntoIterator<Item = Seize<'a, G>>,
) -> impl Future<Output = (usize, G)> {
    let mut parts = Parts::new(requests.into_iter().map(Part::from).collect());
    async move {
        let only = parts.choose(rule);
        let among = only.map_or(0..parts.all.len(), |at| at..at + 1);
        if only.is_none() {
            parts.group(Needs::Any(rule));
        }
        let index = poll_fn(|cx| match among.clone().find(|&at| parts.poll_part(at, cx)) {
            Some(index) => Poll::Ready(index),
            None if only.is_some() => Poll::Pending,
            None => parts.wait(|at| at == 0),
        })
        .await;
        let served = parts.all[index].first_of_name;
        let outcome = |at| if at == served { Outcome::Done } else { Outcome::Diverted };
        parts.end_waits(|at| (at != index).then(|| outcome(at)));
        let claim = parts.claim(index, true);
        drop(parts);
        set_up(&claim).await;
        (index, G::from_claim(claim))
    }
}

impl Parts<'_> {
    /// The one line to join, unless the request is to wait in all.
    fn choose(&self, rule: Choose) -> Option<usize> {
        let parts = &self.all;
        let open = (0..parts.len()).filter(|&at| parts[at].is_open());
        // A closed resource has a short line, but nobody would join it.
        let length = |&at: &usize| {
            let (resource, units) = (parts[at].resource(), parts[at].wait.terms().units);
            (resource.in_service.get() < units, resource.line.len())
        };
        let shortest =
            || (0..parts.len()).min_by_key(length).filter(|_| rule == Choose::ShortestLine);
        rule.among_free(open, |at| parts[at].resource()).or_else(shortest)
    }
}
