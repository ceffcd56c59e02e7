//! Spawning, despawning and owning.

use std::any::Any;

use super::Context;
use crate::{
    ids::{ObjectId, PlayerId, Ref},
    replica::{Orphan, Ownership, TypeIndex},
    schema::{Handle, Migratable},
    session::{Event, core::Deferred, hooks::HookKind},
};

impl Context<'_> {
    /// Makes a new object with one component. Host only: a client gets a null reference.
    ///
    /// `on_spawn` runs at once, or as soon as nothing is lent if this is called from a hook.
    #[track_caller]
    pub fn spawn<T: Migratable>(&mut self, value: T) -> Ref<T> {
        if !self.require_host("spawn") {
            return Ref::default();
        }
        let object = self.core.node.replica_mut().make_id();
        self.put(object, value)
    }

    /// Makes an object that exists on this machine only. It is never sent, a migration leaves it
    /// alone, and a reference to it arrives elsewhere as null.
    #[track_caller]
    pub fn spawn_local<T: Migratable>(&mut self, value: T) -> Ref<T> {
        self.core.locals_made += 1;
        self.put(ObjectId::local(self.core.locals_made), value)
    }

    /// Adds a component to an object, a player or [`ObjectId::SYSTEM`], or replaces the one that is
    /// there. `None` if the object is gone. Host only, unless the object is local.
    #[track_caller]
    pub fn insert<T: Migratable>(
        &mut self,
        object: impl Into<ObjectId>,
        value: T,
    ) -> Option<Ref<T>> {
        let object = object.into();
        let can_hold = object == ObjectId::SYSTEM
            || object
                .player()
                .is_some_and(|player| self.session().is_present(player))
            || self.exists(object);
        (self.may_reshape(object, "insert") && can_hold).then(|| self.put(object, value))
    }

    /// Removes one component, and says whether it was there. An object goes with its last
    /// component. Host only, unless the object is local.
    #[track_caller]
    pub fn remove<T: Migratable>(&mut self, target: Ref<T>) -> bool {
        let (ty, object) = (self.registry.index_of::<T>(), target.id());
        self.may_reshape(object, "remove") && self.remove_types(object, [ty])
    }

    /// Removes an object, and says whether it was there. A hook may despawn its own object. Host
    /// only, unless the object is local.
    pub fn despawn(&mut self, object: impl Into<ObjectId>) -> bool {
        let object = object.into();
        self.may_reshape(object, "despawn") && self.remove_object(object)
    }

    /// Whether the object has any component on this machine.
    pub fn exists(&self, object: impl Into<ObjectId>) -> bool {
        let object = object.into();
        self.registry
            .types()
            .any(|(ty, _)| self.store.get(ty, object).is_some())
    }

    /// Who owns the object. A player owns their own state.
    pub fn owner(&self, object: impl Into<ObjectId>) -> Option<PlayerId> {
        self.session().owner(object.into())
    }

    /// Whether another machine is in charge of the object: its owner, or the host if it has none.
    pub fn is_proxy(&self, object: impl Into<ObjectId>) -> bool {
        let object = object.into();
        !object.is_local()
            && self
                .owner(object)
                .map_or(!self.is_host(), |owner| owner != self.me())
    }

    /// Gives an object to a player, or to nobody, and says what becomes of it when that player
    /// leaves. If they have left already, that happens at once. Host only.
    pub fn set_owner(
        &mut self,
        object: impl Into<ObjectId>,
        owner: Option<PlayerId>,
        orphan: Orphan,
    ) {
        let object = object.into();
        let is_ownable =
            object != ObjectId::SYSTEM && object.player().is_none() && !object.is_local();
        if self.require_host("set_owner")
            && self.require(
                is_ownable,
                "set_owner",
                "only spawned and placed objects change owner",
            )
            && self.exists(object)
        {
            let ownership = owner.map(|owner| Ownership { owner, orphan });
            self.transfer(object, ownership);
            if let Some(ownership) = ownership.filter(|to| !self.session().is_present(to.owner)) {
                self.orphan(object, ownership);
            }
        }
    }

    /// Says which of this machine's handles stands for an object, so that synced fields that hold
    /// the handle reach the same object elsewhere. `on_spawn` is the place to call it. The binding
    /// goes with the object.
    pub fn bind_handle<H: Handle>(&mut self, object: impl Into<ObjectId>, handle: H) {
        self.core.handles.bind(object.into(), handle);
    }

    fn may_reshape(&mut self, object: ObjectId, call: &'static str) -> bool {
        object.is_local() || self.require_host(call)
    }

    #[track_caller]
    pub(super) fn put<T: Migratable>(&mut self, object: ObjectId, mut value: T) -> Ref<T> {
        let ty = self.claim::<T>(object);
        let is_new = self.store.get(ty, object).is_none();
        self.store
            .insert(ty, object, Some(&mut value), &mut self.core.handles);
        if is_new {
            self.announce_spawn(ty, object);
            self.run_deferred();
        }
        Ref::new(object)
    }

    /// Adds a default component that the game did not ask for by name: a system, or player state.
    pub(in crate::session) fn put_default(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.store.get(ty, object).is_none() {
            self.store.insert(ty, object, None, &mut self.core.handles);
            self.store.get_mut(ty, object);
            self.announce_spawn(ty, object);
        }
    }

    pub(in crate::session) fn remove_object(&mut self, object: ObjectId) -> bool {
        self.remove_types(object, self.registry.catalog.type_indices())
    }

    pub(in crate::session) fn remove_types(
        &mut self,
        object: ObjectId,
        types: impl IntoIterator<Item = TypeIndex>,
    ) -> bool {
        let mut removed_any = false;
        for ty in types {
            let Some(value) = self.store.remove(ty, object) else {
                continue;
            };
            removed_any = true;
            let despawn_at = self.announce_despawn(ty, object, value);
            let mut lent = self.core.lent.iter_mut();
            if let Some(lent) =
                lent.find(|it| (it.ty, it.object) == (ty, object) && !it.was_removed)
            {
                (lent.was_removed, lent.despawn_at) = (true, despawn_at);
            }
        }
        if removed_any {
            self.forget_if_gone(object);
            self.run_deferred();
        }
        removed_any
    }

    /// Drops what is recorded of an object once its last component has gone.
    pub(in crate::session) fn forget_if_gone(&mut self, object: ObjectId) {
        if self.exists(object) {
            return;
        }
        self.core.handles.unbind(object);
        if self.is_host() {
            self.session_mut().owners.remove(&object);
            if object.is_placed() {
                self.session_mut().destroyed.set(object, ());
            }
        }
    }

    /// Queues the event, hook and host tasks of a component that is new to the store.
    pub(in crate::session) fn announce_spawn(&mut self, ty: TypeIndex, object: ObjectId) {
        self.emit_spawned(ty, object);
        if self.may_have_hook(ty, HookKind::Spawn) {
            self.core.deferred.push_back(Deferred::Spawn(ty, object));
        }
        if self.is_host() {
            let starts = self.registry.code(ty).host_tasks();
            self.core.tasks.start_for_host(ty, object, starts);
        }
    }

    pub(in crate::session) fn emit_spawned(&mut self, ty: TypeIndex, object: ObjectId) {
        let component = self.registry.code(ty).name.clone();
        self.emit(Event::Spawned { object, component });
    }

    /// Queues the event and hook of a component that has left the store, unless it was a
    /// client's stand-in. Returns the hook's place in the queue.
    pub(in crate::session) fn announce_despawn(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        mut value: Box<dyn Any + Send>,
    ) -> Option<usize> {
        if self.is_host() {
            // The host's part of a despawn is done here or nowhere.
            self.announce_placeholder(ty, object);
        } else if self.core.scenery.dismiss_placeholder(ty, object) {
            self.store.give_back(ty, object, &mut *value);
            return None;
        }
        self.emit(Event::Despawned {
            object,
            component: self.registry.code(ty).name.clone(),
        });
        self.core
            .deferred
            .push_back(Deferred::Despawn(ty, object, value));
        Some(self.core.deferred.len() - 1)
    }

    pub(in crate::session) fn transfer(&mut self, object: ObjectId, to: Option<Ownership>) {
        let owner = to.map(|ownership| ownership.owner);
        if self.owner(object) != owner {
            self.emit(Event::OwnerChanged { object, owner });
        }
        self.core.node.replica_mut().set_owner(object, to);
    }

    /// Carries out the policy of an object whose owner is not in the game.
    pub(in crate::session) fn orphan(&mut self, object: ObjectId, ownership: Ownership) {
        let to = |owner| Some(Ownership { owner, ..ownership });
        match ownership.orphan {
            Orphan::Hold if self.session().keeps_state_of(ownership.owner) => {}
            Orphan::Despawn | Orphan::Hold => drop(self.remove_object(object)),
            Orphan::Unowned => self.transfer(object, None),
            Orphan::ToHost => self.transfer(object, to(self.me())),
            Orphan::ToAnotherPlayer => {
                let other = self
                    .players()
                    .map(|player| player.id())
                    .find(|&id| id != self.me());
                self.transfer(object, to(other.unwrap_or(self.me())));
            }
        }
    }
}
