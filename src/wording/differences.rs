//! Differences from an earlier fabric or a plan.

use super::Describe;
use super::phrases::listed;
use crate::check::differences::{Cable, Change, Difference, Move, Part, Successor};
use crate::check::{Device, Location};
use crate::{NameMap, Port, Printable};

/// How many ports or nodes a sentence names.
const MOST_NAMED: usize = 2;

impl Describe for Difference<'_> {
    fn kind(&self) -> &'static str {
        match self.change {
            Change::Missing(_) => "missing_cable",
            Change::Moved(_) | Change::Replugged { .. } => "moved_cable",
            Change::Swapped(_) => "swapped_cables",
            Change::NewCable(_) => "new_cable",
            Change::Slower(_) => "slower_link",
            Change::Faster(_) => "faster_link",
            Change::Gone(_) => "missing_node",
            Change::Added(_) => "new_node",
            Change::Renamed(_) => "renamed_node",
            Change::Replaced(_) => "replaced_node",
            Change::Misnamed(_) => "misnamed_node",
            Change::Unnamed(_) => "unnamed_node",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        let words = Words { names, is_from_plan: self.is_from_plan };
        match &self.change {
            Change::Missing(cable) => format!("the cable {} is missing", words.cable(cable)),
            Change::Moved(moved) => words.moved(moved),
            Change::Replugged { from: [a, b], to } => {
                let ports = [a, b].map(|end| end.port.map_or("another port".into(), |port| format!("port {port}")));
                format!(
                    "the cable {} {} from {} to {}",
                    words.cable(to),
                    words.either("was", "is planned"),
                    ports[0],
                    ports[1]
                )
            }
            Change::Swapped(moves) => words.swapped(moves),
            Change::NewCable(cable) => {
                format!("the cable {} is {}", words.cable(cable), words.either("new", "not in the plan"))
            }
            Change::Slower(ports) => words.rate(*ports, "slowed"),
            Change::Faster(ports) => words.rate(*ports, "sped up"),
            Change::Gone(part) => {
                words.part(part, words.either("gone", "missing"), words.either("last seen on", "planned for"))
            }
            Change::Added(part) => words.part(part, words.either("new", "not in the plan"), "cabled to"),
            Change::Renamed(nodes) => words.successors(nodes, "was named", |it| words.name(it)),
            Change::Replaced(nodes) => words.successors(nodes, "has replaced", |it| words.device(it)),
            Change::Misnamed(nodes) => words.successors(nodes, "is where the plan has", |it| words.device(it)),
            Change::Unnamed(nodes) => {
                words.successors(nodes, "has no name yet, and is taken for", |it| words.device(it))
            }
        }
    }
}

struct Words<'a> {
    names: &'a NameMap,
    is_from_plan: bool,
}

impl Words<'_> {
    fn either(&self, of_earlier: &'static str, of_plan: &'static str) -> &'static str {
        if self.is_from_plan { of_plan } else { of_earlier }
    }

    fn name(&self, device: Device<'_>) -> String {
        // The name map would give the old node and the new one the same name.
        device.node().map(|node| format!("\"{}\"", node.description())).unwrap_or_default()
    }

    fn device(&self, device: Device<'_>) -> String {
        match device {
            Device::Node(node) => self.names.label(node),
            Device::Planned(name) => format!("\"{}\"", Printable(name)),
            Device::Guid(guid) => format!("{guid:#018x}"),
        }
    }

    fn at(&self, Location { device, port }: Location<'_>) -> String {
        port.map_or_else(|| self.device(device), |port| format!("{} port {port}", self.device(device)))
    }

    /// The port alone, if `other` has just named its device.
    fn beside(&self, location: Location<'_>, other: Location<'_>) -> String {
        let is_same = location.device.guid().is_some_and(|guid| other.device.guid() == Some(guid));
        location.port.filter(|_| is_same).map_or_else(|| self.at(location), |port| format!("port {port}"))
    }

    fn cable(&self, &[near, far]: &Cable<'_>) -> String {
        format!("from {} to {}", self.at(near), self.at(far))
    }

    fn moved(&self, &Move { stays, from, to }: &Move<'_>) -> String {
        let was = self.either("but was in", "but is planned for");
        format!("the cable from {} is in {}, {was} {}", self.at(stays), self.at(to), self.beside(from, to))
    }

    fn swapped(&self, moves: &[Move<'_>]) -> String {
        let [a, b] = moves else {
            return format!(
                "{} cables have traded ports: {}",
                moves.len(),
                listed(moves, MOST_NAMED, "; ", |it| self.moved(it))
            );
        };
        let ([first, second], belongs) =
            ([self.at(a.from), self.beside(b.from, a.from)], self.either("was in", "belongs in"));
        format!(
            "the cables in {first} and {second} are swapped: {} {belongs} the first, and {} in the second",
            self.at(a.stays),
            self.at(b.stays)
        )
    }

    fn rate(&self, [was, now]: [Port<'_>; 2], verb: &str) -> String {
        let [from, to] = [was, now].map(|port| match port.link() {
            Some(link) => link.to_string(),
            None => format!("{}x", port.width().unwrap_or_default()),
        });
        let cable = self.cable(&[now, now.peer().unwrap_or(now)].map(Location::from));
        format!("the link {cable} has {verb} from {from} to {to}")
    }

    fn part(&self, part: &Part<'_>, state: &str, place: &str) -> String {
        let chief = self.device(part.devices[0]);
        let subject = match (part.devices.len(), part.server) {
            (1, _) => format!("{chief} is"),
            (count, Some(server)) => format!("{count} adapters of the server \"{}\" are", Printable(server)),
            (2, None) => format!("{chief} and {} are", self.device(part.devices[1])),
            (3, None) => format!("{chief}, {} and {} are", self.device(part.devices[1]), self.device(part.devices[2])),
            (count, None) => format!("{chief} and {} more nodes are", count - 1),
        };
        if part.border.is_empty() {
            return format!("{subject} {state}");
        }
        format!("{subject} {state}, {place} {}", listed(&part.border, MOST_NAMED, ", ", |&[near, _]| self.at(near)))
    }

    fn successors(&self, nodes: &[Successor<'_>], verb: &str, expected: impl Fn(Device<'_>) -> String) -> String {
        let Successor { expected: device, node } = nodes[0];
        let uplink = node.cables().next().filter(|_| !node.is_switch());
        let place = uplink.map(|(_, far)| format!(" on {}", self.at(far.into()))).unwrap_or_default();
        let rest = match nodes.len() - 1 {
            0 => String::new(),
            count => format!("; likewise {count} more of the same {}", if node.is_switch() { "box" } else { "server" }),
        };
        format!("{}{place} {verb} {}{rest}", self.names.label(node), expected(device))
    }
}
