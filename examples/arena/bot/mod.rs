//! Plays with no screen: commands come in on standard input, and JSON lines go out.

mod autopilot;
mod commands;
mod line;
mod output;

use std::thread;

use torchpass::prelude::*;

pub use line::{Line, TickLine};

use crate::{
    cli::Start,
    game::{self, Round},
    process::Interrupt,
    relay::Paths,
};
use autopilot::Autopilot;
use commands::{Command, Commands};
use output::Output;

/// Short enough to see a tick promptly, and long enough to leave the processor idle.
const NAP: Duration = Duration::from_millis(2);

/// Plays until the game ends. Any end but leaving by choice is an error.
pub fn run(start: &Start) -> anyhow::Result<()> {
    let output = Output::open();
    let outcome = play(start, &output);
    let reason = match &outcome {
        Ok(()) => EndReason::Left.to_string(),
        Err(error) => format!("{error:#}"),
    };
    output.end(reason);
    outcome
}

pub fn report_usage_error(error: &clap::Error) {
    let text = error.to_string();
    let summary = text.lines().take_while(|line| !line.is_empty());
    let reason = summary.map(str::trim).collect::<Vec<_>>().join(" ");
    let reason = reason.trim_start_matches("error: ").to_owned();
    Output::open().end(reason);
}

#[torchpass::check]
fn play(start: &Start, output: &Output) -> anyhow::Result<()> {
    let interrupt = Interrupt::catch()?;
    let mut session = start.session()?;
    let mut commands = Commands::from_stdin();
    let mut autopilot = Autopilot::default();
    let mut paths = Paths::default();
    loop {
        let events = session.update();
        // First, while the structs are exactly as the tick left them.
        for line in Line::all_for(&events, &mut session) {
            output.print(line);
        }
        if let Some(Event::Ended { reason, .. }) = events.last() {
            return match reason {
                EndReason::Left => Ok(()),
                failure => Err(failure.clone().into()),
            };
        }

        for (player, path) in paths.changes(&session) {
            output.print(Line::link(player, path));
        }
        if let Some(mut cx) = session.cx() {
            game::follow(&events, &mut cx);
            autopilot.play(&mut cx);
        }
        for command in commands.take(session.cx().is_some()) {
            if let Err(error) = command.and_then(|command| obey(command, &mut session)) {
                let reason = error.to_string();
                output.print(Line::Refused { reason });
            }
        }
        if interrupt.has_come() || output.is_closed() {
            session.leave();
        }
        thread::sleep(NAP);
    }
}

#[torchpass::check]
fn obey(command: Command, session: &mut Session) -> anyhow::Result<()> {
    match command {
        Command::Coin => {
            if let Some(mut cx) = session.cx() {
                cx.send(Ref::system(), Round::drop_coin());
            }
        }
        Command::HandOver(to) => session.hand_over(to)?,
        Command::Leave => session.leave(),
        Command::PlayOn => session.play_on()?,
    }
    Ok(())
}
