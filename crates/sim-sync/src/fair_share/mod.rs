//! Capacity that all of its jobs share at once.

mod network;

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use network::{Job, Network, Route};
use sim_core::spans::{Level, Outcome, Shape, SpanId};
use sim_core::{Draw, Instrument, Primitive, Wait, WaitId, WaitList, Waiter, misuse};
use smallvec::SmallVec;

struct Share {
    instrument: Instrument,
    /// Its place among the run's shares.
    number: usize,
    rate: Cell<f64>,
    /// The most that a job gets for each unit of its weight.
    limit: Cell<f64>,
    jobs: Cell<usize>,
    /// The keys of the routes that use it.
    routes: RefCell<Vec<usize>>,
    /// The latest rebalancing that has reached it, and its place among that one's shares.
    visit: Cell<u64>,
    place: Cell<usize>,
    /// The waits of the jobs whose route starts here. Their stays are what is measured.
    line: Rc<WaitList<Request>>,
    network: Rc<Network>,
}

/// A processor or a link: all of its jobs go on at once, and share its rate by their weights.
///
/// It is measured as a zone is, with its rate as its `capacity`, and has a `utilization`.
///
#[doc = example!(
    "let link = FairShare::new(\"link\", 10.0);"
    "let send = async |megabytes| { link.work(megabytes).await; now() };"
    "assert_eq!(join(send(10.0), send(30.0)).await, (2.0, 4.0));"
)]
pub struct FairShare(Rc<Share>);

handle!(FairShare, |share| &share.instrument);

impl FairShare {
    /// A share that does `rate` of work in a unit of time. The rate is finite, and may be 0.
    #[track_caller]
    pub fn new(name: impl AsRef<str>, rate: f64) -> Self {
        let instrument = Instrument::new(name.as_ref(), "FairShare", Shape::Zone);
        let network = instrument.run().local::<Network>();
        let share = Self(Rc::new(Share {
            number: network.next_number(),
            rate: Cell::new(0.0),
            limit: Cell::new(f64::INFINITY),
            jobs: Cell::new(0),
            routes: RefCell::default(),
            visit: Cell::new(0),
            place: Cell::new(0),
            line: WaitList::new(instrument.unmeasured_copy("work on FairShare")),
            instrument,
            network,
        }));
        share.set_rate(rate);
        share
    }

    /// Gives no job more than `rate` for each unit of its weight, as one core of a processor does.
    #[track_caller]
    pub fn each_at_most(self, rate: f64) -> Self {
        self.0.instrument.check();
        if rate <= 0.0 || rate.is_nan() {
            misuse(format_args!(
                "the most for each job on {self:?} must be positive, but is {rate}"
            ));
        }
        self.0.limit.set(rate);
        self.0.network.rebalance(std::slice::from_ref(&self.0));
        self
    }

    /// Also reports the share of jobs that take at most `target`, as `within_target`.
    #[track_caller]
    pub fn target(self, target: f64) -> Self {
        self.0.instrument.set_target(target);
        self
    }

    /// Changes the rate. At 0 its jobs stand still.
    #[track_caller]
    pub fn set_rate(&self, rate: f64) {
        self.0.instrument.check();
        if !(rate >= 0.0 && rate.is_finite()) {
            misuse(format_args!(
                "the rate of {self:?} must be finite and not negative, but is {rate}"
            ));
        }
        self.0.rate.set(rate);
        self.0.instrument.set_level(Level::Capacity, rate);
        self.0.network.rebalance(std::slice::from_ref(&self.0));
    }

    /// The rate.
    #[track_caller]
    pub fn rate(&self) -> f64 {
        self.0.instrument.check_read();
        self.0.rate.get()
    }

    /// How many jobs it has.
    #[track_caller]
    pub fn jobs(&self) -> usize {
        self.0.instrument.check_read();
        self.0.jobs.get()
    }

    /// Waits until `amount` of work has been done. The amount is drawn at once.
    ///
    /// # Cancel safety
    ///
    /// The work that was done is lost, and the other jobs get its share.
    #[track_caller]
    pub fn work(&self, amount: impl Draw) -> Work<'_> {
        share_all([self], amount)
    }
}

