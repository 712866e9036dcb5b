//! What OpenSM's `ftree` engine will make of a fabric. The tests hold this against OpenSM itself.

use super::ranks::Ranks;
use super::rules::Findings;
use super::{TreeFault, TreeFinding};
use crate::check::graph::Graph;
use crate::fabric::Node;
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::NodeKind;

/// Whether OpenSM will route a fabric as a fat tree, and if not, why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OpenSmVerdict<'a> {
    /// Its objections, on its own ranks. With none, it accepts.
    pub objections: Vec<TreeFinding<'a>>,
    /// The switches that it takes for roots, though they are not.
    pub false_roots: Vec<Node<'a>>,
    /// Whether it refuses only because it counts aggregation nodes as hosts.
    pub refuses_only_aggregation_nodes: bool,
    /// Whether it refuses, and would accept with a root file of [`FatTree::roots`](super::FatTree::roots).
    pub root_file_would_help: bool,
}

impl<'a> OpenSmVerdict<'a> {
    /// Whether `opensm -R ftree` routes the fabric as a fat tree, and does not fall back.
    pub fn accepts(&self) -> bool {
        self.objections.is_empty()
    }

    pub(super) fn new(ours: &Ranks<'_, 'a>, roots: Option<&[usize]>) -> Result<Self, OutOfMemory> {
        let graph = ours.graph;
        let as_it_is = OpenSm::new(graph, |node| node.kind() == NodeKind::Adapter)?;
        let (ranks, objections) = as_it_is.judge(roots)?;
        let refuses = !objections.is_empty();
        let false_roots = ranks.roots().filter(|&root| ours.of(root) != Some(0)).map(|root| graph.switches[root]);
        Ok(Self {
            objections,
            false_roots: grow::collect(false_roots)?,
            refuses_only_aggregation_nodes: refuses && OpenSm::new(graph, Node::is_host)?.judge(roots)?.1.is_empty(),
            root_file_would_help: refuses
                && roots.is_none()
                && as_it_is.judge(Some(&grow::collect(ours.roots())?))?.1.is_empty(),
        })
    }
}

struct OpenSm<'g, 'a> {
    graph: &'g Graph<'a>,
    /// By switch.
    hosts: Vec<u8>,
    /// What it objects to, whatever the ranks.
    faults: Vec<TreeFault<'a>>,
}

impl<'g, 'a> OpenSm<'g, 'a> {
    fn new(graph: &'g Graph<'a>, is_host: fn(Node<'a>) -> bool) -> Result<Self, OutOfMemory> {
        let mut hosts = grow::filled(graph.switches.len(), 0_u8)?;
        let (mut count, mut lmc) = (0, 0);
        for host in graph.fabric.nodes().filter(|&node| is_host(node)) {
            count += 1;
            for (near, far) in host.cables() {
                lmc = lmc.max(near.lmc());
                if let Some(switch) = graph.position(far.node()) {
                    hosts[switch] = hosts[switch].saturating_add(1);
                }
            }
        }
        let faults = [
            (lmc > 0).then_some(TreeFault::Lmc(lmc)),
            (count < 2).then_some(TreeFault::TooFewHosts(count)),
            (hosts.iter().filter(|&&count| count > 0).count() == 1).then_some(TreeFault::OneLeaf),
        ];
        Ok(Self { graph, hosts, faults: faults.into_iter().flatten().collect() })
    }

    fn judge(&self, roots: Option<&[usize]>) -> Result<(Ranks<'g, 'a>, Findings<'a>), OutOfMemory> {
        let distances = match roots {
            Some(roots) => self.graph.distances(roots, &[])?,
            None => self.graph.distances(&self.farthest_from_hosts()?, &[])?,
        };
        let ranks = Ranks::from_roots(self.graph, distances);
        let mut objections = Vec::new();
        self.faults.iter().try_for_each(|&fault| objections.try_push(TreeFinding::new(None, fault)))?;
        // Given roots, it lets switches hang below the hosts' rank.
        let host_rank = match roots {
            Some(_) => ranks.usual_host_rank(&self.hosts)?,
            None => ranks.count().checked_sub(1),
        };
        ranks.check_count(host_rank.map_or(0, |rank| rank + 1), &mut objections)?;
        ranks.check_hosts(&self.hosts, host_rank.unwrap_or(0), &mut objections)?;
        if roots.is_none() {
            ranks.check_groups(&mut objections)?;
        }
        Ok((ranks, objections))
    }

    fn farthest_from_hosts(&self) -> Result<Vec<usize>, OutOfMemory> {
        let leaves = grow::collect(self.graph.all().filter(|&switch| self.hosts[switch] > 0))?;
        grow::collect(Ranks::from_leaves(self.graph, self.graph.distances(&leaves, &[])?).roots())
    }
}
