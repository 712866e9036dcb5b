//! What a fabric is expected to hold, and which of its nodes each expected device is.

use std::collections::{BTreeMap, BinaryHeap};

use super::sight::Sight;
use super::{Cable, Change, Difference, Differences, Successor};
use crate::check::{Device, Finding, Location};
use crate::fabric::{Fabric, Node, Port};
use crate::grow::Map;

/// An earlier fabric, or a plan. Devices are positions in [`Expected::devices`].
pub trait Baseline<'a> {
    const IS_PLAN: bool;

    /// Whether the device is a switch, if that is known.
    fn is_switch(&self, device: usize) -> Option<bool>;

    fn family(&self, device: usize) -> Option<Family<'a>>;

    /// Whether a cable at this port would have been listed.
    fn covers(&self, device: usize, port: u8) -> bool;

    /// Whether it tells of all that there was.
    fn is_whole(&self) -> bool;

    /// Whether it is not expected to list this node.
    fn omits_node(&self, _: Node<'a>) -> bool {
        false
    }

    /// Whether it is not expected to list a cable between these nodes.
    fn omits_cable(&self, _: [Node<'a>; 2]) -> bool {
        false
    }
}

/// Nodes that come and go together, though no cable joins them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family<'a> {
    Server(&'a str),
    /// A switch's own name, and in a director a board's.
    Switch(&'a str, Option<&'a str>),
    AggregationNodes,
}

