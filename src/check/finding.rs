//! The shape in which every check gives its results.

use std::borrow::Cow;

use crate::NameMap;
use crate::fabric::{Node, Port};

/// How much a finding matters. The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Something does not work.
    Error,
    /// Very likely a fault.
    Warning,
    /// Unusual, but it may be the design.
    Note,
}

impl Severity {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    /// Whether it is worth an alert.
    pub fn is_fault(self) -> bool {
        self != Self::Note
    }
}

/// A device that a finding names.
#[derive(Clone, Copy, Debug)]
pub enum Device<'a> {
    /// A node of a fabric.
    Node(Node<'a>),
    /// A device that is known only by the name that a plan gives it.
    Planned(&'a str),
    /// A device that is known only by its GUID.
    Guid(u64),
}

impl<'a> Device<'a> {
    /// Its node, if it is in a fabric.
    pub fn node(self) -> Option<Node<'a>> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    /// Its node GUID, if that is known.
    pub fn guid(self) -> Option<u64> {
        if let Self::Guid(guid) = self { Some(guid) } else { self.node().map(Node::guid) }
    }

    /// Its name, if that is known. It may hold control characters: see [`Printable`](crate::Printable).
    pub fn name(self, names: &'a NameMap) -> Option<Cow<'a, str>> {
        if let Self::Planned(name) = self { Some(name.into()) } else { self.node().map(|node| names.name(node)) }
    }
}

/// Where to walk to: a device, and a port of it if that is known.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// The device.
    pub device: Device<'a>,
    /// The port's number.
    pub port: Option<u8>,
}

impl<'a> Location<'a> {
    /// The port, and the far end of its cable if it has one.
    pub fn ends(port: Port<'a>) -> impl Iterator<Item = Self> + Clone {
        [Some(port), port.peer()].into_iter().flatten().map(Self::from)
    }
}

impl<'a> From<Port<'a>> for Location<'a> {
    fn from(port: Port<'a>) -> Self {
        Self { device: Device::Node(port.node()), port: Some(port.number()) }
    }
}

impl<'a> From<Node<'a>> for Location<'a> {
    fn from(node: Node<'a>) -> Self {
        Self { device: Device::Node(node), port: None }
    }
}

/// One fault. Each check has its own `F`, which [`Describe`](crate::wording::Describe) puts into words.
#[derive(Clone, Debug)]
pub struct Finding<'a, F> {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub fault: F,
    /// Both ends of every cable concerned.
    pub ports: Vec<Location<'a>>,
}

impl<'a, F> Finding<'a, F> {
    /// A finding at `ports`, which may be [`Port`]s, [`Node`]s or [`Location`]s.
    pub fn new(severity: Severity, fault: F, ports: impl IntoIterator<Item: Into<Location<'a>>>) -> Self {
        Self { severity, fault, ports: ports.into_iter().map(Into::into).collect() }
    }
}
