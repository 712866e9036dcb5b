//! Asks the performance agents for their counters, and remembers what each can do.

use std::sync::Arc;

use super::readings::{Readings, Unread, all_ports, by_agent};
use crate::Error;
use crate::fabric::Port;
use crate::grow::Map;
use crate::mad::performance::{Capabilities, PerformanceMad, PerformanceRequest, Question};
use crate::port::{Destination, Transport};
use crate::session::{AgentId, Answer, Failure, Queue, RequestOptions, Session, Target, Work};

/// More than this many redirects in a row are taken for a loop.
const MOST_REDIRECTS: u8 = 4;

/// The statuses that say that an agent lacks a method or an attribute.
const UNSUPPORTED: [u16; 2] = [0x08, 0x0C];

/// What is known of the agents that gave all their counters last time, by node GUID and LID.
#[derive(Debug, Default)]
pub(super) struct Agents(Map<(u64, u16), (Destination, Capabilities)>);

fn key(port: Port<'_>) -> (u64, u16) {
    (port.node().guid(), port.lid())
}

impl Agents {
    /// Reads the ports that have no answer yet.
    pub fn read<T: Transport>(
        &mut self,
        session: &mut Session<T>,
        options: &RequestOptions,
        readings: &mut Readings,
    ) -> Result<(), Error> {
        let fabric = Arc::clone(readings.fabric());
        let ports: Vec<_> =
            all_ports(&fabric).filter(|&port| readings.at(port) == Some(Err(Unread::NoAnswer))).collect();
        let agents = by_agent(&ports).map(|ports| {
            let known = self.0.get(&key(ports[0]));
            let destination = known.map_or(Destination::general_services(ports[0].lid()), |known| known.0);
            Agent { ports, destination, capabilities: known.map(|known| known.1), redirects: 0 }
        });
        let mut reader = Reader { agents: agents.collect(), readings, has_begun: false };
        let sent = session.run(options, &mut reader)?;
        for Agent { ports, destination, capabilities, .. } in reader.agents {
            // Nothing would show that another LID has changed hands, so the way there is asked for each time.
            let is_own_lid = destination.lid == ports[0].lid();
            let destination = if is_own_lid { destination } else { Destination::general_services(ports[0].lid()) };
            self.0.extend(capabilities.map(|capabilities| (key(ports[0]), (destination, capabilities))));
        }
        readings.packets_sent += u64::from(sent);
        Ok(())
    }

    /// Forgets the agents that are gone, and those that failed: they may come back as something else.
    pub fn keep_those_of(&mut self, readings: &Readings) {
        let fabric = readings.fabric();
        let is_there = |guid, lid| fabric.node_by_guid(guid).is_some_and(|node| node.ports().any(|it| it.lid() == lid));
        self.0.retain(|&(guid, lid), _| is_there(guid, lid));
        for (port, _) in readings.unread() {
            self.0.remove(&key(port));
        }
    }
}

struct Agent<'a> {
    /// The ports to read, of which there is at least one.
    ports: &'a [Port<'a>],
    destination: Destination,
    capabilities: Option<Capabilities>,
    redirects: u8,
}

#[derive(Clone, Copy)]
struct Job {
    agent: AgentId,
    question: Question,
}

impl Job {
    fn enqueue(self, question: Question, queue: &mut Queue<Self>) -> Result<(), Error> {
        Ok(queue.push(self.agent, Self { question, ..self })?)
    }
}

struct Reader<'a> {
    agents: Vec<Agent<'a>>,
    readings: &'a mut Readings,
    has_begun: bool,
}

impl<'a> Reader<'a> {
    /// Asks an agent for each of its ports, or first for what it can do.
    fn begin(&self, agent: AgentId, queue: &mut Queue<Job>) -> Result<(), Error> {
        let job = Job { agent, question: Question::Capabilities };
        let Agent { ports, capabilities, .. } = self.agents[agent.index()];
        let first = match capabilities {
            None => return job.enqueue(Question::Capabilities, queue),
            Some(capabilities) if capabilities.has_extended_errors() => Question::Extended,
            Some(_) => Question::Narrow,
        };
        ports.iter().try_for_each(|port| job.enqueue(first(port.number()), queue))
    }