impl<'a> Family<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        if node.is_aggregation_node() {
            return Some(Self::AggregationNodes);
        }
        node.server_name().map(Self::Server).or_else(|| Some(Self::Switch(node.switch_name()?, node.board())))
    }

    /// With all the boards of a director as one.
    fn whole(self) -> Self {
        if let Self::Switch(name, _) = self { Self::Switch(name, None) } else { self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct End {
    pub device: usize,
    /// A plan may name only the adapter.
    pub port: Option<u8>,
}

pub struct Expected<'a> {
    pub fabric: &'a Fabric,
    pub sight: Sight,
    pub devices: Vec<Device<'a>>,
    pub cables: Vec<[End; 2]>,
    /// By device, the node that it is.
    nodes: Vec<Option<Node<'a>>>,
    /// By node, the first device that was matched to it.
    claims: Vec<Option<usize>>,
    pub changes: Vec<Change<'a>>,
    pub unchanged: usize,
    pub unknown: usize,
}

impl<'a> Expected<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        Self {
            fabric,
            sight: Sight::of(fabric),
            devices: Vec::new(),
            cables: Vec::new(),
            nodes: Vec::new(),
            claims: vec![None; fabric.nodes().len()],
            changes: Vec::new(),
            unchanged: 0,
            unknown: 0,
        }
    }

    pub fn add(&mut self, device: Device<'a>, node: Option<Node<'a>>) -> usize {
        let position = self.devices.len();
        self.devices.push(device);
        self.nodes.push(None);
        if let Some(node) = node {
            self.claim(position, node);
        }
        position
    }

    pub fn claim(&mut self, device: usize, node: Node<'a>) {
        self.nodes[device] = Some(node);
        self.claims[node.id().index()].get_or_insert(device);
    }

    pub fn node(&self, device: usize) -> Option<Node<'a>> {
        self.nodes[device]
    }

    pub fn claimant(&self, node: Node<'_>) -> Option<usize> {
        self.claims[node.id().index()]
    }

    pub fn port(&self, end: End) -> Option<Port<'a>> {
        self.node(end.device)?.port(end.port?)
    }

    /// A device that is there goes by the name that it has now.
    pub fn location(&self, end: End) -> Location<'a> {
        Location { device: self.node(end.device).map_or(self.devices[end.device], Device::Node), port: end.port }
    }

    pub fn cable(&self, ends: [End; 2]) -> Cable<'a> {
        ends.map(|end| self.location(end))
    }

    /// Whether the fabric tells what is at this end.
    pub fn is_seen(&self, end: End) -> bool {
        self.node(end.device).is_some_and(|node| self.sight.covers(node, end.port))
    }

    /// Matches the devices that are left by where they are plugged in, and returns those that it matched.
    pub fn match_by_place(&mut self, baseline: &impl Baseline<'a>) -> Vec<usize> {
        let mut cables = Map::<usize, Vec<[End; 2]>>::default();
        for [own, far] in self.cables.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
            if self.node(own.device).is_none() {
                cables.entry(own.device).or_default().push([own, far]);
            }
        }
        // The best anchored go first, so that one wrong cable does not decide.
        let is_anchored = |[_, far]: &&[End; 2]| self.node(far.device).is_some();
        let mut anchors: Map<_, _> =
            cables.iter().map(|(&device, own)| (device, own.iter().filter(is_anchored).count())).collect();
        let mut queue: BinaryHeap<_> = anchors.iter().map(|(&device, &count)| (count, device)).collect();
        let mut placed = Vec::new();
        while let Some((count, device)) = queue.pop() {
            if self.node(device).is_some() || anchors[&device] != count {
                continue;
            }
            let occupant = self.occupant(&cables[&device], baseline.is_switch(device));
            let Some((node, _)) = occupant.filter(|&(_, votes)| 2 * votes >= count) else { continue };
            self.claim(device, node);
            placed.push(device);
            for [_, far] in &cables[&device] {
                if let Some(count) = anchors.get_mut(&far.device) {
                    *count += 1;
                    queue.push((*count, far.device));
                }
            }
        }
        placed.sort_unstable();
        placed
    }

    /// The unmatched node that the far ends of most of these cables lead to, and how many do.
    fn occupant(&self, cables: &[[End; 2]], is_switch: Option<bool>) -> Option<(Node<'a>, usize)> {
        let mut votes = BTreeMap::<_, usize>::new();
        for &[own, far] in cables {
            let fits = |peer: &Port<'a>| {
                let node = peer.node();
                let is_alike =
                    is_switch.map_or(own.port.is_none_or(|port| port == peer.number()), |it| it == node.is_switch());
                is_alike && self.claimant(node).is_none()
            };
            let peer = match far.port {
                Some(_) => self.port(far).and_then(Port::peer).filter(fits),
                None => self.node(far.device).and_then(|node| node.cables().map(|(_, peer)| peer).find(fits)),
            };
            if let Some(peer) = peer {
                *votes.entry(peer.node()).or_default() += 1;
            }
        }
        votes.into_iter().max_by_key(|&(_, votes)| votes)
    }

    /// Reports matched `devices` as one `change` for each server or box.
    pub fn report_successors(
        &mut self,
        baseline: &impl Baseline<'a>,
        devices: impl IntoIterator<Item = usize>,
        change: fn(Vec<Successor<'a>>) -> Change<'a>,
    ) {
        let mut groups = Vec::<Vec<_>>::new();
        let mut positions = Map::default();
        for device in devices {
            let Some(node) = self.node(device).filter(|node| !node.is_aggregation_node()) else { continue };
            let families = [baseline.family(device), Family::of(node)].map(|family| family.map(Family::whole));
            let alone = (families == [None, None]).then_some(node);
            let position = *positions.entry((families, alone)).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push(Successor { expected: self.devices[device], node });
        }
        self.changes.extend(groups.into_iter().map(change));
    }

    pub fn finish<B: Baseline<'a>>(mut self, baseline: &B) -> Differences<'a> {
        let successors = std::mem::take(&mut self.changes);
        self.report_gone(baseline);
        self.compare_cables(baseline);
        self.report_added(baseline);
        let finding = |change: Change<'a>| Finding {
            severity: change.severity(),
            ports: change.ports(),
            fault: Difference { change, is_from_plan: B::IS_PLAN },
        };
        let mut findings: Vec<_> = self.changes.into_iter().chain(successors).map(finding).collect();
        findings.sort_by_key(|finding| finding.severity);
        Differences { findings, expected: self.cables.len(), unchanged: self.unchanged, unknown: self.unknown }
    }
}
