//! Holds each switch's uplinks against those of its family, and tells faults from designs.

use super::families::{Family, cables};
use super::fault::Oddity;
use crate::check::Severity;
use crate::check::graph::Group;
use crate::check::likeness::gather;
use crate::check::ranks::{Layers, Way};

/// So many switches that differ in one way are a design.
const ALIKE_BY_DESIGN: usize = 3;

/// How one switch's uplinks differ from its family's.
pub(super) struct Difference {
    pub switch: usize,
    /// The cables that it lacks, to each upper switch.
    pub short: Vec<Group>,
    /// The cables that it has over.
    pub over: Vec<Group>,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    /// It lacks this many cables, though the family doesn't show to which switches.
    Fewer(u32),
    /// It lacks those that it is short of, and any that it has over are of this severity.
    Wrong(Severity),
    /// Those that it has over are those that it is short of.
    Moved(Severity),
    Unusual(Oddity),
}

/// The members that differ from the family.
pub(super) fn compare(layers: &Layers<'_, '_>, family: &Family) -> Vec<Difference> {
    let ups = |member| layers.groups(member, Way::Up);
    let has_usual_count = |member| layers.cables(member, Way::Up) == family.uplinks;
    let is_sound =
        |member| if family.is_regular { ups(member).eq(family.norm.iter().copied()) } else { has_usual_count(member) };
    let differing = family.members.iter().copied().filter(|&member| !is_sound(member));
    let full = family.members.iter().filter(|&&member| has_usual_count(member)).count();
    let respread = differing.clone().filter(|&member| has_usual_count(member)).count();
    let census = Census { layers, family, full, respread };

    let mut differences = Vec::new();
    for (groups, alike) in gather(differing.map(|member| (ups(member).collect::<Vec<_>>(), member))) {
        let has = |far| groups.binary_search_by_key(&far, |group| group.far).map_or(0, |at| groups[at].size);
        let beyond = |groups: &[Group], less: &dyn Fn(usize) -> u32| -> Vec<_> {
            let left = groups.iter().map(|&Group { far, size }| Group { far, size: size.saturating_sub(less(far)) });
            left.filter(|group| group.size > 0).collect()
        };
        let (short, over) = (beyond(&family.norm, &has), beyond(&groups, &|far| family.usual(far)));
        differences.extend(alike.iter().map(|&switch| Difference {
            switch,
            verdict: census.judge(switch, alike.len(), &groups, &short, &over),
            short: short.clone(),
            over: over.clone(),
        }));
    }
    differences
}

struct Census<'f, 'g, 'a> {
    layers: &'f Layers<'g, 'a>,
    family: &'f Family,
    /// The members with the usual number of uplinks.
    full: usize,
    /// Those of them that spread their uplinks differently.
    respread: usize,
}

impl Census<'_, '_, '_> {
    /// `alike` members have just these `groups`, which are `short` of the norm and `over` it.
    fn judge(&self, switch: usize, alike: usize, groups: &[Group], short: &[Group], over: &[Group]) -> Verdict {
        let Self { layers, family, .. } = *self;
        let (count, usual, members) = (cables(groups), family.uplinks, family.members.len());
        // A spread that reaches the same switches routes as well. One that loses a switch, or finds a new one, does not.
        let changes_neighbours = short.iter().any(|group| group.size == family.usual(group.far))
            || over.iter().any(|group| family.usual(group.far) == 0);

        if count == usual {
            let is_rare = alike < ALIKE_BY_DESIGN && self.respread <= (members / 4).max(2);
            return match (short, over) {
                _ if !is_rare => Verdict::Unusual(Oddity::Spread),
                ([_], [_]) if changes_neighbours => Verdict::Moved(Severity::Warning),
                ([_], [Group { size: 1, .. }]) => Verdict::Moved(Severity::Note),
                _ if changes_neighbours => Verdict::Wrong(Severity::Note),
                _ => Verdict::Unusual(Oddity::Spread),
            };
        }
        if count > usual {
            let is_stray = family.is_regular && count == usual + 1 && short.is_empty() && alike == 1;
            return if is_stray { Verdict::Wrong(Severity::Warning) } else { Verdict::Unusual(Oddity::Count) };
        }

        let is_in_proportion = groups.len() == family.norm.len()
            && groups.iter().all(|group| group.size * usual == family.usual(group.far) * count);
        // With one switch above, any shortfall is in proportion, and the loss of one cable is still the likeliest.
        let is_design = if count + 1 == usual {
            (alike >= ALIKE_BY_DESIGN && alike * 4 >= members) || (count == 1 && !family.resembles(layers, switch))
        } else {
            alike >= ALIKE_BY_DESIGN || count * 2 <= usual
        };
        // One switch sets no standard, unless the other is very nearly like it.
        let is_standard =
            self.full >= 2 || (members <= 4 && (count + 1 == usual || count * 4 >= usual * 3 || changes_neighbours));
        if (is_in_proportion && is_design) || !is_standard {
            Verdict::Unusual(Oddity::Count)
        } else if family.is_regular {
            Verdict::Wrong(Severity::Note)
        } else {
            Verdict::Fewer(usual - count)
        }
    }
}
