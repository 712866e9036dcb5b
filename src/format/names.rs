//! The node name map of infiniband-diags and OpenSM.

use std::borrow::Cow;
use std::io::BufRead;

use super::lines::{Refusal, TextFault, for_each_line, is_blank, split_guid};
use crate::fabric::Node;
use crate::grow::{self, Map};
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
pub struct NameMap(Map<u64, Box<str>>);

impl NameMap {
    /// Where infiniband-diags looks for the map.
    pub const DEFAULT_PATH: &str = "/etc/rdma/ib-node-name-map";

    /// Reads lines of a GUID and a name in quotes. Of two names for one GUID, the first counts.
    pub fn read(reader: impl BufRead) -> Result<Self, TextFault> {
        let mut names = Map::default();
        let mut has_text = false;
        for_each_line(reader, |line| {
            has_text = true;
            let (guid, rest) = split_guid(line)?;
            let name = name_in(rest).ok_or(Refusal::Bad("expected a name in double quotes after the GUID"))?;
            grow::entry(&mut names, guid, String::from_utf8_lossy(name).into())?;
            Ok(())
        })?;
        if has_text && names.is_empty() { Err(TextFault::Lacks("GUID with a name")) } else { Ok(Self(names)) }
    }

    /// The node's name in the map, or else its description. It may hold control characters: see [`Printable`].
    pub fn name<'a>(&'a self, node: Node<'a>) -> Cow<'a, str> {
        self.0.get(&node.guid()).map_or_else(|| node.description().text(), |name| Cow::Borrowed(name))
    }

    /// The node's name and GUID, safe for a terminal.
    pub fn label(&self, node: Node<'_>) -> String {
        format!("\"{}\" ({:#018x})", Printable(&self.name(node)), node.guid())
    }
}

fn name_in(text: &[u8]) -> Option<&[u8]> {
    let Some(quoted) = text.strip_prefix(b"\"") else {
        return text.split(|&byte| byte == b'#').next().map(<[u8]>::trim_ascii).filter(|name| !name.is_empty());
    };
    let end = (0..quoted.len()).find(|&at| quoted[at] == b'"' && is_blank(quoted[at + 1..].trim_ascii()))?;
    Some(&quoted[..end])
}
