//! The shape in which every check gives its results.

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

/// Where to walk to: a device, and a port of it if that is known.
#[derive(Clone, Copy, Debug)]
pub struct Location<'a> {
    /// The device.
    pub device: Device<'a>,
    /// The port's number.
    pub port: Option<u8>,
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
