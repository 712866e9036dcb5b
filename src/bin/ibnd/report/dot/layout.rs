//! Puts the nodes in rows.
//!
//! Graphviz's own ranked layout takes minutes on a few thousand cables, and hides a cable within a rank.

use ibnetdisc::{FatTree, NameMap, Node};

/// In points, as are all lengths here.
const SWITCH_PITCH: usize = 132;
const LEAST_ROW_GAP: usize = 150;

pub struct Row<'a> {
    pub title: String,
    pub nodes: Vec<Node<'a>>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub row: usize,
    pub x: usize,
    pub y: usize,
}

pub struct Layout<'a> {
    /// From the top.
    pub rows: Vec<Row<'a>>,
    pub row_gap: usize,
    /// By node.
    places: Vec<Option<Place>>,
}

impl<'a> Layout<'a> {
    pub fn new(tree: &FatTree<'a>, hosts: Vec<Node<'a>>, names: &NameMap, node_count: usize) -> Self {
        let ranks = tree.switches.chunk_by(|a, b| a.rank == b.rank).map(|rank| Row {
            title: rank[0].rank.map_or_else(|| "no rank".to_owned(), |rank| format!("rank {rank}")),
            nodes: rank.iter().map(|ranked| ranked.switch).collect(),
        });
        let mut rows: Vec<_> = ranks.collect();
        let switch_rows = rows.len();
        rows.extend((!hosts.is_empty()).then(|| Row { title: "hosts".to_owned(), nodes: hosts }));
        let width = rows.iter().map(|row| row.nodes.len()).max().unwrap_or(0) * SWITCH_PITCH;
        let row_gap = LEAST_ROW_GAP.max(width / 2 / (rows.len() + 2));
        let mut layout = Self { rows, row_gap, places: vec![None; node_count] };
        // The leaves go by name, and each other row follows those that are placed.
        for row in (0..switch_rows).rev().chain(switch_rows..layout.rows.len()) {
            layout.place_row(row, width, names);
        }
        layout
    }

    pub fn place(&self, node: Node<'_>) -> Option<Place> {
        self.places[node.id().index()]
    }

    pub fn height_of(&self, row: usize) -> usize {
        (self.rows.len() - 1 - row) * self.row_gap
    }

    fn place_row(&mut self, row: usize, width: usize, names: &NameMap) {
        let mut nodes = std::mem::take(&mut self.rows[row].nodes);
        nodes.sort_by_cached_key(|&node| {
            let name = names.name(node).into_owned();
            // A shorter name first puts leaf2 before leaf10.
            (self.middle_of_neighbours(node, width), name.len(), name)
        });
        for (column, node) in nodes.iter().enumerate() {
            let x = width * (2 * column + 1) / (2 * nodes.len());
            self.places[node.id().index()] = Some(Place { row, x, y: self.height_of(row) });
        }
        self.rows[row].nodes = nodes;
    }

    /// Switches that span most of the picture count as one bunch, so that one wrong cable doesn't reorder them.
    fn middle_of_neighbours(&self, node: Node<'_>, width: usize) -> usize {
        let mut across: Vec<_> = node.cables().filter_map(|(_, far)| Some(self.place(far.node())?.x)).collect();
        across.sort_unstable();
        match across.as_slice() {
            [] => 0,
            [first, .., last] if (last - first) * 3 > width * 2 => width / 2,
            _ => across[across.len() / 2],
        }
    }
}
