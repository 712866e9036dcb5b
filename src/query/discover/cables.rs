//! From where each port was seen to lead, to the cables that are real.
//!
//! A port's own sighting outranks another port's claim to it, whichever came first.

use super::survey::{End, Survey};
use crate::grow::{OutOfMemory, TryPush};
use crate::mad::PortInfo;

impl Survey {
    /// Records that a request out of `near` arrived at `far`. If `enters`, `far`'s node is read that way.
    pub fn connect(&mut self, near: End, far: End, enters: bool) {
        let socket = self.socket_mut(near);
        (socket.seen, socket.peer) = (Some(far), Some(far));
        let socket = self.socket_mut(far);
        socket.peer.get_or_insert(near);
        if enters {
            (socket.seen, socket.was_entered) = (Some(near), true);
        }
    }

    /// Where `end` was seen to lead, unless that was seen through a switch that has moved.
    pub fn trusted_sighting(&self, end: End) -> Option<End> {
        let socket = self.socket(end);
        let far = socket.seen?;
        let is_tainted = self.site(end.site).has_moved || (socket.was_entered && self.site(far.site).has_moved);
        (!is_tainted).then_some(far)
    }

    /// Drops the cable at `end` if requests failed on it and the port has since been seen down. Says whether it did.
    pub fn forget_pulled_cable(&mut self, end: End) -> bool {
        let socket = self.socket(end);
        let is_down = || self.port_info(end).is_some_and(|info| !info.is_link_up());
        let Some(far) = socket.peer.filter(|_| socket.is_suspect && is_down()) else { return false };
        (self.socket_mut(end).peer, self.socket_mut(far).peer) = (None, None);
        true
    }

    /// Decides which cables are real, and returns the sightings that contradict what the far port says.
    pub fn settle_cables(&mut self) -> Result<Vec<(End, End)>, OutOfMemory> {
        self.sockets.iter_mut().for_each(|socket| socket.peer = None);
        let mut contradicted = Vec::new();
        for site in self.site_ids() {
            for near in self.ends(site) {
                let Some(far) = self.trusted_sighting(near) else { continue };
                let is_real = match self.trusted_sighting(far) {
                    Some(back) => back == near,
                    None => self.socket(far).peer.is_none() && self.port_info(far).is_none_or(PortInfo::is_link_up),
                };
                if is_real {
                    self.socket_mut(near).peer = Some(far);
                    self.socket_mut(far).peer = Some(near);
                } else {
                    contradicted.try_push((near, far))?;
                }
            }
        }
        Ok(contradicted)
    }
}
