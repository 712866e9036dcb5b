//! An open port, and the scheduler that keeps requests in flight through it.
//!
//! A query says what to ask and takes the answers. The scheduler takes packets and the time, and gives packets and
//! its next deadline. Only the driver touches a transport. `docs/scheduler.md` explains the rules.

#![forbid(unsafe_code)]

mod driver;
mod flight;
mod ledger;
mod options;
mod pace;
mod queue;
mod resend;
mod scheduler;
mod window;
mod work;

pub use options::RequestOptions;
pub(crate) use queue::{AgentId, Queue, Target, Turn};
pub(crate) use work::{Answer, Failure, Work};

use crate::Error;
use crate::port::{self, Transport};

/// An open port, and what has been learned of the fabric's pace through it. Keep one for many queries.
///
/// ```
/// use ibnetdisc::ScanOptions;
/// use ibnetdisc::session::Session;
///
/// # let port = ibnetdisc_sim::Wire::new(ibnetdisc_sim::shapes::fat_tree(16, 8).routed());
/// // let port = ibnetdisc::LocalPort::open(None, None)?;
/// let (mut session, options) = (Session::new(port), ScanOptions::default());
/// let fabric = session.scan(&options, |_| {})?;
/// let mut tables = 0;
/// session.read_tables(&fabric, &options.requests, |_| tables += 1)?;
/// assert_eq!(tables, fabric.switches().count());
/// # Ok::<(), ibnetdisc::Error>(())
/// ```
#[derive(Debug)]
pub struct Session<T> {
    transport: T,
    memory: Memory,
}

/// What outlives a query.
#[derive(Debug, Default)]
struct Memory {
    ledger: ledger::Ledger,
    window: window::Window,
    pace: pace::FabricPace,
}

impl<T: Transport> Session<T> {
    /// Starts a session on `transport`, such as a [`LocalPort`](crate::LocalPort).
    pub fn new(transport: T) -> Self {
        Self { transport, memory: Memory::default() }
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The transport. Only the session may send and receive through it.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    /// Ends the session.
    pub fn into_transport(self) -> T {
        self.transport
    }

    /// Does all of `work`, and returns the number of packets sent.
    pub(crate) fn run<W: Work>(&mut self, options: &RequestOptions, work: &mut W) -> Result<u32, Error> {
        let limits = options.limits(port::site_cap()?);
        driver::run(&mut self.transport, scheduler::Scheduler::new(&mut self.memory, limits, work))
    }
}
