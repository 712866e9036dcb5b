//! Servers, held against those that are named like them.

use super::problems::Unseen;
use super::{Scope, Socket, adapters, rails};
use crate::check::graph::Graph;
use crate::check::likeness::{distinct, gather, most_common, pattern, tally};
use crate::check::ranks::Ranking;
use crate::check::{Finding, Location, Severity};
use crate::fabric::{Node, Port};
use crate::grow::Map;

/// How many layouts on one leaf are compared. Only a director can have more.
const MOST_NEIGHBOURS: usize = 255;

/// A place in a server for a cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Slot<'a> {
    /// The adapter's name, such as `mlx5_0`, which is untrusted text. It may be empty.
    pub adapter: &'a str,
    /// The adapter's port.
    pub port: u8,
}

impl<'a> Slot<'a> {
    /// The slot that an adapter's port is.
    pub fn of(port: Port<'a>) -> Self {
        Self { adapter: port.node().adapter_name().unwrap_or_default(), port: port.number() }
    }
}

/// A way in which hosts are cabled wrongly or oddly.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum ServerFault<'a> {
    /// The `servers` lack what most like them have in these `slots`. The `sockets` are where those belong, if known.
    MissingAdapter { servers: Vec<&'a str>, slots: Vec<Slot<'a>>, sockets: Vec<Socket<'a>> },
    /// The `servers` lack this `slot`, and no server on their leaves has it. The leaf for it would hang on these
    /// `sockets`, if they are known.
    AbsentLeaf { servers: Vec<&'a str>, slot: Slot<'a>, sockets: Vec<Socket<'a>> },
    /// Each of these adapter ports of one `server` is on another leaf than the one that it belongs on.
    WrongRail { server: &'a str, moves: Vec<(Port<'a>, Socket<'a>)> },
    /// These switch `ports` lead to hosts, though their switches are above the leaves.
    HostsAboveLeaves { ports: Vec<Port<'a>> },
    /// These `adapters` don't name their servers, which so can't be checked.
    Unnamed { adapters: Vec<Node<'a>> },
}

pub(super) type Findings<'a> = Vec<Finding<'a, ServerFault<'a>>>;

pub(super) struct Server<'a> {
    pub name: &'a str,
    /// The switch port for each of its layout's plugs.
    pub ports: Vec<Port<'a>>,
}

/// Servers that are named alike but for digits, and have the same slots cabled to the same leaves.
pub(super) struct Layout<'a> {
    /// The number of their kind of name.
    pub class: usize,
    /// Each cabled slot, in order, with its leaf.
    pub plugs: Vec<(Slot<'a>, usize)>,
    /// Their leaves, in order.
    pub leaves: Vec<usize>,
    pub servers: Vec<Server<'a>>,
}

impl<'a> Layout<'a> {
    pub fn leaf_of(&self, slot: Slot<'a>) -> Option<usize> {
        self.plugs.binary_search_by_key(&slot, |plug| plug.0).ok().map(|at| self.plugs[at].1)
    }
}

/// All the named servers of a fabric.
pub(super) struct Cluster<'g, 'a> {
    pub graph: &'g Graph<'a>,
    pub layouts: Vec<Layout<'a>>,
    /// The layouts of a class on a leaf.
    on_leaf: Map<(usize, usize), Vec<usize>>,
}

impl<'g, 'a> Cluster<'g, 'a> {
    fn new(graph: &'g Graph<'a>, servers: impl Iterator<Item = (&'a str, Vec<Node<'a>>)>) -> Self {
        let mut classes = Map::default();
        let keyed = servers.map(|(name, adapters)| {
            let cables = adapters
                .iter()
                .flat_map(|adapter| adapter.cables())
                .filter_map(|(near, far)| Some(((Slot::of(near), graph.position(far.node())?), far)));
            let mut cables: Vec<_> = cables.collect();
            cables.sort_unstable();
            // Adapters of one name can't be told apart.
            let is_ambiguous = cables.windows(2).any(|pair| pair[0].0.0 == pair[1].0.0);
            let (plugs, ports): (Vec<_>, Vec<_>) = cables.into_iter().filter(|_| !is_ambiguous).unzip();
            let next = classes.len();
            ((*classes.entry(pattern(name.as_bytes())).or_insert(next), plugs), Server { name, ports })
        });
        let mut layouts = Vec::new();
        for ((class, plugs), mut servers) in gather(keyed.filter(|(_, server)| !server.ports.is_empty())) {
            servers.sort_by_key(|server| server.name);
            let leaves = distinct(plugs.iter().map(|plug| plug.1));
            layouts.push(Layout { class, plugs, leaves, servers });
        }
        layouts.sort_by_key(|layout| layout.servers[0].name);
        let on_leaf =
            layouts.iter().enumerate().flat_map(|(at, it)| it.leaves.iter().map(move |&leaf| ((it.class, leaf), at)));
        Self { graph, on_leaf: gather(on_leaf).into_iter().collect(), layouts }
    }

    /// The layouts of the same class that share most of the leaves of `layout`, which is itself one of them.
    pub fn mates(&self, layout: &Layout<'a>) -> Vec<&Layout<'a>> {
        let neighbours =
            layout.leaves.iter().flat_map(|&leaf| self.on_leaf[&(layout.class, leaf)].iter().take(MOST_NEIGHBOURS));
        let mates = tally(neighbours).into_iter().filter(|&(_, shared)| shared * 2 > layout.leaves.len());
        mates.map(|(&mate, _)| &self.layouts[mate]).collect()
    }

    /// Where on `leaf` a cable of `server` belongs. It names the port only if that passes `is_open`.
    pub fn socket(&self, server: &Server<'a>, leaf: usize, is_open: impl Fn(Option<Port<'a>>) -> bool) -> Socket<'a> {
        let socket = Socket::on(self.graph, leaf);
        if socket.is_any_chip {
            // An adapter's planes have one port number on all the chips of a multi-plane leaf.
            let usual = most_common(server.ports.iter().map(|port| port.number())).filter(|&(_, count)| count > 1);
            let Some((number, _)) = usual else { return socket };
            let open: Vec<_> = self.graph.chips(leaf).iter().filter(|chip| is_open(chip.port(number))).collect();
            return if let [&chip] = open[..] { Socket::at(chip, Some(number)) } else { socket };
        }
        let (here, elsewhere): (Vec<Port<'_>>, Vec<_>) =
            server.ports.iter().partition(|port| port.node() == socket.switch);
        let is_open =
            |&number: &u8| (1..=socket.switch.port_count()).contains(&number) && is_open(socket.switch.port(number));
        let numbers = here.iter().map(|port| port.number());
        let port = if here.len() > elsewhere.len() {
            // A server on one leaf takes a run of ports.
            let (first, last) = (numbers.clone().min().unwrap_or(0), numbers.max().unwrap_or(0));
            let is_unbroken = usize::from(last - first) < here.len();
            let run = if is_unbroken { first.saturating_sub(1)..=last.saturating_add(1) } else { first..=last };
            let mut open: Vec<_> =
                run.filter(|number| here.iter().all(|it| it.number() != *number)).filter(is_open).collect();
            // Of the two ports beside the run, one that leaves a hole between cables is the likelier.
            let is_cabled = |number: u8| socket.switch.port(number).and_then(Port::peer).is_some();
            if open.len() > 1 {
                open.retain(|&number| is_cabled(number - 1) && is_cabled(number.saturating_add(1)));
            }
            open.first().copied().filter(|_| open.len() == 1)
        } else {
            // A server on rails has one port number on all of them.
            let usual = most_common(elsewhere.iter().map(|port| port.number()));
            usual.filter(|&(_, count)| count * 2 > elsewhere.len()).map(|(number, _)| number).filter(is_open)
        };
        Socket { port, ..socket }
    }
}

pub(super) fn check<'a>(ranking: &Ranking<'_, 'a>, unseen: &Unseen, scope: &mut Scope) -> Findings<'a> {
    let graph = ranking.boxes.graph;
    let groups = graph.fabric.servers();
    let named = groups.iter().filter_map(|server| Some((server.name()?, server.nodes())));
    scope.servers = named.clone().count();

    let mut findings = Vec::new();
    // Servers with one cable each can't differ.
    if named.clone().any(|(_, adapters)| adapters.len() > 1 || adapters[0].cables().nth(1).is_some()) {
        let cluster = Cluster::new(graph, named.map(|(name, adapters)| (name, adapters.to_vec())));
        findings.extend(adapters::check(&cluster, unseen));
        findings.extend(rails::check(&cluster));
    }
    findings.extend(hosts_above_leaves(ranking));

    let adapters: Vec<_> = groups.iter().filter(|it| it.name().is_none()).flat_map(|it| it.nodes()).copied().collect();
    if !adapters.is_empty() {
        findings.push(Finding::new(Severity::Note, ServerFault::Unnamed { adapters: adapters.clone() }, adapters));
    }
    findings
}

fn hosts_above_leaves<'a>(ranking: &Ranking<'_, 'a>) -> Option<Finding<'a, ServerFault<'a>>> {
    let (layers, graph) = (&ranking.boxes, ranking.boxes.graph);
    let (host_rank, _) = layers.host_rank(|switch| graph.hosts(switch));
    let above = layers.iter().filter(|&(_, rank)| ranking.is_tree && rank < host_rank);
    let cables = above.flat_map(|(switch, _)| graph.cables_of(switch)).filter(|(_, far)| far.node().is_host());
    let ports: Vec<_> = cables.map(|(near, _)| near).collect();
    let ends: Vec<_> = ports.iter().flat_map(|&port| Location::ends(port)).collect();
    (!ports.is_empty()).then(|| Finding::new(Severity::Note, ServerFault::HostsAboveLeaves { ports }, ends))
}
