//! What the command tells the wrapper, through cargo's environment.

use std::{
    env,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use torchpass_lints::Lint;

const FOLDER: &str = "TORCHPASS_FOLDER";
const REPORTING: &str = "TORCHPASS_REPORTING";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Warning,
    Error,
}

pub struct Levels {
    pub denied: Vec<Lint>,
    pub allowed: Vec<Lint>,
}

impl Levels {
    /// `None` if it is allowed.
    pub fn of(&self, lint: Lint) -> Option<Level> {
        let level = if self.denied.contains(&lint) {
            Level::Error
        } else {
            Level::Warning
        };
        (!self.allowed.contains(&lint)).then_some(level)
    }

    /// That of code which could not be checked. Whoever denies a lint counts on its having run.
    pub fn of_a_gap(&self) -> Level {
        if self.denied.is_empty() {
            Level::Warning
        } else {
            Level::Error
        }
    }
}

pub struct Settings {
    /// Where all that we write goes, under cargo's target folder.
    pub folder: PathBuf,
    pub levels: Levels,
    pub is_short: bool,
}

impl Settings {
    /// Those of the command that this process runs under, if it does.
    pub fn inherited() -> Option<Self> {
        let reporting = env::var(REPORTING).ok()?;
        let marked = |sign| {
            reporting
                .split(',')
                .filter_map(|it| Lint::like(it.strip_prefix(sign)?))
                .collect()
        };
        Some(Self {
            folder: env::var_os(FOLDER)?.into(),
            levels: Levels {
                denied: marked('!'),
                allowed: marked('-'),
            },
            is_short: reporting.starts_with("short"),
        })
    }

    pub fn pass_to(&self, cargo: &mut Command) {
        let (variable, value) = self.reporting();
        cargo.env(FOLDER, &self.folder).env(variable, value);
    }

    /// The variable that says how to report, and its value. Warnings that cargo has kept are stale if it changes.
    pub fn reporting(&self) -> (&'static str, String) {
        let format = if self.is_short { "short" } else { "long" };
        let denied = self.levels.denied.iter().map(|lint| format!(",!{lint}"));
        let allowed = self.levels.allowed.iter().map(|lint| format!(",-{lint}"));
        (
            REPORTING,
            format.to_owned() + &String::from_iter(denied.chain(allowed)),
        )
    }

    pub fn plans_folder(&self) -> PathBuf {
        self.folder.join("plans")
    }

    /// Where the plan is for the crate whose root is this file.
    pub fn plan_path(&self, root: &Path) -> Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        root.canonicalize()
            .with_context(|| format!("cannot find {}", root.display()))?
            .hash(&mut hasher);
        Ok(self
            .plans_folder()
            .join(format!("{:016x}.json", hasher.finish())))
    }
}
