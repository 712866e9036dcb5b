//! Fabrics in the text that infiniband-diags and OpenSM write. `docs/files.md` describes each format.

mod fields;
mod link_list;
mod link_report;
mod port_list;
mod topology;

use std::borrow::Cow;
use std::io::{BufRead, Read};

use super::lines::{Refusal, TextFault, for_each_numbered_line};
use super::{FileKind, cache};
use crate::fabric::{BuildError, Builder, Fabric};

/// The parser of one format.
trait Format {
    /// Takes a trimmed line. One that is no record is passed over.
    fn take(&mut self, builder: &mut Builder, number: u64, line: &[u8]) -> Result<(), Refusal>;

    /// Adds what only the whole file can tell.
    fn finish(&mut self, _builder: &mut Builder) -> Result<(), TextFault> {
        Ok(())
    }
}

/// The format that `line` is a record of.
pub(super) fn kind_of_record(line: &[u8]) -> Option<FileKind> {
    type Test = fn(&[u8]) -> bool;
    let tests: [(Test, _); 4] = [
        (topology::is_record, FileKind::Topology),
        (port_list::is_record, FileKind::PortList),
        (link_report::is_record, FileKind::LinkReport),
        (link_list::is_record, FileKind::LinkList),
    ];
    tests.into_iter().find_map(|(is_record, kind)| is_record(line).then_some(kind))
}

fn parser(kind: FileKind) -> Box<dyn Format> {
    match kind {
        FileKind::PortList => Box::<port_list::PortList>::default(),
        FileKind::LinkReport => Box::<link_report::LinkReport>::default(),
        FileKind::LinkList => Box::<link_list::LinkList>::default(),
        _ => Box::<topology::Topology>::default(),
    }
}

/// Reads a fabric from a cache, from the output of `ibnetdiscover`, `ibnetdiscover -p` or `iblinkinfo`, or from
/// OpenSM's link list.
///
/// The first record tells the format. Lines that are no record, such as prompts and warnings, are passed over. What
/// the format does not say is unknown, and a file that was cut short gives a [partial](crate::Completeness) fabric.
///
/// ```
/// let text = "\
///     CA 4 1 0x0002c90300000011 4x HDR - SW 8 7 0x0002c90200000020 ( 'node1 mlx5_0' - 'leaf1' )
///     SW 8 7 0x0002c90200000020 4x HDR - CA 4 1 0x0002c90300000011 ( 'leaf1' - 'node1 mlx5_0' )";
/// let fabric = ibnetdisc::format::read_fabric(text.as_bytes())?;
/// let (near, _) = fabric.cables().next().unwrap();
/// assert_eq!(near.link().unwrap().to_string(), "4xHDR");
/// assert_eq!(near.node().device_id(), None);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
pub fn read_fabric(mut reader: impl BufRead) -> Result<Fabric, TextFault> {
    let mut magic = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut magic)?;
    let mut whole = magic.chain(reader);
    if cache::is_cache(&magic) { Ok(Fabric::read_from(whole)?) } else { read_text(&mut whole) }
}

fn read_text(reader: &mut dyn BufRead) -> Result<Fabric, TextFault> {
    const LACKS: TextFault =
        TextFault::Lacks("fabric; give a cache file, the output of ibnetdiscover or iblinkinfo, or opensm-subnet.lst");
    let mut builder = Builder::default();
    let mut format = None;
    let mut last = 0;
    for_each_numbered_line(reader, |number, line| {
        last = number;
        let line = &*with_plain_spaces(line);
        if format.is_none() {
            format = kind_of_record(line).map(parser);
        }
        format.as_mut().map_or(Ok(()), |format| format.take(&mut builder, number, line))
    })?;
    format.ok_or(LACKS)?.finish(&mut builder)?;
    builder.finish().map_err(|cause| match cause {
        BuildError::Empty => LACKS,
        cause => TextFault::Record { number: last, cause },
    })
}

/// Mail programs and web pages keep columns apart with no-break spaces.
fn with_plain_spaces(line: &[u8]) -> Cow<'_, [u8]> {
    if line.is_ascii() {
        line.into()
    } else {
        String::from_utf8_lossy(line).replace('\u{a0}', " ").trim().as_bytes().to_vec().into()
    }
}
