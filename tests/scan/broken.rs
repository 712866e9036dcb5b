//! Lossy cables, refusals, duplicates and devices that lie.

use std::collections::VecDeque;
use std::time::Duration;

use ibnetdisc::{
    Attribute, Completeness, Error, Fabric, Packet, ProblemKind, Received, ScanEvent, ScanOptions, Speed, Transport,
};
use ibnetdisc_sim::{Faults, Topology, Wire, shapes};

use crate::truth::*;

const TARGET: usize = 2;

/// A host on switch 1, from which `ways` switches lead to the target switch and its host.
fn diamond(ways: u8) -> Topology {
    let mut topology = Topology::default();
    let (home, first, target) =
        (topology.add_host("home"), topology.add_switch(ways + 1, "first"), topology.add_switch(ways + 1, "target"));
    topology.cable(home, first);
    for way in 0..ways {
        let middle = topology.add_switch(2, format!("middle{way}"));
        topology.cable(first, middle);
        topology.cable(middle, target);
    }
    let host = topology.add_host("far");
    topology.cable(target, host);
    topology
}

fn scan_faulty(topology: &Topology, faults: Faults) -> (Fabric, Wire) {
    let mut wire = Wire::with_faults(topology.clone(), faults, 1);
    (scan(&mut wire, &ScanOptions::default()), wire)
}

#[test]
fn a_switch_is_read_by_its_one_good_way_in() {
    let topology = diamond(12);
    for attribute in [Attribute::PORT_INFO, Attribute::NODE_DESCRIPTION, Attribute::SWITCH_INFO] {
        let blocks = (1..12).map(|port| (((TARGET, port), attribute), None)).collect();
        let (fabric, wire) = scan_faulty(&topology, Faults { blocks, ..Faults::default() });
        assert_eq!((cables(&fabric), fabric.problems()), (topology.cables(), &[][..]));
        let route_of = |node: usize| fabric.node_by_guid(topology.nodes[node].guid).unwrap().route().unwrap().hops();
        assert_eq!(route_of(TARGET), [1, 13, 2]);
        assert_eq!(route_of(topology.nodes.len() - 1), [1, 13, 2, 13]);
        assert_eq!(route_of(3), [1, 2], "the switch before the bad cable keeps its place");
        assert!(wire.now() < Duration::from_secs(13), "{:?}", wire.now());
    }
}

#[test]
fn a_switch_that_gives_no_port_info_keeps_its_cables_and_is_not_asked_for_all_of_them() {
    let topology = shapes::fat_tree(800, 40);
    let (spine, healthy) = (845, topology.scan());
    let ports = (1..=40).map(|port| (spine, port));
    let blocks = ports.map(|end| ((end, Attribute::PORT_INFO), None)).collect();
    let (fabric, wire) = scan_faulty(&topology, Faults { blocks, ..Faults::default() });
    assert_eq!(cables(&fabric), cables(&healthy));
    assert_eq!(kinds(&fabric), [ProblemKind::NoAnswer; 41]);
    assert_gaps_are_reported(&fabric);
    assert!(wire.now() < Duration::from_secs(22), "{:?}", wire.now());
}

#[test]
fn a_switch_that_dies_is_asked_for_little_more_than_its_neighbours_probes() {
    let topology = shapes::fat_tree(800, 40);
    for (answers, cap) in [(1, 0), (5, 0), (50, 0), (5, 1), (50, 2)] {
        let mut wire =
            Wire::with_faults(topology.clone(), Faults { dying: [(845, answers)].into(), ..Faults::default() }, 1);
        let fabric = scan(&mut wire, &capped(cap));
        assert_eq!(fabric.nodes().len(), topology.nodes.len());
        assert_gaps_are_reported(&fabric);
        let is_for_it = |hops: &[u8]| topology.walk(topology.home(), hops).last().is_some_and(|end| end.0 == 845);
        let log = wire.log.as_ref().unwrap().iter();
        let unanswered = log.filter(|((_, hops, attribute, _), times)| {
            *attribute != Attribute::NODE_INFO && times.len() > 1 && is_for_it(hops)
        });
        // Two requests, a witness, and a scout for each other way in that is tried.
        let most = 3 + if cap == 0 { answers.min(39) as usize } else { 2 };
        assert!(unanswered.count() <= most, "after {answers} answers, cap {cap}");
        assert!(cap != 0 || wire.now() < Duration::from_secs(14), "{:?} after {answers} answers", wire.now());
    }
}

#[test]
fn the_local_link_being_down_is_a_problem() {
    let mut topology = diamond(1);
    topology.pull(topology.home());
    let fabric = topology.scan();
    assert_eq!((fabric.nodes().len(), fabric.completeness()), (1, Completeness::Partial));
    assert_eq!(kinds(&fabric), [ProblemKind::LocalLinkDown]);
}

#[test]
fn nothing_behind_a_lossy_cable_is_lost() {
    // Three levels, so that most of the fabric is first found through whichever cable this is.
    let topology = shapes::fat_tree(128, 8);
    let cables_near_home = [(128, 5), (128, 8), (160, 5), (161, 6), (160, 2)];
    for (seed, (end, share)) in
        cables_near_home.into_iter().flat_map(|end| [0.2, 0.5, 0.8].map(|share| (end, share))).enumerate()
    {
        let faults = Faults { bad_cables: [(end, share)].into(), ..Faults::default() };
        let mut wire = Wire::with_faults(topology.clone(), faults, seed as u64);
        let fabric = scan(&mut wire, &ScanOptions::default());
        assert_eq!(fabric.nodes().len(), topology.nodes.len(), "{end:?} at {share}");
        let ends = [end, topology.peer(end).unwrap()].map(|(node, port)| (topology.nodes[node].guid, Some(port)));
        for problem in fabric.problems() {
            assert!(
                problem.place.is_some_and(|place| ends.contains(&(place.guid, place.port))),
                "{end:?} at {share}: {problem}"
            );
        }
    }
}

