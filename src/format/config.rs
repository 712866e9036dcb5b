//! `ibdiag.conf`, where a site keeps its defaults for infiniband-diags.

use std::io::BufRead;
use std::time::Duration;

use super::lines::{Refusal, SkippedLine, TextFault, for_each_line_leniently, parse_number, split_word};
use crate::ScanOptions;

#[derive(Clone, Copy)]
enum Setting {
    Device,
    Port,
    Timeout,
    ExtendedPortInfo,
    MKey,
}

const KEYS: [(&str, Setting); 5] = [
    ("ca", Setting::Device),
    ("port", Setting::Port),
    ("timeout", Setting::Timeout),
    ("mlx_epi", Setting::ExtendedPortInfo),
    ("m_key", Setting::MKey),
];

/// The settings in an `ibdiag.conf`.
///
/// ```
/// let config = ibnetdisc::DiagConfig::read(&b"CA=mlx5_1\ntimeout=50\n"[..])?;
/// assert_eq!(config.device.as_deref(), Some("mlx5_1"));
/// assert_eq!(config.scan.requests.timeout.as_millis(), 50);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DiagConfig {
    /// `CA`: the local device.
    pub device: Option<String>,
    /// `Port`: its port.
    pub port: Option<u8>,
    /// The default options, with `timeout`, `MLX_EPI` and `m_key` applied.
    pub scan: ScanOptions,
    /// The lines that made no sense, and so set nothing.
    pub skipped: Vec<SkippedLine>,
}

impl DiagConfig {
    /// Where infiniband-diags looks for the file.
    pub const DEFAULT_PATH: &str = "/etc/infiniband-diags/ibdiag.conf";

    /// Reads lines of `key=value`. Keys that only other tools know are passed over.
    ///
    /// As in infiniband-diags, no line is an error.
    pub fn read(reader: impl BufRead) -> Result<Self, TextFault> {
        const EXPECTED: &str = "expected key=value";
        let mut config = Self::default();
        let skipped = for_each_line_leniently(reader, |line| match split_setting(line) {
            Some((name, value)) => key(name).map_or(Ok(()), |key| config.set(key, value).map_err(Refusal::Bad)),
            None if key(split_word(line).0).is_some() => Err(Refusal::Bad(EXPECTED)),
            None => Err(Refusal::Prose(EXPECTED)),
        })?;
        Ok(Self { skipped, ..config })
    }

    fn set(&mut self, key: Setting, value: &[u8]) -> Result<(), &'static str> {
        let number = parse_number(value);
        match key {
            Setting::Device if value.is_empty() => return Err("CA must name a device"),
            Setting::Device => self.device = Some(String::from_utf8_lossy(value).into_owned()),
            Setting::Port => {
                let port = number.and_then(|port| u8::try_from(port).ok()).ok_or("Port must be from 0 to 255")?;
                self.port = Some(port).filter(|&port| port != 0);
            }
            Setting::Timeout => match number.and_then(|millis| u32::try_from(millis).ok()) {
                None => return Err("timeout must be a number of milliseconds"),
                Some(0) => {}
                Some(millis) => self.scan.requests.timeout = Duration::from_millis(millis.into()),
            },
            Setting::ExtendedPortInfo => self.scan.extended_port_info = value.eq_ignore_ascii_case(b"true"),
            Setting::MKey => self.scan.requests.mkey = number.ok_or("m_key must be a number of up to 64 bits")?,
        }
        Ok(())
    }
}

/// Whether `line` sets one of the keys that matter here.
pub(super) fn is_setting(line: &[u8]) -> bool {
    split_setting(line).is_some_and(|(name, _)| key(name).is_some())
}

fn key(name: &[u8]) -> Option<Setting> {
    KEYS.iter().find(|(known, _)| known.as_bytes().eq_ignore_ascii_case(name)).map(|&(_, key)| key)
}

/// The word before `=`, and the word after it without its quotes.
fn split_setting(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let equals = line.iter().position(|&byte| byte == b'=')?;
    let (name, more) = split_word(line[..equals].trim_ascii());
    let (value, _) = split_word(line[equals + 1..].trim_ascii());
    let unquoted = value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\""));
    (!name.is_empty() && more.is_empty()).then_some((name, unquoted.unwrap_or(value)))
}
