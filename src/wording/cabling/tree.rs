//! The findings of the fat-tree check, and their causes.

use crate::NameMap;
use crate::check::{Cause, FEWEST_RANKS, MOST_RANKS, Ranked, TreeFault, TreeFinding};
use crate::fabric::Port;
use crate::wording::phrases::{counted, listed, port_numbers};

/// A switch with its GUID and rank.
fn label(names: &NameMap, ranked: Ranked<'_>) -> String {
    let mut label = names.label(ranked.switch);
    if let Some(rank) = ranked.rank {
        label.insert_str(label.len() - 1, &format!(", rank {rank}"));
    }
    label
}

/// Both ends of the cables between two switches, or of the one at `near`'s port.
fn group(names: &NameMap, near: Ranked<'_>, far: Ranked<'_>) -> String {
    let cables = near.switch.cables_to(far.switch).filter(|ends| near.port.is_none_or(|port| port == ends.0.number()));
    let here = port_numbers(cables.clone().map(|ends| ends.0.number()));
    format!(
        "{} {here} to {} {}",
        label(names, near),
        label(names, far),
        port_numbers(cables.map(|ends| ends.1.number()))
    )
}

/// One end of a cable that is not there. If its port is unknown, the few that have no cable show where to look.
fn vacancy(names: &NameMap, end: Ranked<'_>) -> String {
    let is_free = |&number: &u8| end.switch.port(number).and_then(Port::peer).is_none();
    let free = (1..=end.switch.port_count()).filter(is_free);
    match (end.port, free.clone().count()) {
        (Some(port), _) => format!("{} port {port}", label(names, end)),
        (None, 1..=4) => format!("{} [free: {}]", label(names, end), port_numbers(free)),
        (None, _) => label(names, end),
    }
}

impl Cause<'_> {
    /// A stable name, such as `moved_cable`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Moved { .. } => "moved_cable",
            Self::Extra { .. } => "extra_cable",
            Self::Missing { .. } => "missing_cable",
        }
    }

    /// The cause as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let cable = |from: Ranked<'_>, to| {
            format!(
                "{} from {}",
                if from.port.is_some() { "the cable" } else { "one of the cables" },
                group(names, from, to)
            )
        };
        match *self {
            Self::Moved { from, to, belongs } => {
                format!("{} should go to {}", cable(from, to), vacancy(names, belongs))
            }
            Self::Extra { from, to } => {
                format!("{} has no like on the switches around it; what it is for is not known", cable(from, to))
            }
            Self::Missing { from, to } => {
                format!("a cable is missing or down between {} and {}", vacancy(names, from), vacancy(names, to))
            }
        }
    }
}

impl TreeFault<'_> {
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
}

impl TreeFinding<'_> {
    /// The finding as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let switch = self.at.map_or_else(String::new, |at| label(names, at));
        let group = |far| self.at.map_or_else(String::new, |at| group(names, at, far));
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
                format!("{switch} has {}; hosts belong at rank {usual}", self.hosts(names))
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

    fn hosts(&self, names: &NameMap) -> String {
        let cables = self.cables();
        let hosts =
            listed(&cables, 4, ", ", |(near, far)| format!("{} on port {}", names.label(far.node()), near.number()));
        match cables.len() {
            0 => "an aggregation node".to_owned(),
            1 => format!("the host {hosts}"),
            _ => format!("the hosts {hosts}"),
        }
    }
}
