//! One request to several resources: for all of them, or for any one.
//!
//! It is one request, so each name that it asks counts it once.

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use sim_core::misuse;
use sim_core::spans::{Outcome, Site, SpanId};

use super::group::{Group, Needs};
use super::holding::Kind;
use super::request::Granted;
use super::review::review_together;
use super::units::Units;
use super::{Claim, Seize};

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

/// The parts of one request.
struct Parts<'a> {
    requests: Vec<Seize<'a>>,
    /// For each part, the first that asks a resource of the same name, which is measured for both.
    first_of_name: Vec<usize>,
    group: Option<Rc<Group>>,
    /// The wait of each part, from when the request has to wait until it ends.
    spans: Vec<SpanId>,
}

impl<'a> Parts<'a> {
    #[track_caller]
    fn new(requests: impl IntoIterator<Item = Seize<'a>>) -> Self {
        let mut requests: Vec<_> = requests.into_iter().collect();
        // A request that was made through a function pointer would name the standard library.
        let location = std::panic::Location::caller();
        requests.iter_mut().for_each(|seize| seize.wait.terms_mut().location = location);
        if requests.is_empty() {
            misuse("a request to several resources lists none");
        }
        let name = |at: usize| resource(&requests[at]).instrument().id();
        let address = |at: usize| Rc::as_ptr(resource(&requests[at]));
        let mut order = Vec::from_iter(0..requests.len());
        order.sort_unstable_by_key(|&at| (name(at), address(at)));
        let mut first_of_name = vec![0; requests.len()];
        for namesakes in order.chunk_by(|&a, &b| name(a) == name(b)) {
            let first = namesakes.iter().copied().min().unwrap_or_default();
            let (line, class) =
                (&resource(&requests[first]).line, requests[first].wait.terms().class);
            if namesakes.windows(2).any(|pair| address(pair[0]) == address(pair[1])) {
                misuse(format_args!("{line:?} is listed twice; ask once, with `units`"));
            } else if namesakes.iter().any(|&at| requests[at].wait.terms().class != class) {
                misuse(format_args!(
                    "{line:?} is asked in several classes, but its name counts the request once; \
                     give one class, or give the resources names of their own"
                ));
            }
            namesakes.iter().for_each(|&at| first_of_name[at] = first);
        }
        Self { requests, first_of_name, group: None, spans: Vec::new() }
    }

    /// Has the parts wait in their lines as one.
    fn group(&mut self, needs: Needs) {
        let group = self.group.insert(Group::new(needs));
        for seize in &mut self.requests {
            resource(seize).has_fast_path.set(false);
            if let Some(request) = seize.wait.request_mut() {
                request.details().group = Some(group.clone());
            }
        }
    }

    fn poll_part(&mut self, at: usize, cx: &mut Context<'_>) -> Option<Granted> {
        let Poll::Ready(granted) = Pin::new(&mut self.requests[at].wait).poll(cx) else {
            return None;
        };
        Some(Granted { wait: (!self.spans.is_empty()).then_some(SpanId::NONE), ..granted })
    }

    /// Opens a wait at each name, unless they are open. Only those that `count` have an outcome if
    /// the request is given up.
    fn wait<T>(&mut self, counts: impl Fn(usize) -> bool) -> Poll<T> {
        if self.spans.is_empty() && self.requests[0].wait.id().is_some() {
            let open = |(at, seize): (usize, &Seize<'_>)| {
                let (instrument, terms) = (resource(seize).instrument(), seize.wait.terms());
                match (self.first_of_name[at] == at, counts(at)) {
                    (false, _) => SpanId::NONE,
                    (true, true) => instrument.open_wait(terms),
                    (true, false) => instrument.open_repeat(Site::Wait, terms),
                }
            };
            self.spans = self.requests.iter().enumerate().map(open).collect();
        }
        Poll::Pending
    }

    fn end_waits(&mut self, outcome: impl Fn(usize) -> Outcome) {
        for (at, span) in self.spans.drain(..).enumerate() {
            resource(&self.requests[at]).instrument().close(span, outcome(at));
        }
    }

