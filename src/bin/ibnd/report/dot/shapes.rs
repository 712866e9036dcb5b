//! Decides what is drawn: a director is one box, and sound switches fold together until each row fits a screen.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ibnetdisc::fabric::{Group, Groups};
use ibnetdisc::{Fabric, Node};

use super::marks::{End, Ghost, Mark};

/// Beyond this, hosts become a count in their switch.
const MOST_HOSTS: usize = 16;

/// A row with no more boxes is drawn whole.
const MOST_UNFOLDED: usize = 16;

/// The same for a fabric that has no rows.
const MOST_UNFOLDED_WITHOUT_ROWS: usize = 128;

/// A row that would have more shapes is folded further.
const MOST_SHAPES: usize = 36;

/// How many shapes in a row findings may single out.
const MOST_SINGLED_OUT: usize = 32;

/// A finding that names more devices singles out only those that it is about.
const MOST_PER_FINDING: usize = 5;

/// Gives a switch's rank, if it has one.
pub type Rank<'a> = &'a dyn Fn(Node<'_>) -> Option<u32>;

pub enum Content<'a> {
    /// One box, or several that are folded together.
    Boxes(Vec<&'a Group<'a>>),
    Host(Node<'a>),
    Ghost(Ghost),
}

pub struct Shape<'a> {
    pub row: usize,
    pub content: Content<'a>,
}

/// What may be singled out.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit<'a> {
    Box(usize),
    Other(End<'a>),
}

pub struct Shapes<'a> {
    pub shapes: Vec<Shape<'a>>,
    /// The rows of switches, from the top. One more holds hosts and what is absent.
    pub titles: Vec<String>,
    boxes: &'a Groups<'a>,
    positions: HashMap<Unit<'a>, usize>,
}

