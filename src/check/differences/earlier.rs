//! An earlier fabric as what is expected.

use std::cmp::Ordering;

use super::expected::{Baseline, End, Expected, Family};
use super::sight::Sight;
use super::{Change, Differences};
use crate::check::Device;
use crate::fabric::{Fabric, Node, Port, Speed};
use crate::grow::Map;

struct Earlier<'a> {
    /// By device.
    nodes: Vec<Node<'a>>,
    sight: Sight,
}

impl<'a> Baseline<'a> for Earlier<'a> {
    const IS_PLAN: bool = false;

    fn is_switch(&self, device: usize) -> Option<bool> {
        Some(self.nodes[device].is_switch())
    }

    fn family(&self, device: usize) -> Option<Family<'a>> {
        Family::of(self.nodes[device])
    }

    fn covers(&self, device: usize, port: u8) -> bool {
        self.sight.covers(self.nodes[device], Some(port))
    }

    fn is_whole(&self) -> bool {
        self.sight.is_whole()
    }
}

impl Fabric {
    /// How this fabric differs from `old`. Either may come from any kind of file; what one does not say is no change.
    pub fn compare_with<'a>(&'a self, old: &'a Fabric) -> Differences<'a> {
        let mut expected = Expected::new(self);
        let mut earlier = Earlier { nodes: old.nodes().collect(), sight: Sight::of(old) };
        for node in old.nodes() {
            expected.add(Device::Node(node), self.same_node(node));
        }
        for (near, far) in old.cables() {
            let ends = [near, far].map(|port| {
                let mut device = port.node().id().index();
                // Where only port GUIDs are known, each port of an adapter is a node.
                if let Some(node) = expected
                    .node(device)
                    .filter(|node| node.guid_is_stand_in() && node.port(port.number()).is_none())
                    .and(self.by_port_guid(port))
                {
                    earlier.nodes.push(port.node());
                    device = expected.add(Device::Node(port.node()), Some(node));
                }
                End { device, port: Some(port.number()) }
            });
            expected.cables.push(ends);
        }

        let is_renamed =
            |&device: &usize| expected.node(device).is_some_and(|node| is_renamed(earlier.nodes[device], node));
        let renamed: Vec<_> = (0..old.nodes().len()).filter(is_renamed).collect();
        let mut replaced = match_by_name(&mut expected, &earlier);
        replaced.extend(expected.match_by_place(&earlier));
        replaced.retain(|&device| {
            expected.node(device).is_some_and(|node| have_comparable_guids(earlier.nodes[device], node))
        });
        expected.report_successors(&earlier, replaced, Change::Replaced);
        expected.report_successors(&earlier, renamed, Change::Renamed);

        let rates = old.cables().zip(&expected.cables).filter_map(|((was, _), &cable)| {
            let now = expected.in_place(cable)?;
            match compare_rates(was, now)? {
                Ordering::Less => Some(Change::Faster([was, now])),
                Ordering::Equal => None,
                Ordering::Greater => Some(Change::Slower([was, now])),
            }
        });
        let rates: Vec<_> = rates.collect();
        expected.changes.extend(rates);
        expected.finish(&earlier)
    }

    /// This fabric's node for a node of another.
    fn same_node(&self, old: Node<'_>) -> Option<Node<'_>> {
        let by_node = self.node_by_guid(old.guid()).filter(|node| node.guid_is_stand_in() == old.guid_is_stand_in());
        let by_port = || {
            let node = old.ports().find_map(|port| self.by_port_guid(port)).or_else(|| self.node_by_guid(old.guid()));
            node.filter(|node| node.guid_is_stand_in() || old.guid_is_stand_in())
        };
        // Text that gives only the port GUID of a peer does not say whether that is a switch either.
        by_node.filter(|node| node.kind() == old.kind()).or_else(by_port)
    }

    fn by_port_guid(&self, old: Port<'_>) -> Option<Node<'_>> {
        self.port_by_guid(old.known_guid()?).map(Port::node)
    }
}

/// Matches the devices whose name is now on one node, which has a new GUID.
fn match_by_name<'a>(expected: &mut Expected<'a>, earlier: &Earlier<'a>) -> Vec<usize> {
    let mut bearers = Map::<&[u8], [Vec<usize>; 2]>::default();
    for (device, node) in earlier.nodes.iter().enumerate() {
        if expected.node(device).is_none() && (node.server_name().is_some() || node.switch_name().is_some()) {
            bearers.entry(node.description().bytes()).or_default()[0].push(device);
        }
    }
    if bearers.is_empty() {
        return Vec::new();
    }
    let nodes: Vec<_> = expected.fabric.nodes().collect();
    for (position, node) in nodes.iter().enumerate() {
        bearers.entry(node.description().bytes()).and_modify(|[_, now]| now.push(position));
    }
    let mut matched = Vec::new();
    for [was, now] in bearers.values() {
        let (&[device], &[position]) = (&was[..], &now[..]) else { continue };
        if expected.claimant(nodes[position]).is_none() && nodes[position].kind() == earlier.nodes[device].kind() {
            expected.claim(device, nodes[position]);
            matched.push(device);
        }
    }
    matched.sort_unstable();
    matched
}

/// One file may give only an adapter's port GUID, and another only its node GUID.
fn have_comparable_guids(a: Node<'_>, b: Node<'_>) -> bool {
    let has_port_guids = |node: Node<'_>| node.ports().any(|port| port.known_guid().is_some());
    a.guid_is_stand_in() == b.guid_is_stand_in() || (has_port_guids(a) && has_port_guids(b))
}

fn is_renamed(old: Node<'_>, new: Node<'_>) -> bool {
    if old.description() == new.description() {
        return false;
    }
    let [old, new] = [old, new].map(|node| node.description().bytes());
    // Stock tools cut a description to 63 bytes, and blank out all but printable ASCII.
    let printed = |bytes: &[u8]| {
        let kept = bytes.iter().take(63).map(|&byte| if byte.is_ascii_graphic() { byte } else { b' ' });
        kept.collect::<Vec<_>>().trim_ascii().to_vec()
    };
    !old.is_empty() && !new.is_empty() && printed(old) != printed(new)
}

/// Compares what two links carry, as far as both are known.
fn compare_rates(a: Port<'_>, b: Port<'_>) -> Option<Ordering> {
    let (Some(first), Some(second)) = (a.link(), b.link()) else { return Some(a.width()?.cmp(&b.width()?)) };
    if first == second {
        return Some(Ordering::Equal);
    }
    // FDR10 reads as QDR without a vendor's attribute, which stock caches and most text lack.
    let may_be_fdr10 = |port: Port<'_>| port.speed() == Some(Speed::Qdr) && port.extended_info().is_none();
    if (may_be_fdr10(a) && second.speed == Speed::Fdr10)
        || (may_be_fdr10(b) && first.speed == Speed::Fdr10 && b.raw_info().is_some())
    {
        return Some(first.width.cmp(&second.width));
    }
    Some(first.gigabits().cmp(&second.gigabits()))
}
