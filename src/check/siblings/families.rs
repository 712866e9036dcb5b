//! Siblings: switches of one rank that share most of the switches above them, and so should be cabled alike.

use std::cmp::Reverse;

use crate::check::graph::Group;
use crate::check::likeness::{gather, median, most_common, switch_pattern, tally};
use crate::check::ranks::{Layers, Way};
use crate::grow::Map;

/// How many families are tried at one upper switch. Only a box can have more below it.
const MOST_FAMILIES_TRIED: usize = 255;

pub(super) struct Family {
    pub members: Vec<usize>,
    /// The usual cables to each upper switch, in the order of those switches.
    pub norm: Vec<Group>,
    /// The usual number of uplinks.
    pub uplinks: u32,
    /// Whether members really have the norm. They don't where each spreads its uplinks in its own way.
    pub is_regular: bool,
    pub pattern: Vec<u8>,
    /// The median number of hosts and cables below a member.
    load: u32,
}

impl Family {
    /// Whether `switch` has the name and the load of a member, so that it should have their uplinks too.
    pub fn resembles(&self, layers: &Layers<'_, '_>, switch: usize) -> bool {
        load(layers, switch) * 2 > self.load && switch_pattern(layers.graph.switches[switch]) == self.pattern
    }

    /// The usual cables to `upper`.
    pub fn usual(&self, upper: usize) -> u32 {
        self.norm.binary_search_by_key(&upper, |group| group.far).map_or(0, |at| self.norm[at].size)
    }

    fn new(layers: &Layers<'_, '_>, members: Vec<usize>, usual_size: u32) -> Self {
        let ups = |member| layers.groups(member, Way::Up);
        let counts = tally(members.iter().flat_map(|&member| ups(member)).map(|group| (group.far, group.size)));
        let usual = |sizes: &[((usize, u32), usize)]| {
            let (&((far, size), count), cabled) = (
                sizes.iter().max_by_key(|&&((_, size), count)| (count, size == usual_size))?,
                sizes.iter().map(|(_, count)| count).sum::<usize>(),
            );
            // With as many cables there as not, they belong unless that switch mostly serves others.
            let belongs = || size == usual_size && cabled * 2 > layers.groups(far, Way::Down).count();
            let bare = members.len() - cabled;
            (count > bare || cabled > bare || (cabled == bare && belongs())).then_some(Group { far, size })
        };
        let mut norm: Vec<_> = counts.chunk_by(|a, b| a.0.0 == b.0.0).filter_map(usual).collect();

        let most_have = most_common(members.iter().map(|&member| layers.cables(member, Way::Up))).unwrap_or_default();
        let is_followed = |norm: &[Group]| {
            let exact = members.iter().filter(|&&member| ups(member).eq(norm.iter().copied())).count();
            let most_have_more = most_have.0 > cables(norm) && most_have.1 * 2 > members.len();
            !most_have_more && (exact >= 2 || exact * 4 >= members.len())
        };
        // In a small family a few faults outvote the plan, which is most likely an even spread.
        if !is_followed(&norm) {
            let size = most_have.0 / (norm.len() as u32).max(1);
            let even: Vec<_> = norm.iter().map(|&group| Group { size, ..group }).collect();
            norm = if is_followed(&even) { even } else { norm };
        }
        let is_regular = is_followed(&norm);

        let patterns = members.iter().map(|&member| switch_pattern(layers.graph.switches[member]));
        Self {
            uplinks: if is_regular { cables(&norm) } else { most_have.0 },
            pattern: most_common(patterns).unwrap_or_default().0,
            load: median(members.iter().map(|&member| load(layers, member))).unwrap_or(0),
            members,
            norm,
            is_regular,
        }
    }
}

pub(super) fn cables(groups: &[Group]) -> u32 {
    groups.iter().map(|group| group.size).sum()
}

fn load(layers: &Layers<'_, '_>, switch: usize) -> u32 {
    layers.graph.hosts(switch) + layers.cables(switch, Way::Down)
}

/// A family while it gathers its members.
struct Founder {
    uppers: Vec<usize>,
    members: Vec<usize>,
}

#[derive(Default)]
struct Founders {
    all: Vec<Founder>,
    by_upper: Map<usize, Vec<usize>>,
}

impl Founders {
    /// The founders that have any of `uppers`, each with how many. Those that share most come first.
    fn overlaps(&self, uppers: &[usize]) -> Vec<(usize, usize)> {
        let at_upper = uppers.iter().filter_map(|upper| self.by_upper.get(upper));
        let mut overlaps = tally(at_upper.flat_map(|founders| founders.iter().take(MOST_FAMILIES_TRIED).copied()));
        overlaps.sort_by_key(|&(_, shared)| Reverse(shared));
        overlaps
    }
}

/// Sorts the switches of one rank into families. A switch with nothing above it is in none.
pub(super) fn families(layers: &Layers<'_, '_>, row: &[usize]) -> Vec<Family> {
    let uppers = |switch| layers.groups(switch, Way::Up).map(|group| group.far).collect::<Vec<_>>();
    let mut twins = gather(row.iter().map(|&switch| (uppers(switch), switch)).filter(|(uppers, _)| !uppers.is_empty()));
    twins.sort_by_key(|(uppers, members)| Reverse((members.len(), uppers.len())));

    let mut founders = Founders::default();
    for (uppers, members) in twins {
        let is_sibling =
            |&(founder, shared): &(usize, usize)| shared * 2 > uppers.len().max(founders.all[founder].uppers.len());
        if let Some((founder, _)) = founders.overlaps(&uppers).into_iter().find(is_sibling) {
            founders.all[founder].members.extend(members);
        } else {
            uppers.iter().for_each(|&upper| founders.by_upper.entry(upper).or_default().push(founders.all.len()));
            founders.all.push(Founder { uppers, members });
        }
    }

    let sizes = row.iter().flat_map(|&switch| layers.groups(switch, Way::Up)).map(|group| group.size);
    let (usual_size, _) = most_common(sizes).unwrap_or_default();
    let family = |members: Vec<usize>| Family::new(layers, members, usual_size);
    let first: Vec<_> = founders.all.iter().map(|founder| family(founder.members.clone())).collect();

    // A switch that has lost half of its upper switches, or gained a second, shares too few. Its looks give it away.
    let homes = founders.all.iter().enumerate().flat_map(|(own, founder)| {
        let mut overlaps = founders.overlaps(&founder.uppers);
        overlaps.retain(|&(other, shared)| {
            let (here, there) = (founder, &founders.all[other]);
            let has_lost = shared == here.uppers.len() && there.members.len() >= here.members.len();
            let has_gained = (shared, here.uppers.len(), here.members.len()) == (1, 2, 1)
                && there.uppers.len() == 1
                && there.members.len() > 1;
            other != own && (has_lost || has_gained)
        });
        let first = &first;
        founder.members.iter().map(move |&member| {
            let home = overlaps.iter().map(|&(other, _)| other).find(|&other| first[other].resembles(layers, member));
            (home.unwrap_or(own), member)
        })
    });
    let homes = gather(homes);
    let mut first: Vec<_> = first.into_iter().map(Some).collect();
    let settle = |(home, members): (usize, Vec<usize>)| {
        first[home].take().filter(|unchanged| unchanged.members == members).unwrap_or_else(|| family(members))
    };
    homes.into_iter().map(settle).collect()
}
