//! Waiting requests, queued so that they spread over many agents.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grow::{self, OutOfMemory, TryPush, table_id};

table_id! {
    /// A management agent, which a few requests at once can overwhelm. Number them densely from 0.
    /// Lower numbers are served first, which keeps a scan close to breadth first, and so its routes short.
    pub(crate) AgentId
}

table_id! {
    EntryId
}

/// The most requests for one agent at a time, as on stock. A second goes only when no idle agent has work.
const MOST_AT_AGENT: usize = 2;

/// Who is to answer a request.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Target {
    /// The agent, if it is known.
    pub agent: Option<AgentId>,
    /// Stands for many agents, such as all those beyond one switch, and takes as few requests at a time as one.
    pub group: Option<AgentId>,
}

impl Target {
    pub fn agent(agent: AgentId) -> Self {
        Self { agent: Some(agent), group: None }
    }

    fn each(self) -> impl Iterator<Item = AgentId> {
        self.agent.into_iter().chain(self.group)
    }
}

struct Entry<J> {
    job: J,
    next: Option<EntryId>,
}

/// What outranks an agent's number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Turn {
    /// It is slow, so the whole query may come to wait for it.
    First,
    #[default]
    InOrder,
    /// Its answers lead to no further requests.
    Last,
}

#[derive(Clone, Default)]
struct Line {
    head: Option<EntryId>,
    tail: Option<EntryId>,
    load: u8,
    turn: Turn,
    /// Whether it is in a `ready` list, for each load.
    is_listed: [bool; MOST_AT_AGENT],
}

/// A first-in, first-out line for each agent, all threaded through one table.
pub(crate) struct Queue<J> {
    entries: Vec<Entry<J>>,
    free: Option<EntryId>,
    lines: Vec<Line>,
    /// Agents with work, by their load. Stale entries are skipped.
    ready: [BinaryHeap<Reverse<(Turn, AgentId)>>; MOST_AT_AGENT],
    len: usize,
    is_capped: bool,
}

impl<J: Copy> Queue<J> {
    pub(super) fn new(is_capped: bool) -> Self {
        Self { entries: Vec::new(), free: None, lines: Vec::new(), ready: Default::default(), len: 0, is_capped }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether unanswered requests are waited for a few at a time, so that each one costs seconds.
    pub fn is_capped(&self) -> bool {
        self.is_capped
    }

    pub fn push(&mut self, agent: AgentId, job: J) -> Result<(), OutOfMemory> {
        let entry = Entry { job, next: None };
        let id = self.free.unwrap_or(EntryId::new(self.entries.len()));
        match self.entries.get_mut(id.index()) {
            Some(reused) => self.free = std::mem::replace(reused, entry).next,
            None => self.entries.try_push(entry)?,
        }
        let line = self.line(agent)?;
        line.head.get_or_insert(id);
        if let Some(tail) = line.tail.replace(id) {
            self.entries[tail.index()].next = Some(id);
        }
        self.len += 1;
        self.list(agent)
    }

    /// Takes effect when the agent next has room and work.
    pub fn set_turn(&mut self, agent: AgentId, turn: Turn) -> Result<(), OutOfMemory> {
        self.line(agent)?.turn = turn;
        Ok(())
    }

    /// Takes a job that its target has room for, preferring idle agents.
    pub(super) fn pop(&mut self, target_of: impl Fn(J) -> Target) -> Result<Option<(J, Target)>, OutOfMemory> {
        while let Some((load, Reverse((_, agent)))) =
            (0..MOST_AT_AGENT).find_map(|load| Some((load, self.ready[load].pop()?)))
        {
            let line = &mut self.lines[agent.index()];
            line.is_listed[load] = false;
            let Some(id) = line.head.filter(|_| usize::from(line.load) == load) else {
                continue;
            };
            let Entry { job, next } = &mut self.entries[id.index()];
            let job = *job;
            line.head = std::mem::replace(next, self.free.replace(id));
            line.tail = line.head.and(line.tail);
            self.len -= 1;
            self.list(agent)?;
            let target = target_of(job);
            match target.each().find(|&other| self.load(other) > load) {
                Some(busier) => self.push(busier, job)?,
                None => return Ok(Some((job, target))),
            }
        }
        Ok(None)
    }

    pub(super) fn has_room(&self, target: Target) -> bool {
        target.each().all(|agent| self.load(agent) < MOST_AT_AGENT)
    }

    /// Changes what a request counts against, from `held` to `target`.
    pub(super) fn hold(&mut self, held: &mut Target, target: Target) -> Result<(), OutOfMemory> {
        let released = std::mem::replace(held, target);
        for agent in target.each() {
            self.line(agent)?.load += 1;
        }
        for agent in released.each() {
            self.line(agent)?.load -= 1;
        }
        released.each().chain(target.each()).try_for_each(|agent| self.list(agent))
    }

    fn load(&self, agent: AgentId) -> usize {
        self.lines.get(agent.index()).map_or(0, |line| line.load.into())
    }

    fn line(&mut self, agent: AgentId) -> Result<&mut Line, OutOfMemory> {
        grow::extend_to(&mut self.lines, agent.index() + 1, Line::default())?;
        Ok(&mut self.lines[agent.index()])
    }

    fn list(&mut self, agent: AgentId) -> Result<(), OutOfMemory> {
        let line = &mut self.lines[agent.index()];
        let load = usize::from(line.load);
        if line.head.is_some() && line.is_listed.get(load) == Some(&false) {
            line.is_listed[load] = true;
            self.ready[load].try_reserve(1)?;
            self.ready[load].push(Reverse((line.turn, agent)));
        }
        Ok(())
    }
}
