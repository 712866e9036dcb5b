//! What a picture points out.

use std::collections::{BTreeSet, HashSet};

use ibnetdisc::check::{Device, Location};
use ibnetdisc::{FatTree, NameMap, Node, Port, TreeFault};

use crate::report::Report;
use crate::report::findings::Entry;

/// A node with several takes the last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Note,
    /// A cable that should be there.
    Missing,
    Fault,
}

/// A device that should be there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Ghost {
    pub name: String,
    pub guid: Option<u64>,
    /// Tells apart those that have neither.
    serial: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum End<'a> {
    Node(Node<'a>),
    Ghost(Ghost),
}

/// One finding.
pub struct Mark<'a> {
    pub tone: Tone,
    pub sentence: String,
    /// Each as often as the finding names it.
    pub nodes: Vec<Node<'a>>,
    /// One end of each cable that is there.
    pub cables: Vec<Port<'a>>,
    pub absent: Vec<[End<'a>; 2]>,
}

#[derive(Default)]
pub struct Marks<'a> {
    pub headline: Option<String>,
    /// Worst first.
    pub marks: Vec<Mark<'a>>,
}

impl<'a> Marks<'a> {
    pub fn of_findings(report: &Report<'a>, entries: &[Entry<'_>], headline: String) -> Self {
        // A device that is gone is a node of another fabric.
        let present = |device: Device<'_>| report.fabric.node_by_guid(device.guid()?);
        let end = |Location { device, .. }: Location<'_>| {
            let name = || device.name(report.names).unwrap_or_default().into_owned();
            present(device)
                .map_or_else(|| End::Ghost(Ghost { name: name(), guid: device.guid(), serial: 0 }), End::Node)
        };
        let mark = |(serial, entry): (usize, &Entry<'_>)| {
            let ports: HashSet<_> = entry.ports.iter().filter_map(|at| present(at.device)?.port(at.port?)).collect();
            let is_first_end = |port: &Port<'a>| port.peer().is_some_and(|peer| *port < peer && ports.contains(&peer));
            let cables: Vec<_> = ports.iter().copied().filter(is_first_end).collect();
            let mut absent: Vec<_> = entry.absent.iter().map(|cable| cable.map(end)).collect();
            if absent.is_empty() && entry.fault.kind().starts_with("missing_") {
                // Nothing is known of the far end, so the empty ports lead to a question mark.
                let ghost = End::Ghost(Ghost { name: "?".into(), guid: None, serial });
                let is_empty =
                    |switch: &Node<'a>, port: Option<u8>| port.and_then(|port| switch.port(port)?.peer()).is_none();
                let sockets = entry
                    .ports
                    .iter()
                    .filter_map(|at| present(at.device).filter(|it| it.is_switch() && is_empty(it, at.port)));
                absent.extend(sockets.map(|switch| [End::Node(switch), ghost.clone()]));
            }
            let tone = match entry.severity.is_fault() {
                false => Tone::Note,
                true if cables.is_empty() && !absent.is_empty() => Tone::Missing,
                true => Tone::Fault,
            };
            Mark {
                tone,
                sentence: format!("{}: {}", entry.severity.name(), entry.fault.describe(report.names)),
                nodes: entry.ports.iter().filter_map(|at| present(at.device)).collect(),
                cables,
                absent,
            }
        };
        Self { headline: Some(headline), marks: entries.iter().enumerate().map(mark).collect() }
    }

    pub fn of(tree: &FatTree<'a>, names: &NameMap) -> Self {
        let shape = if tree.findings.is_empty() { "A fat tree" } else { "Not a fat tree" };
        let will = match &tree.opensm {
            verdict if verdict.accepts() => "will",
            verdict if verdict.is_in_doubt() => "may refuse to",
            _ => "will not",
        };
        let headline = Some(format!("{shape}. OpenSM {will} route it as one."));
        // In another shape every cable is a finding, and red would say nothing.
        if !tree.is_layered {
            return Self { headline, marks: Vec::new() };
        }
        let causes = tree.causes.iter().map(|cause| {
            let [surplus, gap] = [cause.surplus(), cause.gap()].map(|ends| ends.map(|ends| ends.map(|end| end.switch)));
            Mark {
                tone: if surplus.is_some() { Tone::Fault } else { Tone::Missing },
                sentence: format!("Likely cause: {}", cause.describe(names)),
                nodes: surplus.into_iter().flatten().collect(),
                cables: surplus.into_iter().flat_map(|[a, b]| a.cables_to(b).take(1)).map(|(near, _)| near).collect(),
                absent: gap.into_iter().map(|ends| ends.map(End::Node)).collect(),
            }
        });
        let mut drawn = HashSet::new();
        let unexplained = tree.findings.iter().filter(|finding| finding.cause.is_none()).map(|finding| {
            let is_short = matches!(finding.fault, TreeFault::GroupSize { count, usual, .. } | TreeFault::UpGroups { count, usual } | TreeFault::DownGroups { count, usual } if count < usual);
            let cables = if is_short { Vec::new() } else { finding.cables() };
            let at = finding.at.filter(|_| !matches!(finding.fault, TreeFault::RankCount(_))).map(|at| at.switch);
            let ends = at.zip(finding.fault.far()).map(|(at, far)| [at, far.switch].map(End::Node));
            let lacking = match finding.fault {
                // Both ends of a group may tell of it.
 TreeFault::GroupSize { count, usual, .. } if drawn.insert(BTreeSet::from([at, finding.fault.far().map(|far| far.switch)])) => usual.saturating_sub(count).into(),
                _ => 0,
            };
            Mark {
                tone: if is_short { Tone::Missing } else { Tone::Fault },
                sentence: format!("Finding: {}", finding.describe(names)),
                nodes: at.into_iter().chain(cables.iter().flat_map(|(near, far)| [near.node(), far.node()])).collect(),
                cables: cables.iter().map(|&(near, _)| near).collect(),
                absent: ends.into_iter().cycle().take(lacking).collect(),
            }
        });
        Self { headline, marks: causes.chain(unexplained).collect() }
    }
}

impl<'a> Mark<'a> {
    /// All that it concerns, each as often as it is named.
    pub fn ends(&self) -> impl Iterator<Item = End<'a>> {
        self.nodes.iter().copied().map(End::Node).chain(self.absent.iter().flatten().cloned())
    }
}
