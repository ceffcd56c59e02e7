//! Follows up what the game has added to an engine's store, or removed, behind the session's back.

use std::any::Any;

use super::Context;
use crate::{
    ids::{ObjectId, Slot},
    replica::TypeIndex,
    session::objects::{HookKind, PendingHook},
    store::Edit,
};

impl Context<'_> {
    pub(in crate::session) fn apply_edits(&mut self, edits: Vec<Edit>) {
        let (mut gone, mut missed, mut has_removed) = (Vec::new(), Vec::new(), false);
        let (mut is_despawn, mut is_predicted) = (false, false);
        for edit in edits {
            match edit {
                Edit::Added(ty, object)
                    if self.hosts_row(ty, object).is_some()
                        && !self.world.is_reshaped(ty, object) => {}
                Edit::Added(ty, object) => self.world.note_added(ty, object),
                Edit::Removed(ty, object, value) => {
                    if !std::mem::replace(&mut has_removed, true) {
                        self.queue_own_requests();
                    }
                    if gone.last() != Some(&object) {
                        is_despawn = !self.world.exists(object);
                        is_predicted = is_despawn && self.is_predicting() && !object.is_local();
                        if is_predicted {
                            self.world.predict_despawn(object);
                        }
                        gone.push(object);
                    }
                    let row = self.hosts_row(ty, object);
                    if is_despawn && self.goes_unseen(ty, object) {
                        self.world.emit_despawned(ty, object);
                    } else if row.is_none() || !self.world.objects.placed.is_placeholder(ty, object)
                    {
                        self.announce_removal(ty, object, value);
                    }
                    let stands = is_predicted || self.world.predict_reshape(ty, object);
                    missed.extend(row.filter(|_| !stands).map(|slot| (ty, slot)));
                }
            }
        }
        for object in gone {
            self.world.forget_if_gone(object);
        }
        self.run_pending_hooks();
        self.put_back(&missed);
    }

    /// On a client, the slot of a component that the host has.
    fn hosts_row(&self, ty: TypeIndex, object: ObjectId) -> Option<Slot> {
        self.world.controls.is_none().then_some(())?;
        self.world.replica.table(ty).slot(object)
    }

    /// On the host, whether no hook or call could look at a component of a despawned object, nor another
    /// take its place.
    fn goes_unseen(&self, ty: TypeIndex, object: ObjectId) -> bool {
        let (hooks, controls) = (&self.world.objects.hooks, self.world.controls.as_deref());
        controls.is_some_and(|it| !it.outbox.has_call_on(ty, object))
            && hooks.is_empty()
            && !hooks.may_have(ty, HookKind::Despawn)
            && !(object == ObjectId::SYSTEM || object.is_placed() || object.player().is_some())
    }

    fn announce_removal(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: Option<Box<dyn Any + Send + Sync>>,
    ) {
        let world = &mut self.world;
        let value = value.unwrap_or_else(|| {
            let mut value = (world.types.get(ty).new_default)();
            let hooks = &world.objects.hooks;
            if hooks.may_have(ty, HookKind::Despawn) || hooks.has_calls() {
                world.restorer().restore_detached(ty, object, &mut *value);
            }
            value
        });
        world.announce_despawn(ty, object, value);
    }

    fn put_back(&mut self, rows: &[(TypeIndex, Slot)]) {
        let world = &mut self.world;
        for &(ty, slot) in rows {
            world.insert_missing(ty, &[slot]);
        }
        for &(ty, slot) in rows {
            let object = world.replica.table(ty).object(slot);
            world.restorer().restore_fields(ty, slot, |_| true);
            if !world.objects.placed.is_placeholder(ty, object) && world.emit_spawned(ty, object) {
                world.objects.hooks.push(PendingHook::LateSpawn(ty, object));
            }
        }
        self.run_pending_hooks();
    }
}
