//! One zeroed block for all of a fabric's C structs, which is what makes load and destroy fast.

use std::alloc::{self, Layout, LayoutError};
use std::ptr;

use super::types::{ibnd_chassis, ibnd_node, ibnd_port};
use crate::fabric::chassis::ChassisId;
use crate::fabric::{NodeId, PortId};
use crate::grow::OutOfMemory;

pub(super) struct Counts {
    pub nodes: usize,
    pub ports: usize,
    pub slots: usize,
    pub chassis: usize,
}

/// Each table is indexed as the model's is.
pub(super) struct Arena {
    nodes: *mut ibnd_node,
    ports: *mut ibnd_port,
    slots: *mut *mut ibnd_port,
    chassis: *mut ibnd_chassis,
    _block: Block,
}

impl Arena {
    pub fn new(counts: &Counts) -> Result<Self, OutOfMemory> {
        let lay_out = || {
            let (layout, ports) =
                Layout::array::<ibnd_node>(counts.nodes)?.extend(Layout::array::<ibnd_port>(counts.ports)?)?;
            let (layout, slots) = layout.extend(Layout::array::<*mut ibnd_port>(counts.slots)?)?;
            let (layout, chassis) = layout.extend(Layout::array::<ibnd_chassis>(counts.chassis)?)?;
            Ok((layout, ports, slots, chassis))
        };
        let (layout, ports, slots, chassis) = lay_out().map_err(|_: LayoutError| OutOfMemory)?;
        let block = Block::new(layout)?;
        let base = block.start;
        let at = |offset| base.wrapping_byte_add(offset);
        Ok(Self {
            nodes: base.cast(),
            ports: at(ports).cast(),
            slots: at(slots).cast(),
            chassis: at(chassis).cast(),
            _block: block,
        })
    }

    #[inline]
    pub fn node(&self, id: impl Into<Option<NodeId>>) -> *mut ibnd_node {
        id.into().map_or(ptr::null_mut(), |id| self.nodes.wrapping_add(id.index()))
    }

    #[inline]
    pub fn port(&self, id: impl Into<Option<PortId>>) -> *mut ibnd_port {
        id.into().map_or(ptr::null_mut(), |id| self.ports.wrapping_add(id.index()))
    }

    pub fn chassis(&self, id: impl Into<Option<ChassisId>>) -> *mut ibnd_chassis {
        id.into().map_or(ptr::null_mut(), |id| self.chassis.wrapping_add(id.index()))
    }

    pub fn slot(&self, index: usize) -> *mut *mut ibnd_port {
        self.slots.wrapping_add(index)
    }
}

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed memory. Faulting a large block in page by page would take longer than all the rest of a load, so that is a
/// mapping of its own, in huge pages. A small one is quicker to take from `malloc`, and to give back.
struct Block {
    start: *mut u8,
    layout: Layout,
}

impl Block {
    /// The length of the mapping for `layout`, if it gets one. The kernel aligns a mapping of whole huge pages.
    fn mapped_len(layout: Layout) -> Option<usize> {
        (layout.size() > HUGE_PAGE / 2).then(|| layout.size().next_multiple_of(HUGE_PAGE))
    }

    fn new(layout: Layout) -> Result<Self, OutOfMemory> {
        assert_ne!(layout.size(), 0, "a fabric has its start node");
        let start = match Self::mapped_len(layout) {
            Some(len) => map_huge_pages(len),
            // SAFETY: the size is not zero.
            None => unsafe { alloc::alloc_zeroed(layout) },
        };
        if start.is_null() { Err(OutOfMemory) } else { Ok(Self { start, layout }) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: this is the memory that `new` got, and the fabric that pointed into it is gone.
        unsafe {
            match Self::mapped_len(self.layout) {
                Some(len) => drop(libc::munmap(self.start.cast(), len)),
                None => alloc::dealloc(self.start, self.layout),
            }
        }
    }
}

/// Maps `len` bytes of zeros, or returns null.
fn map_huge_pages(len: usize) -> *mut u8 {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: this asks for a new private mapping. The advice changes no content, and a kernel is free to refuse it.
    unsafe {
        let start = libc::mmap(ptr::null_mut(), len, protection, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return ptr::null_mut();
        }
        libc::madvise(start, len, libc::MADV_HUGEPAGE);
        start.cast()
    }
}
