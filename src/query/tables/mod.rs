//! Reads the tables from the switches, through the scan's scheduler.

mod locate;

use locate::Locator;

use crate::Error;
use crate::fabric::table::{Table, UNICAST_LIDS, Unread};
use crate::fabric::{Fabric, Node, Place, Problem, ProblemKind};
use crate::mad::{Attribute, Data, NodeInfo, Route, SmpRequest, SwitchInfo};
use crate::port::Transport;
use crate::session::{AgentId, Answer, Failure, Queue, RequestOptions, Session, Target, Work};

const BLOCK_LEN: usize = size_of::<Data>();

/// How many tables are held at once. One request for each fills the widest window, even if most are slow.
const MOST_OPEN: usize = 128;

/// How many of one switch's blocks are asked for at once.
const BLOCKS_AHEAD: usize = 2;

impl Fabric {
    /// Reads each switch's linear forwarding table through `transport`, and gives it to `each` when it is whole.
    ///
    /// The fabric may be a loaded one, if the local node is in it. Each switch's GUID is checked first, and
    /// one that fails is tried on up to three routes. The result is the switches that gave no table.
    ///
    /// ```
    /// # let topology = ibnetdisc_sim::shapes::fat_tree(16, 8).routed();
    /// # let (fabric, mut port) = (topology.scan(), ibnetdisc_sim::Wire::new(topology));
    /// let lid = fabric.start().port(1).unwrap().lid();
    /// let mut exits = Vec::new();
    /// let unread = fabric.read_tables(&mut port, &Default::default(), |table| exits.push(table.exit(lid)))?;
    /// assert!(unread.is_empty());
    /// assert_eq!(exits.len(), fabric.switches().count());
    /// # Ok::<(), ibnetdisc::Error>(())
    /// ```
    pub fn read_tables(
        &self,
        transport: &mut dyn Transport,
        options: &RequestOptions,
        each: impl FnMut(Table<'_>),
    ) -> Result<Vec<Unread<'_>>, Error> {
        Session::new(transport).read_tables(self, options, each)
    }
}

impl<T: Transport> Session<T> {
    /// Reads each switch's linear forwarding table. See [`Fabric::read_tables`].
    pub fn read_tables<'a>(
        &mut self,
        fabric: &'a Fabric,
        options: &RequestOptions,
        mut each: impl FnMut(Table<'_>),
    ) -> Result<Vec<Unread<'a>>, Error> {
        let mut reader = Reader {
            fabric,
            locator: Locator::new(fabric),
            readings: fabric.switches().map(Reading::new).collect(),
            waiting: Vec::new(),
            has_begun: false,
            each: &mut each,
        };
        self.run(options, &mut reader)?;
        let unread = reader.readings.iter().filter(|reading| !reading.is_done);
        Ok(unread.map(|reading| Unread { switch: reading.switch, problem: reading.problem }).collect())
    }
}

#[derive(Clone, Copy)]
enum Ask {
    /// NodeInfo of the local node.
    Home,
    /// NodeInfo of a switch, to see that its route leads to it.
    Identity,
    /// SwitchInfo, since the table's length may have changed since the scan.
    Length,
    Block(u16),
}

#[derive(Clone, Copy)]
struct Job {
    /// A position in [`Reader::readings`].
    reading: u32,
    ask: Ask,
}

impl Job {
    fn agent(self) -> AgentId {
        AgentId::new(self.reading as usize)
    }

    fn enqueue(reading: usize, ask: Ask, queue: &mut Queue<Self>) -> Result<(), Error> {
        let job = Self { reading: reading as u32, ask };
        Ok(queue.push(job.agent(), job)?)
    }
}

struct Reading<'a> {
    switch: Node<'a>,
    ports: Vec<u8>,
    blocks_asked: usize,
    blocks_read: usize,
    is_done: bool,
    problem: Option<Problem>,
}

impl<'a> Reading<'a> {
    fn new(switch: Node<'a>) -> Self {
        Self { switch, ports: Vec::new(), blocks_asked: 0, blocks_read: 0, is_done: false, problem: None }
    }

    fn blocks(&self) -> usize {
        self.ports.len().div_ceil(BLOCK_LEN)
    }

    fn place(&self) -> Option<Place> {
        Some(Place { node: self.switch.id(), guid: self.switch.guid(), port: None })
    }
}

struct Reader<'a, 'each> {
    fabric: &'a Fabric,
    locator: Locator<'a>,
    readings: Vec<Reading<'a>>,
    /// The readings that have a working route and have not been opened.
    waiting: Vec<usize>,
    has_begun: bool,
    each: &'each mut dyn FnMut(Table<'_>),
}

