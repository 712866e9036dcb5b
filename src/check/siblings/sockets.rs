//! Which ports a missing cable belongs in, going by the ports that its neighbours use.

use super::families::Family;
use super::fault::{Socket, Vacancy};
use crate::check::graph::{self, Group};
use crate::check::likeness::{distinct, tally};
use crate::check::ranks::{Layers, Way};
use crate::fabric::{Node, Port};

/// How many siblings are asked. More would only take longer to agree.
const WITNESSES: usize = 32;

/// A chip's place among those of its box, and a port number.
type Seat = (usize, u8);

/// The ports that most of a family use for uplinks.
pub(super) struct Habits {
    /// Those that go to one particular switch.
    by_upper: Vec<(usize, Seat)>,
    any: Vec<Seat>,
}

pub(super) struct Sockets<'f, 'g, 'a> {
    pub layers: &'f Layers<'g, 'a>,
    /// Whether a port holds a cable that is itself out of place.
    pub is_stray: &'f dyn Fn(Port<'a>) -> bool,
}

impl<'a> Sockets<'_, '_, 'a> {
    pub fn habits(&self, family: &Family) -> Habits {
        let mut witnesses = family.members.clone();
        witnesses.retain(|&member| self.layers.cables(member, Way::Up) == family.uplinks);
        witnesses.truncate(WITNESSES);
        let uplinks = witnesses.iter().flat_map(|&member| self.uplinks(member));
        let uplinks: Vec<_> = uplinks.map(|(seat, upper, _)| (upper, seat)).collect();
        Habits {
            any: most_of(witnesses.len(), uplinks.iter().map(|&(_, seat)| seat)),
            by_upper: most_of(witnesses.len(), uplinks),
        }
    }

