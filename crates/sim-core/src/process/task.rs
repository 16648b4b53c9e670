//! A process's future, with its type erased, in recycled memory.
//!
//! Invariant: a [`Task`] that is not empty owns a block of its vtable's layout, which starts with a
//! [`Header`]. Unless the header says `Dropping` or `Dropped`, the block also holds a live future
//! of the vtable's type, which never moves. The header says `Lent` or `Dropping` exactly while a
//! [`Lent`] exists, and only that touches the future. A block is reused or freed only once its
//! header says `Dropped`; a task that is dropped sooner leaks it.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::type_name;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Context, Poll};

use crate::Outcome;

/// Blocks come in multiples of this size, with this alignment.
const GRAIN: usize = 16;
/// Blocks of this many grains or more go straight to the allocator.
const CLASSES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Idle,
    Lent,
    Dropping,
    Dropped,
}

struct Header {
    vtable: &'static VTable,
    state: Cell<Use>,
}

#[repr(C)]
struct Block<F> {
    header: Header,
    future: F,
}

struct VTable {
    poll: unsafe fn(NonNull<Header>, &mut Context<'_>) -> Poll<()>,
    drop: unsafe fn(NonNull<Header>),
    layout: Layout,
    /// Its size in grains, or `CLASSES` if it is not recycled.
    class: usize,
    type_name: fn() -> &'static str,
}

impl VTable {
    const fn of<N, F: Future<Output: Outcome>>() -> Self {
        let class = size_of::<Block<F>>().div_ceil(GRAIN);
        let is_recycled = class < CLASSES && align_of::<Block<F>>() <= GRAIN;
        Self {
            poll: poll::<F>,
            drop: drop::<F>,
            layout: if is_recycled { layout_of(class) } else { Layout::new::<Block<F>>() },
            class: if is_recycled { class } else { CLASSES },
            type_name: type_name::<N>,
        }
    }
}

const fn layout_of(class: usize) -> Layout {
    match Layout::from_size_align(class * GRAIN, GRAIN) {
        Ok(layout) => layout,
        Err(_) => panic!("a class is small"),
    }
}

/// # Safety
///
/// `block` is a `Block<F>` with a live future, and nothing else refers to that.
unsafe fn poll<F: Future<Output: Outcome>>(
    block: NonNull<Header>,
    cx: &mut Context<'_>,
) -> Poll<()> {
    // SAFETY: as the caller promises, and the future never moves.
    let future = unsafe { Pin::new_unchecked(&mut (*block.cast::<Block<F>>().as_ptr()).future) };
    future.poll(cx).map(Outcome::settle)
}

/// # Safety
///
/// As for [`poll`], and the future is not used again.
unsafe fn drop<F>(block: NonNull<Header>) {
    // SAFETY: as the caller promises.
    unsafe { (&raw mut (*block.cast::<Block<F>>().as_ptr()).future).drop_in_place() }
}

/// The blocks of ended processes, by class. Each starts with the address of the next.
pub(super) struct Pool(Box<[Option<NonNull<Header>>; CLASSES]>);

impl Default for Pool {
    fn default() -> Self {
        Self(Box::new([None; CLASSES]))
    }
}

impl Pool {
    #[inline(always)]
    fn pop(&mut self, class: usize) -> Option<NonNull<Header>> {
        let first = self.0.get_mut(class)?;
        // SAFETY: the pool owns its blocks, and `recycle` wrote a link at the start of each.
        first.inspect(|block| *first = unsafe { block.cast().read() })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(block) = self.pop(class) {
                // SAFETY: a block of this class was allocated with this layout.
                unsafe { alloc::dealloc(block.as_ptr().cast(), layout_of(class)) }
            }
        }
    }
}

#[inline(never)]
fn allocate(layout: Layout) -> NonNull<Header> {
    // SAFETY: the layout has room for a header, so its size is not zero.
    let block = NonNull::new(unsafe { alloc::alloc(layout) });
    block.unwrap_or_else(|| alloc::handle_alloc_error(layout)).cast()
}

