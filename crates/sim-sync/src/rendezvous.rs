//! Two processes meet and swap values.

use std::rc::Rc;

use sim_core::spans::Shape;
use sim_core::{Instrument, Primitive, Terms, Wait, WaitList, Waiter};

/// What a waiter brought, until it meets someone, and then what it was given.
struct Hands<Gives, Gets> {
    gives: Option<Gives>,
    gets: Option<Gets>,
}

struct Sides<A, B> {
    offers: Rc<WaitList<Hands<A, B>>>,
    accepts: Rc<WaitList<Hands<B, A>>>,
}

/// Pairs each process that offers an `A` with one that accepts it and answers with a `B`.
///
/// Whoever comes first waits. Those who offer are measured under the name, and those who accept
/// under `NAME.acceptors`.
///
#[doc = example!(
    "let rank = Rendezvous::new(\"taxi rank\");"
    "let kerb = rank.clone();"
    "Spawner::new().after(2.0).spawn(async move {"
    "    assert_eq!(kerb.accept(\"cab 7\").await, \"airport\");"
    "});"
    "assert_eq!(rank.offer(\"airport\").await, \"cab 7\");"
)]
pub struct Rendezvous<A = (), B = ()>(Rc<Sides<A, B>>);

handle!(Rendezvous<A, B>, |sides| sides.offers.instrument());

impl<A: 'static, B: 'static> Rendezvous<A, B> {
    /// A meeting point where nobody waits.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        let instrument = Instrument::new(name.as_ref(), "Rendezvous", Shape::Line);
        let accepts = WaitList::new(instrument.part("acceptors", Shape::Line));
        Self(Rc::new(Sides { offers: WaitList::new(instrument), accepts }))
    }

    /// Waits for a process that accepts, and swaps values with it.
    ///
    /// # Cancel safety
    ///
    /// Before the meeting, the value is dropped and nobody sees it. A meeting cannot be undone,
    /// since the partner has gone on, so after it the partner's value is dropped.
    #[track_caller]
    pub fn offer(&self, value: A) -> Meet<'_, A, B> {
        Meet::new(Side { own: &self.0.offers, other: &self.0.accepts }, value)
    }

    /// Waits for a process that offers, and swaps values with it.
    ///
    /// # Cancel safety
    ///
    /// As for [`offer`](Self::offer).
    #[track_caller]
    pub fn accept(&self, answer: B) -> Meet<'_, B, A> {
        Meet::new(Side { own: &self.0.accepts, other: &self.0.offers }, answer)
    }
}

awaitable! {
    /// The future of [`Rendezvous::offer`] and [`Rendezvous::accept`].
    ///
    #[doc = example!(
        "let desk = Rendezvous::new(\"desk\");"
        "assert_eq!(join(desk.offer(\"coat\"), desk.accept(17)).await, (17, \"coat\"));"
    )]
    Meet<'a, Gives, Gets>(Side<'a, Gives, Gets>) -> Gets
}

impl<'a, Gives, Gets> Meet<'a, Gives, Gets> {
    #[track_caller]
    fn new(side: Side<'a, Gives, Gets>, value: Gives) -> Self {
        Self(Wait::new(side, Hands { gives: Some(value), gets: None }))
    }
}

struct Side<'a, Gives, Gets> {
    own: &'a WaitList<Hands<Gives, Gets>>,
    other: &'a WaitList<Hands<Gets, Gives>>,
}

impl<Gives, Gets> Primitive for Side<'_, Gives, Gets> {
    type Request = Hands<Gives, Gets>;
    type Output = Gets;

    fn list(&self) -> &WaitList<Self::Request> {
        self.own
    }

    fn try_now(&self, own: &mut Self::Request, _: &Terms) -> Option<Gets> {
        self.other.grant_while(|partner| {
            let is_first = own.gets.is_none();
            if is_first {
                (own.gets, partner.request.gets) = (partner.request.gives.take(), own.gives.take());
            }
            is_first
        });
        own.gets.take()
    }

    // At most one side ever has a line, and only an arrival on the other shortens it.
    fn review(&self) {}

    fn only_waits(&self) -> bool {
        true
    }

    fn take(&self, waiter: Waiter<Self::Request>) -> Gets {
        waiter.request.gets.expect("a meeting fills both hands")
    }
}
