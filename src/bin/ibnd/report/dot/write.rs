//! A picture in Graphviz's language. Lengths are in points.

use std::io::{self, Write};

use super::layout::{Item, Layout, Place};
use super::marks::Tone;
use super::picture::{Figure, Line, Outline, Picture};
use super::text::{label, tooltip, wrap};

const LINE_HEIGHT: usize = 12;
const CHARACTER_WIDTH: usize = 6;
const CAPTION_WIDTH: usize = 210;

impl Tone {
    /// For lines, and for fills.
    fn colours(self) -> [&'static str; 2] {
        match self {
            Self::Note => ["#b8860b", "#fff3c4"],
            Self::Missing => ["#1f5fd0", "#cfe2ff"],
            Self::Fault => ["#d7191c", "#ffd9c7"],
        }
    }
}

impl Figure<'_> {
    fn height(&self) -> usize {
        self.lines.len().max(1) * LINE_HEIGHT + 10
    }

    fn width(&self) -> usize {
        self.lines.iter().map(|line| line.chars().count()).max().unwrap_or(0).max(8) * CHARACTER_WIDTH + 8
    }
}

pub fn write(out: &mut impl Write, picture: &Picture<'_>, has_rows: bool) -> io::Result<()> {
    let layout = has_rows.then(|| lay_out(picture));
    // Captions and marks grow with the picture, so that they show when all of it is in view.
    let size = layout.as_ref().map_or(24, |layout| (layout.width / 115).max(12));
    let columns =
        layout.as_ref().map_or(CAPTION_WIDTH / 2, |layout| (2 * layout.width / size).clamp(100, CAPTION_WIDTH));
    let caption: Vec<_> = picture.caption.iter().flat_map(|sentence| wrap(sentence, columns, &[' '])).collect();
    // Graphviz draws lines in an order of its own, so the grey ones must let the others show.
    let (engine, overlap, grey) = if has_rows { ("nop2", "true", "#59636e40") } else { ("sfdp", "scale", "#59636e") };
    writeln!(out, "graph fabric {{")?;
    writeln!(out, "  graph [layout={engine} overlap={overlap} outputorder=edgesfirst pad=0.3 fontname=Helvetica")?;
    writeln!(out, "    fontsize={size} labeljust=l label=\"\\l{}\\l\"];", label(&caption, "\\l"))?;
    writeln!(out, "  node [shape=box style=filled fillcolor=\"#eef1f5\" color=\"#59636e\"")?;
    writeln!(out, "    fontname=Helvetica fontsize=10 margin=\"0.06,0.05\"];")?;
    writeln!(out, "  edge [color=\"{grey}\" fontcolor=\"#59636e\" fontname=Helvetica fontsize={}];", size - 2)?;
    for (title, edges) in picture.titles.iter().zip(layout.iter().flat_map(|layout| &layout.rows)) {
        let Some(y) = edges.map(|[bottom, top]| (bottom + top) / 2) else { continue };
        writeln!(out, "  \"{title}\" [shape=plain style=\"\" fontsize={size} pos=\"-{},{y}\"];", size * 3)?;
    }
    for (number, figure) in picture.figures.iter().enumerate() {
        write_figure(out, number, figure, layout.as_ref().map(|layout| layout.places[number]))?;
    }
    for (number, line) in picture.lines.iter().enumerate() {
        let mut ends = line.ends;
        ends.sort_by_key(|&end| picture.figures[end].row);
        write!(out, "  n{} -- n{} [", ends[0], ends[1])?;
        if let Some(layout) = layout.as_ref().filter(|_| ends[0] != ends[1]) {
            write_course(out, ends.map(|end| (&picture.figures[end], layout.places[end])), line, number, layout)?;
        }
        line.label.iter().try_for_each(|text| write!(out, " label=\"{text}\""))?;
        if let Some(tone) = line.tone {
            let ([colour, _], style) = (tone.colours(), if tone == Tone::Missing { "dashed" } else { "solid" });
            write!(out, " color=\"{colour}\" fontcolor=\"{colour}\" penwidth={} style={style}", size / 5)?;
        }
        writeln!(out, "];")?;
    }
    writeln!(out, "}}")
}

