//! `--accept`: what an earlier report already told.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use ibnetdisc::Problem;
use ibnetdisc::check::{Device, Severity};
use ibnetdisc::format::FileKind;
use serde::Deserialize;

use super::Entry;
use crate::report::json::Guid;
use crate::source;

#[derive(Deserialize)]
struct Earlier {
    findings: Vec<EarlierFinding>,
    #[serde(default)]
    accepted: Vec<EarlierFinding>,
    #[serde(default)]
    problems: HashSet<EarlierProblem>,
}

#[derive(Deserialize)]
struct EarlierFinding {
    kind: String,
    #[serde(with = "SeverityName")]
    severity: Severity,
    ports: Vec<End>,
}

#[derive(Deserialize)]
#[serde(remote = "Severity", rename_all = "lowercase")]
enum SeverityName {
    Error,
    Warning,
    Note,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct EarlierProblem {
    kind: String,
    guid: Option<Guid>,
    port: Option<u8>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct End {
    guid: Option<Guid>,
    name: Option<String>,
    port: Option<u8>,
}

/// A finding's kind, and its ports in order.
#[derive(PartialEq, Eq, Hash)]
struct Identity(String, Vec<End>);

impl Identity {
    fn new(kind: String, mut ends: Vec<End>) -> Self {
        // A node that is renamed is still the same.
        ends.iter_mut().filter(|end| end.guid.is_some()).for_each(|end| end.name = None);
        ends.sort_unstable();
        ends.dedup();
        Self(kind, ends)
    }
}

#[derive(Default)]
pub struct Accepted {
    findings: HashMap<Identity, Severity>,
    problems: HashSet<EarlierProblem>,
}

impl Accepted {
    pub fn read(path: &Path) -> Result<Self> {
        let earlier: Earlier = source::read_as(path, &[FileKind::Json], |file| {
            serde_json::from_reader(file)
                .map_err(|error| format!("it is not the JSON of check, diff, routes or counters: {error}"))
        })?;
        let mut findings = HashMap::new();
        for EarlierFinding { kind, severity, ports } in earlier.findings.into_iter().chain(earlier.accepted) {
            let worst = findings.entry(Identity::new(kind, ports)).or_insert(severity);
            *worst = severity.min(*worst);
        }
        Ok(Self { findings, problems: earlier.problems })
    }

    /// A finding that has become more severe is news.
    pub fn has_finding(&self, entry: &Entry<'_>) -> bool {
        if self.findings.is_empty() {
            return false;
        }
        let ends = entry.ports.iter().map(|at| End {
            guid: at.device.guid().map(Guid),
            name: if let Device::Planned(name) = at.device { Some(name.into()) } else { None },
            port: at.port,
        });
        let identity = Identity::new(entry.fault.kind().into(), ends.collect());
        self.findings.get(&identity).is_some_and(|&accepted| entry.severity >= accepted)
    }

    pub fn has_problem(&self, problem: &Problem) -> bool {
        self.problems.contains(&EarlierProblem {
            kind: problem.kind.name().into(),
            guid: problem.place.map(|place| Guid(place.guid)),
            port: problem.place.and_then(|place| place.port),
        })
    }
}
