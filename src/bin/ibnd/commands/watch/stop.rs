//! SIGTERM and SIGINT, which end a pause or a round at once.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use ibnetdisc::port::Destination;
use ibnetdisc::{Packet, Received, Transport};
use signal_hook::consts::{SIGINT, SIGTERM};

pub struct Stop {
    is_asked: Arc<AtomicBool>,
    /// A signal makes it readable.
    alarm: UnixStream,
}

impl Stop {
    pub fn on_signals() -> Result<Self> {
        let (alarm, bell) = UnixStream::pair()?;
        let is_asked = Arc::new(AtomicBool::new(false));
        for signal in [SIGTERM, SIGINT] {
            // A second signal ends the process even if it is blocked, say on its output.
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_asked))?;
            signal_hook::flag::register(signal, Arc::clone(&is_asked))?;
            signal_hook::low_level::pipe::register(signal, bell.try_clone()?)?;
        }
        Ok(Self { is_asked, alarm })
    }

    pub fn is_asked(&self) -> bool {
        self.is_asked.load(Ordering::SeqCst)
    }

    /// Waits for `pause` or for a signal, and says whether to go on.
    pub fn sleep(&self, pause: Duration) -> bool {
        // A time-out of zero is refused.
        if self.alarm.set_read_timeout(Some(pause)).is_ok() {
            let _timed_out_or_woken = (&self.alarm).read_exact(&mut [0]);
        }
        !self.is_asked()
    }

    pub fn guard<T>(&self, transport: T) -> Stoppable<'_, T> {
        Stoppable { transport, stop: self }
    }

    fn check(&self) -> io::Result<()> {
        if self.is_asked() { Err(io::Error::other("a signal asked to stop")) } else { Ok(()) }
    }
}

/// A transport that, after a signal, only hands over the answers that still come.
pub struct Stoppable<'a, T> {
    transport: T,
    stop: &'a Stop,
}

impl<T: Transport> Transport for Stoppable<'_, T> {
    fn local_lid(&self) -> u16 {
        self.transport.local_lid()
    }

    fn now(&self) -> Duration {
        self.transport.now()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.send_to(Destination::subnet_agent(lid), packet, timeout)
    }

    fn send_to(&mut self, destination: Destination, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.stop.check()?;
        self.transport.send_to(destination, packet, timeout)
    }

    fn send_with_retries(
        &mut self,
        to: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        self.stop.check()?;
        self.transport.send_with_retries(to, packet, timeout, retries)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        match self.transport.receive(packet, wait)? {
            Received::Nothing => self.stop.check().map(|()| Received::Nothing),
            received => Ok(received),
        }
    }
}
