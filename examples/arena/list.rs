//! Prints the open games, one a line.

use std::{
    io::{self, Write},
    thread,
    time::{Duration, Instant},
};

use anyhow::ensure;

use crate::{cli::Service, process};

const NAP: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(20);

pub fn run(service: &Service) -> anyhow::Result<()> {
    process::log_to_stderr("off");
    let mut browser = service.browser()?;
    let deadline = Instant::now() + PATIENCE;
    let games = loop {
        if let Some(answer) = browser.poll() {
            break answer?;
        }
        ensure!(Instant::now() < deadline, "the lobby does not answer");
        thread::sleep(NAP);
    };
    if games.is_empty() {
        process::complain("no games were found");
    }
    for game in games {
        let (code, players, most) = (game.code, game.players, game.max_players);
        writeln!(io::stdout(), "{code}  {players} of {most} players")?;
    }
    Ok(())
}
