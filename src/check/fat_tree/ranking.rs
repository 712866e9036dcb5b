//! Chooses ranks that survive a mistake, so that the findings are at the mistake.
//!
//! Ranks are distances from the leaves, or from the given roots. One cable that skips a rank, or one
//! leaf that isn't recognised, would still move a switch and make all its neighbours look wrong. So
//! small amendments are tried at the most blamed switches, and kept if they explain several findings.

use std::cmp::Reverse;

use super::ranks::{Ranks, Way};
use super::rules::Findings;
use crate::check::graph::Graph;
use crate::grow::{self, OutOfMemory, TryPush};

const MOST_AMENDMENTS: usize = 8;
const SUSPECTS_TRIED: usize = 8;

/// A smaller gain could be had by bending the ranks around one missing cable.
const LEAST_GAIN: usize = 2;

struct Guess {
    /// The leaves, or the given roots.
    seeds: Vec<usize>,
    /// Steps between switches that don't count toward distances.
    barred: Vec<(usize, usize)>,
}

pub(super) struct Ranking<'g, 'a> {
    pub ranks: Ranks<'g, 'a>,
    pub findings: Findings<'a>,
    guess: Guess,
}

struct Judge<'g, 'a> {
    graph: &'g Graph<'a>,
    hosts: Vec<u8>,
    has_roots: bool,
}

pub(super) fn rank<'g, 'a>(graph: &'g Graph<'a>, roots: Option<&[usize]>) -> Result<Ranking<'g, 'a>, OutOfMemory> {
    let hosts = grow::collect(graph.attached.iter().map(|attached| attached.hosts))?;
    let seeds = roots.map_or_else(|| leaves(graph, &hosts), |roots| grow::collect(roots.iter().copied()))?;
    let judge = Judge { graph, hosts, has_roots: roots.is_some() };
    let mut best = judge.apply(Guess { seeds, barred: Vec::new() })?;
    for _ in 0..MOST_AMENDMENTS {
        match judge.amend(&best)? {
            Some(better) => best = better,
            None => break,
        }
    }
    Ok(best)
}

/// The switches with at least half as many hosts as the median host's, and those cabled like one of them.
fn leaves(graph: &Graph<'_>, hosts: &[u8]) -> Result<Vec<usize>, OutOfMemory> {
    let mut sorted = grow::collect(hosts.iter().map(|&count| usize::from(count)))?;
    sorted.sort_unstable();
    let (total, mut so_far) = (sorted.iter().sum::<usize>(), 0);
    let median = sorted.into_iter().find(|count| {
        so_far += count;
        so_far * 2 > total
    });
    let is_full = |switch: usize| usize::from(hosts[switch]) * 2 >= median.unwrap_or(0);
    let is_like_a_leaf = |switch: usize| {
        let neighbours = graph.neighbours(switch);
        let mut peers = neighbours.clone().take(1).flat_map(|first| graph.neighbours(first));
        peers.any(|peer| is_full(peer) && neighbours.clone().all(|far| graph.group_to(peer, far).is_some()))
    };
    grow::collect(graph.all().filter(|&switch| is_full(switch) || is_like_a_leaf(switch)))
}

impl<'g, 'a> Judge<'g, 'a> {
    fn apply(&self, guess: Guess) -> Result<Ranking<'g, 'a>, OutOfMemory> {
        let distances = self.graph.distances(&guess.seeds, &guess.barred)?;
        let ranks = if self.has_roots { Ranks::from_roots } else { Ranks::from_leaves }(self.graph, distances);
        let mut findings = Vec::new();
        ranks.check_count(ranks.count(), &mut findings)?;
        ranks.check_hosts(&self.hosts, ranks.usual_host_rank(&self.hosts)?.unwrap_or(0), &mut findings)?;
        ranks.check_cables(&mut findings)?;
        if !self.has_roots {
            ranks.check_groups(&mut findings)?;
        }
        Ok(Ranking { ranks, findings, guess })
    }

    /// The best ranking that is one amendment away, if it is clearly better.
    fn amend(&self, current: &Ranking<'g, 'a>) -> Result<Option<Ranking<'g, 'a>>, OutOfMemory> {
        let mut best: Option<Ranking> = None;
        if current.findings.len() < LEAST_GAIN || !current.ranks.is_layered() {
            return Ok(best);
        }
        for suspect in self.suspects(&current.findings)? {
            for guess in self.amendments(current, suspect)? {
                let trial = self.apply(guess)?;
                let to_beat = best.as_ref().map_or(current.findings.len() - LEAST_GAIN + 1, |best| best.findings.len());
                let keeps_all = trial.ranks.iter().count() == current.ranks.iter().count();
                if trial.findings.len() < to_beat && keeps_all {
                    best = Some(trial);
                }
            }
        }
        Ok(best)
    }

    /// The switches with the most findings at or next to them.
    fn suspects(&self, findings: &Findings<'a>) -> Result<Vec<usize>, OutOfMemory> {
        let mut blame = grow::filled(self.graph.switches.len(), 0_usize)?;
        for finding in findings {
            let Some(switch) = finding.at.and_then(|at| self.graph.position(at.switch)) else { continue };
            blame[switch] += 1;
            match finding.fault.far().and_then(|far| self.graph.position(far.switch)) {
                Some(far) => blame[far] += 1,
                None => self.graph.neighbours(switch).for_each(|far| blame[far] += 1),
            }
        }
        let mut suspects = grow::collect(self.graph.all().filter(|&switch| blame[switch] > 0))?;
        suspects.sort_unstable_by_key(|&switch| (Reverse(blame[switch]), switch));
        suspects.truncate(SUSPECTS_TRIED);
        Ok(suspects)
    }

    fn amendments(&self, current: &Ranking<'_, '_>, suspect: usize) -> Result<Vec<Guess>, OutOfMemory> {
        let Guess { seeds, barred } = &current.guess;
        let others = seeds.iter().copied().filter(|&seed| seed != suspect);
        let is_seed = seeds.contains(&suspect);
        let mut guesses = Vec::new();
        // It is a leaf after all; or it only has a stray host.
        if !self.has_roots && (!is_seed || self.hosts[suspect] <= 1) {
            let seeds = grow::collect(others.clone().chain((!is_seed).then_some(suspect)))?;
            guesses.try_push(Guess { seeds, barred: barred.clone() })?;
        }
        // Its rank hangs on one group, which may be the wrong cable.
        let mut anchors = current.ranks.groups(suspect, if self.has_roots { Way::Up } else { Way::Down });
        if let (Some(anchor), None) = (anchors.next(), anchors.next()) {
            let barred = [barred.as_slice(), &[(anchor.far, suspect)]].concat();
            guesses.try_push(Guess { seeds: grow::collect(others)?, barred })?;
        }
        Ok(guesses)
    }
}
