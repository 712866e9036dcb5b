//! Where the fabric, its tables and the site's settings come from.

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ibnetdisc::session::Session;
use ibnetdisc::{DiagConfig, Fabric, LocalPort, NameMap, ScanEvent, ScanOptions, TextFault, parse_number};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::args::SourceArgs;

/// The local port, and how to use it.
pub struct Connection {
    pub session: Session<LocalPort>,
    pub options: ScanOptions,
}

impl SourceArgs {
    pub fn names(&self) -> Result<NameMap> {
        read_or_default(self.node_name_map.as_deref(), NameMap::DEFAULT_PATH, NameMap::read)
    }

    /// The fabric in `file` or in `--load-cache`, or else from a scan, with the connection that it needed.
    pub fn fabric(&self, file: Option<&Path>) -> Result<(Fabric, Option<Connection>)> {
        if let Some(path) = file.or(self.load_cache.as_deref()) {
            // The site's file may be closed to those who only read caches. One that was named must be right.
            if self.config.is_some() {
                self.read_config()?;
            }
            return Ok((Fabric::load(path)?, None));
        }
        let mut connection = self.connect()?;
        let progress = progress("{spinner} Scanning: {human_pos} nodes", None);
        let fabric = connection.session.scan(&connection.options, |event| match event {
            ScanEvent::Sighted(node) if node.is_new => progress.inc(1),
            ScanEvent::Sending { attempt: 1.., .. } => progress.tick(),
            _ => {}
        })?;
        Ok((fabric, Some(connection)))
    }

    pub fn connect(&self) -> Result<Connection> {
        let DiagConfig { device, port, scan: mut options, .. } = self.read_config()?;
        options.requests.max_smps = self.outstanding_smps.and_then(NonZeroU32::new);
        if let Some(millis) = self.timeout.filter(|&millis| millis != 0) {
            options.requests.timeout = Duration::from_millis(millis.into());
        }
        if let Some(text) = &self.m_key {
            options.requests.mkey = m_key(text)?;
        }
        let port = LocalPort::open(self.device.as_deref().or(device.as_deref()), self.port.or(port))?;
        Ok(Connection { session: Session::new(port), options })
    }

    fn read_config(&self) -> Result<DiagConfig> {
        read_or_default(self.config.as_deref(), DiagConfig::DEFAULT_PATH, DiagConfig::read)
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

/// Reads the text file at `path`, and names it in any error.
pub fn read<T>(path: &Path, parse: impl FnOnce(BufReader<File>) -> Result<T, TextFault>) -> Result<T> {
    let open_and_parse = || parse(BufReader::with_capacity(1 << 16, File::open(path)?));
    match open_and_parse() {
        Ok(parsed) => Ok(parsed),
        Err(fault) => bail!("cannot read {path:?}: {fault}"),
    }
}

/// Reads the file that was named, or else the usual one if that exists.
fn read_or_default<T: Default>(
    named: Option<&Path>,
    usual: &str,
    parse: fn(BufReader<File>) -> Result<T, TextFault>,
) -> Result<T> {
    let usual = Path::new(usual);
    if named.is_none() && usual.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(T::default());
    }
    read(named.unwrap_or(usual), parse)
}

/// A line on stderr that goes when it is dropped. It is hidden unless stderr is a terminal.
pub fn progress(template: &str, len: Option<usize>) -> ProgressBar {
    let bar = len.map_or_else(ProgressBar::no_length, |len| ProgressBar::new(len as u64));
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
        .with_finish(ProgressFinish::AndClear)
}
