//! Adding, removing and owning components, with the events and hooks that follow.

use std::any::{Any, TypeId};

use foldhash::HashSet;

use super::{
    controls::HostControls,
    hook_queue::{HookKind, HookQueue, PendingHook},
    placed::PlacedObjects,
    predictions::Predictions,
    restore::Restorer,
    types::{TypeEntry, Types},
};
use crate::{
    ids::{ObjectId, PlayerId, Slot},
    membership::Player,
    replica::{Audience, Orphan, Ownership, Replica, TypeIndex},
    schema::Handles,
    session::{event::Event, event_queue::EventQueue},
    smoothing::History,
    store::{Rows, Store},
};

/// What a session records of its objects, beside their values.
pub(crate) struct Objects {
    pub(crate) handles: Handles,
    pub(crate) hooks: HookQueue,
    pub(crate) placed: PlacedObjects,
    pub(crate) history: History,
    pub(crate) predictions: Predictions,
    /// While it is set, all that the game borrows to write to.
    pub(crate) borrows: Option<Vec<(TypeIndex, ObjectId)>>,
    /// While it is set, the objects that have gone but keep their handles.
    pub(crate) still_bound: Option<Vec<ObjectId>>,
    /// On a client, the objects that its last tick took out of view.
    pub(crate) left_view: HashSet<ObjectId>,
    locals_made: u64,
}

impl Objects {
    pub(crate) fn new(types: &Types) -> Self {
        Self {
            handles: Handles::default(),
            hooks: HookQueue::new(types),
            placed: PlacedObjects::default(),
            history: types.new_history(),
            predictions: Predictions::default(),
            borrows: None,
            still_bound: None,
            left_view: HashSet::default(),
            locals_made: 0,
        }
    }

    pub(crate) fn make_local_id(&mut self) -> ObjectId {
        self.locals_made += 1;
        ObjectId::local(self.locals_made)
    }
}

/// The live structs, beside the replica that they stand for.
pub(crate) struct World<'a> {
    pub(crate) me: PlayerId,
    pub(crate) types: &'a Types,
    pub(crate) store: &'a mut dyn Store,
    pub(crate) replica: &'a mut Replica,
    pub(crate) objects: &'a mut Objects,
    pub(crate) events: &'a mut EventQueue,
    pub(crate) controls: Option<&'a mut HostControls>,
}

