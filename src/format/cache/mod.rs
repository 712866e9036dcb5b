//! Cache files: stock's version 1, then our trailer. `docs/cache-format.md` has the bytes.
//!
//! Both directions stream through a fixed buffer.

#![forbid(unsafe_code)]

mod checksum;
mod linker;
mod listings;
mod load;
mod model;
mod records;
mod replace;
mod save;
mod trailer;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

#[cfg(feature = "capi")]
pub(crate) use records::{Key, NodeRecord, PortRecord};
pub(crate) use save::Records;
#[cfg(feature = "capi")]
pub(crate) use save::Summary;

use crate::fabric::{MAX_NODES, MAX_PORTS};
use crate::grow::OutOfMemory;
use crate::{Error, Fabric};

/// Why a cache file was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum CacheFault {
    #[error("{0}")]
    Io(io::Error),
    #[error("not a cache file: wrong magic number")]
    WrongMagic,
    #[error("this looks like ibnetdiscover's text output, not a cache file; write one with ibnetdiscover --cache")]
    TextTopology,
    #[error("cache format version {0} is not supported")]
    Version(u32),
    #[error("the file is too short: it is truncated or damaged")]
    Short,
    #[error("it claims more than the limit of {MAX_NODES} nodes or {MAX_PORTS} ports")]
    TooLarge,
    #[error("bad checksum: the file is damaged")]
    Checksum,
    #[error("what follows the last port is no intact trailer: the file is damaged")]
    Trailer,
    #[error("LMC {0} is above 7: the file is damaged")]
    Lmc(u8),
    #[error("the start node {0:#018x} is missing: the file is damaged")]
    NoStart(u64),
    #[error("the node {0:#018x} of a port is missing: the file is damaged")]
    NoNode(u64),
    #[error("port {number} with GUID {guid:#018x} is listed twice")]
    RepeatedKey { guid: u64, number: u8 },
}

impl From<io::Error> for CacheFault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Short } else { Self::Io(error) }
    }
}

impl From<OutOfMemory> for CacheFault {
    fn from(error: OutOfMemory) -> Self {
        Self::Io(error.into())
    }
}

/// What a save does when its file exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Replace it, in one step.
    Replace,
    /// Fail with `EEXIST`.
    Fail,
}

impl Fabric {
    /// Loads a cache file that this library or stock wrote. It may be a pipe.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let load = || {
            let mut file = File::open(path)?;
            let len = file.metadata()?.len();
            load::read(&mut file, len)
        };
        load().map_err(|cause| Error::Load { path: path.into(), cause })
    }

    /// Reads a cache file's bytes, to their end.
    pub fn read_from(mut reader: impl Read) -> Result<Self, CacheFault> {
        load::read(&mut reader, 0)
    }

    /// Saves a cache file that stock loads too. Whatever happens, `path` holds the old file or all of the new.
    ///
    /// The M_Key in each PortInfo is saved as zero. A fabric [from text](Self::is_from_text) is refused, since
    /// its attributes would have to be invented.
    ///
    /// ```
    /// use ibnetdisc::{Fabric, IfExists};
    ///
    /// # let fabric = ibnetdisc_sim::shapes::fat_tree(16, 8).scan();
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("baseline.cache");
    /// fabric.save(&path, IfExists::Replace)?;
    /// assert_eq!(Fabric::load(&path)?.cables().count(), fabric.cables().count());
    /// assert!(fabric.save(&path, IfExists::Fail).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>, if_exists: IfExists) -> Result<(), Error> {
        let path = path.as_ref();
        let records = model::ModelRecords::new(self).map_err(|cause| Error::Save { path: path.into(), cause })?;
        save(&records, path, if_exists)
    }

    /// Writes the bytes that [`save`](Self::save) would.
    pub fn write_to(&self, mut writer: impl Write) -> io::Result<()> {
        save::write(&model::ModelRecords::new(self)?, &mut writer)
    }
}

/// Whether a file that starts with these bytes, four or more, is a cache file.
pub fn is_cache(start: &[u8]) -> bool {
    start.starts_with(&records::MAGIC.to_le_bytes())
}

/// Fails if a [save](Fabric::save) to `path` would destroy a file that is neither empty nor a cache file.
pub fn check_replaceable(path: impl AsRef<Path>) -> Result<(), Error> {
    let path = path.as_ref();
    let check = || {
        let mut start = Vec::new();
        // A save destroys nothing behind a symlink, a device or a pipe.
        if fs::symlink_metadata(path).is_ok_and(|existing| existing.is_file()) {
            File::open(path)?.take(size_of_val(&records::MAGIC) as u64).read_to_end(&mut start)?;
        }
        if start.is_empty() || is_cache(&start) {
            return Ok(());
        }
        let why = "the file exists and is no cache file; remove it, or choose another name";
        Err(io::Error::new(io::ErrorKind::AlreadyExists, why))
    };
    check().map_err(|cause| Error::Save { path: path.into(), cause })
}

pub(crate) fn save(records: &impl Records, path: &Path, if_exists: IfExists) -> Result<(), Error> {
    replace::write_file(path, if_exists, &mut |file| save::write(records, file))
        .map_err(|cause| Error::Save { path: path.into(), cause })
}
