//! The arena: a small game that carries on when its host leaves or crashes.
//!
//! Start reading in `game`, which is all that torchpass asks of a game. The rest plays it:
//! `screen` for a person, `bot` for a script, and `demo` with several bots at once.
#![deny(warnings)]

mod bot;
mod cli;
mod demo;
mod game;
mod instance;
mod list;
mod news;
mod process;
mod relay;
mod screen;

use std::process::ExitCode;

use clap::Parser;

use cli::{Cli, Command, Start};

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // A script that drives a bot waits for an `ended` line, whatever went wrong.
            if error.use_stderr() && std::env::args_os().any(|argument| argument == "--bot") {
                bot::report_usage_error(&error);
            }
            error.exit()
        }
    };
    let outcome = match &cli.command {
        None => demo::run(&cli.demo),
        Some(Command::Play(start)) => play(start),
        Some(Command::List(service)) => list::run(service),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            process::complain(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn play(start: &Start) -> anyhow::Result<()> {
    if start.options().bot {
        process::log_to_stderr("torchpass=info");
        bot::run(start)
    } else {
        process::log_to_stderr("off");
        screen::run(start)
    }
}
