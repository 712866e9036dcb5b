//! Routes to the switches of a fabric that may have been saved elsewhere, or have changed since.
//!
//! A route is built only on one that has just been seen to work, so a dead switch costs no table but its own.

use crate::fabric::{Fabric, Node, Port};
use crate::grow::{self, OutOfMemory};
use crate::mad::Route;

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
    /// The local port, if it is in the fabric.
    home: Option<(Node<'a>, u8)>,
    /// By node.
    nodes: Vec<Whereabouts>,
}

impl<'a> Locator<'a> {
    pub fn new(fabric: &'a Fabric) -> Result<Self, OutOfMemory> {
        Ok(Self { home: None, nodes: grow::filled(fabric.nodes().len(), Whereabouts::default())? })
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

    /// Gives `switch` the best route that it has not had yet, and says whether there was one.
    pub fn try_another(&mut self, switch: Node<'_>) -> bool {
        let entries = self.nodes[switch.id().index()].entries;
        let Some(turn) = entries.iter().position(Option::is_none) else { return false };
        let is_home = self.home.is_some_and(|(home, _)| home.id() == switch.id());
        let own = switch.route().copied().or(is_home.then(Route::default)).map(|route| (0, route));
        let cabled = switch.cables().filter_map(|(near, far)| Some((near.number(), self.route_out_of(far)?)));
        let untried = own.into_iter().chain(cabled).filter(|(entry, _)| !entries.contains(&Some(*entry)));
        let Some((entry, route)) = untried.min_by_key(|(entry, route)| (*entry != 0, route.hops().len())) else {
            return false;
        };
        let whereabouts = &mut self.nodes[switch.id().index()];
        (whereabouts.route, whereabouts.entries[turn]) = (route, Some(entry));
        true
    }

    fn route_out_of(&self, exit: Port<'_>) -> Option<Route> {
        let node = exit.node();
        let is_local_port = self.home.is_some_and(|(home, port)| (home.id(), port) == (node.id(), exit.number()));
        let leads_on = if node.is_switch() { self.is_confirmed(node) } else { is_local_port };
        leads_on.then(|| self.route(node).through(&[exit.number()]))?
    }
}
