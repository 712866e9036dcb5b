//! Puts a new file under a name, so that the name never holds half a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use super::IfExists;

const NEW_FILE_MODE: u32 = 0o644;

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

pub(super) fn write_file(
    path: &Path,
    if_exists: IfExists,
    fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let existing = fs::symlink_metadata(path).ok();
    if existing.is_some() && if_exists == IfExists::Fail {
        return Err(io::Error::from_raw_os_error(libc::EEXIST));
    }
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) && must_write_through(path) {
        // Appending keeps what a redirected descriptor already holds. A directory fails here.
        return fill(&mut File::options().append(true).custom_flags(libc::O_NOCTTY).open(path)?);
    }

    // Until it has the old file's mode, nobody else may open what will replace a private file.
    let old = existing.filter(fs::Metadata::is_file);
    let mode = if old.is_some() { 0o600 } else { NEW_FILE_MODE };
    let create = |temporary: &Path| File::options().write(true).create_new(true).mode(mode).open(temporary);
    let mut temporary = tempfile::Builder::new().prefix(".ibnd-").make_in(folder_of(path), create)?;
    fill(temporary.as_file_mut())?;
    if let Some(old) = old {
        // The mode means little without them. Only root may give a file away, and only a member may set a group.
        for (owner, group) in [(None, Some(old.gid())), (Some(old.uid()), None)] {
            let _ = fchown(temporary.as_file(), owner, group);
        }
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    match if_exists {
        IfExists::Replace => temporary.persist(path)?,
        IfExists::Fail => temporary.persist_noclobber(path)?,
    };
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether `path`, which is no plain file, is anything but a symlink to a plain file, a folder or nothing.
fn must_write_through(path: &Path) -> bool {
    let is_special = |target: fs::Metadata| !target.is_file() && !target.is_dir();
    let targets =
        std::iter::successors(Some(path.to_owned()), |link| Some(folder_of(link).join(fs::read_link(link).ok()?)));
    let names_descriptor =
        |link: std::path::PathBuf| fs::canonicalize(folder_of(&link)).is_ok_and(|folder| folder.starts_with("/proc"));
    !path.is_symlink() || fs::metadata(path).is_ok_and(is_special) || targets.take(MOST_LINKS).any(names_descriptor)
}
