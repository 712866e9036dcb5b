//! What is known of a node or a port, whether text stated it or a raw attribute holds it.

use super::{Node, PhysicalState, Port, PortState, Rates, Speed};
use crate::mad::{Description, NodeInfo, PortInfo, SwitchInfo};

/// What a text says of a node, for a [`Builder`](super::Builder). `None` is what it doesn't say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the methods of `Node` describe them")]
pub struct NodeFacts {
    pub guid_is_stand_in: bool,
    pub description: Option<Description>,
    pub port_count: Option<u8>,
    pub system_guid: Option<u64>,
    pub vendor_id: Option<u32>,
    pub device_id: Option<u16>,
}

/// What a text says of a port, for a [`Builder`](super::Builder). `None` is what it doesn't say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the methods of `Port` describe them")]
pub struct PortFacts {
    pub guid: Option<u64>,
    pub lid: Option<u16>,
    pub lmc: Option<u8>,
    pub state: Option<PortState>,
    pub physical_state: Option<PhysicalState>,
    pub width: Option<u8>,
    pub speed: Option<Speed>,
    pub enabled: Option<Rates>,
    pub supported: Option<Rates>,
    pub data_vls: Option<u8>,
}

/// Takes `new` unless a value is kept already. Returns the fact's name if the two differ.
#[inline]
fn absorb<T: Copy + PartialEq>(kept: &mut Option<T>, new: &Option<T>, name: &'static str) -> Option<&'static str> {
    let new = new.as_ref()?;
    (kept.get_or_insert(*new) != new).then_some(name)
}

impl NodeFacts {
    /// Fills in what is unknown here. Returns the name of a fact on which the two differ.
    pub(super) fn absorb(&mut self, other: &Self) -> Option<&'static str> {
        self.guid_is_stand_in |= other.guid_is_stand_in;
        absorb(&mut self.description, &other.description, "description")
            .or(absorb(&mut self.port_count, &other.port_count, "number of ports"))
            .or(absorb(&mut self.system_guid, &other.system_guid, "system image GUID"))
            .or(absorb(&mut self.vendor_id, &other.vendor_id, "vendor id"))
            .or(absorb(&mut self.device_id, &other.device_id, "device id"))
    }
}

impl PortFacts {
    /// Fills in what is unknown here. Returns the name of a fact on which the two differ.
    pub(super) fn absorb(&mut self, other: &Self) -> Option<&'static str> {
        absorb(&mut self.guid, &other.guid, "port GUID")
            .or(absorb(&mut self.lid, &other.lid, "LID"))
            .or(absorb(&mut self.lmc, &other.lmc, "LMC"))
            .or(absorb(&mut self.state, &other.state, "state"))
            .or(absorb(&mut self.physical_state, &other.physical_state, "physical state"))
            .or(absorb(&mut self.width, &other.width, "width"))
            .or(absorb(&mut self.speed, &other.speed, "speed"))
            .or(absorb(&mut self.enabled, &other.enabled, "set of enabled rates"))
            .or(absorb(&mut self.supported, &other.supported, "set of supported rates"))
            .or(absorb(&mut self.data_vls, &other.data_vls, "number of VLs"))
    }

    /// The part that all of a switch's ports share.
    pub(super) fn address(&self) -> Self {
        Self { guid: self.guid, lid: self.lid, lmc: self.lmc, ..Self::default() }
    }
}

impl<'a> Node<'a> {
    /// Its NodeInfo, if a scan or a cache gave one.
    pub fn raw_info(self) -> Option<&'a NodeInfo> {
        Some(self.info()).filter(|info| info.0 != [0; 64])
    }

    /// Its SwitchInfo, if a scan or a cache gave one.
    pub fn raw_switch_info(self) -> Option<&'a SwitchInfo> {
        Some(self.switch_info()).filter(|info| info.0 != [0; 64])
    }

    /// Whether [`guid`](Self::guid) is really an adapter's port GUID, because the file has no node GUIDs for them.
    pub fn guid_is_stand_in(self) -> bool {
        self.stated().is_some_and(|facts| facts.guid_is_stand_in)
    }

    /// How many ports it has, not counting port 0.
    pub fn known_port_count(self) -> Option<u8> {
        self.stated().map_or(Some(self.port_count()), |facts| facts.port_count)
    }

    /// The system image GUID, which the chips of one box share. A device that has none gives 0.
    pub fn system_guid(self) -> Option<u64> {
        self.fact(|facts| facts.system_guid, NodeInfo::system_guid)
    }

    /// Its vendor's IEEE identifier.
    pub fn vendor_id(self) -> Option<u32> {
        self.fact(|facts| facts.vendor_id, NodeInfo::vendor_id)
    }

    /// Its vendor's number for this device.
    pub fn device_id(self) -> Option<u16> {
        self.fact(|facts| facts.device_id, NodeInfo::device_id)
    }

    fn fact<T>(self, stated: impl Fn(&NodeFacts) -> Option<T>, raw: impl Fn(&NodeInfo) -> T) -> Option<T> {
        self.stated().map_or_else(|| self.raw_info().map(raw), stated)
    }
}

impl<'a> Port<'a> {
    /// Its PortInfo, if a scan or a cache gave one.
    pub fn raw_info(self) -> Option<&'a PortInfo> {
        Some(self.info()).filter(|&info| *info != PortInfo::MISSING)
    }

    /// The port GUID.
    pub fn known_guid(self) -> Option<u64> {
        self.stated().map_or(Some(self.guid()), |facts| facts.guid)
    }

    /// Its base LID, or port 0's on a switch. It may be 0 or 65535, which are no addresses.
    pub fn known_lid(self) -> Option<u16> {
        self.stated().map_or_else(|| self.address_was_read().then(|| self.lid()), |facts| facts.lid)
    }

    /// Its LID mask count, or port 0's on a switch.
    pub fn known_lmc(self) -> Option<u8> {
        self.stated().map_or_else(|| self.address_was_read().then(|| self.lmc()), |facts| facts.lmc)
    }

    /// Its logical state.
    pub fn state(self) -> Option<PortState> {
        self.stated().map_or_else(|| PortState::from_code(self.info().state()), |facts| facts.state)
    }

    /// Its physical state.
    pub fn physical_state(self) -> Option<PhysicalState> {
        let raw = || PhysicalState::from_code(self.info().physical_state());
        self.stated().map_or_else(raw, |facts| facts.physical_state)
    }

    /// Whether its link is physically up. Where neither state is known, a cable shows that it is.
    pub fn is_up(self) -> Option<bool> {
        let by_physical_state = self.physical_state().map(|state| state == PhysicalState::LinkUp);
        by_physical_state.or_else(|| Some(self.state()? != PortState::Down)).or_else(|| self.peer().map(|_| true))
    }

    /// How many virtual lanes carry its data: 1, 2, 4, 8 or 15.
    pub fn data_vls(self) -> Option<u8> {
        self.stated().map_or_else(|| self.info().data_vls(), |facts| facts.data_vls)
    }

    /// The PortInfo that holds its address and its capabilities: its own, or port 0's on a switch.
    pub(super) fn end_port_info(self) -> Option<&'a PortInfo> {
        if self.node().is_switch() { self.node().port(0)?.raw_info() } else { self.raw_info() }
    }

    fn address_was_read(self) -> bool {
        self.lid() != 0 || self.end_port_info().is_some()
    }
}
