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
    /// The shapes that plain lines lead to, and those that marked ones do.
    pub neighbours: [Vec<usize>; 2],
}

#[derive(Clone, Copy)]
pub struct Place {
    pub x: usize,
    pub y: usize,
}

pub struct Layout {
    pub places: Vec<Place>,
    /// By row, the height of its lower and upper edge, if it has any shapes.
    pub rows: Vec<Option<[usize; 2]>>,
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
        let row_gap = LEAST_ROW_GAP.max(width / 3 / rows.iter().filter(|row| !row.is_empty()).count().max(3));

        let across = order(items, &mut rows, width);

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
            layout.rows[number] = Some([floor, floor + tiers * pitch]);
            floor += tiers * pitch + row_gap;
        }
        layout
    }
}

/// Sorts each row, and gives each shape's distance from the left.
fn order(items: &[Item<'_>], rows: &mut [Vec<usize>], width: usize) -> Vec<Option<usize>> {
    let mut across = vec![None; items.len()];
    let spread = |row: &[usize], across: &mut [Option<usize>]| {
        row.iter()
            .enumerate()
            .for_each(|(column, &shape)| across[shape] = Some(width * (2 * column + 1) / (2 * row.len())));
    };
    // The leaves go by name, and each other row follows those that are placed.
    let hosts = rows.len() - 1;
    for number in (0..hosts).rev().chain([hosts]) {
        let placed = |shape: usize| items[shape].neighbours[0].iter().filter_map(|&it| across[it]).collect();
        rows[number].sort_by_cached_key(|&shape| (middle(placed(shape), width), natural(items[shape].name)));
        spread(&rows[number], &mut across);
    }
    // Then the marked lines pull their ends together, so that they are short and seldom cross.
    for number in (0..rows.len()).cycle().take(3 * rows.len()) {
        rows[number].sort_by_cached_key(|&shape| {
            let pulls: Vec<_> = items[shape].neighbours[1].iter().filter_map(|&it| across[it]).collect();
            pulls.iter().sum::<usize>().checked_div(pulls.len()).or(across[shape])
        });
        spread(&rows[number], &mut across);
    }
    across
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
