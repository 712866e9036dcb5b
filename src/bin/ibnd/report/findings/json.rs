//! Findings for programs.

use std::borrow::Cow;

use ibnetdisc::NameMap;
use serde::Serialize;

use super::{Entry, Findings};
use crate::report::json::{Each, Guid};

#[derive(Serialize)]
struct Document<'a, L, T> {
    findings: L,
    accepted: L,
    checked: &'a [String],
    not_checked: &'a [String],
    #[serde(flatten)]
    extra: T,
}

#[derive(Serialize)]
struct Finding<P> {
    kind: &'static str,
    severity: &'static str,
    message: String,
    ports: P,
}

#[derive(Serialize)]
struct End<'a> {
    guid: Option<Guid>,
    name: Option<Cow<'a, str>>,
    port: Option<u8>,
}

pub fn document<'a>(names: &'a NameMap, findings: &'a Findings<'a>, extra: impl Serialize) -> impl Serialize {
    let Findings { entries, accepted, checked, not_checked, .. } = findings;
    Document { findings: list(names, entries), accepted: list(names, accepted), checked, not_checked, extra }
}

fn list<'a>(names: &'a NameMap, entries: &'a [Entry<'a>]) -> impl Serialize {
    Each(entries.iter().map(move |Entry { severity, fault, ports, .. }| Finding {
        kind: fault.kind(),
        severity: severity.name(),
        message: fault.describe(names),
        ports: Each(ports.iter().map(move |at| End {
            guid: at.device.guid().map(Guid),
            name: at.device.name(names),
            port: at.port,
        })),
    }))
}
