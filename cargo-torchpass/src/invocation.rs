//! The command line that cargo has made for the compiler.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use torchpass_lints::{PASS_VARIABLE, Pass};

/// The name at a copy's root by which probes know torchpass, whatever the crate itself calls it.
pub const RUNTIME: &str = "__torchpass";

/// The name under which the compiler is given the crate that leads there.
const EXTERN: &str = "__torchpass_extern";

/// The items that give a copy its [`RUNTIME`], from a compiled torchpass or its plugin for Bevy.
pub fn import(runtime: &Path) -> String {
    let is_plugin = runtime
        .file_name()
        .is_some_and(|it| it.to_string_lossy().starts_with("libbevy"));
    let path = if is_plugin { "::torchpass" } else { "" };
    format!("\nextern crate {EXTERN};\nuse crate::{EXTERN}{path} as {RUNTIME};\n")
}

pub struct Invocation {
    compiler: OsString,
    arguments: Vec<OsString>,
}

impl Invocation {
    pub fn new(arguments: Vec<OsString>) -> Result<Self> {
        let mut arguments = arguments.into_iter();
        let compiler = arguments.next().context("cargo named no compiler")?;
        Ok(Self {
            compiler,
            arguments: arguments.collect(),
        })
    }

    /// The crate's first file. There is none when cargo only asks about the compiler.
    pub fn root(&self) -> Option<&Path> {
        self.arguments
            .iter()
            .map(Path::new)
            .find(|it| it.extension().is_some_and(|it| it == "rs"))
    }

    /// What cargo names its outputs by: one name for each crate, profile and set of features.
    pub fn unit(&self) -> Result<String> {
        let name = self
            .values("--crate-name")
            .next()
            .context("cargo named no crate")?;
        let suffix = self
            .values("-C")
            .find_map(|it| it.strip_prefix("extra-filename="));
        Ok(format!("{name}{}", suffix.unwrap_or_default()))
    }

    pub fn dep_info_path(&self) -> Result<PathBuf> {
        let folder = self
            .values("--out-dir")
            .next()
            .context("cargo named no output folder")?;
        Ok(Path::new(folder).join(format!("{}.d", self.unit()?)))
    }

    /// The crates that it is given: each one's [`unit`](Self::unit), and its file.
    pub fn dependencies(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.values("--extern").filter_map(|it| {
            let file = Path::new(it.split_once('=')?.1);
            Some((file.file_stem()?.to_str()?.strip_prefix("lib")?, file))
        })
    }

    /// As `RUSTFLAGS` or the manifest's `[lints]` may.
    pub fn denies_warnings(&self) -> bool {
        let is_joined = self
            .arguments
            .iter()
            .any(|it| it == "-Dwarnings" || it == "--deny=warnings");
        is_joined
            || self
                .values("-D")
                .chain(self.values("--deny"))
                .any(|it| it == "warnings")
    }

    /// As cargo made it.
    pub fn unchanged(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.args(&self.arguments);
        command
    }

    /// The same, but with no probes from the macros.
    pub fn plain(&self) -> Command {
        let mut command = self.unchanged();
        command.env(PASS_VARIABLE, Pass::Plain.name());
        command
    }

    /// Checks the copy at `root` for our warnings alone, and writes nothing outside `output`.
    pub fn shadow(&self, root: &Path, output: &Path, runtime: &Path) -> Command {
        let mut command = Command::new(&self.compiler);
        let joined = |key: &str, path: &Path| OsString::from_iter([key.as_ref(), path.as_os_str()]);
        let mut arguments = self.arguments.iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_str().unwrap_or_default();
            if text == "--out-dir" || text == "--cap-lints" {
                arguments.next();
            } else if text.starts_with("incremental=") {
                command.arg(joined("incremental=", &output.join("incremental")));
            } else if Some(Path::new(argument)) == self.root() {
                command.arg(root);
            } else if !["--emit=", "--json=", "--error-format=", "--cap-lints="]
                .iter()
                .any(|it| text.starts_with(it))
            {
                command.arg(argument);
            }
        }
        // A lint of ours is not the game's to turn off by `allow(deprecated)`.
        command.args([
            "--emit=metadata",
            "--error-format=json",
            "--json=diagnostic-short",
            "--cap-lints=allow",
        ]);
        command.args(["--force-warn=deprecated", "--force-warn=unused_must_use"]);
        command
            .arg(joined("--out-dir=", output))
            .arg(joined(&format!("--extern={EXTERN}="), runtime));
        command.env(PASS_VARIABLE, Pass::Shadow.name());
        command
    }

    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        let option = OsStr::new(option).to_owned();
        self.arguments
            .windows(2)
            .filter(move |pair| pair[0] == option)
            .filter_map(|pair| pair[1].to_str())
    }
}
