//! Whether the cabling is a fat tree, and which cable is wrong.

mod cause;
mod finding;
mod opensm;
mod rules;

use std::ops::RangeInclusive;

pub use cause::Cause;
pub use finding::{Ranked, TreeFault, TreeFinding};
pub use opensm::OpenSmVerdict;

pub(crate) use rules::{FEWEST_RANKS, MOST_RANKS};

use super::ranks::Switches;
use crate::Error;
use crate::fabric::{Fabric, Node};

/// The result of [`Fabric::check_fat_tree`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FatTree<'a> {
    /// Every switch, by rank and then by GUID.
    pub switches: Vec<Ranked<'a>>,
    /// Whether most cables join one rank to the next. If not, the fabric has another shape altogether.
    pub is_layered: bool,
    /// Every broken rule. Those with one cause are together, and the most telling come first.
    pub findings: Vec<TreeFinding<'a>>,
    /// The cables that would explain the findings, each on its own.
    pub causes: Vec<Cause<'a>>,
    /// What OpenSM will do, which is a separate question: it ranks differently and has other rules.
    pub opensm: OpenSmVerdict<'a>,
}

impl<'a> FatTree<'a> {
    /// The switches of rank 0.
    pub fn roots(&self) -> impl Iterator<Item = Node<'a>> {
        self.switches.iter().filter(|ranked| ranked.rank == Some(0)).map(|ranked| ranked.switch)
    }

    /// The findings that come before any cause: those about the whole fabric, and misplaced hosts.
    pub fn leading_findings(&self) -> &[TreeFinding<'a>] {
        self.findings_from(Standing::Whole..=Standing::Host)
    }

    /// Each cause, with the findings that it explains.
    pub fn explained_findings(&self) -> impl Iterator<Item = (&Cause<'a>, &[TreeFinding<'a>])> + Clone {
        let effects = |cause| self.findings_from(Standing::Effect(cause)..=Standing::Effect(cause));
        self.causes.iter().enumerate().map(move |(position, cause)| (cause, effects(position)))
    }

    /// The remaining findings.
    pub fn other_findings(&self) -> &[TreeFinding<'a>] {
        self.findings_from(Standing::Other..=Standing::Other)
    }

    fn findings_from(&self, range: RangeInclusive<Standing>) -> &[TreeFinding<'a>] {
        let start = self.findings.partition_point(|finding| Standing::of(finding) < *range.start());
        &self.findings[start..self.findings.partition_point(|finding| Standing::of(finding) <= *range.end())]
    }

    /// Whether there is no finding, and OpenSM objects to nothing but aggregation nodes.
    pub fn is_sound(&self) -> bool {
        self.findings.is_empty() && (self.opensm.accepts() || self.opensm.refuses_only_aggregation_nodes)
    }
}

/// The order of the findings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Whole,
    Host,
    Effect(usize),
    Other,
}

impl Standing {
    fn of(finding: &TreeFinding<'_>) -> Self {
        match finding.fault {
            TreeFault::UnknownRoot(_) | TreeFault::TooFewHosts(_) | TreeFault::RankCount(_) => Self::Whole,
            TreeFault::HostRank { .. } => Self::Host,
            _ => finding.cause.map_or(Self::Other, Self::Effect),
        }
    }
}

impl Fabric {
    /// Checks that the cabling is a fat tree:
    ///
    /// 1. each cable between switches joins one rank to the next;
    /// 2. there are two to eight ranks;
    /// 3. all hosts are at one rank;
    /// 4. the switches of a rank have equally many port groups going up, and equally many going down;
    /// 5. the groups going up from a rank have one size.
    ///
    /// Given the GUIDs of the `roots`, as OpenSM may be, only the first three apply. It is an error if
    /// none of them is a switch of the fabric.
    ///
    /// ```
    /// # let mut topology = ibnetdisc_sim::shapes::fat_tree(32, 8);
    /// # topology.pull((33, 5));
    /// # let fabric = topology.scan();
    /// let tree = fabric.check_fat_tree(None)?;
    /// assert!(!tree.opensm.accepts());
    /// let [leaf, spine] = tree.causes[0].gap().unwrap().map(|end| end.switch.description().to_string());
    /// assert_eq!([leaf, spine], ["leaf1", "spine0"]);
    /// # Ok::<(), ibnetdisc::Error>(())
    /// ```
    pub fn check_fat_tree(&self, roots: Option<&[u64]>) -> Result<FatTree<'_>, Error> {
        let switches = Switches::new(self);
        let graph = &switches.chips;
        let known_roots: Option<Vec<_>> =
            roots.map(|roots| roots.iter().filter_map(|&guid| graph.find(guid)).collect());
        let (layers, is_tree) = match known_roots.as_deref() {
            Some([]) => return Err(Error::NoRoots),
            Some(roots) => (switches.below(roots), true),
            None => {
                let ranking = switches.rank();
                (ranking.chips, ranking.is_tree)
            }
        };

        let mut findings = Vec::new();
        let unknown_roots = roots.unwrap_or_default().iter().filter(|&&guid| graph.find(guid).is_none());
        findings.extend(unknown_roots.map(|&guid| TreeFinding::new(None, TreeFault::UnknownRoot(guid))));
        if !self.nodes().any(Node::is_host) {
            findings.push(TreeFinding::new(None, TreeFault::TooFewHosts(0)));
        }
        let hosts = |switch| graph.hosts(switch);
        let home = |switch: usize| switches.boxes().position(graph.switches[switch]);
        layers.check_count(layers.count(), &mut findings);
        layers.check_hosts(hosts, layers.host_rank(hosts).0, &mut findings);
        layers.check_cables(|[near, far]| home(near) == home(far), &mut findings);
        if roots.is_none() {
            layers.check_groups(&mut findings);
        }
        let is_layered = layers.is_layered();
        let causes = if is_tree && is_layered { cause::explain(&layers, &mut findings) } else { Vec::new() };
        findings.sort_by_key(|finding| (Standing::of(finding), finding.fault.far().is_none(), finding.fault.kind()));

        let mut switches: Vec<_> = graph.all().map(|switch| layers.ranked(switch)).collect();
        switches.sort_by_key(|ranked| ranked.rank.unwrap_or(u32::MAX));
        let opensm = OpenSmVerdict::new(&layers, known_roots.as_deref());
        Ok(FatTree { switches, is_layered, findings, causes, opensm })
    }
}
