//! Tells what a file holds from how it starts.

use std::fmt;

use super::lines::{self, Cursor};
use super::{cache, config, text};

/// What a file holds, as far as its start tells. It displays as a phrase, such as "a name map".
///
/// ```
/// use ibnetdisc::format::FileKind;
///
/// assert_eq!(FileKind::of(b"$ ibnetdiscover\n\nvendid=0x2c9\n"), Some(FileKind::Topology));
/// assert_eq!(FileKind::of(b"Dear colleagues,\n"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A cache file.
    Cache,
    /// The output of `ibnetdiscover`.
    Topology,
    /// The output of `ibnetdiscover -p`.
    PortList,
    /// The output of `iblinkinfo`.
    LinkReport,
    /// OpenSM's `opensm-subnet.lst`, or ibdiagnet's `.lst`.
    LinkList,
    /// The output of `ibhosts`, `ibswitches` or `ibnetdiscover -l`, which has no cables.
    NodeList,
    /// Forwarding tables.
    TableDump,
    /// A cabling plan, or another table from a spreadsheet.
    CsvPlan,
    /// A cabling plan in ibutils' `.topo` format.
    TopoPlan,
    /// A node name map.
    NameMap,
    /// OpenSM's root GUID file.
    Roots,
    /// An `ibdiag.conf`.
    Config,
    /// JSON, such as a report of `ibnd`.
    Json,
    /// A compressed file or an archive, which includes a spreadsheet's own formats.
    Compressed,
}

impl FileKind {
    /// The kinds that [`read_fabric`](super::read_fabric) takes.
    pub const FABRICS: [Self; 5] = [Self::Cache, Self::Topology, Self::PortList, Self::LinkReport, Self::LinkList];

    /// The kind of the file that starts with `head`. A few kilobytes are enough, unless they are all prompts and the like.
    pub fn of(head: &[u8]) -> Option<Self> {
        const SAMPLE_LINES: usize = 16;
        const PACKED: [&[u8]; 5] = [b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"];
        if cache::is_cache(head) {
            return Some(Self::Cache);
        }
        if PACKED.iter().any(|magic| head.starts_with(magic)) {
            return Some(Self::Compressed);
        }
        // The forms that a title or a prompt can take by chance are tried last.
        let lines = head.split(|&byte| byte == b'\n').map(lines::trim);
        let data = lines.clone().filter(|line| !lines::is_blank(line));
        let fabric = lines.clone().find_map(text::kind_of_record);
        fabric.or_else(|| data.clone().find_map(by_keyword)).or_else(|| {
            let shapes: Vec<_> = data.take(SAMPLE_LINES).filter_map(by_shape).collect();
            shapes.iter().copied().max_by_key(|kind| shapes.iter().filter(|&other| other == kind).count())
        })
    }

    /// Whether it is one of [`FABRICS`](Self::FABRICS).
    pub fn is_fabric(self) -> bool {
        Self::FABRICS.contains(&self)
    }
}

fn by_keyword(line: &[u8]) -> Option<FileKind> {
    const OPENINGS: [(&str, FileKind); 5] = [
        ("unicast lids", FileKind::TableDump),
        ("dump_ucast_routes:", FileKind::TableDump),
        ("osm_ucast_mgr_dump_ucast_routes:", FileKind::TableDump),
        ("{\"", FileKind::Json),
        ("[{", FileKind::Json),
    ];
    let node_list = |mut cursor: Cursor<'_>| {
        cursor.one_of(&[("ca", ()), ("switch", ()), ("rt", ()), ("router", ())])?;
        cursor.word(b":")?;
        cursor.hex::<u64>()?;
        cursor.word(b"ports").map(|()| FileKind::NodeList)
    };
    let topo_plan = |mut cursor: Cursor<'_>| {
        let (port, arrow) = (cursor.any_word(), cursor.any_word());
        let is_port = port.last().is_some_and(u8::is_ascii_digit);
        (is_port && arrow.starts_with(b"-") && arrow.ends_with(b"->")).then_some(FileKind::TopoPlan)
    };
    let mut cursor = Cursor::new(line);
    cursor.one_of(&OPENINGS).or_else(|| node_list(cursor)).or_else(|| topo_plan(cursor))
}

fn by_shape(line: &[u8]) -> Option<FileKind> {
    let has_columns = |separator| line.split(|&byte| byte == separator).filter(|cell| !cell.is_empty()).count() >= 4;
    match lines::split_guid(line) {
        _ if line == b"{" => Some(FileKind::Json),
        Ok((_, [b'"', ..])) => Some(FileKind::NameMap),
        _ if line.iter().any(u8::is_ascii_digit) && b",;\t".iter().copied().any(has_columns) && !line.contains(&0) => {
            Some(FileKind::CsvPlan)
        }
        Ok(_) => Some(FileKind::Roots),
        Err(_) => config::is_setting(line).then_some(FileKind::Config),
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cache => "a cache file",
            Self::Topology => "ibnetdiscover's topology text",
            Self::PortList => "ibnetdiscover's port list",
            Self::LinkReport => "iblinkinfo's link report",
            Self::LinkList => "OpenSM's link list",
            Self::NodeList => "a list of nodes without their cables",
            Self::TableDump => "a dump of forwarding tables",
            Self::CsvPlan => "a cabling plan in CSV",
            Self::TopoPlan => "a cabling plan in ibutils' .topo format",
            Self::NameMap => "a name map",
            Self::Roots => "a list of GUIDs",
            Self::Config => "an ibdiag.conf",
            Self::Json => "JSON",
            Self::Compressed => "a compressed file or a spreadsheet",
        })
    }
}
