//! Plants one fault at a random place in any tree.

use fastrand::Rng;
use ibnetdisc::Speed;
use ibnetdisc_sim::clusters::LinkState;
use ibnetdisc_sim::{End, Topology};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    UplinkPulled,
    UpperLinkPulled,
    UplinkMovedAbove,
    UplinkMovedBelow,
    UplinkMovedToLeaf,
    UplinksSwapped,
    UplinkAdded,
    LeavesJoined,
    HostAboveLeaves,
    Narrow,
    Slow,
    Inactive,
    NoLid,
    Training,
    Disabled,
    AdapterPulled,
    AdapterMoved,
    RailsSwapped,
    RailDead,
}
use Fault::*;

pub const IN_ANY_TREE: [Fault; 15] = [
    UplinkPulled,
    UpperLinkPulled,
    UplinkMovedAbove,
    UplinkMovedBelow,
    UplinkMovedToLeaf,
    UplinksSwapped,
    UplinkAdded,
    LeavesJoined,
    HostAboveLeaves,
    Narrow,
    Slow,
    Inactive,
    NoLid,
    Training,
    Disabled,
];
pub const ON_RAILS: [Fault; 4] = [AdapterPulled, AdapterMoved, RailsSwapped, RailDead];

/// What a check must say: a finding of this kind, with all these ports.
pub struct Expected {
    pub kind: &'static str,
    pub ports: Vec<End>,
    /// Whether a note will not do.
    pub is_fault: bool,
}

/// The topology needs a spare port on each switch. `None` means that the fault has no place in it, or not this time.
pub fn plant(topology: &mut Topology, fault: Fault, random: &mut Rng) -> Option<Expected> {
    let is_switch = |end: &End| topology.nodes[end.0].is_switch();
    let is_host = |node: usize| !topology.nodes[node].is_switch() && topology.nodes[node].device != 0xCF09;
    let hosts_on = |switch: usize| topology.nodes[switch].cables().filter(|(_, far)| is_host(far.0)).count();
    let switches = (0..topology.nodes.len()).filter(|&node| topology.nodes[node].is_switch());
    let ends =
        switches.flat_map(|switch| topology.nodes[switch].cables().map(move |(port, far)| ((switch, port), far)));
    let (trunks, mut host_links): (Vec<_>, Vec<_>) = ends.partition(|(_, far)| is_switch(far));
    // The first node runs the scan.
    host_links.retain(|&(_, far)| far.0 != 0 && is_host(far.0));
    let (uplinks, higher): (Vec<_>, Vec<_>) = trunks.into_iter().partition(|(near, _)| hosts_on(near.0) > 0);
    let higher: Vec<_> = higher.into_iter().filter(|(_, far)| hosts_on(far.0) == 0).collect();

    let mut pick = |links: &[(End, End)], test: &dyn Fn(End, End) -> bool| {
        random.choice(links.iter().copied().filter(|&(near, far)| test(near, far)).collect::<Vec<_>>())
    };
    let (leaf, spine) = pick(&uplinks, &|_, _| true)?;
    let (host_port, host) = pick(&host_links, &|_, _| true)?;
    let (any, any_far) = pick(&[(leaf, spine), (host_port, host)], &|_, _| true)?;
    let box_of = |end: End| topology.nodes[end.0].system_guid;
    let (other_leaf, other_spine) = pick(&uplinks, &|near, far| near.0 != leaf.0 && box_of(far) != box_of(spine))
        .or_else(|| pick(&uplinks, &|near, _| near.0 != leaf.0))?;
    let has_other_spine = box_of(other_spine) != box_of(spine);
    let sibling = pick(&uplinks, &|near, far| near.0 != leaf.0 && far.0 == spine.0);
    let upper_link = pick(&higher, &|_, _| true);
    let server = |end: End| topology.nodes[end.0].description.split(|&byte| byte == b' ').next();
    let second_adapter = pick(&host_links, &|near, far| server(far) == server(host) && near.0 != host_port.0);
    let (same_leaf, spare) = (host_port.0 == leaf.0, topology.free_port(leaf.0));

    let expect = |kind, ports: &[End], is_fault| Some(Expected { kind, ports: ports.to_vec(), is_fault });
    match fault {
        UplinkPulled => expect("missing_cable", &[leaf, topology.pull(leaf)?], true),
        UpperLinkPulled => expect("missing_cable", &[upper_link?.0, topology.pull(upper_link?.0)?], true),
        UplinkMovedAbove | UplinkMovedToLeaf => {
            let target =
                if fault == UplinkMovedToLeaf { other_leaf.0 } else { has_other_spine.then_some(other_spine.0)? };
            let far = (target, topology.free_port(target)?);
            topology.plug(leaf, far);
            expect("moved_cable", &[leaf, far, spine], fault == UplinkMovedToLeaf)
        }
        UplinkMovedBelow => {
            let far = (sibling?.0.0, topology.free_port(sibling?.0.0)?);
            topology.plug(spine, far);
            expect("moved_cable", &[spine, far, leaf], true)
        }
        UplinksSwapped => {
            topology.swap(spine, has_other_spine.then_some(other_spine)?);
            expect("moved_cable", &[leaf, other_spine], false)
        }
        UplinkAdded | LeavesJoined => {
            let target = if fault == UplinkAdded { spine.0 } else { other_leaf.0 };
            let ends = [(leaf.0, spare?), (target, topology.free_port(target)?)];
            topology.plug(ends[0], ends[1]);
            expect("stray_cable", &ends, true)
        }
        HostAboveLeaves => {
            let port = (spine.0, topology.free_port(spine.0)?);
            let host = topology.add_host("stray mlx5_0");
            topology.plug(port, (host, 1));
            (!topology.nodes[spine.0].description.starts_with(b"MF0;director")).then_some(())?;
            expect("host_above_leaves", &[port], false)
        }
        Narrow | Slow => {
            let speed = topology.nodes[any.0].ports[usize::from(any.1)].speed;
            if fault == Narrow {
                topology.degrade(any, 1, speed)
            } else {
                topology.degrade(any, 4, Speed::Sdr)
            }
            expect("slow_link", &[any, any_far], true)
        }
        Inactive => {
            topology.set_state(any, if same_leaf { LinkState::Armed } else { LinkState::Initialize });
            expect("inactive_link", &[any, any_far], true)
        }
        NoLid => {
            topology.nodes[host.0].ports[usize::from(host.1)].lid = 0;
            expect("no_lid", &[host, host_port], true)
        }
        Training | Disabled => {
            topology.set_state(leaf, if fault == Training { LinkState::Training } else { LinkState::Disabled });
            topology.pull(leaf);
            expect(
                if fault == Training { "stuck_training" } else { "disabled_port" },
                &[leaf, spine],
                fault == Training,
            )
        }
        AdapterPulled => expect("missing_adapter", &[topology.pull(host)?], true),
        AdapterMoved => {
            let target = (second_adapter?.0.0, topology.free_port(second_adapter?.0.0)?);
            topology.plug(host, target);
            expect("wrong_rail", &[host, target, host_port], true)
        }
        RailsSwapped => {
            topology.swap(host_port, second_adapter?.0);
            expect("wrong_rail", &[host, host_port, second_adapter?.0, second_adapter?.1], true)
        }
        RailDead => {
            (topology.peer(topology.home())?.0 != leaf.0).then_some(())?;
            uplinks.iter().filter(|(near, _)| near.0 == leaf.0).for_each(|&(near, _)| _ = topology.pull(near));
            expect("missing_adapter", &[], true)
        }
    }
}