fn lay_out(picture: &Picture<'_>) -> Layout {
    let items = picture.figures.iter().map(|it| Item {
        row: it.row,
        name: &it.name,
        width: it.width(),
        height: it.height(),
        neighbours: Default::default(),
    });
    let mut items: Vec<_> = items.collect();
    for &Line { ends: [a, b], tone, .. } in &picture.lines {
        for [own, far] in [[a, b], [b, a]] {
            items[own].neighbours[usize::from(tone.is_some())].push(far);
        }
    }
    Layout::new(&items, picture.titles.len())
}

fn write_figure(out: &mut impl Write, number: usize, figure: &Figure<'_>, place: Option<Place>) -> io::Result<()> {
    let tip = tooltip([figure.name.as_str()].into_iter().chain(figure.sentences.iter().copied()));
    let (label, height) = (label(&figure.lines, "\\n"), figure.height() as f64 / 72.0);
    write!(out, "  n{number} [label=\"{label}\" tooltip=\"{tip}\" height={height:.2}")?;
    place.iter().try_for_each(|Place { x, y }| write!(out, " pos=\"{x},{y}\""))?;
    let outline = match figure.outline {
        Outline::Switch => "",
        Outline::Fold => " peripheries=2",
        Outline::Host => " style=\"filled,rounded\" fillcolor=white",
        Outline::Absent => " style=\"filled,dashed\"",
    };
    write!(out, "{outline}")?;
    if let Some([border, fill]) = figure.tone.map(Tone::colours) {
        write!(
            out,
            " fillcolor=\"{fill}\" color=\"{border}\" penwidth={}",
            if figure.outline == Outline::Fold { 1 } else { 2 }
        )?;
    }
    writeln!(out, "];")
}

/// A straight line between rows, or an arc within one, and the place of its label.
fn write_course(
    out: &mut impl Write,
    ends: [(&Figure<'_>, Place); 2],
    line: &Line,
    number: usize,
    layout: &Layout,
) -> io::Result<()> {
    let [(upper, from), (lower, to)] = ends;
    // Lines of two tones between the same figures lie side by side.
    let shift = if line.tone == Some(Tone::Missing) { 6 } else { 0 };
    let [x1, y1, x2, y2] = [from.x + shift, from.y, to.x + shift, to.y].map(|length| length as isize);
    let (x, y) = if upper.row == lower.row {
        let depth = (upper.height() + 30 + x1.abs_diff(x2) / 8).min(layout.row_gap) as isize;
        let bend = if upper.row == 0 { y1.max(y2) + depth } else { y1.min(y2) - depth };
        write!(out, "pos=\"{x1},{y1} {x1},{bend} {x2},{bend} {x2},{y2}\"")?;
        ((x1 + x2) / 2, (y1 + y2 + 6 * bend) / 8)
    } else {
        let (y1, y2) = (y1 - upper.height() as isize / 2, y2 + lower.height() as isize / 2);
        write!(out, "pos=\"{x1},{y1} {x1},{y1} {x2},{y2} {x2},{y2}\"")?;
        // The label stands in the gap above the lower row, those of neighbouring lines at different heights.
        let top = layout.rows[lower.row].map_or(to.y, |[_, top]| top);
        let y = (top + layout.row_gap * [50, 70, 30, 60, 40][number % 5] / 100) as isize;
        (x1 + (x2 - x1) * (y1 - y) / (y1 - y2), y)
    };
    // Beside the line, which would strike it through.
    let x = x + line.label.as_ref().map_or(0, |text| text.len() * CHARACTER_WIDTH / 2 + 4) as isize;
    line.label.iter().try_for_each(|_| write!(out, " lp=\"{x},{y}\""))
}
