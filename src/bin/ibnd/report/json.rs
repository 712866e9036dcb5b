//! What all the JSON documents share.

use std::borrow::Cow;
use std::io::{self, Write};

use anyhow::Result;
use ibnetdisc::{Completeness, Description, Node, Port, parse_number};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::ser::Formatter;

use crate::report::Report;

/// A string, since JSON's numbers hold only 53 bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Guid(pub u64);

impl Serialize for Guid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:#018x}", self.0))
    }
}

impl TryFrom<String> for Guid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse_number(&text).map(Self).ok_or("expected a GUID")
    }
}

/// An array that is made as it is written.
pub struct Each<I>(pub I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// A node, or with nulls, none.
#[derive(Serialize)]
pub struct Named<'a> {
    pub guid: Option<Guid>,
    pub name: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
pub struct End {
    guid: Guid,
    port: u8,
}

impl From<Port<'_>> for End {
    fn from(port: Port<'_>) -> Self {
        Self { guid: Guid(port.node().guid()), port: port.number() }
    }
}

#[derive(Serialize)]
struct Document<T> {
    complete: Option<bool>,
    problems: Vec<ScanProblem>,
    #[serde(flatten)]
    body: T,
}

#[derive(Serialize)]
struct ScanProblem {
    kind: &'static str,
    guid: Option<Guid>,
    port: Option<u8>,
    message: String,
}

impl<'a> Report<'a> {
    pub fn named(&self, node: Option<Node<'a>>) -> Named<'a> {
        Named { guid: node.map(|node| Guid(node.guid())), name: node.map(|node| self.names.name(node)) }
    }

    /// Prints one object: the state of the scan, and then the fields of `body`.
    pub fn print_json(&self, body: impl Serialize) -> Result<()> {
        let problems = self.fabric.problems().iter().map(|problem| ScanProblem {
            kind: problem.kind.name(),
            guid: problem.place.map(|place| Guid(place.guid)),
            port: problem.place.and_then(|place| place.port),
            message: self.describe_problem(problem),
        });
        let is_known = self.fabric.completeness() != Completeness::Unknown;
        let complete = is_known.then(|| !self.is_incomplete());
        let document = Document { complete, problems: problems.collect(), body };
        self.print_data(|out| {
            document.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
            writeln!(out)
        })
    }
}

/// Also escapes the characters that JSON allows in a string, but that a terminal acts on.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7F) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|character| {
            if Description::is_unprintable(character) {
                write!(writer, "\\u{:04x}", u32::from(character))
            } else {
                write!(writer, "{character}")
            }
        })
    }
}
