//! Text files as people save them, and as they get them wrong.

use ibnetdisc::format::SkippedLine;
use ibnetdisc::{DiagConfig, NameMap, TextFault, read_roots, read_table_dump};
use ibnetdisc_sim::shapes;

use crate::rig::{Saved, dump};

type Reader = fn(&[u8]) -> Result<String, TextFault>;

const TABLES: Reader = |text| {
    let mut tables = String::new();
    read_table_dump(text, |table| tables += &format!("{table:?}")).map(|()| tables)
};
const ROOTS: Reader = |text| read_roots(text).map(|roots| format!("{roots:x?}"));
const NAMES: Reader = |text| NameMap::read(text).map(|names| format!("{names:?}").to_lowercase());
const CONFIG: Reader =
    |text| DiagConfig::read(text).map(|config| format!("{config:?} {:x}", config.scan.requests.mkey).to_lowercase());

const HEADING: &str = "Unicast lids [0x0-0x2] of switch Lid 1 guid 0x00000000000000ab (s):\n";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let tables = dump(&shapes::fat_tree(8, 4).routed());
    for (read, clean, expected) in [
        (TABLES, tables.as_str(), "ports: [255, 1, 2, 3, 4"),
        (ROOTS, "0x0002c902000000ab\n0x0002c902000000cd spine\n", "[2c902000000ab, 2c902000000cd]"),
        (NAMES, "0x0002c902000000ab \"rack #1\" # remark\n", r#""rack #1""#),
        (CONFIG, "CA=mlx5_1\nPort = \"2\"\ntimeout=50 # ms\nMLX_EPI=false\nsa_key=1\nm_key=0xab\n", "50ms"),
    ] {
        let result = read(clean.as_bytes()).unwrap();
        assert!(result.contains(expected), "{result}");
        for saved in [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\n\n \t\n"),
            clean.replace('\n', "  \n\t# a remark\n  "),
            clean.to_uppercase(),
            clean.to_lowercase(),
            clean.trim_end().to_owned(),
            format!("\u{feff}Cluster A, 2026\r\n\r\n{clean}"),
        ] {
            assert_eq!(read(saved.as_bytes()).unwrap(), result, "{saved}");
        }
    }
}

#[test]
fn a_bad_line_is_refused_by_its_number() {
    let bad_table_lines = ["0x0002 256", "0xc000 001", "0x00g2 001", "0x0002", "0x0002 1 2", HEADING];
    let mut cases: Vec<_> = bad_table_lines.iter().map(|line| (TABLES, format!("{HEADING}\n{line}"), 3)).collect();
    cases.extend(
        [
            (TABLES, "0x0001 001\n", 1),
            (TABLES, "Unicast lids [0x0-0x2] of switch Lid 1\n", 1),
            (ROOTS, "0x1\nspine\n", 2),
            (ROOTS, "0xzz\n0x1\n", 1),
            (ROOTS, "0002c902000000ab\n0x1\n", 1),
            (ROOTS, "0002010200000011\n", 1),
            (ROOTS, "0x10002c902000000ab\n", 1),
            (ROOTS, "0x1 0x2\n", 1),
            (ROOTS, "0x1\r0x2\r", 1),
            (ROOTS, "0\0x\0", 1),
        ]
        .map(|(read, text, number)| (read, text.to_owned(), number)),
    );
    for (read, text, expected) in cases {
        assert!(matches!(read(text.as_bytes()), Err(TextFault::Line { number, .. }) if number == expected), "{text}");
    }
}

fn numbers(skipped: &[SkippedLine]) -> Vec<u64> {
    skipped.iter().map(|line| line.number).collect()
}

#[test]
fn a_name_map_takes_what_infiniband_diags_takes() {
    let fabric = shapes::fat_tree(8, 4).scan();
    for (rest, name) in [
        ("\"a b\" in rack \"1\"", "a b"),
        ("a b # remark", "a b"),
        ("\"open", "open"),
        ("\"\"", "node00000 mlx5_0"),
        ("", "node00000 mlx5_0"),
    ] {
        let map = format!("0x1 \"first\"\nwhat\n0xzz \"a\"\n{:#x} {rest}\n", fabric.start().guid());
        let names = NameMap::read(map.as_bytes()).unwrap();
        assert_eq!((names.name(fabric.start()).as_ref(), numbers(names.skipped())), (name, vec![2, 3]));
    }
}

#[test]
fn odd_lines_in_ibdiag_conf_set_nothing() {
    let config =
        DiagConfig::read(&b"Port=2\ntimeout=soon\nPort=256\nPort 3\nwhat\nCA=\nCA=mlx5_1 rail 1\n"[..]).unwrap();
    assert_eq!((config.port, config.device.as_deref()), (Some(2), Some("mlx5_1")));
    assert_eq!((config.scan.requests.timeout.as_millis(), numbers(&config.skipped)), (1000, vec![2, 3, 4, 5, 6]));
    for (value, is_on) in [("true", true), ("TRUE", true), ("1", false), ("perhaps", false), ("false", false)] {
        let config = DiagConfig::read(format!("MLX_EPI={value}").as_bytes()).unwrap();
        assert_eq!((config.scan.extended_port_info, config.skipped), (is_on, vec![]), "{value}");
    }
}

#[test]
fn an_odd_line_is_one_warning_and_stops_no_command() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    saved.write("names", "0x0002c90300000010 \"login1\"\nCA: none:\n0x20\n");
    saved.write("conf", "CA=mlx5_0\nwhat\ntimeout=soon\n");
    let outcome = saved.ibnd("scan --node-name-map names --config conf");
    assert!(outcome.status == 0 && outcome.out.starts_with("Scanned from \"login1\""), "{outcome:?}");
    let warnings: Vec<_> = outcome.err.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    assert_eq!(warnings, ["skipped line 2 of \"names\"", "skipped line 2 and 1 more of \"conf\""]);
}

#[test]
fn an_endless_line_is_refused_at_once() {
    let outcome = read_roots(std::io::BufReader::new(std::io::repeat(b'x')));
    assert!(outcome.unwrap_err().to_string().starts_with("line 1: longer than"));
}

#[test]
fn the_tools_own_complaints_and_garbled_stretches_are_passed_over() {
    let noise = "0x0001 002\n/usr/sbin/ibroute: iberror: failed: dump tables\nibwarn: [7] mad_rpc: x\n0x0001 009\n";
    assert!(TABLES(format!("{HEADING}{noise}").as_bytes()).unwrap().contains("ports: [255, 255]"));
}

#[test]
fn an_empty_or_unrelated_file_is_an_error() {
    let topology = shapes::fat_tree(8, 4);
    let saved = Saved::new(&topology);
    saved.write("empty", "");
    saved.write("title", "Tables\n");
    saved.write("net", topology.to_ibsim());
    for file in ["empty", "title", "net", "cache", "absent", "."] {
        for line in ["lft-balance --lfts", "fat-tree --roots"] {
            let outcome = saved.ibnd(&format!("{line} {file}"));
            assert_eq!((outcome.status, outcome.out.as_str()), (2, ""), "{line} {file}");
            assert!(outcome.err.starts_with(&format!("ibnd: cannot read \"{file}\": ")), "{outcome:?}");
        }
    }
}
