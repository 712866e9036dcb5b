//! How a packet reaches a node.

use std::fmt;

/// The LID that stands for "directed route" in a packet.
pub(crate) const PERMISSIVE_LID: u16 = 0xFFFF;

/// The way to a node: by LID, by a list of exit ports, or by LID and then by exit ports.
///
/// The default is the local node. A route displays as libibmad prints it.
///
/// ```
/// use ibnetdisc::Route;
///
/// let route = Route::directed(&[1, 7]).unwrap();
/// assert_eq!(route.to_string(), "DR path slid 0; dlid 0; 0,1,7");
/// assert_eq!(Route::to_lid(12).to_string(), "Lid 12");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    lid: u16,
    /// DrSLID and DrDLID as callers see them. They are sent only beyond a LID.
    pub(crate) dr_lids: [u16; 2],
    len: u8,
    ports: [u8; Self::MAX_HOPS],
}

impl Route {
    /// The most exit ports that a packet can hold.
    pub const MAX_HOPS: usize = 63;

    /// The route that leaves the local node by each of `ports` in turn, unless they are too many.
    pub fn directed(ports: &[u8]) -> Option<Self> {
        Self::default().through(ports)
    }

    /// The route to the port that owns `lid`.
    pub fn to_lid(lid: u16) -> Self {
        let lid = if lid == PERMISSIVE_LID { 0 } else { lid };
        Self { lid, ..Self::default() }
    }

    /// This route continued through `ports`, unless that makes it too long.
    pub fn through(mut self, ports: &[u8]) -> Option<Self> {
        let len = self.hops().len();
        self.ports.get_mut(len..len + ports.len())?.copy_from_slice(ports);
        self.len += ports.len() as u8;
        Some(self)
    }

    /// The LID at which the directed part starts, if not the local node.
    pub fn lid(&self) -> Option<u16> {
        (self.lid != 0).then_some(self.lid)
    }

    /// The exit ports of the directed part.
    pub fn hops(&self) -> &[u8] {
        &self.ports[..usize::from(self.len)]
    }

    /// This route less its last hop, and that hop.
    pub(crate) fn split_last(mut self) -> Option<(Self, u8)> {
        self.len = self.len.checked_sub(1)?;
        let last = std::mem::take(&mut self.ports[usize::from(self.len)]);
        Some((self, last))
    }

    /// This route as it is sent from `local_lid`: beyond a LID, the answer needs the way back.
    pub(crate) fn sent_from(mut self, local_lid: u16) -> Self {
        if self.lid != 0 && self.len != 0 {
            self.dr_lids = [local_lid, PERMISSIVE_LID];
        }
        self
    }
}

impl Default for Route {
    fn default() -> Self {
        Self { lid: 0, dr_lids: [0; 2], len: 0, ports: [0; Self::MAX_HOPS] }
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lid(), self.hops()) {
            (Some(lid), []) => return write!(f, "Lid {lid}"),
            (Some(lid), _) => write!(f, "Lid {lid} ")?,
            (None, _) => {}
        }
        let [source, destination] = self.dr_lids;
        write!(f, "DR path slid {source}; dlid {destination}; 0")?;
        self.hops().iter().try_for_each(|port| write!(f, ",{port}"))
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
