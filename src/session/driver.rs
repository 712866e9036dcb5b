//! Joins the scheduler to a transport.

use std::time::Duration;

use super::window::Scheduler;
use super::{RequestOptions, Work};
use crate::Error;
use crate::port::{self, Received, Transport};

/// More than can be waiting, so that a flood of stray packets cannot put off the deadlines for ever.
const MOST_DRAINED: usize = 1024;

/// How long the port stays open for the answers to needless resends.
const LINGER: Duration = Duration::from_millis(250);

/// Does all of `work`, and returns the number of packets sent.
pub(crate) fn run<W: Work>(
    transport: &mut dyn Transport,
    options: &RequestOptions,
    work: &mut W,
) -> Result<u32, Error> {
    let mut options = options.clone();
    if options.max_smps.is_none() {
        options.max_smps = port::site_cap()?;
    }
    let mut scheduler = Scheduler::new(&options);
    let outcome = exchange(transport, &mut scheduler, work);
    linger(transport, &mut scheduler);
    outcome.map(|()| scheduler.sent)
}

fn exchange<W: Work>(
    transport: &mut dyn Transport,
    scheduler: &mut Scheduler<W::Job, W::Request>,
    work: &mut W,
) -> Result<(), Error> {
    loop {
        if scheduler.is_idle() {
            work.idle(&mut scheduler.queue)?;
            if scheduler.is_idle() {
                return Ok(());
            }
        }
        let mut now = transport.now();
        while let Some(out) = scheduler.poll_send(work, now)? {
            transport.send_to(out.destination, &out.packet, out.listen).map_err(Error::Transport)?;
            now = transport.now();
        }
        let wait = scheduler.deadline().saturating_sub(now);
        if wait.is_zero() {
            // This process may only have been paused, so first read what is waiting.
            for _ in 0..MOST_DRAINED {
                if !receive(transport, scheduler, work, wait)? {
                    break;
                }
            }
            scheduler.expire(work, now)?;
        } else {
            receive(transport, scheduler, work, wait)?;
        }
    }
}

/// Handles one packet, and says whether one came.
fn receive<W: Work>(
    transport: &mut dyn Transport,
    scheduler: &mut Scheduler<W::Job, W::Request>,
    work: &mut W,
    wait: Duration,
) -> Result<bool, Error> {
    let mut packet = [0; 256];
    match transport.receive(&mut packet, wait).map_err(Error::Transport)? {
        Received::Answer(len) => scheduler.handle_answer(work, &packet[..len], transport.now())?,
        Received::TimedOut => scheduler.handle_time_out(work, &packet)?,
        Received::Nothing => return Ok(false),
    }
    Ok(true)
}

/// ibsim's shim crashes if its port is closed with requests in flight.
fn linger<J: Copy, R: crate::mad::Request>(transport: &mut dyn Transport, scheduler: &mut Scheduler<J, R>) {
    let end = transport.now() + LINGER;
    let mut packet = [0; 256];
    while let Some(wait) = end.checked_sub(transport.now()).filter(|wait| !wait.is_zero() && scheduler.expects_more()) {
        match transport.receive(&mut packet, wait) {
            Ok(Received::Nothing) => {}
            Ok(_) if scheduler.hear(&packet).is_ok() => {}
            _ => return,
        }
    }
}
