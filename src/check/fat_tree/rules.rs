//! The rules of a fat tree, given each switch's rank.

use super::{Ranked, TreeFault, TreeFinding};
use crate::check::likeness::most_common;
use crate::check::ranks::{Layers, Way};

pub(crate) const FEWEST_RANKS: u32 = 2;
pub(crate) const MOST_RANKS: u32 = 8;

pub(super) type Findings<'a> = Vec<TreeFinding<'a>>;

impl<'a> Layers<'_, 'a> {
    pub(super) fn ranked(&self, switch: usize) -> Ranked<'a> {
        Ranked { switch: self.graph.switches[switch], rank: self.of(switch), port: None }
    }

    fn finding(&self, switch: usize, fault: TreeFault<'a>) -> TreeFinding<'a> {
        TreeFinding::new(Some(self.ranked(switch)), fault)
    }

    pub(super) fn check_count(&self, count: u32, findings: &mut Findings<'a>) {
        if !(FEWEST_RANKS..=MOST_RANKS).contains(&count) {
            let root = self.roots().next().map(|root| self.ranked(root));
            findings.push(TreeFinding::new(root, TreeFault::RankCount(count)));
        }
        let detached = self.graph.all().filter(|&switch| self.of(switch).is_none());
        findings.extend(detached.map(|switch| self.finding(switch, TreeFault::Detached)));
    }

    pub(super) fn check_hosts(&self, hosts: impl Fn(usize) -> u32, usual: u32, findings: &mut Findings<'a>) {
        let strays = self.iter().filter(|&(switch, rank)| hosts(switch) > 0 && rank != usual);
        findings.extend(strays.map(|(switch, _)| self.finding(switch, TreeFault::HostRank { usual })));
    }

    pub(super) fn check_cables(&self, is_in_one_box: impl Fn([usize; 2]) -> bool, findings: &mut Findings<'a>) {
        let crossings = self.crossings().filter(|&ends| !is_in_one_box(ends));
        findings
            .extend(crossings.map(|[near, far]| self.finding(near, TreeFault::CableRank { far: self.ranked(far) })));
    }

    /// Within each rank, the numbers of groups and the sizes of those going up must agree.
    pub(super) fn check_groups(&self, findings: &mut Findings<'a>) {
        for row in self.rows() {
            let switches = row.iter().copied();
            let up_groups = switches.clone().flat_map(|it| self.groups(it, Way::Up).map(move |group| (it, group)));
            let (usual, _) = most_common(up_groups.clone().map(|(_, group)| group.size)).unwrap_or_default();
            findings.extend(up_groups.filter(|(_, group)| group.size != usual).map(|(switch, group)| {
                let (count, usual) = (group.size as u8, usual as u8);
                self.finding(switch, TreeFault::GroupSize { far: self.ranked(group.far), count, usual })
            }));
            for way in [Way::Up, Way::Down] {
                let counts = switches.clone().map(|switch| (switch, self.groups(switch, way).count() as u8));
                let (usual, _) = most_common(counts.clone().map(|(_, count)| count)).unwrap_or_default();
                findings.extend(counts.filter(|&(_, count)| count != usual).map(|(switch, count)| match way {
                    Way::Up => self.finding(switch, TreeFault::UpGroups { count, usual }),
                    Way::Down => self.finding(switch, TreeFault::DownGroups { count, usual }),
                }));
            }
        }
    }
}
