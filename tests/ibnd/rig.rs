//! The `ibnd` command, kept from the machine's own settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ibnetdisc::IfExists;
use ibnetdisc_sim::Topology;
use tempfile::TempDir;

pub const IBND: &str = env!("CARGO_BIN_EXE_ibnd");

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let out = String::from_utf8(output.stdout).expect("the output is UTF-8");
        Self { status: output.status.code().expect("no signal"), out, err: crate::support::text(&output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The kind and the GUID of each finding.
    pub fn findings(&self) -> Vec<(String, String)> {
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        self.json()["findings"].as_array().unwrap().iter().map(|it| (text(&it["kind"]), text(&it["guid"]))).collect()
    }
}

/// Runs `command`, which is `ibnd`, with the words of `line`.
pub fn invoke(mut command: Command, line: &str) -> Outcome {
    command.args(line.split_whitespace());
    for option in ["--config", "--node-name-map"].into_iter().filter(|option| !line.contains(option)) {
        command.args([option, "/dev/null"]);
    }
    Outcome::of(&mut command)
}

/// A folder that holds a fabric's cache as `cache`.
pub struct Saved(TempDir);

impl Saved {
    pub fn new(topology: &Topology) -> Self {
        Self::of(&topology.scan())
    }

    pub fn of(fabric: &ibnetdisc::Fabric) -> Self {
        let saved = Self(tempfile::tempdir().unwrap());
        fabric.save(saved.path("cache"), IfExists::Fail).unwrap();
        saved
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path());
        command
    }

    pub fn ibnd(&self, line: &str) -> Outcome {
        invoke(self.command(IBND), &format!("{line} --load-cache cache"))
    }
}

/// The topology's tables as `dump_fts` prints them.
pub fn dump(topology: &Topology) -> String {
    let mut text = String::new();
    for switch in topology.nodes.iter().filter(|node| node.is_switch()) {
        let (top, lid, guid) = (switch.table.len() - 1, switch.ports[0].lid, switch.guid);
        text += &format!("Unicast lids [0x0-{top:#x}] of switch Lid {lid} guid {guid:#018x} (a switch):\n");
        text += "  Lid  Out   Destination\n       Port     Info \n";
        let routes = switch.table.iter().enumerate().filter(|(_, port)| **port != 255);
        text.extend(routes.clone().map(|(lid, port)| format!("{lid:#06x} {port:03} : (Channel Adapter 'a')\n")));
        text += &format!("{} valid lids dumped \n", routes.count());
    }
    text
}

pub fn guid(topology: &Topology, node: usize) -> String {
    format!("{:#018x}", topology.nodes[node].guid)
}
