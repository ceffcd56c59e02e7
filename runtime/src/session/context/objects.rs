//! Spawning, despawning and owning.

use super::{Caller, Context};
use crate::{
    ids::{ObjectId, PlayerId, Ref},
    replica::{Orphan, Ownership, TypeIndex},
    schema::{Handle, Migratable},
};

impl Context<'_> {
    /// Makes a new object with one component. Host only: a client gets a null reference.
    ///
    /// `on_spawn` runs at once, or as soon as nothing is lent if this is called from a hook.
    ///
    /// In an `#[input]` step its player's machine spawns it too, at once and with the same id. If it has a step or a
    /// predicted field, it is that player's.
    #[track_caller]
    pub fn spawn<T: Migratable>(&mut self, value: T) -> Ref<T> {
        if self.caller == Caller::Step {
            return self.spawn_in_step(value);
        }
        if !self.require_host("spawn") {
            return Ref::default();
        }
        let object = self.world.replica.make_id();
        self.put(object, value)
    }

    #[track_caller]
    fn spawn_in_step<T: Migratable>(&mut self, value: T) -> Ref<T> {
        let ty = self.world.types.index_of::<T>();
        let object = self.world.name_spawn(self.this, &[ty]).unwrap_or_default();
        if self.world.write_synced(ty, object, &value) {
            Ref::new(object)
        } else {
            self.put(object, value)
        }
    }

    /// Makes an object that exists on this machine only. It is never sent, a migration leaves it
    /// alone, and a reference to it arrives elsewhere as null.
    #[track_caller]
    pub fn spawn_local<T: Migratable>(&mut self, value: T) -> Ref<T> {
        let object = self.world.objects.make_local_id();
        self.put(object, value)
    }

    /// Adds a component to an object, a player or [`ObjectId::SYSTEM`], or replaces the one that is
    /// there. `None` if the object is gone. Host only, unless the object is local, or the running step moves it.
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
    /// component. Host only, unless the object is local, or the running step moves it.
    #[track_caller]
    pub fn remove<T: Migratable>(&mut self, target: Ref<T>) -> bool {
        let (ty, object) = (self.world.types.index_of::<T>(), target.id());
        if self.world.store.get(ty, object).is_some() {
            self.world.predict_reshape(ty, object);
        }
        self.may_reshape(object, "remove") && self.take_off(object, [ty])
    }

    /// Removes an object, and says whether it was there. A hook may despawn its own object. Host
    /// only, unless the object is local. In an `#[input]` step its player's machine despawns it too, at once.
    pub fn despawn(&mut self, object: impl Into<ObjectId>) -> bool {
        let object = object.into();

        let is_predicted = self.is_predicting()
            && (is_spawned_or_placed(object) && self.exists(object)
                || self.world.is_of_step(object));
        if is_predicted {
            self.world.predict_despawn(object);
        }
        (is_predicted || self.may_reshape(object, "despawn"))
            && self.take_off(object, self.world.types.indices())
    }

    /// Whether the object has any component on this machine.
    pub fn exists(&self, object: impl Into<ObjectId>) -> bool {
        self.world.exists(object.into())
    }

    /// Who owns the object. A player owns their own state.
    pub fn owner(&self, object: impl Into<ObjectId>) -> Option<PlayerId> {
        self.world.owner(object.into())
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

        if self.require_host("set_owner")
            && self.require(
                is_spawned_or_placed(object),
                "set_owner",
                "only spawned and placed objects change owner",
            )
            && self.exists(object)
        {
            let ownership = owner.map(|owner| Ownership { owner, orphan });
            self.world.set_owner(object, ownership);
            if let Some(ownership) = ownership.filter(|to| !self.session().is_present(to.owner)) {
                self.world.orphan(object, ownership);
                self.run_pending_hooks();
            }
        }
    }

    /// Says which of this machine's handles stands for an object, so that synced fields that hold
    /// the handle reach the same object elsewhere. `on_spawn` is the place to call it. The binding
    /// goes with the object.
    ///
    /// # Panics
    ///
    /// If a synced field or an RPC's argument holds an `H` where it cannot be rewritten.
    #[track_caller]
    pub fn bind_handle<H: Handle>(&mut self, object: impl Into<ObjectId>, handle: H) {
        self.world.replica.assert_rewrites::<H>(self.handles());
        self.world.objects.handles.bind(object.into(), handle);
    }

    /// This machine's handle for an object. `None` if none is [bound](Self::bind_handle), as once the
    /// object has gone.
    pub fn handle<H: Handle>(&self, object: impl Into<ObjectId>) -> Option<H> {
        self.world.objects.handles.handle(object.into())
    }

    /// The object that a handle is [bound](Self::bind_handle) to on this machine.
    pub fn object_of<H: Handle>(&self, handle: H) -> Option<ObjectId> {
        self.world.objects.handles.object(handle)
    }

    fn may_reshape(&mut self, object: ObjectId, call: &'static str) -> bool {
        let is_predicted = self.is_predicting() && self.world.is_of_step(object);
        object.is_local() || is_predicted || self.require_host(call)
    }

    #[track_caller]
    fn put<T: Migratable>(&mut self, object: ObjectId, mut value: T) -> Ref<T> {
        let ty = self.claim::<T>(object);
        self.world.insert(ty, object, &mut value);
        self.run_pending_hooks();
        Ref::new(object)
    }

    fn take_off(&mut self, object: ObjectId, types: impl IntoIterator<Item = TypeIndex>) -> bool {
        if !object.is_local() {
            self.queue_own_requests();
            self.run_pending_hooks();
        }
        let was_there = self.world.remove(object, types);
        self.run_pending_hooks();
        was_there
    }
}

fn is_spawned_or_placed(object: ObjectId) -> bool {
    object != ObjectId::SYSTEM && object.player().is_none() && !object.is_local()
}