    /// The ports that the family uses for uplinks, and that on `switch` hold nothing or a stray cable.
    pub fn open_uplinks(&self, switch: usize, habits: &Habits) -> Vec<Socket<'a>> {
        habits.any.iter().filter_map(|&seat| self.open(switch, seat)).collect()
    }

    /// The open ports of `switch` that lie between those that the family uses for uplinks.
    pub fn holes_among_uplinks(&self, switch: usize, habits: &Habits) -> Vec<Socket<'a>> {
        self.between(switch, &habits.any)
    }

    /// The open ports between `seats`, which are in order.
    fn between(&self, switch: usize, seats: &[Seat]) -> Vec<Socket<'a>> {
        let pairs = seats.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        let holes = pairs.flat_map(|pair| (pair[0].1 + 1..pair[1].1).map(|number| (pair[0].0, number)));
        holes.filter_map(|seat| self.open(switch, seat)).collect()
    }

    /// One vacancy for each cable that `switch` is `short` of.
    pub fn vacancies(&self, switch: usize, short: &[Group], habits: &Habits) -> Vec<Vacancy<'a>> {
        let mut vacancies = Vec::new();
        for &Group { far, size } in short {
            let usual = habits.by_upper.iter().filter(|&&(upper, _)| upper == far);
            let mut lowers: Vec<_> = usual.filter_map(|&(_, seat)| self.open(switch, seat)).collect();
            if lowers.len() != size as usize && short.len() == 1 {
                lowers = self.open_uplinks(switch, habits);
            }
            // Where siblings don't agree, a hole in its own run of cables to that switch still shows.
            if lowers.len() != size as usize {
                let own = self.uplinks(switch).filter(|&(_, upper, _)| upper == far).map(|(seat, ..)| seat);
                lowers = self.between(switch, &own.collect::<Vec<_>>());
            }
            let lowers = exactly(size, lowers).unwrap_or(vec![Socket::on(self.layers.graph, switch); size as usize]);
            let uppers = self.upper_ends(switch, far, &lowers);
            vacancies
                .extend(lowers.into_iter().zip(uppers).map(|(lower, upper)| Vacancy { lower, upper: Some(upper) }));
        }
        vacancies.sort_by_key(|cable| (cable.lower.switch.chip(), cable.lower.port));
        vacancies
    }

    /// The uplinks of `switch`: where each is, the switch that it goes to, and the port there.
    fn uplinks(&self, switch: usize) -> impl Iterator<Item = (Seat, usize, Port<'a>)> + Clone {
        let Layers { graph, .. } = *self.layers;
        let above = self.layers.of(switch).and_then(|rank| rank.checked_sub(1));
        graph.chips(switch).iter().enumerate().flat_map(move |(place, &chip)| {
            graph::cables(chip).filter_map(move |(near, far)| {
                let upper = graph.position(far.node()).filter(|&upper| self.layers.of(upper) == above)?;
                Some(((place, near.number()), upper, far))
            })
        })
    }

    fn open(&self, switch: usize, (place, number): Seat) -> Option<Socket<'a>> {
        self.open_on(*self.layers.graph.chips(switch).get(place)?, number)
    }

    fn open_on(&self, chip: Node<'a>, number: u8) -> Option<Socket<'a>> {
        let is_taken = |port: Port<'a>| port.peer().is_some_and(|far| far.node() != chip) && !(self.is_stray)(port);
        let exists = chip.known_port_count().is_none_or(|count| number <= count);
        (exists && !chip.port(number).is_some_and(is_taken)).then(|| Socket::at(chip, Some(number)))
    }

    /// For the cables from `lowers` on `switch`, the ends on `upper`.
    fn upper_ends(&self, switch: usize, upper: usize, lowers: &[Socket<'a>]) -> Vec<Socket<'a>> {
        let graph = self.layers.graph;
        // The other switches above it mostly use one set of ports for it.
        // A cable that sits in one of `lowers` is out of place, and shows nothing.
        let is_in_place = |far: Port<'a>| lowers.iter().all(|lower| lower.known_port() != far.peer());
        let others =
            self.uplinks(switch).filter(|&(_, it, far)| (it != upper || graph.is_box(upper)) && is_in_place(far));
        let chips = distinct(others.clone().map(|(_, _, far)| far.node()));
        let usual = most_of(chips.len(), others.map(|(_, _, far)| far.number()));
        let on_chip = |chip: Node<'a>, count: usize| {
            let open = |numbers: &mut dyn Iterator<Item = u8>| {
                exactly(count as u32, numbers.filter_map(|number| self.open_on(chip, number)).collect())
            };
            let sockets = open(&mut usual.iter().copied()).or_else(|| open(&mut (1..=chip.port_count())));
            sockets.unwrap_or(vec![Socket::at(chip, None); count])
        };
        if !graph.is_box(upper) {
            return on_chip(graph.switches[upper], lowers.len());
        }
        let in_box = |&lower| {
            self.twins_chip(switch, upper, lower, &chips).map_or(Socket::on(graph, upper), |it| on_chip(it, 1)[0])
        };
        lowers.iter().map(in_box).collect()
    }

    /// The chip of the box `upper` that the port like `lower` leads to, on a switch that has its `own` chips too.
    fn twins_chip(&self, switch: usize, upper: usize, lower: Socket<'a>, own: &[Node<'a>]) -> Option<Node<'a>> {
        let graph = self.layers.graph;
        let seat = (graph.chips(switch).iter().position(|&chip| chip == lower.switch)?, lower.port?);
        let neighbours = graph::cables(*own.first()?).filter_map(|(_, far)| graph.position(far.node()));
        neighbours.filter(|&twin| twin != switch && self.layers.of(twin) == self.layers.of(switch)).find_map(|twin| {
            let (_, _, far) = self.uplinks(twin).find(|&(at, other, _)| (at, other) == (seat, upper))?;
            let chips = self.upper_chips(twin);
            own.iter().all(|chip| chips.binary_search(chip).is_ok()).then(|| far.node())
        })
    }

    /// The chips that the uplinks of `switch` go to, in order.
    pub fn upper_chips(&self, switch: usize) -> Vec<Node<'a>> {
        distinct(self.uplinks(switch).map(|(_, _, far)| far.node()))
    }
}

/// The values that more than half of the `voters` give, in order.
fn most_of<T: Ord>(voters: usize, votes: impl IntoIterator<Item = T>) -> Vec<T> {
    tally(votes).into_iter().filter(|&(_, count)| count * 2 > voters).map(|(value, _)| value).collect()
}

/// The sockets, if they are just as many as are wanted. More or fewer would leave it a guess.
pub(super) fn exactly(count: u32, sockets: Vec<Socket<'_>>) -> Option<Vec<Socket<'_>>> {
    (sockets.len() == count as usize).then_some(sockets)
}
