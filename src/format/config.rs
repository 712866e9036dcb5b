//! `ibdiag.conf`, where a site keeps its defaults for infiniband-diags.

use std::io::BufRead;
use std::time::Duration;

use super::lines::{Refusal, TextFault, for_each_line, is_blank, parse_number, split_word};
use crate::ScanOptions;

const KEYS: [&[u8]; 5] = [b"ca", b"port", b"timeout", b"mlx_epi", b"m_key"];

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
}

impl DiagConfig {
    /// Where infiniband-diags looks for the file.
    pub const DEFAULT_PATH: &str = "/etc/infiniband-diags/ibdiag.conf";

    /// Reads lines of `key=value`. Keys that only other tools know are passed over.
    pub fn read(reader: impl BufRead) -> Result<Self, TextFault> {
        const EXPECTED: &str = "expected key=value";
        let mut config = Self::default();
        for_each_line(reader, |line| {
            let line_lower = line.to_ascii_lowercase();
            let Some(equals) = line.iter().position(|&byte| byte == b'=') else {
                let is_setting = KEYS.contains(&split_word(&line_lower).0);
                return Err(if is_setting { Refusal::Bad(EXPECTED) } else { Refusal::Prose(EXPECTED) });
            };
            let (key, more) = split_word(line_lower[..equals].trim_ascii());
            if key.is_empty() || !more.is_empty() {
                return Err(Refusal::Prose(EXPECTED));
            }
            match split_word(line[equals + 1..].trim_ascii()) {
                _ if !KEYS.contains(&key) => Ok(()),
                (value, rest) if !value.is_empty() && is_blank(rest) => {
                    let unquoted = value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\""));
                    config.set(key, unquoted.unwrap_or(value)).map_err(Refusal::Bad)
                }
                _ => Err(Refusal::Bad("expected one value after =")),
            }
        })?;
        Ok(config)
    }

    fn set(&mut self, key: &[u8], value: &[u8]) -> Result<(), &'static str> {
        let number = parse_number(value);
        match key {
            b"ca" => self.device = Some(String::from_utf8_lossy(value).into_owned()),
            b"port" => {
                let port = number.and_then(|port| u8::try_from(port).ok()).ok_or("Port must be from 0 to 255")?;
                self.port = Some(port).filter(|&port| port != 0);
            }
            b"timeout" => match number.and_then(|millis| u32::try_from(millis).ok()) {
                None => return Err("timeout must be a number of milliseconds"),
                Some(0) => {}
                Some(millis) => self.scan.requests.timeout = Duration::from_millis(millis.into()),
            },
            b"mlx_epi" => {
                self.scan.extended_port_info = match value.to_ascii_lowercase().as_slice() {
                    b"true" | b"1" => true,
                    b"false" | b"0" => false,
                    _ => return Err("MLX_EPI must be true or false"),
                }
            }
            _ => self.scan.requests.mkey = number.ok_or("m_key must be a number of up to 64 bits")?,
        }
        Ok(())
    }
}
