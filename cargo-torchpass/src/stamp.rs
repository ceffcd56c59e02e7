//! What the plans were last made from, so that a run with nothing changed parses nothing.

use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use crate::workspace::Workspace;

/// A file that was looked for, and its text if it was there.
pub type Input = (PathBuf, Option<String>);

/// While one is open, no other run makes plans in that folder.
pub struct Stamp {
    path: PathBuf,
    /// Has been given the workspace, and the age of this program.
    hasher: DefaultHasher,
    _lock: File,
}

impl Stamp {
    pub fn open(folder: &Path, workspace: &Workspace) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let mut hasher = DefaultHasher::new();
        (workspace, env::current_exe()?.metadata()?.modified()?).hash(&mut hasher);
        Ok(Self {
            path: folder.join("stamp.json"),
            hasher,
            _lock: lock,
        })
    }

    pub fn is_fresh(&self) -> bool {
        let stored = fs::read(&self.path)
            .ok()
            .and_then(|it| serde_json::from_slice::<(u64, Vec<PathBuf>)>(&it).ok());
        stored.is_some_and(|(digest, paths)| {
            let read = |path: PathBuf| (path.clone(), fs::read_to_string(path).ok());
            digest == self.digest(&Vec::from_iter(paths.into_iter().map(read)))
        })
    }

    /// Has `plan` make the plans again. It returns what it has read.
    pub fn renew(&self, plan: impl FnOnce() -> anyhow::Result<Vec<Input>>) -> anyhow::Result<()> {
        // If it stops half way, no text of the sources matches what is left.
        fs::write(&self.path, "")?;
        let inputs = plan()?;
        let paths = Vec::from_iter(inputs.iter().map(|(path, _)| path));
        Ok(fs::write(
            &self.path,
            serde_json::to_vec(&(self.digest(&inputs), paths))?,
        )?)
    }

    fn digest(&self, inputs: &[Input]) -> u64 {
        let mut hasher = self.hasher.clone();
        inputs.hash(&mut hasher);
        hasher.finish()
    }
}
