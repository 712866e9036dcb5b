//! The fields of the attributes that a scan reads.

use std::fmt;

use super::Data;

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Attribute(pub u16);

#[allow(missing_docs, reason = "the names are the InfiniBand specification's")]
impl Attribute {
    pub const NODE_DESCRIPTION: Self = Self(0x10);
    pub const NODE_INFO: Self = Self(0x11);
    pub const SWITCH_INFO: Self = Self(0x12);
    pub const PORT_INFO: Self = Self(0x15);
    pub const LINEAR_FORWARDING_TABLE: Self = Self(0x19);
    pub const EXTENDED_PORT_INFO: Self = Self(0xFF90);
}

impl fmt::Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::NODE_DESCRIPTION => "NodeDescription",
            Self::NODE_INFO => "NodeInfo",
            Self::SWITCH_INFO => "SwitchInfo",
            Self::PORT_INFO => "PortInfo",
            Self::LINEAR_FORWARDING_TABLE => "LinearForwardingTable",
            Self::EXTENDED_PORT_INFO => "ExtendedPortInfo",
            Self(id) => return write!(f, "attribute {id:#x}"),
        })
    }
}

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// A channel adapter: a host, a storage target or an aggregation node.
    Adapter,
    /// A switch.
    Switch,
    /// A router.
    Router,
    /// A type that does not exist. Only a cache file can hold one.
    Other(u8),
}

impl From<u8> for NodeKind {
    fn from(number: u8) -> Self {
        match number {
            1 => Self::Adapter,
            2 => Self::Switch,
            3 => Self::Router,
            other => Self::Other(other),
        }
    }
}

impl From<NodeKind> for u8 {
    fn from(kind: NodeKind) -> Self {
        match kind {
            NodeKind::Adapter => 1,
            NodeKind::Switch => 2,
            NodeKind::Router => 3,
            NodeKind::Other(number) => number,
        }
    }
}

impl fmt::Display for NodeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Adapter => "Channel Adapter",
            Self::Switch => "Switch",
            Self::Router => "Router",
            Self::Other(_) => "Unknown",
        })
    }
}

fn field<const N: usize>(data: &Data, offset: usize) -> [u8; N] {
    std::array::from_fn(|i| data[offset + i])
}

/// A node's NodeInfo, as it came from the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeInfo(pub Data);

impl NodeInfo {
    pub(crate) fn kind(&self) -> NodeKind {
        self.0[2].into()
    }

    pub(crate) fn port_count(&self) -> u8 {
        self.0[3]
    }

    /// The GUID that the chips of one box share, or 0.
    pub fn system_guid(&self) -> u64 {
        u64::from_be_bytes(field(&self.0, 4))
    }

    pub(crate) fn guid(&self) -> u64 {
        u64::from_be_bytes(field(&self.0, 12))
    }

    pub(crate) fn port_guid(&self) -> u64 {
        u64::from_be_bytes(field(&self.0, 20))
    }

    /// The vendor's number for this device.
    pub fn device_id(&self) -> u16 {
        u16::from_be_bytes(field(&self.0, 30))
    }

    /// The port at which the request arrived.
    pub fn local_port(&self) -> u8 {
        self.0[36]
    }

    /// The vendor's IEEE identifier.
    pub fn vendor_id(&self) -> u32 {
        u32::from_be_bytes(field(&self.0, 36)) & 0x00FF_FFFF
    }

    /// Whether a real node could have given it. Only a switch has a port 0 at which a request can arrive.
    pub(crate) fn is_possible(&self) -> bool {
        let lowest_port = u8::from(self.kind() != NodeKind::Switch);
        !matches!(self.kind(), NodeKind::Other(_)) && (lowest_port..=self.port_count()).contains(&self.local_port())
    }

    /// The answer that this node gives through another of its ports.
    pub(crate) fn entered_by(mut self, port: u8, port_guid: u64) -> Self {
        self.0[20..28].copy_from_slice(&port_guid.to_be_bytes());
        self.0[36] = port;
        self
    }

    /// Whether the device knows Mellanox's ExtendedPortInfo.
    pub(crate) fn has_extended_port_info(&self) -> bool {
        const BULL: u32 = 0x119F;
        match self.device_id() {
            0x1003..=0x101B | 0xA2D2 | 0xC738..=0xC73B | 0xC839 | 0xCB20 | 0xCF08 | 0xCF09 | 0xD2F0 => true,
            0x1B02
            | 0x1B33
            | 0x1B40
            | 0x1B41
            | 0x1B50
            | 0x1B60
            | 0x1B61
            | 0x1B73
            | 0x1B83
            | 0x1B93
            | 0x1B94
            | 0x1BA0
            | 0x1BB4
            | 0x1BB5
            | 0x1BC4..=0x1BC6
            | 0x1BD0..=0x1BD5
            | 0x1BF0 => self.vendor_id() == BULL,
            _ => false,
        }
    }
}

/// A switch's SwitchInfo, as it came from the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchInfo(pub Data);

impl SwitchInfo {
    /// The highest LID in the linear forwarding table.
    pub fn linear_table_top(&self) -> u16 {
        u16::from_be_bytes(field(&self.0, 6))
    }

    /// Whether port 0 is a full end port.
    pub fn has_enhanced_port0(&self) -> bool {
        self.0[16] & 0x08 != 0
    }
}

