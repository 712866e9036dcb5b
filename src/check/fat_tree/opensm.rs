//! What OpenSM's `ftree` engine will make of a fabric. The tests hold this against OpenSM itself.

use super::rules::Findings;
use super::{TreeFault, TreeFinding};
use crate::check::graph::Graph;
use crate::check::ranks::Layers;
use crate::fabric::Node;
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
    /// Whether `opensm -R ftree` is sure to route the fabric as a fat tree, and not fall back.
    pub fn accepts(&self) -> bool {
        self.objections.is_empty()
    }

    /// Whether it objects only to the sizes of port groups. It compares only some of those, so it may accept after all.
    pub fn is_in_doubt(&self) -> bool {
        !self.accepts()
            && self.objections.iter().all(|objection| matches!(objection.fault, TreeFault::GroupSize { .. }))
    }

    pub(super) fn new(ours: &Layers<'_, 'a>, roots: Option<&[usize]>) -> Self {
        let graph = ours.graph;
        let as_it_is = OpenSm::new(graph, |node| node.kind() == NodeKind::Adapter);
        let (layers, objections) = as_it_is.judge(roots);
        let refuses = !objections.is_empty();
        let false_roots = layers.roots().filter(|&root| ours.of(root) != Some(0)).map(|root| graph.switches[root]);
        Self {
            objections,
            false_roots: false_roots.collect(),
            refuses_only_aggregation_nodes: refuses && OpenSm::new(graph, Node::is_host).judge(roots).1.is_empty(),
            root_file_would_help: refuses
                && roots.is_none()
                && as_it_is.judge(Some(&ours.roots().collect::<Vec<_>>())).1.is_empty(),
        }
    }
}

struct OpenSm<'g, 'a> {
    graph: &'g Graph<'a>,
    /// By switch.
    hosts: Vec<u32>,
    /// What it objects to, whatever the ranks.
    faults: Vec<TreeFault<'a>>,
}

impl<'g, 'a> OpenSm<'g, 'a> {
    fn new(graph: &'g Graph<'a>, is_host: fn(Node<'a>) -> bool) -> Self {
        let mut hosts = vec![0; graph.switches.len()];
        let (mut count, mut lmc) = (0, 0);
        for host in graph.fabric.nodes().filter(|&node| is_host(node)) {
            count += 1;
            for (near, far) in host.cables() {
                lmc = lmc.max(near.lmc());
                if let Some(switch) = graph.position(far.node()) {
                    hosts[switch] += 1;
                }
            }
        }
        let faults = [
            (lmc > 0).then_some(TreeFault::Lmc(lmc)),
            (count < 2).then_some(TreeFault::TooFewHosts(count)),
            (hosts.iter().filter(|&&count| count > 0).count() == 1).then_some(TreeFault::OneLeaf),
        ];
        Self { graph, hosts, faults: faults.into_iter().flatten().collect() }
    }

    fn judge(&self, roots: Option<&[usize]>) -> (Layers<'g, 'a>, Findings<'a>) {
        let hosts = |switch: usize| self.hosts[switch];
        let layers = Layers::below(self.graph, &roots.map_or_else(|| self.farthest_from_hosts(), <[_]>::to_vec));
        let mut objections: Vec<_> = self.faults.iter().map(|&fault| TreeFinding::new(None, fault)).collect();
        // Given roots, it lets switches hang below the hosts' rank.
        let rank_count = if roots.is_some() { layers.host_rank(hosts).0 + 1 } else { layers.count() };
        layers.check_count(rank_count, &mut objections);
        layers.check_hosts(hosts, rank_count.saturating_sub(1), &mut objections);
        if roots.is_none() {
            layers.check_groups(&mut objections);
        }
        (layers, objections)
    }

    fn farthest_from_hosts(&self) -> Vec<usize> {
        let leaves: Vec<_> = self.graph.all().filter(|&switch| self.hosts[switch] > 0).collect();
        Layers::above(self.graph, &leaves).roots().collect()
    }
}
