//! The few subnet management requests that show whether a fabric is still as it was scanned.

use std::sync::Arc;

use super::readings::{Readings, Unread, all_ports, by_agent};
use crate::Error;
use crate::fabric::Port;
use crate::mad::{Attribute, Data, NodeInfo, PortInfo, Route, SmpRequest};
use crate::port::Transport;
use crate::session::{AgentId, Answer, Failure, Queue, RequestOptions, Session, Target, Work};

/// Asks who answers at the LID of each port that `is_doubtful`, and takes back what was read from another.
pub(super) fn confirm_lids<T: Transport>(
    session: &mut Session<T>,
    options: &RequestOptions,
    readings: &mut Readings,
    is_doubtful: impl Fn(Port<'_>) -> bool,
) -> Result<(), Error> {
    let fabric = Arc::clone(readings.fabric());
    let read: Vec<_> = all_ports(&fabric).filter(|&port| matches!(readings.at(port), Some(Ok(_)))).collect();
    let agents: Vec<_> = by_agent(&read).filter(|ports| ports.iter().any(|&port| is_doubtful(port))).collect();
    let sent = ask_each(
        session,
        options,
        (0..agents.len()).map(AgentId::new).collect(),
        |at| SmpRequest { route: Route::to_lid(agents[at][0].lid()), attribute: Attribute::NODE_INFO, modifier: 0 },
        |at, answer| {
            let (port, node) = (agents[at][0], agents[at][0].node());
            let why = match answer.map(|data| NodeInfo(*data)) {
                Ok(info) if info.guid() == node.guid() && (node.is_switch() || info.local_port() == port.number()) => {
                    return;
                }
                Ok(_) => Unread::LidTaken,
                Err(failure) => failure.into(),
            };
            agents[at].iter().for_each(|&port| readings.set(port, Err(why)));
        },
    )?;
    readings.packets_sent += sent;
    Ok(())
}

/// Reads the PortInfo of `ports` by the scan's routes. Gives whether any has changed, and the packets sent.
pub(super) fn poll_ports<'a, T: Transport>(
    session: &mut Session<T>,
    options: &RequestOptions,
    ports: impl Iterator<Item = Port<'a>>,
) -> Result<(bool, u64), Error> {
    let known = |port: Port<'a>| Some((port, port.node().route()?, port.raw_info().filter(|it| it.state() != 0)?));
    let ports: Vec<_> = ports.filter_map(known).collect();
    let mut has_changed = false;
    let sent = ask_each(
        session,
        options,
        ports.iter().map(|(port, ..)| AgentId::new(port.node().id().index())).collect(),
        |at| SmpRequest { route: *ports[at].1, attribute: Attribute::PORT_INFO, modifier: ports[at].0.number().into() },
        |at, answer| {
            let (port, _, scanned) = ports[at];
            let has_own_lid = port.number() == 0 || !port.node().is_switch();
            let gist = |info: &PortInfo| (info.state(), info.is_link_up(), has_own_lid.then(|| info.lid()));
            has_changed |= !answer.is_ok_and(|data| gist(&PortInfo(*data)) == gist(scanned));
        },
    )?;
    Ok((has_changed, sent))
}

/// Sends one request for each entry of `agents`. Both closures are given its position.
fn ask_each<T: Transport>(
    session: &mut Session<T>,
    options: &RequestOptions,
    agents: Vec<AgentId>,
    request: impl Fn(usize) -> SmpRequest,
    settle: impl FnMut(usize, Result<&Data, Failure>),
) -> Result<u64, Error> {
    session.run(options, &mut Batch { agents, request, settle, has_begun: false }).map(u64::from)
}

struct Batch<R, S> {
    agents: Vec<AgentId>,
    request: R,
    settle: S,
    has_begun: bool,
}

impl<R: Fn(usize) -> SmpRequest, S: FnMut(usize, Result<&Data, Failure>)> Work for Batch<R, S> {
    type Job = usize;
    type Request = SmpRequest;

    fn request(&self, job: usize) -> SmpRequest {
        (self.request)(job)
    }

    fn target(&self, job: usize) -> Target {
        Target::agent(self.agents[job])
    }

    fn is_plausible(&self, job: usize, data: &Data) -> bool {
        self.request(job).attribute != Attribute::NODE_INFO || NodeInfo(*data).is_possible()
    }

    fn answered(&mut self, job: usize, answer: Answer<'_, SmpRequest>, _: &mut Queue<usize>) -> Result<(), Error> {
        (self.settle)(job, Ok(answer.data));
        Ok(())
    }

    fn failed(&mut self, job: usize, _: &SmpRequest, failure: Failure, _: &mut Queue<usize>) -> Result<(), Error> {
        (self.settle)(job, Err(failure));
        Ok(())
    }

    fn idle(&mut self, queue: &mut Queue<usize>) -> Result<(), Error> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.agents.iter().enumerate().try_for_each(|(job, &agent)| queue.push(agent, job))?;
        }
        Ok(())
    }
}