impl<'a> Shapes<'a> {
    /// Without `ranks` there is one row of switches. `shows_all` folds none.
    pub fn new(
        fabric: &'a Fabric,
        boxes: &'a Groups<'a>,
        ranks: Option<Rank<'_>>,
        marks: &[Mark<'a>],
        shows_all: bool,
    ) -> Self {
        let (rows, titles) = rows(boxes, ranks.unwrap_or(&|_| None));
        let mut this = Self { shapes: Vec::new(), titles, boxes, positions: HashMap::new() };
        let mut singled = this.single_out(marks, &rows, shows_all);
        let hosts = fabric.nodes().filter(|&node| is_end_node(node));
        if hosts.clone().count() <= MOST_HOSTS {
            singled.extend(hosts.map(|host| Unit::Other(End::Node(host))));
        }
        let mut is_alone = vec![shows_all; boxes.len()];
        for unit in singled {
            match unit {
                Unit::Box(index) => is_alone[index] = true,
                Unit::Other(end) => this.add_other(end),
            }
        }
        if ranks.is_some() {
            this.add_rows(&rows, &is_alone);
        } else {
            this.add_surroundings(&is_alone);
        }
        this
    }

    /// The shape that stands for `end`, if it is drawn.
    pub fn of(&self, end: End<'a>) -> Option<usize> {
        self.positions.get(&self.unit(end)).copied()
    }

    fn unit(&self, end: End<'a>) -> Unit<'a> {
        let group = if let End::Node(node) = end { self.boxes.of(node) } else { None };
        group.map_or(Unit::Other(end), |group| Unit::Box(group.index()))
    }

    /// Takes the findings in turn, for as long as their rows have room.
    fn single_out(&self, marks: &[Mark<'a>], rows: &[usize], shows_all: bool) -> Vec<Unit<'a>> {
        let row_of = |unit: &Unit<'a>| if let Unit::Box(index) = unit { rows[*index] } else { self.titles.len() };
        let (mut singled, mut seen) = (Vec::new(), HashSet::new());
        let mut counts = vec![0; self.titles.len() + 1];
        for mark in marks {
            let is_drawn = |end: &End<'a>| !matches!(end, End::Node(node) if node.is_aggregation_node());
            let named: Vec<_> = mark.ends().filter(is_drawn).map(|end| self.unit(end)).collect();
            let mut mentions = HashMap::<_, usize>::new();
            named.iter().for_each(|unit| *mentions.entry(unit).or_default() += 1);
            let is_chief = |unit: &&Unit<'a>| {
                shows_all || mentions.len() <= MOST_PER_FINDING || mentions[unit] * MOST_PER_FINDING >= named.len()
            };
            let chiefs: Vec<_> = named.iter().filter(is_chief).filter(|&unit| !seen.contains(unit)).collect();
            if shows_all || chiefs.iter().all(|unit| counts[row_of(unit)] < MOST_SINGLED_OUT) {
                for unit in chiefs.into_iter().filter(|&unit| seen.insert(unit.clone())) {
                    counts[row_of(unit)] += 1;
                    singled.push(unit.clone());
                }
            }
        }
        singled
    }

    fn add_other(&mut self, end: End<'a>) {
        self.positions.entry(Unit::Other(end.clone())).or_insert_with(|| {
            let content = match end {
                End::Node(host) => Content::Host(host),
                End::Ghost(ghost) => Content::Ghost(ghost),
            };
            self.shapes.push(Shape { row: self.titles.len(), content });
            self.shapes.len() - 1
        });
    }

    /// Adds a shape for each box that has no key, and one for each key.
    fn add_boxes(&mut self, row: usize, members: &[&'a Group<'a>], key: impl Fn(usize) -> Option<usize>) {
        let mut folds = BTreeMap::<_, Vec<_>>::new();
        members.iter().for_each(|&group| folds.entry(key(group.index()).ok_or(group.index())).or_default().push(group));
        for fold in folds.into_values() {
            self.positions.extend(fold.iter().map(|group| (Unit::Box(group.index()), self.shapes.len())));
            self.shapes.push(Shape { row, content: Content::Boxes(fold) });
        }
    }

    fn add_rows(&mut self, rows: &[usize], is_alone: &[bool]) {
        let pods = self.pods(rows);
        let eventful: HashSet<_> = (0..rows.len()).filter(|&index| is_alone[index]).map(|index| pods[index]).collect();
        let keys: [&dyn Fn(usize) -> usize; 2] =
            [&|index| pods[index], &|index| if eventful.contains(&pods[index]) { pods[index] } else { 0 }];
        for row in 0..self.titles.len() {
            let members: Vec<_> = self.boxes.iter().filter(|group| rows[group.index()] == row).collect();
            let sound = || members.iter().map(|group| group.index()).filter(|&index| !is_alone[index]);
            let room = MOST_SHAPES.saturating_sub(members.len() - sound().count());
            let finest = keys.iter().find(|key| sound().map(key).collect::<HashSet<_>>().len() <= room);
            let folds = |index: usize| members.len() > MOST_UNFOLDED && !is_alone[index];
            self.add_boxes(row, &members, |index| folds(index).then(|| finest.map_or(0, |key| key(index))));
        }
    }

    /// In a large fabric without rows, all that is not next to a finding is one shape.
    fn add_surroundings(&mut self, is_alone: &[bool]) {
        let members: Vec<_> = self.boxes.iter().collect();
        let is_near: Vec<_> = members
            .iter()
            .map(|group| is_alone[group.index()] || self.neighbours(group).any(|other| is_alone[other]))
            .collect();
        let folds = members.len() > MOST_UNFOLDED_WITHOUT_ROWS && is_alone.contains(&true);
        let is_crowded = is_near.iter().filter(|&&is_near| is_near).count() > MOST_UNFOLDED_WITHOUT_ROWS;
        let stays = if is_crowded { is_alone } else { &is_near };
        self.add_boxes(0, &members, |index| (folds && !stays[index]).then_some(0));
    }

    /// By box, a number that it shares with those that it reaches without the top row. It is 0 if there are none.
    fn pods(&self, rows: &[usize]) -> Vec<usize> {
        let mut pods = vec![0; rows.len()];
        for first in 0..rows.len() {
            let is_in_pod = |index: usize| rows[index] != 0;
            let has_company = self
                .boxes
                .get(first)
                .is_some_and(|group| self.neighbours(group).any(|other| other != first && is_in_pod(other)));
            let mut waiting = Vec::from_iter(has_company.then_some(first));
            while let Some(index) = waiting.pop() {
                if is_in_pod(index) && pods[index] == 0 {
                    pods[index] = first + 1;
                    waiting.extend(self.boxes.get(index).into_iter().flat_map(|group| self.neighbours(group)));
                }
            }
        }
        pods
    }

    fn neighbours(&self, group: &Group<'a>) -> impl Iterator<Item = usize> {
        let far_nodes = group.nodes().iter().flat_map(|chip| chip.cables()).map(|(_, far)| far.node());
        far_nodes.filter_map(|node| Some(self.boxes.of(node)?.index()))
    }
}

/// The row of each box, and the title of each row. A director stands where its line boards do.
fn rows<'a>(boxes: &Groups<'a>, rank: Rank<'_>) -> (Vec<usize>, Vec<String>) {
    const NO_RANK: u32 = u32::MAX;
    let lowest = |group: &Group<'a>| group.nodes().iter().filter_map(|&chip| rank(chip)).max().unwrap_or(NO_RANK);
    let used = Vec::from_iter(boxes.iter().map(lowest).collect::<BTreeSet<_>>());
    let rows = boxes.iter().map(lowest).map(|rank| used.partition_point(|&other| other < rank)).collect();
    let title = |(row, &rank): (usize, &u32)| match if row == 0 { 0 } else { used[row - 1] + 1 } {
        _ if rank == NO_RANK => "no rank".to_owned(),
        highest if highest == rank => format!("rank {rank}"),
        highest => format!("ranks {highest}-{rank}"),
    };
    (rows, used.iter().enumerate().map(title).collect())
}

pub fn is_end_node(node: Node<'_>) -> bool {
    !node.is_switch() && !node.is_aggregation_node()
}
