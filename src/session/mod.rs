//! Requests in flight: the window, fairness between nodes, and resends.
//!
//! A `Work` says what to ask and takes the answers. The scheduler takes
//! packets and the time, and gives packets and its next deadline. Only the driver touches a transport.

#![forbid(unsafe_code)]

mod driver;
mod lanes;
mod timing;
mod window;

use std::num::NonZeroU32;
use std::time::Duration;

pub(crate) use lanes::{AgentId, Queue, Target};

use crate::Error;
use crate::fabric::{Place, Problem, ProblemKind};
use crate::mad::{Request, SmpRequest};
use crate::port::Transport;

/// An open port, and what has been learned of the fabric's pace through it. Keep one for many queries.
#[derive(Debug)]
pub struct Session<T> {
    transport: T,
}

impl<T: Transport> Session<T> {
    /// Starts a session on `transport`, such as a [`LocalPort`](crate::LocalPort).
    pub fn new(transport: T) -> Self {
        Self { transport }
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The transport. Packets that others send or receive through it are not counted.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    /// Does all of `work`, and returns the number of packets sent.
    pub(crate) fn run<W: Work>(&mut self, options: &RequestOptions, work: &mut W) -> Result<u32, Error> {
        driver::run(&mut self.transport, options, work)
    }
}

/// How requests are sent, for a scan or for reading tables.
#[derive(Clone)]
#[non_exhaustive]
pub struct RequestOptions {
    /// A hard cap on packets outstanding, resends included. Above 128 counts as 128.
    ///
    /// `None` takes `IBND_MAX_SMPS` if that is set. Otherwise 8 are in flight, and overdue ones don't count.
    pub max_smps: Option<NonZeroU32>,
    /// How long the last attempt waits. The default is one second.
    pub timeout: Duration,
    /// How often a request is sent again on one route. The default is 3.
    pub retries: u32,
    /// The M_Key for every request.
    pub mkey: u64,
}

impl Default for RequestOptions {
    fn default() -> Self {
        Self { max_smps: None, timeout: Duration::from_secs(1), retries: 3, mkey: 0 }
    }
}

/// Leaves out the M_Key, which is a secret.
impl std::fmt::Debug for RequestOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RequestOptions")
            .field("max_smps", &self.max_smps)
            .field("timeout", &self.timeout)
            .field("retries", &self.retries)
            .finish_non_exhaustive()
    }
}

/// Why a request failed for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    NoAnswer,
    Status(u16),
    Malformed,
}

impl Failure {
    pub fn problem(self, request: &SmpRequest, place: Option<Place>) -> Problem {
        /// What monitors expect to read, even on a machine whose `ETIMEDOUT` differs.
        const TIMED_OUT: u16 = 110;
        let (kind, status) = match self {
            Self::NoAnswer => (ProblemKind::NoAnswer, TIMED_OUT),
            Self::Status(status) => (ProblemKind::BadStatus, status),
            Self::Malformed => (ProblemKind::MalformedAnswer, 0),
        };
        Problem {
            route: Some(request.route),
            attribute: Some(request.attribute),
            modifier: request.modifier,
            status,
            ..Problem::new(kind, place)
        }
    }
}

/// A good answer to a request.
pub(crate) struct Answer<'a, R: Request> {
    pub request: &'a R,
    pub data: &'a R::Payload,
    /// Whether it answers a resend, which suggests that the route loses packets.
    pub was_resent: bool,
    /// Whether it took so long that a cable could have been moved meanwhile.
    pub follows_outage: bool,
}

/// A set of requests that grows as answers come.
pub(crate) trait Work {
    /// Names a request. Many wait at once, so keep it small.
    type Job: Copy;

    type Request: Request;

    fn request(&self, job: Self::Job) -> Self::Request;

    /// They must include the lane that `job` was queued in.
    fn target(&self, job: Self::Job) -> Target;

    /// Whether `data` can be the answer. If not, the request is sent again.
    fn is_plausible(&self, _job: Self::Job, _data: &<Self::Request as Request>::Payload) -> bool {
        true
    }

    fn answered(
        &mut self,
        job: Self::Job,
        answer: Answer<'_, Self::Request>,
        queue: &mut Queue<Self::Job>,
    ) -> Result<(), Error>;

    fn failed(
        &mut self,
        job: Self::Job,
        request: &Self::Request,
        failure: Failure,
        queue: &mut Queue<Self::Job>,
    ) -> Result<(), Error>;

    /// Called first, and whenever every request is settled. The run ends when this queues nothing.
    fn idle(&mut self, queue: &mut Queue<Self::Job>) -> Result<(), Error>;

    /// Told of each packet as it leaves; `attempt` counts from 0.
    fn sending(&mut self, _request: &Self::Request, _attempt: u32) {}
}
