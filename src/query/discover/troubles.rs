//! Problems whose nodes have no place in the fabric yet.

use std::cmp::Reverse;

use super::survey::{End, FoundId, Survey};
use crate::fabric::{Place, Problem, ProblemKind};
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::Attribute;

#[derive(Default)]
pub(super) struct Troubles(Vec<(FoundId, Option<u8>, Problem)>);

impl Troubles {
    pub fn add(&mut self, node: FoundId, port: Option<u8>, problem: Problem) -> Result<(), OutOfMemory> {
        self.0.try_push((node, port, problem))
    }

    /// Adds a problem with a node or port itself, on that node's route.
    pub fn add_at(
        &mut self,
        survey: &Survey,
        node: FoundId,
        port: Option<u8>,
        kind: ProblemKind,
    ) -> Result<(), OutOfMemory> {
        self.add(node, port, Problem { route: Some(survey.node(node).route), ..Problem::new(kind, None) })
    }

    /// Adds that what is beyond `near` has the GUID of another device.
    pub fn add_duplicate(&mut self, survey: &Survey, near: End, guid: u64) -> Result<(), OutOfMemory> {
        let problem = Problem {
            route: survey.route_beyond(near),
            attribute: Some(Attribute::NODE_INFO),
            subject: guid,
            ..Problem::new(ProblemKind::DuplicateNodeGuid, None)
        };
        self.add(near.node, Some(near.port), problem)
    }

    /// The problems in the order in which their nodes were placed, which does not depend on timing.
    pub fn into_problems(
        self,
        place: impl Fn(FoundId, Option<u8>) -> Option<Place>,
    ) -> Result<Vec<Problem>, OutOfMemory> {
        let placed = self.0.into_iter().map(|(node, port, problem)| Problem { place: place(node, port), ..problem });
        let mut problems = grow::collect(placed)?;
        problems.sort_unstable_by_key(|problem| {
            (problem.place.map(|place| (Reverse(place.node), place.port)), problem.attribute, problem.kind)
        });
        Ok(problems)
    }
}