pub(super) struct Task(Option<NonNull<Header>>);

impl Task {
    /// A task that takes its name from the type `N`.
    ///
    /// With no destructor to run if something panics on the way here, the compiler builds the
    /// future in its block, and does not copy it three times.
    #[inline(always)]
    pub(super) fn new<N, F: Future<Output: Outcome> + 'static>(
        future: ManuallyDrop<F>,
        pool: &mut Pool,
    ) -> Self {
        // SAFETY: the future borrows nothing.
        unsafe { Self::borrowing::<N, F>(future, pool) }
    }

    /// # Safety
    ///
    /// The future is neither polled nor dropped once a borrow in `F` has ended.
    #[inline(always)]
    pub(super) unsafe fn borrowing<N, F>(future: ManuallyDrop<F>, pool: &mut Pool) -> Self
    where
        F: Future<Output: Outcome>,
    {
        let vtable = &const { VTable::of::<N, F>() };
        let block = pool.pop(vtable.class).unwrap_or_else(|| allocate(vtable.layout));
        // SAFETY: the block is unused, and large and aligned enough for a `Block<F>`.
        unsafe {
            block.write(Header { vtable, state: Cell::new(Use::Idle) });
            (&raw mut (*block.cast::<Block<F>>().as_ptr()).future)
                .write(ManuallyDrop::into_inner(future));
        }
        Self(Some(block))
    }

    #[inline(always)]
    fn header(&self) -> Option<&Header> {
        // SAFETY: the task owns the block, and nothing borrows a header mutably.
        self.0.map(|block| unsafe { block.as_ref() })
    }

    /// The future, unless it is lent already or has been dropped.
    #[inline(always)]
    pub(super) fn lend(&self) -> Option<Lent> {
        let header = self.header().filter(|header| header.state.get() == Use::Idle)?;
        header.state.set(Use::Lent);
        self.0.map(Lent)
    }

    pub(super) fn is_polled(&self) -> bool {
        self.header().is_some_and(|header| header.state.get() == Use::Lent)
    }

    /// Empties the task, and takes its memory back if the future has been dropped.
    #[inline(always)]
    pub(super) fn recycle(&mut self, pool: &mut Pool) {
        let header = self.header().filter(|header| header.state.get() == Use::Dropped);
        let (Some(vtable), Some(block)) = (header.map(|it| it.vtable), self.0.take()) else {
            return;
        };
        match pool.0.get_mut(vtable.class) {
            // SAFETY: the block is unused now, and has room for an address.
            Some(first) => unsafe { block.cast().write(first.replace(block)) },
            // SAFETY: it was allocated with this layout.
            None => unsafe { alloc::dealloc(block.as_ptr().cast(), vtable.layout) },
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        self.header().map_or("process", |header| (header.vtable.type_name)())
    }

    /// Starts loading the future into the cache.
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        if let Some(block) = self.0 {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            for offset in [0, 64, 112] {
                let line = block.as_ptr().cast::<i8>().wrapping_add(offset).cast_const();
                // SAFETY: a prefetch accepts any address, and every x86-64 processor has it.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
            }
        }
    }
}

/// The sole right to a task's future, which borrows nothing, so that the table can change while
/// the future runs.
pub(super) struct Lent(NonNull<Header>);

impl Lent {
    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: the block stays allocated while it is lent.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        // SAFETY: by the invariant.
        unsafe { (self.header().vtable.poll)(self.0, cx) }
    }

    #[inline(always)]
    pub(super) fn drop_future(self) {
        /// Holds even if the destructor panics.
        struct Done<'a>(&'a Header);

        impl Drop for Done<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                self.0.state.set(Use::Dropped);
            }
        }

        let this = ManuallyDrop::new(self);
        let done = Done(this.header());
        done.0.state.set(Use::Dropping);
        // SAFETY: by the invariant, and the state keeps the future from being lent again.
        unsafe { (done.0.vtable.drop)(this.0) }
    }
}

impl Drop for Lent {
    #[inline(always)]
    fn drop(&mut self) {
        self.header().state.set(Use::Idle);
    }
}
