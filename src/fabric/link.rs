//! The width and speed at which a link runs.

use std::fmt;

use super::Port;
use crate::mad::{PortInfo, SpeedField};

/// The speed of one lane, slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the InfiniBand specification's")]
pub enum Speed {
    Sdr,
    Ddr,
    Qdr,
    Fdr10,
    Fdr,
    Edr,
    Hdr,
    Ndr,
    Xdr,
}

impl Speed {
    /// The usual name, such as `HDR`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sdr => "SDR",
            Self::Ddr => "DDR",
            Self::Qdr => "QDR",
            Self::Fdr10 => "FDR10",
            Self::Fdr => "FDR",
            Self::Edr => "EDR",
            Self::Hdr => "HDR",
            Self::Ndr => "NDR",
            Self::Xdr => "XDR",
        }
    }
}

/// What a link has trained to. It displays as `4xHDR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    /// The speed of each lane.
    pub speed: Speed,
    /// The number of lanes.
    pub width: u8,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.speed.name())
    }
}

impl Port<'_> {
    /// Its link's width and speed, if it is up and reports known ones.
    pub fn link(self) -> Option<Link> {
        let info = Some(self.info()).filter(|info| info.is_link_up())?;
        let capabilities =
            if self.node().is_switch() { self.node().port(0).map_or(&PortInfo::MISSING, Port::info) } else { info };
        let is_fdr10 = self.extended_info().is_some_and(|extended| extended[15] & 1 != 0);
        let width = match info.active_width() {
            1 => 1,
            2 => 4,
            4 => 8,
            8 => 12,
            16 => 2,
            _ => return None,
        };
        let speed = match (info.extended_speeds(capabilities, SpeedField::Active), info.active_speed()) {
            (0, 1) => Speed::Sdr,
            (0, 2) => Speed::Ddr,
            (0, 4) if is_fdr10 => Speed::Fdr10,
            (0, 4) => Speed::Qdr,
            (1, _) => Speed::Fdr,
            (2, _) => Speed::Edr,
            (4, _) => Speed::Hdr,
            (8, _) => Speed::Ndr,
            (32, _) => Speed::Xdr,
            _ => return None,
        };
        Some(Link { speed, width })
    }
}
