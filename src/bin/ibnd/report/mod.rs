//! What all the reports share: the way out, long lists, and the scan's own problems.

pub mod csv;
pub mod dot;
pub mod findings;
pub mod json;
pub mod prometheus;
pub mod slurm;

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use anyhow::{Context, Result};
pub use ibnetdisc::wording::counted;
use ibnetdisc::{Completeness, Fabric, NameMap, Printable, Problem};

pub type Out = BufWriter<StdoutLock<'static>>;

/// How many items of one kind are shown without `-v`.
const MOST_SHOWN: usize = 50;

/// How many of the scan's problems stand before a report.
const PROBLEMS_SHOWN: usize = 10;

/// Runs `write` on stdout. A reader that has gone is no error.
pub fn print(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write the output"),
    }
}

pub fn warn(message: &str) {
    // If stderr is gone too, the exit status has to do.
    let _ = writeln!(io::stderr(), "ibnd: {}", Printable(message));
}

/// A fabric, and how to speak of it.
pub struct Report<'a> {
    pub fabric: &'a Fabric,
    pub names: &'a NameMap,
    pub verbose: bool,
}

impl<'a> Report<'a> {
    /// Writes `items`, or the first few and how many are left.
    pub fn list<T, W: Write>(
        &self,
        out: &mut W,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut W, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.list_at_most(MOST_SHOWN, out, items, write)
    }

    pub fn list_at_most<T, W: Write>(
        &self,
        most: usize,
        out: &mut W,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut W, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut items = items.into_iter();
        let most = if self.verbose { usize::MAX } else { most };
        items.by_ref().take(most).try_for_each(|item| write(out, item))?;
        match items.count() {
            0 => Ok(()),
            rest => writeln!(out, "  ... and {rest} more like these; -v lists all"),
        }
    }

    pub fn bullets(&self, out: &mut impl Write, lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
        self.list(out, lines, |out, line| writeln!(out, "  - {line}"))
    }

    pub fn is_incomplete(&self) -> bool {
        self.fabric.completeness() == Completeness::Partial
    }

    pub fn describe_problem(&self, problem: &Problem) -> String {
        match problem.place {
            Some(place) => format!("\"{}\": {problem}", Printable(&self.names.name(self.fabric.node(place.node)))),
            None => problem.to_string(),
        }
    }

    pub fn write_problems(&self, out: &mut impl Write) -> io::Result<()> {
        let problems = self.fabric.problems().iter().map(|problem| self.describe_problem(problem));
        self.list_at_most(PROBLEMS_SHOWN, out, problems, |out, line| writeln!(out, "  - {line}"))
    }

    /// Warns, in a few lines, if the scan is incomplete.
    fn write_caveat(&self, out: &mut impl Write) -> io::Result<()> {
        if !self.is_incomplete() {
            return Ok(());
        }
        writeln!(out, "The scan is incomplete, so what follows may be wrong:")?;
        self.write_problems(out)?;
        writeln!(out)
    }

    /// Prints a report for people, after a warning if the scan is incomplete.
    pub fn print_text(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
        print(|out| self.write_caveat(out).and_then(|()| write(out)))
    }

    /// Prints a report for programs. The warning goes to stderr, where a person may see it.
    pub fn print_data(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
        if self.is_incomplete() {
            warn("the scan is incomplete, so the result may be wrong");
        }
        print(write)
    }
}
