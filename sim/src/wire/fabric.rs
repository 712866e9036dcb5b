//! A packet's way: through the local port, along its route, into an agent's queue, and back.

use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Transport};

use super::kernel::Tracked;
use super::{Event, HEADER_LEN, Transaction, Wire};
use crate::{End, SimNode, SimPort, agent};

const PERMISSIVE_LID: u16 = 0xFFFF;
const DIRECTED: u8 = 0x81;
const PERFORMANCE: u8 = 0x04;

/// One copy of a request, or its answer, on the way.
pub(super) struct Journey {
    destination: Destination,
    packet: Packet,
    travel: Duration,
    is_spared: bool,
}

impl Journey {
    fn hops(&self) -> &[u8] {
        let count = if self.packet[1] == DIRECTED { usize::from(self.packet[7]) } else { 0 };
        &self.packet[129..129 + count.min(63)]
    }

    fn attribute(&self) -> Attribute {
        Attribute(u16::from_be_bytes([self.packet[16], self.packet[17]]))
    }

    fn modifier(&self) -> u32 {
        u32::from_be_bytes(std::array::from_fn(|i| self.packet[20 + i]))
    }
}

impl Wire {
    fn strikes(&mut self, share: f64, journey: &Journey) -> bool {
        share > 0.0 && !journey.is_spared && self.random.f64() < share
    }

    /// The port that owns `lid`. Tests change LIDs, so the index is checked before it is believed.
    fn owner_of(&mut self, lid: u16) -> Option<End> {
        let lids_of = |node: &SimNode, port: &SimPort| {
            (0..1 << node.lmc).filter(|_| port.lid != 0).map(|i| port.lid + i).collect::<Vec<_>>()
        };
        let nodes = &self.topology.nodes;
        let owns = |&(node, port): &End| {
            nodes.get(node).is_some_and(|node| {
                node.ports.get(usize::from(port)).is_some_and(|port| lids_of(node, port).contains(&lid))
            })
        };
        if !self.lids.get(&lid).is_some_and(owns) {
            self.lids.clear();
            for (position, node) in nodes.iter().enumerate().rev() {
                for (number, port) in (0..=u8::MAX).zip(&node.ports) {
                    self.lids.extend(lids_of(node, port).into_iter().map(|lid| (lid, (position, number))));
                }
            }
        }
        self.lids.get(&lid).copied()
    }

    /// Where the LID part of a route ends. A far switch is entered by its first cable.
    fn find_lid(&mut self, lid: u16) -> Option<End> {
        let owner = self.owner_of(lid)?;
        let node = &self.topology.nodes[owner.0];
        match (owner == self.topology.home(), node.is_switch()) {
            (true, _) => Some(owner),
            (false, true) => Some((owner.0, node.cables().next()?.0)),
            (false, false) => self.topology.peer(owner).and(Some(owner)),
        }
    }

    /// The port at which the packet arrives, and its chance of getting there and back.
    fn route(&mut self, journey: &Journey) -> Option<(End, f64)> {
        let dr_lids = &journey.packet[32..36];
        let start = if journey.destination.lid == PERMISSIVE_LID {
            self.topology.home()
        } else {
            self.find_lid(journey.destination.lid)?
        };
        let way_back = if journey.destination.lid == PERMISSIVE_LID { PERMISSIVE_LID } else { self.local_lid() };
        if journey.packet[1] == DIRECTED && (dr_lids[..2] != way_back.to_be_bytes() || dr_lids[2..] != [0xFF; 2]) {
            return None;
        }
        let survival_of = |arrival: End| {
            let ends = [Some(arrival), self.topology.peer(arrival)];
            1.0 - ends.iter().flatten().find_map(|end| self.faults.bad_cables.get(end)).unwrap_or(&0.0)
        };
        let is_far_adapter = start != self.topology.home() && !self.topology.nodes[start.0].is_switch();
        let (mut end, mut survival, mut hops) = (start, if is_far_adapter { survival_of(start) } else { 1.0 }, 0);
        for arrival in self.topology.walk(start, journey.hops()) {
            (end, survival, hops) = (arrival, survival * survival_of(arrival), hops + 1);
        }
        (hops == journey.hops().len()).then_some((end, survival))
    }

