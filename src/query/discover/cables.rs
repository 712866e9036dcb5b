//! From where each port was seen to lead, to the cables that are real.
//!
//! A port's own sighting outranks another port's claim to it, whichever came first.

use super::survey::{End, Survey};
use crate::grow::{OutOfMemory, TryPush};
use crate::mad::PortInfo;

impl Survey {
    /// Records that a request out of `near` arrived at `far`. If `enters`, `far`'s node is read that way.
    pub fn connect(&mut self, near: End, far: End, enters: bool) {
        let port = self.port_mut(near);
        (port.seen, port.peer) = (Some(far), Some(far));
        let port = self.port_mut(far);
        port.peer.get_or_insert(near);
        if enters {
            (port.seen, port.was_entered) = (Some(near), true);
        }
    }

    /// Where `end` was seen to lead, unless that was seen through a switch that has moved.
    pub fn trusted_sighting(&self, end: End) -> Option<End> {
        let port = self.port(end);
        let far = port.seen?;
        let is_tainted = self.node(end.node).has_moved || (port.was_entered && self.node(far.node).has_moved);
        (!is_tainted).then_some(far)
    }

    /// Drops the cable at `end` if requests failed on it and the port has since been seen down. Says whether it did.
    pub fn forget_pulled_cable(&mut self, end: End) -> bool {
        let port = self.port(end);
        let is_down = || self.port_info(end).is_some_and(|info| !info.is_link_up());
        let Some(far) = port.peer.filter(|_| port.is_suspect && is_down()) else { return false };
        (self.port_mut(end).peer, self.port_mut(far).peer) = (None, None);
        true
    }

    /// Decides which cables are real, and returns the sightings that contradict what the far port says.
    pub fn settle_cables(&mut self) -> Result<Vec<(End, End)>, OutOfMemory> {
        self.ports.iter_mut().for_each(|port| port.peer = None);
        let mut contradicted = Vec::new();
        for node in self.node_ids() {
            for near in self.ends(node) {
                let Some(far) = self.trusted_sighting(near) else { continue };
                let is_real = match self.trusted_sighting(far) {
                    Some(back) => back == near,
                    None => self.port(far).peer.is_none() && self.port_info(far).is_none_or(PortInfo::is_link_up),
                };
                if is_real {
                    self.port_mut(near).peer = Some(far);
                    self.port_mut(far).peer = Some(near);
                } else {
                    contradicted.try_push((near, far))?;
                }
            }
        }
        Ok(contradicted)
    }
}
