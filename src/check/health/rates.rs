//! Links that are slower than both their ends allow, or than their like.

use super::Scope;
use super::culprits::by_culprit;
use super::states::switch_first;
use crate::check::likeness::{gather, pattern, switch_pattern, tally};
use crate::check::{Finding, Location, Severity};
use crate::fabric::{Fabric, Link, Node, Port, Rates, Speed};
use crate::grow::Map;

/// Among so many like links, a lone slow one stands out.
const FEWEST_ALIKE: usize = 4;

/// Links that run at one rate, which is too low. Several are all those of one switch, or a whole kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlowLinks<'a> {
    /// Each link, as the port at one end.
    pub links: Vec<Port<'a>>,
    /// The rate at which they run.
    pub rate: Rate,
    /// What they fall short of.
    pub standard: Standard,
}

/// A link's width, and its speed if that is known. An old link list gives none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Rate {
    /// The speed of each lane.
    pub speed: Option<Speed>,
    /// The number of lanes.
    pub width: u8,
}

impl Rate {
    fn of(port: Port<'_>) -> Option<Self> {
        Some(Self { speed: port.speed(), width: port.width()? })
    }

    fn is_below(self, other: Self) -> bool {
        let gigabits = |rate: Self| Some(Link { speed: rate.speed?, width: rate.width }.gigabits());
        gigabits(self).zip(gigabits(other)).map_or(self.width < other.width, |(this, other)| this < other)
    }
}

/// The rate that a link should have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Standard {
    /// The best that both its ends enable.
    Enabled(Rate),
    /// That of other links between the same kinds of device.
    Like(Rate),
    /// Any width but 1x, which is what a link falls back to when lanes fail.
    Wider,
}

/// What kind of device a node is.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Model {
    Id(u16),
    Name(Vec<u8>),
}

fn model(node: Node<'_>) -> Model {
    let name = || if node.is_switch() { switch_pattern(node) } else { pattern(node.description().bytes()) };
    node.device_id().filter(|&id| id != 0).map_or_else(|| Model::Name(name()), Model::Id)
}

/// The best rate that both ends have among their `rates`.
fn best<'a>(port: Port<'a>, rates: fn(Port<'a>) -> Option<Rates>) -> Option<Rate> {
    let Link { speed, width } = rates(port)?.common(rates(port.peer()?)?).best()?;
    Some(Rate { speed: Some(speed), width })
}

pub(super) fn check<'a>(fabric: &'a Fabric, scope: &mut Scope) -> Vec<Finding<'a, SlowLinks<'a>>> {
    let mut numbers = Map::default();
    let models = fabric.nodes().map(|node| {
        let next = numbers.len();
        *numbers.entry((u8::from(node.kind()), model(node))).or_insert(next)
    });
    let models: Vec<_> = models.collect();

    let rated = fabric.cables().filter_map(|(near, far)| {
        let [port, far] = switch_first(near, far);
        let enabled = best(port, Port::enabled_rates);
        // The ends disagree where one failed to say that it runs at FDR10.
        let rate = Rate::of(port).into_iter().chain(Rate::of(far)).min_by_key(|&rate| (enabled != Some(rate), rate))?;
        scope.links_with_rate += 1;
        scope.links_with_enabled_rates += usize::from(enabled.is_some());
        // Neither a link inside a chip nor a loop carries traffic between hosts.
        let counts = !far.node().is_aggregation_node() && far.node() != port.node();
        let [a, b] = [port, far].map(|end| models[end.node().id().index()]);
        counts.then_some(((a.min(b), a.max(b)), Rated { port, rate, enabled }))
    });

    let (mut singles, mut findings) = (Vec::new(), Vec::new());
    for (_, alike) in gather(rated) {
        let rates = tally(alike.iter().map(|link| link.rate));
        let slow = alike.iter().filter_map(|link| Some(((link.rate, judge(link, &rates, alike.len())?), link.port)));
        for ((rate, (severity, standard)), links) in gather(slow) {
            if severity.is_fault() && (links.len() < FEWEST_ALIKE || links.len() * 2 <= alike.len()) {
                singles.extend(links.into_iter().map(|port| ((rate, standard), port)));
            } else {
                findings.push((severity, SlowLinks { links, rate, standard }));
            }
        }
    }
    for ((rate, standard), links) in gather(singles) {
        findings.extend(
            by_culprit(&links).into_iter().map(|links| (Severity::Warning, SlowLinks { links, rate, standard })),
        );
    }
    findings.sort_by_key(|(_, slow)| (slow.rate, slow.links[0].node().description().bytes(), slow.links[0].number()));
    let finding = |(severity, slow): (_, SlowLinks<'a>)| {
        let ports: Vec<_> = slow.links.iter().flat_map(|&port| Location::ends(port)).collect();
        Finding::new(severity, slow, ports)
    };
    findings.into_iter().map(finding).collect()
}

struct Rated<'a> {
    port: Port<'a>,
    rate: Rate,
    enabled: Option<Rate>,
}

/// What `link` falls short of, given how many of the `total` links like it run at each rate.
fn judge(link: &Rated<'_>, rates: &[(Rate, usize)], total: usize) -> Option<(Severity, Standard)> {
    let is_faster = |other| link.rate.is_below(other);
    if let Some(enabled) = link.enabled.filter(|&enabled| is_faster(enabled)) {
        return Some((Severity::Warning, Standard::Enabled(enabled)));
    }
    let Some(&(usual, _)) = rates.iter().filter(|&&(rate, _)| is_faster(rate)).max_by_key(|&&(_, count)| count) else {
        // From HDR on, ports are split into single lanes on purpose.
        let has_lost_lanes = link.rate.width == 1 && link.rate.speed < Some(Speed::Hdr);
        return has_lost_lanes.then_some((Severity::Warning, Standard::Wider));
    };
    let as_slow: usize = rates.iter().filter(|&&(rate, _)| rate == link.rate).map(|&(_, count)| count).sum();
    let stands_out = link.rate.width == 1 || as_slow * 10 <= total || (as_slow == 1 && total >= FEWEST_ALIKE);
    let could_be_faster = best(link.port, Port::supported_rates).is_none_or(is_faster);
    Some((if stands_out && could_be_faster { Severity::Warning } else { Severity::Note }, Standard::Like(usual)))
}
