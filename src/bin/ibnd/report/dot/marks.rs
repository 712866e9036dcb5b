//! What a picture points out.

use std::collections::BTreeMap;

use ibnetdisc::{FatTree, NameMap, Node, NodeId, Ranked, TreeFault, TreeFinding};

const MOST_CAPTIONS: usize = 6;

/// So that a wrong switch full of hosts doesn't fill a row.
const MOST_HOSTS_MARKED: usize = 4;

/// A node with both takes the later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A cable that should be there.
    Missing,
    /// A cable that should not be there.
    Wrong,
}

#[derive(Default)]
pub struct Marks {
    pub nodes: BTreeMap<NodeId, Mark>,
    pub cables: BTreeMap<[NodeId; 2], Mark>,
    pub caption: Vec<String>,
}

pub fn pair(a: Node<'_>, b: Node<'_>) -> [NodeId; 2] {
    [a.id().min(b.id()), a.id().max(b.id())]
}

impl Marks {
    pub fn of(tree: &FatTree<'_>, names: &NameMap) -> Self {
        let mut marks = Self::default();
        let shape = if tree.findings.is_empty() { "A fat tree" } else { "Not a fat tree" };
        let will = if tree.opensm.accepts() { "will" } else { "will not" };
        marks.caption.push(format!("{shape}. OpenSM {will} route it as one."));
        // In another shape every cable is a finding, and red would say nothing.
        if tree.is_layered {
            marks.mark_findings(tree);
            marks.tell_findings(tree, names);
        }
        marks
    }

    fn tell_findings(&mut self, tree: &FatTree<'_>, names: &NameMap) {
        let describe = |finding: &TreeFinding<'_>| format!("Finding: {}", finding.describe(names));
        let causes = tree.causes.iter().map(|cause| format!("Likely cause: {}", cause.describe(names)));
        let (leading, other) = (tree.leading_findings(), tree.other_findings());
        let rest = (leading.len() + causes.len() + other.len()).saturating_sub(MOST_CAPTIONS);
        let sentences = leading.iter().map(describe).chain(causes).chain(other.iter().map(describe));
        let sentences = sentences.take(MOST_CAPTIONS);
        self.caption.extend(sentences.chain((rest > 0).then(|| format!("... and {rest} more"))));
    }

    fn mark_findings(&mut self, tree: &FatTree<'_>) {
        for finding in &tree.findings {
            let Some(at) = finding.at.filter(|_| !matches!(finding.fault, TreeFault::RankCount(_))) else { continue };
            let mark = match finding.fault {
                TreeFault::GroupSize { count, usual, .. }
                | TreeFault::UpGroups { count, usual }
                | TreeFault::DownGroups { count, usual }
                    if count < usual =>
                {
                    Mark::Missing
                }
                _ => Mark::Wrong,
            };
            self.mark_node(at.switch, mark);
            for (_, far) in finding.cables().into_iter().take(MOST_HOSTS_MARKED) {
                self.mark_cable(at.switch, far.node(), mark);
            }
        }
        for cause in &tree.causes {
            for (ends, mark) in [(cause.surplus(), Mark::Wrong), (cause.gap(), Mark::Missing)] {
                if let Some([Ranked { switch: a, .. }, Ranked { switch: b, .. }]) = ends {
                    self.mark_cable(a, b, mark);
                }
            }
        }
    }

    fn mark_cable(&mut self, a: Node<'_>, b: Node<'_>, mark: Mark) {
        self.mark_node(a, mark);
        self.mark_node(b, mark);
        self.cables.insert(pair(a, b), mark);
    }

    fn mark_node(&mut self, node: Node<'_>, mark: Mark) {
        self.nodes.entry(node.id()).and_modify(|earlier| *earlier = mark.max(*earlier)).or_insert(mark);
    }
}
