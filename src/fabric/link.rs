//! The width and speed at which a link runs, and those at which it could.

use std::fmt;

use super::Port;
use crate::mad::SpeedField;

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
    /// Every speed, slowest first.
    pub const ALL: [Self; 9] =
        [Self::Sdr, Self::Ddr, Self::Qdr, Self::Fdr10, Self::Fdr, Self::Edr, Self::Hdr, Self::Ndr, Self::Xdr];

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

impl Link {
    /// Its nominal data rate in Gb/s, without the line code's share: 32 for `4xQDR`, and 200 for `4xHDR`.
    pub fn gigabits(self) -> u32 {
        let per_lane = match self.speed {
            Speed::Sdr => 2,
            Speed::Ddr => 4,
            Speed::Qdr => 8,
            Speed::Fdr10 => 10,
            Speed::Fdr => 14,
            Speed::Edr => 25,
            Speed::Hdr => 50,
            Speed::Ndr => 100,
            Speed::Xdr => 200,
        };
        per_lane * u32::from(self.width)
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.speed.name())
    }
}

/// Each width, narrowest first, with its bit in PortInfo's masks.
const WIDTHS: [(u8, u8); 5] = [(1, 1), (2, 16), (4, 2), (8, 4), (12, 8)];
/// Each speed with its bit in the LinkSpeed fields, and in the LinkSpeedExt fields.
const BASE_SPEEDS: [(Speed, u8); 3] = [(Speed::Sdr, 1), (Speed::Ddr, 2), (Speed::Qdr, 4)];
const EXTENDED_SPEEDS: [(Speed, u8); 5] =
    [(Speed::Fdr, 1), (Speed::Edr, 2), (Speed::Hdr, 4), (Speed::Ndr, 8), (Speed::Xdr, 32)];

/// The widths and speeds that a port supports, or may negotiate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rates {
    /// As PortInfo has them.
    widths: u8,
    /// A bit for each of [`Speed::ALL`].
    speeds: u16,
}

impl Rates {
    /// A width other than 1, 2, 4, 8 or 12 is left out.
    pub fn new(widths: impl IntoIterator<Item = u8>, speeds: impl IntoIterator<Item = Speed>) -> Self {
        let bit_of = |wanted| WIDTHS.iter().find(|&&(width, _)| width == wanted).map_or(0, |&(_, bit)| bit);
        Self {
            widths: widths.into_iter().fold(0, |mask, width| mask | bit_of(width)),
            speeds: speeds.into_iter().fold(0, |mask, speed| mask | 1 << speed as u8),
        }
    }

    /// The numbers of lanes, ascending.
    pub fn widths(self) -> impl DoubleEndedIterator<Item = u8> + Clone {
        WIDTHS.into_iter().filter(move |(_, bit)| self.widths & bit != 0).map(|(width, _)| width)
    }

    /// The speeds, slowest first.
    pub fn speeds(self) -> impl DoubleEndedIterator<Item = Speed> + Clone {
        Speed::ALL.into_iter().filter(move |&speed| self.speeds & 1 << speed as u8 != 0)
    }

    /// Those that `other` has too.
    pub fn common(self, other: Self) -> Self {
        Self { widths: self.widths & other.widths, speeds: self.speeds & other.speeds }
    }

    /// The greatest width at the highest speed.
    pub fn best(self) -> Option<Link> {
        Some(Link { speed: self.speeds().next_back()?, width: self.widths().next_back()? })
    }
}

impl Port<'_> {
    /// Its link's width and speed, if it is up and reports known ones.
    pub fn link(self) -> Option<Link> {
        Some(Link { speed: self.speed()?, width: self.width()? })
    }

    /// How many lanes its link has, if it is up.
    pub fn width(self) -> Option<u8> {
        let raw = || WIDTHS.iter().find(|&&(_, bit)| bit == self.info().active_width()).map(|&(width, _)| width);
        self.stated().map_or_else(raw, |facts| facts.width).filter(|_| self.is_up() == Some(true))
    }

    /// The speed of its link's lanes, if it is up.
    pub fn speed(self) -> Option<Speed> {
        self.stated().map_or_else(|| self.raw_speed(), |facts| facts.speed).filter(|_| self.is_up() == Some(true))
    }

    /// The widths and speeds that it may negotiate.
    pub fn enabled_rates(self) -> Option<Rates> {
        self.stated().map_or_else(|| self.raw_rates(SpeedField::Enabled), |facts| facts.enabled)
    }

    /// The widths and speeds that it can do.
    pub fn supported_rates(self) -> Option<Rates> {
        self.stated().map_or_else(|| self.raw_rates(SpeedField::Supported), |facts| facts.supported)
    }

    fn raw_speed(self) -> Option<Speed> {
        match (self.extended_speeds(SpeedField::Active)?, self.info().active_speed()) {
            (0, 1) => Some(Speed::Sdr),
            (0, 2) => Some(Speed::Ddr),
            (0, 4) => Some(if self.has_fdr10(SpeedField::Active) { Speed::Fdr10 } else { Speed::Qdr }),
            (mask, _) => EXTENDED_SPEEDS.iter().find(|&&(_, bit)| bit == mask).map(|&(speed, _)| speed),
        }
    }

    fn raw_rates(self, field: SpeedField) -> Option<Rates> {
        let named = |table: &'static [(Speed, u8)], mask: u8| {
            table.iter().filter(move |(_, bit)| mask & bit != 0).map(|&(speed, _)| speed)
        };
        let speeds = named(&BASE_SPEEDS, self.info().base_speeds(field))
            .chain(self.has_fdr10(field).then_some(Speed::Fdr10))
            .chain(named(&EXTENDED_SPEEDS, self.extended_speeds(field)?));
        let rates = Rates { widths: self.info().widths(field), ..Rates::new([], speeds) };
        rates.best().map(|_| rates)
    }

    /// Unknown if the port shows some, but the capabilities that say whether they count were never read.
    fn extended_speeds(self, field: SpeedField) -> Option<u8> {
        match self.end_port_info() {
            Some(capabilities) => Some(self.info().extended_speeds(capabilities, field)),
            None => (!self.info().shows_extended_speeds()).then_some(0),
        }
    }

    /// Reads the link speed fields of Mellanox's ExtendedPortInfo.
    fn has_fdr10(self, field: SpeedField) -> bool {
        let offset = match field {
            SpeedField::Supported => 7,
            SpeedField::Enabled => 11,
            SpeedField::Active => 15,
        };
        self.extended_info().is_some_and(|extended| extended[offset] & 1 != 0)
    }
}