    fn claim(&self, at: usize, granted: Granted, is_counted: bool) -> Claim {
        let (units, location) = (resource(&self.requests[at]), granted.terms.location);
        let hold =
            if is_counted { units.hold(Kind::Claim, granted) } else { units.hold_again(granted) };
        Claim::new(units, hold, Kind::Claim, location)
    }
}

impl Drop for Parts<'_> {
    fn drop(&mut self) {
        let Some(group) = self.group.take() else { return };
        let (first, mut touched) = (resource(&self.requests[0]), Vec::new());
        first.run().run_cleanup_with_callbacks(|| {
            self.end_waits(|_| Outcome::Abandoned);
            group.leave_alike(first, &mut touched);
            self.requests.clear();
            review_together(touched);
        });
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
    let units = resource(seize);
    is_free(seize) || units.is_first_fit() && units.has_idle(seize.wait.terms().units)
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
    let mut parts = Parts::new(requests);
    async move {
        let count = parts.requests.len();
        if !parts.requests.iter().all(is_free) {
            let place = resource(&parts.requests[0]).run().next_place();
            parts.requests.iter_mut().for_each(|seize| seize.wait.set_place(place));
            parts.group(Needs::All(count));
        }
        let mut grants: Vec<Option<Granted>> = (0..count).map(|_| None).collect();
        poll_fn(|cx| {
            // The last part to join may complete the group, which grants those polled before it.
            for at in (0..count).chain(0..count - 1) {
                if grants[at].is_none() {
                    grants[at] = parts.poll_part(at, cx);
                }
            }
            if grants.iter().all(Option::is_some) { Poll::Ready(()) } else { parts.wait(|_| true) }
        })
        .await;
        parts.end_waits(|_| Outcome::Done);
        let claim = |(at, granted)| parts.claim(at, granted, parts.first_of_name[at] == at);
        grants.into_iter().flatten().enumerate().map(claim).collect()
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
pub fn seize_any<'a>(
    rule: Choose,
    requests: impl IntoIterator<Item = Seize<'a>>,
) -> impl Future<Output = (usize, Claim)> {
    let mut parts = Parts::new(requests);
    async move {
        if let Some(index) = rule.choose(&parts.requests) {
            return (index, parts.requests.swap_remove(index).await);
        }
        parts.group(Needs::Any(rule));
        let (index, granted) = poll_fn(|cx| {
            let mut indices = 0..parts.requests.len();
            let won = indices.find_map(|at| Some((at, parts.poll_part(at, cx)?)));
            won.map_or_else(|| parts.wait(|at| at == 0), Poll::Ready)
        })
        .await;
        let served = parts.first_of_name[index];
        parts.end_waits(|at| if at == served { Outcome::Done } else { Outcome::Diverted });
        (index, parts.claim(index, granted, true))
    }
}

impl Choose {
    /// The one line to join, unless the request is to wait in all.
    fn choose(self, requests: &[Seize<'_>]) -> Option<usize> {
        let (all, units) = (0..requests.len(), |index: usize| resource(&requests[index]));
        // A closed resource has a short line, but nobody would join it.
        let is_closed =
            |index: usize| units(index).in_service.get() < requests[index].wait.terms().units;
        let shortest =
            || all.clone().min_by_key(|&index| (is_closed(index), units(index).line.len()));
        let free = self.among_free(all.clone().filter(|&index| is_open(&requests[index])), units);
        free.or_else(|| (self == Self::ShortestLine).then(shortest)?)
    }

    pub(super) fn among_free<'a>(
        self,
        mut free: impl Iterator<Item = usize>,
        units: impl Fn(usize) -> &'a Rc<Units>,
    ) -> Option<usize> {
        match self {
            Self::InOrder | Self::ShortestLine => free.next(),
            Self::LeastBusy => {
                let share =
                    |index| units(index).taken.get() as f64 / units(index).in_service.get() as f64;
                free.min_by(|&a, &b| share(a).total_cmp(&share(b)))
            }
            Self::Random => {
                let free: Vec<usize> = free.collect();
                (!free.is_empty()).then(|| free[units(0).random_below(free.len())])
            }
        }
    }
}
