//! Prints from another thread, so that a script that stops reading cannot hang the game.

use std::{
    io::{self, Write},
    sync::mpsc::{self, Receiver, SyncSender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::Line;

/// About ten minutes of ticks. Lines that find the backlog full are dropped.
const MAX_BACKLOG: usize = 20_000;
const MAX_FLUSH_WAIT: Duration = Duration::from_secs(2);

pub struct Output {
    backlog: SyncSender<Line>,
    printer: JoinHandle<io::Result<()>>,
}

impl Output {
    pub fn open() -> Self {
        let (backlog, lines) = mpsc::sync_channel(MAX_BACKLOG);
        let printer = thread::spawn(move || print_to_the_end(&lines));
        Self { backlog, printer }
    }

    pub fn print(&self, line: Line) {
        let _ = self.backlog.try_send(line);
    }

    /// Whether the last line is out, or whoever read them has gone.
    pub fn is_closed(&self) -> bool {
        self.printer.is_finished()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let deadline = Instant::now() + MAX_FLUSH_WAIT;
        while !self.is_closed() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn print_to_the_end(lines: &Receiver<Line>) -> io::Result<()> {
    for line in lines {
        let mut stdout = io::stdout().lock();
        writeln!(stdout, "{}", serde_json::to_string(&line)?)?;
        stdout.flush()?;
        if matches!(line, Line::Ended { .. }) {
            break;
        }
    }
    Ok(())
}
