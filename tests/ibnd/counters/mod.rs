//! `ibnd counters`, `ibnd watch`, and the Rust API beneath them.

mod agents;
mod on_ibsim;
mod rounds;
mod service;
mod watch;
mod watcher;

use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::check::Severity;
use ibnetdisc::query::counters::{Counter, Monitor, Readings};
use ibnetdisc::session::Session;
use ibnetdisc::wording::Describe;
use ibnetdisc_sim::{End, Topology, Wire, shapes};

/// 16 hosts, then 4 leaves with hosts on ports 1 to 4, then 2 spines.
fn small() -> Topology {
    shapes::fat_tree(16, 8)
}

const LEAF: usize = 16;
const CABLED_PORTS: usize = 64;

/// A finding's severity and kind, and its ports in order.
type Found = (Severity, &'static str, Vec<End>);

/// A monitor on a simulated wire.
struct Bench {
    session: Session<Wire>,
    monitor: Monitor,
    earlier: Option<Arc<Readings>>,
    now: Arc<Readings>,
}

impl Bench {
    /// Makes the first round.
    fn new(topology: Topology, prepare: impl FnOnce(&mut Wire)) -> Self {
        let mut session = Session::new(Wire::new(topology));
        prepare(session.transport_mut());
        let mut monitor = Monitor::new(Default::default(), Duration::from_secs(300));
        let now = monitor.round(&mut session).unwrap();
        Self { session, monitor, earlier: None, now }
    }

    fn wire(&mut self) -> &mut Wire {
        self.session.transport_mut()
    }

    fn topology(&mut self) -> &mut Topology {
        Arc::make_mut(&mut self.wire().topology)
    }

    /// Makes a round, and says whether it scanned.
    fn round(&mut self) -> bool {
        let next = self.monitor.round(&mut self.session).unwrap();
        let has_scanned = !Arc::ptr_eq(next.fabric(), self.now.fabric());
        self.earlier = Some(std::mem::replace(&mut self.now, next));
        has_scanned
    }

    fn end(&self, guid: u64, port: u8) -> End {
        (self.session.transport().topology.nodes.iter().position(|node| node.guid == guid).unwrap(), port)
    }

    fn value(&self, (node, port): End, counter: Counter) -> Option<u64> {
        let guid = self.session.transport().topology.nodes[node].guid;
        self.now.get(self.now.fabric().node_by_guid(guid)?.port(port)?)?.get(counter)
    }

    fn findings(&self) -> Vec<Found> {
        let findings = self.now.findings(self.earlier.as_deref()).into_iter().map(|finding| {
            let ends = finding.ports.iter().map(|at| self.end(at.device.guid().unwrap(), at.port.unwrap()));
            let mut ends: Vec<_> = ends.collect();
            ends.sort_unstable();
            (finding.severity, finding.fault.kind(), ends)
        });
        findings.collect()
    }

    fn messages(&self) -> Vec<String> {
        let findings = self.now.findings(self.earlier.as_deref());
        findings.iter().map(|finding| finding.fault.describe(&Default::default())).collect()
    }
}
