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
    layout: Layout,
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
        assert_ne!(layout.size(), 0, "a fabric has its start node");
        // SAFETY: the size is not zero.
        let base = unsafe { alloc::alloc_zeroed(layout) };
        if base.is_null() {
            return Err(OutOfMemory);
        }
        let at = |offset| base.wrapping_byte_add(offset);
        Ok(Self {
            nodes: base.cast(),
            ports: at(ports).cast(),
            slots: at(slots).cast(),
            chassis: at(chassis).cast(),
            layout,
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

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: this is the block that `new` got, and the fabric that pointed into it is gone.
        unsafe { alloc::dealloc(self.nodes.cast(), self.layout) };
    }
}
