//! What a picture says: the words in each shape, the lines between them, and the caption.

use std::collections::{BTreeMap, HashMap, HashSet};

use ibnetdisc::fabric::Group;
use ibnetdisc::{Node, Port};

use super::marks::{End, Marks, Tone};
use super::shapes::{Content, Shapes, is_end_node};
use super::text::wrap;
use crate::report::{Report, counted};

const MOST_SENTENCES: usize = 6;
const MOST_IN_A_TOOLTIP: usize = 4;

/// More numbers on plain lines would hide the lines.
const MOST_NUMBERED: usize = 40;

/// Names are broken into lines a little wider than a GUID.
const NAME_WIDTH: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Outline {
    Switch,
    /// Several switches.
    Fold,
    Host,
    Absent,
}

pub struct Figure<'a> {
    pub row: usize,
    pub outline: Outline,
    pub name: String,
    pub lines: Vec<String>,
    pub tone: Option<Tone>,
    /// The first few findings that concern it.
    pub sentences: Vec<&'a str>,
}

/// Cables between two figures: all that are there, or those that findings give one tone.
pub struct Line {
    pub ends: [usize; 2],
    pub tone: Option<Tone>,
    pub label: Option<String>,
}

pub struct Picture<'a> {
    pub figures: Vec<Figure<'a>>,
    /// The marked ones come last.
    pub lines: Vec<Line>,
    pub titles: Vec<&'a str>,
    pub caption: Vec<String>,
}

type Counts = BTreeMap<(Option<Tone>, [usize; 2]), usize>;

impl<'a> Picture<'a> {
    pub fn new(report: &Report<'a>, shapes: &'a Shapes<'a>, marks: &'a Marks<'a>) -> Self {
        let mut figures = figures(report, shapes);
        for mark in &marks.marks {
            for shape in mark.ends().filter_map(|end| shapes.of(end)) {
                let Figure { tone, sentences, .. } = &mut figures[shape];
                *tone = Some(mark.tone).max(*tone);
                if sentences.len() < MOST_IN_A_TOOLTIP && sentences.last() != Some(&&*mark.sentence) {
                    sentences.push(&mark.sentence);
                }
            }
        }
        let mut titles: Vec<_> = shapes.titles.iter().map(String::as_str).collect();
        let has = |outline| figures.iter().any(|figure| figure.outline == outline);
        titles.push(if has(Outline::Host) { "hosts" } else { "absent" });
        let (lines, usual) = lines(&count_cables(report, shapes, marks), &figures);
        let caption = caption(report, marks, &figures, &lines, usual);
        Self { figures, lines, titles, caption }
    }
}

fn figures<'a>(report: &Report<'a>, shapes: &Shapes<'a>) -> Vec<Figure<'a>> {
    let named: Vec<_> = shapes.shapes.iter().map(|shape| name_and_guid(report, &shape.content)).collect();
    let mut bearers = HashMap::<_, usize>::new();
    named.iter().for_each(|(name, _)| *bearers.entry(name).or_default() += 1);
    let is_folded = shapes.shapes.iter().any(|shape| outline(&shape.content) == Outline::Fold);
    let figures = shapes.shapes.iter().zip(&named).map(|(shape, (name, guid))| {
        let mut lines = wrap(name, NAME_WIDTH, &[' ', '-', ';', ':', '=']);
        // Where room is short, a GUID is shown only if the name does not tell.
        lines.extend(
            guid.filter(|_| !is_folded || name.is_empty() || bearers[name] > 1).map(|guid| format!("{guid:#018x}")),
        );
        if let Content::Boxes(boxes) = &shape.content {
            let chips = || boxes.iter().flat_map(|group| group.nodes());
            lines.extend((boxes.len() == 1 && chips().count() > 1).then(|| counted(chips().count(), "chip")));
            let far_nodes = chips().flat_map(|chip| chip.cables()).map(|(_, far)| far.node());
            let hosts: HashSet<_> =
                far_nodes.filter(|&far| is_end_node(far) && shapes.of(End::Node(far)).is_none()).collect();
            lines.extend((!hosts.is_empty()).then(|| counted(hosts.len(), "host")));
        }
        Figure {
            row: shape.row,
            outline: outline(&shape.content),
            name: name.clone(),
            lines,
            tone: None,
            sentences: Vec::new(),
        }
    });
    figures.collect()
}

fn outline(content: &Content<'_>) -> Outline {
    match content {
        Content::Boxes(boxes) if boxes.len() > 1 => Outline::Fold,
        Content::Boxes(_) => Outline::Switch,
        Content::Host(_) => Outline::Host,
        Content::Ghost(_) => Outline::Absent,
    }
}

