//! The structs of `ibnetdisc.h`. cbindgen copies the comments below into the header.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_void};

use super::mad::ib_portid_t;

/// The header defines this itself, since `make` rewrites it for the layout that is built.
pub(super) const IBND_NODEDESC_SIZE: usize = if cfg!(nodedesc_size = "64") { 64 } else { 65 };
const IB_SMP_DATA_SIZE: usize = size_of::<crate::mad::Data>();

/// The length of `ch_type_str`.
pub const CHASSIS_TYPE_SIZE: usize = 20;
/// The highest index in `spinenode`.
#[allow(dead_code, reason = "for the header")]
pub const SPINES_MAX_NUM: u8 = 18;
/// The highest index in `linenode`.
#[allow(dead_code, reason = "for the header")]
pub const LINES_MAX_NUM: u8 = 36;
/// The length of `spinenode`.
pub const IBND_SPINE_SLOTS: usize = 19;
/// The length of `linenode`.
pub const IBND_LINE_SLOTS: usize = 37;
/// The buckets in `nodestbl` and `portstbl`.
pub const HTSZ: usize = 137;
/// In `ibnd_config_t.flags`: read Mellanox ExtendedPortInfo, which tells FDR10 from QDR.
pub const IBND_CONFIG_MLX_EPI: u32 = 1 << 0;
/// For `ibnd_cache_fabric`: replace the file if it exists.
#[allow(dead_code, reason = "for the header")]
pub const IBND_CACHE_FABRIC_FLAG_DEFAULT: c_uint = 0;
/// For `ibnd_cache_fabric`: fail with EEXIST if the file exists.
pub const IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE: c_uint = 1;

/// A switch, channel adapter or router.
#[repr(C)]
pub struct ibnd_node {
    /// The next in `ibnd_fabric_t.nodes`.
    pub next: *mut ibnd_node,
    /// A working route from the port that scanned. Zero after a load.
    pub path_portid: ib_portid_t,
    /// A switch's LID. 0 on other nodes.
    pub smalid: u16,
    /// A switch's LMC. 0 on other nodes.
    pub smalmc: u8,
    /// Whether a switch has an enhanced port 0.
    pub smaenhsp0: c_int,
    /// SwitchInfo, for libibmad's decoders.
    pub switchinfo: [u8; IB_SMP_DATA_SIZE],
    /// The node GUID.
    pub guid: u64,
    /// IB_NODE_CA, IB_NODE_SWITCH or IB_NODE_ROUTER.
    pub r#type: c_int,
    /// The highest port number.
    pub numports: c_int,
    /// NodeInfo, for libibmad's decoders.
    pub info: [u8; IB_SMP_DATA_SIZE],
    /// NodeDescription: 64 untrusted bytes. Only a 65th is sure to be NUL.
    pub nodedesc: [c_char; IBND_NODEDESC_SIZE],
    /// `numports + 1` entries, by port number. Any may be NULL.
    pub ports: *mut *mut ibnd_port,
    /// The next in `ibnd_chassis_t.nodes`.
    pub next_chassis_node: *mut ibnd_node,
    /// The chassis that holds this node, or NULL.
    pub chassis: *mut ibnd_chassis,
    /// A Voltaire director's model, from 1.
    pub ch_type: c_uchar,
    /// A Mellanox director's model.
    pub ch_type_str: [c_char; CHASSIS_TYPE_SIZE],
    /// The chip's number on its board.
    pub ch_anafanum: c_uchar,
    /// The board's slot.
    pub ch_slotnum: c_uchar,
    /// 1 for a line, 2 for a spine, 3 for a router module.
    pub ch_slot: c_uchar,
    /// Whether grouping recognised this node.
    pub ch_found: c_uchar,
    /// The next in its bucket of `nodestbl`.
    pub htnext: *mut ibnd_node,
    /// The next node of the same type.
    pub type_next: *mut ibnd_node,
}

/// A port of a node.
#[repr(C)]
pub struct ibnd_port {
    /// The port GUID, which all ports of a switch share.
    pub guid: u64,
    /// The number on its node.
    pub portnum: c_int,
    /// The number on a director's front panel, or 0.
    pub ext_portnum: c_int,
    /// The node that it belongs to.
    pub node: *mut ibnd_node,
    /// The far end of its cable, or NULL.
    pub remoteport: *mut ibnd_port,
    /// Its first LID, or port 0's on a switch.
    pub base_lid: u16,
    /// It owns 2 to this power LIDs.
    pub lmc: u8,
    /// PortInfo, for libibmad's decoders. Zero if it never came.
    pub info: [u8; IB_SMP_DATA_SIZE],
    /// Mellanox ExtendedPortInfo, or zeros.
    pub ext_info: [u8; IB_SMP_DATA_SIZE],
    /// The next in its bucket of `portstbl`.
    pub htnext: *mut ibnd_port,
}

