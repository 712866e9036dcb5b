//! Judges each round, and prints each fault once, when it appears.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use ibnetdisc::NameMap;
use ibnetdisc::query::counters::Readings;
use ibnetdisc::wording::counted;

use crate::report::findings::{Accepted, Entry};
use crate::report::print;
use crate::report::prometheus::FindingCounts;

/// A finding's kind, and the GUID and number of each of its ports.
type Identity = (&'static str, Vec<(Option<u64>, Option<u8>)>);

/// What one check found when it last ran.
#[derive(Default)]
struct Verdict {
    counts: FindingCounts,
    faults: HashSet<Identity>,
}

pub struct Journal<'a> {
    names: &'a NameMap,
    accepted: Accepted,
    latest: Option<Arc<Readings>>,
    size: String,
    of_fabric: Verdict,
    of_counters: Verdict,
}

impl<'a> Journal<'a> {
    pub fn new(names: &'a NameMap, accepted: Accepted) -> Self {
        let (of_fabric, of_counters) = Default::default();
        Self { names, accepted, latest: None, size: String::new(), of_fabric, of_counters }
    }

    /// Gives how many findings of each kind there are now.
    pub fn record(&mut self, now: &Arc<Readings>) -> Result<FindingCounts> {
        let earlier = self.latest.replace(Arc::clone(now));
        let fabric = now.fabric();
        let mut news = Vec::new();
        if earlier.as_ref().is_none_or(|earlier| !Arc::ptr_eq(earlier.fabric(), fabric)) {
            let size =
                format!("{} and {}", counted(fabric.nodes().len(), "node"), counted(fabric.cables().count(), "cable"));
            if size != self.size {
                news.push(format!("watching {size}"));
                self.size = size;
            }
            self.of_fabric = self.judge(fabric.check_health().findings, &self.of_fabric, &mut news);
        }
        self.of_counters = self.judge(now.findings(earlier.as_deref()), &self.of_counters, &mut news);
        print(|out| news.iter().try_for_each(|line| writeln!(out, "{line}")))?;
        Ok(self.of_fabric.counts.iter().chain(&self.of_counters.counts).map(|(&key, &count)| (key, count)).collect())
    }

    fn judge<'f>(&self, findings: Vec<impl Into<Entry<'f>>>, last: &Verdict, news: &mut Vec<String>) -> Verdict {
        let mut verdict = Verdict::default();
        for entry in findings.into_iter().map(Into::into).filter(|entry| !self.accepted.has_finding(entry)) {
            let kind = entry.fault.kind();
            *verdict.counts.entry((kind, entry.severity)).or_default() += 1;
            if entry.severity.is_fault() {
                let mut ports: Vec<_> = entry.ports.iter().map(|at| (at.device.guid(), at.port)).collect();
                ports.sort_unstable();
                let identity = (kind, ports);
                if !last.faults.contains(&identity) {
                    news.push(format!("{}: {}", entry.severity.name(), entry.fault.describe(self.names)));
                }
                verdict.faults.insert(identity);
            }
        }
        verdict
    }
}
