//! Takes in tables: finds the switch of each, and keeps what shows that a dump can't be trusted.

use std::collections::HashSet;

use super::fault::PathFault;
use super::wiring::Wiring;
use crate::check::{Device, Finding, Location, Severity};
use crate::fabric::table::{Damage, PartialTable, Unread};
use crate::fabric::{Fabric, Node, Port};

/// The exit port for one LID, or `None` if that is unknown.
pub(in crate::check) type Entry = Option<u8>;

/// Evidence that a dump was made when the fabric had other LIDs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reassignment<'a> {
    /// How many LIDs the dump gives to another port than the fabric does.
    pub count: usize,
    /// One such LID.
    pub lid: u16,
    /// The GUID of the port that has `lid` in the dump.
    pub guid: u64,
    /// The port that has `lid` in the fabric, or else the port with that GUID.
    pub port: Port<'a>,
}

pub(in crate::check) struct Intake<'a> {
    pub wiring: Wiring<'a>,
    /// By switch.
    has_table: Vec<bool>,
    /// How many switches have a table.
    pub tables: usize,
    /// The GUIDs of tables for which the fabric has no switch.
    pub strangers: Vec<u64>,
    pub damaged: Vec<(Node<'a>, Damage)>,
    /// Whether the latest table is cut short.
    ends_in_cut: bool,
    /// The LIDs whose owners the dump names, each with the owner's GUID.
    owners: Vec<(u16, u64)>,
}

impl<'a> Intake<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        let wiring = Wiring::new(fabric);
        let has_table = vec![false; wiring.graph.switches.len()];
        let (strangers, damaged, owners) = Default::default();
        Self { wiring, has_table, tables: 0, strangers, damaged, ends_in_cut: false, owners }
    }

    /// Notes a table, and gives the position of its switch.
    pub fn admit(&mut self, table: &PartialTable<'_>) -> Option<usize> {
        self.owners.extend(table.owners);
        self.owners.extend(table.switch_lid.map(|lid| (lid, table.guid())));
        let Some(switch) = self.wiring.graph.find(table.guid()) else {
            self.strangers.push(table.guid());
            return None;
        };
        if self.tables == 0 {
            self.wiring.infer_lmc(table.table);
        }
        self.tables += usize::from(!std::mem::replace(&mut self.has_table[switch], true));
        self.ends_in_cut = matches!(table.damage, Some(Damage::CutShort { .. }));
        self.damaged.extend(table.damage.map(|damage| (self.wiring.switch(switch), damage)));
        Some(switch)
    }

    /// The entries of an admitted table, by destination.
    pub fn entries(&self, switch: usize, table: &PartialTable<'_>) -> Vec<Entry> {
        let switch = self.wiring.switch(switch);
        self.wiring.destinations.iter().map(|destination| table.exit(destination.lid, switch)).collect()
    }

    pub fn tableless(&self) -> impl Iterator<Item = Node<'a>> {
        self.wiring.graph.switches.iter().zip(&self.has_table).filter(|(_, has)| !**has).map(|(&switch, _)| switch)
    }

    pub fn reassignment(&self) -> Option<Reassignment<'a>> {
        let disputed = self.owners.iter().filter_map(|&(lid, guid)| Some((lid, guid, self.dispute(lid, guid)?)));
        let mut disputed: Vec<_> = disputed.collect();
        disputed.sort_by_key(|&(lid, ..)| lid);
        disputed.dedup_by_key(|&mut (lid, ..)| lid);
        disputed.first().map(|&(lid, guid, port)| Reassignment { count: disputed.len(), lid, guid, port })
    }

    /// Tells whether the tables' entries for a LID are about the port that has it now.
    pub fn trust(&self) -> impl Fn(u16) -> bool {
        let is_same = |&&(lid, guid): &&(u16, u64)| self.wiring.owner(lid).is_some_and(|port| goes_by(port, guid));
        let unchanged = || self.owners.iter().filter(is_same).map(|&(lid, _)| lid).collect::<HashSet<_>>();
        let only = self.reassignment().map(|_| unchanged());
        move |lid| only.as_ref().is_none_or(|lids| lids.contains(&lid))
    }

    /// Whether every switch has a table that can be trusted.
    pub fn is_whole(&self) -> bool {
        self.tables == self.has_table.len() && self.damaged.is_empty() && self.reassignment().is_none()
    }

    /// What is wrong with the source of the tables.
    pub fn findings(&self, unread: &[Unread<'a>]) -> Vec<Finding<'a, PathFault<'a>>> {
        let mut findings = Vec::new();
        let mut warn = |fault, ports: Vec<Location<'a>>| {
            findings.extend((!ports.is_empty()).then(|| Finding::new(Severity::Warning, fault, ports)));
        };
        let asked: HashSet<_> = unread.iter().map(|unread| unread.switch).collect();
        let mut missing: Vec<_> = self.tableless().filter(|switch| !asked.contains(switch)).collect();
        let cut_off = if self.ends_in_cut { std::mem::take(&mut missing) } else { Vec::new() };
        warn(
            PathFault::DamagedDump { tables: self.damaged.clone(), missing: cut_off.len() },
            self.damaged.iter().map(|&(switch, _)| switch).chain(cut_off).map(Location::from).collect(),
        );
        if let Some(reassignment) = self.reassignment() {
            warn(PathFault::StaleDump(reassignment), vec![reassignment.port.node().into()]);
        }
        let stranger = |&guid: &u64| Location { device: Device::Guid(guid), port: None };
        warn(PathFault::UnknownSwitches(self.strangers.clone()), self.strangers.iter().map(stranger).collect());
        warn(PathFault::MissingTables(missing.clone()), missing.into_iter().map(Location::from).collect());
        warn(PathFault::UnreadTables(unread.to_vec()), unread.iter().map(|unread| unread.switch.into()).collect());
        findings
    }

    /// A port of the fabric that shows that `lid` does not belong to `guid`.
    fn dispute(&self, lid: u16, guid: u64) -> Option<Port<'a>> {
        let (holder, named) = (self.wiring.owner(lid), self.wiring.graph.fabric.port_by_guid(guid));
        if holder.is_some_and(|holder| goes_by(holder, guid)) || named.is_some_and(|port| port.lids().contains(&lid)) {
            return None;
        }
        // With no LMC known, any aligned LID above a port's base may be its own.
        let has_moved = |port: &Port<'_>| match (port.lids().start, port.known_lmc()) {
            _ if port.lids().is_empty() => false,
            (base, None) => lid < base || (lid - base) >> base.trailing_zeros() != 0,
            (_, Some(_)) => true,
        };
        // A new switch with an old one's LID changes no path to an adapter.
        let is_new_owner =
            |port: &Port<'_>| port.known_guid().is_some() && (!port.node().is_switch() || named.is_some());
        holder.filter(is_new_owner).or(named.filter(has_moved))
    }
}

/// Some files give an adapter's node GUID where others give its port's.
fn goes_by(port: Port<'_>, guid: u64) -> bool {
    port.known_guid() == Some(guid) || port.node().guid() == guid
}
