//! Keys as files, each claimed with a lock file beside it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;

const MAX_FILE_BYTES: u64 = 16 << 10;

/// Keeps other programs off a key until it is dropped, or its process ends.
pub(crate) struct Lock(#[expect(dead_code, reason = "it holds the lock")] File);

impl Lock {
    /// `None` if someone has it.
    pub(crate) fn try_new(key: &Path) -> io::Result<Option<Self>> {
        fs::create_dir_all(key.parent().unwrap_or(key))?;
        let file = File::create(key.with_extension("lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    /// A frozen process keeps its locks.
    #[cfg(feature = "quic")]
    pub(crate) fn is_lost(&self) -> bool {
        false
    }
}

pub(crate) fn data_folder() -> Option<PathBuf> {
    let user = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(user.data_dir())
}

/// A program leaves nothing by which the next could tell that it is the same one.
pub(crate) fn last_locked(_folder: &Path) -> Option<PathBuf> {
    None
}

/// The start of a file, read as UTF-8 or as the UTF-16 that Windows tools save. `None` if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    if !path.try_exists()? {
        return Ok(None);
    }
    // Opening a pipe could wait for ever.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_FILE_BYTES);
    file.read_to_end(&mut bytes)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Some(text.into_owned()))
}

/// Makes a whole file or none, and fails if there is one.
pub(crate) fn create(path: &Path, text: &str) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // A temporary file is private to its owner from the start.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist_noclobber(&path)?;
    Ok(())
}
