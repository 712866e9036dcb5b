//! Adapters that are missing or out of place.

use super::naming::{quoted, short, short_place, sockets};
use crate::NameMap;
use crate::check::health::{ServerFault, Slot, Socket};
use crate::fabric::Port;
use crate::mad::Printable;
use crate::wording::Describe;
use crate::wording::phrases::{counted, listed};

const MOST_NAMED: usize = 3;

impl Describe for ServerFault<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::MissingAdapter { .. } | Self::AbsentLeaf { .. } => "missing_adapter",
            Self::WrongRail { .. } => "wrong_rail",
            Self::HostsAboveLeaves { .. } => "host_above_leaves",
            Self::Unnamed { .. } => "unnamed_adapter",
        }
    }

    fn describe(&self, names: &NameMap) -> String {
        match self {
            Self::MissingAdapter { servers, slots, sockets: places } => {
                let is_taken = |socket: &Socket<'_>| socket.known_port().is_some_and(|port| port.peer().is_some());
                let place = match sockets(names, places, MOST_NAMED) {
                    _ if places.is_empty() => String::new(),
                    place if places.iter().all(is_taken) => format!("; it may be the unnamed adapter on {place}"),
                    place => format!("; {} on {place}", if slots.len() == 1 { "it belongs" } else { "they belong" }),
                };
                format!("{}, which most like servers have{place}", lack(servers, slots))
            }
            Self::AbsentLeaf { servers, slot, sockets: places } => {
                let place = if places.is_empty() {
                    String::new()
                } else {
                    format!("; it would hang on {}", sockets(names, places, 2))
                };
                format!("{}: the leaf for that rail seems to be absent{place}", lack(servers, &[*slot]))
            }
            Self::WrongRail { server, moves } => {
                let word = |&(port, belongs): &(Port<'_>, Socket<'_>)| {
                    let adapter = slot(&Slot::of(port));
                    let now = port.peer().map_or(String::new(), |far| short_place(names, far));
                    format!("{adapter} is on {now}, and belongs on {}", sockets(names, &[belongs], 1))
                };
                let adapters = if moves.len() == 1 { "an adapter".to_owned() } else { counted(moves.len(), "adapter") };
                format!(
                    "server {} has {adapters} on the wrong rail: {}",
                    quoted(server),
                    listed(moves, MOST_NAMED, "; ", word)
                )
            }
            Self::HostsAboveLeaves { ports } => {
                let host = |&port: &Port<'_>| {
                    format!(
                        "{} on {}",
                        port.peer().map_or(String::new(), |far| short(names, far.node())),
                        short_place(names, port)
                    )
                };
                let are = if ports.len() == 1 { "is" } else { "are" };
                format!(
                    "{} {are} above the leaves: {}",
                    counted(ports.len(), "host port"),
                    listed(ports, MOST_NAMED, ", ", host)
                )
            }
            Self::Unnamed { adapters } => format!(
                "{} of unknown servers, with a description such as {}, could not be checked against like servers",
                counted(adapters.len(), "adapter"),
                quoted(&adapters[0].description().text())
            ),
        }
    }
}

/// Such as `server "gpu1" lacks mlx5_3`.
fn lack(servers: &[&str], slots: &[Slot<'_>]) -> String {
    let slots = listed(slots, MOST_NAMED, ", ", slot);
    match servers {
        [only] => format!("server {} lacks {slots}", quoted(only)),
        _ => format!("{} servers ({}) lack {slots}", servers.len(), listed(servers, MOST_NAMED, ", ", |it| quoted(it))),
    }
}

fn slot(slot: &Slot<'_>) -> String {
    match (slot.adapter, slot.port) {
        ("", port) => format!("port {port}"),
        (adapter, 1) => Printable(adapter).to_string(),
        (adapter, port) => format!("{} port {port}", Printable(adapter)),
    }
}