#[test]
fn a_refusal_is_final_and_keeps_its_status() {
    let topology = diamond(1);
    let blocks = [(((4, 1), Attribute::PORT_INFO), Some(0x1C))].into();
    let (fabric, wire) = scan_faulty(&topology, Faults { blocks, ..Faults::default() });
    let [problem] = fabric.problems() else { panic!("{:?}", fabric.problems()) };
    assert_eq!(problem.log_line(), "mad (DR path slid 0; dlid 0; 0,1,2,2,2 Attr 0x15:1) bad status 0x1c");
    assert_eq!(
        problem.to_string(),
        "PortInfo refused with status 0x1c at node 0x0002c90300000050 port 1 (DR path slid 0; dlid 0; 0,1,2,2,2)"
    );
    assert_eq!(cables(&fabric), topology.cables());
    assert!(wire.now() < Duration::from_millis(10));
}

#[test]
fn a_refused_extended_port_info_is_told_but_is_no_problem() {
    let mut topology = diamond(1);
    topology.set_speed((4, 1), Speed::Fdr10);
    let mut wire = Wire::new(topology.clone());
    wire.faults.blocks.insert(((4, 1), Attribute::EXTENDED_PORT_INFO), Some(0x0C));
    let mut told = Vec::new();
    let fabric = Fabric::scan_with(&mut wire, &ScanOptions::default(), |event| {
        if let ScanEvent::Refused(problem) = event {
            told.push(problem.log_line());
        }
    });
    let fabric = fabric.unwrap();
    assert_eq!(told, ["mad (DR path slid 0; dlid 0; 0,1,2,2,2 Attr 0xff90:1) bad status 0xc"]);
    assert_eq!((fabric.completeness(), fabric.problems()), (Completeness::Complete, &[][..]));
    let host_port = fabric.port_by_guid(topology.nodes[4].port_guid(1)).unwrap();
    let speeds = [host_port, host_port.peer().unwrap()].map(|port| port.link().unwrap().to_string());
    assert_eq!(speeds, ["4xQDR", "4xFDR10"]);
}

#[test]
fn duplicate_lids_and_port_guids_leave_a_scan_complete() {
    let mut topology = shapes::fat_tree(16, 8).with_lmc(2);
    topology.nodes[16].ports[0].lid = topology.nodes[3].ports[1].lid + 3;
    topology.nodes[17].guid = topology.nodes[5].port_guid(1);
    (topology.nodes[7].ports[1].lid, topology.nodes[8].ports[1].lid) = (0, 0);
    let fabric = topology.scan();
    let mut found: Vec<_> = fabric.problems().iter().map(|problem| (problem.kind, problem.subject)).collect();
    found.sort();
    let lid = topology.nodes[16].ports[0].lid.into();
    assert_eq!(found, [(ProblemKind::DuplicatePortGuid, topology.nodes[17].guid), (ProblemKind::DuplicateLid, lid)]);
    assert_eq!(fabric.completeness(), Completeness::Complete);
}

#[test]
fn agents_that_demand_an_mkey_get_it_and_it_is_not_saved() {
    let mut topology = diamond(2);
    let open = topology.scan();
    topology.mkey = 0x1122_3344_5566_7788;
    let mut options = ScanOptions::default();
    options.requests.mkey = topology.mkey;
    let fabric = scan(&mut Wire::new(topology), &options);
    assert!(contents(&fabric) == contents(&open));
    assert!(!format!("{options:x?}").contains("1122"));
}

/// Answers every probe with a new switch.
struct Inventor {
    ports: u8,
    answers: VecDeque<Packet>,
    invented: u64,
}

impl Transport for Inventor {
    fn local_lid(&self) -> u16 {
        1
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }

    fn send(&mut self, _: u16, packet: &Packet, _: Duration) -> std::io::Result<()> {
        let mut answer = *packet;
        answer[3] = 0x81;
        let data = &mut answer[64..128];
        if packet[17] == 0x11 {
            self.invented += 1;
            data[12..20].copy_from_slice(&self.invented.to_be_bytes());
            (data[2], data[3], data[36]) = (2, self.ports, 1);
        } else {
            (data[28], data[33]) = (1, 0x50);
        }
        self.answers.push_back(answer);
        Ok(())
    }

    fn receive(&mut self, packet: &mut Packet, _: Duration) -> std::io::Result<Received> {
        *packet = self.answers.pop_front().expect("a request is in flight");
        Ok(Received::Answer(packet.len()))
    }
}

#[test]
fn a_device_that_invents_nodes_meets_the_limit() {
    for ports in [4, 255] {
        let mut inventor = Inventor { ports, answers: VecDeque::new(), invented: 0 };
        let error = Fabric::scan_with(&mut inventor, &ScanOptions::default(), |_| {}).unwrap_err();
        assert!(matches!(error, Error::TooLarge), "{error}");
        assert!(inventor.answers.is_empty(), "nothing is left in flight");
    }
}
