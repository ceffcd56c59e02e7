//! `cargo torchpass`: the lints of torchpass on a whole workspace, with no attributes.
//!
//! The program has two parts. As a command it reads the workspace, works out which machines run each
//! function, writes a [`plan`] for each crate, and starts `cargo check`. Cargo then runs it again as the
//! [`wrapper`] of the compiler, for each of the workspace's crates. That checks the crate as it is, and then
//! a [`shadow`] copy with the plan's probes, whose warnings it turns into a [`report`] on the real files.
//!
//! Cargo keeps what a wrapper builds apart from the rest, and replays its warnings while nothing changes.

mod cli;
mod dep_info;
mod explain;
mod invocation;
mod plan;
mod planner;
mod report;
mod settings;
mod shadow;
mod sources;
mod stamp;
mod workspace;
mod wrapper;

use std::{
    env,
    io::{self, Write},
    process::{Command, ExitCode, ExitStatus},
};

use anyhow::{Context, Result};

use cli::{Check, Request};
use settings::Settings;
use sources::Sources;
use stamp::Stamp;
use workspace::Workspace;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let mut arguments = Vec::from_iter(env::args_os().skip(1));
    if arguments.first().is_some_and(|it| it == "torchpass") {
        arguments.remove(0);
    } else if let Some(settings) = Settings::inherited() {
        return wrapper::run(arguments, settings);
    }
    let text = match cli::parse(arguments)? {
        Request::Check(options) => return check(options),
        Request::Explain(Some(lint)) => explain::lint(lint),
        Request::Explain(None) => explain::all(),
        Request::Help => cli::HELP.to_owned(),
        Request::Version => format!("cargo-torchpass {}", env!("CARGO_PKG_VERSION")),
    };
    // A reader that has seen enough, as `head` does, is no failure.
    let _ = writeln!(io::stdout(), "{}", text.trim_end());
    Ok(ExitCode::SUCCESS)
}

fn check(options: Check) -> Result<ExitCode> {
    let workspace = Workspace::find(&options)?;
    let settings = Settings {
        folder: workspace.target_folder.join("torchpass"),
        levels: options.levels,
        is_short: options.is_short,
    };
    update_plans(&workspace, &settings)?;
    let mut cargo = Command::new(workspace::cargo());
    cargo
        .arg("check")
        .args(&options.for_cargo)
        .env("RUSTC_WORKSPACE_WRAPPER", env::current_exe()?);
    settings.pass_to(&mut cargo);
    Ok(exit_code(cargo.status().context("cannot run cargo")?))
}

fn update_plans(workspace: &Workspace, settings: &Settings) -> Result<()> {
    let folder = settings.plans_folder();
    let stamp = workspace
        .create_target_folder()
        .and_then(|()| Stamp::open(&folder, workspace))
        .with_context(|| format!("cannot write to {}", folder.display()))?;
    if stamp.is_fresh() {
        return Ok(());
    }
    stamp.renew(|| {
        let mut sources = Sources::new(&workspace.root);
        for (root, plan) in planner::plan(workspace, &mut sources) {
            plan.store(&settings.plan_path(&root)?)?;
        }
        Ok(sources.inputs)
    })
}

fn exit_code(status: ExitStatus) -> ExitCode {
    status
        .code()
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from)
}
