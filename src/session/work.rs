//! What a query gives the scheduler, and what it gets back.

use super::{Queue, Target};
use crate::Error;
use crate::fabric::{Place, Problem, ProblemKind};
use crate::mad::{Request, SmpRequest};

/// A set of requests that grows as answers come.
pub(crate) trait Work {
    /// Names a request. Many wait at once, so keep it small.
    type Job: Copy;
    type Request: Request;

    fn request(&self, job: Self::Job) -> Self::Request;

    /// Who is to answer `job`, as far as is known by now.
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

    /// `job` was never sent, since its agent had just left two requests unanswered.
    fn skipped(&mut self, job: Self::Job, request: &Self::Request, queue: &mut Queue<Self::Job>) -> Result<(), Error> {
        self.failed(job, request, Failure::NoAnswer, queue)
    }

    /// Called first, and whenever every request is settled. The run ends when this queues nothing.
    fn idle(&mut self, queue: &mut Queue<Self::Job>) -> Result<(), Error>;

    /// Told of each packet as it is handed to the kernel; `attempt` counts from 0.
    fn sending(&mut self, _request: &Self::Request, _attempt: u32) {}
}

/// A good answer to a request.
pub(crate) struct Answer<'a, R: Request> {
    pub request: &'a R,
    pub data: &'a R::Payload,
    /// Whether it answers a resend, which suggests that the route loses packets.
    pub was_resent: bool,
    /// Whether that resend came so late that a cable could have been moved meanwhile.
    pub follows_outage: bool,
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
