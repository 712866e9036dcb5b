//! How a fabric differs from an earlier one, or from its cabling plan.
//!
//! Both become a list of expected devices and cables. Each device is matched to a node by its GUID or name, or else
//! by where it is plugged in. What is left over on either side is then put together, so that one fault is one finding.
//!
//! ```
//! use ibnetdisc::check::differences::Change;
//!
//! # let mut topology = ibnetdisc_sim::shapes::fat_tree(16, 8);
//! # let yesterday = topology.scan();
//! # topology.pull((topology.named("leaf1"), 5));
//! # let today = topology.scan();
//! let differences = today.compare_with(&yesterday);
//! assert!(matches!(differences.findings[0].fault.change, Change::Missing(_)));
//! assert_eq!(differences.unchanged, 31);
//! ```

mod cables;
mod earlier;
mod expected;
mod parts;
#[cfg(feature = "plans")]
mod planned;
mod sight;

use super::{Device, Finding, Location, Severity};
use crate::fabric::{Node, Port};

/// The result of a comparison.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Differences<'a> {
    /// Worst first.
    pub findings: Vec<Finding<'a, Difference<'a>>>,
    /// How many cables the earlier fabric or the plan has.
    pub expected: usize,
    /// How many of them are in place.
    pub unchanged: usize,
    /// How many of them lie where the scan failed to read, so that nothing is known of them.
    pub unknown: usize,
}

/// One way in which a fabric differs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference<'a> {
    /// What differs.
    pub change: Change<'a>,
    /// Whether it differs from a plan, and not from an earlier fabric.
    pub is_from_plan: bool,
}

/// The two ends of a cable.
pub type Cable<'a> = [Location<'a>; 2];

/// What differs. A device that is gone is a node of the earlier fabric.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change<'a> {
    /// A cable is not there, but both its devices are.
    Missing(Cable<'a>),
    /// One end of a cable is in another port.
    Moved(Move<'a>),
    /// A cable joins the same two nodes, but by other ports on both.
    Replugged {
        /// Where it was expected.
        from: Cable<'a>,
        /// Where it is.
        to: Cable<'a>,
    },
    /// Two or more cables have taken each other's ports.
    Swapped(Vec<Move<'a>>),
    /// A cable is new, but neither of its devices is.
    NewCable(Cable<'a>),
    /// A link carries less than it did. These are one port as it was and as it is.
    Slower([Port<'a>; 2]),
    /// A link carries more than it did.
    Faster([Port<'a>; 2]),
    /// Nodes are not there.
    Gone(Part<'a>),
    /// Nodes are new. For a plan, these are all that it leaves out.
    Added(Part<'a>),
    /// The nodes of one server or box have another description.
    Renamed(Vec<Successor<'a>>),
    /// The nodes of one server or box have other GUIDs.
    Replaced(Vec<Successor<'a>>),
    /// Nodes are plugged in as planned, but are not the ones that the plan names.
    Misnamed(Vec<Successor<'a>>),
    /// Nodes are plugged in as planned, and have no name yet.
    Unnamed(Vec<Successor<'a>>),
}

/// A cable of which one end is in another port.
#[derive(Clone, Copy, Debug)]
pub struct Move<'a> {
    /// The end that is as expected.
    pub stays: Location<'a>,
    /// Where the other end was expected.
    pub from: Location<'a>,
    /// Where it is.
    pub to: Location<'a>,
}

/// Nodes that came or went together, such as a leaf with its hosts, or the adapters of a server.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Part<'a> {
    /// The chief one comes first. There is at least one.
    pub devices: Vec<Device<'a>>,
    /// The server, if they are the adapters of one.
    pub server: Option<&'a str>,
    /// Their cables to the rest of the fabric, each with the end in the rest first.
    pub border: Vec<Cable<'a>>,
    /// The cables among them.
    pub inner: Vec<Cable<'a>>,
}

/// A node, and the device in whose place it is.
#[derive(Clone, Copy, Debug)]
pub struct Successor<'a> {
    /// What was expected.
    pub expected: Device<'a>,
    /// What is there.
    pub node: Node<'a>,
}

impl<'a> Difference<'a> {
    /// The cables that should be there, and are not. For a picture, all that is gone counts as its chief device.
    pub fn absent_cables(&self) -> Vec<Cable<'a>> {
        let left = |moves: &[Move<'a>]| {
            moves.iter().filter(|it| !it.is_within_a_node()).map(|it| [it.stays, it.from]).collect()
        };
        match &self.change {
            Change::Missing(cable) => vec![*cable],
            Change::Moved(moved) => left(&[*moved]),
            Change::Swapped(moves) => left(moves),
            Change::Gone(part) if part.border.is_empty() => part.inner.clone(),
            Change::Gone(part) => {
                part.border.iter().map(|&[near, _]| [near, Location { device: part.devices[0], port: None }]).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Move<'_> {
    fn is_within_a_node(&self) -> bool {
        self.from.device.guid().is_some_and(|guid| self.to.device.guid() == Some(guid))
    }
}

impl<'a> Change<'a> {
    /// Whether it tells no more than that something is gone or slower, as a check of one fabric may also find.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::Slower(_) | Self::Gone(_))
    }

    fn severity(&self) -> Severity {
        match self {
            Self::Missing(_) | Self::Moved(_) | Self::Replugged { .. } | Self::Swapped(_) => Severity::Warning,
            Self::Slower(_) | Self::Gone(_) | Self::Misnamed(_) => Severity::Warning,
            Self::NewCable(_) | Self::Faster(_) | Self::Added(_) => Severity::Note,
            Self::Renamed(_) | Self::Replaced(_) | Self::Unnamed(_) => Severity::Note,
        }
    }

    fn ports(&self) -> Vec<Location<'a>> {
        match self {
            Self::Missing(cable) | Self::NewCable(cable) => cable.to_vec(),
            Self::Moved(Move { stays, from, to }) => vec![*stays, *from, *to],
            Self::Replugged { from, to } => [*from, *to].concat(),
            Self::Swapped(moves) => moves.iter().flat_map(|it| [it.stays, it.to]).collect(),
            Self::Slower([_, port]) | Self::Faster([_, port]) => Location::ends(*port).collect(),
            Self::Gone(part) | Self::Added(part) if part.border.is_empty() && part.inner.is_empty() => {
                part.devices.iter().map(|&device| Location { device, port: None }).collect()
            }
            Self::Gone(part) | Self::Added(part) => [&part.border[..], &part.inner].concat().concat(),
            Self::Renamed(nodes) | Self::Replaced(nodes) | Self::Misnamed(nodes) | Self::Unnamed(nodes) => {
                nodes.iter().flat_map(|successor| whereabouts(successor.node)).collect()
            }
        }
    }
}

/// An adapter is found by its cables, and a switch by itself.
fn whereabouts(node: Node<'_>) -> Vec<Location<'_>> {
    if node.is_switch() || node.cables().next().is_none() {
        return vec![node.into()];
    }
    node.cables().flat_map(|(near, _)| Location::ends(near)).collect()
}
