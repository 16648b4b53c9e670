//! Which of several call instructions polls a process.
//!
//! Where a hypervisor turns off the predictor of indirect calls, as many clouds do against Spectre,
//! each call is guessed to go where it went last. Plain branches are still predicted from history.
//! So each type of process keeps to one of four calls, which plain branches choose between.

use std::cell::{Cell, RefCell};

use super::VTable;

/// Deals the types of a run's processes out to the calls, in turn.
#[derive(Default)]
pub(super) struct Sites(RefCell<Vec<&'static VTable>>);

/// A process's call, and whether it needs more than a poll. One test reads both.
#[derive(Default)]
pub(in crate::process) struct Route(Cell<u8>);

const SITES: u8 = 4;

impl Sites {
    #[inline(never)]
    pub(super) fn assign(&self, route: &Route, vtable: &'static VTable) {
        let mut seen = self.0.borrow_mut();
        let at = seen.iter().position(|&it| std::ptr::eq(it, vtable)).unwrap_or_else(|| {
            seen.push(vtable);
            seen.len() - 1
        });
        route.0.set(at as u8 % SITES);
    }
}

impl Route {
    /// Whether it has a priority or extras, so that a poll and its end take more than usual.
    #[inline(always)]
    pub(in crate::process) fn is_special(&self) -> bool {
        self.0.get() >= SITES
    }

    #[inline(always)]
    pub(in crate::process) fn set_special(&self, is_special: bool) {
        self.0.update(|route| route % SITES + SITES * u8::from(is_special));
    }

    #[inline(always)]
    pub(super) fn call<T>(&self, call: impl Fn() -> T) -> T {
        match (self.0.get() & 2 != 0, self.0.get() & 1 != 0) {
            (false, false) => apart::<0, T>(call),
            (false, true) => apart::<1, T>(call),
            (true, false) => apart::<2, T>(call),
            (true, true) => apart::<3, T>(call),
        }
    }
}

/// Keeps the compiler from merging this call with the others.
#[inline(always)]
fn apart<const SITE: u8, T>(call: impl Fn() -> T) -> T {
    mark::<SITE>();
    let value = call();
    mark::<SITE>();
    value
}

#[inline(always)]
fn mark<const SITE: u8>() {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: this is only a comment.
    unsafe {
        std::arch::asm!("/* {} */", const SITE, options(nomem, nostack, preserves_flags));
    }
}
