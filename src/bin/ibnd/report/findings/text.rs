//! Findings for people.

use std::io::{self, Write};

use ibnetdisc::Printable;

use super::{Entry, Findings};
use crate::report::{Report, counted};

/// The lines that findings may take without `-v`. With all else, a report stays within 120.
const MOST_LINES: usize = 90;

pub fn write(out: &mut impl Write, report: &Report<'_>, findings: &Findings<'_>) -> io::Result<()> {
    if !findings.covers_problems {
        report.write_caveat(out)?;
    }
    let alike = |a: &Entry<'_>, b: &Entry<'_>| (a.severity, a.fault.kind()) == (b.severity, b.fault.kind());
    let groups: Vec<_> = findings.entries.chunk_by(alike).collect();
    let most = if report.verbose { usize::MAX } else { lines_for_each(&groups) };
    for group in &groups {
        let severity = group[0].severity.name();
        let (shown, rest) = group.split_at(if group.len() > most { most - 1 } else { group.len() });
        for entry in shown {
            writeln!(out, "{severity}: {}", entry.fault.describe(report.names))?;
        }
        if let [first, ..] = rest {
            writeln!(out, "{severity}: ... and {} more of the kind {}; -v lists all", rest.len(), first.fault.kind())?;
        }
    }
    if !groups.is_empty() {
        writeln!(out)?;
    }
    writeln!(out, "{}", tally(findings))?;
    if !findings.accepted.is_empty() {
        writeln!(out, "{} accepted.", counted(findings.accepted.len(), "finding"))?;
    }
    for (heading, items) in [("Checked", &findings.checked), ("Not checked", &findings.not_checked)] {
        if !items.is_empty() {
            writeln!(out, "{heading}: {}.", Printable(&items.join("; ")))?;
        }
    }
    findings.remarks.iter().try_for_each(|line| writeln!(out, "{}", Printable(line)))
}

/// The most lines that any group may take, so that a common kind of finding hides no rare one.
fn lines_for_each(groups: &[&[Entry<'_>]]) -> usize {
    let fits = |&most: &usize| groups.iter().map(|group| group.len().min(most)).sum::<usize>() <= MOST_LINES;
    (2..=MOST_LINES).take_while(fits).last().unwrap_or(2)
}

/// Such as "1 error, 2 warnings."
pub fn tally(findings: &Findings<'_>) -> String {
    let severities = findings.entries.chunk_by(|a, b| a.severity == b.severity);
    let counts: Vec<_> = severities.map(|alike| counted(alike.len(), alike[0].severity.name())).collect();
    match (counts.is_empty(), findings.accepted.is_empty()) {
        (true, true) => "No findings.".into(),
        (true, false) => "No new findings.".into(),
        (false, _) => format!("{}.", counts.join(", ")),
    }
}
