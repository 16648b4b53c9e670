//! A process's future, with its type erased, in recycled memory.
//!
//! Invariant: a [`Task`], or a [`TaskCell`] that is not empty, owns a block of its vtable's layout,
//! which holds a live future of its vtable's type. The future never moves, and is dropped before
//! its block is reused or freed.

#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::type_name;
use std::mem::ManuallyDrop;
use std::pin::Pin;
use std::ptr::NonNull;
use std::task::{Context, Poll};

use crate::Outcome;

/// Blocks come in multiples of this size, with this alignment.
const GRAIN: usize = 16;
/// Larger futures go straight to the allocator.
const LARGEST_RECYCLED: usize = 2048;

struct VTable {
    poll: unsafe fn(NonNull<u8>, &mut Context<'_>) -> Poll<()>,
    drop: unsafe fn(NonNull<u8>),
    layout: Layout,
    type_name: fn() -> &'static str,
}

const fn layout_of<F>() -> Layout {
    let align = if align_of::<F>() > GRAIN { align_of::<F>() } else { GRAIN };
    let size = if size_of::<F>() > 0 { size_of::<F>() } else { 1 };
    match Layout::from_size_align(size.next_multiple_of(GRAIN), align) {
        Ok(layout) => layout,
        Err(_) => panic!("a future is too large"),
    }
}

/// # Safety
///
/// `future` points to a live `F` that never moves, and nothing else refers to it.
unsafe fn poll<F: Future<Output: Outcome>>(future: NonNull<u8>, cx: &mut Context<'_>) -> Poll<()> {
    // SAFETY: as the caller promises.
    unsafe { Pin::new_unchecked(future.cast::<F>().as_mut()) }.poll(cx).map(Outcome::settle)
}

/// # Safety
///
/// `future` points to a live `F` that is not used again.
unsafe fn drop<F>(future: NonNull<u8>) {
    // SAFETY: as the caller promises.
    unsafe { future.cast::<F>().drop_in_place() }
}

/// Memory from the global allocator that holds nothing.
pub(super) struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

impl Block {
    fn new(layout: Layout) -> Self {
        // SAFETY: `layout_of` never gives a size of zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) });
        Self { start: start.unwrap_or_else(|| alloc::handle_alloc_error(layout)), layout }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout, and has one owner.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// The blocks of finished processes, by size.
#[derive(Default)]
pub(super) struct Pool(Vec<Vec<Block>>);

impl Pool {
    #[inline]
    fn class(layout: Layout) -> Option<usize> {
        let fits = layout.align() == GRAIN && layout.size() <= LARGEST_RECYCLED;
        fits.then_some(layout.size() / GRAIN)
    }

    #[inline]
    fn take(&mut self, layout: Layout) -> Block {
        let recycled = Self::class(layout).and_then(|class| self.0.get_mut(class)?.pop());
        recycled.unwrap_or_else(|| Block::new(layout))
    }

    #[inline]
    pub(super) fn put(&mut self, block: Block) {
        if let Some(class) = Self::class(block.layout) {
            if class >= self.0.len() {
                self.0.resize_with(class + 1, Vec::new);
            }
            self.0[class].push(block);
        }
    }
}

pub(super) struct Task {
    future: NonNull<u8>,
    vtable: &'static VTable,
}

impl Task {
    /// A task that takes its name from the type `N`.
    #[inline]
    pub(super) fn new<N, F: Future<Output: Outcome> + 'static>(future: F, pool: &mut Pool) -> Self {
        // SAFETY: the future borrows nothing.
        unsafe { Self::borrowing::<N, F>(future, pool) }
    }

    /// # Safety
    ///
    /// The task is neither polled nor dropped once a borrow in `F` has ended.
    #[inline]
    pub(super) unsafe fn borrowing<N, F>(future: F, pool: &mut Pool) -> Self
    where
        F: Future<Output: Outcome>,
    {
        let vtable = &const {
            VTable {
                poll: poll::<F>,
                drop: drop::<F>,
                layout: layout_of::<F>(),
                type_name: type_name::<N>,
            }
        };
        let block = ManuallyDrop::new(pool.take(vtable.layout));
        // SAFETY: the block is empty, and large and aligned enough for an `F`.
        unsafe { block.start.cast::<F>().write(future) };
        Self { future: block.start, vtable }
    }

    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        // SAFETY: by the invariant, and `&mut self` excludes other references.
        unsafe { (self.vtable.poll)(self.future, cx) }
    }

    /// Drops the future and returns its memory.
    #[inline]
    pub(super) fn into_block(self) -> Block {
        // SAFETY: the task is not used or dropped again.
        unsafe { ManuallyDrop::new(self).empty() }
    }

    /// # Safety
    ///
    /// The task is not used again.
    #[inline]
    unsafe fn empty(&mut self) -> Block {
        // Made first, so that a destructor that panics does not leak the memory.
        let block = Block { start: self.future, layout: self.vtable.layout };
        // SAFETY: by the invariant, and as the caller promises.
        unsafe { (self.vtable.drop)(self.future) };
        block
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        // SAFETY: this is the task's last use.
        unsafe { self.empty() };
    }
}

/// Where a task rests between polls. It knows the task's name even while the task is out.
///
/// A cell that is dropped full leaks its task.
pub(super) struct TaskCell {
    future: Option<NonNull<u8>>,
    vtable: &'static VTable,
}

impl TaskCell {
    #[inline]
    pub(super) fn new(task: Task) -> Self {
        let task = ManuallyDrop::new(task);
        Self { future: Some(task.future), vtable: task.vtable }
    }

    #[inline]
    pub(super) fn take(&mut self) -> Option<Task> {
        self.future.take().map(|future| Task { future, vtable: self.vtable })
    }

    pub(super) fn type_name(&self) -> &'static str {
        (self.vtable.type_name)()
    }

    /// Starts loading the future into the cache.
    #[inline]
    pub(super) fn prefetch(&self) {
        #[cfg(target_arch = "x86_64")]
        if let Some(future) = self.future {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            for offset in [0, 64, self.vtable.layout.size().min(192) - 1] {
                let line = future.as_ptr().wrapping_add(offset).cast_const().cast();
                // SAFETY: a prefetch accepts any address, and every x86-64 processor has it.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(line) };
            }
        }
    }
}
