//! A live value lacks the targets that its machine does not see. That is no edit, and an edit must not lose them.

use std::{any::TypeId, collections::BTreeSet};

use foldhash::HashMap;

use super::{Linked, Place};
use crate::{
    codec::{DecodeBudget, Synced, cbor},
    ids::ObjectId,
    schema::{Handles, RefRewriter},
};

/// A player is never told of a death that it does not see, so without a bound its field could grow for ever.
const MAX_UNSEEN: usize = 4096;

type Cell<P> = (Vec<ObjectId>, <P as Place>::Wire);

impl<P: Place<Wire: Synced>> Linked<P> {
    /// Whether a `live` value is still the `old` cell's, as it was before the latest targets came and went.
    pub(super) fn is_unedited(self, old: &Cell<P>, live: &Cell<P>, handles: &Handles) -> bool {
        let places = HashMap::from_iter(live.0.iter().copied().zip(0..));
        let place = |at: usize, kind| {
            let &object = old.0.get(at).filter(|it| !it.is_null())?;
            let removed = || handles.is_shown(object, kind).then_some(live.0.len());
            places.get(&object).copied().or_else(removed)
        };
        self.moved(&old.1, place)
            .is_some_and(|it| self.is_same(&it, &live.1, &old.0))
    }

    /// The `edited` cell with the unseen targets of the `old` one, which come after its own in its list.
    /// `None` if that adds nothing.
    pub(super) fn keep_unseen(
        self,
        old: &Cell<P>,
        edited: &Cell<P>,
        handles: &Handles,
    ) -> Option<Cell<P>> {
        let mut unseen =
            BTreeSet::from_iter(old.0.iter().copied().filter(|&it| handles.is_unseen(it)));
        if unseen.is_empty() {
            return None;
        }
        edited.0.iter().for_each(|it| _ = unseen.remove(it));
        let kept = BTreeSet::from_iter(unseen.iter().rev().take(MAX_UNSEEN));

        // One list for both values, in an order that does not depend on a hash map's.
        let mut places = HashMap::from_iter(edited.0.iter().copied().zip(0..));
        let others =
            BTreeSet::from_iter(old.0.iter().copied().filter(|it| !places.contains_key(it)));
        places.extend(others.iter().copied().zip(edited.0.len()..));
        let old_with = |has: &dyn Fn(ObjectId, TypeId) -> bool| {
            let place = |at: usize, kind| {
                old.0
                    .get(at)
                    .filter(|&&it| has(it, kind))
                    .map(|it| places[it])
            };
            cbor::to_vec(&self.moved(&old.1, place)?).ok()
        };
        let is_shown = |it: ObjectId, kind| {
            !it.is_null() && (!others.contains(&it) || handles.is_shown(it, kind))
        };
        let whole = old_with(&|it, kind| is_shown(it, kind) || kept.contains(&it))?;
        let own = cbor::to_vec(&edited.1).ok()?;
        let merged = cbor::merge(&whole, &old_with(&is_shown)?, &own)
            .ok()
            .filter(|it| *it != own)?;
        let merged = cbor::decode(&merged, &mut DecodeBudget::unlimited()).ok()?;
        self.with_used(&edited.0, &Vec::from_iter(others), &merged)
    }

    /// A cell for a value with places in `own` and then `others`, which lists only those others that it names.
    fn with_used(self, own: &[ObjectId], others: &[ObjectId], value: &P::Wire) -> Option<Cell<P>> {
        let mut used = BTreeSet::from_iter(0..own.len());
        self.moved(value, |at, _| {
            used.insert(at);
            Some(at)
        })?;
        let used = Vec::from_iter(used);
        let value = self.moved(value, |at, _| used.binary_search(&at).ok())?;
        let all = [own, others].concat();
        Some((
            used.iter()
                .map(|&at| all.get(at).copied())
                .collect::<Option<_>>()?,
            value,
        ))
    }

    /// A copy with each place moved. Where `to` gives none, the target is missing.
    pub(super) fn moved(
        self,
        value: &P::Wire,
        mut to: impl FnMut(usize, TypeId) -> Option<usize>,
    ) -> Option<P::Wire> {
        let mut value = value.clone();
        self.rewrite(&mut value, &mut RefRewriter::moving(&mut to))
            .then_some(value)
    }
}
