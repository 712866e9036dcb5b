//! Routes to the switches of a fabric that may have been saved elsewhere, or have changed since.
//!
//! A route is built only on one that has just been seen to work, so a dead switch costs no table but its own.

use crate::fabric::{Fabric, Node, NodeId};
use crate::grow::OutOfMemory;
use crate::mad::Route;
use crate::query::paths::{self, Exit, Path};

/// How many routes a switch gets before it counts as dead.
const MOST_ROUTES: usize = 3;

#[derive(Clone, Default)]
struct Whereabouts {
    /// The route that is being tried, or that works.
    route: Route,
    is_confirmed: bool,
    /// The port by which each route that was tried enters: 0 for the scan's own route, or for the local switch.
    entries: [Option<u8>; MOST_ROUTES],
}

pub(super) struct Locator<'a> {
    fabric: &'a Fabric,
    /// The local port, if it is in the fabric.
    home: Option<(Node<'a>, u8)>,
    /// By node.
    nodes: Vec<Whereabouts>,
}

impl<'a> Locator<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        Self { fabric, home: None, nodes: vec![Whereabouts::default(); fabric.nodes().len()] }
    }

    pub fn set_home(&mut self, node: Node<'a>, port: u8) {
        self.home = Some((node, port));
    }

    pub fn route(&self, switch: Node<'_>) -> Route {
        self.nodes[switch.id().index()].route
    }

    pub fn is_confirmed(&self, switch: Node<'_>) -> bool {
        self.nodes[switch.id().index()].is_confirmed
    }

    pub fn set_confirmed(&mut self, switch: Node<'_>, is_confirmed: bool) {
        self.nodes[switch.id().index()].is_confirmed = is_confirmed;
    }

    /// For each node, the best path that it has not had yet: one hop on from the local port or a confirmed switch.
    pub fn untried_paths(&self) -> Result<Vec<Option<Path>>, OutOfMemory> {
        let is_home = |node: Node<'_>| self.home.is_some_and(|(home, _)| home == node);
        let leads_on = |node: Node<'_>| if node.is_switch() { self.is_confirmed(node) } else { is_home(node) };
        let origins = self.fabric.nodes().filter(|&node| leads_on(node));
        let origins = origins.map(|node| (node.id().index(), Path { route: self.route(node), entry: 0, suspects: 0 }));
        paths::cheapest(self.nodes.len(), origins, |index| {
            let node = self.fabric.node(NodeId::new(index));
            let cables = node.cables().filter(move |(near, far)| {
                let can_leave = leads_on(node) && (node.is_switch() || self.home == Some((node, near.number())));
                can_leave
                    && far.node().is_switch()
                    && !self.is_confirmed(far.node())
                    && !self.has_tried(far.node(), far.number())
            });
            cables.map(|(near, far)| Exit {
                port: near.number(),
                to: far.node().id().index(),
                entry: far.number(),
                is_suspect: false,
            })
        })
    }

    /// Gives `switch` the scan's own route or else `path`, and says whether it had one that was left to try.
    pub fn try_another(&mut self, switch: Node<'_>, path: Option<Path>) -> bool {
        let is_home = self.home.is_some_and(|(home, _)| home == switch);
        let own = switch.route().copied().or(is_home.then(Route::default)).filter(|_| !self.has_tried(switch, 0));
        let Some((entry, route)) = own.map(|route| (0, route)).or(path.map(|path| (path.entry, path.route))) else {
            return false;
        };
        let whereabouts = &mut self.nodes[switch.id().index()];
        let Some(turn) = whereabouts.entries.iter_mut().find(|turn| turn.is_none()) else { return false };
        (whereabouts.route, *turn) = (route, Some(entry));
        true
    }

    fn has_tried(&self, switch: Node<'_>, entry: u8) -> bool {
        self.nodes[switch.id().index()].entries.contains(&Some(entry))
    }
}