    fn port(&self, job: Job, number: u8) -> Port<'a> {
        self.agents[job.agent.index()].ports[0].node().port(number).expect("only the fabric's ports are asked for")
    }

    fn give_up(&mut self, job: Job, why: Unread) {
        match job.question.port() {
            Some(number) => self.readings.set(self.port(job, number), Err(why)),
            None => self.agents[job.agent.index()].ports.iter().for_each(|&port| self.readings.set(port, Err(why))),
        }
    }

    fn follow(&mut self, job: Job, from: Destination, to: Destination, queue: &mut Queue<Job>) -> Result<(), Error> {
        let agent = &mut self.agents[job.agent.index()];
        // Otherwise another request, sent at the same time, has already been told the way.
        if from == agent.destination {
            if to.lid == 0 || to.qp == 0 || agent.redirects == MOST_REDIRECTS {
                self.give_up(job, Unread::BadRedirect);
                return Ok(());
            }
            (agent.destination, agent.redirects) = (to, agent.redirects + 1);
        }
        job.enqueue(job.question, queue)
    }
}

impl Work for Reader<'_> {
    type Job = Job;
    type Request = PerformanceRequest;

    fn request(&self, job: Job) -> PerformanceRequest {
        PerformanceRequest { destination: self.agents[job.agent.index()].destination, question: job.question }
    }

    fn target(&self, job: Job) -> Target {
        Target::agent(job.agent)
    }

    fn is_plausible(&self, job: Job, mad: &PerformanceMad) -> bool {
        !job.question.port().is_some_and(|port| mad.is_for_other_than(port))
    }

    fn answered(&mut self, job: Job, answer: Answer<'_, Self::Request>, queue: &mut Queue<Job>) -> Result<(), Error> {
        let mad = answer.data;
        if let Some(to) = mad.redirect() {
            return self.follow(job, answer.request.destination, to, queue);
        }
        let agent = &mut self.agents[job.agent.index()];
        let capabilities = agent.capabilities.unwrap_or_default();
        match job.question {
            Question::Capabilities => {
                agent.capabilities = Some(mad.capabilities());
                self.begin(job.agent, queue)?;
            }
            Question::Narrow(number) => {
                self.readings.set(self.port(job, number), Ok(mad.narrow_counters(capabilities)));
                if capabilities.has_extended() {
                    job.enqueue(Question::Extended(number), queue)?;
                }
            }
            // Another port has shown meanwhile that the agent is not to be trusted with this.
            Question::Extended(number) if !capabilities.has_extended() => {
                job.enqueue(Question::Narrow(number), queue)?
            }
            Question::Extended(number) => {
                let port = self.port(job, number);
                let mut counters = self.readings.at(port).and_then(Result::ok).cloned().unwrap_or_default();
                mad.add_extended_counters(capabilities, &mut counters);
                self.readings.set(port, Ok(counters));
            }
        }
        Ok(())
    }

    fn failed(&mut self, job: Job, _: &Self::Request, failure: Failure, queue: &mut Queue<Job>) -> Result<(), Error> {
        let is_unsupported = matches!(failure, Failure::Status(status) if UNSUPPORTED.contains(&status));
        let capabilities = &mut self.agents[job.agent.index()].capabilities;
        match job.question {
            Question::Capabilities if is_unsupported => {
                *capabilities = Some(Capabilities::default());
                self.begin(job.agent, queue)
            }
            Question::Extended(number) if is_unsupported => {
                *capabilities = capabilities.map(Capabilities::without_extended);
                job.enqueue(Question::Narrow(number), queue)
            }
            _ => {
                self.give_up(job, failure.into());
                Ok(())
            }
        }
    }

    fn idle(&mut self, queue: &mut Queue<Job>) -> Result<(), Error> {
        if std::mem::replace(&mut self.has_begun, true) {
            return Ok(());
        }
        (0..self.agents.len()).try_for_each(|agent| self.begin(AgentId::new(agent), queue))
    }
}
