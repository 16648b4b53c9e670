//! Which of several free resources, or of a pool's idle members, takes a request.

use std::rc::Rc;

use super::units::Units;

/// How [`seize_any`](super::seize_any) chooses among the resources that are free, or a
/// [`Pool`](super::Pool) among its idle members. The first listed goes first among equals.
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
    /// The one that has been idle for longest. A resource with a unit in use goes last.
    LongestIdle,
    /// The resource with the smallest share of its capacity in use, or the member that has been
    /// held for the least time.
    LeastBusy,
    /// The first listed. If none is free, the request joins the shortest line and stays in it. A
    /// pool has only one line, so this is not for its members.
    ShortestLine,
    /// Any, by the generator of the pool or of the first resource.
    Random,
}

impl Choose {
    pub(super) fn among_free<'a>(
        self,
        mut free: impl Iterator<Item = usize>,
        units: impl Fn(usize) -> &'a Rc<Units>,
    ) -> Option<usize> {
        let key = |index| match (self, units(index)) {
            (Self::LongestIdle, it) if it.taken.get() == 0 => it.last_used.get(),
            (Self::LongestIdle, _) => f64::INFINITY,
            (_, it) => it.taken.get() as f64 / it.in_service.get() as f64,
        };
        match self {
            Self::InOrder | Self::ShortestLine => free.next(),
            Self::LongestIdle | Self::LeastBusy => free.min_by(|&a, &b| key(a).total_cmp(&key(b))),
            Self::Random => {
                let free: Vec<usize> = free.collect();
                (!free.is_empty()).then(|| free[units(0).random_below(free.len())])
            }
        }
    }
}
