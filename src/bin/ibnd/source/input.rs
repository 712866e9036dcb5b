//! A file or standard input, and the errors that name it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Chain, Cursor, Read};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, bail};
use ibnetdisc::Fabric;
use ibnetdisc::format::{FileKind, cache, read_fabric};

const BUFFER_LEN: usize = 1 << 16;

/// The whole content of an [`Input`].
pub type Reader = Chain<Cursor<Vec<u8>>, BufReader<File>>;

/// An open file whose start has been read, to tell its kind. It may be a pipe.
pub struct Input {
    path: PathBuf,
    head: Vec<u8>,
    rest: File,
}

/// Opens `path`, or standard input for `-`.
pub fn open(path: &Path) -> Result<Input> {
    static STDIN_IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if is_stdin(path) && STDIN_IS_TAKEN.swap(true, Ordering::Relaxed) {
        bail!("only one file can come from standard input; name the others");
    }
    let start = || {
        let rest = if is_stdin(path) { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
        let mut head = Vec::with_capacity(BUFFER_LEN);
        (&rest).take(BUFFER_LEN as u64).read_to_end(&mut head)?;
        io::Result::Ok(Input { path: path.into(), head, rest })
    };
    start().map_err(|cause| cannot_read(path, cause))
}

/// Reads the file at `path`, which should be of one of the `expected` kinds.
pub fn read_as<T, E: Display>(
    path: &Path,
    expected: &[FileKind],
    parse: impl FnOnce(Reader) -> Result<T, E>,
) -> Result<T> {
    open(path)?.parse(expected, parse)
}

impl Input {
    pub fn kind(&self) -> Option<FileKind> {
        FileKind::of(&self.head)
    }

    /// An error names the file, and says what it looks like if that is none of the `expected` kinds.
    pub fn parse<T, E: Display>(self, expected: &[FileKind], parse: impl FnOnce(Reader) -> Result<T, E>) -> Result<T> {
        let Self { path, head, rest } = self;
        let reader = Cursor::new(head.clone()).chain(BufReader::with_capacity(BUFFER_LEN, rest));
        parse(reader).map_err(|fault| match FileKind::of(&head).filter(|kind| !expected.contains(kind)) {
            Some(kind) => mistaken(&path, kind, expected),
            None => cannot_read(&path, fault),
        })
    }

    pub fn fabric(self) -> Result<Fabric> {
        // A cache loads faster when its size is known.
        if cache::is_cache(&self.head) && !is_stdin(&self.path) && self.rest.metadata()?.is_file() {
            return Ok(Fabric::load(&self.path)?);
        }
        self.parse(&FileKind::FABRICS, read_fabric)
    }
}

/// The error for a file of the wrong kind.
pub(super) fn mistaken(path: &Path, kind: FileKind, expected: &[FileKind]) -> anyhow::Error {
    let wanted = match expected {
        _ if expected == FileKind::FABRICS => ", not a fabric".to_owned(),
        [only] => format!(", not {only}"),
        _ => String::new(),
    };
    cannot_read(path, format!("it looks like {kind}{wanted}; {}", use_of(kind)))
}

/// What to do with a file of this kind.
fn use_of(kind: FileKind) -> &'static str {
    match kind {
        FileKind::NodeList => "run ibnetdiscover without options, which gives the cables too",
        FileKind::TableDump => "give it to --lfts",
        FileKind::CsvPlan | FileKind::TopoPlan => "give it to `ibnd diff --plan`",
        FileKind::NameMap => "give it to --node-name-map",
        FileKind::Roots => "give it to `ibnd fat-tree --roots`",
        FileKind::Config => "give it to --config",
        FileKind::Json => "a report can go to --accept, and `ibnd scan --cache` saves a fabric",
        FileKind::Compressed => "unpack it, or save the sheet as CSV",
        _ => "give it as the FABRIC argument",
    }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn cannot_read(path: &Path, cause: impl Display) -> anyhow::Error {
    if is_stdin(path) {
        anyhow!("cannot read standard input: {cause}")
    } else {
        anyhow!("cannot read {path:?}: {cause}")
    }
}
