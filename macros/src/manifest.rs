//! What the `Cargo.toml` of the crate being compiled says about torchpass.

use std::{cell::RefCell, env, fs, path::PathBuf};

use proc_macro2::TokenStream;
use quote::quote;
use toml::de::{DeTable, DeValue};

#[derive(Clone)]
pub(crate) struct Manifest {
    /// Whether the lints are on, or what is wrong with the setting.
    pub(crate) lints: Result<bool, &'static str>,
    /// False in a build without cargo.
    exists: bool,
}

thread_local! {
    /// Kept by its text, since an editor runs one copy of the macros for many crates and for hours.
    static LAST: RefCell<Option<(String, Manifest)>> = const { RefCell::new(None) };
}

impl Manifest {
    pub(crate) fn read() -> Self {
        let folder = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let text = folder.and_then(|it| fs::read_to_string(it.join("Cargo.toml")).ok());
        let text = text.unwrap_or_default();
        LAST.with_borrow_mut(|last| {
            last.take_if(|(known, _)| *known != text);
            let (_, manifest) = last.get_or_insert_with(|| (text.clone(), Self::parse(&text)));
            manifest.clone()
        })
    }

    /// An item that makes cargo build the crate again when the file changes.
    pub(crate) fn track(&self) -> Option<TokenStream> {
        self.exists.then(|| {
            quote! {
                const _: &[::core::primitive::u8] = ::core::include_bytes!(
                    ::core::concat!(::core::env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")
                );
            }
        })
    }

    /// Cargo reports a file that is not TOML, so here it just says nothing.
    fn parse(text: &str) -> Self {
        let table = DeTable::parse(text).map(|table| table.into_inner());
        let root = DeValue::Table(table.unwrap_or_default());
        Self {
            lints: lints(&root),
            exists: !text.is_empty(),
        }
    }
}

fn at<'a>(value: &'a DeValue<'a>, path: &[&str]) -> Option<&'a DeValue<'a>> {
    path.iter()
        .try_fold(value, |value, &key| Some(value.get(key)?.get_ref()))
}

fn entries<'a>(table: Option<&'a DeValue<'a>>) -> impl Iterator<Item = (&'a str, &'a DeValue<'a>)> {
    let entries = table.and_then(DeValue::as_table).into_iter().flatten();
    entries.map(|(key, value)| (key.get_ref().as_ref(), value.get_ref()))
}

fn lints(root: &DeValue<'_>) -> Result<bool, &'static str> {
    const MISTAKE: &str = "`package.metadata.torchpass` in Cargo.toml has one setting: \
                           `lints = true` or `lints = false`";
    let Some(settings) = at(root, &["package", "metadata", "torchpass"]) else {
        return Ok(true);
    };
    settings.as_table().ok_or(MISTAKE)?;
    entries(Some(settings)).try_fold(true, |_, (key, value)| {
        value.as_bool().filter(|_| key == "lints").ok_or(MISTAKE)
    })
}
