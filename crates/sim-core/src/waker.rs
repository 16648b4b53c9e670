//! A waker that is only a process's number.
//!
//! Invariant: the data pointer of a waker with our vtable is a [`Token`], never an address. Nothing
//! dereferences it, so such a waker may be copied, kept and sent anywhere. Waking looks the token
//! up in the current thread's run, where a stale or foreign one matches no process.

#![allow(unsafe_code)]

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::task::{RawWaker, RawWakerVTable, Waker};

use crate::Run;

const _: () = assert!(usize::BITS >= 64, "dwell needs a 64-bit target");

/// The index of a process's record, under a stamp that tells it from that record's other users
/// and from the processes of other runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Token(u64);

impl Token {
    const SLOT_BITS: u32 = 27;
    /// The most records that a run can have. The last index is never used.
    pub(crate) const SLOTS: usize = (1 << Self::SLOT_BITS) - 1;
    pub(crate) const NOBODY: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn new(slot: usize, stamp: u64) -> Self {
        Self(stamp << Self::SLOT_BITS | slot as u64)
    }

    #[inline]
    pub(crate) fn slot(self) -> usize {
        self.0 as usize & Self::SLOTS
    }

    /// How many stamps were given out from this token's up to `stamp`.
    pub(crate) fn age(self, stamp: u64) -> u64 {
        stamp.wrapping_sub(self.0 >> Self::SLOT_BITS) & (u64::MAX >> Self::SLOT_BITS)
    }

    /// The process that `waker` wakes, unless it is a combinator's.
    #[inline]
    pub(crate) fn of(waker: &Waker) -> Option<Self> {
        ptr::eq(waker.vtable(), &VTABLE).then(|| Self(waker.data().addr() as u64))
    }

    /// A stamp starts at a random value, so no other waker's data is ever this word.
    #[inline]
    pub(crate) fn is_woken_by(self, waker: &Waker) -> bool {
        waker.data().addr() as u64 == self.0
    }

    #[inline]
    pub(crate) fn waker(self) -> ManuallyDrop<Waker> {
        // SAFETY: no function of the vtable dereferences the pointer or shares unsynchronised
        // state between threads.
        ManuallyDrop::new(unsafe { Waker::new(ptr::without_provenance(self.0 as usize), &VTABLE) })
    }
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(copy, wake, wake, |_| {});

fn copy(data: *const ()) -> RawWaker {
    RawWaker::new(data, &VTABLE)
}

fn wake(data: *const ()) {
    let token = Token(data.addr() as u64);
    if !Run::try_current().is_some_and(|run| run.0.processes.wake(token)) {
        let count = STRAY_COUNT.fetch_add(1, Ordering::AcqRel);
        STRAYS[count % STRAYS.len()].store(token.0, Ordering::Release);
    }
}

/// The latest wake-ups that reached no process. A run that finds one of its live processes here
/// has lost a wake-up, and fails.
static STRAYS: [AtomicU64; 64] = [const { AtomicU64::new(Token::NOBODY.0) }; 64];
static STRAY_COUNT: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn strays() -> impl Iterator<Item = Token> {
    let seen = STRAYS.iter().take(STRAY_COUNT.load(Ordering::Acquire));
    seen.map(|token| Token(token.load(Ordering::Acquire)))
}
