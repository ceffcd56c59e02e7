//! The compiler's list of what a crate was made from, by which cargo tells when to check it again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

/// In the form of a Makefile. Cargo reads its first rule, and its `env-dep` comments.
pub struct DepInfo {
    path: PathBuf,
    first_rule: String,
    rest: String,
}

impl DepInfo {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let (first_rule, rest) = text.split_once('\n').unwrap_or((&text, ""));
        Ok(Self {
            first_rule: first_rule.to_owned(),
            rest: rest.to_owned(),
            path,
        })
    }

    /// Every module, and every file that a macro included.
    pub fn files(&self) -> Vec<PathBuf> {
        let (_, files) = self.first_rule.split_once(": ").unwrap_or_default();
        let files = files.replace("\\ ", "\0");
        files
            .split(' ')
            .map(|it| it.replace('\0', " ").into())
            .collect()
    }

    /// Adds some files, and a variable with its value.
    pub fn extend(&self, files: &[&Path], (variable, value): (&str, String)) -> Result<()> {
        let Self {
            path,
            first_rule,
            rest,
        } = self;
        let files = String::from_iter(
            files
                .iter()
                .map(|it| format!(" {}", it.to_string_lossy().replace(' ', "\\ "))),
        );
        let text = format!("{first_rule}{files}\n{rest}\n# env-dep:{variable}={value}\n");
        fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }
}
