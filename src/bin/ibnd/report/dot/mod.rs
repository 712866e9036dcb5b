//! The fabric as a Graphviz graph.

mod layout;
mod marks;
mod picture;
mod shapes;
mod text;
mod write;

use std::collections::HashMap;

use anyhow::Result;
use ibnetdisc::FatTree;
pub use marks::Marks;
use picture::Picture;
use shapes::{Rank, Shapes};

use crate::report::Report;

/// Draws the fabric on the ranks that `tree` gave it.
pub fn print<'a>(report: &Report<'a>, tree: &FatTree<'a>, marks: Marks<'a>) -> Result<()> {
    let ranks: HashMap<_, _> = tree.switches.iter().map(|ranked| (ranked.switch.id(), ranked.rank)).collect();
    draw(report, tree.is_layered, &|switch| ranks[&switch.id()], &marks)
}

/// Draws the fabric on its own ranks.
pub fn print_fabric<'a>(report: &Report<'a>, marks: Marks<'a>) -> Result<()> {
    let ranks = report.fabric.ranks();
    draw(report, ranks.is_tree(), &|switch| ranks.of(switch), &marks)
}

fn draw<'a>(report: &Report<'a>, is_tree: bool, rank: Rank<'_>, marks: &Marks<'a>) -> Result<()> {
    /// A fabric of another shape gets a force-directed layout, unless it is this small.
    const FEW_BOXES: usize = 8;
    let boxes = report.fabric.boxes();
    let has_rows = is_tree || boxes.len() <= FEW_BOXES;
    let shapes = Shapes::new(report.fabric, &boxes, has_rows.then_some(rank), &marks.marks, report.verbose);
    let picture = Picture::new(report, &shapes, marks);
    report.print_data(|out| write::write(out, &picture, has_rows))
}
