//! Our additions, declared in `ibnetdisc_ext.h`.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::edge;
use super::mad::ib_portid_t;
use super::types::{ibnd_fabric_t, ibnd_node_t};
use super::view::{self, private};
use crate::fabric::{Completeness, ProblemKind};

/// Room for a sentence with the longest route in it.
const MESSAGE_LEN: usize = 512;

/// Whether a fabric holds all that was asked for.
#[repr(C)]
#[allow(clippy::enum_variant_names, reason = "C has one name space")]
pub enum ibnd_completeness {
    /// It came from a stock cache file, which does not say, and shows no gap.
    IBND_FABRIC_UNKNOWN = 0,
    /// Every request was answered, and the answers agree.
    IBND_FABRIC_COMPLETE = 1,
    /// Something is missing; `ibnd_iter_problems` says what.
    IBND_FABRIC_PARTIAL = 2,
}

/// What went wrong. Later versions may add kinds.
#[repr(C)]
#[allow(clippy::enum_variant_names, reason = "C has one name space")]
pub enum ibnd_problem_kind {
    /// A request went unanswered on every route that was tried.
    IBND_PROBLEM_NO_ANSWER = 1,
    /// A node refused a request, or stayed busy.
    IBND_PROBLEM_BAD_STATUS = 2,
    /// An answer made no sense.
    IBND_PROBLEM_MALFORMED_ANSWER = 3,
    /// A port lies beyond the 63 hops that a route can hold.
    IBND_PROBLEM_ROUTE_TOO_LONG = 4,
    /// Two devices have one node GUID, or a cable moved during the scan.
    IBND_PROBLEM_DUPLICATE_NODE_GUID = 5,
    /// Two ports have one port GUID. This leaves a fabric complete.
    IBND_PROBLEM_DUPLICATE_PORT_GUID = 6,
    /// Two ports have one LID. This leaves a fabric complete.
    IBND_PROBLEM_DUPLICATE_LID = 7,
    /// A cache file's records don't fit together.
    IBND_PROBLEM_INCOMPLETE_CACHE_RECORD = 8,
    /// The route to a switch came to lead somewhere else during the scan.
    IBND_PROBLEM_FABRIC_CHANGED = 9,
    /// The link of the port that scanned is down, so only the local node was seen.
    IBND_PROBLEM_LOCAL_LINK_DOWN = 10,
    /// In a cache file that lists no problems, a switch port is up, but what it leads to is missing.
    IBND_PROBLEM_LOOSE_END = 11,
}

impl From<ProblemKind> for ibnd_problem_kind {
    fn from(kind: ProblemKind) -> Self {
        match kind {
            ProblemKind::NoAnswer => Self::IBND_PROBLEM_NO_ANSWER,
            ProblemKind::BadStatus => Self::IBND_PROBLEM_BAD_STATUS,
            ProblemKind::MalformedAnswer => Self::IBND_PROBLEM_MALFORMED_ANSWER,
            ProblemKind::RouteTooLong => Self::IBND_PROBLEM_ROUTE_TOO_LONG,
            ProblemKind::DuplicateNodeGuid => Self::IBND_PROBLEM_DUPLICATE_NODE_GUID,
            ProblemKind::DuplicatePortGuid => Self::IBND_PROBLEM_DUPLICATE_PORT_GUID,
            ProblemKind::DuplicateLid => Self::IBND_PROBLEM_DUPLICATE_LID,
            // The last two arise only in text, which C callers cannot load.
            ProblemKind::IncompleteCacheRecord | ProblemKind::MissingRecord | ProblemKind::OneSidedCable => {
                Self::IBND_PROBLEM_INCOMPLETE_CACHE_RECORD
            }
            ProblemKind::FabricChanged => Self::IBND_PROBLEM_FABRIC_CHANGED,
            ProblemKind::LocalLinkDown => Self::IBND_PROBLEM_LOCAL_LINK_DOWN,
            ProblemKind::LooseEnd => Self::IBND_PROBLEM_LOOSE_END,
        }
    }
}

/// One thing that a scan missed or found wrong. Later versions may add fields at the end.
#[repr(C)]
pub struct ibnd_problem {
    /// What happened.
    pub kind: ibnd_problem_kind,
    /// The route on which it happened, or NULL.
    pub route: *const ib_portid_t,
    /// The node nearest to it, or NULL.
    pub node: *mut ibnd_node_t,
    /// The port of that node, or -1.
    pub portnum: c_int,
    /// The attribute that was asked for, or 0.
    pub attribute: u16,
    /// The status in the answer, 110 when none came, or 0.
    pub status: u16,
    /// A sentence for people.
    pub message: *const c_char,
}

pub type ibnd_problem_t = ibnd_problem;

/// Called for each problem. The problem, its route and its message last only until it returns.
pub type ibnd_iter_problem_func_t =
    Option<unsafe extern "C-unwind" fn(problem: *const ibnd_problem_t, user_data: *mut c_void)>;

/// Calls `func`, unless it is NULL, for each of the fabric's problems. Returns their number.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_iter_problems(
    fabric: *mut ibnd_fabric_t,
    func: ibnd_iter_problem_func_t,
    user_data: *mut c_void,
) -> c_int {
    let problem_at = |position: usize| {
        // SAFETY: the fabric is null or live. The borrow ends before any callback.
        unsafe { private(fabric) }.and_then(|it| {
            let problem = *it.problems.get(position)?;
            Some((problem, it.arena.node(problem.place.map(|place| place.node))))
        })
    };
    let mut count = 0;
    while let Some((problem, node)) = problem_at(count) {
        count += 1;
        let Some(func) = func else { continue };
        let route = problem.route.map(|route| view::port_id(&route, &ib_portid_t::default()));
        let mut message = [0; MESSAGE_LEN];
        let problem = ibnd_problem {
            kind: problem.kind.into(),
            route: route.as_ref().map_or(ptr::null(), ptr::from_ref),
            node,
            portnum: problem.place.and_then(|place| place.port).map_or(-1, c_int::from),
            attribute: problem.attribute.map_or(0, |attribute| attribute.0),
            status: problem.status,
            // SAFETY: the buffer has that many bytes.
            message: unsafe { edge::write_cut(message.as_mut_ptr(), MESSAGE_LEN, &problem) },
        };
        // SAFETY: `func` takes a problem and `user_data`.
        unsafe { func(&problem, user_data) };
    }
    count.try_into().unwrap_or(c_int::MAX)
}

/// Whether the fabric is complete or partial. A NULL fabric is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_fabric_completeness(fabric: *mut ibnd_fabric_t) -> ibnd_completeness {
    // SAFETY: the fabric is null or live.
    match unsafe { private(fabric) }.map(|it| it.completeness) {
        Some(Completeness::Complete) => ibnd_completeness::IBND_FABRIC_COMPLETE,
        Some(Completeness::Partial) => ibnd_completeness::IBND_FABRIC_PARTIAL,
        Some(Completeness::Unknown) | None => ibnd_completeness::IBND_FABRIC_UNKNOWN,
    }
}
