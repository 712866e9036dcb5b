//! The Rust interface to chassis, and what grouping does where stock fails.

use ibnetdisc::{Fabric, Grouping, Node, Role};
use ibnetdisc_sim::{Topology, shapes};

const ISR9288_SPINE: u16 = 0x5A08;
const ISR9288_LINE: u16 = 0x5A09;

fn add_board(topology: &mut Topology, device: u16) -> usize {
    let board = topology.add_switch(24, "board");
    (topology.nodes[board].vendor, topology.nodes[board].device) = (0x8F1, device);
    board
}

/// A host on port 24 of a Voltaire line.
fn with_line() -> (Topology, usize) {
    let mut topology = Topology::default();
    let host = topology.add_host("host");
    let line = add_board(&mut topology, ISR9288_LINE);
    topology.plug((host, 1), (line, 24));
    (topology, line)
}

struct Grouped<'a> {
    topology: &'a Topology,
    fabric: Fabric,
    grouping: Grouping,
}

impl<'a> Grouped<'a> {
    fn new(topology: &'a Topology) -> Self {
        let fabric = topology.scan();
        Self { topology, grouping: fabric.chassis().unwrap(), fabric }
    }

    fn node(&self, position: usize) -> Node<'_> {
        self.fabric.node_by_guid(self.topology.nodes[position].guid).unwrap()
    }

    fn seat(&self, position: usize) -> (Option<Role>, u8, u8) {
        let placement = self.grouping.placement(self.node(position));
        (placement.role, placement.slot, placement.chip)
    }

    fn chassis_number(&self, position: usize) -> Option<u8> {
        self.grouping.chassis_of(self.node(position)).map(|chassis| chassis.number)
    }

    fn model(&self, position: usize) -> Option<String> {
        self.grouping.placement(self.node(position)).model().map(Into::into)
    }

    fn panel_number(&self, position: usize, port: u8) -> u8 {
        self.grouping.panel_number(self.node(position).port(port).unwrap())
    }
}

#[test]
fn voltaire_boards_are_seated_by_their_cables() {
    let (mut topology, line) = with_line();
    let spine = add_board(&mut topology, ISR9288_SPINE);
    let module = topology.add(ibnetdisc::NodeKind::Router, 1, "module");
    topology.plug((spine, 6), (line, 5));
    topology.plug((spine, 9), (module, 1));
    let grouped = Grouped::new(&topology);
    assert_eq!(grouped.seat(spine), (Some(Role::Spine), 2, 2));
    assert_eq!(grouped.seat(line), (Some(Role::Line), 3, 2));
    assert_eq!(grouped.seat(module), (Some(Role::Router), 5, 2));
    assert_eq!([0, line, spine, module].map(|node| grouped.chassis_number(node)), [None, Some(1), Some(1), Some(1)]);
    assert_eq!([5, 13, 24].map(|port| grouped.panel_number(line, port)), [0, 12, 21]);
    assert_eq!([0, line].map(|node| grouped.model(node)), [None, Some("ISR9288".into())]);
    let guids: Vec<_> = grouped.grouping.iter().map(|chassis| chassis.guid).collect();
    assert_eq!(guids, [topology.nodes[spine].guid - 1]);
    assert_eq!([Role::Line, Role::Spine, Role::Router].map(Role::name), ["Line", "Spine", "SRBD"]);
}

#[test]
fn a_thinly_cabled_box_stays_one_chassis() {
    let (mut topology, mut line) = with_line();
    for step in 1..=6 {
        let (spine, next) = (add_board(&mut topology, ISR9288_SPINE), add_board(&mut topology, ISR9288_LINE));
        topology.plug((spine, step), (line, step));
        topology.plug((spine, step + 1), (next, step));
        line = next;
    }
    let grouped = Grouped::new(&topology);
    assert!((1..topology.nodes.len()).all(|board| grouped.chassis_number(board) == Some(1)));
}

#[test]
fn a_board_on_a_wrong_socket_is_left_out() {
    let (mut topology, line) = with_line();
    let [seated, stray] = [(); 2].map(|()| add_board(&mut topology, ISR9288_SPINE));
    topology.plug((seated, 1), (line, 1));
    topology.plug((stray, 1), (line, 13));
    let grouped = Grouped::new(&topology);
    assert_eq!([line, seated, stray].map(|node| grouped.chassis_number(node)), [Some(1), Some(1), None]);
    assert_eq!(grouped.seat(stray), (Some(Role::Spine), 0, 0));
}

#[test]
fn voltaire_directors_beyond_the_last_number_stay_ungrouped() {
    let mut topology = shapes::fat_tree(300, 40);
    for host in 1..300 {
        let (line, spine) = (add_board(&mut topology, ISR9288_LINE), add_board(&mut topology, ISR9288_SPINE));
        topology.plug(topology.peer((host, 1)).unwrap(), (line, 24));
        topology.plug((spine, 1), (line, 1));
    }
    assert!(topology.scan().chassis().unwrap().iter().map(|chassis| chassis.number).eq(1..=255));
}

#[test]
fn is4_chips_are_seated_by_their_descriptions() {
    let mut topology = shapes::fat_tree(4, 4);
    let slots = [(4, "L07/U1"), (5, "L07:spare/U2"), (6, "S18/U1")];
    for (chip, slot) in slots {
        let node = &mut topology.nodes[chip];
        (node.device, node.system_guid, node.description) = (0xBD36, 0x77, format!("MF0;core:IS5600/{slot}").into());
    }
    let grouped = Grouped::new(&topology);
    let seats = [(Some(Role::Line), 7, 1), (Some(Role::Line), 7, 2), (Some(Role::Spine), 18, 1)];
    assert_eq!([4, 5, 6].map(|chip| grouped.seat(chip)), seats);
    assert_eq!(grouped.model(4).unwrap(), "IS5600");
    // The chip that was found last claims the slot.
    assert_eq!([4, 5, 6].map(|chip| grouped.chassis_number(chip)), [None, Some(1), Some(1)]);
    assert_eq!([grouped.panel_number(4, 3), grouped.panel_number(6, 3)], [3, 0]);
}

#[test]
fn when_numbers_run_out_boxes_with_switches_come_first() {
    let mut topology = shapes::fat_tree(600, 40);
    for (position, node) in topology.nodes.iter_mut().enumerate() {
        node.system_guid = 1 + position as u64 / 2;
    }
    let grouped = Grouped::new(&topology);
    let mut numbers: Vec<_> = grouped.grouping.iter().map(|chassis| chassis.number).collect();
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(1..=255));
    assert!((600..topology.nodes.len()).all(|switch| grouped.chassis_number(switch).is_some()));
    assert_eq!((0..topology.nodes.len()).filter_map(|node| grouped.chassis_number(node)).count(), 2 * 255);
}
