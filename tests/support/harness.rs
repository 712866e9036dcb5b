//! Runs `ffi-tests/harness.c`, whose head explains its steps, and the other C tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::ibsim::Ibsim;
use super::library::{self, Library, ROOT};

/// What a program sends its packets to. None of them is a real device.
#[derive(Clone, Copy)]
pub enum Bench<'a> {
    Ibsim(&'a Ibsim),
    /// The simulated fabric of this shape, on a clock that makes every run alike.
    Simulator(&'a str),
    /// Nothing: the program only uses the files in this folder.
    Files(&'a Path),
}

impl Bench<'_> {
    pub fn command(self, library: Library, program: impl AsRef<Path>) -> Command {
        let program = program.as_ref();
        let mut command = match self {
            Self::Ibsim(sim) => sim.client(program),
            Self::Simulator(shape) => library::on_simulator(program, shape),
            Self::Files(_) => Command::new(program),
        };
        match self {
            Self::Ibsim(_) => &mut command,
            Self::Simulator(_) => command.env("SIM_CLOCK", "exact"),
            Self::Files(folder) => command.current_dir(folder),
        };
        library.under(&mut command).env_remove("IBND_MAX_SMPS");
        command
    }

    /// The harness, with steps that are set apart by spaces.
    pub fn harness(self, library: Library, steps: &str) -> Command {
        let mut command = self.command(library, harness(library));
        command.args(steps.split_whitespace());
        command
    }

    pub fn run(self, library: Library, steps: &str) -> Said {
        said(&mut self.harness(library, steps))
    }

    /// Runs the same steps on both libraries, and returns what both printed.
    #[track_caller]
    pub fn agreed(self, steps: &str) -> String {
        let ours = self.run(Library::Ours, steps).out;
        assert!(!ours.contains(" failed: errno ") && !ours.contains("no fabric"), "{steps}: {ours}");
        // Only with one request at a time does stock's order not depend on timing.
        assert_same(&self.run(Library::Stock, &format!("max_smps=1 {steps}")).out, &ours, steps);
        ours
    }
}

/// The output of a program that succeeded.
#[derive(Debug)]
pub struct Said {
    pub out: String,
    /// The lines on stderr, but for those of ibsim's shim.
    pub errors: Vec<String>,
}

#[track_caller]
pub fn said(command: &mut Command) -> Said {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run `make deps`"));
    let (out, errors) = (super::text(&output.stdout), super::text(&output.stderr));
    let tail = |text: &str, lines: usize| {
        text.lines().skip(text.lines().count().saturating_sub(lines)).collect::<Vec<_>>().join("\n")
    };
    assert!(output.status.success(), "{command:?}: {}\n{}\n{}", output.status, tail(&out, 2), tail(&errors, 30));
    Said { out, errors: errors.lines().filter(|line| !line.contains("sim_connect")).map(Into::into).collect() }
}

/// Like `assert_eq`, but shows only the first line that differs.
#[track_caller]
pub fn assert_same(expected: &str, actual: &str, context: &str) {
    assert!(!expected.is_empty(), "{context}: nothing was printed");
    for (number, (expected, actual)) in (1..).zip(expected.lines().zip(actual.lines())) {
        assert_eq!(expected, actual, "{context}: line {number}");
    }
    assert_eq!(expected.len(), actual.len(), "{context}: one output goes on");
}

/// Compiles a program into a folder of this test program's own.
pub fn program(sources: &[&str], header: Library) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{header:?}", env!("CARGO_CRATE_NAME")));
    fs::create_dir_all(&folder).unwrap();
    library::compile(sources, header, &folder)
}

pub fn harness(library: Library) -> &'static Path {
    static BUILT: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
    BUILT[library as usize].get_or_init(|| program(&["ffi-tests/harness.c", "ffi-tests/print.c"], library))
}

/// The text of a topology in `tests/fabrics`, such as `ordinary/basic`.
pub fn fabric(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/tests/fabrics/{name}.net")).unwrap()
}

/// The name of each topology in `tests/fabrics/ordinary`.
pub fn ordinary_fabrics() -> Vec<String> {
    let files = fs::read_dir(format!("{ROOT}/tests/fabrics/ordinary")).unwrap();
    let names: Vec<_> =
        files.map(|file| format!("ordinary/{}", file.unwrap().path().file_stem().unwrap().to_str().unwrap())).collect();
    assert!(!names.is_empty());
    names
}

/// A new folder with a cache of each shape, under the name that goes with it.
///
/// A first load reorders the ports, so each has been through one: a load and a save give the same bytes.
pub fn folder_with_caches(caches: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, shape) in caches {
        let mut scanned = Vec::new();
        ibnetdisc_sim::shapes::parse(shape).unwrap().scan().write_to(&mut scanned).unwrap();
        let loaded = ibnetdisc::Fabric::read_from(&scanned[..]).unwrap();
        loaded.write_to(fs::File::create(folder.path().join(name)).unwrap()).unwrap();
    }
    folder
}

/// What the harness prints for a call that fails.
pub fn failure(call: &str, errno: i32) -> String {
    format!("{call} failed: errno {errno}\n")
}
