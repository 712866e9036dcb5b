//! One zeroed block for each kind of a fabric's C structs, which is what makes load and destroy fast.

use std::alloc::{self, Layout};
use std::ptr;

use super::types::{ibnd_chassis, ibnd_node, ibnd_port};
use crate::fabric::chassis::ChassisId;
use crate::fabric::{NodeId, PortId};
use crate::grow::OutOfMemory;

const HUGE_PAGE: usize = 2 << 20;

pub(super) struct Counts {
    pub nodes: usize,
    pub ports: usize,
    pub slots: usize,
    pub chassis: usize,
}

/// Each table is indexed as the model's is.
pub(super) struct Arena {
    nodes: Block<ibnd_node>,
    ports: Block<ibnd_port>,
    slots: Block<*mut ibnd_port>,
    chassis: Block<ibnd_chassis>,
}

impl Arena {
    pub fn new(counts: &Counts) -> Result<Self, OutOfMemory> {
        Ok(Self {
            nodes: Block::new(counts.nodes)?,
            ports: Block::new(counts.ports)?,
            slots: Block::new(counts.slots)?,
            chassis: Block::new(counts.chassis)?,
        })
    }

    #[inline]
    pub fn node(&self, id: impl Into<Option<NodeId>>) -> *mut ibnd_node {
        id.into().map_or(ptr::null_mut(), |id| self.nodes.start.wrapping_add(id.index()))
    }

    #[inline]
    pub fn port(&self, id: impl Into<Option<PortId>>) -> *mut ibnd_port {
        id.into().map_or(ptr::null_mut(), |id| self.ports.start.wrapping_add(id.index()))
    }

    pub fn chassis(&self, id: impl Into<Option<ChassisId>>) -> *mut ibnd_chassis {
        id.into().map_or(ptr::null_mut(), |id| self.chassis.start.wrapping_add(id.index()))
    }

    pub fn slot(&self, index: usize) -> *mut *mut ibnd_port {
        self.slots.start.wrapping_add(index)
    }
}

/// A zeroed table. Faulting a large one in page by page would take longer than all the rest of a load, so it is a
/// mapping of its own, in huge pages. A small one is quicker to take from `malloc`, and to give back.
struct Block<T> {
    start: *mut T,
    layout: Layout,
}

impl<T> Block<T> {
    fn new(count: usize) -> Result<Self, OutOfMemory> {
        let layout = Layout::array::<T>(count.max(1)).map_err(|_| OutOfMemory)?;
        let start = match huge_len(layout.size()) {
            // SAFETY: the size is not zero.
            0 => prefaulted(unsafe { alloc::alloc_zeroed(layout) }, layout.size()),
            _ => map(layout.size()),
        };
        if start.is_null() { Err(OutOfMemory) } else { Ok(Self { start: start.cast(), layout }) }
    }
}

impl<T> Drop for Block<T> {
    fn drop(&mut self) {
        let size = self.layout.size();
        // SAFETY: this is the memory that `new` got, and the fabric that pointed into it is gone.
        unsafe {
            match huge_len(size) {
                0 => alloc::dealloc(self.start.cast(), self.layout),
                _ => drop(libc::munmap(self.start.cast(), size.next_multiple_of(HUGE_PAGE))),
            }
        }
    }
}

/// How much of a table belongs in huge pages. One that is half used is worth having.
fn huge_len(size: usize) -> usize {
    (size + HUGE_PAGE / 2) / HUGE_PAGE * HUGE_PAGE
}

/// Has the kernel supply a small table's pages in one call, as all of them are about to be written.
fn prefaulted(start: *mut u8, size: usize) -> *mut u8 {
    const PAGE: usize = 4 << 10;
    let skipped = start.align_offset(PAGE);
    if !start.is_null() && size > skipped + PAGE {
        // SAFETY: the advice changes no content. A kernel that is older, or has larger pages, may refuse it.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), size - skipped, libc::MADV_POPULATE_WRITE) };
    }
    start
}

/// Maps `size` bytes of zeros, or returns null.
fn map(size: usize) -> *mut u8 {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: this asks for a new private mapping. The advice changes no content, and a kernel is free to refuse it.
    unsafe {
        // The kernel aligns a mapping of whole huge pages.
        let start = libc::mmap(ptr::null_mut(), size.next_multiple_of(HUGE_PAGE), protection, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return ptr::null_mut();
        }
        libc::madvise(start, huge_len(size), libc::MADV_HUGEPAGE);
        start.cast()
    }
}
