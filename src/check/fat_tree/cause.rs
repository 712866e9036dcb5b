//! From findings to the cable that would explain them.

use super::ranks::{Ranks, Way};
use super::{Ranked, TreeFault, TreeFinding};
use crate::check::port_list;
use crate::format::NameMap;
use crate::grow::{self, Map, OutOfMemory, TryPush};

/// One mistake that would explain some findings. It is an inference from the neighbouring switches.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Cause<'a> {
    /// A cable from `from` goes `to` one switch, and `belongs` on another.
    Moved { from: Ranked<'a>, to: Ranked<'a>, belongs: Ranked<'a> },
    /// There is a cable too many between two switches.
    Extra { from: Ranked<'a>, to: Ranked<'a> },
    /// A cable between two switches is missing or down.
    Missing { from: Ranked<'a>, to: Ranked<'a> },
}

impl<'a> Cause<'a> {
    /// A stable name, such as `moved_cable`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Moved { .. } => "moved_cable",
            Self::Extra { .. } => "extra_cable",
            Self::Missing { .. } => "missing_cable",
        }
    }

    /// The switches that have a cable too many between them.
    pub fn surplus(&self) -> Option<[Ranked<'a>; 2]> {
        match *self {
            Self::Moved { from, to, .. } | Self::Extra { from, to } => Some([from, to]),
            Self::Missing { .. } => None,
        }
    }

    /// The switches that lack a cable between them.
    pub fn gap(&self) -> Option<[Ranked<'a>; 2]> {
        match *self {
            Self::Moved { from, belongs: to, .. } | Self::Missing { from, to } => Some([from, to]),
            Self::Extra { .. } => None,
        }
    }

    /// The cause as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let cable = |from: Ranked<'_>, to: Ranked<'_>| {
            let which = if from.switch.cables_to(to.switch).count() == 1 { "the cable" } else { "one of the cables" };
            format!("{which} from {}", from.label_group(to, names))
        };
        match *self {
            Self::Moved { from, to, belongs } => {
                format!("{} should go to {}", cable(from, to), with_free_ports(belongs, names))
            }
            Self::Extra { from, to } if from.rank.zip(to.rank).is_some_and(|(a, b)| a.abs_diff(b) != 1) => {
                format!("there should be no cable from {}", from.label_group(to, names))
            }
            Self::Extra { from, to } => format!("{} does not belong", cable(from, to)),
            Self::Missing { from, to } => {
                let [from, to] = [from, to].map(|end| with_free_ports(end, names));
                format!("a cable is missing or down between {from} and {to}")
            }
        }
    }
}

/// Where few ports have no cable, they show where to look.
fn with_free_ports(end: Ranked<'_>, names: &NameMap) -> String {
    let free = end.switch.ports().filter(|port| port.number() != 0 && port.peer().is_none());
    match free.clone().count() {
        1..=4 => format!("{} [free: {}]", end.label(names), port_list(free)),
        _ => end.label(names),
    }
}

/// Two switches that have a cable too many, or too few.
#[derive(Clone, Copy)]
struct Oddity {
    /// The one nearer the leaves first.
    ends: [usize; 2],
    is_surplus: bool,
}

/// Infers causes, and points each finding that one explains at it.
pub(super) fn explain<'a>(
    ranks: &Ranks<'_, 'a>,
    findings: &mut [TreeFinding<'a>],
) -> Result<Vec<Cause<'a>>, OutOfMemory> {
    let (mut oddities, mut by_ends) = (Vec::new(), Map::default());
    let mut overlaps = grow::filled(ranks.graph.switches.len(), 0)?;
    // Counts of groups go first, since only they can tell a stray cable from a group that lacks some.
    for of_groups in [false, true] {
        for finding in findings.iter_mut().filter(|finding| finding.fault.far().is_some() == of_groups) {
            let Some(switch) = finding.at.and_then(|at| ranks.graph.position(at.switch)) else { continue };
            let far = finding.fault.far().and_then(|far| ranks.graph.position(far.switch));
            let key = |far: usize| (switch.min(far), switch.max(far));
            let (odd_ends, is_surplus) = match finding.fault {
                TreeFault::CableRank { .. } => {
                    // Never advise pulling a cable that a switch may hang by.
                    let stands_alone = |end| ranks.of(end) == Some(0) || ranks.groups(end, Way::Up).next().is_some();
                    (Vec::from_iter(far.filter(|&far| stands_alone(switch) && stands_alone(far))), true)
                }
                TreeFault::GroupSize { count, usual, .. } => {
                    let is_near = |&far: &usize| count.abs_diff(usual) == 1 || by_ends.contains_key(&key(far));
                    (Vec::from_iter(far.filter(is_near)), count > usual)
                }
                TreeFault::UpGroups { count, usual } => {
                    (odd_neighbours(ranks, switch, Way::Up, usual, &mut overlaps), count > usual)
                }
                TreeFault::DownGroups { count, usual } => {
                    (odd_neighbours(ranks, switch, Way::Down, usual, &mut overlaps), count > usual)
                }
                _ => continue,
            };
            for far in odd_ends {
                let position = *grow::entry(&mut by_ends, key(far), oddities.len())?;
                if position == oddities.len() {
                    let ends = if ranks.of(switch) < ranks.of(far) { [far, switch] } else { [switch, far] };
                    oddities.try_push(Oddity { ends, is_surplus })?;
                }
                finding.cause.get_or_insert(position);
            }
        }
    }

    let (causes, cause_of) = pair_up(ranks, &oddities)?;
    findings.iter_mut().flat_map(|finding| &mut finding.cause).for_each(|cause| *cause = cause_of[*cause]);
    Ok(causes)
}

