//! The one way to state. Each file here is one group of its methods.

mod calls;
mod engine;
mod lending;
mod level;
mod objects;
mod players;

use std::any::type_name;

use super::{Event, core::Core, registry::Registry};
use crate::{
    engine::Store,
    ids::{Epoch, GameTime, ObjectId, PlayerId, Ref, Tick},
    protocol::Migration,
    replica::{Replica, SessionState, TypeIndex},
    schema::Migratable,
};

/// The way to the game's state, in the main loop, hooks, RPCs and tasks alike.
///
/// A method marked *host only* changes nothing on a client, and reports an
/// [`Event::CallIgnored`].
///
/// # Panics
///
/// A method that takes a type panics if the [`Game`](crate::Game) did not register it. One that
/// asks for a value panics if that value is lent out, to a hook or to [`with`](Self::with) or
/// [`each`](Self::each): `None` would read as "despawned".
pub struct Context<'a> {
    pub(super) registry: &'a Registry,
    pub(super) core: &'a mut Core,
    pub(super) store: &'a mut dyn Store,
    this: ObjectId,
    sender: PlayerId,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        core: &'a mut Core,
        store: &'a mut dyn Store,
    ) -> Self {
        Self {
            sender: core.node.me(),
            this: ObjectId::NULL,
            registry,
            core,
            store,
        }
    }

    /// A context for code that runs on `this`, at the request of `sender`.
    pub(super) fn scoped(&mut self, this: ObjectId, sender: PlayerId) -> Context<'_> {
        Context {
            registry: self.registry,
            core: self.core,
            store: self.store,
            this,
            sender,
        }
    }

    pub(super) fn replica(&self) -> &Replica {
        self.core.node.replica()
    }

    pub(super) fn session(&self) -> &SessionState {
        &self.replica().session
    }

    pub(super) fn session_mut(&mut self) -> &mut SessionState {
        &mut self.core.node.replica_mut().session
    }

    pub(super) fn emit(&mut self, event: Event) {
        // A game that loaded the earlier level now would place its objects in the later one.
        let is_level = |event: &Event| matches!(event, Event::LevelChanged { .. });
        if is_level(&event) {
            self.core.events.retain(|earlier| !is_level(earlier));
        }
        self.core.events.push(event);
    }

    /// Says whether `allowed`, and reports the call if not.
    fn require(&mut self, allowed: bool, call: &'static str, why: &'static str) -> bool {
        if !allowed {
            tracing::warn!("`Context::{call}` was ignored: {why}");
            self.emit(Event::CallIgnored { call, why });
        }
        allowed
    }

    fn require_host(&mut self, call: &'static str) -> bool {
        self.require(self.is_host(), call, "only the host may call it")
    }

    fn is_lent(&self, ty: TypeIndex, object: ObjectId) -> bool {
        let mut lent = self.core.lent.iter();
        lent.any(|lent| lent.ty == ty && lent.object == object && !lent.was_removed)
    }

    /// The type's index, once it is known that this value is not lent.
    #[track_caller]
    fn claim<T: 'static>(&self, object: ObjectId) -> TypeIndex {
        let ty = self.registry.index_of::<T>();
        assert!(
            !self.is_lent(ty, object),
            "this `{}` is lent out: use the `&mut` that its hook, RPC or closure was given",
            type_name::<T>(),
        );
        ty
    }

    /// The value, or `None` if it is not there.
    #[track_caller]
    pub fn get<T: Migratable>(&self, target: Ref<T>) -> Option<&T> {
        self.store
            .get(self.claim::<T>(target.id()), target.id())?
            .downcast_ref()
    }

    /// The value, to change. On the host, changes to synced fields go out with the next tick.
    #[track_caller]
    pub fn get_mut<T: Migratable>(&mut self, target: Ref<T>) -> Option<&mut T> {
        let ty = self.claim::<T>(target.id());
        self.note_borrow(ty, target.id());
        self.store.get_mut(ty, target.id())?.downcast_mut()
    }

    /// Every `T` but those that are lent out. The order differs between machines.
    #[track_caller]
    pub fn iter<T: Migratable>(&self) -> impl Iterator<Item = (Ref<T>, &T)> {
        let ty = self.registry.index_of::<T>();
        let present = self
            .store
            .iter(ty)
            .filter(move |&(object, _)| !self.is_lent(ty, object));
        present.filter_map(|(object, value)| Some((Ref::new(object), value.downcast_ref()?)))
    }

    /// The `T` on the object whose hook, RPC or closure is running. Null outside one.
    pub fn this<T>(&self) -> Ref<T> {
        Ref::new(self.this)
    }

    /// Who sent the RPC that is running. Outside one, this player.
    pub fn sender(&self) -> PlayerId {
        self.sender
    }

    /// This player.
    pub fn me(&self) -> PlayerId {
        self.core.node.me()
    }

    /// The host. During a migration it is the old one, until the new one's first tick.
    pub fn host(&self) -> PlayerId {
        self.core.node.host().unwrap_or_default()
    }

    /// Whether this machine is the host.
    pub fn is_host(&self) -> bool {
        self.core.node.is_host() && !self.core.scenery.is_catching_up()
    }

    /// The shared clock. It stands still within an update, never goes back, and counts through a
    /// migration.
    pub fn now(&self) -> GameTime {
        self.core.node.now()
    }

    /// The last whole tick that this machine made or applied.
    pub fn tick(&self) -> Tick {
        self.replica().tick()
    }

    /// The epoch of that tick's host.
    pub fn epoch(&self) -> Epoch {
        self.replica().version().unwrap_or_default().term.epoch
    }

    /// The last change of host. Inside `on_after_restore`, `on_became_host` and `on_host_changed`
    /// it is the one at hand, and says whether hidden state was lost.
    pub fn last_migration(&self) -> Option<&Migration> {
        self.core.node.last_migration()
    }
}

impl std::fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context")
            .field("this", &self.this)
            .finish_non_exhaustive()
    }
}
