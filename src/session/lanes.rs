//! Waiting requests, queued so that they spread over many nodes.

use std::collections::VecDeque;

use crate::grow::{self, OutOfMemory, TryPush, table_id};

table_id! {
    /// Something that a few requests at once can overwhelm, such as a node's agent.
    /// Number lanes densely from 0.
    pub(crate) AgentId
}

table_id! {
    EntryId
}

/// The most requests in one lane at a time. A second goes only when no idle lane has work.
const LANE_WIDTH: usize = 2;

/// The lanes that a request occupies while it is in flight.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    /// That of the agent which is to answer, if it is known. Its pace is remembered.
    pub agent: Option<AgentId>,
    /// One that stands for many agents, such as all those beyond a switch.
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

#[derive(Clone, Default)]
struct LaneState {
    head: Option<EntryId>,
    tail: Option<EntryId>,
    busy: u8,
    /// Whether it is in each of the `ready` lists.
    listed: [bool; LANE_WIDTH],
}

/// A first-in, first-out list for each lane, all threaded through one table.
pub(crate) struct Queue<J> {
    entries: Vec<Entry<J>>,
    free: Option<EntryId>,
    lanes: Vec<LaneState>,
    /// Target with work, by how many requests they have in flight. Stale entries are skipped.
    ready: [VecDeque<AgentId>; LANE_WIDTH],
    len: usize,
}

impl<J: Copy> Queue<J> {
    pub(super) fn new() -> Self {
        Self { entries: Vec::new(), free: None, lanes: Vec::new(), ready: Default::default(), len: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn push(&mut self, lane: AgentId, job: J) -> Result<(), OutOfMemory> {
        let entry = Entry { job, next: None };
        let id = self.free.unwrap_or(EntryId::new(self.entries.len()));
        match self.entries.get_mut(id.index()) {
            Some(reused) => self.free = std::mem::replace(reused, entry).next,
            None => self.entries.try_push(entry)?,
        }
        let state = self.state(lane)?;
        state.head.get_or_insert(id);
        if let Some(tail) = state.tail.replace(id) {
            self.entries[tail.index()].next = Some(id);
        }
        self.len += 1;
        self.list(lane)
    }

    /// Takes a job that all its lanes have room for, preferring idle lanes.
    pub(super) fn pop(&mut self, lanes_of: impl Fn(J) -> Target) -> Result<Option<J>, OutOfMemory> {
        while let Some((load, lane)) = (0..LANE_WIDTH).find_map(|load| Some((load, self.ready[load].pop_front()?))) {
            let state = &mut self.lanes[lane.index()];
            state.listed[load] = false;
            let Some(id) = state.head.filter(|_| usize::from(state.busy) == load) else {
                continue;
            };
            let Entry { job, next } = &mut self.entries[id.index()];
            let job = *job;
            state.head = std::mem::replace(next, self.free.replace(id));
            state.tail = state.head.and(state.tail);
            self.len -= 1;
            self.list(lane)?;
            match lanes_of(job).each().find(|&other| self.load(other) > load) {
                Some(busier) => self.push(busier, job)?,
                None => return Ok(Some(job)),
            }
        }
        Ok(None)
    }

    pub(super) fn has_room(&self, lanes: Target) -> bool {
        lanes.each().all(|lane| self.load(lane) < LANE_WIDTH)
    }

    pub(super) fn enter(&mut self, lanes: Target) -> Result<(), OutOfMemory> {
        lanes.each().try_for_each(|lane| {
            self.state(lane)?.busy += 1;
            self.list(lane)
        })
    }

    pub(super) fn leave(&mut self, lanes: Target) -> Result<(), OutOfMemory> {
        lanes.each().try_for_each(|lane| {
            self.state(lane)?.busy -= 1;
            self.list(lane)
        })
    }

    fn load(&self, lane: AgentId) -> usize {
        self.lanes.get(lane.index()).map_or(0, |state| state.busy.into())
    }

    fn state(&mut self, lane: AgentId) -> Result<&mut LaneState, OutOfMemory> {
        grow::extend_to(&mut self.lanes, lane.index() + 1, LaneState::default())?;
        Ok(&mut self.lanes[lane.index()])
    }

    fn list(&mut self, lane: AgentId) -> Result<(), OutOfMemory> {
        let state = &mut self.lanes[lane.index()];
        let load = usize::from(state.busy);
        if state.head.is_some() && state.listed.get(load) == Some(&false) {
            state.listed[load] = true;
            self.ready[load].try_push(lane)?;
        }
        Ok(())
    }
}