/// The neighbours that `switch` has and its twin lacks, or the reverse.
///
/// A twin has the usual number of groups, and either all of this switch's neighbours or only those.
/// `overlaps` is all zero before and after.
fn odd_neighbours(ranks: &Ranks<'_, '_>, switch: usize, way: Way, usual: u8, overlaps: &mut [u8]) -> Vec<usize> {
    let neighbours = |switch| ranks.groups(switch, way).map(|group| group.far);
    let count = neighbours(switch).count() as u8;
    // A switch that is further off was built differently, and not miscabled.
    if count.abs_diff(usual) > (usual / 4).max(2) {
        return Vec::new();
    }
    let peers = neighbours(switch).flat_map(|far| ranks.groups(far, way.back())).map(|group| group.far);
    let twin = peers.clone().find(|&peer| {
        overlaps[peer] += 1;
        overlaps[peer] == count.min(usual) && neighbours(peer).count() == usize::from(usual)
    });
    peers.for_each(|peer| overlaps[peer] = 0);
    let Some(twin) = twin else { return Vec::new() };
    let (more, fewer) = if count > usual { (switch, twin) } else { (twin, switch) };
    neighbours(more).filter(|&far| ranks.graph.group_to(fewer, far).is_none()).collect()
}

/// The causes, and each oddity's. Where a switch has just one surplus and one gap, a cable was moved.
fn pair_up<'a>(ranks: &Ranks<'_, 'a>, oddities: &[Oddity]) -> Result<(Vec<Cause<'a>>, Vec<usize>), OutOfMemory> {
    let mut at_switch = grow::filled(ranks.graph.switches.len(), Vec::new())?;
    for (position, oddity) in oddities.iter().enumerate() {
        oddity.ends.iter().try_for_each(|&end| at_switch[end].try_push(position))?;
    }
    let mut causes = Vec::new();
    let mut cause_of = grow::filled(oddities.len(), None)?;
    for (switch, here) in at_switch.iter().enumerate() {
        let &[first, second] = here.as_slice() else { continue };
        let (surplus, gap) = if oddities[first].is_surplus { (first, second) } else { (second, first) };
        if oddities[surplus].is_surplus && !oddities[gap].is_surplus && cause_of[surplus].or(cause_of[gap]).is_none() {
            let [to, belongs] = [surplus, gap].map(|oddity| {
                let [a, b] = oddities[oddity].ends;
                ranks.ranked(if a == switch { b } else { a })
            });
            (cause_of[surplus], cause_of[gap]) = (Some(causes.len()), Some(causes.len()));
            causes.try_push(Cause::Moved { from: ranks.ranked(switch), to, belongs })?;
        }
    }
    // A cable that is there by mistake matters more than one that is down.
    for surplus_first in [true, false] {
        for (oddity, cause) in oddities.iter().zip(&mut cause_of) {
            if cause.is_none() && oddity.is_surplus == surplus_first {
                let [from, to] = oddity.ends.map(|end| ranks.ranked(end));
                *cause = Some(causes.len());
                causes.try_push(if oddity.is_surplus {
                    Cause::Extra { from, to }
                } else {
                    Cause::Missing { from, to }
                })?;
            }
        }
    }
    Ok((causes, grow::collect(cause_of.into_iter().flatten())?))
}
