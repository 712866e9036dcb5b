//! Faults of routes, and of the dumps that hold them.

use std::fmt;

use super::Describe;
use super::phrases::{counted, listed, port_numbers};
use crate::NameMap;
use crate::check::balance::{RouteFault, RouteFinding};
use crate::check::routes::{Break, HotLink, PathFault, Reassignment, SomeLids};
use crate::fabric::table::{Damage, Unread};
use crate::fabric::{Node, Port, PortState};
use crate::mad::Printable;

/// How many switches or ports a line names, where they are not all needed to find the fault.
const MOST_NAMED: usize = 4;

fn name(names: &NameMap, node: Node<'_>) -> String {
    format!("\"{}\"", Printable(&names.name(node)))
}

fn place(names: &NameMap, port: Port<'_>) -> String {
    format!("{} port {}", names.label(port.node()), port.number())
}

fn switches(names: &NameMap, switches: &[Node<'_>]) -> String {
    match switches {
        [only] => names.label(*only),
        _ => {
            let some = listed(switches, MOST_NAMED, ", ", |&switch| name(names, switch));
            format!("{} ({some})", counted(switches.len(), "switch"))
        }
    }
}

/// Every port of a cycle, and the switch at which it closes.
fn cycle(names: &NameMap, ports: &[Port<'_>]) -> String {
    let steps: Vec<_> =
        ports.iter().map(|port| format!("{} port {}", name(names, port.node()), port.number())).collect();
    format!("{} -> {}", steps.join(" -> "), names.label(ports[0].node()))
}

impl Break<'_> {
    /// A stable name: `dead_end`, `routing_loop` or `misdelivered`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NoRoute(_) | Self::DeadPort { .. } => "dead_end",
            Self::Loop(_) => "routing_loop",
            Self::Misdelivered(_) => "misdelivered",
        }
    }

    /// Says what happens to the packets for `lids`, which is a phrase such as "LID 7". It is safe for a terminal.
    pub fn describe(&self, lids: &str, names: &NameMap) -> String {
        match self {
            Self::NoRoute(at) => {
                format!("{} {} no route for {lids}", switches(names, at), if at.len() == 1 { "has" } else { "have" })
            }
            &Self::DeadPort { switch, port } => {
                let why = match switch.port(port).and_then(Port::state) {
                    _ if port == 0 => "is the switch itself",
                    _ if switch.known_port_count().is_some_and(|count| port > count) => "does not exist",
                    Some(PortState::Initialize | PortState::Armed) => "is not active",
                    _ => "is down",
                };
                format!("{} sends {lids} to port {port}, which {why}", names.label(switch))
            }
            Self::Loop(ports) => format!("packets for {lids} go round a loop: {}", cycle(names, ports)),
            Self::Misdelivered(port) => {
                let far = port.peer().map(|far| name(names, far.node())).unwrap_or_default();
                format!("{} delivers {lids} to the wrong adapter, {far}", place(names, *port))
            }
        }
    }
}

impl Describe for PathFault<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Broken { at, .. } => at.kind(),
            Self::CreditLoop { .. } => "credit_loop",
            Self::HotLinks(_) => "hot_link",
            Self::DamagedDump { .. } => "damaged_dump",
            Self::StaleDump(_) => "stale_dump",
            Self::UnknownSwitches(_) => "unknown_switch",
            Self::MissingTables(_) | Self::UnreadTables(_) => "no_table",
            Self::NoLid(_) => "no_lid",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        match self {
            Self::Broken { at, lost, owner } => {
                let lowest = format!("LID {} of {}", lost.lids.lowest[0], name(names, owner.node()));
                let lids = match lost.lids.count - 1 {
                    0 => lowest,
                    rest => format!("{lowest} and {}", counted(rest, "other LID")),
                };
                format!("{}; this breaks {}", at.describe(&lids, names), counted(lost.paths, "path"))
            }
            Self::CreditLoop { ports, data_vls } => {
                let danger = match data_vls {
                    Some(1) => "can deadlock, since they have one data lane".to_owned(),
                    Some(most) => format!("could deadlock, unless their {most} data lanes (VLs) are used to break it"),
                    None => "could deadlock, unless several data lanes (VLs) are used to break it".to_owned(),
                };
                format!("{} form a credit loop and {danger}: {}", counted(ports.len(), "cable"), cycle(names, ports))
            }
            Self::HotLinks(links) => match links.as_slice() {
                [only] => hot_link(names, only),
                _ => format!(
                    "{} are hot, and another routing engine (opensm -R) may spread the paths better; the busiest: {}",
                    counted(links.len(), "link"),
                    hot_link(names, &links[0])
                ),
            },
            Self::DamagedDump { tables, missing } => {
                let mut text = damage(&names.label(tables[0].0), tables[0].1);
                if tables.len() > 1 {
                    text += &format!("; it is also damaged in {}", counted(tables.len() - 1, "other table"));
                }
                if *missing > 0 {
                    text += &format!("; it lacks the tables of {}", counted(*missing, "switch"));
                }
                text + "; dump the tables again"
            }
            Self::StaleDump(evidence) => stale_dump(names, evidence),
            Self::UnknownSwitches(guids) => {
                let some = listed(guids, MOST_NAMED, ", ", |guid| format!("{guid:#018x}"));
                format!("the dump has tables for {} that the fabric lacks: {some}", counted(guids.len(), "switch"))
            }
            Self::MissingTables(missing) => format!(
                "the dump has no table for {}, so it is damaged, cut short or older than the fabric",
                switches(names, missing)
            ),
            Self::UnreadTables(unread) => {
                let silent: Vec<_> = unread.iter().map(|unread| unread.switch).collect();
                let cause = unread.iter().find(|unread| unread.problem.is_some()).unwrap_or(&unread[0]);
                format!("{} gave no table: {}", switches(names, &silent), why_unread(cause))
            }
            Self::NoLid(ports) => format!(
                "nothing is routed to {} with no LID, on {}; is the subnet manager running?",
                counted(ports.len(), "adapter port"),
                listed(ports, 2, ", ", |&port| place(names, port))
            ),
        }
    }
}