    pub(super) fn leave(&mut self, at: Duration, transaction: Transaction) {
        while self.faults.rewirings.first().is_some_and(|change| change.at <= at) {
            let change = self.faults.rewirings.remove(0);
            match change.far {
                Some(far) => Arc::make_mut(&mut self.topology).plug(change.near, far),
                None => drop(Arc::make_mut(&mut self.topology).pull(change.near)),
            }
        }
        // An answer to an earlier copy may have come while this one waited.
        let Some(&Tracked { destination, packet, timeout, .. }) = self.tracked.get(&transaction) else { return };
        let lateness = timeout.mul_f64(self.model.notice_lateness * self.random.f64());
        let expiry = self.schedule(at + timeout + lateness, Event::Expire(transaction));
        self.tracked.entry(transaction).and_modify(|request| request.expiry = Some(expiry));
        let mut journey = Box::new(Journey { destination, packet, travel: Duration::ZERO, is_spared: false });
        if let Some(log) = &mut self.log {
            let sent = (destination.lid, journey.hops().to_vec(), journey.attribute(), journey.modifier());
            let times = log.entry(sent).or_default();
            journey.is_spared = self.faults.spared_attempt.is_some_and(|spared| times.len() >= spared as usize);
            times.push(at);
        }
        self.stats.sent += 1;
        if self.port_free > at + self.model.port_time * self.model.port_queue {
            self.stats.overflowed += 1;
            return;
        }
        self.port_free = self.port_free.max(at) + self.model.port_time;
        let Some((end, survival)) = self.route(&journey) else { return };
        if self
            .tracked
            .get_mut(&transaction)
            .is_some_and(|request| request.target.is_none() && request.target.replace(end.0).is_none())
        {
            self.agents[end.0].1 += 1;
            self.stats.peak_per_node = self.stats.peak_per_node.max(self.agents[end.0].1);
        }
        if self.strikes(self.faults.loss, &journey) || self.strikes(1.0 - survival, &journey) {
            return;
        }
        journey.travel = self.model.hop_time
            * (journey.hops().len() as u32 + u32::from(journey.destination.lid != PERMISSIVE_LID))
            / 2;
        self.schedule(self.port_free + journey.travel, Event::Arrive(end, journey));
    }

    pub(super) fn arrive(&mut self, at: Duration, end: End, mut journey: Box<Journey>) {
        let block = self.faults.blocks.get(&(end, journey.attribute())).copied();
        let is_silent = self.faults.silences.get(&end.0).is_some_and(|span| span.contains(&at))
            || self.faults.dying.get(&end.0) == Some(&0);
        let is_performance = journey.packet[1] == PERFORMANCE;
        let has_key =
            is_performance || self.topology.mkey == 0 || journey.packet[24..32] == self.topology.mkey.to_be_bytes();
        if is_silent || block == Some(None) || !has_key {
            return;
        }
        let slow_time = self.faults.slow_agents.get(&end.0).copied();
        let time = slow_time.unwrap_or(self.model.agent_time);
        let queue = slow_time.and(self.faults.slow_queue).unwrap_or(self.model.agent_queue);
        let free = &mut self.agents[end.0].0;
        if *free > at + time * queue {
            self.stats.overflowed += 1;
            return;
        }
        *free = at.max(*free) + time.mul_f64(1.0 + self.model.jitter * (2.0 * self.random.f64() - 1.0));
        let back = *free + journey.travel + self.faults.delay.mul_f64(self.random.f64());
        self.faults.dying.entry(end.0).and_modify(|left| *left -= 1);

        let refusal = if self.strikes(self.faults.busy, &journey) { Some(1) } else { block.flatten() };
        let status = match refusal {
            Some(status) => status,
            None if is_performance => {
                match self.performance.answer(&self.topology, end, journey.destination, at, &mut journey.packet) {
                    Some(status) => status,
                    None => return,
                }
            }
            None => {
                let answer = agent::answer(&self.topology, end, journey.attribute(), journey.modifier());
                journey.packet[64..128].copy_from_slice(&answer.unwrap_or([0; 64]));
                answer.err().unwrap_or(0)
            }
        };
        let direction = if journey.packet[1] == DIRECTED { 0x8000 } else { 0 };
        journey.packet[3] = 0x81;
        journey.packet[4..6].copy_from_slice(&(status | direction).to_be_bytes());
        let len =
            if self.strikes(self.faults.garbage, &journey) { self.garble(&mut journey) } else { size_of::<Packet>() };
        if self.strikes(self.faults.duplicates, &journey) {
            self.schedule(back + time, Event::Duplicate(Box::new(journey.packet)));
        }
        self.schedule(back, Event::Return(Box::new(journey.packet), len));
    }

    /// Spoils an answer in a way that can be told, and returns its length.
    fn garble(&mut self, journey: &mut Journey) -> usize {
        let is_node_info = journey.attribute() == Attribute::NODE_INFO;
        let packet = &mut journey.packet;
        match self.random.u8(..6) {
            0 => return self.random.usize(HEADER_LEN..128),
            1 => packet[3] = self.random.u8(..0x80),
            2 if is_node_info => packet[64 + 2] = self.random.u8(4..),
            3 if is_node_info && packet[64 + 3] < u8::MAX => packet[64 + 36] = self.random.u8(packet[64 + 3] + 1..),
            4 => packet[23] ^= self.random.u8(1..),
            _ => packet[17] ^= self.random.u8(1..),
        }
        size_of::<Packet>()
    }
}
