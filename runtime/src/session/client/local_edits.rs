//! What a client writes to fields that are not its own, and how a change of host undoes that.

use foldhash::HashSet;

use crate::{
    ids::ObjectId,
    replica::TypeIndex,
    schema::FieldAccess,
    session::objects::{Types, World},
};

/// By type, what this machine has touched as a client, and so may have written to.
pub(super) struct LocalEdits(Vec<HashSet<ObjectId>>);

impl LocalEdits {
    pub(super) fn new(types: &Types) -> Self {
        Self(types.indices().map(|_| HashSet::default()).collect())
    }

    pub(super) fn forget(&mut self, ty: TypeIndex, object: ObjectId) {
        self.0[ty.index()].remove(&object);
    }

    pub(super) fn note_touched(&mut self, ty: TypeIndex, touched: &[ObjectId], world: &World<'_>) {
        let is_there = |&&object: &&ObjectId| {
            world.replica.table(ty).slot(object).is_some() || world.store.get(ty, object).is_some()
        };
        self.0[ty.index()].extend(touched.iter().filter(is_there));
    }

    /// Undoes whatever this machine wrote as a client, except to its own owner fields. On a new
    /// host, those and the objects that only it has placed are left touched, to be captured.
    pub(super) fn revert(&mut self, world: &mut World<'_>) {
        for ty in world.types.indices() {
            let mut objects = Vec::from_iter(self.0[ty.index()].drain());
            world.store.drain_local_edits(ty, &mut objects);
            objects.retain(|&it| {
                !it.is_local()
                    && !world.objects.predictions.covers(it)
                    && !world.is_reshaped(ty, it)
            });
            objects.sort_unstable();
            objects.dedup();
            for object in objects {
                if let Some(slot) = world.replica.table(ty).slot(object) {
                    let made = world.insert_missing(ty, &[slot]);
                    let is_kept = made.is_empty() && world.is_mine(object);
                    world.restorer().restore_fields(ty, slot, |access| {
                        !is_kept || access != FieldAccess::Owner
                    });
                } else if object.is_placed() && !world.replica.has_object(object) {
                    world.touch(ty, object);
                } else {
                    world.remove(object, [ty]);
                }
            }
        }
    }
}
