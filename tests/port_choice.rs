//! Which local port and devices are opened, and what a scan says when none opens.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{LocalPort, Received, Transport};
use libc::{EACCES, ENODEV};
use support::harness::{Bench, Said, failure, said};
use support::library::{Library::Ours, ROOT};

const TWO_ADAPTERS: &str = "ib0 1 InfiniBand 4 5  ib0 2 InfiniBand 4 5  ib1 1 InfiniBand 4 5  smi1 3 InfiniBand 4 5";

/// Runs `command` on `ffi-tests/umad_mock.c`. With no `smi`, libibumad is one that knows no SMI devices.
fn on_mock(command: &mut Command, ports: &str, smi: Option<&str>) -> Said {
    static BUILT: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
    let mock = BUILT[usize::from(smi.is_some())].get_or_init(|| {
        let mock = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("umad-mock-{}.so", smi.is_some()));
        let mut compiler = Command::new("cc");
        compiler.current_dir(ROOT).args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "ffi-tests/umad_mock.c"]);
        support::run(
            compiler.args(smi.is_none().then_some("-DWITHOUT_SMI_DEVICES")).args(["-libumad", "-o"]).arg(&mock),
        );
        mock
    });
    said(support::preload(command, mock).env("MOCK_PORTS", ports).env("MOCK_SMI", smi.unwrap_or("")))
}

fn scan(ports: &str, smi: Option<&str>, settings: &str) -> Said {
    let said = on_mock(&mut Bench::Files(ROOT.as_ref()).harness(Ours, &format!("{settings} scan")), ports, smi);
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
fn after_roce_only_the_chosen_ports_pair_is_looked_up() {
    let roce: String = (0..10).map(|number| format!("roce{number} 1 Ethernet 4 5  ")).collect();
    let ports = format!("{roce} ib0 1 InfiniBand 1 2  ib1 1 Disabled 4 5  smi1 1 InfiniBand 4 5");
    let smi = Some("roce0 roce0 1  ib0 ib0 1  ib1 smi1 1");
    assert_calls(scan(&ports, smi, ""), "pair - 0 1\npair smi1 1 1\nopen smi1 1");
}

#[test]
fn a_multi_plane_adapter_is_not_taken_for_a_virtual_function() {
    let ports = "ib0 1 Disabled 4 5  ib1 1 InfiniBand 4 5  smi0 1 InfiniBand 4 5";
    assert_calls(scan(ports, Some("ib0 smi0 1  ib1 ib1 1"), ""), "pair - 0 1\nopen smi0 1");
}

#[test]
fn a_virtual_function_is_passed_over() {
    let ports = "vf0 1 Disabled 4 5  ib0 1 InfiniBand 2 5";
    assert_calls(scan(ports, None, ""), "open ib0 1");
    assert_calls(scan(ports, Some("vf0 - 0  ib0 ib0 1"), ""), "pair - 0 1\npair ib0 1 1\nopen ib0 1");
}

#[test]
fn a_port_that_cannot_scan_says_why() {
    let cases = [
        ("ib3 1 Disabled 4 5", None, "", EACCES, "virtual function"),
        ("ib3 1 Disabled 4 5", Some("ib3 - 0"), "", ENODEV, "virtual function"),
        ("ib3 1 Disabled 4 5  ib0 1 InfiniBand 4 5", Some("ib3 - 0"), "device=ib3", ENODEV, "virtual function"),
        ("ib3 1 Ethernet 4 5", Some("ib3 ib3 1"), "", EACCES, "RoCE"),
        ("ib3 1 InfiniBand 1 2", Some(""), "", ENODEV, "link is down"),
    ];
    for (ports, smi, settings, errno, cause) in cases {
        let said = scan(ports, smi, settings);
        assert!(said.out.ends_with(&failure("scan", errno)), "{said:?}");
        assert!(said.errors[0].contains("\"ib3\" port 1: ") && said.errors[0].contains(cause), "{said:?}");
    }
}

#[test]
fn a_port_number_from_10_never_reaches_the_pair_function() {
    assert_calls(scan("ib0 1 InfiniBand 4 5  ib0 10 InfiniBand 4 5", Some("ib0 ib0 1"), "port=10"), "open ib0 10");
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
        (TWO_ADAPTERS, Some("ib0 ib0 1"), "port=12", "port 12"),
        (TWO_ADAPTERS, Some("ib0 ib0 1"), "device=ib0 port=10", "\"ib0\" port 10"),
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

/// Sends an SMP, two performance packets and another SMP, and receives all four.
fn exchange_both_kinds() {
    let wait = Duration::from_secs(10);
    let redirected = Destination { lid: 8, qp: 77, qkey: 0x1234, sl: 3 };
    let smp = Destination::subnet_agent(7);
    let mut port = LocalPort::open(None, None).unwrap();
    assert!(
        matches!(port.address(), (device, 1) if std::env::var("MOCK_SMI").unwrap().ends_with(&format!(" {device} 1")))
    );
    for (to, class) in [(smp, 1), (Destination::general_services(7), 4), (redirected, 4), (smp, 1)] {
        let (sent, mut received) = ([class; 256], [0; 256]);
        port.send_with_retries(to, &sent, Duration::from_millis(9), 2).unwrap();
        assert_eq!((port.receive(&mut received, wait).unwrap(), received), (Received::Answer(256), sent));
        assert_eq!(port.receive(&mut received, Duration::ZERO).unwrap(), Received::Nothing);
    }
}

#[test]
fn performance_packets_leave_by_the_gsi_device_which_opens_on_first_use() {
    // The mock must be preloaded, so this test runs itself again.
    if std::env::var_os("MOCK_ECHO").is_some() {
        return exchange_both_kinds();
    }
    for (smi, opening, closing) in [("smi0", "open ib0 1\n", "close ib0\n"), ("ib0", "", "")] {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.arg("performance_packets_leave_by_the_gsi_device").env("MOCK_ECHO", "1");
        let out = on_mock(&mut again, "ib0 1 InfiniBand 4 5  smi0 1 InfiniBand 4 5", Some(&format!("ib0 {smi} 1"))).out;
        let smp = format!("send {smi} 0x1 lid=7 qp=0 qkey=0 sl=0 9ms+2");
        let calls = format!(
            "pair - 0 1\nopen {smi} 1\nregister {smi} 0x1\nregister {smi} 0x81\n{smp}\n{opening}register ib0 0x4\n\
             send ib0 0x4 lid=7 qp=1 qkey=0x80010000 sl=0 9ms+2\n\
             send ib0 0x4 lid=8 qp=77 qkey=0x1234 sl=3 9ms+2\n{smp}\n\
             close {smi}\n{closing}"
        );
        assert!(out.ends_with(&calls), "{out}");
    }
}
