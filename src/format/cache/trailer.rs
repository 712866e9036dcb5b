//! What we append to version 1: tagged sections between an opening and a footer.
//!
//! Later versions must keep the framing and these sections, and add only new tags.

use std::io::{self, Read, Write};

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::CacheFault;
use super::records::PortRecord;
use crate::fabric::{Place, Problem, ProblemKind};
use crate::grow::{self, OutOfMemory};
use crate::mad::{Attribute, Data, Route};

const OPENING_MAGIC: [u8; 8] = *b"ibndmore";
pub(super) const FOOTER_MAGIC: [u8; 8] = *b"ibndlast";
const VERSION: u32 = 1;
const READ_STEP: usize = 64 << 10;

/// Stands for no node where a position would.
pub(super) const NO_NODE: u32 = u32::MAX;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Opening {
    magic: [u8; 8],
    version: U32,
    sections_len: U32,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct SectionHead {
    tag: U32,
    len: U32,
}

/// The footer is the trailer's length, and then this.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Seal {
    crc: U32,
    magic: [u8; 8],
}

impl Seal {
    pub fn new(crc: u32) -> Self {
        Self { crc: crc.into(), magic: FOOTER_MAGIC }
    }

    /// Whether this seals a file whose CRC, the seal included, is `whole_crc`.
    pub fn holds(&self, whole_crc: u32) -> bool {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc.get());
        hasher.update(self.as_bytes());
        hasher.finalize() == whole_crc
    }
}

/// A section is a run of one kind of entry.
pub(super) trait Entry: FromBytes + IntoBytes + Immutable + Unaligned {
    const TAG: u32;
}

#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(super) struct ScanEntry {
    pub start_node: U32,
    pub start_port: u8,
    pub gaps_are_known: u8,
}

/// A port that version 1 cannot hold. Positions of ports count on through these.
#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(super) struct SpilledEntry {
    pub node: U32,
    pub peer_node: U32,
    pub record: PortRecord,
}

#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(super) struct ExtendedEntry {
    pub port: U32,
    pub data: Data,
}

#[derive(FromBytes, IntoBytes, Immutable, Unaligned)]
#[repr(C)]
pub(super) struct ProblemEntry {
    kind: u8,
    pub node: U32,
    has_port: u8,
    port: u8,
    attribute: U16,
    modifier: U32,
    status: U16,
    subject: U64,
    has_route: u8,
    lid: U16,
    dr_lids: [U16; 2],
    hop_count: u8,
    hops: [u8; Route::MAX_HOPS],
}

impl Entry for ScanEntry {
    const TAG: u32 = 1;
}

impl Entry for SpilledEntry {
    const TAG: u32 = 2;
}

impl Entry for ExtendedEntry {
    const TAG: u32 = 3;
}

impl Entry for ProblemEntry {
    const TAG: u32 = 4;
}

impl ProblemEntry {
    pub fn new(problem: &Problem, node: u32) -> Self {
        let port = problem.place.and_then(|place| place.port);
        let route = problem.route.unwrap_or_default();
        let mut hops = [0; Route::MAX_HOPS];
        hops[..route.hops().len()].copy_from_slice(route.hops());
        Self {
            kind: problem.kind as u8,
            node: node.into(),
            has_port: port.is_some().into(),
            port: port.unwrap_or(0),
            attribute: problem.attribute.map_or(0, |attribute| attribute.0).into(),
            modifier: problem.modifier.into(),
            status: problem.status.into(),
            subject: problem.subject.into(),
            has_route: problem.route.is_some().into(),
            lid: route.lid().unwrap_or(0).into(),
            dr_lids: route.dr_lids.map(U16::new),
            hop_count: route.hops().len() as u8,
            hops,
        }
    }

    pub fn port(&self) -> Option<u8> {
        (self.has_port != 0).then_some(self.port)
    }

