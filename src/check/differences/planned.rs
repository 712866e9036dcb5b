//! A cabling plan as what is expected.

use super::expected::{Baseline, End, Expected, Family};
use super::{Change, Differences};
use crate::check::Device;
use crate::fabric::{Fabric, Groups, Node};
use crate::format::plan::{Directory, Part, Plan, PlanFault, PlannedDevice};
use crate::grow::Map;
use crate::{NameMap, Printable};

/// An adapter with four planes has the most.
const MOST_ADAPTER_PORTS: u8 = 4;

struct Planned<'a> {
    /// By device.
    devices: Vec<&'a PlannedDevice>,
    is_switch: Vec<Option<bool>>,
    boxes: Groups<'a>,
    /// By box, whether the plan has any of its chips.
    has_box: Vec<bool>,
}

impl<'a> Baseline<'a> for Planned<'a> {
    const IS_PLAN: bool = true;

    fn is_switch(&self, device: usize) -> Option<bool> {
        self.is_switch[device]
    }

    fn family(&self, device: usize) -> Option<Family<'a>> {
        let PlannedDevice { name, part, label } = self.devices[device];
        match part {
            Part::Whole => name
                .split_once(' ')
                .filter(|_| self.is_switch[device] != Some(true))
                .map(|(server, _)| Family::Server(server)),
            Part::Adapter(_) => Some(Family::Server(name)),
            Part::Chip { board, .. } => Some(Family::Switch(name, board.and(label[name.len()..].split('/').nth(1)))),
        }
    }

    fn covers(&self, _: usize, _: u8) -> bool {
        true
    }

    fn is_whole(&self) -> bool {
        true
    }

    /// Nobody plans the inside of a switch.
    fn omits_node(&self, node: Node<'a>) -> bool {
        node.is_aggregation_node() || self.boxes.of(node).is_some_and(|group| self.has_box[group.index()])
    }

    fn omits_cable(&self, nodes: [Node<'a>; 2]) -> bool {
        let [a, b] = nodes.map(|node| self.boxes.of(node).map(|group| group.index()));
        nodes[0] != nodes[1] && a.is_some() && a == b
    }
}

impl Fabric {
    /// How this fabric differs from `plan`. It fails if a name in the plan fits two nodes, or a port has two cables.
    ///
    /// ```
    /// use ibnetdisc::format::plan::Plan;
    ///
    /// # let fabric = ibnetdisc_sim::shapes::fat_tree(16, 8).scan();
    /// let plan = Plan::read(&b"leaf0,1,node00000,mlx5_0\nleaf0,3,node00001,mlx5_0\n"[..])?;
    /// let differences = fabric.compare_with_plan(&plan, &Default::default())?;
    /// assert_eq!((differences.expected, differences.unchanged), (2, 1));
    /// # Ok::<(), ibnetdisc::format::plan::PlanFault>(())
    /// ```
    pub fn compare_with_plan<'a>(&'a self, plan: &'a Plan, names: &NameMap) -> Result<Differences<'a>, PlanFault> {
        let directory = Directory::new(self, names);
        let mut expected = Expected::new(self);
        let devices = expect_cables(&mut expected, plan, &directory, names)?;
        let is_switch = guess_switches(&expected, &devices);
        let boxes = self.boxes();
        let mut planned = Planned { devices, is_switch, has_box: vec![false; boxes.len()], boxes };

        let (mut unnamed, mut misnamed) = (Vec::new(), Vec::new());
        for device in expected.match_by_place(&planned) {
            let (wanted, Some(node)) = (planned.devices[device], expected.node(device)) else { continue };
            match wanted.guid() {
                Some(_) if node.guid_is_stand_in() => {}
                None if directory.find(wanted).iter().any(|it| it.id() == node.id()) => {}
                None if directory.is_nameless(node) => unnamed.push(device),
                _ => misnamed.push(device),
            }
        }
        for group in
            self.switches().filter(|&node| expected.claimant(node).is_some()).filter_map(|node| planned.boxes.of(node))
        {
            planned.has_box[group.index()] = true;
        }
        let is_misnamed = |end: &End| misnamed.binary_search(&end.device).is_ok();
        let to_misnamed = expected
            .cables
            .iter()
            .filter(|&&cable| cable.iter().any(is_misnamed) && expected.in_place(cable).is_some())
            .count();
        expected.report_successors(&planned, misnamed, Change::Misnamed);
        expected.report_successors(&planned, unnamed, Change::Unnamed);
        let differences = expected.finish(&planned);
        Ok(Differences { unchanged: differences.unchanged - to_misnamed, ..differences })
    }
}

