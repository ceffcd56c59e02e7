//! Writes a file whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Write},
    iter,
    path::Path,
    thread,
    time::Duration,
};

use crate::platform::require_files;

/// Windows refuses to replace a file that some programs have open, as a scanner does for a moment after each save.
const RETRIES: usize = if cfg!(windows) { 40 } else { 0 };
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub(super) fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    require_files()?;
    // Renaming onto a link would replace the link, and leave the old game in its target.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    // Not `persist`: on Windows that fails if anyone has the old file open.
    let (_, temporary) = file.keep()?;
    rename(&temporary, &path).inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    // Makes the new name last through a power cut, where a folder can be synced at all.
    drop(File::open(folder).and_then(|folder| folder.sync_all()));
    Ok(())
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for _ in iter::repeat_n((), RETRIES) {
        match fs::rename(from, to) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                thread::sleep(RETRY_INTERVAL)
            }
            outcome => return outcome,
        }
    }
    fs::rename(from, to)
}
