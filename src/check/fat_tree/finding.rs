//! What the fat-tree check finds, and how it reads.

use super::ranks::{FEWEST_RANKS, MOST_RANKS};
use crate::check::{counted, graph, listed, port_list};
use crate::fabric::{Node, Port};
use crate::format::NameMap;

/// A switch and its rank. Roots have rank 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// The switch.
    pub switch: Node<'a>,
    /// Its rank, unless no path joins it to the tree.
    pub rank: Option<u32>,
}

impl Ranked<'_> {
    pub(super) fn label(self, names: &NameMap) -> String {
        let mut label = names.label(self.switch);
        if let Some(rank) = self.rank {
            label.insert_str(label.len() - 1, &format!(", rank {rank}"));
        }
        label
    }

    /// Both ends of the cables to `far`, with their ports.
    pub(super) fn label_group(self, far: Self, names: &NameMap) -> String {
        let cables = self.switch.cables_to(far.switch);
        let (here, there) = (port_list(cables.clone().map(|ends| ends.0)), port_list(cables.map(|ends| ends.1)));
        format!("{} {here} to {} {there}", self.label(names), far.label(names))
    }
}

/// A way in which a fabric is not a fat tree. A port group is the set of cables between two switches.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum TreeFault<'a> {
    /// The list of roots has this GUID, which is no switch of the fabric.
    UnknownRoot(u64),
    /// The fabric has too few hosts: this many.
    TooFewHosts(u32),
    /// The tree has this many ranks, and not two to eight. The finding is at one of the roots.
    RankCount(u32),
    /// No path joins the switch to the tree.
    Detached,
    /// The switch has hosts, though they belong at the `usual` rank.
    HostRank { usual: u32 },
    /// The switch is cabled to `far`, whose rank is not next to its own.
    CableRank { far: Ranked<'a> },
    /// The group going up to `far` has `count` cables, and most at this rank have the `usual` number.
    GroupSize { far: Ranked<'a>, count: u8, usual: u8 },
    /// The switch has `count` groups going up, and most at its rank have the `usual` number.
    UpGroups { count: u8, usual: u8 },
    /// The switch has `count` groups going down, and most at its rank have the `usual` number.
    DownGroups { count: u8, usual: u8 },
    /// The hosts have this LMC. Only OpenSM objects to that.
    Lmc(u8),
    /// All hosts are on one switch. Only OpenSM objects to that.
    OneLeaf,
}

impl<'a> TreeFault<'a> {
    /// A stable name, such as `up_groups`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::UnknownRoot(_) => "unknown_root",
            Self::TooFewHosts(_) => "too_few_hosts",
            Self::RankCount(_) => "rank_count",
            Self::Detached => "detached",
            Self::HostRank { .. } => "host_rank",
            Self::CableRank { .. } => "cable_rank",
            Self::GroupSize { .. } => "group_size",
            Self::UpGroups { .. } => "up_groups",
            Self::DownGroups { .. } => "down_groups",
            Self::Lmc(_) => "lmc",
            Self::OneLeaf => "one_leaf",
        }
    }

    /// The switch at the other end, if the fault is in a port group.
    pub fn far(&self) -> Option<Ranked<'a>> {
        match *self {
            Self::CableRank { far } | Self::GroupSize { far, .. } => Some(far),
            _ => None,
        }
    }
}

/// One broken rule, at one place.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TreeFinding<'a> {
    /// The switch, unless the fault is at none.
    pub at: Option<Ranked<'a>>,
    /// What is wrong.
    pub fault: TreeFault<'a>,
    /// The position in [`FatTree::causes`](super::FatTree::causes) of the mistake that explains it.
    pub cause: Option<usize>,
}

impl<'a> TreeFinding<'a> {
    pub(super) fn new(at: Option<Ranked<'a>>, fault: TreeFault<'a>) -> Self {
        Self { at, fault, cause: None }
    }

    /// The GUID of its switch, or of the unknown root.
    pub fn guid(&self) -> Option<u64> {
        match self.fault {
            TreeFault::UnknownRoot(guid) => Some(guid),
            _ => self.at.map(|at| at.switch.guid()),
        }
    }

    /// The cables that it is about, each as the port on its switch and the port at the far end.
    pub fn cables(&self) -> Vec<(Port<'a>, Port<'a>)> {
        let Some(at) = self.at else { return Vec::new() };
        match (self.fault, self.fault.far()) {
            (_, Some(far)) => at.switch.cables_to(far.switch).collect(),
            (TreeFault::HostRank { .. }, _) => {
                graph::cables(at.switch).filter(|ends| ends.1.node().is_host()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The finding as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let switch = self.at.map_or_else(String::new, |at| at.label(names));
        let group = |far| self.at.map_or_else(String::new, |at| at.label_group(far, names));
        let groups = |count, way, usual| {
            format!(
                "{switch} has {} going {way}; the usual number at its rank is {usual}",
                counted(count, "port group")
            )
        };
        match self.fault {
            TreeFault::UnknownRoot(guid) => format!("the root {guid:#018x} is not a switch of this fabric"),
            TreeFault::TooFewHosts(count) => format!("the fabric has {}, which is too few", counted(count, "host")),
            TreeFault::RankCount(count) => {
                format!("the switches form {}; a fat tree has {FEWEST_RANKS} to {MOST_RANKS}", counted(count, "rank"))
            }
            TreeFault::Detached => format!("{switch} has no path to the rest of the tree"),
            TreeFault::HostRank { usual } => {
                format!("{switch} has {}; hosts belong at rank {usual}", self.describe_hosts(names))
            }
            TreeFault::CableRank { far } if self.at.is_some_and(|at| at.rank == far.rank) => {
                format!("cabling within one rank: {}", group(far))
            }
            TreeFault::CableRank { far } => format!("cabling that skips a rank: {}", group(far)),
            TreeFault::GroupSize { far, count, usual } => {
                format!("a port group of {}, where {usual} is usual: {}", counted(count, "cable"), group(far))
            }
            TreeFault::UpGroups { count, usual } => groups(count, "up", usual),
            TreeFault::DownGroups { count, usual } => groups(count, "down", usual),
            TreeFault::OneLeaf => "all hosts are on one switch, and fat-tree routing needs two leaves".to_owned(),
            TreeFault::Lmc(lmc) => format!("the LMC is {lmc}, and fat-tree routing needs 0"),
        }
    }

    fn describe_hosts(&self, names: &NameMap) -> String {
        let cables = self.cables();
        let hosts = cables.iter().map(|(near, far)| format!("{} on port {}", names.label(far.node()), near.number()));
        match cables.len() {
            0 => "an aggregation node".to_owned(),
            1 => format!("the host {}", listed(hosts, 1, 1)),
            count => format!("the hosts {}", listed(hosts, 4, count)),
        }
    }
}
