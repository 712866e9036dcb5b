//! The one report that `check`, `diff`, `routes` and `counters` give.

mod accept;
mod json;
mod text;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use ibnetdisc::Problem;
use ibnetdisc::check::{Finding, Location, Severity};
use ibnetdisc::wording::Describe;
use serde::Serialize;

pub use self::accept::Accepted;
use super::{Report, dot, print};

#[derive(clap::Args)]
pub struct ReportArgs {
    /// Print the findings as JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Only count the findings that are in this earlier JSON report
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
}

impl ReportArgs {
    /// Reads what the options name, so that a wrong file is refused before a scan.
    pub fn output(&self) -> Result<Output> {
        let accepted = self.accept.as_deref().map(Accepted::read).transpose()?;
        Ok(Output { is_json: self.json, accepted: accepted.unwrap_or_default() })
    }
}

/// A finding of any check.
pub struct Entry<'a> {
    pub severity: Severity,
    pub fault: Box<dyn Describe + 'a>,
    pub ports: Vec<Location<'a>>,
    /// The cables that should be there, for a picture.
    pub absent: Vec<[Location<'a>; 2]>,
}

impl<'a, F: Describe + 'a> From<Finding<'a, F>> for Entry<'a> {
    fn from(Finding { severity, fault, ports }: Finding<'a, F>) -> Self {
        Self { severity, fault: Box::new(fault), ports, absent: Vec::new() }
    }
}

/// What a command found, and how far it looked.
#[derive(Default)]
pub struct Findings<'a> {
    entries: Vec<Entry<'a>>,
    accepted: Vec<Entry<'a>>,
    checked: Vec<String>,
    not_checked: Vec<String>,
    remarks: Vec<String>,
    covers_problems: bool,
}

impl<'a> Findings<'a> {
    pub fn extend<F: Describe + 'a>(&mut self, findings: impl IntoIterator<Item = Finding<'a, F>>) {
        self.extend_with_absent(findings, |_| Vec::new());
    }

    /// `absent` gives the cables that a fault says should be there.
    pub fn extend_with_absent<F: Describe + 'a>(
        &mut self,
        findings: impl IntoIterator<Item = Finding<'a, F>>,
        absent: impl Fn(&F) -> Vec<[Location<'a>; 2]>,
    ) {
        let entry = |finding: Finding<'a, F>| Entry { absent: absent(&finding.fault), ..finding.into() };
        self.entries.extend(findings.into_iter().map(entry));
    }

    /// The ports that the errors and warnings name.
    pub fn faulty_ports(&self) -> PortSet {
        let faults = self.entries.iter().filter(|entry| entry.severity.is_fault());
        PortSet(faults.flat_map(|entry| &entry.ports).filter_map(|at| at.device.guid().zip(at.port)).collect())
    }

    pub fn checked(&mut self, what: impl Into<String>) {
        self.checked.push(what.into());
    }

    pub fn not_checked(&mut self, what_and_why: impl Into<String>) {
        self.not_checked.push(what_and_why.into());
    }

    /// Adds a line to the report for people.
    pub fn remark(&mut self, line: impl Into<String>) {
        self.remarks.push(line.into());
    }

    /// Says that the scan's problems are among the findings, so that they are not told twice.
    pub fn cover_problems(&mut self) {
        self.covers_problems = true;
    }

    /// Puts the worst first, and those of one kind together.
    fn sort(&mut self) {
        let mut kinds = Vec::new();
        self.entries.sort_by_cached_key(|entry| {
            let kind = entry.fault.kind();
            let position = kinds.iter().position(|&seen| seen == kind).unwrap_or_else(|| {
                kinds.push(kind);
                kinds.len() - 1
            });
            (entry.severity, position)
        });
    }
}

/// Ports, by node GUID and number.
pub struct PortSet(HashSet<(u64, u8)>);

impl PortSet {
    pub fn has_all(&self, ports: &[Location<'_>]) -> bool {
        ports.iter().all(|at| at.device.guid().zip(at.port).is_some_and(|port| self.0.contains(&port)))
    }
}

/// Prints findings as the options ask. Each way gives whether all is well.
pub struct Output {
    is_json: bool,
    accepted: Accepted,
}

impl Output {
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn print(&self, report: &Report<'_>, findings: Findings<'_>) -> Result<bool> {
        self.print_with(report, findings, ())
    }

    /// The fields of `extra` join those of the JSON document.
    pub fn print_with(&self, report: &Report<'_>, mut findings: Findings<'_>, extra: impl Serialize) -> Result<bool> {
        let is_well = self.judge(report, &mut findings);
        if self.is_json {
            report.print_json(json::document(report.names, &findings, extra))?;
        } else {
            print(|out| text::write(out, report, &findings))?;
        }
        Ok(is_well)
    }

    pub fn draw(&self, report: &Report<'_>, mut findings: Findings<'_>) -> Result<bool> {
        let is_well = self.judge(report, &mut findings);
        dot::print_fabric(report, dot::Marks::of_findings(report, &findings.entries, text::tally(&findings)))?;
        Ok(is_well)
    }

    fn judge(&self, report: &Report<'_>, findings: &mut Findings<'_>) -> bool {
        findings.sort();
        (findings.accepted, findings.entries) =
            findings.entries.drain(..).partition(|entry| self.accepted.has_finding(entry));
        let is_news = |problem: &Problem| problem.kind.is_gap() && !self.accepted.has_problem(problem);
        let lacks_something = !findings.covers_problems && report.fabric.problems().iter().any(is_news);
        !lacks_something && !findings.entries.iter().any(|entry| entry.severity.is_fault())
    }
}
