//! The program's types of handle, gathered by the linker. A session must know them before any is
//! bound, to lay out its columns.

use std::{
    any::{TypeId, type_name},
    sync::LazyLock,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Handle, RefRewriter};
use crate::codec::{
    CodecError, DecodeBudget,
    cbor::{self, Replaced},
    samples::{self, ZeroRefusal},
};

/// What is submitted to the linker for a type that may be a handle.
#[derive(Clone, Copy)]
pub struct HandleType {
    describe: Option<fn() -> Entry>,
    refuses_zero: bool,
}

inventory::collect!(HandleType);

impl HandleType {
    /// For a type that is no handle, or cannot travel.
    pub(super) const NONE: Self = Self {
        describe: None,
        refuses_zero: false,
    };

    /// For the handle `H`.
    pub const fn of<H: Handle + Serialize + DeserializeOwned>() -> Self {
        Self {
            describe: Some(Entry::of::<H>),
            refuses_zero: false,
        }
    }

    /// Says that it is a bare `u64` to serde, and refuses zero in words that no other type uses.
    #[cfg(feature = "bevy-0-19")]
    pub(crate) const fn known_by_refusing_zero(mut self) -> Self {
        self.refuses_zero = true;
        self
    }
}

type RewriteItem = fn(&[u8], &mut RefRewriter<'_>, &mut Vec<u8>) -> Result<Replaced, CodecError>;

pub(super) struct Entry {
    pub(super) id: TypeId,
    pub(super) name: &'static str,
    /// Decodes one handle, rewrites it and appends it.
    pub(super) rewrite: RewriteItem,
    /// The types that are asked for to build one.
    pub(super) parts: fn(&'static [ZeroRefusal]) -> Vec<&'static str>,
    zero_refusal: fn() -> Option<String>,
}

fn decode<H: DeserializeOwned>(item: &[u8]) -> Result<H, CodecError> {
    cbor::decode(item, &mut DecodeBudget::unlimited())
}

impl Entry {
    fn of<H: Handle + Serialize + DeserializeOwned>() -> Self {
        Self {
            id: TypeId::of::<H>(),
            name: type_name::<H>(),
            rewrite: |item, refs, out| {
                let mut handle: H = decode(item)?;
                let is_found = refs.key(&mut handle);
                cbor::append(&handle, out)?;
                Ok(if is_found {
                    Replaced::Kept
                } else {
                    Replaced::Missing
                })
            },
            parts: |zero_refusals| {
                let mut parts = Vec::new();
                samples::for_each::<H>(zero_refusals, &mut |_, met| parts.extend(met));
                parts
            },
            zero_refusal: || {
                let refusal = decode::<H>(&cbor::to_vec(&0).ok()?).err();
                refusal.map(|error| error.to_string())
            },
        }
    }
}

pub(in super::super) struct Registry {
    pub(super) entries: Vec<Entry>,
    pub(super) zero_refusals: Vec<ZeroRefusal>,
}

impl Registry {
    pub(in super::super) fn get() -> &'static Self {
        static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::gather);
        &REGISTRY
    }

    fn gather() -> Self {
        let (mut entries, mut zero_refusals) = (Vec::new(), Vec::new());
        for submitted in inventory::iter::<HandleType> {
            let Some(entry) = submitted.describe.map(|describe| describe()) else {
                continue;
            };
            if submitted.refuses_zero {
                zero_refusals.extend((entry.zero_refusal)().map(|text| (text, entry.name)));
            }
            entries.push(entry);
        }
        // Two versions of a crate give two types one name. Neither can then be told by it.
        let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
        entries.retain(|entry| names.iter().filter(|&&name| name == entry.name).count() == 1);
        Self {
            entries,
            zero_refusals,
        }
    }

    pub(in super::super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.name == name)
    }
}

/// Whether the type with this name is known to be a handle before one is bound.
pub(crate) fn is_registered(name: &str) -> bool {
    Registry::get().find(name).is_some()
}
