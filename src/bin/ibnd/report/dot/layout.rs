//! Puts the shapes in rows.
//!
//! Graphviz's own ranked layout takes minutes on a few thousand cables, and hides a cable within a rank.

/// In points, as are all lengths here.
const MARGIN: usize = 16;
const LEAST_ROW_GAP: usize = 110;

/// A wider row is staggered, in up to [`MOST_TIERS`].
const SCREEN_WIDTH: usize = 1600;
const MOST_TIERS: usize = 4;

/// What the layout needs to know of a shape.
pub struct Item<'a> {
    pub row: usize,
    pub name: &'a str,
    pub width: usize,
    pub height: usize,
    /// The shapes that it should be near.
    pub neighbours: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub x: usize,
    pub y: usize,
}

pub struct Layout {
    pub places: Vec<Place>,
    /// By row, the height of its middle, if it has any shapes.
    pub rows: Vec<Option<usize>>,
    pub width: usize,
    pub row_gap: usize,
}

impl Layout {
    /// The last of `row_count` rows is that of the hosts.
    pub fn new(items: &[Item<'_>], row_count: usize) -> Self {
        let mut rows = vec![Vec::new(); row_count];
        items.iter().enumerate().for_each(|(shape, item)| rows[item.row].push(shape));
        let largest = |row: &[usize], size: fn(&Item<'_>) -> usize| {
            row.iter().map(|&shape| size(&items[shape]) + MARGIN).max().unwrap_or(0)
        };
        let length = |row: &[usize]| row.len() * largest(row, |item| item.width);
        let width = rows
            .iter()
            .map(|row| length(row).min(SCREEN_WIDTH).max(length(row).div_ceil(MOST_TIERS)))
            .max()
            .unwrap_or(0)
            .max(1);
        let row_gap = LEAST_ROW_GAP.max(width / 3 / (row_count + 1));

        let mut across = vec![None; items.len()];
        // The leaves go by name, and each other row follows those that are placed.
        for number in (0..row_count - 1).rev().chain([row_count - 1]) {
            let row = &mut rows[number];
            row.sort_by_cached_key(|&shape| {
                (
                    middle(items[shape].neighbours.iter().filter_map(|&it| across[it]).collect(), width),
                    natural(items[shape].name),
                )
            });
            row.iter()
                .enumerate()
                .for_each(|(column, &shape)| across[shape] = Some(width * (2 * column + 1) / (2 * row.len())));
        }

        let mut layout =
            Self { places: vec![Place { x: 0, y: 0 }; items.len()], rows: vec![None; row_count], width, row_gap };
        let mut floor = 0;
        for (number, row) in rows.iter().enumerate().rev().filter(|(_, row)| !row.is_empty()) {
            let (tiers, pitch) = (length(row).div_ceil(width), largest(row, |item| item.height));
            for (column, &shape) in row.iter().enumerate() {
                layout.places[shape] = Place {
                    x: across[shape].unwrap_or(0),
                    y: floor + pitch / 2 + pitch * (tiers - 1 - column % tiers),
                };
            }
            layout.rows[number] = Some(floor + tiers * pitch / 2);
            floor += tiers * pitch + row_gap;
        }
        layout
    }
}

/// Shapes that span most of the picture count as one bunch, so that one wrong cable doesn't reorder them.
fn middle(mut across: Vec<usize>, width: usize) -> usize {
    across.sort_unstable();
    match across.as_slice() {
        [] => width,
        [first, .., last] if (last - first) * 3 > width * 2 => width / 2,
        _ => across[across.len() / 2],
    }
}

/// A key that puts leaf2 before leaf10.
fn natural(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run)).collect()
}
