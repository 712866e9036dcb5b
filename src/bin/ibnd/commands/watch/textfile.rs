//! The metrics in a file, for node_exporter's textfile collector.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Refuses, before the first scan, a file that could not or should not be replaced.
pub fn check(path: &Path) -> Result<()> {
    let is_plain = path.symlink_metadata().map_or(true, |metadata| metadata.is_file());
    ensure!(is_plain, "{path:?} is not a plain file, so the metrics cannot replace it");
    draft(path).map(drop).with_context(|| format!("cannot write {path:?}"))
}

/// A reader sees the old text or the new one, whole.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let mut draft = draft(path)?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    write().with_context(|| format!("cannot write {path:?}"))
}

/// The collector runs as another user, and reads only the names that end in `.prom`.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(path.parent().unwrap_or(path))
}