    pub fn problem(&self, place: Option<Place>) -> Problem {
        let mut origin = Route::to_lid(self.lid.get());
        origin.dr_lids = self.dr_lids.map(U16::get);
        let hops = self.hops.get(..self.hop_count.into()).filter(|_| self.has_route != 0);
        // A kind from a later version is a record that this one cannot read in full.
        let kind = ProblemKind::ALL.into_iter().find(|&kind| kind as u8 == self.kind);
        Problem {
            route: hops.and_then(|hops| origin.through(hops)),
            attribute: (self.attribute != 0).then_some(Attribute(self.attribute.get())),
            modifier: self.modifier.get(),
            status: self.status.get(),
            subject: self.subject.get(),
            ..Problem::new(kind.unwrap_or(ProblemKind::IncompleteCacheRecord), place)
        }
    }
}

/// The sections of a trailer, as they stand in the file.
#[derive(Default)]
pub(super) struct Trailer(Vec<u8>);

impl Trailer {
    pub fn add<T: Entry>(&mut self, entries: &[T]) -> Result<(), OutOfMemory> {
        let bytes = entries.as_bytes();
        if !bytes.is_empty() {
            self.0.try_reserve(size_of::<SectionHead>() + bytes.len())?;
            self.0.extend_from_slice(SectionHead { tag: T::TAG.into(), len: (bytes.len() as u32).into() }.as_bytes());
            self.0.extend_from_slice(bytes);
        }
        Ok(())
    }

    /// The entries of one kind. Sections of unknown kinds are passed over.
    pub fn entries<T: Entry>(&self) -> Result<&[T], CacheFault> {
        let mut rest = self.0.as_slice();
        while !rest.is_empty() {
            let (head, after) = SectionHead::ref_from_prefix(rest).map_err(|_| CacheFault::Trailer)?;
            let (section, after) = after.split_at_checked(head.len.get() as usize).ok_or(CacheFault::Trailer)?;
            if head.tag == T::TAG {
                return <[T]>::ref_from_bytes(section).map_err(|_| CacheFault::Trailer);
            }
            rest = after;
        }
        Ok(&[])
    }

    fn whole_len(&self) -> U64 {
        U64::new((size_of::<Opening>() + self.0.len() + size_of::<U64>() + size_of::<Seal>()) as u64)
    }

    /// Writes all but the seal.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let sections_len = u32::try_from(self.0.len()).map_err(|_| io::Error::from_raw_os_error(libc::EFBIG))?;
        out.write_all(
            Opening { magic: OPENING_MAGIC, version: VERSION.into(), sections_len: sections_len.into() }.as_bytes(),
        )?;
        out.write_all(&self.0)?;
        out.write_all(self.whole_len().as_bytes())
    }

    /// Reads what is left, which must be nothing or one trailer. Memory follows what comes, not what is claimed.
    pub fn read(input: &mut impl Read) -> Result<Option<(Self, Seal)>, CacheFault> {
        let mut bytes = Vec::new();
        if input.take(size_of::<Opening>() as u64).read_to_end(&mut bytes)? == 0 {
            return Ok(None);
        }
        let opening = Opening::read_from_bytes(&bytes).ok().filter(|opening| opening.magic == OPENING_MAGIC);
        let opening = opening.ok_or(CacheFault::Trailer)?;
        let mut trailer = Self::default();
        let len = opening.sections_len.get() as usize;
        while trailer.0.len() < len {
            let filled = trailer.0.len();
            grow::extend_to(&mut trailer.0, len.min(filled + READ_STEP), 0)?;
            input.read_exact(&mut trailer.0[filled..])?;
        }
        let whole_len = U64::read_from_io(&mut *input)?;
        let seal = Seal::read_from_io(&mut *input)?;
        if whole_len != trailer.whole_len()
            || seal.magic != FOOTER_MAGIC
            || io::copy(&mut input.take(1), &mut io::sink())? != 0
        {
            return Err(CacheFault::Trailer);
        }
        Ok(Some((trailer, seal)))
    }
}
