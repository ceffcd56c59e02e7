//! The one way to state. Each file here is one group of its methods.

mod calls;
mod clock;
mod edits;
mod lending;
mod level;
mod motion;
mod objects;
mod players;
mod views;

use std::any::{Any, type_name};

use super::{
    event::Event,
    objects::{HostControls, RunningTask, World},
};
use crate::{
    codec::Limits,
    ids::{Epoch, GameTime, ObjectId, PlayerId, Ref, Tick},
    input::InputSampler,
    membership::{Migration, Node},
    replica::{Replica, SessionState, TypeIndex},
    rpc::{Deliveries, RequestQueue},
    schema::{Handles, Migratable},
};

/// The way to the game's state, in the main loop, hooks, RPCs and tasks alike.
///
/// A method marked *host only* changes nothing on a client, and reports an
/// [`Event::CallIgnored`]. In an `#[input]` step it reports nothing, since the host will run that too.
///
/// # Panics
///
/// A method that takes a type panics if the [`Game`](crate::Game) did not register it. One that
/// asks for a value panics if that value is lent out, to a hook or to [`with`](Self::with) or
/// [`each`](Self::each): `None` would read as "despawned".
pub struct Context<'a> {
    pub(super) world: World<'a>,
    pub(super) node: &'a Node,
    pub(super) requests: &'a mut RequestQueue,
    pub(super) deliveries: &'a mut Deliveries,
    pub(super) sampler: &'a mut InputSampler,
    pub(super) local_tasks: &'a mut Vec<RunningTask<Job>>,
    pub(super) runner: &'a dyn HookRunner,
    pub(super) caller: Caller,
    pub(super) now: GameTime,
    pub(super) this: ObjectId,
    pub(super) sender: PlayerId,
}

/// Whose code holds a context, which on the host decides what its calls are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caller {
    /// The main loop, or a local task. Its calls are requests, which outlast any host.
    Player,
    /// A hook, an RPC or a host task. Its calls are part of the tick.
    Logic,
    /// An input's step. A client's only predicts: the host runs it too, and what it sends there is part of the tick.
    Step,
}