/// Waits until `amount` of work has gone through all of `shares` at once, as a transfer goes through
/// the links of its path.
///
/// The rates are max-min fair: no job can get more without taking from one that has no more for its
/// weight. What a job cannot use at one share, because another holds it back, goes to the others there.
///
#[doc = example!(
    "let (wide, narrow) = (FairShare::new(\"wide\", 10.0), FairShare::new(\"narrow\", 2.0));"
    "let far = async { share_all([&wide, &narrow], 8.0).await; now() };"
    "let near = async { wide.work(8.0).await; now() };"
    "assert_eq!(join(far, near).await, (4.0, 1.0));"
)]
///
/// # Cancel safety
///
/// As for [`FairShare::work`].
#[track_caller]
pub fn share_all<'a>(
    shares: impl IntoIterator<Item = &'a FairShare>,
    amount: impl Draw,
) -> Work<'a> {
    let mut shares = SmallVec::<[_; 4]>::from_iter(shares);
    shares.iter().for_each(|share| share.0.instrument.check());
    shares.sort_by_key(|share| share.0.number);
    let amount = amount.draw();
    let Some(&first) = shares.first() else { misuse("work on several shares lists none") };
    if let Some(pair) = shares.windows(2).find(|pair| pair[0].0.number == pair[1].0.number) {
        misuse(format_args!("{:?} is listed twice", pair[0]));
    } else if !(amount >= 0.0 && amount.is_finite()) {
        misuse(format_args!(
            "the work on {first:?} must be finite and not negative, but is {amount}"
        ));
    }
    let request = Request { amount, weight: 1.0, job: None, stays: SmallVec::new() };
    Work(Wait::new(Rules { shares, location: Location::caller() }, request).priority(0))
}

/// The future of [`FairShare::work`] and [`share_all`].
///
#[doc = example!(
    "let cpu = FairShare::new(\"cpu\", 4.0);"
    "let heavy = async { cpu.work(3.0).weight(3.0).await; now() };"
    "assert_eq!(join(heavy, cpu.work(5.0)).await.0, 1.0);"
)]
#[derive(Debug)]
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Work<'a>(Wait<Rules<'a>>);

impl Work<'_> {
    /// Gives the job this many shares where others have one.
    #[track_caller]
    pub fn weight(mut self, weight: f64) -> Self {
        if !(weight > 0.0 && weight.is_finite()) {
            misuse(format_args!("a weight must be positive and finite, but is {weight}"));
        }
        self.0.request_mut().into_iter().for_each(|request| request.weight = weight);
        self
    }
}

impl Future for Work<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        Pin::new(&mut self.0).poll(cx)
    }
}

struct Request {
    amount: f64,
    weight: f64,
    job: Option<Job>,
    /// One for each name among its shares.
    stays: SmallVec<[SpanId; 4]>,
}

struct Rules<'a> {
    /// In the order of their numbers.
    shares: SmallVec<[&'a FairShare; 4]>,
    location: &'static Location<'static>,
}

impl Rules<'_> {
    fn first(&self) -> &Share {
        &self.shares[0].0
    }

    fn end(&self, request: &Request, outcome: Outcome) {
        request.stays.iter().for_each(|&stay| self.first().instrument.close(stay, outcome));
    }
}

impl Primitive for Rules<'_> {
    type Request = Request;
    type Output = ();

    fn list(&self) -> &WaitList<Request> {
        &self.first().line
    }

    fn joined(&self, id: WaitId) {
        let Some(mut request) = self.list().request_mut(id) else { return };
        for (at, share) in self.shares.iter().enumerate() {
            let instrument = &share.0.instrument;
            if self.shares[..at].iter().all(|other| other.0.instrument.id() != instrument.id()) {
                request.stays.push(instrument.open_stay(self.location, None));
            }
        }
        let route = Route::from_iter(self.shares.iter().map(|share| share.0.clone()));
        request.job = Some(self.first().network.add(route, id, request.amount, request.weight));
    }

    fn review(&self) {}

    fn take(&self, waiter: Waiter<Request>) {
        self.end(&waiter.request, Outcome::Done);
    }

    fn withdrawn(&self, waiter: &mut Waiter<Request>) {
        self.end(&waiter.request, Outcome::Abandoned);
        if let Some(job) = waiter.request.job.filter(|_| !waiter.is_granted()) {
            self.first().network.remove(job);
        }
    }
}
