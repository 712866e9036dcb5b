//! Round after round of readings, with a scan only when the fabric has changed.

use std::sync::Arc;
use std::time::Duration;

use super::agents::Agents;
use super::doubt::doubtful_ports;
use super::readings::all_ports;
use super::{Counter, Readings, Unread, probe};
use crate::Error;
use crate::fabric::{Port, PortState};
use crate::port::Transport;
use crate::query::ScanOptions;
use crate::session::Session;

/// Reads a fabric's counters again and again.
///
/// A round reads each cabled port's counters, and the state of each port that had no cable. It scans again, before it
/// returns, if a link went down or came up, a counter fell, a port stopped or began answering, or a LID changed hands.
///
/// ```
/// use std::time::Duration;
///
/// use ibnetdisc::query::counters::{Counter, Monitor};
/// use ibnetdisc::session::Session;
/// use ibnetdisc::wording::Describe;
///
/// # let mut port = ibnetdisc_sim::Wire::new(ibnetdisc_sim::shapes::fat_tree(16, 8));
/// # port.performance.raise((3, 1), Counter::SymbolErrors, 10_000);
/// // let port = ibnetdisc::LocalPort::open(None, None)?;
/// let mut session = Session::new(port);
/// let mut monitor = Monitor::new(Default::default(), Duration::from_secs(300));
/// let earlier = monitor.round(&mut session)?;
/// let now = monitor.round(&mut session)?;
/// for finding in now.findings(Some(&earlier)) {
///     println!("{}", finding.fault.describe(&Default::default()));
/// }
/// assert_eq!(now.findings(Some(&earlier))[0].fault.kind(), "rising_errors");
/// # Ok::<(), ibnetdisc::Error>(())
/// ```
#[derive(Debug)]
pub struct Monitor {
    options: ScanOptions,
    rescan_after: Duration,
    agents: Agents,
    latest: Option<Arc<Readings>>,
    /// On the transport's clock.
    scanned_at: Duration,
}

impl Monitor {
    /// A monitor that also scans whenever its last scan is `rescan_after` old, for the changes that give no sign.
    pub fn new(options: ScanOptions, rescan_after: Duration) -> Self {
        Self { options, rescan_after, agents: Agents::default(), latest: None, scanned_at: Duration::ZERO }
    }

    /// Reads every cabled port. The first round scans, and so does the one after an error, which may have a new session.
    pub fn round<T: Transport>(&mut self, session: &mut Session<T>) -> Result<Arc<Readings>, Error> {
        let readings = match self.latest.take() {
            None => self.scan_and_read(session, None)?,
            Some(earlier) => {
                let mut readings = Readings::new(Arc::clone(earlier.fabric()));
                self.agents.read(session, &self.options.requests, &mut readings)?;
                let is_due = session.transport().now().saturating_sub(self.scanned_at) >= self.rescan_after;
                if is_due || self.has_changed(session, &mut readings, &earlier)? {
                    self.scan_and_read(session, Some(readings))?
                } else {
                    readings
                }
            }
        };
        self.agents.keep_those_of(&readings);
        Ok(Arc::clone(self.latest.insert(readings.into())))
    }

    fn has_changed<T: Transport>(
        &self,
        session: &mut Session<T>,
        now: &mut Readings,
        earlier: &Readings,
    ) -> Result<bool, Error> {
        let is_doubtful = doubtful_ports(now, earlier);
        probe::confirm_lids(session, &self.options.requests, now, |port| is_doubtful[port.id().index()])?;
        let shows_change = now.iter().zip(earlier.iter()).any(|((_, now), (_, then))| match (now, then) {
            (Ok(now), Ok(then)) => now.has_fallen(then) || now.rise(Counter::LinkDowned, then) > 0,
            _ => now != then,
        });
        if shows_change {
            return Ok(true);
        }
        let polled = all_ports(now.fabric()).filter(|&port| could_change_unseen(now, port));
        let (has_changed, sent) = probe::poll_ports(session, &self.options.requests, polled)?;
        now.packets_sent += sent;
        Ok(has_changed)
    }

    /// What was read `before` the scan is kept where the LID still holds. A link that goes down after the scan
    /// then still shows in the next round.
    fn scan_and_read<T: Transport>(
        &mut self,
        session: &mut Session<T>,
        before: Option<Readings>,
    ) -> Result<Readings, Error> {
        let fabric = Arc::new(session.scan(&self.options, |_| {})?);
        self.scanned_at = session.transport().now();
        let mut readings = Readings::new(Arc::clone(&fabric));
        readings.packets_sent = fabric.packets_sent().into();
        if let Some(before) = before {
            readings.packets_sent += before.packets_sent;
            for port in all_ports(&fabric) {
                let is_wanted = readings.at(port) == Some(Err(Unread::NoAnswer));
                let old = before.counterpart(port).filter(|old| is_wanted && old.lid() == port.lid());
                if let Some(Ok(counters)) = old.and_then(|old| before.at(old)) {
                    readings.set(port, Ok(counters.clone()));
                }
            }
        }
        self.agents.read(session, &self.options.requests, &mut readings)?;
        probe::confirm_lids(session, &self.options.requests, &mut readings, |_| true)?;
        Ok(readings)
    }
}

/// Whether the counters would not show a change in this port's state or LID.
fn could_change_unseen(readings: &Readings, port: Port<'_>) -> bool {
    let node = port.node();
    if port.number() == 0 {
        return node.ports().any(|port| matches!(readings.at(port), Some(Err(_))));
    }
    match readings.at(port) {
        None => true,
        Some(_) if port.state() != Some(PortState::Active) => true,
        Some(Err(_)) => !node.is_switch(),
        // A narrow LinkDownedCounter sticks at 255, and ibsim's never counts. An adapter would at least fall silent.
        Some(Ok(counters)) => {
            let is_trunk = port.peer().is_some_and(|far| node.is_switch() && far.node().is_switch() && port < far);
            is_trunk && !counters.is_wide(Counter::LinkDowned)
        }
    }
}
