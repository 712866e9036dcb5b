//! A scan that behaves on the wire as stock's does, for ours to be held against.
//!
//! It asks first in, first out, with two requests in flight, and leaves resending to the kernel.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Received, Transport};

const TIMEOUT: Duration = Duration::from_secs(1);
const RETRIES: u32 = 3;
const SWITCH: u8 = 2;
const LINK_UP: u8 = 5;

/// What a scan found.
#[derive(Debug, Default)]
pub struct Found {
    /// The nodes' GUIDs.
    pub nodes: HashSet<u64>,
    /// Each cable as [`Topology::cables`](crate::Topology::cables) gives it.
    pub cables: BTreeSet<[(u64, u8); 2]>,
}

/// A node, as its NodeInfo showed it.
#[derive(Clone, Copy, Default)]
struct Seen {
    guid: u64,
    is_switch: bool,
    port_count: u8,
    arrival: u8,
}

struct Request {
    hops: Vec<u8>,
    attribute: Attribute,
    port: u8,
    /// The node that is asked, or that a probe leaves.
    node: Seen,
}

impl Request {
    fn encode(&self, transaction: u32) -> Packet {
        let mut packet = [0; 256];
        packet[..8].copy_from_slice(&[1, 0x81, 1, 1, 0, 0, 0, self.hops.len() as u8]);
        packet[12..16].copy_from_slice(&transaction.to_be_bytes());
        packet[16..18].copy_from_slice(&self.attribute.0.to_be_bytes());
        packet[23] = self.port;
        packet[32..36].fill(0xFF);
        packet[129..][..self.hops.len()].copy_from_slice(&self.hops);
        packet
    }
}

/// Scans through `transport` with `window` requests in flight. Stock's default is 2.
pub fn scan(transport: &mut impl Transport, window: usize) -> Found {
    let start = Request { hops: Vec::new(), attribute: Attribute::NODE_INFO, port: 0, node: Seen::default() };
    let (mut found, mut waiting, mut in_flight) = (Found::default(), VecDeque::from([start]), HashMap::new());
    let (mut transaction, mut packet) = (0_u32, [0; 256]);
    while !waiting.is_empty() || !in_flight.is_empty() {
        while let Some(request) = (in_flight.len() < window).then(|| waiting.pop_front()).flatten() {
            transaction += 1;
            let destination = Destination::subnet_agent(0xFFFF);
            transport
                .send_with_retries(destination, &request.encode(transaction), TIMEOUT, RETRIES)
                .expect("a fresh id");
            in_flight.insert(transaction.to_be_bytes(), request);
        }
        let received = transport.receive(&mut packet, Duration::from_secs(3600)).expect("a working port");
        assert_ne!(received, Received::Nothing, "stock waits for the kernel's notices");
        let request = in_flight.remove(&packet[12..16]).expect("one answer for each request");
        if received != Received::TimedOut && packet[5] == 0 {
            take(request, &packet[64..128], &mut found, &mut waiting);
        }
    }
    found
}

fn take(request: Request, data: &[u8], found: &mut Found, waiting: &mut VecDeque<Request>) {
    let Request { hops, attribute, port, node } = request;
    let mut ask =
        |hops: &[u8], attribute, port, node| waiting.push_back(Request { hops: hops.to_vec(), attribute, port, node });
    if attribute == Attribute::NODE_INFO {
        let guid = u64::from_be_bytes(std::array::from_fn(|i| data[12 + i]));
        let far = Seen { guid, is_switch: data[2] == SWITCH, port_count: data[3], arrival: data[36] };
        if let Some(&exit) = hops.last() {
            let (near, far) = ((node.guid, exit), (guid, far.arrival));
            found.cables.insert([near.min(far), near.max(far)]);
        }
        if found.nodes.insert(guid) {
            ask(&hops, Attribute::NODE_DESCRIPTION, 0, far);
            if far.is_switch {
                ask(&hops, Attribute::SWITCH_INFO, 0, far);
                ask(&hops, Attribute::PORT_INFO, 0, far);
            }
        }
        if !far.is_switch {
            ask(&hops, Attribute::PORT_INFO, far.arrival, far);
        }
    } else if attribute == Attribute::PORT_INFO && port == 0 {
        (1..=node.port_count).for_each(|port| ask(&hops, Attribute::PORT_INFO, port, node));
    } else if attribute == Attribute::PORT_INFO && data[33] >> 4 == LINK_UP && hops.len() < 63 {
        let leads_on = if node.is_switch { port != node.arrival } else { hops.is_empty() };
        if leads_on {
            ask(&[&hops[..], &[port]].concat(), Attribute::NODE_INFO, 0, node);
        }
    }
}
