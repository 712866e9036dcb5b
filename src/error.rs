//! Why a scan, a load or a save gave no result.

use std::io;
use std::path::PathBuf;

use crate::fabric::{MAX_NODES, MAX_PORTS, Problem};
use crate::format::cache::CacheFault;
use crate::grow::OutOfMemory;

/// A failure of a whole call. Faults that leave a usable fabric are [`Problem`]s instead.
///
/// Each displays as one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The local port could not be opened.
    #[error("cannot open {port}: {cause}")]
    OpenPort {
        /// The device and port that were tried.
        port: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The local port refused a packet, or stopped working.
    #[error("cannot reach the fabric: {0}")]
    Transport(io::Error),
    /// The node at which the scan was to start gave no usable answer.
    #[error("cannot read the start node; {}", .0.log_line())]
    Start(Box<Problem>),
    /// The fabric is beyond [`MAX_NODES`] or [`MAX_PORTS`].
    #[error("the fabric has over {MAX_NODES} nodes or {MAX_PORTS} ports; a device may be inventing them")]
    TooLarge,
    /// `IBND_MAX_SMPS` is set to something other than a number.
    #[error("IBND_MAX_SMPS is {0:?}, not a number of requests")]
    BadMaxSmps(String),
    /// A cache file could not be loaded.
    #[error("cannot load {path:?}: {cause}")]
    Load {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: CacheFault,
    },
    /// A cache file could not be saved. What was there before is unchanged.
    #[error("cannot save {path:?}: {cause}")]
    Save {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Tables were to be read for a loaded fabric, but the local node, which has this GUID, is not in it.
    #[error("the local node {0:#018x} is not in the saved fabric, so its switches cannot be reached from here")]
    OtherFabric(u64),
    /// No GUID in a list of roots is a switch of the fabric.
    #[error("none of the roots is a switch of this fabric")]
    NoRoots,
    /// A table could not grow to the fabric's size.
    #[error("out of memory")]
    OutOfMemory,
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<OutOfMemory> for io::Error {
    fn from(_: OutOfMemory) -> Self {
        Self::from_raw_os_error(libc::ENOMEM)
    }
}
