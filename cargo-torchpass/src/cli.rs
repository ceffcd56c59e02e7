//! The command line. What is not ours goes to `cargo check`.

use std::{ffi::OsString, path::PathBuf};

use anyhow::{Context, Result, bail};
use pico_args::Arguments;
use torchpass_lints::Lint;

use crate::settings::Levels;

pub const HELP: &str = "\
Checks a whole game for what would not survive a change of host.

Usage: cargo torchpass check [OPTIONS]
       cargo torchpass explain [CODE]

Options:
  -D, --deny <CODE>   Make a lint, such as TP001, an error. `warnings` stands for all of them.
  -A, --allow <CODE>  Turn a lint off, even if it is denied
  -h, --help          Print this
  -V, --version       Print the version

`check` also takes the options of `cargo check`, such as --workspace, --package, --features,
--all-targets, --manifest-path and --message-format.";

pub enum Request {
    Check(Check),
    /// One lint, or the list of all.
    Explain(Option<Lint>),
    Help,
    Version,
}

pub struct Check {
    pub levels: Levels,
    pub is_short: bool,
    pub manifest_path: Option<PathBuf>,
    pub target_folder: Option<PathBuf>,
    /// The values of `--config`, which can move the target folder too.
    pub configs: Vec<String>,
    /// All but our own options.
    pub for_cargo: Vec<OsString>,
}

pub fn parse(mut arguments: Vec<OsString>) -> Result<Request> {
    // Clippy has taught people to put the levels after one.
    arguments.retain(|it| it != "--");
    let mut arguments = Arguments::from_vec(arguments);
    if arguments.contains(["-h", "--help"]) {
        return Ok(Request::Help);
    }
    if arguments.contains(["-V", "--version"]) {
        return Ok(Request::Version);
    }
    if let Some(code) = arguments.opt_value_from_str::<_, String>("--explain")? {
        return Ok(Request::Explain(Some(lint(&code)?)));
    }
    match arguments.subcommand()?.as_deref() {
        Some("check") => check(arguments).map(Request::Check),
        Some("explain") => match &arguments.finish()[..] {
            [] => Ok(Request::Explain(None)),
            [code] => Ok(Request::Explain(Some(lint(&code.to_string_lossy())?))),
            _ => bail!("`explain` takes one code"),
        },
        Some("help") => Ok(Request::Help),
        Some(other) => {
            bail!("there is no command `{other}`: the commands are `check` and `explain`")
        }
        None => {
            bail!("say what to do: `cargo torchpass check` or `cargo torchpass explain`\n\n{HELP}")
        }
    }
}

fn check(mut arguments: Arguments) -> Result<Check> {
    let mut named = |option| -> Result<Vec<Lint>> {
        let lists: Vec<String> = arguments.values_from_str::<[&str; 2], _>(option)?;
        let mut lints = Vec::new();
        for code in lists.iter().flat_map(|it| it.split(',')) {
            match code {
                "warnings" => lints.extend(Lint::ALL),
                _ => lints.push(lint(code)?),
            }
        }
        Ok(lints)
    };
    let levels = Levels {
        denied: named(["-D", "--deny"])?,
        allowed: named(["-A", "--allow"])?,
    };
    let for_cargo = arguments.clone().finish();
    let formats: Vec<String> = arguments.values_from_str("--message-format")?;
    Ok(Check {
        levels,
        is_short: formats.iter().any(|it| it.to_lowercase().contains("short")),
        manifest_path: arguments.opt_value_from_str("--manifest-path")?,
        target_folder: arguments.opt_value_from_str("--target-dir")?,
        configs: arguments.values_from_str("--config")?,
        for_cargo,
    })
}

fn lint(code: &str) -> Result<Lint> {
    // As it is pasted from a warning.
    let bare = code
        .trim()
        .trim_start_matches("warning")
        .trim_start_matches("error")
        .trim_matches(['[', ']', ':', '`']);
    Lint::like(bare)
        .with_context(|| format!("there is no lint `{code}`: the codes are {}", Lint::range()))
}