impl Reader<'_, '_> {
    fn open_next(&mut self, queue: &mut Queue<Job>) -> Result<(), Error> {
        self.waiting.pop().map_or(Ok(()), |reading| Job::enqueue(reading, Ask::Length, queue))
    }

    /// Asks for more of a table, or hands it over.
    fn advance(&mut self, position: usize, queue: &mut Queue<Job>) -> Result<(), Error> {
        let reading = &mut self.readings[position];
        while reading.blocks_asked < reading.blocks().min(reading.blocks_read + BLOCKS_AHEAD) {
            Job::enqueue(position, Ask::Block(reading.blocks_asked as u16), queue)?;
            reading.blocks_asked += 1;
        }
        if reading.blocks_read < reading.blocks() {
            return Ok(());
        }
        reading.is_done = true;
        (self.each)(Table { guid: reading.switch.guid(), ports: &std::mem::take(&mut reading.ports) });
        self.open_next(queue)
    }
}

impl Work for Reader<'_, '_> {
    type Job = Job;
    type Request = SmpRequest;

    fn request(&self, job: Job) -> SmpRequest {
        let route = self.locator.route(self.readings[job.reading as usize].switch);
        let (route, attribute, modifier) = match job.ask {
            Ask::Home => (Route::default(), Attribute::NODE_INFO, 0),
            Ask::Identity => (route, Attribute::NODE_INFO, 0),
            Ask::Length => (route, Attribute::SWITCH_INFO, 0),
            Ask::Block(block) => (route, Attribute::LINEAR_FORWARDING_TABLE, block.into()),
        };
        SmpRequest { route, attribute, modifier }
    }

    fn target(&self, job: Job) -> Target {
        Target::agent(job.agent())
    }

    fn is_plausible(&self, job: Job, data: &Data) -> bool {
        !matches!(job.ask, Ask::Home | Ask::Identity) || NodeInfo(*data).is_possible()
    }

    fn answered(&mut self, job: Job, answer: Answer<'_, SmpRequest>, queue: &mut Queue<Job>) -> Result<(), Error> {
        let position = job.reading as usize;
        let reading = &mut self.readings[position];
        let info = NodeInfo(*answer.data);
        match job.ask {
            Ask::Home => match self.fabric.node_by_guid(info.guid()) {
                Some(home) => self.locator.set_home(home, info.local_port()),
                None if reading.switch.route().is_some() => {}
                None => return Err(Error::OtherFabric(info.guid())),
            },
            Ask::Identity if info.guid() == reading.switch.guid() => self.locator.set_confirmed(reading.switch, true),
            Ask::Identity => {
                let problem = Problem::new(ProblemKind::FabricChanged, reading.place());
                reading.problem = Some(Problem { route: Some(answer.request.route), ..problem });
            }
            Ask::Length => {
                let len = usize::from(SwitchInfo(*answer.data).linear_table_top()) + 1;
                reading.ports = vec![Table::NO_ROUTE; len.min(UNICAST_LIDS)];
                (reading.blocks_asked, reading.blocks_read) = (0, 0);
                self.advance(position, queue)?;
            }
            Ask::Block(block) => {
                // After another block has failed, the table is gone.
                if let Some(entries) = reading.ports.chunks_mut(BLOCK_LEN).nth(block.into()) {
                    entries.copy_from_slice(&answer.data[..entries.len()]);
                    reading.blocks_read += 1;
                    self.advance(position, queue)?;
                }
            }
        }
        Ok(())
    }

    fn failed(&mut self, job: Job, request: &SmpRequest, failure: Failure, _: &mut Queue<Job>) -> Result<(), Error> {
        if matches!(job.ask, Ask::Home) {
            return Err(Error::Start(Box::new(failure.problem(request, None))));
        }
        let reading = &mut self.readings[job.reading as usize];
        reading.problem = Some(failure.problem(request, reading.place()));
        reading.ports = Vec::new();
        self.locator.set_confirmed(reading.switch, false);
        Ok(())
    }

    /// Finds routes, a hop further each time, until no more can be found. Then reads.
    fn idle(&mut self, queue: &mut Queue<Job>) -> Result<(), Error> {
        if !self.readings.is_empty() && !std::mem::replace(&mut self.has_begun, true) {
            return Job::enqueue(0, Ask::Home, queue);
        }
        self.waiting.clear();
        let paths = self.locator.untried_paths()?;
        for (position, reading) in self.readings.iter().enumerate().filter(|(_, reading)| !reading.is_done) {
            if self.locator.is_confirmed(reading.switch) {
                self.waiting.push(position);
            } else if self.locator.try_another(reading.switch, paths[reading.switch.id().index()]) {
                Job::enqueue(position, Ask::Identity, queue)?;
            }
        }
        if queue.is_empty() {
            (0..MOST_OPEN).try_for_each(|_| self.open_next(queue))?;
        }
        Ok(())
    }
}
