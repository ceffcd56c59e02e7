//! The calls through which a store is driven: our own world, or an engine's.

use std::{
    any::{Any, TypeId},
    fmt,
    ops::{Deref, DerefMut},
    thread,
    time::Duration,
};

use super::{Driver, side::Side};
use crate::{
    ids::ObjectId,
    input::Input,
    lobby::RoomCode,
    membership::{ANSWER_POLL, Ticket},
    platform::pause,
    replica::{Snapshot, SnapshotError, TypeIndex},
    schema::Handle,
    session::{
        config::Config,
        context::{Caller, Context},
        event::Event,
        game::Game,
        objects::Step,
        start_error::StartError,
    },
    smoothing::Smooth,
    store::{Edit, Store},
};

/// How long a program that is exiting waits to be let go.
pub(crate) const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// How a game begins for this player.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start {
    /// See [`Session::host`](crate::Session::host).
    Host,
    /// See [`Session::host_saved`](crate::Session::host_saved).
    HostSaved(Snapshot),
    /// See [`Session::join`](crate::Session::join).
    Join(Ticket),
    /// See [`Session::join_room`](crate::Session::join_room).
    JoinRoom(RoomCode),
}

/// A session whose live structs an engine keeps. Give every method the same [`Store`].
///
/// Each frame, either [`update`](Self::update) it, or take its three steps apart:
/// [`receive`](Self::receive), [`simulate`](Self::simulate), the game's own systems, and
/// [`send`](Self::send). Dropping it without [`finish`](Self::finish) is a crash.
pub struct Runner {
    driver: Driver,
    start: Option<Start>,
}

impl Runner {
    /// Opens the network. Make a store with [`type_index`](Self::type_index), then [`start`](Self::start).
    ///
    /// # Errors
    ///
    /// As for [`Session::host`](crate::Session::host).
    pub fn new(game: &Game, config: Config, start: Start) -> Result<Self, StartError> {
        let saved = match &start {
            Start::HostSaved(snapshot) => Some(snapshot),
            _ => None,
        };
        Ok(Self {
            driver: Driver::new(game, config, saved)?,
            start: Some(start),
        })
    }

    /// Where a registered type stands in the store.
    pub fn type_index(&self, id: TypeId) -> Option<TypeIndex> {
        self.driver.types.find(id)
    }

    /// Hosts, or starts to join. A second call does nothing.
    ///
    /// # Errors
    ///
    /// If the saved game does not load, or the `Config` is offline or has no lobby to join by.
    pub fn start(&mut self, store: &mut dyn Store) -> Result<(), StartError> {
        let driver = &mut self.driver;
        match self.start.take() {
            Some(Start::Host) => {
                let (host, _, mut shared) = driver.found(store);
                host.start_new_game(&mut shared);
            }
            Some(Start::HostSaved(snapshot)) => driver.host_saved(&snapshot, store)?,
            Some(Start::Join(_) | Start::JoinRoom(_)) if driver.node.settings().offline => {
                return Err(StartError::Offline);
            }
            Some(Start::Join(ticket)) => driver.node.set_ticket(&ticket),
            Some(Start::JoinRoom(code)) => driver.join_room(&code)?,
            None => {}
        }
        Ok(())
    }

    /// See [`Session::cx`](crate::Session::cx).
    pub fn context<'a>(&'a mut self, store: &'a mut dyn Store) -> Option<Context<'a>> {
        self.driver.has_state().then(|| self.driver.enter(store))
    }

