//! What the scan missed, and links that are down or slow.

use std::fmt;

use super::naming::{cable, place, quoted, short, short_place, sockets};
use crate::NameMap;
use crate::check::health::{LinkFault, Problems, Rate, SlowLinks, Standard};
use crate::fabric::{Port, PortState, Speed};
use crate::wording::Describe;
use crate::wording::phrases::{counted, listed};

const MOST_NAMED: usize = 3;

impl Describe for Problems<'_> {
    fn kind(&self) -> &'static str {
        self.kind.name()
    }

    fn describe(&self, names: &NameMap) -> String {
        let [(node, _), others @ ..] = &self.places[..] else { return self.first.to_string() };
        let first = format!("{}: {}", quoted(&names.name(*node)), self.first);
        if others.is_empty() {
            return first;
        }
        let others = listed(others, MOST_NAMED, ", ", |&(node, port)| {
            short(names, node) + &port.map_or(String::new(), |port| format!(" port {port}"))
        });
        format!("{first}; likewise at {others}")
    }
}

impl Describe for LinkFault<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::NoSubnetManager { .. } => "no_subnet_manager",
            Self::Inactive { .. } => "inactive_link",
            Self::NoLid { .. } => "no_lid",
            Self::Training { .. } => "stuck_training",
            Self::Disabled { .. } => "disabled_port",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        match self {
            Self::NoSubnetManager { links } => {
                format!("no subnet manager has brought up the fabric's {}; see that one runs", counted(*links, "link"))
            }
            Self::Inactive { links } => {
                let state = if links[0].state() == Some(PortState::Armed) { "Armed" } else { "Initialize" };
                let (subject, which) = some_links(names, links);
                format!("{subject} {} up, but in {state} and not Active{which}", by_number(links, "is", "are"))
            }
            Self::NoLid { ports } => no_lid(names, ports),
            Self::Training { port, far } => {
                let far =
                    far.map_or(String::new(), |far| format!(", which should lead to {},", sockets(names, &[far], 1)));
                format!("{}{far} is stuck in training; reseat or replace its cable", place(names, *port))
            }
            Self::Disabled { ports } => match ports[..] {
                [port] => format!("{} is disabled", place(names, port)),
                _ => format!("{} ports are disabled: {}", ports.len(), some_ports(names, ports)),
            },
        }
    }
}

fn no_lid(names: &NameMap, ports: &[Port<'_>]) -> String {
    let (first, is_switch) = (ports[0], ports[0].node().is_switch());
    let shown = Some(first.lid()).filter(|&lid| lid != 0 && ports.iter().all(|port| port.lid() == lid));
    let shown = shown.map_or(String::new(), |lid| format!(" ({lid} is not one)"));
    match (ports.len(), is_switch) {
        (1, true) => format!("the switch {} has no LID{shown}", names.label(first.node())),
        (1, false) => format!("the adapter has no LID{shown} on the link from {}", cable(names, first)),
        (count, true) => {
            format!(
                "{count} switches have no LID{shown}: {}",
                listed(ports, MOST_NAMED, ", ", |it| short(names, it.node()))
            )
        }
        (count, false) => format!("{count} adapter ports have no LID{shown}: {}", some_ports(names, ports)),
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.speed.map_or("", Speed::name))
    }
}

impl Describe for SlowLinks<'_> {
    fn kind(&self) -> &'static str {
        "slow_link"
    }

    fn describe(&self, names: &NameMap) -> String {
        let Self { links, rate, standard } = self;
        let standard = match standard {
            Standard::Enabled(best) => format!("though both ends enable {best}"),
            Standard::Like(usual) => format!("where like links run at {usual}"),
            Standard::Wider => "on one lane alone".to_owned(),
        };
        let (subject, which) = some_links(names, links);
        format!("{subject} {} at {rate}, {standard}{which}", by_number(links, "runs", "run"))
    }
}

fn by_number<'w>(links: &[Port<'_>], one: &'w str, several: &'w str) -> &'w str {
    if links.len() == 1 { one } else { several }
}

fn some_ports(names: &NameMap, ports: &[Port<'_>]) -> String {
    listed(ports, MOST_NAMED, ", ", |&port| short_place(names, port))
}

/// The subject of a sentence about `links`, and what must follow it to say which they are.
fn some_links(names: &NameMap, links: &[Port<'_>]) -> (String, String) {
    let both_ends = |&port: &Port<'_>| {
        short_place(names, port) + &port.peer().map_or(String::new(), |far| format!(" to {}", short_place(names, far)))
    };
    let which = format!(": {}", listed(links, 2, ", ", both_ends));
    match links {
        &[port] => (format!("the link from {}", cable(names, port)), String::new()),
        _ if links.iter().all(|port| port.node() == links[0].node()) => {
            (format!("{} links of {}", links.len(), names.label(links[0].node())), which)
        }
        _ => (format!("{} links", links.len()), which),
    }
}
