//! The Rust types lie as the C compiler lays out our header, and stock's.
//!
//! The compiler checks each figure itself, so no program has to run on a cross target.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;
use std::process::{Command, Stdio};

use memoffset::span_of;

use super::mad::{ib_dr_path_t, ib_portid_t};
use super::problems::{ibnd_completeness, ibnd_problem_kind, ibnd_problem_t};
use super::types::{IBND_NODEDESC_SIZE, ibnd_chassis_t, ibnd_config_t, ibnd_fabric_t, ibnd_node_t, ibnd_port_t};

/// C expressions, each with the value that it must have.
type Figures = Vec<(String, usize)>;

/// The figures of a struct. Leaving out a field does not compile.
macro_rules! figures {
    ($name:ident: $($field:ident)*) => {{
        let _is_exhaustive = |$name { $($field: _),* }: $name| ();
        let name = stringify!($name);
        let mut figures =
            vec![(format!("sizeof({name})"), size_of::<$name>()), (format!("_Alignof({name})"), align_of::<$name>())];
        $(
            let (field, span) = (stringify!($field).trim_start_matches("r#"), span_of!($name, $field));
            figures.push((format!("offsetof({name}, {field})"), span.start));
            figures.push((format!("sizeof((({name} *)0)->{field})"), span.len()));
        )*
        figures
    }};
}

fn stock_figures() -> Figures {
    [
        figures!(ibnd_node_t: next path_portid smalid smalmc smaenhsp0 switchinfo guid r#type numports info nodedesc
            ports next_chassis_node chassis ch_type ch_type_str ch_anafanum ch_slotnum ch_slot ch_found htnext type_next),
        figures!(ibnd_port_t: guid portnum ext_portnum node remoteport base_lid lmc info ext_info htnext),
        figures!(ibnd_chassis_t: next chassisguid chassisnum nodecount nodes spinenode linenode),
        figures!(ibnd_config_t: max_smps show_progress max_hops debug timeout_ms retries flags mkey pad),
        figures!(ibnd_fabric_t: from_node from_portnum nodes chassis maxhops_discovered total_mads_used nodestbl portstbl
            switches ch_adapters routers),
        figures!(ib_portid_t: lid drpath grh_present gid qp qkey sl pkey_idx),
        figures!(ib_dr_path_t: cnt p drslid drdlid),
    ]
    .concat()
}

fn assert_in_c(header: &str, include_folder: Option<&Path>, figures: &Figures) {
    let mut source = format!("#include <stddef.h>\n#include <infiniband/{header}>\n");
    for (expression, value) in figures {
        writeln!(source, "_Static_assert({expression} == {value}, \"{expression} is not {value}\");").unwrap();
    }
    let mut compiler = Command::new("sh");
    compiler.args(["-c", "${CC:-cc} $CFLAGS -fsyntax-only -x c - \"$@\"", "cc"]);
    compiler.args(include_folder.map(|folder| format!("-I{}", folder.display())));
    let mut compiler = compiler.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A folder with these headers from `source`, each with `old` replaced by `new`.
fn edited_headers(source: &str, names: &[&str], old: &str, new: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("infiniband")).unwrap();
    for name in names {
        let text = fs::read_to_string(format!("{source}/infiniband/{name}")).unwrap();
        fs::write(folder.path().join("infiniband").join(name), text.replace(old, new)).unwrap();
    }
    folder
}

/// Our headers as `make` installs them for a layout.
fn our_headers(nodedesc_size: usize) -> tempfile::TempDir {
    let (source, names) = (concat!(env!("CARGO_MANIFEST_DIR"), "/include"), ["ibnetdisc.h", "ibnetdisc_ext.h"]);
    edited_headers(source, &names, "IBND_NODEDESC_SIZE 65", &format!("IBND_NODEDESC_SIZE {nodedesc_size}"))
}

#[test]
fn our_headers_match_the_rust_types() {
    let mut figures = stock_figures();
    figures.extend(figures!(ibnd_problem_t: kind route node portnum attribute status message));
    figures.push(("sizeof(enum ibnd_problem_kind)".into(), size_of::<ibnd_problem_kind>()));
    figures.push(("sizeof(enum ibnd_completeness)".into(), size_of::<ibnd_completeness>()));
    assert_in_c("ibnetdisc_ext.h", Some(our_headers(IBND_NODEDESC_SIZE).path()), &figures);
}

#[test]
fn stocks_header_matches_the_rust_types() {
    // A build that was told its layout may not have the system's, so `nodedesc` is then made to fit.
    let resized = option_env!("NODEDESC_SIZE").filter(|size| !size.is_empty()).map(|size| {
        let header = fs::read_to_string("/usr/include/infiniband/ibnetdisc.h").unwrap();
        let declaration = header.lines().find(|line| line.contains("char nodedesc[")).unwrap();
        edited_headers("/usr/include", &["ibnetdisc.h"], declaration, &format!("char nodedesc[{size}];"))
    });
    assert_in_c("ibnetdisc.h", resized.as_ref().map(tempfile::TempDir::path), &stock_figures());
}

#[test]
#[cfg(target_pointer_width = "64")]
fn both_layouts_have_the_sizes_that_binaries_were_built_with() {
    for (nodedesc_size, node_size, ports_offset) in [(64, 408, 336), (65, 416, 344)] {
        let figures = [
            ("sizeof(ibnd_node_t)", node_size),
            ("offsetof(ibnd_node_t, ports)", ports_offset),
            ("sizeof(ibnd_port_t)", 176),
            ("sizeof(ibnd_chassis_t)", 480),
            ("sizeof(ibnd_config_t)", 88),
            ("sizeof(ibnd_fabric_t)", 2256),
            ("sizeof(ib_portid_t)", 112),
        ];
        let figures = figures.map(|(expression, value)| (expression.into(), value)).into();
        assert_in_c("ibnetdisc.h", Some(our_headers(nodedesc_size).path()), &figures);
    }
}
