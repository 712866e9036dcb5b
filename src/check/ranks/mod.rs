//! The rank of each switch, chosen so that it survives both mistakes and irregular designs.

mod layers;
mod roots;

pub(super) use layers::{Layers, Way};

use super::graph::Graph;
use crate::fabric::{Fabric, Node};

/// The ranks of a fabric's switches, from [`Fabric::ranks`].
#[derive(Clone, Debug)]
pub struct Ranks<'a> {
    by_node: Vec<Option<u32>>,
    rows: Vec<Vec<Node<'a>>>,
}

impl<'a> Ranks<'a> {
    pub(super) fn new(ranking: &Ranking<'_, 'a>) -> Self {
        let graph = ranking.chips.graph;
        let mut ranks = Self { by_node: vec![None; graph.fabric.nodes().len()], rows: Vec::new() };
        for (rank, row) in (0..).zip(ranking.chips.rows()).filter(|_| ranking.is_tree) {
            row.iter().for_each(|&switch| ranks.by_node[graph.switches[switch].id().index()] = Some(rank));
            ranks.rows.push(row.iter().map(|&switch| graph.switches[switch]).collect());
        }
        ranks
    }

    /// Whether the fabric has roots. A torus or a dragonfly has none, and then no switch has a rank.
    pub fn is_tree(&self) -> bool {
        !self.rows.is_empty()
    }

    /// A switch's distance from the roots, unless no path joins it to them. Other nodes have no rank.
    pub fn of(&self, node: Node<'_>) -> Option<u32> {
        self.by_node[node.id().index()]
    }

    /// The switches of each rank, from the roots, each rank by GUID.
    pub fn rows(&self) -> &[Vec<Node<'a>>] {
        &self.rows
    }

    /// The switches of rank 0.
    pub fn roots(&self) -> impl Iterator<Item = Node<'a>> {
        self.rows.iter().take(1).flatten().copied()
    }
}

impl Fabric {
    /// Finds the roots of the tree, and ranks each switch chip by its distance from them.
    ///
    /// ```
    /// # let fabric = ibnetdisc_sim::shapes::fat_tree(128, 8).scan();
    /// let sizes: Vec<_> = fabric.ranks().rows().iter().map(Vec::len).collect();
    /// assert_eq!(sizes, [16, 32, 32]);
    /// ```
    pub fn ranks(&self) -> Ranks<'_> {
        Ranks::new(&Switches::new(self).rank())
    }
}

/// A fabric's switches, both as chips and as boxes.
pub(super) struct Switches<'a> {
    pub chips: Graph<'a>,
    /// `None` where each box is one chip.
    boxes: Option<Graph<'a>>,
}

pub(super) struct Ranking<'g, 'a> {
    pub chips: Layers<'g, 'a>,
    pub boxes: Layers<'g, 'a>,
    /// If not, the ranks only say how far each switch is from a leaf.
    pub is_tree: bool,
}

impl<'a> Switches<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        Self { chips: Graph::of_chips(fabric), boxes: Graph::of_boxes(fabric) }
    }

    pub fn boxes(&self) -> &Graph<'a> {
        self.boxes.as_ref().unwrap_or(&self.chips)
    }

    pub fn rank(&self) -> Ranking<'_, 'a> {
        // Boxes go first, since no one chip of a multi-plane spine is near most hosts.
        if let Some(boxes) = self.boxes.as_ref().and_then(roots::tree) {
            let chips = roots::with_namesakes(&self.chips, self.top_chips(&boxes));
            return Ranking { chips, boxes, is_tree: true };
        }
        if let Some(chips) = roots::tree(&self.chips) {
            let roots: Vec<_> =
                chips.roots().filter_map(|root| self.boxes().position(self.chips.switches[root])).collect();
            let boxes = self.boxes.as_ref().map_or_else(|| chips.clone(), |boxes| Layers::below(boxes, &roots));
            return Ranking { chips, boxes, is_tree: true };
        }
        let [chips, boxes] = [&self.chips, self.boxes()].map(|graph| {
            let is_leaf = roots::leaves(graph);
            Layers::above(graph, &graph.all().filter(|&switch| is_leaf[switch]).collect::<Vec<_>>())
        });
        Ranking { chips, boxes, is_tree: false }
    }

    /// The chips' ranks below roots that the user has named.
    pub fn below(&self, roots: &[usize]) -> Layers<'_, 'a> {
        Layers::below(&self.chips, roots).settled(&roots::leaves(&self.chips))
    }

    /// The chips with a cable to a host or to another box. A director's spine chips have none.
    pub fn front_chips(&self) -> Vec<usize> {
        let home = |node| self.boxes().position(node);
        let is_front = |&chip: &usize| {
            let mut cables = self.chips.cables_of(chip);
            cables.any(|(near, far)| home(near.node()) != home(far.node()) && !far.node().is_aggregation_node())
        };
        self.chips.all().filter(is_front).collect()
    }

    /// In each root box, the chips just behind the front ones; or all, if it has only those.
    fn top_chips(&self, boxes: &Layers<'_, 'a>) -> Vec<usize> {
        let depths = self.chips.distances(&self.front_chips());
        let in_box = |root| {
            let chips = boxes.graph.chips(root).iter().filter_map(|&chip| self.chips.position(chip));
            let has_spines = chips.clone().any(|chip| depths[chip] == Some(1));
            chips.filter(|&chip| !has_spines || depths[chip] == Some(1)).collect::<Vec<_>>()
        };
        boxes.roots().flat_map(in_box).collect()
    }
}
