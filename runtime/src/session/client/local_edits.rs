//! What a client writes to fields that are not its own, and how a change of host undoes that.

use foldhash::HashSet;

use crate::{
    ids::{ObjectId, Slot},
    replica::{Audience, TypeIndex},
    schema::FieldAccess,
    session::objects::{Types, World},
};

/// By type.
pub(super) struct LocalEdits(Vec<TypeEdits>);

#[derive(Default)]
struct TypeEdits {
    /// What this machine has touched as a client, and so may have written to.
    dirty: HashSet<ObjectId>,
    /// The rows that have been given a component since the last update began.
    arrivals: Vec<Slot>,
}

impl LocalEdits {
    pub(super) fn new(types: &Types) -> Self {
        Self(types.indices().map(|_| TypeEdits::default()).collect())
    }

    pub(super) fn note_arrivals(&mut self, ty: TypeIndex, slots: &[Slot]) {
        self.0[ty.index()].arrivals.extend_from_slice(slots);
    }

    pub(super) fn forget_arrivals(&mut self) {
        for edits in &mut self.0 {
            edits.arrivals = Vec::new();
        }
    }

    pub(super) fn forget(&mut self, ty: TypeIndex, object: ObjectId) {
        self.0[ty.index()].dirty.remove(&object);
    }

    pub(super) fn note_touched(&mut self, ty: TypeIndex, touched: &[ObjectId], world: &World<'_>) {
        let TypeEdits { dirty, arrivals } = &mut self.0[ty.index()];
        arrivals.sort_unstable();
        let is_dirty = |&&object: &&ObjectId| match world.replica.table(ty).slot(object) {
            // To an engine, adding a component is a touch. Believing that would leave a new
            // host with the whole world to check.
            Some(slot) if arrivals.binary_search(&slot).is_ok() => !is_pristine(ty, slot, world),
            Some(_) => true,
            None => world.store.get(ty, object).is_some(),
        };
        dirty.extend(touched.iter().filter(is_dirty));
    }

    /// Undoes whatever this machine wrote as a client, except to its own owner fields. On a new
    /// host, those and the objects that only it has placed are left touched, to be captured.
    pub(super) fn revert(&mut self, world: &mut World<'_>) {
        for ty in world.types.indices() {
            let mut objects = Vec::from_iter(self.0[ty.index()].dirty.drain());
            objects.sort_unstable();
            for object in objects {
                if let Some(slot) = world.replica.table(ty).slot(object) {
                    let made = world.insert_missing(ty, &[slot]);
                    self.note_arrivals(ty, &made);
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

/// Whether a client's live component is known to be just what it may see of the replica's.
fn is_pristine(ty: TypeIndex, slot: Slot, world: &World<'_>) -> bool {
    let (table, audience) = (world.replica.table(ty), Audience::Player(world.me));
    let object = table.object(slot);
    world.store.get(ty, object).is_some_and(|live| {
        world.types.catalog().fields(ty).all(|key| {
            let seen = Some(slot).filter(|_| world.replica.shows(audience, key, object));
            table
                .cells(key.index())
                .matches(seen, live, &world.objects.handles)
        })
    })
}