fn name_and_guid(report: &Report<'_>, content: &Content<'_>) -> (String, Option<u64>) {
    let of_box = |group: &Group<'_>, chip: Node<'_>| {
        let name = report.names.name(chip);
        group
            .name()
            .filter(|_| group.nodes().len() > 1 || name == chip.description().text())
            .unwrap_or(&name)
            .to_owned()
    };
    match content {
        Content::Boxes(boxes) => match boxes[..] {
            [group] => {
                (of_box(group, group.nodes()[0]), Some(group.nodes()[0].guid()).filter(|_| group.nodes().len() == 1))
            }
            _ => (counted(boxes.len(), "switch"), None),
        },
        Content::Host(host) => (report.names.name(*host).into_owned(), Some(host.guid())),
        Content::Ghost(ghost) => (ghost.name.clone(), ghost.guid),
    }
}

fn count_cables<'a>(report: &Report<'a>, shapes: &Shapes<'a>, marks: &Marks<'a>) -> Counts {
    let mut counts = Counts::new();
    let mut count = |tone, [a, b]: [End<'a>; 2]| {
        // Of the cables within a shape, only one from a switch to itself is drawn.
        let is_loop = a == b;
        let Some((a, b)) = shapes.of(a).zip(shapes.of(b)) else { return };
        if a != b || (is_loop && outline(&shapes.shapes[a].content) == Outline::Switch) {
            *counts.entry((tone, [a.min(b), a.max(b)])).or_default() += 1;
        }
    };
    let ends = |port: Port<'a>| [port, port.peer().unwrap_or(port)].map(|end| End::Node(end.node()));
    report.fabric.cables().for_each(|(near, _)| count(None, ends(near)));
    let mut seen = HashSet::new();
    for mark in &marks.marks {
        mark.cables.iter().filter(|&&port| seen.insert(port)).for_each(|&port| count(Some(mark.tone), ends(port)));
        mark.absent.iter().for_each(|cable| count(Some(Tone::Missing), cable.clone()));
    }
    counts
}

/// The lines, and the number of cables in a plain one between switches, if the others have their numbers.
fn lines(counts: &Counts, figures: &[Figure<'_>]) -> (Vec<Line>, Option<usize>) {
    let is_trunk =
        |ends: [usize; 2]| ends[0] != ends[1] && ends.iter().all(|&end| figures[end].outline != Outline::Host);
    let mut tally = BTreeMap::<_, usize>::new();
    let trunks = counts.iter().filter(|&(&(tone, ends), _)| tone.is_none() && is_trunk(ends));
    trunks.clone().for_each(|(_, &count)| *tally.entry(count).or_default() += 1);
    let total = trunks.count();
    let ones = tally.get(&1).copied().unwrap_or(0);
    let (usual, alike) = tally.into_iter().find(|&(_, lines)| 2 * lines > total && lines > 2).unwrap_or((1, ones));
    let usual = Some(usual).filter(|_| total - alike <= MOST_NUMBERED);
    let lines = counts.iter().map(|(&(tone, ends), &count)| {
        let is_marked =
            [Tone::Note, Tone::Missing, Tone::Fault].iter().any(|&tone| counts.contains_key(&(Some(tone), ends)));
        let label = match tone {
            Some(Tone::Missing) => Some(format!("{count} missing")),
            Some(_) => counts.get(&(None, ends)).filter(|&&all| all > 1).map(|all| format!("{count} of {all}")),
            None if is_marked => None,
            None => usual.filter(|&usual| count != if is_trunk(ends) { usual } else { 1 }).map(|_| count.to_string()),
        };
        Line { ends, tone, label }
    });
    (lines.collect(), usual)
}

fn caption(
    report: &Report<'_>,
    marks: &Marks<'_>,
    figures: &[Figure<'_>],
    lines: &[Line],
    usual: Option<usize>,
) -> Vec<String> {
    let mut caption = Vec::new();
    caption.extend(report.is_incomplete().then(|| "The scan is incomplete, so the picture may be wrong.".to_owned()));
    caption.extend(marks.headline.clone());
    caption.extend(marks.marks.iter().take(MOST_SENTENCES).map(|mark| mark.sentence.clone()));
    let rest = marks.marks.len().saturating_sub(MOST_SENTENCES);
    caption.extend((rest > 0).then(|| format!("... and {rest} more")));

    let has = |tone| lines.iter().any(|line| line.tone == Some(tone)) || figures.iter().any(|it| it.tone == Some(tone));
    let legend = [
        (has(Tone::Fault), "Red: a fault."),
        (has(Tone::Missing), "Blue: something is missing, where the line is dashed."),
        (has(Tone::Note), "Amber: a note."),
        (
            figures.iter().any(|figure| figure.outline == Outline::Fold),
            "A double frame holds several switches; -v draws each.",
        ),
    ];
    let mut legend: Vec<_> =
        legend.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.to_owned()).collect();
    legend.extend(match usual {
        Some(1) => None,
        Some(usual) => Some(format!("A grey line between switches is {usual} cables, unless it has a number.")),
        None => Some("A grey line is one or more cables.".into()),
    });
    caption.push(legend.join(" "));
    caption
}
