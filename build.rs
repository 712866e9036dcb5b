//! Chooses the struct layout, and under the `generate` feature regenerates the checked-in files.

use std::env;
use std::process::Command;

#[cfg(feature = "generate")]
#[path = "build-aux/generate.rs"]
mod generate;

fn main() {
    println!("cargo::rerun-if-changed=build-aux/nodedesc-size");
    println!("cargo::rustc-check-cfg=cfg(nodedesc_size, values(\"64\", \"65\"))");
    for variable in ["NODEDESC_SIZE", "PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }

    let chosen = Command::new("sh").arg("build-aux/nodedesc-size").output().expect("sh runs");
    if chosen.status.success() {
        let size = String::from_utf8_lossy(&chosen.stdout);
        println!("cargo::rustc-cfg=nodedesc_size=\"{}\"", size.trim());
        println!("cargo::rustc-env=IBND_NODEDESC_SIZE={}", size.trim());
    } else if env::var_os("CARGO_FEATURE_CAPI").is_some() {
        // Only the C structs depend on the layout.
        println!("cargo::error={}", String::from_utf8_lossy(&chosen.stderr).trim());
    }

    #[cfg(feature = "generate")]
    generate::all();
}
