//! How the sentences name nodes, ports and cables.

use crate::NameMap;
use crate::check::health::Socket;
use crate::fabric::{Node, Port};
use crate::mad::Printable;
use crate::wording::phrases::{listed, port_numbers};

/// A node in few words: its own name, or with its GUID if it has none.
pub(super) fn short(names: &NameMap, node: Node<'_>) -> String {
    let name = names.name(node);
    let is_mapped = name != node.description().text();
    match (node.switch_name(), node.board(), node.chip()) {
        (Some(own), None, None | Some(1)) if !is_mapped && name.starts_with("MF0;") => quoted(own),
        (Some(own), Some(board), Some(chip)) if !is_mapped && name.starts_with("MF0;") => {
            quoted(&format!("{own}/{board}/U{chip}"))
        }
        (own, ..) if is_mapped || own.or(node.server_name()).is_some() => quoted(name.trim()),
        _ => names.label(node),
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", Printable(text))
}

/// A port of the node that a sentence is about.
pub(super) fn place(names: &NameMap, port: Port<'_>) -> String {
    format!("{} port {}", names.label(port.node()), port.number())
}

pub(super) fn short_place(names: &NameMap, port: Port<'_>) -> String {
    format!("{} port {}", short(names, port.node()), port.number())
}

/// Both ends of the cable at `port`.
pub(super) fn cable(names: &NameMap, port: Port<'_>) -> String {
    parallel(names, &[port])
}

/// Both ends of the cables at `ports`, with those that join the same two chips together.
pub(super) fn parallel(names: &NameMap, ports: &[Port<'_>]) -> String {
    let ends = |port: &Port<'_>| (port.node().id(), port.peer().map(|far| far.node().id()));
    let groups: Vec<_> = ports.chunk_by(|a, b| ends(a) == ends(b)).collect();
    listed(&groups, 2, "; ", |ports| {
        let near = format!("{} {}", names.label(ports[0].node()), port_numbers(ports.iter().map(|port| port.number())));
        let far_numbers = port_numbers(ports.iter().filter_map(|port| port.peer()).map(Port::number));
        near + &ports[0].peer().map_or(String::new(), |far| format!(" to {} {far_numbers}", short(names, far.node())))
    })
}

/// The switch of a socket, or its box if the chip is unknown.
pub(super) fn switch_of(names: &NameMap, socket: Socket<'_>) -> String {
    match (socket.is_any_chip, socket.switch.switch_name()) {
        (true, Some(name)) => quoted(name),
        (true, None) => format!("the box of {}", short(names, socket.switch)),
        (false, _) => short(names, socket.switch),
    }
}

/// Sockets, with the ports of each switch together.
pub(super) fn sockets(names: &NameMap, sockets: &[Socket<'_>], most: usize) -> String {
    let by_switch: Vec<_> = sockets.chunk_by(|a, b| a.switch == b.switch).collect();
    listed(&by_switch, most, ", ", |sockets| {
        let numbers: Vec<_> = sockets.iter().filter_map(|socket| socket.port).collect();
        let switch = switch_of(names, sockets[0]);
        if numbers.is_empty() { switch } else { format!("{switch} {}", port_numbers(numbers)) }
    })
}
