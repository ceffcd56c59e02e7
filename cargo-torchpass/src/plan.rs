//! What the wrapper is to do with one crate. It depends on the sources alone, so cargo can tell when it changes.

use std::{
    fs,
    io::{self, Write},
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub wants_lints: bool,
    /// By an attribute at the crate's root.
    pub denies_warnings: bool,
    pub files: Vec<PlannedFile>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PlannedFile {
    /// As the compiler would show it.
    pub path: PathBuf,
    /// Every range is of bytes in this.
    pub text: String,
    /// Where and why it could not be read as Rust.
    pub mistake: Option<(Range<usize>, String)>,
    /// In order, and apart from each other.
    pub patches: Vec<Patch>,
    /// Each before those of the functions around it.
    pub chains: Vec<Chain>,
}

/// A change to a function's body.
#[derive(Serialize, Deserialize)]
pub struct Patch {
    /// Where the function's name is.
    pub function: Range<usize>,
    pub replaced: Range<usize>,
    pub text: String,
    /// Where in `text` a probe's token starts, and the user's token that it speaks for.
    pub pointers: Vec<(usize, Range<usize>)>,
}

/// The calls that make a helper host-only, or part of a step.
#[derive(Serialize, Deserialize)]
pub struct Chain {
    /// From the helper's name to its end.
    pub function: Range<usize>,
    pub is_of_a_step: bool,
    /// What the first function is, or does: "is a step".
    pub origin: String,
    /// From that one to the helper.
    pub functions: Vec<String>,
    /// Where each calls the next.
    pub calls: Vec<Excerpt>,
}

/// A few characters of a file, with the line that they start in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Excerpt {
    pub path: PathBuf,
    /// From one.
    pub line_number: usize,
    /// Where in the file the line starts.
    pub line_offset: usize,
    pub line: String,
    pub marked: Range<usize>,
}

impl Excerpt {
    pub fn new(path: &Path, text: &str, range: &Range<usize>) -> Self {
        let before = &text[..range.start];
        let start = before.rfind('\n').map_or(0, |it| it + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        Self {
            path: path.to_owned(),
            line_number: before.matches('\n').count() + 1,
            line_offset: start,
            marked: (range.start - start).min(line.len())..(range.end - start).min(line.len()),
            line: line.to_owned(),
        }
    }

    /// The columns of the first character and the one after the last, from one.
    pub fn columns(&self) -> [usize; 2] {
        [self.marked.start, self.marked.end].map(|it| self.line[..it].chars().count() + 1)
    }
}

impl Plan {
    /// Leaves the file untouched if it says the same already, since a newer one has the crate checked again.
    pub fn store(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec(self)?;
        if fs::read(path).is_ok_and(|old| old == json) {
            return Ok(());
        }
        // An editor's check may be reading it.
        let replace = || -> io::Result<()> {
            let folder = path.parent().unwrap_or(path);

            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&json)?;
            fs::rename(file.into_temp_path(), path)
        };
        replace().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn load(path: &Path) -> Result<Self> {
        let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
