//! An ibsim of a test's own.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

/// It is stopped when dropped.
pub struct Ibsim {
    child: Child,
    folder: TempDir,
}

impl Ibsim {
    /// Starts ibsim on the text of a topology file.
    pub fn start(topology: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (net, log) = (folder.path().join("fabric.net"), folder.path().join("ibsim.log"));
        fs::write(&net, topology).unwrap();
        let output = File::create(&log).unwrap();
        let child = Command::new("stdbuf")
            .args(["-oL", "ibsim", "-s", "-N", "6000", "-S", "1500", "-P", "45000"])
            .arg(net)
            .env("IBSIM_SOCKNAME", folder.path().file_name().unwrap())
            .stdin(Stdio::piped())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        let mut sim = Self { child, folder };
        loop {
            let said = super::text(&fs::read(&log).unwrap());
            if said.contains("Network simulator ready") {
                return sim;
            }
            assert!(sim.child.try_wait().unwrap().is_none(), "ibsim stopped; has `make deps` run?\n{said}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Runs a line on ibsim's console, and waits until it is done.
    pub fn tell(&self, line: &str) {
        let prompts = || super::text(&fs::read(self.folder().join("ibsim.log")).unwrap()).matches("sim> ").count();
        let wait_for = |count| {
            let pauses = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(2)));
            assert!(pauses.take(30_000).any(|()| prompts() >= count), "ibsim shows no prompt around {line:?}");
        };
        wait_for(1);
        let before = prompts();
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        wait_for(before + 1);
    }

    /// A scratch folder, in which clients run.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// A command that will run as a client of this ibsim. The shim prints one line on its stderr.
    pub fn client(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env("IBSIM_SOCKNAME", self.folder().file_name().unwrap());
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
        super::preload(&mut command, &shim());
        command
    }

    /// Has OpenSM assign LIDs and routes once, and returns its log. Its dumps land in [`folder`](Self::folder).
    pub fn route(&self, options: &[&str]) -> String {
        let log = self.folder().join("opensm.log");
        let mut opensm = self.client("opensm");
        opensm.env("OSM_TMP_DIR", self.folder()).env("OSM_CACHE_DIR", self.folder());
        super::run(opensm.args(["-o", "-e", "-F", "/dev/null", "-f"]).arg(&log).args(options));
        super::text(&fs::read(log).unwrap())
    }
}

impl Drop for Ibsim {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn shim() -> PathBuf {
    let mut candidates =
        fs::read_dir("/usr/lib").unwrap().map(|entry| entry.unwrap().path().join("umad2sim/libumad2sim.so"));
    candidates.find(|path| path.exists()).expect("libumad2sim0 is installed; run `make deps`")
}
