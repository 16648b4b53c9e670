//! What a wait for held units really waits for, where not every unit would do.

use hashbrown::{HashMap, HashSet};

use crate::stall::{Limits, LineView};
use crate::{Hold, Holding, Stock, WaitList, Waiter};

/// A thing with a line that waits for the units of a [`Stock`].
pub trait Stocked: 'static {
    /// What a wait in its line asks for.
    type Request: 'static;
    /// What is kept for each holder.
    type Holding: Holding;

    /// The line.
    fn line(&self) -> &WaitList<Self::Request>;

    /// The holders.
    fn stock(&self) -> &Stock<Self::Holding>;

    /// What a wait in line needs.
    fn prospect(&self, _waiter: &Waiter<Self::Request>) -> Prospect {
        Prospect::AnyUnit
    }

    /// What a holder that is stopped needs.
    fn prospect_of_stopped(&self, _hold: Hold) -> Prospect {
        Prospect::AnyUnit
    }

    /// The process of a hold that is [watched](Stock::watch_blocking) has become blocked, or no
    /// longer is.
    fn set_blocked(&self, _hold: Hold, _is_blocked: bool) {}
}

/// That part of [`Stocked`], for any types.
pub(crate) trait BlockWatcher {
    fn set_blocked(&self, hold: Hold, is_blocked: bool);
}

impl<T: Stocked> BlockWatcher for T {
    fn set_blocked(&self, hold: Hold, is_blocked: bool) {
        Stocked::set_blocked(self, hold, is_blocked);
    }
}

/// What a wait needs before it can go on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Prospect {
    /// The release of any of the units.
    AnyUnit,
    /// The release of some units only.
    Among {
        /// How many units would do.
        units: usize,
        /// Those who hold them.
        holds: Vec<Hold>,
    },
    /// The release of any one of some holds, which these words name after the thing's.
    Behind(Vec<Hold>, String),
    /// Something else than a release, which these words name after the thing's.
    Other(String),
    /// What can never be, for the reason in these words.
    Never(String),
}

/// The line of `owner`, with a view of its own for the waits of each prospect.
pub(super) fn views<T: Stocked>(owner: &T) -> Vec<LineView> {
    let (line, stock) = (owner.line(), owner.stock());
    let (holds, stopped) = stock.views();
    let stopped = stopped.into_iter().map(|(hold, wait)| (owner.prospect_of_stopped(hold), wait));
    let (mut groups, mut by_prospect) =
        (vec![(Prospect::AnyUnit, Vec::with_capacity(line.len()))], HashMap::new());
    let mut add = |(prospect, wait)| {
        let at = match prospect {
            Prospect::AnyUnit => 0,
            _ => *by_prospect.entry(prospect).or_insert_with_key(|prospect: &Prospect| {
                groups.push((prospect.clone(), Vec::new()));
                groups.len() - 1
            }),
        };
        groups[at].1.push(wait);
    };
    stopped.for_each(&mut add);
    line.visit_waits(|waiter, wait| {
        add((if wait.is_in_line { owner.prospect(waiter) } else { Prospect::AnyUnit }, wait));
    });
    let view = |(prospect, waits)| {
        let view = line.view_of(waits);
        let among = |capacity, among: Vec<Hold>, view| {
            let among = HashSet::<Hold>::from_iter(among);
            let holds = holds.iter().filter(|hold| among.contains(&hold.key.1)).cloned().collect();
            LineView { limits: Some(Limits { capacity, overtaking: true }), holds, ..view }
        };
        match prospect {
            Prospect::AnyUnit => {
                LineView { limits: Some(stock.limits()), holds: holds.clone(), ..view }
            }
            Prospect::Among { units, holds } => among(units, holds, view),
            Prospect::Behind(holds, why) => {
                LineView { obstacle: Some((why, false)), ..among(holds.len(), holds, view) }
            }
            Prospect::Other(why) => LineView { obstacle: Some((why, false)), ..view },
            Prospect::Never(why) => LineView { obstacle: Some((why, true)), ..view },
        }
    };
    groups.into_iter().filter(|group| !group.1.is_empty()).map(view).collect()
}
