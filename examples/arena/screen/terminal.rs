//! Borrows the terminal, and gives it back as it was, even after a panic.

use std::{
    io::{self, Stdout},
    mem::ManuallyDrop,
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use crossterm::{
    clipboard::CopyToClipboard,
    cursor::MoveTo,
    event::{self, KeyEvent},
    execute,
    style::Print,
};
use ratatui::{Frame, backend::CrosstermBackend};

const MAX_UNREAD_KEYS: usize = 64;

pub struct Terminal {
    /// Never dropped, because that panics if the terminal has been closed.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<Stdout>>>,
    keys: Receiver<KeyEvent>,
}

impl Terminal {
    pub fn take_over() -> io::Result<Self> {
        // This also sets a panic hook, which restores the terminal before the message is printed.
        let screen = ManuallyDrop::new(ratatui::try_init()?);
        let (sender, keys) = mpsc::sync_channel(MAX_UNREAD_KEYS);
        // On its own thread, because a read from a closed terminal never returns.
        thread::spawn(move || {
            while let Ok(event) = event::read() {
                if let Some(key) = event.as_key_press_event() {
                    let _ = sender.try_send(key);
                }
            }
        });
        Ok(Self { screen, keys })
    }

    pub fn next_key(&self, wait: Duration) -> Option<KeyEvent> {
        self.keys.recv_timeout(wait).ok()
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.screen.draw(draw).map(drop)
    }

    /// Replaces the screen with text that the terminal wraps itself, and so copies as one line.
    pub fn show_text(&mut self, text: &str) -> io::Result<()> {
        self.clear()?;
        execute!(io::stdout(), MoveTo(0, 0), Print(text))
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    pub fn clear(&mut self) -> io::Result<()> {
        // Unlike `clear`, this does not wait for the terminal to say where its cursor is.
        let whole = self.screen.size()?.into();
        self.screen.resize(whole)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.screen.show_cursor();
        if !thread::panicking() {
            let _ = ratatui::try_restore();
        }
    }
}
