//! Our C library beside stock's, and C programs that run on either.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder with our `libibnetdisc.so.5`, its `include`, and the simulator's `libsimumad.so`, all up to date.
pub fn build_folder() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        // The lock is for runners that give each test a process of its own.
        super::run(Command::new("flock").args([ROOT, "make", "-C", ROOT, "lib", "sim-preload"]));
        Path::new(ROOT).join("build")
    });
    &BUILT
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    Stock,
    Ours,
}

impl Library {
    /// Makes `command` load this library.
    pub fn under(self, command: &mut Command) -> &mut Command {
        match self {
            Self::Stock => command.env_remove("LD_LIBRARY_PATH"),
            Self::Ours => command.env("LD_LIBRARY_PATH", build_folder()),
        }
    }
}

/// A command that will run on the simulated fabric of this shape.
pub fn on_simulator(program: impl AsRef<OsStr>, shape: &str) -> Command {
    let mut command = Command::new(program);
    super::preload(&mut command, &build_folder().join("libsimumad.so")).env("SIM_FABRIC", shape);
    command
}

/// Compiles a C or C++ program against one library's header, into `folder`. `sources` are relative to the checkout.
pub fn compile(sources: &[&str], header: Library, folder: &Path) -> PathBuf {
    let program = folder.join(Path::new(sources[0]).file_stem().unwrap());
    let mut compiler = Command::new(if sources[0].ends_with(".cpp") { "c++" } else { "cc" });
    compiler.current_dir(ROOT).args(["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]).args(sources);
    if header == Library::Ours {
        compiler.arg("-I").arg(build_folder().join("include")).arg("-L").arg(build_folder());
    }
    super::run(compiler.args(["-libnetdisc", "-libmad", "-o"]).arg(&program));
    program
}