    /// On the host, runs `logic` as a hook would run: its calls are part of the tick, and are kept or
    /// lost with that. Anywhere else it does nothing.
    pub fn as_logic<R>(
        &mut self,
        store: &mut dyn Store,
        logic: impl FnOnce(&mut Context<'_>) -> R,
    ) -> Option<R> {
        let mut cx = self.context(store).filter(Context::is_host)?;
        if cx.caller == Caller::Player {
            cx.caller = Caller::Logic;
        }
        let result = logic(&mut cx);
        cx.run_pending_hooks();
        Some(result)
    }

    /// See [`Context::handle`], which needs the store.
    pub fn handle<H: Handle>(&self, object: ObjectId) -> Option<H> {
        self.driver.state.objects.handles.handle(object)
    }

    /// On the host, names an object that the game has made in the engine.
    pub fn adopt<H: Handle>(&mut self, handle: H) -> Option<ObjectId> {
        let state = &mut self.driver.state;
        let object = self
            .driver
            .node
            .is_host()
            .then(|| state.replica.make_id())?;
        state.objects.handles.bind(object, handle);
        Some(object)
    }

    /// Runs the hooks of components that the game has added or removed behind the session's back.
    /// On a client, it then puts back the host's components among those removed.
    pub fn apply(&mut self, store: &mut dyn Store, edits: Vec<Edit>) {
        if let Some(mut cx) = self.context(store).filter(|_| !edits.is_empty()) {
            cx.apply_edits(edits);
        }
    }

    /// The synced fields of a component that the engine is about to drop, for [`Edit::Removed`].
    /// `None` if no hook or call could look at them.
    pub fn last_value(&self, ty: TypeIndex, live: &dyn Any) -> Option<Box<dyn Any + Send + Sync>> {
        let Driver { types, state, .. } = &self.driver;
        let is_seen = types.get(ty).has_hooks || !types.catalog().rpcs(ty).is_empty();
        is_seen.then(|| {
            let mut value = (types.get(ty).new_default)();
            let info = types.catalog().type_info(ty);
            info.copy_synced(live, &mut *value, &state.objects.handles);
            value
        })
    }

    /// One whole update. See [`Session::update`](crate::Session::update).
    pub fn update(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.driver.guarded(|driver| {
            if driver.take_in(store) {
                driver.send_out(store, |driver, store| {
                    driver.simulate_if_due(store);
                    driver.seal_tick(store);
                });
            }
        })
    }

    /// Takes in what has arrived, and follows a change of host.
    pub fn receive(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.driver.guarded(|driver| {
            // Once the game has ended there will be no other step.
            if driver.take_in(store) && driver.node.has_ended() {
                driver.send_out(store, |_, _| ());
            }
        })
    }

    /// Ends the step that is open, and opens the next that has something to move. Its `#[input]` methods have
    /// run by then, and what the game does until the next call is part of it too.
    ///
    /// An engine whose own systems take steps calls this after [`receive`](Self::receive), until it gives
    /// `None`. Any other need not.
    pub fn begin_step(&mut self, store: &mut dyn Store) -> Option<&Step> {
        self.driver.guard(|driver| {
            let is_idle = |driver: &Driver| {
                driver
                    .state
                    .objects
                    .predictions
                    .step
                    .as_ref()
                    .is_some_and(|it| it.step.objects.is_empty())
            };
            while driver.next_step(store) && is_idle(driver) {}
        });
        self.step()
    }

    /// Whether [`begin_step`](Self::begin_step) is worth calling. It never is in a game with no input.
    pub fn may_step(&self) -> bool {
        self.driver.may_step
    }

    /// The step that is open.
    pub fn step(&self) -> Option<&Step> {
        Some(&self.driver.state.objects.predictions.step.as_ref()?.step)
    }

    /// Its input of one kind. `None` if the game has not registered that.
    pub fn step_input<I: Input>(&self) -> Option<&I> {
        let open = self.driver.state.objects.predictions.step.as_ref()?;
        (&*open.values[self.driver.types.find_input(TypeId::of::<I>())?] as &dyn Any).downcast_ref()
    }

    /// In a step, on a client too, names an object of these components that the game has made in the engine.
    ///
    /// In a replay the object may have a [`handle`](Self::handle) already, which it keeps. [`respawn`](Self::respawn)
    /// it, and drop the new one.
    pub fn adopt_in_step<H: Handle>(
        &mut self,
        store: &mut dyn Store,
        handle: H,
        types: &[TypeIndex],
    ) -> Option<ObjectId> {
        let mut cx = self.context(store)?;
        let object = cx.world.name_spawn(ObjectId::NULL, types)?;
        if cx.exists(object) {
            cx.world.objects.handles.bind_double(object, handle);
        } else {
            cx.bind_handle(object, handle);
        }
        Some(object)
    }

    /// Gives a component of a predicted object the synced fields of `value`, with which a replay has made it again.
    pub fn respawn(
        &mut self,
        store: &mut dyn Store,
        (ty, object): (TypeIndex, ObjectId),
        value: &dyn Any,
    ) {
        if let Some(mut cx) = self.context(store) {
            cx.world.write_synced(ty, object, value);
        }
    }

    /// See [`Context::seen`], which needs the store. Without the `live` value, a local object is not seen, and in a
    /// step its player's own are seen as the host last had them.
    ///
    /// # Panics
    ///
    /// If `T` is not registered.
    #[track_caller]
    pub fn seen<T: Smooth>(&self, object: ObjectId, live: Option<&T>) -> Option<T::Seen> {
        self.driver.sight().seen(object, live)
    }

    /// See [`Context::is_in_view`], which needs the store. This takes it that the object exists.
    pub fn is_in_view(&self, object: ObjectId) -> bool {
        self.driver.sight().is_in_view(self.driver.me(), object)
    }

    /// Whether this machine holds only a view, which lacks an object that it has not seen die. A placed one may yet come.
    pub fn is_beyond_view(&self, object: ObjectId) -> bool {
        self.driver.state.replica.has_left_view(object)
    }

    /// Whether the game has had a view, a group or a veto, so that each player is sent their own part of it.
    pub fn has_views(&self) -> bool {
        self.driver.state.replica.session.filter().is_some()
    }

    /// Whether the next tick will run another player's call. An engine that could not act on it in this
    /// frame can put off [`simulate`](Self::simulate): a call that has not run goes to the next host.
    pub fn has_calls_waiting(&self) -> bool {
        matches!(&self.driver.side, Side::Host(host) if host.has_calls_waiting())
    }

    /// On a host whose tick is due, begins it: runs the players' calls, the timers and the host's
    /// hooks and tasks. What the game does from here to [`send`](Self::send) is part of that tick.
    pub fn simulate(&mut self, store: &mut dyn Store) -> Vec<Event> {
        self.driver.guarded(|driver| driver.simulate_if_due(store))
    }

    /// Sends a client's writes and calls, or the tick that the host has begun. A game that has yet to
    /// act on that tick's calls can keep it open until a later frame.
    pub fn send(&mut self, store: &mut dyn Store, keeps_tick_open: bool) -> Vec<Event> {
        self.driver.guarded(|driver| {
            if !driver.node.has_ended() {
                driver.send_out(store, |driver, store| {
                    if !keeps_tick_open {
                        driver.seal_tick(store);
                    }
                });
            }
        })
    }

    /// Reads what the store has touched now rather than at the next tick, and rewrites the fields whose
    /// handles have been bound anew.
    pub fn flush(&mut self, store: &mut dyn Store) {
        if !self.driver.is_in_game() {
            return;
        }
        match self.driver.lend(store) {
            (Side::Host(host), mut shared) => host.capture(&mut shared),
            (Side::Client(client), mut shared) => client.collect_writes(&mut shared.context(None)),
        }
    }

    /// Starts to leave, and lets go of the engine's world, which the game may then tear down. Returns
    /// a copy of it: the store to use from now on. Give the old one if it is still `intact`. If not, the
    /// copy is as of the last [`flush`](Self::flush). So is a system that has gone back to its default
    /// since then, which is taken for a part of the teardown.
    ///
    /// The copy has no plain fields. So a host stops its logic, and leaves the other players' calls to
    /// its successor.
    pub fn withdraw(&mut self, intact: Option<&mut dyn Store>) -> Box<dyn Store + Send + Sync> {
        if let Some(store) = intact {
            self.driver.close_step(store);
            if let (Side::Host(host), mut shared) = self.driver.lend(store) {
                host.before_capture(&mut shared);
                shared.context(None).world.restore_blank_systems();
            }
            self.flush(store);
        }
        let mut store = self.driver.types.new_store();
        self.driver.leave();
        self.driver.state.is_withdrawn = true;
        let (side, mut shared) = self.driver.lend(&mut store);
        shared.context(side.controls()).world.restore_all();
        match side {
            Side::Host(host) => host.discard_requests(shared.node.me(), shared.state),
            Side::Client(client) => client.restore_own_writes(&mut shared.context(None).world),
        }
        Box::new(store)
    }

    /// See [`Session::capture`](crate::Session::capture).
    ///
    /// # Errors
    ///
    /// As there.
    pub fn capture(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        self.driver.save_whole(store)
    }

    /// See [`Session::capture_partial`](crate::Session::capture_partial).
    ///
    /// # Errors
    ///
    /// As there.
    pub fn capture_partial(&mut self, store: &mut dyn Store) -> Result<Snapshot, SnapshotError> {
        self.driver.save(store)
    }

    /// Leaves, and blocks until the others have what they need, usually for a round trip. While the
    /// thread is panicking it is a crash instead, since the state may be half written. A browser cannot block, so there
    /// the last messages are sent, and no answer is awaited.
    pub fn finish(&mut self, store: &mut dyn Store) -> Vec<Event> {
        if thread::panicking() {
            self.driver.crash();
            return Vec::new();
        }
        self.driver.begin_exit();
        let deadline = self.driver.lanes.now() + EXIT_PATIENCE;
        let mut events = self.update(store);
        while !self.driver.node.has_ended() {
            let before = self.driver.lanes.now();
            // A simulated clock does not move for a sleep.
            if !pause(ANSWER_POLL) || self.driver.lanes.now() == before || before >= deadline {
                self.driver.end_exit();
            }
            events.extend(self.update(store));
        }
        events
    }
}

impl Deref for Runner {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        &self.driver
    }
}

impl DerefMut for Runner {
    fn deref_mut(&mut self) -> &mut Driver {
        &mut self.driver
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.driver.fmt(f)
    }
}
