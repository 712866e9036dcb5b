//! Ports that were not read. A leaf that cannot be reached is one finding, with all its hosts.

use std::collections::HashSet;

use super::{CounterFault, CounterFinding};
use crate::check::{Finding, Location, Severity};
use crate::fabric::Port;
use crate::query::counters::{Readings, Unread};

pub(super) fn findings(readings: &Readings) -> Vec<CounterFinding<'_>> {
    let mut is_told = HashSet::new();
    let mut findings = Vec::new();
    for (first, why) in readings.unread() {
        if is_told.contains(&first) {
            continue;
        }
        let is_alike = |&port: &Port<'_>| readings.at(port) == Some(Err(why));
        let (mut nodes, mut ports, mut waiting) = (Vec::new(), Vec::new(), vec![first]);
        while let Some(port) = waiting.pop() {
            if !is_told.contains(&port) {
                nodes.push(port.node());
                for port in port.node().ports().filter(is_alike) {
                    is_told.insert(port);
                    ports.push(port);
                    waiting.extend(port.peer().filter(is_alike));
                }
            }
        }
        nodes.sort_by_key(|&node| (!node.is_switch(), node));
        let far_ends = ports.iter().filter_map(|port| port.peer()).filter(|far| !is_alike(far));
        let ends: Vec<_> = ports.iter().copied().chain(far_ends).map(Location::from).collect();
        let does_not_work = matches!(why, Unread::NoLid | Unread::NotActive | Unread::LocalPortNotActive);
        let severity = if does_not_work { Severity::Error } else { Severity::Warning };
        findings.push(Finding::new(severity, CounterFault::Unread { why, nodes, ports }, ends));
    }
    findings
}