/// What a task leaves to be done between two polls. It says whether it has finished.
pub(super) type Job = Box<dyn FnMut(&mut Context<'_>) -> bool + Send>;

/// How a context has the hooks run that a call on it has set off.
pub(super) trait HookRunner {
    fn run_pending(&self, cx: &mut Context<'_>);
}

impl Context<'_> {
    /// A context for code that runs on `this`, at the request of `sender`.
    pub(super) fn scoped(&mut self, this: ObjectId, sender: PlayerId) -> Context<'_> {
        Context {
            world: self.world.reborrow(),
            node: self.node,
            requests: self.requests,
            deliveries: self.deliveries,
            sampler: self.sampler,
            local_tasks: self.local_tasks,
            runner: self.runner,
            caller: self.caller,
            now: self.now,
            this,
            sender,
        }
    }

    /// Runs the queued hooks, unless they must wait for a loan or for the rest of a tick.
    #[inline]
    pub(super) fn run_pending_hooks(&mut self) {
        if self.world.objects.hooks.is_ready() {
            self.runner.run_pending(self);
        }
    }

    /// Makes a change on the host, and runs its hooks as a client would. No hook may be waiting.
    pub(super) fn as_client(&mut self, change: impl FnOnce(&mut Self)) {
        self.world.objects.placed.begin_catch_up();
        change(self);
        self.run_pending_hooks();
        self.world.end_catch_up();
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.node.settings().limits
    }

    pub(super) fn session(&self) -> &SessionState {
        &self.world.replica.session
    }

    /// Says whether `allowed`, and reports the call if not.
    fn require(&mut self, allowed: bool, call: &'static str, why: &'static str) -> bool {
        if !allowed {
            self.ignore(call, why);
        }
        allowed
    }

    pub(super) fn ignore(&mut self, call: &'static str, why: &'static str) {
        tracing::warn!("`Context::{call}` was ignored: {why}");
        self.world.events.push(Event::CallIgnored { call, why });
    }

    fn is_predicting(&self) -> bool {
        self.caller == Caller::Step && !self.is_host()
    }

    fn require_host(&mut self, call: &'static str) -> bool {
        !self.is_predicting() && self.require(self.is_host(), call, "only the host may call it")
    }

    /// The host's controls, and the records that they keep. A client's call is reported.
    fn controls(&mut self, call: &'static str) -> Option<(&mut HostControls, &mut Replica)> {
        self.require_host(call).then_some(())?;
        Some((self.world.controls.as_deref_mut()?, self.world.replica))
    }

    /// The type's index, once it is known that this value is not lent.
    #[track_caller]
    fn claim<T: 'static>(&self, object: ObjectId) -> TypeIndex {
        let ty = self.world.types.index_of::<T>();
        assert!(
            !self.world.objects.hooks.is_lent(ty, object),
            "this `{}` is lent out: use the `&mut` that its hook, RPC or closure was given",
            type_name::<T>(),
        );
        ty
    }

    /// The value, or `None` if it is not there.
    #[track_caller]
    pub fn get<T: Migratable>(&self, target: Ref<T>) -> Option<&T> {
        self.world
            .store
            .get(self.claim::<T>(target.id()), target.id())?
            .downcast_ref()
    }

    /// The value, to change. On the host, changes to synced fields go out with the next tick.
    #[track_caller]
    pub fn get_mut<T: Migratable>(&mut self, target: Ref<T>) -> Option<&mut T> {
        let ty = self.claim::<T>(target.id());
        self.world.note_borrow(ty, target.id());
        self.world.store.get_mut(ty, target.id())?.downcast_mut()
    }

    /// Every `T` but those that are lent out. The order differs between machines.
    #[track_caller]
    pub fn iter<T: Migratable>(&self) -> impl Iterator<Item = (Ref<T>, &T)> {
        let ty = self.world.types.index_of::<T>();
        let present = self
            .world
            .store
            .iter(ty)
            .filter(move |&(object, _)| !self.world.objects.hooks.is_lent(ty, object));
        present.filter_map(|(object, value)| Some((Ref::new(object), value.downcast_ref()?)))
    }

    /// The `T` on the object whose hook, RPC or closure is running. Null outside one.
    pub fn this<T>(&self) -> Ref<T> {
        Ref::new(self.this)
    }

    /// Who sent the RPC or the input that is running. Outside one, this player.
    pub fn sender(&self) -> PlayerId {
        self.sender
    }

    /// This player.
    pub fn me(&self) -> PlayerId {
        self.world.me
    }

    /// The host. During a migration it is the old one, until the new one's first tick.
    pub fn host(&self) -> PlayerId {
        self.world.replica.host().unwrap_or_default()
    }

    /// Whether this machine is the host.
    pub fn is_host(&self) -> bool {
        self.world.is_host()
    }

    /// The last whole tick that this machine made or applied.
    pub fn tick(&self) -> Tick {
        self.world.replica.tick()
    }

    /// The epoch of that tick's host.
    pub fn epoch(&self) -> Epoch {
        self.world.replica.version().unwrap_or_default().term.epoch
    }

    /// The last change of host. Inside `on_after_restore`, `on_became_host` and `on_host_changed`
    /// it is the one at hand, and says whether hidden state was lost.
    pub fn last_migration(&self) -> Option<&Migration> {
        self.node.migration().last()
    }

    pub(super) fn handles(&self) -> &Handles {
        &self.world.objects.handles
    }

    /// What the [engine's store](crate::engine::Store::engine) offers to hooks and RPCs, if that is
    /// an `E`.
    pub fn engine<E: Any>(&mut self) -> Option<&mut E> {
        self.world.store.engine()?.downcast_mut()
    }
}

impl std::fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context")
            .field("this", &self.this)
            .finish_non_exhaustive()
    }
}
