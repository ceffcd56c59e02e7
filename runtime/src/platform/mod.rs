//! What differs between a program and a web page: the clock, the tab, and where keys are kept.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod native;
mod tab_state;

#[cfg(target_family = "wasm")]
pub(crate) use browser::{Instant, Tab, key_store, pause, require_files};
#[cfg(not(target_family = "wasm"))]
pub(crate) use native::{Instant, Tab, key_store, pause, require_files};
pub(crate) use tab_state::TabState;
