//! `ibnd counters`.

use std::borrow::Cow;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use ibnetdisc::query::counters::{Counters, Monitor, Readings};
use ibnetdisc::wording::counted;
use serde::{Serialize, Serializer};

use crate::args::SourceArgs;
use crate::report::Report;
use crate::report::findings::{Findings, ReportArgs};
use crate::report::json::{Each, Guid};
use crate::source::{self, Connection};

#[derive(clap::Args)]
pub struct Args {
    /// Read twice, with this pause between, and warn of what rises
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    interval: Option<Duration>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("not a number of seconds, such as 15 or 0.5")
}

pub fn connect(source: &SourceArgs) -> Result<Connection> {
    ensure!(source.load_cache.is_none(), "counters are read from the live fabric, so leave out --load-cache");
    source.connect()
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let (output, names) = (args.report.output()?, source.names()?);
    let Connection { mut session, options, .. } = connect(source)?;
    let mut monitor = Monitor::new(options, Duration::MAX);
    let progress = source::progress("{msg}", None);
    progress.set_message("Reading the counters");
    let mut now = monitor.round(&mut session)?;
    let mut earlier = None;
    if let Some(pause) = args.interval {
        progress.set_message(format!("Reading the counters again after {pause:?}"));
        thread::sleep(pause);
        earlier = Some(std::mem::replace(&mut now, monitor.round(&mut session)?));
    }
    drop(progress);

    let mut findings = Findings::default();
    findings.extend(now.findings(earlier.as_deref()));
    let read = counted(now.read().count(), "port");
    match args.interval {
        Some(pause) => {
            findings.checked(format!("the counters of {read}, twice, with a pause of {} s", pause.as_secs_f64()))
        }
        None => {
            findings.checked(format!("the counters of {read}"));
            findings.not_checked("whether errors are rising (--interval SECONDS reads twice)");
        }
    }
    match now.unread().count() {
        0 => {}
        unread => findings.not_checked(format!("{} that could not be read", counted(unread, "port"))),
    }
    let report = Report { fabric: now.fabric(), names: &names, verbose: source.verbose };
    output.print_with(&report, findings, ports(&report, &now))
}

#[derive(Serialize)]
struct Ports<L> {
    ports: L,
}

#[derive(Serialize)]
struct PortEntry<'a, S> {
    guid: Guid,
    name: Cow<'a, str>,
    port: u8,
    #[serde(serialize_with = "by_name")]
    counters: &'a Counters,
    stuck: S,
}

fn by_name<S: Serializer>(counters: &Counters, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counters.iter().map(|(counter, value)| (counter.name(), value)))
}

fn ports<'a>(report: &Report<'a>, readings: &'a Readings) -> impl Serialize + use<'a> {
    let names = report.names;
    let entries = readings.read().map(move |(port, counters)| PortEntry {
        guid: Guid(port.node().guid()),
        name: names.name(port.node()),
        port: port.number(),
        counters,
        stuck: Each(counters.stuck().map(|counter| counter.name())),
    });
    Ports { ports: Each(entries) }
}
