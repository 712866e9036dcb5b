//! The fabric as a Graphviz graph.

mod layout;
mod marks;

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use ibnetdisc::{FatTree, Node, NodeId, Printable};
use layout::{Layout, Place};
pub use marks::Marks;
use marks::{Mark, pair};

use crate::report::{Out, Report, counted};

/// Beyond this, hosts become a count in their switch.
const MOST_HOSTS_DRAWN: usize = 16;

/// A fabric of another shape gets a force-directed layout, unless it is this small.
const FEW_SWITCHES: usize = 8;

/// Names are broken into lines as wide as a GUID.
const NAME_WIDTH: usize = 18;
const CAPTION_WIDTH: usize = 150;

/// In points.
const LINE_HEIGHT: usize = 11;

const RED: &str = "#d7191c";
const BLUE: &str = "#1f5fd0";

pub fn print(report: &Report<'_>, tree: &FatTree<'_>, marks: Marks) -> Result<()> {
    let mut hosts: Vec<_> = report.fabric.nodes().filter(|&node| is_end_node(node)).collect();
    if hosts.len() > MOST_HOSTS_DRAWN {
        hosts.retain(|host| marks.nodes.contains_key(&host.id()));
    }
    let layout = Layout::new(tree, hosts, report.names, report.fabric.nodes().len());
    let has_rows = tree.is_layered || tree.switches.len() <= FEW_SWITCHES;
    let mut picture = Picture { report, marks, layout, has_rows, node_height: 0 };
    let most_lines = picture.layout.rows.iter().flat_map(|row| &row.nodes).map(|&node| picture.label(node).len()).max();
    picture.node_height = (most_lines.unwrap_or(0) + 1) * LINE_HEIGHT;
    report.print_data(|out| picture.write(out))
}

struct Picture<'a> {
    report: &'a Report<'a>,
    marks: Marks,
    layout: Layout<'a>,
    has_rows: bool,
    /// All are equally high, so that lines can end at their edges.
    node_height: usize,
}

