//! The ways in which a switch's cables differ from those of its siblings.

use crate::check::graph::Graph;
use crate::check::{Device, Finding, Location, Severity};
use crate::fabric::{Node, Port};

/// Where one end of a cable belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Socket<'a> {
    /// The switch chip.
    pub switch: Node<'a>,
    /// The port, if the switch's siblings agree on one.
    pub port: Option<u8>,
    /// Whether only the box is known, and [`switch`](Self::switch) is just one of its chips.
    pub is_any_chip: bool,
}

impl<'a> Socket<'a> {
    pub(in crate::check) fn on(graph: &Graph<'a>, switch: usize) -> Self {
        Self { switch: graph.switches[switch], port: None, is_any_chip: graph.is_box(switch) }
    }

    pub(in crate::check) fn at(switch: Node<'a>, port: Option<u8>) -> Self {
        Self { switch, port, is_any_chip: false }
    }

    /// The port, if its number is known and the fabric has a record of it.
    pub fn known_port(self) -> Option<Port<'a>> {
        self.switch.port(self.port?)
    }
}

impl<'a> From<Socket<'a>> for Location<'a> {
    fn from(socket: Socket<'a>) -> Self {
        let box_name = socket.switch.switch_name().filter(|_| socket.is_any_chip);
        Self { device: box_name.map_or(Device::Node(socket.switch), Device::Planned), port: socket.port }
    }
}

/// One cable that should be there and is not.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Vacancy<'a> {
    /// The end that is nearer the hosts.
    pub lower: Socket<'a>,
    /// The other end, unless nothing shows which switch that is.
    pub upper: Option<Socket<'a>>,
}

impl<'a> Vacancy<'a> {
    /// The ends that are known.
    pub fn ends(self) -> impl Iterator<Item = Socket<'a>> + Clone {
        [Some(self.lower), self.upper].into_iter().flatten()
    }
}

/// How the uplinks of some switches are unusual, though they may be the design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Oddity {
    /// They are more or fewer than usual.
    Count,
    /// They are as many as usual, but go to other switches or in other numbers.
    Spread,
    /// The switches hang below the rank of the leaves.
    Cascaded,
    /// The hosts of each switch depend on one cable.
    SingleCable,
}

/// A way in which cables between switches are wrong. A cable that is there is given as the port at one end.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum CableFault<'a> {
    /// A switch lacks these `cables`, of the `usual` number of uplinks.
    Missing { cables: Vec<Vacancy<'a>>, usual: u32 },
    /// All these `cables` would go to one switch or line board, which is not there.
    AbsentSwitch { cables: Vec<Vacancy<'a>> },
    /// Of the parallel cables `among`, as many as there are `targets` have their far ends in the wrong place.
    Moved { among: Vec<Port<'a>>, targets: Vec<Socket<'a>> },
    /// The parallel cables `among` are one more than siblings have. Nothing shows where that one belongs.
    Extra { among: Vec<Port<'a>> },
    /// These `cables` don't join one rank to the next. Nothing shows where they belong.
    Crossing { cables: Vec<Port<'a>>, skip_a_rank: bool },
    /// No path joins these `switches` to the rest of the fabric.
    Detached { switches: Vec<Socket<'a>> },
    /// The `switches` each have `count` uplinks, and others have the `usual` number.
    Unusual { switches: Vec<Socket<'a>>, oddity: Oddity, count: u32, usual: u32 },
}

impl<'a> CableFault<'a> {
    /// The cables that should be there.
    pub fn vacancies(&self) -> &[Vacancy<'a>] {
        match self {
            Self::Missing { cables, .. } | Self::AbsentSwitch { cables } => cables,
            _ => &[],
        }
    }

    /// The finding, with both ends of every cable that the fault names.
    pub(in crate::check) fn found(self, severity: Severity) -> Finding<'a, Self> {
        let (cables, sockets): (&[_], &[_]) = match &self {
            Self::Moved { among, targets } => (among, targets),
            Self::Extra { among: cables } | Self::Crossing { cables, .. } => (cables, &[]),
            Self::Detached { switches } => (&[], switches),
            _ => (&[], &[]),
        };
        let sockets = sockets.iter().copied().chain(self.vacancies().iter().flat_map(|vacancy| vacancy.ends()));
        let ports = cables.iter().flat_map(|&port| Location::ends(port)).chain(sockets.map(Into::into)).collect();
        Finding { severity, fault: self, ports }
    }
}

impl<'a> Finding<'a, CableFault<'a>> {
    /// Drops the missing cables that fail `keep`, and gives whether the finding still has anything to say.
    pub(in crate::check) fn retain_vacancies(&mut self, keep: impl FnMut(&Vacancy<'a>) -> bool) -> bool {
        let (CableFault::Missing { cables, .. } | CableFault::AbsentSwitch { cables }) = &mut self.fault else {
            return true;
        };
        cables.retain(keep);
        self.ports = cables.iter().flat_map(|cable| cable.ends()).map(Into::into).collect();
        !cables.is_empty()
    }
}
