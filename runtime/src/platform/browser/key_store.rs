//! Keys in the page's `localStorage`, named by their paths.

use std::{
    io,
    path::{Path, PathBuf},
};

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(module = "/src/platform/browser/keys.js")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn load(key: &str) -> Result<Option<String>, js_sys::Error>;
    #[wasm_bindgen(catch)]
    fn store(key: &str, text: &str) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(catch)]
    fn lease(folder: &str, key: &str) -> Result<bool, js_sys::Error>;
    #[wasm_bindgen(js_name = endLease)]
    fn end_lease(key: &str);
    #[cfg(feature = "quic")]
    #[wasm_bindgen(js_name = isLost)]
    fn is_lost(key: &str) -> bool;
    #[wasm_bindgen(catch, js_name = lastLeased)]
    fn last_leased(folder: &str) -> Result<Option<String>, js_sys::Error>;
}

/// Keeps other tabs off a key until it is dropped, or its page goes.
pub(crate) struct Lock(String);

impl Lock {
    /// `None` if someone has it.
    pub(crate) fn try_new(key: &Path) -> io::Result<Option<Self>> {
        let (folder, key) = (name(key.parent().unwrap_or(key)), name(key));
        let is_free = lease(&folder, &key).map_err(refusal)?;
        Ok(is_free.then(|| Self(key)))
    }

    /// Whether another tab took the key while this one was frozen.
    #[cfg(feature = "quic")]
    pub(crate) fn is_lost(&self) -> bool {
        is_lost(&self.0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        end_lease(&self.0);
    }
}

pub(crate) fn data_folder() -> Option<PathBuf> {
    Some(PathBuf::new())
}

/// The key in `folder` that this tab had last, before a reload too.
pub(crate) fn last_locked(folder: &Path) -> Option<PathBuf> {
    Some(last_leased(&name(folder)).ok()??.into())
}

pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    load(&name(path)).map_err(refusal)
}

pub(crate) fn create(path: &Path, text: &str) -> io::Result<()> {
    store(&name(path), text).map_err(refusal)
}

fn name(path: &Path) -> String {
    path.display().to_string()
}

fn refusal(error: js_sys::Error) -> io::Error {
    io::Error::new(
        io::ErrorKind::PermissionDenied,
        String::from(error.message()),
    )
}
