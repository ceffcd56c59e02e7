use std::{
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use torchpass::{
    Context, Driver, GameTime, ObjectId, Phase, PlayerId, Ticket,
    engine::{KnowsHost, Runner, Store},
};

const DRIVER_IS_HOME: &str = "no system or observer runs while the driver is out";

/// This player's place in a game. The resource is there from the start of hosting or joining until
/// the states have seen the game end, so ask for it in systems that run in
/// [`InGame`](crate::InGame) or on leaving it.
#[derive(Resource)]
pub struct Session {
    // Tasks and transports are not `Sync`.
    running: Mutex<Option<Box<Running>>>,
    view: Option<View>,
    is_host: bool,
    is_replay: bool,
}

pub(crate) struct Running {
    pub(crate) runner: Runner,
    /// Takes the world's place once this player is leaving.
    pub(crate) copy: Option<Box<dyn Store + Send + Sync>>,
}

/// What only a context can tell, as of the plugin's last step.
pub(crate) struct View {
    now: GameTime,
    is_paused: bool,
    host: PlayerId,
    players: Vec<PlayerId>,
}

impl View {
    pub(crate) fn of(cx: &Context<'_>) -> Self {
        Self {
            now: cx.now(),
            is_paused: cx.is_paused(),
            host: cx.host(),
            players: cx.players().map(|player| player.id()).collect(),
        }
    }
}

impl Session {
    /// This player.
    pub fn me(&self) -> PlayerId {
        self.ask(|it| it.me())
    }

    /// Whether this machine is the host. It is not while the last host's entities arrive, nor once it is
    /// leaving.
    pub fn is_host(&self) -> bool {
        self.is_host
    }

    /// Whether a [replay](crate::Step::is_replay) is under way, or the rollback before it. An observer of what steps
    /// spawn and despawn should play sounds and effects only if not.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// The host, once this player is in. During a migration it is still the old one.
    pub fn host(&self) -> Option<PlayerId> {
        self.view.as_ref().map(|view| view.host)
    }

    /// Everyone in the game, longest connected first.
    pub fn players(&self) -> &[PlayerId] {
        self.view.as_ref().map_or(&[], |view| &view.players)
    }

    /// The shared clock, which counts through a migration. It is zero until this player is in.
    pub fn now(&self) -> GameTime {
        self.view.as_ref().map(|view| view.now).unwrap_or_default()
    }

    /// Whether the host has [paused](Context::set_paused) the shared clock.
    pub fn is_paused(&self) -> bool {
        self.view.as_ref().is_some_and(|view| view.is_paused)
    }

    /// What another player needs to join. `None` until this player is in.
    pub fn ticket(&self) -> Option<Ticket> {
        self.ask(|it| it.ticket())
    }

    /// This machine's entity for an object, or for a player's own state.
    pub fn entity(&self, object: impl Into<ObjectId>) -> Option<Entity> {
        let object = object.into();
        self.ask(|it| it.handle(object))
    }

    /// Starts to leave the game. A host hands it over first.
    ///
    /// The game may be torn down in the same `Update`, or in the same state transition: no despawn reaches
    /// the others, nor a resource's return to its default. The world stands still until the game has ended.
    pub fn leave(&mut self) {
        self.driver().leave();
    }

    /// Everything else that watches or steers a session:
    /// [`hand_over`](Driver::hand_over), [`room`](Driver::room), [`stats`](Driver::stats) and more.
    pub fn driver(&mut self) -> &mut Driver {
        &mut self.slot().as_mut().expect(DRIVER_IS_HOME).runner
    }

    pub(crate) fn new(runner: Runner) -> Self {
        Self {
            running: Mutex::new(Some(Box::new(Running { runner, copy: None }))),
            view: None,
            is_host: false,
            is_replay: false,
        }
    }

    pub(crate) fn set_host(&mut self, is_host: bool) {
        self.is_host = is_host;
    }

    pub(crate) fn set_replay(&mut self, is_replay: bool) {
        self.is_replay = is_replay;
    }

    pub(crate) fn is_in_game(&self) -> bool {
        self.view.is_some() && self.ask(|it| it.phase() != Phase::Ended)
    }

    pub(crate) fn has_withdrawn(&self) -> bool {
        self.lock().as_ref().expect(DRIVER_IS_HOME).copy.is_some()
    }

    pub(crate) fn lend(&mut self) -> Box<Running> {
        self.slot().take().expect(DRIVER_IS_HOME)
    }

    /// Without a view the last one stays, for the observers of the game's end.
    pub(crate) fn take_back(&mut self, running: Box<Running>, view: Option<View>) {
        // The world has yet to settle what the last step did, and the rollback before the next.
        self.is_replay |= running.runner.step().is_some_and(|step| step.is_replay);
        *self.slot() = Some(running);
        self.view = view.or(self.view.take());
    }

    pub(crate) fn ask<R>(&self, question: impl FnOnce(&Runner) -> R) -> R {
        question(&self.lock().as_ref().expect(DRIVER_IS_HOME).runner)
    }

    fn lock(&self) -> MutexGuard<'_, Option<Box<Running>>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn slot(&mut self) -> &mut Option<Box<Running>> {
        self.running
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl KnowsHost for Session {}

// On macOS, quitting from the menu drops the world without an `AppExit`.
impl Drop for Session {
    fn drop(&mut self) {
        if let Some(Running { runner, copy }) = self.slot().as_deref_mut()
            && runner.phase() != Phase::Ended
            && !std::thread::panicking()
        {
            let copy = copy.get_or_insert_with(|| runner.withdraw(None));
            runner.finish(&mut **copy);
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ask(|runner| f.debug_tuple("Session").field(runner).finish())
    }
}

/// A run condition: this machine is in a game, and is not its host.
pub fn is_client(session: Option<Res<Session>>) -> bool {
    let is_client = |runner: &Runner| runner.phase() != Phase::Ended && !runner.is_host();
    session.is_some_and(|session| session.view.is_some() && session.ask(is_client))
}
