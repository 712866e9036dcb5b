//! `ibnd watch` and Prometheus as processes of a test's own, on loopback.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::{run, text};

pub const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring/ibnd.rules.yml");

/// It only keeps a failing test from hanging.
const PATIENCE: Duration = Duration::from_secs(300);

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A process that is killed when this is dropped.
pub struct Daemon {
    child: Child,
    folder: TempDir,
}

impl Daemon {
    fn start(prepare: impl FnOnce(&Path) -> Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = prepare(folder.path());
        let child = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{command:?}: {error}; run `make deps`")), folder }
    }

    /// Runs `ibnd`, which is `command`, as `ibnd watch` with the words of `line`.
    pub fn watch(mut command: Command, line: &str) -> Self {
        command.args("watch --config /dev/null --node-name-map /dev/null".split(' ')).args(line.split(' '));
        Self::start(|_| command)
    }

    /// A Prometheus with our rules, which scrapes `target` four times a second.
    pub fn prometheus(target: &str) -> Self {
        Self::start(|folder| {
            let config = serde_json::json!({
                "global": {"scrape_interval": "250ms", "evaluation_interval": "250ms"},
                "rule_files": [RULES],
                "scrape_configs": [{"job_name": "ibnd", "static_configs": [{"targets": [target]}]}],
            });
            fs::write(folder.join("config.yml"), config.to_string()).unwrap();
            let mut command = Command::new("prometheus");
            command.current_dir(folder);
            command.args(["--config.file=config.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]);
            command
        })
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        text(&fs::read(self.folder.path().join("log")).unwrap())
    }

    /// Waits until it says where it listens.
    pub fn address(&mut self) -> String {
        wait_for("an address", || {
            let log = self.log();
            assert!(self.child.try_wait().unwrap().is_none(), "it stopped:\n{log}");
            let ports =
                log.split("127.0.0.1:").skip(1).filter_map(|rest| rest.split_once(|it: char| !it.is_ascii_digit()));
            ports.map(|(port, _)| port).find(|&port| port != "0").map(|port| format!("127.0.0.1:{port}"))
        })
    }

    fn in_proc(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.child.id()).into()
    }

    /// How many of `fd` or `task` it has.
    pub fn count(&self, what: &str) -> usize {
        fs::read_dir(self.in_proc(what)).unwrap().count()
    }

    pub fn heap_kib(&self) -> u64 {
        let status = fs::read_to_string(self.in_proc("status")).unwrap();
        status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Sends SIGTERM, and gives the exit status.
    pub fn terminate(&mut self) -> Option<i32> {
        run(Command::new("sh").args(["-c", &format!("kill -TERM {}", self.child.id())]));
        wait_for("the exit", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Sends a request, and reads nothing yet.
pub fn ask(address: &str, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
    stream
}

/// The body, or else the status.
pub fn get(address: &str, path: &str) -> Result<String, u16> {
    let mut response = String::new();
    ask(address, path).read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    if status == 200 { Ok(body.into()) } else { Err(status) }
}

/// One round's text.
pub struct Metrics(pub String);

impl Metrics {
    /// Waits until the watcher at `address` serves a round that `is_wanted`.
    #[track_caller]
    pub fn served(address: &str, is_wanted: impl Fn(&Self) -> bool) -> Self {
        wait_for("a round", || get(address, "/metrics").ok().map(Self).filter(&is_wanted))
    }

    #[track_caller]
    pub fn written(path: &Path, is_wanted: impl Fn(&Self) -> bool) -> Self {
        wait_for("a round", || fs::read_to_string(path).ok().map(Self).filter(&is_wanted))
    }

    pub fn value(&self, series: &str) -> Option<u64> {
        self.0.lines().find_map(|line| Some(line.strip_prefix(series)?.strip_prefix(' ')?.parse().unwrap()))
    }

    pub fn of_port(&self, name: &str, guid: u64, port: u8) -> Option<u64> {
        self.value(&format!("ibnd_port_{name}{{guid=\"{guid:#018x}\",port=\"{port}\"}}"))
    }

    pub fn rounds(&self) -> u64 {
        self.value("ibnd_rounds_total").unwrap()
    }

    /// Has `promtool` parse and lint it.
    pub fn check(&self) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(self.0.as_bytes()).unwrap();
        run(Command::new("promtool").args(["check", "metrics"]).stdin(file.reopen().unwrap()));
    }
}
