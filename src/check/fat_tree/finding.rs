//! What the fat-tree check finds.

use crate::check::graph;
use crate::fabric::{Node, Port};

/// A switch and its rank. Roots have rank 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// The switch.
    pub switch: Node<'a>,
    /// Its rank, unless no path joins it to the tree.
    pub rank: Option<u32>,
    /// In a [`Cause`](super::Cause), the port that the cable is in or belongs in, if that is known.
    pub port: Option<u8>,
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
}
