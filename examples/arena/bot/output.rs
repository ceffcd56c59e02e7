//! Prints from another thread, so that a script that stops reading cannot hang the game.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, SyncSender, TrySendError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use super::Line;

/// About ten minutes of ticks. Lines that find the backlog full are dropped.
const MAX_BACKLOG: usize = 20_000;
/// At the end the backlog gets this long to be read, and then the last line does.
const MAX_FLUSH_WAIT: Duration = Duration::from_secs(2);

pub struct Output {
    backlog: SyncSender<Line>,
    /// Set once the rest of the backlog is to be skipped.
    hurry: Arc<AtomicBool>,
    printer: JoinHandle<io::Result<()>>,
}

impl Output {
    pub fn open() -> Self {
        let (backlog, lines) = mpsc::sync_channel(MAX_BACKLOG);
        let hurry = Arc::default();
        let printer = thread::spawn({
            let hurry = Arc::clone(&hurry);
            move || print_to_the_end(&lines, &hurry)
        });
        Self {
            backlog,
            hurry,
            printer,
        }
    }

    pub fn print(&self, line: Line) {
        let _ = self.backlog.try_send(line);
    }

    /// Whether the last line is out, or whoever read them has gone.
    pub fn is_closed(&self) -> bool {
        self.printer.is_finished()
    }

    /// Prints the last line. A slow reader loses ticks rather than this.
    pub fn end(self, reason: String) {
        let mut last = Some(Line::Ended { reason });
        for _ in 0..2 {
            let deadline = Instant::now() + MAX_FLUSH_WAIT;
            while !self.is_closed() && Instant::now() < deadline {
                last = last.and_then(|line| match self.backlog.try_send(line) {
                    Err(TrySendError::Full(line)) => Some(line),
                    _ => None,
                });
                thread::sleep(Duration::from_millis(1));
            }
            self.hurry.store(true, Ordering::Relaxed);
        }
    }
}

fn print_to_the_end(lines: &Receiver<Line>, hurry: &AtomicBool) -> io::Result<()> {
    for line in lines {
        let is_last = matches!(line, Line::Ended { .. });
        if is_last || !hurry.load(Ordering::Relaxed) {
            let mut stdout = io::stdout().lock();
            writeln!(stdout, "{}", serde_json::to_string(&line)?)?;
            stdout.flush()?;
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