impl World<'_> {
    pub(crate) fn reborrow(&mut self) -> World<'_> {
        World {
            me: self.me,
            types: self.types,
            store: self.store,
            replica: self.replica,
            objects: self.objects,
            events: self.events,
            controls: self.controls.as_deref_mut(),
        }
    }

    /// A late spawn hook runs as a client's, even on a host.
    #[inline]
    pub(crate) fn is_host(&self) -> bool {
        self.controls.is_some() && !self.objects.placed.is_catching_up()
    }

    /// What this machine's live structs show.
    pub(crate) fn audience(&self) -> Audience {
        match self.controls {
            Some(_) => Audience::Whole,
            None => Audience::Player(self.me),
        }
    }

    pub(crate) fn restorer(&mut self) -> Restorer<'_> {
        Restorer {
            audience: self.audience(),
            types: self.types,
            replica: self.replica,
            handles: &self.objects.handles,
            store: self.store,
            hooks: &mut self.objects.hooks,
        }
    }

    pub(crate) fn exists(&self, object: ObjectId) -> bool {
        self.types
            .indices()
            .any(|ty| self.store.get(ty, object).is_some())
    }

    pub(crate) fn is_mine(&self, object: ObjectId) -> bool {
        self.replica.session.owner(object) == Some(self.me)
    }

    /// A predicted spawn is this player's if it is stepped, as it will be once the host has made it.
    pub(crate) fn owner(&self, object: ObjectId) -> Option<PlayerId> {
        let is_predicted = || {
            self.objects.predictions.spawns.contains_key(&object) && self.has_stepped_type(object)
        };
        self.replica
            .session
            .owner(object)
            .or_else(|| is_predicted().then_some(self.me))
    }

    pub(crate) fn has_stepped_type(&self, object: ObjectId) -> bool {
        self.types
            .stepped()
            .iter()
            .any(|&ty| self.store.get(ty, object).is_some())
    }

    pub(crate) fn objects_with(&self, ty: TypeIndex) -> Vec<ObjectId> {
        self.store.iter(ty).map(|(object, _)| object).collect()
    }

    /// The synced components that the game has added, removed or borrowed since the last call.
    pub(crate) fn take_touched(&mut self, ty: TypeIndex) -> Vec<ObjectId> {
        let mut touched = Vec::new();
        self.store.drain_touched(ty, &mut touched);
        touched.retain(|object| !object.is_local());
        touched
    }

    /// Has the next capture look at a component.
    pub(crate) fn touch(&mut self, ty: TypeIndex, object: ObjectId) {
        self.store.get_mut(ty, object);
    }

    pub(crate) fn mark_hook_absent(&mut self, id: TypeId, kind: HookKind) {
        if let Some(ty) = self.types.find(id) {
            self.objects.hooks.mark_absent(ty, kind);
        }
    }

    /// Adds or replaces a component with `value`, which it takes.
    pub(crate) fn insert(&mut self, ty: TypeIndex, object: ObjectId, value: &mut dyn Any) {
        let is_new = self.store.get(ty, object).is_none();
        self.store
            .insert(ty, object, Some(value), &mut self.objects.handles);
        if is_new {
            self.note_added(ty, object);
        }
    }

    /// Follows up a component that the game has put in the store.
    pub(crate) fn note_added(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.controls.is_some() && self.replica.table(ty).slot(object).is_some() {
            // It is no change to the one that was removed in this tick, so it gets a row of its own.
            self.replica.remove_row(ty, object);
        }
        if let Some(open) = &self.objects.predictions.step
            && self.controls.is_some()
            && open.born.contains(&object)
            && self.types.get(ty).is_stepped
            && self.replica.session.owner(object).is_none()
        {
            self.set_owner(
                object,
                Some(Ownership {
                    owner: open.step.player,
                    orphan: Orphan::Despawn,
                }),
            );
        }
        self.predict_reshape(ty, object);
        self.announce_spawn(ty, object);
    }

    /// Adds the components that a game does not ask for by name: systems, or a player's state.
    pub(crate) fn insert_defaults(
        &mut self,
        object: ObjectId,
        belongs: impl Fn(&TypeEntry) -> bool,
    ) {
        for (ty, _) in self.types.iter().filter(|(_, entry)| belongs(entry)) {
            if self.store.get(ty, object).is_none() {
                self.store
                    .insert(ty, object, None, &mut self.objects.handles);
                self.touch(ty, object);
                self.announce_spawn(ty, object);
            }
        }
    }

    /// Adds a component for each row that was not placed already, and returns the slots of those.
    pub(crate) fn insert_missing(&mut self, ty: TypeIndex, slots: &[Slot]) -> Vec<Slot> {
        let Objects {
            handles, placed, ..
        } = &mut *self.objects;
        let table = self.replica.table(ty);
        let made = self
            .store
            .insert_missing(ty, Rows { table, slots }, handles);
        let may_have_spares = placed.has_any();
        for &slot in made.iter().take_while(|_| may_have_spares) {
            let object = table.object(slot);
            if let Some(mut spare) = placed.take_spare(ty, object) {
                self.store.insert(ty, object, Some(&mut *spare), handles);
            }
        }
        made
    }

    /// Gives the replica's values back to each system whose synced fields are all at their defaults.
    pub(crate) fn restore_blank_systems(&mut self) {
        for ty in self.types.indices() {
            let info = self.types.catalog().type_info(ty);
            let pack = |value| info.pack(value, |_| true, &self.objects.handles).ok();
            if let Some(slot) = self.replica.table(ty).slot(ObjectId::SYSTEM)
                && let Some(live) = self.store.get(ty, ObjectId::SYSTEM)
                && let blank = (self.types.get(ty).new_default)()
                && pack(live) == pack(&*blank)
            {
                self.restorer().restore_fields(ty, slot, |_| true);
            }
        }
    }

    /// Copies a component's synced fields from one object to another, if both have it.
    pub(crate) fn copy_synced(&mut self, ty: TypeIndex, from: ObjectId, to: ObjectId) {
        let (info, handles) = (self.types.catalog().type_info(ty), &self.objects.handles);
        let mut between = (self.types.get(ty).new_default)();
        let Some(source) = self.store.get(ty, from) else {
            return;
        };
        info.copy_synced(source, &mut *between, handles);
        self.write_synced(ty, to, &*between);
    }

    /// Gives a live component the synced fields of `value`. Says whether it was there.
    pub(crate) fn write_synced(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        value: &dyn Any,
    ) -> bool {
        let (info, handles) = (self.types.catalog().type_info(ty), &self.objects.handles);
        self.store
            .get_mut(ty, object)
            .map(|live| info.copy_synced(value, live, handles))
            .is_some()
    }

    pub(crate) fn remove_object(&mut self, object: ObjectId) -> bool {
        self.remove(object, self.types.indices())
    }

    /// Says whether any of those components was there.
    pub(crate) fn remove(
        &mut self,
        object: ObjectId,
        types: impl IntoIterator<Item = TypeIndex>,
    ) -> bool {
        let mut removed_any = false;
        for ty in types {
            if let Some(value) = self.store.remove(ty, object) {
                removed_any = true;
                let despawn = self.announce_despawn(ty, object, value);
                self.objects.hooks.mark_removed(ty, object, despawn);
            }
        }
        if removed_any {
            self.forget_if_gone(object);
        }
        removed_any
    }

    /// Makes every row of the replica live in a store that is new, and runs no hook.
    pub(crate) fn restore_all(&mut self) {
        for ty in self.types.indices() {
            let slots = Vec::from_iter(self.replica.table(ty).rows().map(|(slot, _)| slot));
            for slot in self.insert_missing(ty, &slots) {
                self.restorer().restore_fields(ty, slot, |_| true);
            }
        }
    }

    /// Drops what is recorded of an object once its last component has gone.
    pub(crate) fn forget_if_gone(&mut self, object: ObjectId) {
        if self.exists(object) {
            return;
        }
        match &mut self.objects.still_bound {
            Some(later) => later.push(object),
            None => self.objects.handles.unbind(object),
        }
        self.wake_timers(object);
        if self.is_host() {
            self.replica.session.owners.remove(&object);
            self.replica.session.teleports.remove(&object);
            if object.is_placed() {
                self.replica.session.destroyed.set(object, ());
            }
        }
    }

    /// Queues the event, hook and host tasks of a component that is new to the store.
    pub(super) fn announce_spawn(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.emit_spawned(ty, object) {
            self.objects.hooks.push(PendingHook::Spawn(ty, object));
        }
        self.start_tasks(ty, object);
    }

    pub(crate) fn start_tasks(&mut self, ty: TypeIndex, object: ObjectId) {
        let starts_tasks = self.types.get(ty).has_host_tasks && self.is_host();
        if let Some(controls) = self.controls.as_mut().filter(|_| starts_tasks) {
            controls.new_tasks.push((ty, object));
        }
    }

    /// Queues the event and the hook that a placeholder was spared, if this is one.
    pub(super) fn announce_placeholder(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.objects.placed.dismiss_placeholder(ty, object) && self.emit_spawned(ty, object) {
            self.objects.hooks.push(PendingHook::LateSpawn(ty, object));
        }
    }

    /// Says whether a spawn hook should follow.
    #[inline]
    pub(crate) fn emit_spawned(&mut self, ty: TypeIndex, object: ObjectId) -> bool {
        if self.store.wants_spawn_events() {
            let component = self.types.get(ty).name.clone();
            self.events.push(Event::Spawned { object, component });
        }
        self.objects.hooks.may_have(ty, HookKind::Spawn)
    }

    pub(crate) fn emit_despawned(&mut self, ty: TypeIndex, object: ObjectId) {
        if self.store.wants_spawn_events() {
            let component = self.types.get(ty).name.clone();
            let has_left_view = self.objects.left_view.contains(&object);
            self.events.push(Event::Despawned {
                object,
                component,
                has_left_view,
            });
        }
    }

    /// Queues the event and hook of a component that has left the store, unless a
    /// client's game never heard of it. Returns the hook's place in the queue.
    pub(crate) fn announce_despawn(
        &mut self,
        ty: TypeIndex,
        object: ObjectId,
        mut value: Box<dyn Any + Send>,
    ) -> Option<usize> {
        if self.is_host() {
            // The host's part of a despawn is done here or nowhere.
            self.announce_placeholder(ty, object);
        } else if self.objects.placed.dismiss_unannounced(ty, object) {
            self.store.give_back(ty, object, &mut *value);
            self.objects.placed.keep_spare(ty, object, value);
            return None;
        }
        self.emit_despawned(ty, object);
        Some(
            self.objects
                .hooks
                .push(PendingHook::Despawn(ty, object, value)),
        )
    }

    pub(crate) fn set_owner(&mut self, object: ObjectId, to: Option<Ownership>) {
        let old = self.replica.session.owner(object);
        self.replica.set_owner(object, to);
        // Its new owner is sent its predicted fields exactly.
        for ty in self
            .types
            .indices()
            .filter(|&ty| !self.types.predicted_fields(ty).is_empty())
        {
            self.touch(ty, object);
        }
        self.wake_timers(object);
        self.events
            .owner_changed(object, old, &self.replica.session);
    }

    /// Has the timers that waited for an object's owner tried again.
    fn wake_timers(&mut self, object: ObjectId) {
        if let Some(controls) = &mut self.controls {
            controls.timers.wake(object);
        }
    }

    /// Carries out the policy of an object whose owner is not in the game.
    pub(crate) fn orphan(&mut self, object: ObjectId, ownership: Ownership) {
        let to = |owner| Some(Ownership { owner, ..ownership });
        let session = &self.replica.session;
        match ownership.orphan {
            Orphan::Hold if session.keeps_state_of(ownership.owner) => {}
            Orphan::Despawn | Orphan::Hold => drop(self.remove_object(object)),
            Orphan::Unowned => self.set_owner(object, None),
            Orphan::ToHost => self.set_owner(object, to(self.me)),
            Orphan::ToAnotherPlayer => {
                let other = Player::all(session)
                    .iter()
                    .map(Player::id)
                    .find(|&id| id != self.me);
                self.set_owner(object, to(other.unwrap_or(self.me)));
            }
        }
    }
}
