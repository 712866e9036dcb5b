//! Joins the scheduler to a transport.

use std::time::Duration;

use super::Work;
use super::ledger::Listening;
use super::scheduler::{Outgoing, Scheduler};
use crate::Error;
use crate::port::{Received, Transport};

/// More than can be waiting, so that a flood of stray packets cannot put off the deadlines for ever.
const MOST_DRAINED: usize = 1024;

/// How long the port stays open for the answers to needless resends.
const LINGER: Duration = Duration::from_millis(250);

/// Does all of the scheduler's work, and returns the number of packets sent.
pub(super) fn run<W: Work>(transport: &mut dyn Transport, mut scheduler: Scheduler<'_, W>) -> Result<u32, Error> {
    let outcome = exchange(transport, &mut scheduler);
    linger(transport, &mut scheduler);
    outcome.map(|()| scheduler.sent)
}

fn exchange<W: Work>(transport: &mut dyn Transport, scheduler: &mut Scheduler<'_, W>) -> Result<(), Error> {
    while !scheduler.is_done()? {
        let mut now = transport.now();
        if now >= scheduler.deadline() {
            // This process may only have been paused, so first read what is waiting.
            for _ in 0..MOST_DRAINED {
                if !scheduler.awaits_overdue(now) || !receive(transport, scheduler, Duration::ZERO)? {
                    break;
                }
            }
            scheduler.review(now)?;
            now = transport.now();
        }
        while let Some(Outgoing { destination, packet, listening }) = scheduler.poll_send(now)? {
            let Listening { timeout, retries } = listening;
            transport.send_with_retries(destination, &packet, timeout, retries).map_err(Error::Transport)?;
            now = transport.now();
        }
        if !scheduler.is_idle() {
            receive(transport, scheduler, scheduler.deadline().saturating_sub(now))?;
        }
    }
    Ok(())
}

/// Handles one packet, and says whether one came.
fn receive<W: Work>(
    transport: &mut dyn Transport,
    scheduler: &mut Scheduler<'_, W>,
    wait: Duration,
) -> Result<bool, Error> {
    let mut packet = [0; 256];
    match transport.receive(&mut packet, wait).map_err(Error::Transport)? {
        Received::Answer(len) => scheduler.handle_answer(&packet[..len], transport.now())?,
        Received::TimedOut => scheduler.handle_time_out(&packet, transport.now())?,
        Received::Nothing => return Ok(false),
    }
    Ok(true)
}

/// ibsim's shim crashes if its port is closed with requests in flight.
fn linger<W: Work>(transport: &mut dyn Transport, scheduler: &mut Scheduler<'_, W>) {
    let end = transport.now() + LINGER;
    let mut packet = [0; 256];
    while let Some(wait) = end.checked_sub(transport.now()).filter(|wait| !wait.is_zero() && scheduler.expects_more()) {
        match transport.receive(&mut packet, wait) {
            Ok(Received::Nothing) => {}
            Ok(_) => drop(scheduler.hear(&packet, transport.now())),
            Err(_) => return,
        }
    }
}
