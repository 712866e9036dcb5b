//! Reads an untrusted cache file, in time and memory linear in its size.

use std::io::{BufReader, Read};

use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::CacheFault;
use super::checksum::Checksummed;
use super::linker::Linker;
use super::records::{self, Header, Key, NodeRecord, PortRecord};
use super::trailer::{self, Trailer};
use crate::fabric::{Fabric, MAX_NODES, MAX_PORTS, Source};

/// A larger one saves few system calls, and costs a small file page faults.
const BUFFER_LEN: usize = 16 << 10;

/// `len_hint` is the file's size, or 0 if that is not known.
pub(super) fn read(reader: &mut dyn Read, len_hint: u64) -> Result<Fabric, CacheFault> {
    let mut input = BufReader::with_capacity(BUFFER_LEN, Checksummed::new(reader));
    let header = read_header(&mut input)?;
    let (node_count, port_count) = (header.node_count.get() as usize, header.port_count.get() as usize);
    if node_count > MAX_NODES || port_count > MAX_PORTS {
        return Err(CacheFault::TooLarge);
    }
    let least_len = node_count * size_of::<NodeRecord>() + port_count * size_of::<PortRecord>();
    let mut linker = match len_hint {
        0 => Linker::default(),
        len if len < least_len as u64 => return Err(CacheFault::Short),
        _ => Linker::with_capacity(node_count, port_count)?,
    };

    let mut node = NodeRecord::new_zeroed();
    let mut keys = [Key::default(); u8::MAX as usize];
    for _ in 0..node_count {
        input.read_exact(node.as_mut_bytes())?;
        let keys = &mut keys[..u8::read_from_io(&mut input)?.into()];
        input.read_exact(keys.as_mut_bytes())?;
        linker.add_node(&node, keys)?;
    }
    let mut start = linker.start(header.start_guid.get())?;

    let mut port = PortRecord::new_zeroed();
    for _ in 0..port_count {
        input.read_exact(port.as_mut_bytes())?;
        linker.add_port(&port)?;
    }
    linker.join_cables()?;

    let source = match Trailer::read(&mut input)? {
        // A damaged count can make the records swallow the trailer.
        None if port.as_bytes().ends_with(&trailer::FOOTER_MAGIC) => return Err(CacheFault::Trailer),
        None => Source::StockCache,
        Some((_, seal)) if !seal.holds(input.get_ref().crc()) => return Err(CacheFault::Checksum),
        Some((trailer, _)) => {
            start = linker.restore(&trailer)?;
            Source::OwnCache
        }
    };
    drop(input);
    let (mut builder, placed) = linker.finish()?;
    builder.parts.longest_route = header.longest_route.get();
    Ok(builder.build(source, Some(start), &placed)?)
}

fn read_header(input: &mut impl Read) -> Result<Header, CacheFault> {
    let mut bytes = Vec::new();
    input.take(size_of::<Header>() as u64).read_to_end(&mut bytes)?;
    if !bytes.iter().zip(records::MAGIC.to_le_bytes()).all(|(&byte, magic)| byte == magic) {
        return Err(if is_text_topology(&bytes) { CacheFault::TextTopology } else { CacheFault::WrongMagic });
    }
    let header = Header::read_from_bytes(&bytes).map_err(|_| CacheFault::Short)?;
    match header.version.get() {
        records::VERSION => Ok(header),
        other => Err(CacheFault::Version(other)),
    }
}

/// Whether a file starts as one of `ibnetdiscover`'s text forms does.
fn is_text_topology(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let openings = ["#\n", "#\r", "# ", "vendid=", "Switch", "Ca\t", "Ca ", "SW ", "CA ", "DR path"];
    openings.iter().any(|opening| text.starts_with(opening.as_bytes()))
}
