//! What a bot is told, one command a line.

use std::{
    collections::VecDeque,
    io::{self, BufRead, Read},
    str::FromStr,
    sync::mpsc::{self, Receiver},
    thread,
};

use anyhow::{anyhow, bail};
use torchpass::PlayerId;

const MAX_LINE_BYTES: usize = 200;
const MAX_PER_UPDATE: usize = 16;

pub enum Command {
    Coin,
    HandOver(Option<PlayerId>),
    Leave,
    PlayOn,
}

impl FromStr for Command {
    type Err = anyhow::Error;

    fn from_str(line: &str) -> anyhow::Result<Self> {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["coin"] => Ok(Self::Coin),
            ["hand-over"] => Ok(Self::HandOver(None)),
            ["hand-over", player] => Ok(Self::HandOver(Some(player.parse()?))),
            ["leave"] => Ok(Self::Leave),
            ["play-on"] => Ok(Self::PlayOn),
            _ => bail!("{line:?} is not a command: try coin, hand-over [PLAYER], play-on or leave"),
        }
    }
}

/// The commands on standard input, in order. When that closes there are simply no more.
pub struct Commands {
    read: Receiver<anyhow::Result<Command>>,
    waiting: VecDeque<anyhow::Result<Command>>,
}

impl Commands {
    pub fn from_stdin() -> Self {
        let (sender, read) = mpsc::sync_channel(MAX_PER_UPDATE);
        thread::spawn(move || {
            let mut stdin = io::stdin().lock();
            while let Some(command) = read_command(&mut stdin) {
                if sender.send(command).is_err() {
                    break;
                }
            }
        });
        let waiting = VecDeque::new();
        Self { read, waiting }
    }

    /// The commands to obey now. One that needs the game waits for the join, as do all behind it.
    pub fn take(&mut self, is_in_game: bool) -> Vec<anyhow::Result<Command>> {
        let room = MAX_PER_UPDATE - self.waiting.len();
        self.waiting.extend(self.read.try_iter().take(room));
        let is_ready = |command: &&anyhow::Result<Command>| {
            is_in_game || matches!(command, Ok(Command::Leave) | Err(_))
        };
        let ready = self.waiting.iter().take_while(is_ready).count();
        self.waiting.drain(..ready).collect()
    }
}

/// The next line that is not blank, or `None` at the end of the input.
fn read_command(input: &mut impl BufRead) -> Option<anyhow::Result<Command>> {
    loop {
        let mut bytes = Vec::new();
        let mut limited = input.take(MAX_LINE_BYTES as u64);
        match limited.read_until(b'\n', &mut bytes).ok()? {
            0 => return None,
            MAX_LINE_BYTES if !bytes.ends_with(b"\n") => {
                input.skip_until(b'\n').ok()?;
                return Some(Err(anyhow!("that line is too long for a command")));
            }
            _ => {}
        }
        let text = String::from_utf8_lossy(&bytes);
        // PowerShell starts a pipe with a byte order mark.
        let line = text.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            return Some(line.parse());
        }
    }
}