fn hot_link(names: &NameMap, link: &HotLink<'_>) -> String {
    let far = link.port.peer().map(|far| format!("{} port {}", name(names, far.node()), far.number()));
    let others = port_numbers(link.others.iter().copied());
    let comparison = match link.mean {
        0 => format!("while {others} could share them and carry none"),
        mean => format!(
            "{:.1} times the mean of {mean} on {others}, which could share them",
            link.pairs as f64 / mean as f64
        ),
    };
    format!(
        "{} to {} carries {} host pairs, {comparison}",
        place(names, link.port),
        far.unwrap_or_default(),
        link.pairs
    )
}

fn damage(switch: &str, damage: Damage) -> String {
    let how = match damage {
        Damage::CutShort { lid } => format!("is cut short before LID {lid}"),
        Damage::TwoRoutes { lid } => format!("has more than one route for LID {lid}"),
        Damage::WrongCount { listed, stated } => format!("lists {}, but counts {stated}", counted(listed, "LID")),
    };
    format!("the dump is damaged: its table for {switch} {how}")
}

fn stale_dump(names: &NameMap, &Reassignment { count, lid, guid, port }: &Reassignment<'_>) -> String {
    format!(
        "the dump is from another LID assignment, and differs in {}: it gives LID {lid} to {guid:#018x}, but in the \
         fabric {} has LID {}; save the fabric and its tables together",
        counted(count, "LID"),
        names.label(port.node()),
        port.lid()
    )
}

fn why_unread(unread: &Unread<'_>) -> String {
    unread.problem.map_or_else(|| "no working route leads to it".to_owned(), |problem| problem.to_string())
}

impl fmt::Display for SomeLids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", counted(self.count, "host LID"), listed(&self.lowest, Self::KEPT, ", ", u16::to_string))?;
        match self.count as usize - self.lowest.len() {
            0 => f.write_str(")"),
            rest => write!(f, " and {rest} more)"),
        }
    }
}

impl RouteFault<'_> {
    /// A stable name, such as `unbalanced`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::UnknownSwitch => "unknown_switch",
            Self::NoTable(_) => "no_table",
            Self::DamagedDump(_) => "damaged_dump",
            Self::StaleDump(_) => "stale_dump",
            Self::NoLid(_) => "no_lid",
            Self::NoRoute(_) => "no_route",
            Self::DownPort { .. } => "down_port",
            Self::Unbalanced(_) => "unbalanced",
        }
    }
}

impl RouteFinding<'_> {
    /// The finding as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let switch = self.switch.map_or_else(|| format!("{:#018x}", self.guid), |switch| names.label(switch));
        match &self.fault {
            RouteFault::UnknownSwitch => format!("{switch} has a table, but is not a switch of this fabric"),
            RouteFault::NoTable(None) => format!("{switch} has no table"),
            RouteFault::NoTable(Some(unread)) => format!("{switch} gave no table: {}", why_unread(unread)),
            RouteFault::DamagedDump(how) => damage(&switch, *how),
            RouteFault::StaleDump(evidence) => stale_dump(names, evidence),
            RouteFault::NoLid(ports) => {
                format!("{switch} has hosts with no LID, on {}", port_numbers(ports.iter().map(|port| port.number())))
            }
            RouteFault::NoRoute(lids) => format!("{switch} has no route for {lids}"),
            RouteFault::DownPort { port, lids } => format!("{switch} sends {lids} to port {port}, which is down"),
            RouteFault::Unbalanced(load) => match load.attainable {
                Some(fewer) => format!(
                    "{switch} is unbalanced: its busiest port has {} LIDs, and needs only {fewer}",
                    load.busiest()
                ),
                None => format!("{switch} is unbalanced: its ports differ by up to {} LIDs", load.spread()),
            },
        }
    }
}