/// Which of a port's three extended link speed fields to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpeedField {
    /// The speed in use.
    Active,
    /// The speeds that the port can do.
    Supported,
    /// The speeds that the port may negotiate.
    Enabled,
}

/// A port's PortInfo, as it came from the wire. All zero if it never came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PortInfo(pub Data);

impl fmt::Debug for PortInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PortInfo").field(&self.without_mkey().0).finish()
    }
}

impl PortInfo {
    pub(crate) const MISSING: Self = Self([0; 64]);
    pub(crate) const HIGHEST_LMC: u8 = 7;

    pub(crate) fn lid(&self) -> u16 {
        u16::from_be_bytes(field(&self.0, 16))
    }

    pub(crate) fn lmc(&self) -> u8 {
        self.0[34] & 0x07
    }

    pub(crate) fn local_port(&self) -> u8 {
        self.0[28]
    }

    /// The answer that this port gives when the request enters its node by `port`.
    pub(crate) fn entered_by(mut self, port: u8) -> Self {
        self.0[28] = port;
        self
    }

    /// A port shows its M_Key to whoever asks with it.
    pub(crate) fn without_mkey(mut self) -> Self {
        self.0[..8].fill(0);
        self
    }

    /// PortState: 1 Down, 2 Initialize, 3 Armed, 4 Active.
    pub fn state(&self) -> u8 {
        self.0[32] & 0x0F
    }

    pub(crate) fn physical_state(&self) -> u8 {
        self.0[33] >> 4
    }

    /// Whether the physical state is LinkUp.
    pub fn is_link_up(&self) -> bool {
        self.physical_state() == 5
    }

    /// LinkWidthActive: 1 for 1x, 2 for 4x, 4 for 8x, 8 for 12x, 16 for 2x.
    pub fn active_width(&self) -> u8 {
        self.widths(SpeedField::Active)
    }

    /// LinkSpeedActive: 1 SDR, 2 DDR, 4 QDR or anything faster.
    pub fn active_speed(&self) -> u8 {
        self.base_speeds(SpeedField::Active)
    }

    /// LinkWidthActive, LinkWidthSupported or LinkWidthEnabled.
    pub(crate) fn widths(&self, field: SpeedField) -> u8 {
        match field {
            SpeedField::Active => self.0[31],
            SpeedField::Supported => self.0[30],
            SpeedField::Enabled => self.0[29],
        }
    }

    /// LinkSpeedActive, LinkSpeedSupported or LinkSpeedEnabled.
    pub(crate) fn base_speeds(&self, field: SpeedField) -> u8 {
        match field {
            SpeedField::Active => self.0[35] >> 4,
            SpeedField::Supported => self.0[32] >> 4,
            SpeedField::Enabled => self.0[35] & 0x0F,
        }
    }

    /// OperationalVLs, as a number of data VLs.
    pub(crate) fn data_vls(&self) -> Option<u8> {
        [1, 2, 4, 8, 15].get(usize::from(self.0[43] >> 4).checked_sub(1)?).copied()
    }

    /// Whether LinkSpeedExtActive or LinkSpeedExtSupported is set, whatever the capabilities say.
    pub(crate) fn shows_extended_speeds(&self) -> bool {
        self.0[62] != 0
    }

    /// A mask of extended speeds: 1 FDR, 2 EDR, 4 HDR, 8 NDR, 32 XDR.
    ///
    /// `capabilities` is this PortInfo, or port 0's on a switch.
    pub fn extended_speeds(&self, capabilities: &Self, field: SpeedField) -> u8 {
        self.combine_extended_speeds(capabilities, Some(field), Some(field))
    }

    /// Joins a LinkSpeedExt field with a LinkSpeedExt2 field. `None` reads as 0.
    pub(crate) fn combine_extended_speeds(
        &self,
        capabilities: &Self,
        first: Option<SpeedField>,
        second: Option<SpeedField>,
    ) -> u8 {
        const NONE_ENABLED: u8 = 30;
        let mask = u32::from_be_bytes(field(&capabilities.0, 20));
        let mask2 = u16::from_be_bytes(field(&capabilities.0, 60));
        if mask & (1 << 14) == 0 {
            return 0;
        }
        let low = match first {
            Some(SpeedField::Active) => self.0[62] >> 4,
            Some(SpeedField::Supported) => self.0[62] & 0x0F,
            Some(SpeedField::Enabled) if self.0[63] & 0x1F != NONE_ENABLED => self.0[63] & 0x1F,
            _ => 0,
        };
        let has_second = mask & (1 << 15) != 0 && mask2 & (1 << 11) != 0;
        let high = match second.filter(|_| has_second) {
            Some(SpeedField::Active) => self.0[56] & 0x60,
            Some(SpeedField::Supported) => (self.0[56] & 0x18) << 2,
            Some(SpeedField::Enabled) => (self.0[56] & 0x07) << 5,
            None => 0,
        };
        if first == Some(SpeedField::Active) && high != 0 { high } else { low | high }
    }

    /// Whether the link claims QDR, as an FDR10 link does too.
    pub(crate) fn may_be_fdr10(&self, capabilities: &Self) -> bool {
        self.is_link_up() && self.active_speed() == 4 && self.extended_speeds(capabilities, SpeedField::Active) == 0
    }
}
