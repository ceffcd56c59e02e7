//! Placed components, whose state comes from the host and whose plain fields come from the level.
//! Either may come first.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    mem,
};

use foldhash::{HashMap, HashSet};

use super::types::Types;
use crate::{ids::ObjectId, replica::TypeIndex};

type Backups = BTreeMap<(TypeIndex, ObjectId), Box<dyn Any + Send>>;

#[derive(Default)]
pub(crate) struct PlacedObjects {
    /// What the game has placed in this visit. While one is not live its value waits here, since
    /// the host may bring it back and the game will not place it again.
    placed: HashMap<(TypeIndex, ObjectId), Option<Box<dyn Any + Send>>>,
    /// The synced fields that each was placed with, for a host that spawns it after a rollback has undone the first time.
    originals: HashMap<(TypeIndex, ObjectId), Box<dyn Any + Send>>,
    /// Live components that came before their object was placed, and have not been announced.
    placeholders: HashSet<(TypeIndex, ObjectId)>,
    /// Live components that a client placed before any host did, and that have not been announced:
    /// a spawn hook runs once on a machine, and this one may yet have to do the host's part.
    early: BTreeSet<(TypeIndex, ObjectId)>,
    /// Objects that were placed over a placeholder since the last update, and may have others.
    just_placed: Vec<ObjectId>,
    /// While a host runs code as a client would, the synced fields of all that it has borrowed, as they were.
    borrowed: Option<Backups>,
}

impl PlacedObjects {
    pub(crate) fn begin_visit(&mut self) {
        self.placed.clear();
        self.originals.clear();
    }

    pub(super) fn original(&self, ty: TypeIndex, object: ObjectId) -> &dyn Any {
        &*self.originals[&(ty, object)]
    }

    pub(super) fn note_placed(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        original: Box<dyn Any + Send>,
    ) {
        self.originals.insert((ty, object), original);
        self.placed.insert((ty, object), None);
        if !self.placeholders.is_empty() {
            self.just_placed.push(object);
        }
    }

    pub(crate) fn keep_spare(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Box<dyn Any + Send>,
    ) {
        if let Some(spare) = self.placed.get_mut(&(ty, object)) {
            *spare = Some(value);
        }
    }

    pub(crate) fn has_any(&self) -> bool {
        !self.placed.is_empty()
    }

    pub(crate) fn take_spare(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
    ) -> Option<Box<dyn Any + Send>> {
        object
            .is_placed()
            .then(|| self.placed.get_mut(&(ty, object))?.take())?
    }

    /// The components that the game has placed, and that are not live.
    pub(super) fn spares(&self) -> BTreeSet<(TypeIndex, ObjectId)> {
        let spares = self.placed.iter().filter(|(_, spare)| spare.is_some());
        spares.map(|(&component, _)| component).collect()
    }

    pub(super) fn hold_for_host(&mut self, ty: TypeIndex, object: ObjectId) {
        self.early.insert((ty, object));
    }

    pub(super) fn early(&self) -> Vec<(TypeIndex, ObjectId)> {
        self.early.iter().copied().collect()
    }

    /// Says whether it was waiting for the host.
    pub(crate) fn dismiss_early(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        self.early.remove(&(ty, object))
    }

    /// Says whether it was waiting for either.
    pub(crate) fn dismiss_unannounced(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        self.dismiss_early(ty, object) | self.dismiss_placeholder(ty, object)
    }

    pub(super) fn take_just_placed(&mut self) -> Vec<ObjectId> {
        mem::take(&mut self.just_placed)
    }

    /// Makes a component that has arrived a placeholder, if the game has yet to place its object.
    #[inline]
    pub(crate) fn hold_for_level(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        types: &Types,
    ) -> bool {
        let is_early = object.is_placed()
            && !types
                .indices()
                .any(|ty| self.placed.contains_key(&(ty, object)));
        if is_early {
            self.placeholders.insert((ty, object));
        }
        is_early
    }

    pub(crate) fn begin_catch_up(&mut self) {
        self.borrowed = Some(Backups::new());
    }

    /// Keeps a copy of a component, the first time that a late spawn hook borrows it.
    pub(super) fn back_up(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        copy: impl FnOnce() -> Box<dyn Any + Send>,
    ) {
        if let Some(borrowed) = &mut self.borrowed {
            borrowed.entry((ty, object)).or_insert_with(copy);
        }
    }

    pub(super) fn end_catch_up(&mut self) -> Backups {
        self.borrowed.take().unwrap_or_default()
    }

    #[inline]
    pub(super) fn is_catching_up(&self) -> bool {
        self.borrowed.is_some()
    }

    pub(crate) fn is_placeholder(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.placeholders.contains(&(ty, object))
    }

    /// Says whether it was one.
    pub(crate) fn dismiss_placeholder(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        self.placeholders.remove(&(ty, object))
    }
}
