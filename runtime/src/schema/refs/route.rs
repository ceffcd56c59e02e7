//! The two ways to a value's handles. [`RewriteRefs`](super::RewriteRefs) is quick, and stops at a type
//! that lacks it. serde goes through every type, and knows only the handles in the registry.
//!
//! Each type of handle in a value takes the way that finds more of it. Rewriting changes neither
//! count, so the sender and the receiver choose alike.

use std::any::TypeId;

use serde::{Serialize, de::DeserializeOwned};

use super::{RefRewriter, Rewrite, census::Census, registry::Registry};
use crate::codec::{
    CodecError, DecodeBudget,
    cbor::{self, Replaced},
};

/// Tells handles by the names of their types.
#[derive(Clone, Default)]
pub(in super::super) struct Spotter {
    /// Handles that only `RewriteRefs` knows. Whatever is inside one is no handle of its own.
    unregistered: Vec<&'static str>,
}

impl Spotter {
    pub(super) fn beside(reached: &Census) -> Self {
        let names = reached.tallies().map(|tally| tally.name);
        let is_unregistered = |name: &&str| Registry::get().find(name).is_none();
        Self {
            unregistered: names.filter(is_unregistered).collect(),
        }
    }

    /// A handle's place in the registry, or a number beyond it.
    pub(super) fn kind_of(&self, name: &str) -> Option<usize> {
        let registry = Registry::get();
        let beyond = || {
            self.unregistered
                .contains(&name)
                .then_some(registry.entries.len())
        };
        registry.find(name).or_else(beyond)
    }

    /// Appends `value` with its handles marked, and says whether it has any.
    pub(in super::super) fn append<T: Serialize + ?Sized>(
        &self,
        value: &T,
        out: &mut Vec<u8>,
    ) -> Result<bool, CodecError> {
        cbor::append_marked(value, &|name| self.kind_of(name), out)
    }
}

/// CBOR with marks on its handles, or `None` if it has no handles.
pub(in super::super) type Marked = Result<Option<Vec<u8>>, CodecError>;

/// A value as the two ways see it.
pub(in super::super) trait Rewritable {
    fn by_trait(&mut self, refs: &mut RefRewriter<'_>);

    fn marked(&self, spotter: &Spotter) -> Marked;
}

/// Rewrites each handle in `value` once. If serde had a part in that, the outcome is the CBOR that
/// this returns, and `value` is of no more use.
pub(in super::super) fn rewrite(
    value: &mut dyn Rewritable,
    refs: &mut RefRewriter<'_>,
) -> Result<Option<Vec<u8>>, CodecError> {
    if Registry::get().is_empty() {
        value.by_trait(refs);
        return Ok(None);
    }
    let (mut reached, mut spotted) = (Census::default(), Census::default());
    value.by_trait(&mut RefRewriter::counting(&mut reached));
    let spotter = Spotter::beside(&reached);
    let marked = value.marked(&spotter)?;
    if let Some(marked) = &marked {
        rewrite_marked(marked, None, &mut RefRewriter::counting(&mut spotted))?;
    }
    let ahead = spotted
        .tallies()
        .filter(|it| it.not_null > reached.not_null(it.id));
    let by_serde: Vec<_> = ahead.map(|tally| tally.id).collect();
    let Some(mut marked) = marked.filter(|_| !by_serde.is_empty()) else {
        value.by_trait(refs);
        return Ok(None);
    };
    if reached.tallies().any(|it| !by_serde.contains(&it.id)) {
        refs.left_out.clone_from(&by_serde);
        value.by_trait(refs);
        refs.left_out.clear();
        match value.marked(&spotter)? {
            Some(again) => marked = again,
            None => return Ok(None),
        }
    }
    rewrite_marked(&marked, Some(&by_serde), refs).map(Some)
}

fn rewrite_marked(
    marked: &[u8],
    only: Option<&[TypeId]>,
    refs: &mut RefRewriter<'_>,
) -> Result<Vec<u8>, CodecError> {
    cbor::replace_marked(
        marked,
        &mut |kind, item, out| match Registry::get().entries.get(kind) {
            Some(entry) if only.is_none_or(|only| only.contains(&entry.id)) => {
                (entry.rewrite)(item, refs, out)
            }
            _ => {
                out.extend_from_slice(item);
                Ok(Replaced::Kept)
            }
        },
    )
}

struct Typed<'a, T>(&'a mut T, Rewrite<T>);

impl<T: Serialize> Rewritable for Typed<'_, T> {
    fn by_trait(&mut self, refs: &mut RefRewriter<'_>) {
        (self.1)(self.0, refs);
    }

    fn marked(&self, spotter: &Spotter) -> Marked {
        let mut marked = Vec::new();
        Ok(spotter.append(&*self.0, &mut marked)?.then_some(marked))
    }
}

/// How the handles in a `T` are reached.
pub(crate) struct Route<T> {
    by_trait: Rewrite<T>,
    /// False if `by_trait` is known to reach them all.
    pub(in super::super) asks_serde: bool,
}

impl<T> Route<T> {
    /// For a type of which nothing is known.
    pub(crate) fn both(by_trait: Rewrite<T>) -> Self {
        Self {
            by_trait,
            asks_serde: true,
        }
    }
}

impl<T: Serialize> Route<T> {
    fn run(self, value: &mut T, refs: &mut RefRewriter<'_>) -> Result<Option<Vec<u8>>, CodecError> {
        if self.asks_serde {
            return rewrite(&mut Typed(value, self.by_trait), refs);
        }
        (self.by_trait)(value, refs);
        Ok(None)
    }

    /// The value's CBOR, with its handles rewritten.
    pub(in super::super) fn encode(
        self,
        mut value: T,
        refs: &mut RefRewriter<'_>,
    ) -> Result<Vec<u8>, CodecError> {
        self.run(&mut value, refs)?
            .map_or_else(|| cbor::to_vec(&value), Ok)
    }

    /// Fails if the type does not serialize, or refuses to be read with its new handles.
    pub(in super::super) fn rewrite(
        self,
        value: &mut T,
        refs: &mut RefRewriter<'_>,
    ) -> Result<(), CodecError>
    where
        T: DeserializeOwned,
    {
        if let Some(rewritten) = self.run(value, refs)? {
            *value = cbor::decode(&rewritten, &mut DecodeBudget::unlimited())?;
        }
        Ok(())
    }
}

// Written out because the derives would ask the same of `T`.
impl<T> Clone for Route<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Route<T> {}
