//! A copy of a crate with the plan's patches, and the way from a place in it to the user's own file.

use std::{
    collections::HashMap,
    fs, io, mem,
    ops::Range,
    path::{self, Component, Path, PathBuf},
};

use crate::plan::{Patch, Plan, PlannedFile};

pub struct Shadow {
    /// It stands for the root of the file system, so that relative paths lead where they did.
    folder: PathBuf,
    /// The crate's first file, and what goes at its end.
    root: (PathBuf, String),
    pub plan: Plan,
}

/// A place in the user's code.
pub struct Origin<'a> {
    pub file: &'a PlannedFile,
    /// For a patch's text, the token that a probe speaks for, or else the name of the function.
    pub range: Range<usize>,
    pub patch: Option<&'a Patch>,
}

impl Shadow {
    /// Copies the files that the compiler has read, and drops the rest from the plan.
    pub fn create(
        folder: PathBuf,
        root: (PathBuf, String),
        mut plan: Plan,
        files: &[PathBuf],
    ) -> io::Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        // The compiler may spell a path in another way than we did.
        let real = |path: &Path| path.canonicalize().ok();
        let mut planned = HashMap::new();
        for file in mem::take(&mut plan.files) {
            planned.entry(real(&file.path)).or_insert(file);
        }
        let mut shadow = Self { folder, root, plan };
        for path in files.iter().cloned() {
            let copy = shadow.path_of(&path)?;
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            if let Some(file) = planned.remove(&real(&path)) {
                shadow.plan.files.push(PlannedFile { path, ..file });
            } else if path.extension().is_some_and(|it| it == "rs") {
                // A module that only a macro declares gets no patch, but may get the macros' own warnings.
                shadow.plan.files.push(PlannedFile {
                    text: fs::read_to_string(&path)?,
                    path,
                    ..PlannedFile::default()
                });
            } else {
                fs::write(copy, fs::read(path)?)?;
            }
        }
        shadow.write()?;
        Ok(shadow)
    }

    /// Where the copy of a file is.
    pub fn path_of(&self, file: &Path) -> io::Result<PathBuf> {
        let (mut copy, mut depth) = (self.folder.clone(), 0_usize);
        for component in path::absolute(file)?.components() {
            depth = match component {
                Component::Normal(_) => depth + 1,
                Component::ParentDir if depth > 0 => depth - 1,
                _ => continue,
            };
            copy.push(component);
        }
        Ok(copy)
    }

    /// Takes back the patches of the functions whose names are at these places.
    pub fn unpatch(&mut self, functions: &[(PathBuf, Range<usize>)]) -> io::Result<()> {
        for PlannedFile { path, patches, .. } in &mut self.plan.files {
            patches.retain(|patch| !functions.contains(&(path.clone(), patch.function.clone())));
        }
        self.write()
    }

    /// Where some bytes of a copy came from.
    pub fn origin(&self, copy: &Path, range: Range<usize>) -> Option<Origin<'_>> {
        let file = self
            .plan
            .files
            .iter()
            .find(|it| self.path_of(&it.path).is_ok_and(|it| it == copy))?;
        // Where the last patch ended, in the user's file and in the copy.
        let (mut real, mut copied) = (0, 0);
        for patch in &file.patches {
            let start = copied + (patch.replaced.start - real);
            let Some(offset) = range.start.checked_sub(start) else {
                break;
            };
            if offset < patch.text.len() {
                let pointer = patch.pointers.iter().find(|(at, _)| *at == offset);
                let range = pointer.map_or(&patch.function, |(_, range)| range).clone();
                return Some(Origin {
                    file,
                    range,
                    patch: Some(patch),
                });
            }
            (real, copied) = (patch.replaced.end, start + patch.text.len());
        }
        let start = real + (range.start - copied);
        let range = start..file.text.floor_char_boundary(start + range.len());
        file.text.get(range.clone()).map(|_| Origin {
            file,
            range,
            patch: None,
        })
    }

    fn write(&self) -> io::Result<()> {
        for file in &self.plan.files {
            let mut text = file.text.clone();
            for patch in file.patches.iter().rev() {
                text.replace_range(patch.replaced.clone(), &patch.text);
            }
            if file.path == self.root.0 {
                text += &self.root.1;
            }
            fs::write(self.path_of(&file.path)?, text)?;
        }
        Ok(())
    }
}
