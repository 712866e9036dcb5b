//! Puts together the nodes that went or came together.

use std::cmp::Reverse;

use super::expected::{Baseline, End, Expected, Family};
use super::{Cable, Change, Part};
use crate::check::{Device, Location};
use crate::grow::Map;

/// A device or node that has no match.
struct Member<'a> {
    device: Device<'a>,
    is_switch: bool,
    family: Option<Family<'a>>,
    /// Its cables to what is matched, each with whether the other side can tell that nothing is there.
    border: Vec<(Cable<'a>, Option<bool>)>,
    /// Its cables to other members, each with that member's key. A cable is listed at both its ends.
    inner: Vec<(Cable<'a>, usize)>,
}

impl<'a> Member<'a> {
    fn new(device: Device<'a>, is_switch: bool, family: Option<Family<'a>>) -> Self {
        Self { device, is_switch, family, border: Vec::new(), inner: Vec::new() }
    }
}

impl<'a> Expected<'a> {
    pub fn report_gone(&mut self, baseline: &impl Baseline<'a>) {
        let gone = (0..self.devices.len()).filter(|&device| self.node(device).is_none());
        let member = |device| {
            Member::new(self.devices[device], baseline.is_switch(device) == Some(true), baseline.family(device))
        };
        let mut members: Map<_, _> = gone.map(|device| (device, member(device))).collect();
        if members.is_empty() {
            return;
        }
        for [own, far] in self
            .cables
            .iter()
            .flat_map(|&[a, b]| [[a, b], [b, a]])
            .filter(|[own, _]: &[End; 2]| self.node(own.device).is_none())
        {
            let Some(member) = members.get_mut(&own.device) else { continue };
            match self.node(far.device) {
                Some(node) => {
                    member.border.push((self.cable([far, own]), verdict(node.is_switch(), self.is_seen(far))))
                }
                None => member.inner.push((self.cable([own, far]), far.device)),
            }
        }
        let (gone, unknown) = parts(members, self.sight.is_whole());
        self.unknown += unknown;
        self.changes.extend(gone.into_iter().map(Change::Gone));
    }

    pub fn report_added<B: Baseline<'a>>(&mut self, baseline: &B) {
        let is_added = |node| self.claimant(node).is_none() && !baseline.omits_node(node);
        let mut members = Map::default();
        for node in self.fabric.nodes().filter(|&node| is_added(node)) {
            let mut member = Member::new(Device::Node(node), node.is_switch(), Family::of(node));
            for (own, far) in node.cables() {
                if let Some(device) = self.claimant(far.node()) {
                    let verdict = verdict(far.node().is_switch(), baseline.covers(device, far.number()));
                    member.border.push(([far, own].map(Location::from), verdict));
                } else if is_added(far.node()) {
                    member.inner.push(([own, far].map(Location::from), far.node().id().index()));
                }
            }
            members.insert(node.id().index(), member);
        }
        let (mut added, _) = parts(members, baseline.is_whole());
        // Many plans cover only a part of a fabric.
        if B::IS_PLAN {
            added = added.into_iter().reduce(Part::join).into_iter().collect();
        }
        self.changes.extend(added.into_iter().map(Change::Added));
    }
}

/// A switch's port that was not read may hide what hangs on it. An adapter's hides nothing, as no route leads through it.
fn verdict(is_switch: bool, is_seen: bool) -> Option<bool> {
    (is_switch || is_seen).then_some(is_seen)
}

impl Part<'_> {
    fn join(mut self, other: Self) -> Self {
        self.server = self.server.filter(|_| self.server == other.server);
        self.devices.extend(other.devices);
        self.border.extend(other.border);
        self.inner.extend(other.inner);
        self
    }
}

/// The parts that the members form, and the number of cables in those that the other side may merely not have read.
fn parts<'a>(mut members: Map<usize, Member<'a>>, is_whole: bool) -> (Vec<Part<'a>>, usize) {
    let mut keys: Vec<_> = members.keys().copied().collect();
    // Each part then begins with its chief: a switch, and of those the one with most cables to the rest.
    keys.sort_by_cached_key(|key| (!members[key].is_switch, Reverse(members[key].border.len()), *key));
    let mut parts = Vec::<Part<'a>>::new();
    let mut by_family = Map::default();
    let mut unknown = 0;
    for chief in keys {
        let Some(family) = members.get(&chief).map(|member| member.family) else { continue };
        let mut part = Part::default();
        let mut verdicts = Vec::new();
        let mut waiting = vec![chief];
        while let Some(key) = waiting.pop() {
            let Some(member) = members.remove(&key) else { continue };
            part.devices.push(member.device);
            part.border.extend(member.border.iter().map(|(cable, _)| cable));
            verdicts.extend(member.border.iter().filter_map(|&(_, verdict)| verdict));
            for ([near, far], other) in member.inner {
                if members.contains_key(&other) || (other == key && near.port < far.port) {
                    part.inner.push([near, far]);
                    waiting.push(other);
                }
            }
        }
        if verdicts.contains(&false) || (verdicts.is_empty() && !is_whole) {
            unknown += part.border.len() + part.inner.len();
            continue;
        }
        if let (Some(Family::Server(name)), []) = (family, &part.inner[..]) {
            part.server = Some(name);
        }
        match family.map(|family| *by_family.entry(family).or_insert(parts.len())).and_then(|it| parts.get_mut(it)) {
            Some(earlier) => *earlier = std::mem::take(earlier).join(part),
            None => parts.push(part),
        }
    }
    (parts, unknown)
}