impl Picture<'_> {
    fn write(&self, out: &mut Out) -> io::Result<()> {
        let edges = self.edges();
        let usual = usual_count(&edges);
        let (engine, overlap) = if self.has_rows { ("nop2", "true") } else { ("sfdp", "scale") };
        writeln!(out, "graph fabric {{")?;
        writeln!(out, "  graph [layout={engine} overlap={overlap} outputorder=edgesfirst pad=0.3 fontname=Helvetica")?;
        writeln!(out, "    fontsize={} labeljust=l label=\"\\l{}\"];", self.font_size(), self.caption(usual))?;
        writeln!(out, "  node [shape=box style=filled fillcolor=\"#eef1f5\" color=\"#59636e\"")?;
        writeln!(
            out,
            "    fontname=Helvetica fontsize=10 margin=\"0.06,0.05\" height={:.2}];",
            self.node_height as f64 / 72.0
        )?;
        let grey = if self.has_rows { "#bcc3cb" } else { "#59636e" };
        writeln!(out, "  edge [color=\"{grey}\" fontname=Helvetica fontsize={}];", self.font_size())?;
        for (number, row) in self.layout.rows.iter().enumerate() {
            writeln!(out, "  {{ rank=same;")?;
            if self.has_rows {
                let (size, y) = (self.font_size(), self.layout.height_of(number));
                writeln!(
                    out,
                    "    \"{}\" [shape=plain style=\"\" fontsize={size} pos=\"-{},{y}\"];",
                    row.title,
                    size * 2
                )?;
            }
            row.nodes.iter().try_for_each(|&node| self.write_node(out, node))?;
            writeln!(out, "  }}")?;
        }
        edges.iter().try_for_each(|(&ends, &count)| self.write_edge(out, ends, count, usual))?;
        writeln!(out, "}}")
    }

    /// Captions and marks grow with the picture, so that they show when all of it is in view.
    fn font_size(&self) -> usize {
        if self.has_rows { (self.layout.row_gap / 14).max(13) } else { 24 }
    }

    /// The number of cables between each two nodes that are drawn. A missing cable is an edge of none.
    fn edges(&self) -> BTreeMap<[NodeId; 2], usize> {
        let mut edges: BTreeMap<_, _> = self.marks.cables.keys().map(|&ends| (ends, 0)).collect();
        for (near, far) in self.report.fabric.cables() {
            if self.layout.place(near.node()).and(self.layout.place(far.node())).is_some() {
                *edges.entry(pair(near.node(), far.node())).or_default() += 1;
            }
        }
        edges
    }

    fn caption(&self, usual: usize) -> String {
        let has = |mark| self.marks.cables.values().any(|&other| other == mark);
        let legend = [
            (usual > 1).then(|| format!("A straight line between switches is {usual} cables, unless it has a number.")),
            has(Mark::Wrong).then(|| "Red: a cable that does not belong.".to_owned()),
            has(Mark::Missing).then(|| "Dashed blue: a cable is missing.".to_owned()),
        ];
        let legend = legend.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let warning = self.report.is_incomplete().then_some("The scan is incomplete, so the picture may be wrong.");
        let sentences = warning.into_iter().chain(self.marks.caption.iter().map(String::as_str)).chain([&*legend]);
        sentences.flat_map(|sentence| wrap(sentence, CAPTION_WIDTH, &[' '])).map(|line| escape(&line) + "\\l").collect()
    }

    fn name(&self, node: Node<'_>) -> String {
        Printable(&self.report.names.name(node)).to_string()
    }

    fn label(&self, node: Node<'_>) -> Vec<String> {
        let mut lines = wrap(&self.name(node), NAME_WIDTH, &[' ', ';', ':', '=']);
        lines.push(format!("{:#018x}", node.guid()));
        let is_folded = |far: Node<'_>| is_end_node(far) && self.layout.place(far).is_none();
        let folded = node.cables().filter(|(_, far)| is_folded(far.node())).count();
        lines.extend((folded > 0).then(|| counted(folded, "host")));
        lines.iter().map(|line| escape(line)).collect()
    }

    fn write_node(&self, out: &mut Out, node: Node<'_>) -> io::Result<()> {
        let (label, tooltip) = (self.label(node).join("\\n"), escape(&self.name(node)));
        write!(out, "    n{} [label=\"{label}\" tooltip=\"{tooltip}\"", node.id().index())?;
        if let Some(Place { x, y, .. }) = self.layout.place(node).filter(|_| self.has_rows) {
            write!(out, " pos=\"{x},{y}\"")?;
        }
        if !node.is_switch() {
            write!(out, " style=\"filled,rounded\" fillcolor=white")?;
        }
        if let Some(mark) = self.marks.nodes.get(&node.id()) {
            let (fill, border) = if *mark == Mark::Wrong { ("#ffd9c7", RED) } else { ("#cfe2ff", BLUE) };
            write!(out, " fillcolor=\"{fill}\" color=\"{border}\" penwidth=2")?;
        }
        writeln!(out, "];")
    }

    fn write_edge(&self, out: &mut Out, ends: [NodeId; 2], count: usize, usual: usize) -> io::Result<()> {
        let placed = ends.map(|id| self.report.fabric.node(id)).map(|node| Some((node, self.layout.place(node)?)));
        let [Some(mut upper), Some(mut lower)] = placed else { return Ok(()) };
        if upper.1.row > lower.1.row {
            std::mem::swap(&mut upper, &mut lower);
        }
        let mut attributes = Vec::new();
        if self.has_rows && ends[0] != ends[1] {
            attributes.push(self.course(upper.1, lower.1));
        }
        let is_trunk = upper.0.is_switch() && lower.0.is_switch() && (upper.1.row != lower.1.row || !self.has_rows);
        let implied = if is_trunk { usual } else { 1 };
        if count != implied && count != 0 {
            attributes.push(format!("xlabel=\"{count}\""));
        }
        let width = self.font_size() / 4;
        attributes.extend(self.marks.cables.get(&ends).map(|mark| match mark {
            Mark::Wrong => format!("color=\"{RED}\" fontcolor=\"{RED}\" penwidth={width}"),
            Mark::Missing => format!("color=\"{BLUE}\" fontcolor=\"{BLUE}\" penwidth={width} style=dashed"),
        }));
        writeln!(out, "  n{} -- n{} [{}];", upper.0.id().index(), lower.0.id().index(), attributes.join(" "))
    }

    /// A straight line between rows, or an arc within one.
    fn course(&self, upper: Place, lower: Place) -> String {
        let [x1, y1, x2, y2] = [upper.x, upper.y, lower.x, lower.y].map(|length| length as isize);
        if upper.row != lower.row {
            let inset = self.node_height as isize / 2;
            let (y1, y2) = (y1 - inset, y2 + inset);
            return format!("pos=\"{x1},{y1} {x1},{y1} {x2},{y2} {x2},{y2}\"");
        }
        let depth = (self.node_height + 30 + x1.abs_diff(x2) / 8).min(self.layout.row_gap * 2 / 3) as isize;
        let bend = if upper.row == 0 { y1 + depth } else { y1 - depth };
        format!("pos=\"{x1},{y1} {x1},{bend} {x2},{bend} {x2},{y2}\"")
    }
}

fn is_end_node(node: Node<'_>) -> bool {
    !node.is_switch() && !node.is_aggregation_node()
}

fn usual_count(edges: &BTreeMap<[NodeId; 2], usize>) -> usize {
    let mut tally = BTreeMap::<_, usize>::new();
    edges.values().for_each(|&count| *tally.entry(count).or_default() += 1);
    tally.into_iter().max_by_key(|&(_, edges)| edges).map_or(1, |(count, _)| count)
}

/// Breaks `text` after any of `breaks`, or within a word that is too long.
fn wrap(text: &str, width: usize, breaks: &[char]) -> Vec<String> {
    let mut lines = Vec::<Vec<char>>::new();
    for word in text.split_inclusive(breaks).map(|word| word.chars().collect::<Vec<_>>()) {
        for piece in word.chunks(width + 2) {
            match lines.last_mut().filter(|line| line.len() + piece.len() <= width) {
                Some(line) => line.extend(piece),
                None => lines.push(piece.to_vec()),
            }
        }
    }
    lines.into_iter().map(String::from_iter).collect()
}

/// Graphviz reads backslashes and HTML entities even inside quotes.
fn escape(printable: &str) -> String {
    printable.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
