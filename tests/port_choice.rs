//! Which local port a scan opens, and what it says when none opens.

mod support;

use std::process::Command;

use libc::{EACCES, ENODEV};
use support::harness::{Bench, Said, failure, said};
use support::library::{Library::Ours, ROOT};

const TWO_ADAPTERS: &str = "ib0 1 InfiniBand 4 5  ib0 2 InfiniBand 4 5  ib1 1 InfiniBand 4 5  smi1 3 InfiniBand 4 5";

/// Scans on `ffi-tests/umad_mock.c`. With no `smi`, libibumad is one that knows no SMI devices.
fn scan(ports: &str, smi: Option<&str>, settings: &str) -> Said {
    let folder = tempfile::tempdir().unwrap();
    let mock = folder.path().join("mock.so");
    let mut compiler = Command::new("cc");
    compiler.current_dir(ROOT).args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "ffi-tests/umad_mock.c"]);
    support::run(compiler.args(smi.is_none().then_some("-DWITHOUT_SMI_DEVICES")).arg("-o").arg(&mock));
    let mut harness = Bench::Files(folder.path()).harness(Ours, &format!("{settings} scan"));
    let said = said(support::preload(&mut harness, &mock).env("MOCK_PORTS", ports).env("MOCK_SMI", smi.unwrap_or("")));
    assert_eq!(said.errors.len(), 1, "{said:?}");
    said
}

#[track_caller]
fn assert_calls(said: Said, calls: &str) {
    assert_eq!(said.out, format!("{calls}\n{}", failure("scan", EACCES)));
}

#[test]
fn an_older_libibumad_chooses_what_is_left_open() {
    assert_calls(scan(TWO_ADAPTERS, None, ""), "open ib0 1");
    assert_calls(scan(TWO_ADAPTERS, None, "device="), "open ib0 1");
    assert_calls(scan(TWO_ADAPTERS, None, "port=2"), "open ib0 2");
    assert_calls(scan(TWO_ADAPTERS, None, "device=ib1"), "open ib1 1");
}

#[test]
fn a_newer_libibumad_names_the_smi_device() {
    let smi = Some("ib0 ib0 2  ib1 smi1 3");
    assert_calls(scan(TWO_ADAPTERS, smi, ""), "pair - 0 1\nopen ib0 2");
    assert_calls(scan(TWO_ADAPTERS, smi, "device=ib1 port=1"), "pair ib1 1 1\nopen smi1 3");
}

#[test]
fn roce_is_passed_over_for_the_best_infiniband_port() {
    let roce = "roce0 1 Ethernet 4 5  roce0 2 Ethernet 4 5";
    let down = format!("{roce}  ib0 1 InfiniBand 1 2");
    let linked = format!("{down}  ib0 2 InfiniBand 2 5");
    let active = format!("{linked}  ib1 1 InfiniBand 4 5");
    assert_calls(scan(&active, None, ""), "open ib1 1");
    assert_calls(scan(&linked, None, ""), "open ib0 2");
    assert_calls(scan(&down, None, ""), "open ib0 1");
    assert_calls(scan(roce, None, ""), "open roce0 1");
    assert_calls(scan(&active, None, "port=2"), "open ib0 2");
    assert_calls(scan(&active, None, "device=roce0"), "open roce0 1");
}

#[test]
fn the_port_found_after_roce_is_an_smi_device_too() {
    let ports = format!("roce0 1 Ethernet 4 5  {TWO_ADAPTERS}");
    let said = scan(&ports, Some("roce0 roce0 1  ib0 - 0  ib1 smi1 3"), "");
    assert!(said.out.contains("open smi1 3\n"), "{said:?}");
}

#[test]
fn a_refusal_names_the_port_and_the_cause() {
    let line = &scan(TWO_ADAPTERS, None, "port=2").errors[0];
    assert!(line.contains("\"ib0\" port 2: Permission denied"), "{line}");
}

#[test]
fn a_port_that_does_not_exist_is_enodev() {
    let cases = [
        ("", None, "", "any InfiniBand device"),
        (TWO_ADAPTERS, None, "device=ib7", "\"ib7\""),
        (TWO_ADAPTERS, None, "device=ib1 port=2", "\"ib1\" port 2"),
        (TWO_ADAPTERS, None, "port=-1", "port -1"),
        (TWO_ADAPTERS, Some("ib0 ib0 1"), "port=257", "port 257"),
        (TWO_ADAPTERS, Some("ib0 ib0 1"), "device=ib7", "\"ib7\""),
        (TWO_ADAPTERS, Some("ib0 - 0"), "", "any InfiniBand device"),
    ];
    for (ports, smi, settings, named) in cases {
        let said = scan(ports, smi, settings);
        assert!(said.out.ends_with(&failure("scan", ENODEV)) && !said.out.contains("open"), "{said:?}");
        assert!(said.errors[0].contains(&format!("{named}: No such device")), "{said:?}");
    }
}
