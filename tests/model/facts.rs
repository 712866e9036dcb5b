//! Typed facts, which are unknown where their source is silent.

use std::collections::HashSet;

use ibnetdisc::fabric::{PhysicalState, PortState, Rates};
use ibnetdisc::{Link, Port, Speed};
use ibnetdisc_sim::{Topology, shapes};

use crate::*;

/// A switch, which is node 1, with hosts on ports 1 to 3. The scan starts on port 1, and port 4 is free.
fn leaf() -> Topology {
    let mut topology = Topology::default();
    let (home, switch) = (topology.add_host("home"), topology.add_switch(4, "leaf"));
    topology.cable(home, switch);
    for name in ["a", "b"] {
        let host = topology.add_host(name);
        topology.cable(host, switch);
    }
    topology
}

fn leaf_port(fabric: &Fabric, number: u8) -> Port<'_> {
    fabric.switches().next().unwrap().port(number).unwrap()
}

#[track_caller]
fn assert_link_is_unknown(port: Port<'_>) {
    assert_eq!((port.state(), port.physical_state(), port.width(), port.speed()), (None, None, None, None));
    assert_eq!((port.enabled_rates(), port.supported_rates(), port.data_vls()), (None, None, None));
    assert_eq!(port.raw_info(), None);
}

#[test]
fn a_scan_gives_states_and_rates() {
    for speed in Speed::ALL {
        let mut topology = leaf().with_data_vls(4);
        topology.set_speed((1, 2), speed);
        topology.degrade((1, 2), 2, Speed::Sdr);
        topology.set_speed((1, 3), speed);
        let fabric = topology.scan();
        let [slow, sound, free] = [2, 3, 4].map(|number| leaf_port(&fabric, number));

        assert_eq!((slow.link(), slow.data_vls()), (Some(Link { speed: Speed::Sdr, width: 2 }), Some(4)));
        let best = Some(Link { speed, width: 4 });
        assert_eq!(sound.link(), best);
        assert_eq!([sound.enabled_rates(), sound.supported_rates()].map(|rates| rates?.best()), [best; 2]);
        assert_eq!((sound.state(), sound.physical_state()), (Some(PortState::Active), Some(PhysicalState::LinkUp)));
        assert_eq!((free.state(), free.physical_state()), (Some(PortState::Down), Some(PhysicalState::Polling)));
        assert_eq!((free.is_up(), free.width(), free.speed()), (Some(false), None, None));
    }
}

#[test]
fn what_a_scan_could_not_read_is_unknown() {
    let mut topology = leaf();
    topology.set_speed((1, 2), Speed::Hdr);
    let scanned = topology.scan();
    // A cache of stock's, in which the switch did not answer for ports 0 and 4.
    let mut bytes = Vec::new();
    scanned.write_to(&mut bytes).unwrap();
    let trailer_len = u64::from_le_bytes(bytes[bytes.len() - 20..][..8].try_into().unwrap());
    bytes.truncate(bytes.len() - trailer_len as usize);
    for record in bytes.rchunks_mut(95).take(scanned.ports().len()).filter(|record| matches!(record[8], 0 | 4)) {
        record[13..77].fill(0);
    }
    let fabric = Fabric::read_from(&bytes[..]).unwrap();

    assert_link_is_unknown(leaf_port(&fabric, 4));
    assert_eq!(leaf_port(&fabric, 4).is_up(), None);
    // Port 0 says whether a switch's extended speeds count.
    let port = leaf_port(&fabric, 2);
    assert_eq!((port.width(), port.speed(), port.enabled_rates()), (Some(4), None, None));
}

#[test]
fn what_a_text_does_not_say_is_unknown() {
    let mut builder = Builder::default();
    let switch = bare_node(&mut builder, 1, NodeKind::Switch);
    let port = bare_port(&mut builder, switch, 7);
    let stale = PortFacts { width: Some(4), speed: Some(Speed::Sdr), ..PortFacts::default() };
    let uncabled = builder.port(switch, 3, Witness::Own, &stale).unwrap();
    let fabric = builder.finish().unwrap();

    let (switch, port) = (fabric.node(switch), fabric.port(port));
    assert_eq!((switch.system_guid(), switch.vendor_id(), switch.device_id()), (None, None, None));
    assert_eq!((switch.known_port_count(), switch.port_count(), switch.port(6)), (None, 7, None));
    assert_eq!((switch.raw_info(), switch.raw_switch_info(), fabric.known_start()), (None, None, None));
    assert_eq!((port.known_guid(), port.known_lid(), port.known_lmc(), port.is_up()), (None, None, None, None));
    assert_eq!(fabric.port_by_guid(0), None);
    assert_link_is_unknown(port);
    assert_link_is_unknown(fabric.port(uncabled));
}

#[test]
fn two_ends_have_the_rates_that_both_enable() {
    let near = Rates::new([1, 2, 4], [Speed::Sdr, Speed::Edr, Speed::Hdr]);
    let both = near.common(Rates::new([12, 2, 1, 3], [Speed::Edr, Speed::Sdr, Speed::Xdr]));
    assert!(both.widths().eq([1, 2]) && both.speeds().eq([Speed::Sdr, Speed::Edr]));
    assert_eq!(both.best(), Some(Link { speed: Speed::Edr, width: 2 }));
    assert_eq!(near.common(Rates::new([8], [Speed::Hdr])).best(), None);
}

#[test]
fn handles_are_equal_only_within_a_fabric() {
    let [fabric, again] = [(); 2].map(|()| shapes::fat_tree(16, 8).scan());
    let owners: HashSet<_> = fabric.ports().map(Port::node).collect();
    assert_eq!(owners, fabric.nodes().collect());
    assert_eq!(fabric.ports().collect::<HashSet<_>>().len(), fabric.ports().len());
    assert_ne!(fabric.start(), again.start());
}
