//! Runs bindgen and cbindgen into `OUT_DIR`. `make generate` copies the results into the tree.

use std::path::PathBuf;

const NOTICE: &str = "SPDX-License-Identifier: MIT OR Apache-2.0";

pub fn all() {
    println!("cargo::rerun-if-changed=src/ffi");
    umad_bindings();
    mad_bindings();
    stock_header();
    extension_header();
}

fn output(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join(name)
}

/// Layout tests are off because their sizes would be this machine's; `ffi::layout_tests` asks the C compiler.
fn bindings(header: &str) -> bindgen::Builder {
    bindgen::builder()
        .header_contents("wrapper.h", &format!("#include <infiniband/{header}>"))
        .rust_target("1.85".parse().expect("a Rust version"))
        .rust_edition(bindgen::RustEdition::Edition2024)
        .disable_header_comment()
        .raw_line(format!("// Written by bindgen from <infiniband/{header}>: run `make generate`."))
        .layout_tests(false)
        .derive_default(true)
        .derive_debug(false)
        .merge_extern_blocks(true)
        .wrap_unsafe_ops(true)
}

fn umad_bindings() {
    bindings("umad.h")
        .allowlist_function("umad_(init|get_cas_names|(get|release|open|close)_port|(un)?register)")
        .allowlist_function("umad_(get_mad|set_addr|send|recv|poll|status)")
        .allowlist_type("ib_user_mad")
        .allowlist_var("UMAD_CA_(NAME_LEN|MAX_PORTS)")
        .generate()
        .expect("umad.h parses")
        .write_to_file(output("bindings.rs"))
        .expect("OUT_DIR is writable");
}

fn mad_bindings() {
    let bindings = bindings("mad.h").allowlist_type("ib_portid_t").allowlist_var("ibdebug");
    bindings.generate().expect("mad.h parses").write_to_file(output("mad.rs")).expect("OUT_DIR is writable");
}

#[allow(clippy::field_reassign_with_default, reason = "some of the settings are nested")]
fn header(name: &str, summary: &str, preamble: &str, modules: &[&str], items: &[&str]) {
    let mut config = cbindgen::Config::default();
    config.language = cbindgen::Language::C;
    config.style = cbindgen::Style::Tag;
    config.cpp_compat = true;
    config.no_includes = true;
    config.usize_is_size_t = true;
    config.documentation_style = cbindgen::DocumentationStyle::Doxy;
    config.header = Some(format!("/* {NOTICE} */\n\n/* {summary} */"));
    config.autogen_warning = Some("/* Written by cbindgen from src/ffi. */".into());
    config.include_guard = Some(format!("_{}_", name.to_uppercase().replace('.', "_")));
    config.after_includes = Some(preamble.into());
    config.export.include = items.iter().map(|&item| item.into()).collect();
    config.export.exclude = vec!["MAD_FIELDS".into()];
    config.export.rename.insert("MAD_FIELDS".into(), "enum MAD_FIELDS".into());
    let builder = cbindgen::Builder::new().with_config(config);
    let builder = modules.iter().fold(builder, |builder, module| builder.with_src(format!("src/ffi/{module}.rs")));
    builder.generate().expect("src/ffi parses").write_to_file(output(name));
}

fn stock_header() {
    header(
        "ibnetdisc.h",
        "InfiniBand fabric discovery. Every pointer argument may be NULL.",
        "#include <stdio.h>\n#include <infiniband/mad.h>\n\n\
         /**\n * The length of `nodedesc`: 64 up to rdma-core 42, and 65 since. A library serves only one.\n */\n\
         #define IBND_NODEDESC_SIZE 65\n\n\
         struct ibnd_chassis;\nstruct ibnd_node;\nstruct ibnd_port;",
        &["types", "lifecycle", "lookup", "chassis", "link_speed"],
        &["ibnd_chassis_t"],
    );
}

fn extension_header() {
    let summary = "What this libibnetdisc adds to rdma-core's: whether a scan is whole, and what it missed.";
    header("ibnetdisc_ext.h", summary, "#include <infiniband/ibnetdisc.h>", &["problems"], &[]);
}
