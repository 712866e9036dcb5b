//! `ibnd watch`.

mod journal;
mod server;
mod stop;
mod textfile;

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use ibnetdisc::query::counters::{Monitor, Readings};
use ibnetdisc::session::Session;
use ibnetdisc::{Error, LocalPort};

use self::journal::Journal;
use self::server::Server;
use self::stop::{Stop, Stoppable};
use super::counters::{connect, seconds};
use crate::args::SourceArgs;
use crate::report::findings::Accepted;
use crate::report::prometheus::Metrics;
use crate::report::warn;

const DEFAULT_PORT: u16 = 9731;

#[derive(clap::Args)]
pub struct Args {
    /// The time from the start of one round to the next, or 0 for no pause
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "15")]
    interval: Duration,
    /// Stop after this many rounds
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    #[arg(long, value_name = "[HOST:]PORT", value_parser = address)]
    #[arg(help = format!("Serve /metrics here [default: 127.0.0.1:{DEFAULT_PORT}, unless there is a --textfile]"))]
    listen: Option<SocketAddr>,
    /// Replace this file with the metrics after each round
    #[arg(long, value_name = "FILE")]
    textfile: Option<PathBuf>,
    /// Scan at least this often, even if nothing seems to have changed
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "300")]
    rescan: Duration,
    /// Leave out the findings that are in this JSON report of check or counters
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse() {
        return Ok(loopback(port));
    }
    let refusal = |cause| format!("{cause}; give a port, or an address such as 0.0.0.0:{DEFAULT_PORT}");
    text.to_socket_addrs().map_err(|it| refusal(it.to_string()))?.next().ok_or_else(|| refusal("no address".into()))
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let stop = Stop::on_signals()?;
    let names = source.names()?;
    let accepted = args.accept.as_deref().map(Accepted::read).transpose()?.unwrap_or_default();
    args.textfile.as_deref().map(textfile::check).transpose()?;
    let mut rounds = Rounds::new(source, args.rescan, &stop)?;
    let listen = args.listen.or(args.textfile.is_none().then(|| loopback(DEFAULT_PORT)));
    let server = listen.map(Server::start).transpose()?;
    let (mut journal, mut metrics) = (Journal::new(&names, accepted), Metrics::new(&names));
    let mut last_failure = None;

    for round in 1.. {
        let started = Instant::now();
        let outcome = rounds.next();
        if stop.is_asked() {
            break;
        }
        let text = match &outcome {
            Ok(readings) => metrics.of_round(readings, journal.record(readings)?, started.elapsed()),
            Err(_) => metrics.of_failure(started.elapsed()),
        };
        if let Some(path) = &args.textfile {
            textfile::replace(path, text)?;
        }
        if let Some(server) = &server {
            server.publish(std::mem::take(text));
        }

        let is_last = args.count.is_some_and(|count| round == count.get());
        let failure = match outcome {
            Ok(_) => None,
            // A fault at the start is more likely in the settings, and waiting would not mend it.
            Err(error) if round == 1 || is_last => return Err(error.into()),
            Err(error) => Some(error.to_string()),
        };
        match &failure {
            _ if failure == last_failure => {}
            Some(failure) => warn(&format!("{failure}; trying again each round")),
            None => warn("the local port works again"),
        }
        // With no pause, a port that is gone would be tried as fast as the processor can.
        let interval = if failure.is_some() { args.interval.max(Duration::from_secs(1)) } else { args.interval };
        last_failure = failure;
        if is_last || !stop.sleep(interval.saturating_sub(started.elapsed())) {
            break;
        }
    }
    Ok(true)
}

/// Rounds through one local port, which is closed when it fails and opened again for the next.
struct Rounds<'a> {
    /// The port that was chosen at the start. To choose again could lead to another subnet.
    address: (String, u8),
    session: Option<Session<Stoppable<'a, LocalPort>>>,
    monitor: Monitor,
    stop: &'a Stop,
}

impl<'a> Rounds<'a> {
    fn new(source: &SourceArgs, rescan: Duration, stop: &'a Stop) -> Result<Self> {
        let connection = connect(source)?;
        let port = connection.session.into_transport();
        let (address, session) = (port.address(), Some(Session::new(stop.guard(port))));
        Ok(Self { address, session, monitor: Monitor::new(connection.options, rescan), stop })
    }

    fn next(&mut self) -> Result<Arc<Readings>, Error> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session::new(self.stop.guard(LocalPort::open(Some(&self.address.0), Some(self.address.1))?)),
        };
        let readings = self.monitor.round(&mut session)?;
        self.session = Some(session);
        Ok(readings)
    }
}
