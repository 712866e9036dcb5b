//! A simulated InfiniBand fabric on a virtual clock, for tests and benchmarks.
//!
//! Build a [`Topology`] or take one from [`shapes`], put it on a [`Wire`] with any [`Faults`], and
//! scan through that. The same topology can be written for ibsim.

#![forbid(unsafe_code)]

mod agent;
mod ailments;
pub mod clusters;
mod faults;
mod ibsim;
pub mod performance;
pub mod routing;
pub mod shapes;
mod shared;
pub mod stock;
mod topology;
mod wire;

pub use ailments::Ailments;
pub use faults::{Faults, Rewiring};
pub use shared::{SharedPort, share};
pub use topology::{End, SimNode, SimPort, Topology};
pub use wire::{Model, Sent, Stats, Wire};
