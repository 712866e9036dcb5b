//! The rules of a fat tree, given each switch's rank.

use super::ranks::{FEWEST_RANKS, MOST_RANKS, Ranks, Way};
use super::{TreeFault, TreeFinding};
use crate::grow::{self, OutOfMemory, TryPush};

pub(super) type Findings<'a> = Vec<TreeFinding<'a>>;

impl<'a> Ranks<'_, 'a> {
    fn report(&self, findings: &mut Findings<'a>, switch: usize, fault: TreeFault<'a>) -> Result<(), OutOfMemory> {
        findings.try_push(TreeFinding::new(Some(self.ranked(switch)), fault))
    }

    pub fn check_count(&self, count: u32, findings: &mut Findings<'a>) -> Result<(), OutOfMemory> {
        if !(FEWEST_RANKS..=MOST_RANKS).contains(&count) {
            let root = self.roots().next().map(|root| self.ranked(root));
            findings.try_push(TreeFinding::new(root, TreeFault::RankCount(count)))?;
        }
        let mut detached = self.graph.all().filter(|&switch| self.of(switch).is_none());
        detached.try_for_each(|switch| self.report(findings, switch, TreeFault::Detached))
    }

    /// The rank with the most hosts, given each switch's number of them.
    pub fn usual_host_rank(&self, hosts: &[u8]) -> Result<Option<u32>, OutOfMemory> {
        let mut by_rank = grow::filled(self.count() as usize, 0)?;
        for (switch, rank) in self.iter() {
            by_rank[rank as usize] += u32::from(hosts[switch]);
        }
        Ok((0..self.count()).max_by_key(|&rank| by_rank[rank as usize]))
    }

    pub fn check_hosts(&self, hosts: &[u8], usual: u32, findings: &mut Findings<'a>) -> Result<(), OutOfMemory> {
        let mut strays = self.iter().filter(|&(switch, rank)| hosts[switch] > 0 && rank != usual);
        strays.try_for_each(|(switch, _)| self.report(findings, switch, TreeFault::HostRank { usual }))
    }

    pub fn check_cables(&self, findings: &mut Findings<'a>) -> Result<(), OutOfMemory> {
        for (switch, rank) in self.iter() {
            for far in self.graph.neighbours(switch) {
                // Each group is reported once, from its lower end.
                if self.of(far).is_some_and(|above| (above, switch) < (rank, far) && above + 1 != rank) {
                    self.report(findings, switch, TreeFault::CableRank { far: self.ranked(far) })?;
                }
            }
        }
        Ok(())
    }

    /// Within each rank, the numbers of groups and the sizes of those going up must agree.
    pub fn check_groups(&self, findings: &mut Findings<'a>) -> Result<(), OutOfMemory> {
        let mut by_rank = grow::collect(self.iter())?;
        by_rank.sort_unstable_by_key(|&(switch, rank)| (rank, switch));
        for rank in by_rank.chunk_by(|a, b| a.1 == b.1) {
            let switches = rank.iter().map(|&(switch, _)| switch);
            let up_groups = switches.clone().flat_map(|it| self.groups(it, Way::Up).map(move |group| (it, group)));
            let usual = most_common(up_groups.clone().map(|(_, group)| group.size));
            for (switch, group) in up_groups.filter(|(_, group)| group.size != usual) {
                let fault = TreeFault::GroupSize { far: self.ranked(group.far), count: group.size, usual };
                self.report(findings, switch, fault)?;
            }
            for way in [Way::Up, Way::Down] {
                let counts = switches.clone().map(|switch| (switch, self.groups(switch, way).count() as u8));
                let usual = most_common(counts.clone().map(|(_, count)| count));
                for (switch, count) in counts.filter(|&(_, count)| count != usual) {
                    let fault = match way {
                        Way::Up => TreeFault::UpGroups { count, usual },
                        Way::Down => TreeFault::DownGroups { count, usual },
                    };
                    self.report(findings, switch, fault)?;
                }
            }
        }
        Ok(())
    }
}

/// A tie goes to the larger value, since cables fail more often than they are added.
fn most_common(values: impl Iterator<Item = u8>) -> u8 {
    let mut tally = [0_u32; 256];
    values.for_each(|value| tally[usize::from(value)] += 1);
    (0..=u8::MAX).max_by_key(|&value| tally[usize::from(value)]).unwrap_or(0)
}
