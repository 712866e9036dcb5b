//! Finds the nodes that a plan's names stand for.

use std::borrow::Cow;

use super::port::Board;
use super::{Part, PlannedDevice};
use crate::format::lines::parse_digits;
use crate::grow::Map;
use crate::{Fabric, NameMap, Node};

/// Every name by which a plan may call the nodes of a fabric.
pub struct Directory<'a> {
    fabric: &'a Fabric,
    names: &'a NameMap,
    /// By the [`key`] of a name.
    nodes: Map<String, Vec<Node<'a>>>,
}

impl<'a> Directory<'a> {
    /// Lists each node under its name in the map, its description, and the name of its switch or server.
    pub fn new(fabric: &'a Fabric, names: &'a NameMap) -> Self {
        let mut nodes = Map::<_, Vec<_>>::default();
        for node in fabric.nodes() {
            let (name, description) = (names.name(node), node.description().text());
            let director = node.board().and(node.system_guid()).map(|guid| format!("{guid:#018x}"));
            let aliases = [
                Some(&*name),
                Some(&*description).filter(|&it| it != name),
                node.switch_name(),
                node.server_name(),
                director.as_deref(),
            ];
            for alias in aliases.into_iter().flatten() {
                let listed = nodes.entry(key(alias)).or_default();
                if listed.last() != Some(&node) {
                    listed.push(node);
                }
            }
        }
        Self { fabric, names, nodes }
    }

    /// Whether a plan that has `name` means one node by it.
    pub fn is_unique(&self, name: &str) -> bool {
        guid_in(name.trim()).is_none() && self.named(name).len() == 1
    }

    /// Whether nobody has named the node yet.
    pub(crate) fn is_nameless(&self, node: Node<'a>) -> bool {
        let description = node.description().text();
        let is_factory = if node.is_switch() {
            description.trim().is_empty()
                || description.contains("Mellanox Technologies")
                || node.switch_name().and_then(|name| name.strip_prefix("switch-")).is_some_and(|it| it.len() == 6)
                || self.named(&description).len() > 1
        } else {
            node.server_name().is_none()
        };
        is_factory && self.names.name(node) == description
    }

    /// The nodes that `device` may be.
    pub(crate) fn find(&self, device: &PlannedDevice) -> Vec<Node<'a>> {
        let guid = device.guid();
        let by_guid = guid
            .and_then(|guid| self.fabric.node_by_guid(guid).or_else(|| Some(self.fabric.port_by_guid(guid)?.node())));
        let family = self.named(&guid.map_or(Cow::from(&device.name), |guid| format!("{guid:#018x}").into()));
        let among =
            |fits: &dyn Fn(Node<'a>) -> bool| family.iter().copied().filter(|&node| fits(node)).collect::<Vec<_>>();
        let found = match &device.part {
            Part::Whole if guid.is_none() => return family.to_vec(),
            Part::Whole => Vec::new(),
            Part::Chip { board, chip } => among(&|node| {
                let is_only = family.len() == 1 && node.board().is_none() && *chip == Some(1);
                node.board().and_then(Board::parse) == *board
                    && chip.is_none_or(|chip| {
                        node.chip().map_or(is_only || board.is_some() && chip == 1, |own| own == chip)
                    })
            }),
            Part::Adapter(adapter) => match self.named(&device.label) {
                [] => among(&|node| {
                    // A name that is not the server's is that of one node, whatever the port is called.
                    node.server_name().is_none_or(|server| !server.eq_ignore_ascii_case(&device.name))
                        || node.adapter_name().is_none_or(|own| own.eq_ignore_ascii_case(adapter))
                        || self.names.name(node).eq_ignore_ascii_case(adapter)
                }),
                described => described.to_vec(),
            },
        };
        if found.is_empty() { by_guid.into_iter().collect() } else { found }
    }

    fn named(&self, name: &str) -> &[Node<'a>] {
        self.nodes.get(&key(name)).map_or(&[], Vec::as_slice)
    }
}

/// A name in lower case, with any blanks as one.
fn key(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    for word in name.split_whitespace() {
        key.extend((!key.is_empty()).then_some(' '));
        key.push_str(word);
    }
    key.to_lowercase()
}

impl PlannedDevice {
    pub(crate) fn guid(&self) -> Option<u64> {
        guid_in(&self.name)
    }
}

/// Reads `0x2c90300a00010`, `0002c90300a00010` or `0002:c903:00a0:0010`.
fn guid_in(name: &str) -> Option<u64> {
    match name.as_bytes() {
        [b'0', b'x' | b'X', digits @ ..] => parse_digits(digits, 16),
        text if matches!(text.len(), 16 | 19 | 23) => {
            let digits = name.replace(':', "");
            parse_digits(digits.as_bytes(), 16).filter(|_| digits.len() == 16)
        }
        _ => None,
    }
}
