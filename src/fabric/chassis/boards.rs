//! How Voltaire's boards are wired, by device id. A board's place follows from the number of the
//! port at the far end of an internal cable.

/// A slot and a chip, or zeros for a port that no internal cable should reach.
pub(super) type Seat = (u8, u8);

const NOWHERE: Seat = (0, 0);

/// `port` counted from 1 to `n`, and round again.
fn cycle(port: u8, n: u8) -> u8 {
    (port - 1) % n + 1
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spine {
    Isr9288,
    Isr9096,
    Isr2012,
    Isr2004,
    Isr4700,
    Isr4700Double,
    Isr4200,
}

impl Spine {
    pub fn of(device: u16) -> Option<Self> {
        Some(match device {
            0x5A08 | 0x5A32 => Self::Isr9288,
            0x5A0B | 0x5A33 => Self::Isr9096,
            0x5A37 => Self::Isr2012,
            0x5A40 => Self::Isr2004,
            0x5A5C => Self::Isr4700,
            0x5A5D => Self::Isr4700Double,
            0x5A60 => Self::Isr4200,
            _ => return None,
        })
    }

    /// `ch_type`.
    pub fn model_number(self) -> u8 {
        match self {
            Self::Isr9288 => 1,
            Self::Isr9096 => 2,
            Self::Isr2012 => 3,
            Self::Isr2004 => 4,
            Self::Isr4700 | Self::Isr4700Double => 5,
            Self::Isr4200 => 6,
        }
    }

    pub fn is_internal(self, port: u8) -> bool {
        self != Self::Isr4700Double || port <= 18
    }

    /// This spine's seat, when it is cabled to `port` of a line.
    pub fn seat(self, port: u8) -> Seat {
        match (self, port) {
            (Self::Isr9288 | Self::Isr2012, 1..=12) => (port.div_ceil(3), cycle(port, 3)),
            (Self::Isr9096 | Self::Isr2004, 1..=12) => (port.div_ceil(3), 1),
            (Self::Isr4700, 1..=18) => (port.div_ceil(2), 1),
            (Self::Isr4700Double, 1..=18) => (port.div_ceil(2), 1 + port % 2),
            (Self::Isr4200, 1..=4) => (1, 1),
            (Self::Isr4200, 5..=6) => (0, 1),
            (Self::Isr4200, 7..=18) => ((port - 2).div_ceil(4), 1),
            _ => NOWHERE,
        }
    }

    /// The seat of the line on `port` of this spine.
    pub fn line_seat(self, port: u8) -> Seat {
        match (self, port) {
            (Self::Isr9288 | Self::Isr2012, 1..=24) => (port.div_ceil(2), cycle(port, 2)),
            (Self::Isr9096 | Self::Isr2004, 1..=24) => (port.div_ceil(6), cycle(port.div_ceil(3), 2)),
            (Self::Isr4700, 1..=36) => (port.div_ceil(2), 1),
            (Self::Isr4700Double, 1..=18) => (port, 1),
            (Self::Isr4200, 1..=36) => (port.div_ceil(4), 1),
            _ => NOWHERE,
        }
    }

    /// The seat of the router module on `port` of this spine, if this model takes one.
    pub fn router_seat(self, port: u8, spine_guid: u64) -> Option<Seat> {
        let chip = match (self, port) {
            (Self::Isr9096 | Self::Isr2004, 1..=24) => 4 - cycle(port, 3),
            (Self::Isr9096 | Self::Isr2004, _) => 0,
            (Self::Isr9288 | Self::Isr2012, _) => [2, 3, 2, 1][(spine_guid % 4) as usize],
            _ => return None,
        };
        Some((self.line_seat(port).0, chip))
    }

    /// How many entries of `spinenode` a slot has, if more than one.
    pub fn chips_per_slot(self) -> Option<u8> {
        match self {
            Self::Isr9288 | Self::Isr2012 => Some(3),
            Self::Isr4700 | Self::Isr4700Double => Some(2),
            Self::Isr9096 | Self::Isr2004 | Self::Isr4200 => None,
        }
    }

    /// The double spine has front-panel ports, three to a connector.
    pub fn panel_number(self, port: u8, chip: u8) -> u8 {
        match (self, port, chip) {
            (Self::Isr4700Double, 19..=36, 1) => (port - 18).div_ceil(3) + 6,
            (Self::Isr4700Double, 19..=36, 2) => (port - 18).div_ceil(3),
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Line {
    Ports24,
    Ports8,
    Ports2024,
    Ports4018,
}

impl Line {
    pub fn of(device: u16) -> Option<Self> {
        Some(match device {
            0x5A09 | 0x5A34 | 0x5A42 => Self::Ports24,
            0x5A0D => Self::Ports8,
            0x5A38 => Self::Ports2024,
            0x5A5B => Self::Ports4018,
            _ => return None,
        })
    }

    pub fn is_internal(self, port: u8) -> bool {
        port <= if self == Self::Ports4018 { 18 } else { 12 }
    }

    /// How many entries of `linenode` a slot has, if more than one.
    pub fn chips_per_slot(self) -> Option<u8> {
        (self != Self::Ports4018).then_some(3)
    }

    pub fn panel_number(self, port: u8, chip: u8) -> u8 {
        const PORTS_24: [u8; 12] = [6, 5, 4, 18, 17, 16, 1, 2, 3, 13, 14, 15];
        const PORTS_8: [u8; 12] = [2, 2, 2, 6, 6, 6, 1, 1, 1, 5, 5, 5];
        match (self, port, chip) {
            (Self::Ports24, 13..=24, 1..=2) => PORTS_24[usize::from(port - 13)] + 6 * (chip - 1),
            (Self::Ports8, 13..=24, 1..=2) => PORTS_8[usize::from(port - 13)] + 2 * (chip - 1),
            (Self::Ports2024, 13..=24, 1..=2) => port - 12 * (chip - 1),
            (Self::Ports4018, 19..=36, 1..=2) => port - 18,
            _ => 0,
        }
    }
}

pub(super) fn is_router_switch(device: u16) -> bool {
    matches!(device, 0x5A00 | 0x5A01)
}
