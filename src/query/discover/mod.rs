//! The scan: gather answers in any order, then arrange them in the reference order.

#![forbid(unsafe_code)]

mod assemble;
mod cables;
mod event;
mod gather;
mod job;
mod order;
mod repair;
mod routing;
mod survey;
mod troubles;

use std::num::NonZeroU32;

pub use event::{ScanEvent, Sighting};

use crate::mad::Route;
use crate::port::{LocalPort, Transport};
use crate::session::{RequestOptions, Session};
use crate::{Error, Fabric};

/// What to scan, and how. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScanOptions {
    /// Where to start. The default is the local node.
    pub from: Route,
    /// Take only the nodes within this many hops of the start.
    pub max_hops: Option<NonZeroU32>,
    /// Read Mellanox's ExtendedPortInfo, which tells FDR10 from QDR. On by default.
    pub extended_port_info: bool,
    /// How requests are sent.
    pub requests: RequestOptions,
}

impl Default for ScanOptions {
    fn default() -> Self {
        Self { from: Route::default(), max_hops: None, extended_port_info: true, requests: RequestOptions::default() }
    }
}

impl Fabric {
    /// Scans the subnet of the default local port.
    ///
    /// A fault in the fabric is not an error: see [`problems`](Self::problems).
    pub fn scan(options: &ScanOptions) -> Result<Self, Error> {
        Self::scan_with(&mut LocalPort::open(None, None)?, options, |_| {})
    }

    /// Scans through `transport`, telling `observer` of each step.
    ///
    /// ```
    /// use ibnetdisc::{Completeness, Fabric, ScanEvent, ScanOptions};
    ///
    /// # let mut port = ibnetdisc_sim::Wire::new(ibnetdisc_sim::shapes::fat_tree(16, 8));
    /// // let mut port = ibnetdisc::LocalPort::open(Some("mlx5_0"), Some(1))?;
    /// let mut found = 0;
    /// let fabric = Fabric::scan_with(&mut port, &ScanOptions::default(), |event| {
    ///     if let ScanEvent::Sighted(node) = event {
    ///         found += usize::from(node.is_new);
    ///     }
    /// })?;
    /// assert_eq!(fabric.nodes().len(), found);
    /// assert_eq!(fabric.completeness(), Completeness::Complete);
    /// # Ok::<(), ibnetdisc::Error>(())
    /// ```
    pub fn scan_with(
        transport: &mut dyn Transport,
        options: &ScanOptions,
        observer: impl FnMut(ScanEvent<'_>),
    ) -> Result<Self, Error> {
        Session::new(transport).scan(options, observer)
    }
}

impl<T: Transport> Session<T> {
    /// Scans the subnet, telling `observer` of each step. See [`Fabric::scan`].
    pub fn scan(&mut self, options: &ScanOptions, mut observer: impl FnMut(ScanEvent<'_>)) -> Result<Fabric, Error> {
        let mut gather = gather::Gather::new(options, self.transport().local_lid(), &mut observer);
        let packets_sent = self.run(&options.requests, &mut gather)?;
        let (survey, troubles) = gather.finish()?;
        let order = order::arrange(&survey)?;
        Ok(assemble::fabric(survey, order, troubles, packets_sent)?)
    }
}
