//! Servers and boxes: the adapters of one host, and the switch chips of one chassis.

use std::alloc::{Layout, handle_alloc_error};
use std::hash::Hash;

use super::chassis::{self, Grouping};
use super::{Fabric, Node};
use crate::grow::Map;

/// A server or a box.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    index: usize,
    name: Option<&'a str>,
    nodes: Vec<Node<'a>>,
}

impl<'a> Group<'a> {
    /// Its position in [`Groups::iter`], for tables kept alongside.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The [server's](Node::server_name) or [switch's](Node::switch_name) name, which is untrusted text.
    ///
    /// If its nodes give several, this is the first in the alphabet.
    pub fn name(&self) -> Option<&'a str> {
        self.name
    }

    /// Its nodes, at least one, in the order of [`Fabric::nodes`].
    pub fn nodes(&self) -> &[Node<'a>] {
        &self.nodes
    }
}

/// A fabric's [servers](Fabric::servers) or [boxes](Fabric::boxes).
#[derive(Clone, Debug)]
pub struct Groups<'a> {
    groups: Vec<Group<'a>>,
    /// For each node, the index of its group.
    homes: Vec<Option<u32>>,
}

impl<'a> Groups<'a> {
    /// Every group, in the order of their first nodes.
    pub fn iter(&self) -> std::slice::Iter<'_, Group<'a>> {
        self.groups.iter()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The group with this [index](Group::index).
    pub fn get(&self, index: usize) -> Option<&Group<'a>> {
        self.groups.get(index)
    }

    /// The group that `node` is in.
    pub fn of(&self, node: Node<'_>) -> Option<&Group<'a>> {
        self.get(self.homes[node.id().index()]? as usize)
    }
}

impl Fabric {
    /// Groups the [hosts](Node::is_host) that have one [server name](Node::server_name) or one system image GUID.
    ///
    /// Every host is in a group. One without a name is an unknown server, which may have more adapters elsewhere.
    pub fn servers(&self) -> Groups<'_> {
        let hosts: Vec<_> = self.nodes().filter(|node| node.is_host()).map(|host| (host, host.server_name())).collect();
        let mut sets = Sets::new(self);
        sets.join_by(hosts.iter().copied());
        sets.join_by(hosts.iter().map(|&(host, _)| (host, host.system_guid().filter(|&guid| guid != 0))));
        sets.into_groups(hosts)
    }

    /// Groups the switch chips of each director or multi-plane switch. Every other switch is a box of its own.
    ///
    /// Chips are in one box if they share a system image GUID or a [chassis](Self::chassis). So are those with one
    /// [name](Node::switch_name), unless two of them claim the same [board](Node::board) and [chip](Node::chip).
    /// Unlike chassis, boxes may be of any number and size.
    pub fn boxes(&self) -> Groups<'_> {
        let switches: Vec<_> = self.switches().map(|switch| (switch, switch.switch_name())).collect();
        let mut seats = Map::default();
        let mut names_one_box = Map::default();
        for (switch, name) in switches.iter().filter_map(|&(switch, name)| Some((switch, name?))) {
            let is_free = seats.insert((name, switch.board(), switch.chip()), ()).is_none();
            *names_one_box.entry(name).or_insert(true) &= is_free && switch.chip().is_some();
        }
        // The grouping serves C too, so it can fail. Here that ends as for any other allocation.
        let chassis = Grouping::new(self).unwrap_or_else(|_| handle_alloc_error(Layout::for_value(&*switches)));

        let mut sets = Sets::new(self);
        sets.join_by(self.switches().map(|switch| (switch, chassis::system_key(switch))));
        sets.join_by(self.switches().map(|switch| (switch, chassis.chassis_of(switch).map(|chassis| chassis.number))));
        sets.join_by(switches.iter().map(|&(switch, name)| (switch, name.filter(|name| names_one_box[name]))));
        sets.into_groups(switches)
    }
}

/// Disjoint sets of nodes. Each node has a parent, and the node that is its own parent stands for its set.
struct Sets(Vec<usize>);

impl Sets {
    fn new(fabric: &Fabric) -> Self {
        Self((0..fabric.nodes().len()).collect())
    }

    fn root(&mut self, node: Node<'_>) -> usize {
        let mut at = node.id().index();
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    /// Joins the sets of the nodes that have one key.
    fn join_by<'a, K: Eq + Hash>(&mut self, keyed: impl Iterator<Item = (Node<'a>, Option<K>)>) {
        let mut firsts = Map::default();
        for (node, key) in keyed.filter_map(|(node, key)| Some((node, key?))) {
            let first = *firsts.entry(key).or_insert(node);
            let (root, other) = (self.root(first), self.root(node));
            self.0[other] = root;
        }
    }

    fn into_groups<'a>(mut self, members: Vec<(Node<'a>, Option<&'a str>)>) -> Groups<'a> {
        let (mut groups, mut homes) = (Vec::new(), vec![None; self.0.len()]);
        for (node, name) in members {
            let home = *homes[self.root(node)].get_or_insert_with(|| {
                groups.push(Group { index: groups.len(), name, nodes: Vec::new() });
                groups.len() as u32 - 1
            });
            homes[node.id().index()] = Some(home);
            let group = &mut groups[home as usize];
            group.name = group.name.into_iter().chain(name).min();
            group.nodes.push(node);
        }
        Groups { groups, homes }
    }
}
