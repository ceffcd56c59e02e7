//! A program, with threads and files.

pub(crate) mod key_store;

use std::{io, thread, time::Duration};

pub(crate) use boot_time::Instant;

use super::TabState;

pub(crate) struct Tab;

impl Tab {
    pub(crate) fn keep_running() -> Self {
        Self
    }

    pub(crate) fn state(&self) -> TabState {
        TabState::Visible
    }
}

/// Lets time pass, and says whether that can be done here.
pub(crate) fn pause(span: Duration) -> bool {
    thread::sleep(span);
    true
}

pub(crate) fn require_files() -> io::Result<()> {
    Ok(())
}
