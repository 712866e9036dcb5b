//! The node name map of infiniband-diags and OpenSM.

use std::borrow::Cow;
use std::io::BufRead;

use foldhash::HashMap;

use super::lines::{SkippedLine, TextFault, for_each_line_leniently, split_guid};
use crate::fabric::Node;
use crate::mad::Printable;

/// Names for nodes, by GUID. The default has none, so each node goes by its description.
///
/// ```
/// # let fabric = ibnetdisc_sim::shapes::fat_tree(16, 8).scan();
/// let names = ibnetdisc::NameMap::read(&b"0x0002c90300000010 \"login1\"\n"[..])?;
/// assert_eq!(names.name(fabric.start()), "login1");
/// assert_eq!(names.label(fabric.start()), "\"login1\" (0x0002c90300000010)");
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct NameMap {
    names: HashMap<u64, Box<str>>,
    skipped: Vec<SkippedLine>,
}

impl NameMap {
    /// Where infiniband-diags looks for the map.
    pub const DEFAULT_PATH: &str = "/etc/rdma/ib-node-name-map";

    /// Reads lines of a GUID and a name. Of two names for one GUID, the first counts.
    ///
    /// A name ends at its closing quote, or at `#` if it has no quotes. As in infiniband-diags, no line is an error.
    pub fn read(reader: impl BufRead) -> Result<Self, TextFault> {
        let mut names = HashMap::default();
        let skipped = for_each_line_leniently(reader, |line| {
            let (guid, rest) = split_guid(line)?;
            if let Some(name) = name_in(rest) {
                names.entry(guid).or_insert_with(|| String::from_utf8_lossy(name).into());
            }
            Ok(())
        })?;
        Ok(Self { names, skipped })
    }

    /// The lines that did not start with a GUID.
    pub fn skipped(&self) -> &[SkippedLine] {
        &self.skipped
    }

    /// The node's name in the map. It may hold control characters: see [`Printable`].
    pub fn get(&self, node: Node<'_>) -> Option<&str> {
        self.names.get(&node.guid()).map(AsRef::as_ref)
    }

    /// The node's name in the map, or else its description. It may hold control characters: see [`Printable`].
    pub fn name<'a>(&'a self, node: Node<'a>) -> Cow<'a, str> {
        self.get(node).map_or_else(|| node.description().text(), Cow::Borrowed)
    }

    /// The node's name and GUID, safe for a terminal.
    pub fn label(&self, node: Node<'_>) -> String {
        format!("\"{}\" ({:#018x})", Printable(&self.name(node)), node.guid())
    }
}

fn name_in(text: &[u8]) -> Option<&[u8]> {
    let name = match text.strip_prefix(b"\"") {
        Some(quoted) => quoted.split(|&byte| byte == b'"').next(),
        None => text.split(|&byte| byte == b'#').next().map(<[u8]>::trim_ascii),
    };
    name.filter(|name| !name.is_empty())
}
