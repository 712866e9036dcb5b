//! Is the fabric well? Everything that can be judged from a fabric alone, with one finding for each fault.

mod adapters;
mod cabling;
mod culprits;
mod problems;
mod rails;
mod rates;
mod servers;
mod states;

pub use problems::Problems;
pub use rates::{Rate, SlowLinks, Standard};
pub use servers::{ServerFault, Slot};
pub use states::LinkFault;

pub use super::siblings::{CableFault, Oddity, Socket, Vacancy};

use self::problems::Unseen;
use super::ranks::{Ranks, Switches};
use super::{Finding, Location};
use crate::fabric::Fabric;

/// The result of [`Fabric::check_health`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health<'a> {
    /// The findings, worst first.
    pub findings: Vec<Finding<'a, HealthFault<'a>>>,
    /// The ranks by which the cabling was judged.
    pub ranks: Ranks<'a>,
    /// How much the fabric gave to check.
    pub scope: Scope,
}

impl Health<'_> {
    /// Whether there is no error and no warning.
    pub fn is_well(&self) -> bool {
        !self.findings.iter().any(|finding| finding.severity.is_fault())
    }

    /// Whether no subnet manager has brought the fabric up, so that it has no routes to check.
    pub fn lacks_subnet_manager(&self) -> bool {
        self.findings.iter().any(|it| matches!(it.fault, HealthFault::Link(LinkFault::NoSubnetManager { .. })))
    }
}

/// What could be checked. Text files leave some facts out.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scope {
    /// Whether the file lacks so much that cables and servers could not be judged.
    pub is_cut_short: bool,
    /// All the links.
    pub links: usize,
    /// Those whose logical state is known.
    pub links_with_state: usize,
    /// Those whose width and speed are known.
    pub links_with_rate: usize,
    /// Those of which it is also known what both ends enable.
    pub links_with_enabled_rates: usize,
    /// All the switches. A director counts as one.
    pub switches: usize,
    /// Those whose uplinks were held against their siblings'.
    pub switches_in_tree: usize,
    /// The directors whose inner cables were checked.
    pub directors: usize,
    /// The servers whose names are known.
    pub servers: usize,
}

/// Anything that [`Fabric::check_health`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum HealthFault<'a> {
    /// What the scan missed or found wrong.
    Scan(Problems<'a>),
    /// Links and ports that don't work.
    Link(LinkFault<'a>),
    /// Links that are slower than they should be.
    Slow(SlowLinks<'a>),
    /// Cables between switches that are missing or out of place.
    Cable(CableFault<'a>),
    /// Adapters that are missing or out of place.
    Server(ServerFault<'a>),
}

impl<'a> HealthFault<'a> {
    /// The cables between switches that should be there, and of which both switches are known.
    pub fn absent_cables(&self) -> Vec<[Location<'a>; 2]> {
        let Self::Cable(fault) = self else { return Vec::new() };
        let on_chip = |socket: Socket<'a>| Socket::at(socket.switch, socket.port).into();
        fault.vacancies().iter().filter_map(|cable| Some([cable.lower, cable.upper?].map(on_chip))).collect()
    }
}

impl Fabric {
    /// Finds what the scan missed, links that are down or slow, missing and stray cables, and servers that lack an
    /// adapter or have one on the wrong rail. It takes time in proportion to the fabric.
    ///
    /// ```
    /// use ibnetdisc::wording::Describe;
    /// # let mut topology = ibnetdisc_sim::shapes::fat_tree(32, 8);
    /// # topology.pull((33, 5));
    /// # let fabric = topology.scan();
    ///
    /// let health = fabric.check_health();
    /// assert!(!health.is_well());
    /// assert_eq!(health.findings[0].fault.kind(), "missing_cable");
    /// assert_eq!(health.findings[0].ports[0].port, Some(5));
    /// ```
    pub fn check_health(&self) -> Health<'_> {
        let switches = Switches::new(self);
        let ranking = switches.rank();
        let unseen = Unseen::new(self);
        let mut scope = Scope { is_cut_short: problems::is_cut_short(self), ..Scope::default() };

        let (mut cables, mut servers) = (Vec::new(), Vec::new());
        if !scope.is_cut_short {
            cables = cabling::check(&switches, &ranking, &unseen, &mut scope);
            servers = servers::check(&ranking, &unseen, &mut scope);
        }
        let links = states::check(self, &mut cables, &mut scope);
        let mut findings: Vec<_> = wrap(problems::check(self), HealthFault::Scan)
            .chain(wrap(links, HealthFault::Link))
            .chain(wrap(rates::check(self, &mut scope), HealthFault::Slow))
            .chain(wrap(cables, HealthFault::Cable))
            .chain(wrap(servers, HealthFault::Server))
            .collect();
        findings.sort_by_key(|finding| finding.severity);
        Health { findings, ranks: Ranks::new(&ranking), scope }
    }
}

fn wrap<'a, F>(
    findings: Vec<Finding<'a, F>>,
    variant: fn(F) -> HealthFault<'a>,
) -> impl Iterator<Item = Finding<'a, HealthFault<'a>>> {
    findings.into_iter().map(move |Finding { severity, fault, ports }| Finding {
        severity,
        fault: variant(fault),
        ports,
    })
}