/// A box that holds one or more nodes.
#[repr(C)]
pub struct ibnd_chassis {
    /// The next in `ibnd_fabric_t.chassis`.
    pub next: *mut ibnd_chassis,
    /// Its GUID.
    pub chassisguid: u64,
    /// Its number, or 0 for a box that has no members.
    pub chassisnum: c_uchar,
    /// The nodes that share its system image GUID, up to 255.
    pub nodecount: c_uchar,
    /// Its members that are not boards, linked by `next_chassis_node`.
    pub nodes: *mut ibnd_node,
    /// A director's spine chips, from index 1.
    pub spinenode: [*mut ibnd_node; IBND_SPINE_SLOTS],
    /// A director's line chips and router modules, from index 1.
    pub linenode: [*mut ibnd_node; IBND_LINE_SLOTS],
}

/// How to scan. Zero is the default for every field.
#[repr(C)]
pub struct ibnd_config {
    /// A hard cap on packets outstanding, up to 128. Default: IBND_MAX_SMPS, else 8 in flight.
    pub max_smps: c_uint,
    /// Print a line on stdout for each NodeInfo answer.
    pub show_progress: c_uint,
    /// Take only the nodes within this many hops of the start.
    pub max_hops: c_uint,
    /// Print a line on stdout for each packet.
    pub debug: c_uint,
    /// How long the last attempt waits. Default: 1000.
    pub timeout_ms: c_uint,
    /// How often a request is sent again on one route. Default: 3.
    pub retries: c_uint,
    /// IBND_CONFIG_MLX_EPI, or 0.
    pub flags: u32,
    /// The M_Key for every request.
    pub mkey: u64,
    /// Reserved.
    pub pad: [u8; 44],
}

/// A subnet. Every list has the entry found last at its head.
#[repr(C)]
pub struct ibnd_fabric {
    /// The node at which the scan started.
    pub from_node: *mut ibnd_node,
    /// The port by which the scan entered it.
    pub from_portnum: c_int,
    /// Every node, linked by `next`.
    pub nodes: *mut ibnd_node,
    /// Every chassis, linked by `next`.
    pub chassis: *mut ibnd_chassis,
    /// The hops in the longest route that was probed.
    pub maxhops_discovered: c_uint,
    /// The packets that the scan sent, resends included.
    pub total_mads_used: c_uint,
    /// The nodes by GUID, linked by `htnext`.
    pub nodestbl: [*mut ibnd_node; HTSZ],
    /// The ports by GUID, linked by `htnext`.
    pub portstbl: [*mut ibnd_port; HTSZ],
    /// The switches, linked by `type_next`.
    pub switches: *mut ibnd_node,
    /// The channel adapters, linked by `type_next`.
    pub ch_adapters: *mut ibnd_node,
    /// The routers, linked by `type_next`.
    pub routers: *mut ibnd_node,
}

pub type ibnd_node_t = ibnd_node;
pub type ibnd_port_t = ibnd_port;
#[allow(dead_code, reason = "for the header")]
pub type ibnd_chassis_t = ibnd_chassis;
pub type ibnd_config_t = ibnd_config;
pub type ibnd_fabric_t = ibnd_fabric;

/// Called for each node. It may write to the node, and may throw a C++ exception.
pub type ibnd_iter_node_func_t = Option<unsafe extern "C-unwind" fn(node: *mut ibnd_node_t, user_data: *mut c_void)>;

/// Called for each port. It may write to the port, and may throw a C++ exception.
pub type ibnd_iter_port_func_t = Option<unsafe extern "C-unwind" fn(port: *mut ibnd_port_t, user_data: *mut c_void)>;

const _: () =
    assert!(SPINES_MAX_NUM == crate::fabric::chassis::MOST_SPINES && IBND_SPINE_SLOTS == SPINES_MAX_NUM as usize + 1);
const _: () =
    assert!(LINES_MAX_NUM == crate::fabric::chassis::MOST_LINES && IBND_LINE_SLOTS == LINES_MAX_NUM as usize + 1);
const _: () = assert!(HTSZ == crate::fabric::BUCKETS);
