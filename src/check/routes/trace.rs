//! One path, hop by hop.

use super::fault::{Break, PathFault};
use super::intake::{Entry, Intake};
use super::walk::Failure;
use super::wiring::Link;
use crate::check::Finding;
use crate::fabric::table::{PartialTable, Unread};
use crate::fabric::{Fabric, Node, Port};

/// Takes a fabric's tables one at a time, and keeps only their entries for one LID.
///
/// ```
/// use ibnetdisc::check::routes::{Arrival, Tracer};
///
/// # let topology = ibnetdisc_sim::shapes::fat_tree(16, 8).routed();
/// # let (fabric, mut port) = (topology.scan(), ibnetdisc_sim::Wire::new(topology));
/// let mut tracer = Tracer::new(&fabric, 16);
/// let unread = fabric.read_tables(&mut port, &Default::default(), |table| tracer.add(table))?;
/// let trace = tracer.trace(fabric.start().port(1).unwrap(), &unread);
/// assert!(matches!(trace.arrival, Arrival::Delivered));
/// assert_eq!(trace.hops.len(), 4);
/// # Ok::<(), ibnetdisc::Error>(())
/// ```
pub struct Tracer<'a> {
    intake: Intake<'a>,
    lid: u16,
    /// By switch.
    entries: Vec<Entry>,
}

/// The way that a packet takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trace<'a> {
    /// The port by which it enters each cable.
    pub hops: Vec<Port<'a>>,
    /// How it ends.
    pub arrival: Arrival<'a>,
    /// If that is unknown, what is wrong with the source of the tables.
    pub findings: Vec<Finding<'a, PathFault<'a>>>,
}

/// How a path ends.
#[derive(Clone, Debug)]
pub enum Arrival<'a> {
    /// At the port that has the LID.
    Delivered,
    /// It goes wrong.
    Broken(Break<'a>),
    /// It is not known where this node sends the packet.
    Unknown(Node<'a>),
}

impl<'a> Tracer<'a> {
    /// Prepares to trace paths to `lid`, which may be a switch's.
    pub fn new(fabric: &'a Fabric, lid: u16) -> Self {
        let intake = Intake::new(fabric);
        Self { entries: vec![None; intake.wiring.graph.switches.len()], intake, lid }
    }

    /// Takes one switch's table.
    pub fn add<'t>(&mut self, table: impl Into<PartialTable<'t>>) {
        let table = table.into();
        if let Some(switch) = self.intake.admit(&table) {
            self.entries[switch] = table.exit(self.lid, self.intake.wiring.switch(switch));
        }
    }

    /// The path from a port of an adapter or a switch. `unread` is what [`Fabric::read_tables`] returned.
    pub fn trace(&self, from: Port<'a>, unread: &[Unread<'a>]) -> Trace<'a> {
        let mut hops = Vec::new();
        let arrival = self.follow(from, &mut hops);
        let findings = if let Arrival::Unknown(_) = arrival { self.intake.findings(unread) } else { Vec::new() };
        Trace { hops, arrival, findings }
    }

    fn follow(&self, from: Port<'a>, hops: &mut Vec<Port<'a>>) -> Arrival<'a> {
        let (wiring, lid) = (&self.intake.wiring, self.lid);
        let mut here = from;
        if !from.node().is_switch() && !from.lids().contains(&lid) {
            let Some(far) = from.peer() else { return Arrival::Unknown(from.node()) };
            hops.push(from);
            here = far;
        }
        let Some(mut switch) = wiring.graph.position(here.node()) else {
            return if here.lids().contains(&lid) {
                Arrival::Delivered
            } else {
                Arrival::Broken(Break::Misdelivered(from))
            };
        };
        if !self.intake.trust()(lid) {
            return Arrival::Unknown(here.node());
        }
        let mut positions_in_hops = vec![None; self.entries.len()];
        loop {
            let node = wiring.switch(switch);
            if let Some(first) = positions_in_hops[switch].replace(hops.len()) {
                return Arrival::Broken(Break::Loop(hops[first..].to_vec()));
            }
            let Some(port) = self.entries[switch] else { return Arrival::Unknown(node) };
            let link = wiring.link(switch, port);
            hops.extend(node.port(port).filter(|_| matches!(link, Link::Switch(_) | Link::End(_))));
            match link {
                Link::Switch(next) => switch = next as usize,
                Link::Unknown => return Arrival::Unknown(node),
                _ if wiring.delivers(link, lid) => return Arrival::Delivered,
                _ if port == 0 && node.port(0).is_some_and(|own| own.lids().contains(&lid)) => {
                    return Arrival::Delivered;
                }
                _ => return Arrival::Broken(Failure::At((switch, port)).locate(wiring)),
            }
        }
    }
}
