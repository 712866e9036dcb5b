//! What the counters say, in words.

use super::{Describe, counted};
use crate::check::counters::{CounterFault, Tally};
use crate::query::counters::Unread;
use crate::{NameMap, Node, Port, Printable};

impl Describe for CounterFault<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::RisingErrors(_) => "rising_errors",
            Self::RisingDrops(_) => "rising_drops",
            Self::PastErrors(_) => "past_errors",
            Self::StuckErrors(_) => "stuck_errors",
            Self::StuckTraffic(_) => "stuck_traffic",
            Self::Cleared(_) => "cleared_counters",
            Self::LinkWentDown(_) => "link_went_down",
            Self::Unread { .. } => "unread_counters",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        let on_cable = |tallies: &[Tally<'_>], sign| {
            format!("{}: {}", cable(tallies[0].port, names), counts(tallies, sign, names))
        };
        match self {
            Self::RisingErrors(rises) => format!("errors are rising on {}", on_cable(rises, "+")),
            Self::RisingDrops(rises) => format!("packets are being dropped at {}", on_cable(rises, "+")),
            Self::PastErrors(counts) => format!("errors were counted at some time on {}", on_cable(counts, "")),
            Self::StuckErrors(counts) => {
                format!("counters are stuck, and can show no rise until they are cleared, on {}", on_cable(counts, ""))
            }
            Self::StuckTraffic(ports) => format!(
                "32-bit counters of traffic or congestion are stuck, and mean \"at least\", at {}",
                some_ports(ports, names)
            ),
            Self::Cleared(ports) => {
                format!("counters were cleared, which may hide a rise, at {}", some_ports(ports, names))
            }
            Self::LinkWentDown(ports) => match (ports.as_slice(), ports[0].peer()) {
                ([_, _, ..], Some(far)) => {
                    format!("all {} links to {} went down", ports.len(), names.label(far.node()))
                }
                _ => format!("the link went down on {}", cable(ports[0], names)),
            },
            Self::Unread { why, nodes, ports } => {
                format!("cannot read the counters of {}: {}", unread(nodes, ports, names), reason(*why))
            }
        }
    }
}

fn end(port: Port<'_>, names: &NameMap) -> String {
    format!("{} port {}", names.label(port.node()), port.number())
}

fn cable(port: Port<'_>, names: &NameMap) -> String {
    match port.peer() {
        Some(far) => format!("the cable between {} and {}", end(port, names), end(far, names)),
        None => format!("the cable at {}", end(port, names)),
    }
}

fn and_more(first: String, total: usize, noun: &str) -> String {
    if total == 1 { first } else { format!("{first} and {}", counted(total - 1, &format!("more {noun}"))) }
}

fn some_ports(ports: &[Port<'_>], names: &NameMap) -> String {
    and_more(end(ports[0], names), ports.len(), "port")
}

/// Such as `symbol_errors +12, rcv_errors +1 at "leaf1" port 5`, for each end.
fn counts(tallies: &[Tally<'_>], sign: &str, names: &NameMap) -> String {
    let count = |Tally { counter, count, is_stuck, .. }: &Tally<'_>| {
        format!("{} {sign}{count}{}", counter.name(), if *is_stuck { " or more" } else { "" })
    };
    let at_end = |tallies: &[Tally<'_>]| {
        let (port, counts) = (tallies[0].port, tallies.iter().map(count).collect::<Vec<_>>());
        format!("{} at \"{}\" port {}", counts.join(", "), Printable(&names.name(port.node())), port.number())
    };
    tallies.chunk_by(|a, b| a.port == b.port).map(at_end).collect::<Vec<_>>().join("; ")
}

fn unread(nodes: &[Node<'_>], ports: &[Port<'_>], names: &NameMap) -> String {
    match (nodes, ports) {
        (_, &[port]) => {
            let far = port.peer().map(|far| format!(", which is cabled to {}", end(far, names)));
            end(port, names) + &far.unwrap_or_default()
        }
        ([node], _) => format!("{} ports of {}", ports.len(), names.label(*node)),
        _ => and_more(names.label(nodes[0]), nodes.len(), "node"),
    }
}

fn reason(why: Unread) -> String {
    match why {
        Unread::NoLid => "there is no LID to ask at; is a subnet manager running?",
        Unread::NotActive => "the link is not Active",
        Unread::LocalPortNotActive => "the local port is not Active; is a subnet manager running?",
        Unread::NoAnswer => {
            "no answer came; a node may be hung, or the cables, routes or partitions may lose the request"
        }
        Unread::Refused(status) => return format!("the request was refused with status {status:#x}"),
        Unread::Malformed => "the answer made no sense",
        Unread::BadRedirect => "the agent redirects by GID, or without end",
        Unread::LidTaken => "another port answers at that LID",
    }
    .into()
}