/// Adds the plan's devices and each of its cables once, and returns what the plan says of each device.
fn expect_cables<'a>(
    expected: &mut Expected<'a>,
    plan: &'a Plan,
    directory: &Directory<'_>,
    names: &NameMap,
) -> Result<Vec<&'a PlannedDevice>, PlanFault> {
    let candidates =
        plan.devices.iter().map(|device| candidates(device, directory, names)).collect::<Result<Vec<_>, _>>()?;
    let mut devices = Vec::new();
    let mut positions = Map::default();
    let mut far_ends = Map::<(End, Option<usize>), End>::default();
    for &cable in &plan.cables {
        let ends = [0, 1].map(|side| {
            let ((planned, port), wanted) = (cable[side], &plan.devices[cable[side].0]);
            let (node, variant) = match &candidates[planned][..] {
                [] => (None, None),
                [node] => (Some(node), None),
                // Each port of this adapter is a node, which only its number or its place can tell.
                nodes => (
                    nodes.iter().find(|node| port.is_some_and(|port| node.port(port).is_some())),
                    Some(cable[1 - side]),
                ),
            };
            let node = node.map(|node| expected.fabric.node(node.id()));
            let device = node.and_then(|node| expected.claimant(node)).unwrap_or_else(|| {
                *positions.entry((planned, variant)).or_insert_with(|| {
                    devices.push(wanted);
                    expected.add(wanted.guid().map_or(Device::Planned(&wanted.label), Device::Guid), node)
                })
            });
            End { device, port }
        });
        let mut is_new = true;
        for [near, far] in [ends, [ends[1], ends[0]]] {
            // An adapter may have several cables, but only one to a port.
            if near.port.is_none() && far.port.is_some() {
                continue;
            }
            let Some(other) = far_ends.insert((near, near.port.is_none().then_some(far.device)), far) else { continue };
            if other.device != far.device || other.port.zip(far.port).is_some_and(|(a, b)| a != b) {
                let [port, first, second] = [near, other, far].map(|end| {
                    let port = end.port.map(|port| format!(" port {port}")).unwrap_or_default();
                    format!("\"{}\"{port}", Printable(&devices[end.device].label))
                });
                return Err(PlanFault::TwoCables { port, far: [first, second] });
            }
            is_new = false;
        }
        if is_new {
            expected.cables.push(ends);
        }
    }
    Ok(devices)
}

/// The node that `device` names. There are several only where each port of an adapter is a node.
fn candidates<'a>(
    device: &PlannedDevice,
    directory: &Directory<'a>,
    names: &NameMap,
) -> Result<Vec<Node<'a>>, PlanFault> {
    let nodes = directory.find(device);
    let number = |node: &Node<'_>| node.ports().next().map(|port| port.number());
    match (&nodes[..], &device.part) {
        ([node, ..], Part::Adapter(port)) if node.is_switch() => {
            Err(PlanFault::NotAPort { name: device.name.clone(), port: port.clone() })
        }
        ([a, b], _) if a.guid_is_stand_in() && a.description() == b.description() && number(a) != number(b) => {
            Ok(nodes)
        }
        (&[a, b, ..], _) => {
            let advice = if a.board().is_some() && a.description() != b.description() {
                "name the port as in L16/U2/P20"
            } else if a.server_name().is_some() && a.description() != b.description() {
                "name the adapter in place of the port, as in mlx5_0"
            } else {
                "use GUIDs, or give them names with a node name map"
            };
            Err(PlanFault::Ambiguous {
                name: device.label.clone(),
                nodes: [a, b].map(|node| names.label(node)),
                advice,
            })
        }
        _ => Ok(nodes),
    }
}

/// A plan does not say what its devices are, but their ports and cables often do.
fn guess_switches(expected: &Expected<'_>, devices: &[&PlannedDevice]) -> Vec<Option<bool>> {
    let by_part = |device: &&PlannedDevice| match device.part {
        Part::Adapter(_) => Some(false),
        Part::Chip { board: Some(_), .. } => Some(true),
        _ => None,
    };
    let mut guesses: Vec<_> = devices.iter().map(by_part).collect();
    let mut cable_counts = vec![0usize; devices.len()];
    for [near, far] in expected.cables.iter().flat_map(|&[a, b]| [[a, b], [b, a]]) {
        cable_counts[near.device] += 1;
        if near.port > Some(MOST_ADAPTER_PORTS)
            || cable_counts[near.device] > MOST_ADAPTER_PORTS.into()
            || matches!(devices[far.device].part, Part::Adapter(_))
        {
            guesses[near.device].get_or_insert(true);
        }
    }
    guesses
}
