//! A web page, with one thread that must not wait, and no files.

pub(crate) mod key_store;

use std::{io, time::Duration};

use wasm_bindgen::prelude::wasm_bindgen;
pub(crate) use web_time::Instant;

use super::TabState;

#[wasm_bindgen(module = "/src/platform/browser/tab.js")]
extern "C" {
    fn hold();
    fn release();
    #[wasm_bindgen(js_name = isHidden)]
    fn is_hidden() -> bool;
    #[wasm_bindgen(js_name = isClosing)]
    fn is_closing() -> bool;
}

/// While there is one, the page's frames and timers go on when it is hidden, and run once more as it closes.
pub(crate) struct Tab(());

impl Tab {
    pub(crate) fn keep_running() -> Self {
        hold();
        Self(())
    }

    pub(crate) fn state(&self) -> TabState {
        if is_closing() {
            TabState::Closing
        } else if is_hidden() {
            TabState::Hidden
        } else {
            TabState::Visible
        }
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        release();
    }
}

/// Nothing is sent or received until the page's thread is given back, so to wait would gain nothing.
pub(crate) fn pause(_: Duration) -> bool {
    false
}

pub(crate) fn require_files() -> io::Result<()> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "a browser has no files: store `Snapshot::as_bytes`, and load them with `Snapshot::from_bytes`",
    ))
}
