//! Groups the chips of director switches, and other nodes that share a box, into chassis.
//!
//! Grouping takes linear time and never fails: what doesn't fit stays ungrouped.

#![forbid(unsafe_code)]

mod boards;
mod mellanox;
mod system;
mod voltaire;

pub(super) use system::system_key;
#[cfg(feature = "capi")]
pub(crate) use system::{is_xsigo, is_xsigo_hca, is_xsigo_tca};

use std::borrow::Cow;
use std::ffi::CStr;

use crate::Error;
use crate::fabric::{Fabric, Node, NodeId, Port};
use crate::grow::{self, OutOfMemory, TryPush, table_id};

pub(crate) const MOST_SPINES: u8 = 18;
pub(crate) const MOST_LINES: u8 = 36;
pub(crate) const MODEL_LEN: usize = 20;

table_id! {
    pub(crate) ChassisId
}

/// What a board does in its chassis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It has the front-panel ports.
    Line = 1,
    /// It joins the lines.
    Spine = 2,
    /// It is a router module.
    Router = 3,
}

impl Role {
    /// The name that `ibnetdiscover` prints.
    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "Line",
            Self::Spine => "Spine",
            Self::Router => "SRBD",
        }
    }
}

/// Where a node sits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// Its board's role, if it is on a board of a director.
    pub role: Option<Role>,
    /// Its board's slot, from 1, or 0.
    pub slot: u8,
    /// Its number among the board's chips, from 1, or 0.
    pub chip: u8,
    pub(crate) is_found: bool,
    /// `ch_type`: Voltaire's model, or 0.
    pub(crate) model_number: u8,
    /// Mellanox's model, ending in NUL.
    pub(crate) model_name: [u8; MODEL_LEN],
    pub(crate) chassis: Option<ChassisId>,
    /// The next in the chassis's list of members that are not boards.
    pub(crate) next_member: Option<NodeId>,
}

impl Placement {
    /// Its director's model, such as `ISR9288`. A Mellanox chip names its own, which is untrusted text.
    pub fn model(&self) -> Option<Cow<'_, str>> {
        let name = voltaire_model(self.model_number).or(CStr::from_bytes_until_nul(&self.model_name).ok());
        name.filter(|name| !name.is_empty()).map(CStr::to_string_lossy)
    }
}

/// One box.
#[derive(Clone, Debug)]
pub struct Chassis {
    /// Its GUID.
    pub guid: u64,
    /// Its number, from 1.
    pub number: u8,
    /// The nodes that have its system image GUID, up to 255.
    pub(crate) node_count: u8,
    pub(crate) first_member: Option<NodeId>,
    holds_switch: bool,
    /// A bit for each index taken among the spines, and among the lines.
    taken: [u64; 2],
}

/// A node's entry in `spinenode`, or else in `linenode`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Board {
    pub chassis: ChassisId,
    pub is_spine: bool,
    pub index: u8,
    pub node: NodeId,
}

/// The chassis of a fabric, from [`Fabric::chassis`].
#[derive(Debug)]
pub struct Grouping {
    /// Every entry of stock's list: a node alone in its box has one too, with number 0.
    pub(crate) entries: Vec<Chassis>,
    pub(crate) placements: Vec<Placement>,
    pub(crate) boards: Vec<Board>,
    last_number: u8,
}

impl Fabric {
    /// Groups the nodes into chassis.
    pub fn chassis(&self) -> Result<Grouping, Error> {
        Ok(Grouping::new(self)?)
    }
}

impl Grouping {
    pub(crate) fn new(fabric: &Fabric) -> Result<Self, OutOfMemory> {
        let node_count = fabric.nodes().len();
        let mut grouping = Self {
            entries: grow::with_capacity(node_count)?,
            placements: grow::filled(node_count, Placement::default())?,
            boards: Vec::new(),
            last_number: 0,
        };
        for node in fabric.switches().filter(|&node| mellanox::is_director_chip(node)) {
            mellanox::place(node.description().bytes(), grouping.placement_mut(node));
        }
        voltaire::group(fabric, &mut grouping)?;
        system::group(fabric, &mut grouping)?;
        Ok(grouping)
    }

    /// The chassis that hold more than one node, or a director's board.
    pub fn iter(&self) -> impl Iterator<Item = &Chassis> {
        self.entries.iter().filter(|chassis| chassis.number != 0)
    }

    /// The chassis that `node` is in.
    pub fn chassis_of(&self, node: Node<'_>) -> Option<&Chassis> {
        self.placement(node).chassis.map(|id| &self.entries[id.index()])
    }

    /// Where `node` sits.
    pub fn placement(&self, node: Node<'_>) -> &Placement {
        &self.placements[node.id().index()]
    }

    /// The number on the front panel for `port`, or 0.
    #[inline]
    pub fn panel_number(&self, port: Port<'_>) -> u8 {
        let placement = self.placement(port.node());
        let number = match placement.role {
            None => None,
            Some(_) if mellanox::is_director_chip(port.node()) => mellanox::panel_number(placement, port.number()),
            Some(_) => voltaire::panel_number(placement, port),
        };
        number.unwrap_or(port.data().saved_panel_number)
    }

    fn placement_mut(&mut self, node: Node<'_>) -> &mut Placement {
        &mut self.placements[node.id().index()]
    }

    fn append(&mut self, guid: u64) -> Result<ChassisId, OutOfMemory> {
        self.entries.try_push(Chassis {
            guid,
            number: 0,
            node_count: 0,
            first_member: None,
            holds_switch: false,
            taken: [0; 2],
        })?;
        Ok(ChassisId::new(self.entries.len() - 1))
    }

    fn give_number(&mut self, id: ChassisId) {
        self.last_number += 1;
        self.entries[id.index()].number = self.last_number;
    }

    /// Puts a board in its chassis, unless its index is taken or it is in one already.
    fn insert(&mut self, board: Board) -> Result<(), OutOfMemory> {
        let taken = &mut self.entries[board.chassis.index()].taken[usize::from(board.is_spine)];
        let chassis = &mut self.placements[board.node.index()].chassis;
        if *taken & 1 << board.index == 0 && chassis.is_none() {
            *taken |= 1 << board.index;
            *chassis = Some(board.chassis);
            self.boards.try_push(board)?;
        }
        Ok(())
    }
}

/// The makers whose boards have a slot and a model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Maker {
    Voltaire,
    Mellanox,
}

impl Maker {
    fn of_node(node: Node<'_>) -> Option<Self> {
        Self::of(node.vendor_id()?)
    }

    pub fn of(vendor_id: u32) -> Option<Self> {
        match vendor_id {
            0x8F1 => Some(Self::Voltaire),
            0x2C9 => Some(Self::Mellanox),
            _ => None,
        }
    }
}

/// The name of a Voltaire `ch_type`.
pub(crate) fn voltaire_model(number: u8) -> Option<&'static CStr> {
    const NAMES: [&CStr; 6] = [c"ISR9288", c"ISR9096", c"ISR2012", c"ISR2004", c"ISR4700", c"ISR4200"];
    NAMES.get(usize::from(number).checked_sub(1)?).copied()
}
