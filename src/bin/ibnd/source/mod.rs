//! Where the fabric, its tables and the site's settings come from.

mod input;

use std::io::ErrorKind;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ibnetdisc::format::{FileKind, SkippedLine};
use ibnetdisc::session::Session;
use ibnetdisc::{DiagConfig, Fabric, LocalPort, NameMap, ScanEvent, ScanOptions, TextFault, parse_number};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use self::input::Reader;
pub use self::input::{open, read_as};
use crate::args::SourceArgs;
use crate::report::warn;

/// The local port, and how to use it.
pub struct Connection {
    pub session: Session<LocalPort>,
    pub options: ScanOptions,
}

impl SourceArgs {
    pub fn names(&self) -> Result<NameMap> {
        let named = self.node_name_map.as_deref();
        read_settings(named, NameMap::DEFAULT_PATH, FileKind::NameMap, NameMap::read, NameMap::skipped)
    }

    /// The fabric in the file at `path`, in any format.
    pub fn fabric_file(&self, path: &Path) -> Result<Fabric> {
        open(path)?.fabric()
    }

    /// The fabric in `file` or in `--load-cache`, or else from a scan, with the connection that it needed.
    pub fn fabric(&self, file: Option<&Path>) -> Result<(Fabric, Option<Connection>)> {
        if let Some(path) = file.or(self.load_cache.as_deref()) {
            // The site's file may be closed to those who only read caches. One that was named must be right.
            if self.config.is_some() {
                self.read_config()?;
            }
            return Ok((self.fabric_file(path)?, None));
        }
        let mut connection = self.connect_or(|error| {
            anyhow!("{error}. To check the cabling without an adapter, give a file as FABRIC, such as the output of ibnetdiscover")
        })?;
        let progress = progress("{spinner} Scanning: {human_pos} nodes", None);
        let fabric = connection.session.scan(&connection.options, |event| match event {
            ScanEvent::Sighted(node) if node.is_new => progress.inc(1),
            ScanEvent::Sending { attempt: 1.., .. } => progress.tick(),
            _ => {}
        })?;
        Ok((fabric, Some(connection)))
    }

    pub fn connect(&self) -> Result<Connection> {
        self.connect_or(anyhow::Error::from)
    }

    fn connect_or(&self, explain: fn(ibnetdisc::Error) -> anyhow::Error) -> Result<Connection> {
        let DiagConfig { device, port, scan: mut options, .. } = self.read_config()?;
        options.requests.max_smps = self.outstanding_smps.and_then(NonZeroU32::new);
        if let Some(millis) = self.timeout.filter(|&millis| millis != 0) {
            options.requests.timeout = Duration::from_millis(millis.into());
        }
        if let Some(text) = &self.m_key {
            options.requests.mkey = m_key(text)?;
        }
        let port =
            LocalPort::open(self.device.as_deref().or(device.as_deref()), self.port.or(port)).map_err(explain)?;
        Ok(Connection { session: Session::new(port), options })
    }

    fn read_config(&self) -> Result<DiagConfig> {
        let named = self.config.as_deref();
        read_settings(named, DiagConfig::DEFAULT_PATH, FileKind::Config, DiagConfig::read, |config| &config.skipped)
    }
}

fn m_key(text: &str) -> Result<u64> {
    let terminal = console::Term::stderr();
    let key = if text.starts_with(char::is_alphabetic) && terminal.is_term() {
        terminal.write_str("M_Key: ")?;
        parse_number(terminal.read_secure_line()?.trim())
    } else {
        parse_number(text)
    };
    key.context("the M_Key must be a number of up to 64 bits, such as 0x1f; on a terminal, -y x asks for it")
}

/// Reads the file that was named, or else the usual one. Whatever is wrong with the usual one stops nothing.
fn read_settings<T: Default>(
    named: Option<&Path>,
    usual: &str,
    expected: FileKind,
    parse: fn(Reader) -> Result<T, TextFault>,
    skipped: fn(&T) -> &[SkippedLine],
) -> Result<T> {
    /// No line is an error, so it takes more odd ones than these to show that a file is of another kind.
    const FEW_LINES: usize = 2;
    let path = named.unwrap_or(Path::new(usual));
    let read = || {
        let input = open(path)?;
        let kind = input.kind();
        let settings = input.parse(&[expected], parse)?;
        if let Some(kind) = kind.filter(|&kind| kind != expected && skipped(&settings).len() > FEW_LINES) {
            return Err(input::mistaken(path, kind, &[expected]));
        }
        if let [SkippedLine { number, reason }, more @ ..] = skipped(&settings) {
            let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
            warn(&format!("skipped line {number}{more} of {path:?}: {reason}"));
        }
        Ok(settings)
    };
    match named {
        Some(_) => read(),
        None if path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) => Ok(T::default()),
        None => Ok(read().inspect_err(|error| warn(&format!("{error}; going on without it"))).unwrap_or_default()),
    }
}

/// A line on stderr that goes when it is dropped. It is hidden unless stderr is a terminal.
pub fn progress(template: &str, len: Option<usize>) -> ProgressBar {
    let bar = len.map_or_else(ProgressBar::no_length, |len| ProgressBar::new(len as u64));
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
        .with_finish(ProgressFinish::AndClear)
}

#[test]
fn a_usual_file_that_cannot_be_read_stops_nothing() {
    for path in ["/", "/dev/zero", "/dev/null/absent"] {
        let read = |named| read_settings(named, path, FileKind::NameMap, NameMap::read, NameMap::skipped);
        assert!(read(None).is_ok() && read(Some(Path::new(path))).is_err(), "{path}");
    }
}
