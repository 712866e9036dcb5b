//! Damaged and absurd files are refused.

use std::io::{self, Read};

use ibnetdisc::{CacheFault, Fabric};

use crate::released::OURS;
use crate::*;

#[test]
fn every_flipped_bit_is_refused() {
    let mut bytes = OURS.to_vec();
    for bit in 0..bytes.len() * 8 {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(load(&bytes).is_err(), "bit {bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn every_truncation_is_refused_but_the_one_to_stocks_format() {
    let loadable: Vec<_> = (0..OURS.len()).filter(|&len| load(&OURS[..len]).is_ok()).collect();
    assert_eq!(loadable, [stock_part(OURS).len()]);
}

#[test]
fn anything_appended_is_refused_without_being_read_to_its_end() {
    for file in [OURS, stock_part(OURS)] {
        assert!(matches!(load(&[file, b"\n"].concat()), Err(CacheFault::Trailer)));
        assert!(matches!(Fabric::read_from(file.chain(io::repeat(0))), Err(CacheFault::Trailer)));
    }
}

#[test]
fn the_cause_is_named() {
    let changed = |offset: usize, value: &[u8]| {
        let mut bytes = OURS.to_vec();
        bytes[offset..offset + value.len()].copy_from_slice(value);
        bytes
    };
    let text = "#\n# Topology file: generated on Fri Jan  1 00:00:00 2027\n#\n";
    for (bytes, cause) in [
        (Vec::new(), "too short"),
        (OURS[..100].to_vec(), "too short"),
        (b"\x7fELF".repeat(20), "wrong magic"),
        (text.into(), "text output"),
        (format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")).into(), "text output"),
        (changed(4, &[2]), "version 2"),
        (changed(8, &[0xFF; 4]), "limit"),
        (changed(12, &[0xFF; 4]), "limit"),
        (changed(16, &[0xEE]), "start node"),
        (changed(30, &[8]), "LMC 8"),
        (changed(40, &[0xEE]), "checksum"),
    ] {
        let message = load(&bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message} does not say {cause}");
    }
}

#[test]
fn an_error_names_the_file_on_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("two\nlines");
    // The header claims far more than the file holds.
    std::fs::write(&path, [&OURS[..8], &200_000_u32.to_le_bytes(), &OURS[12..]].concat()).unwrap();
    let message = Fabric::load(&path).unwrap_err().to_string();
    assert!(message.ends_with("two\\nlines\": the file is too short: it is truncated or damaged"), "{message}");
}

#[test]
fn an_endless_stream_of_zeros_is_refused() {
    let header = [&OURS[..8], &1_u32.to_le_bytes(), &4_000_000_u32.to_le_bytes(), &[0; 12]].concat();
    assert!(matches!(Fabric::read_from(header.as_slice().chain(io::repeat(0))), Err(CacheFault::RepeatedKey { .. })));
}
