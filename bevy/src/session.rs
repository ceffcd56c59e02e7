use std::{
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::prelude::*;
use torchpass::{
    __private::lint::{Authority, Has},
    Context, Driver, GameTime, ObjectId, Phase, PlayerId, Ticket,
};

const DRIVER_IS_HOME: &str = "no system or observer runs while the driver is out";

/// This player's place in a game. The resource is there from the start of hosting or joining until
/// the states have seen the game end, so ask for it in systems that run in
/// [`InGame`](crate::InGame) or on leaving it.
#[derive(Resource)]
pub struct Session {
    // Tasks and transports are not `Sync`.
    driver: Mutex<Option<Box<Driver>>>,
    view: Option<View>,
}

/// What only a context can tell, as of the plugin's last step.
pub(crate) struct View {
    now: GameTime,
    host: PlayerId,
    players: Vec<PlayerId>,
}

impl View {
    pub(crate) fn of(cx: &Context<'_>) -> Self {
        Self {
            now: cx.now(),
            host: cx.host(),
            players: cx.players().map(|player| player.id()).collect(),
        }
    }
}

impl Session {
    /// This player.
    pub fn me(&self) -> PlayerId {
        self.ask(Driver::me)
    }

    /// Whether this machine is the host.
    pub fn is_host(&self) -> bool {
        self.ask(Driver::is_host)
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

    /// What another player needs to join. `None` until this player is in.
    pub fn ticket(&self) -> Option<Ticket> {
        self.ask(Driver::ticket)
    }

    /// This machine's entity for an object, or for a player's own state.
    pub fn entity(&self, object: impl Into<ObjectId>) -> Option<Entity> {
        let object = object.into();
        self.ask(|driver| driver.handles().handle(object))
    }

    /// Everything else that watches or steers a session: [`leave`](Driver::leave),
    /// [`hand_over`](Driver::hand_over), [`room`](Driver::room), [`stats`](Driver::stats) and more.
    pub fn driver(&mut self) -> &mut Driver {
        self.slot().as_mut().expect(DRIVER_IS_HOME)
    }

    pub(crate) fn new(driver: Driver) -> Self {
        Self {
            driver: Mutex::new(Some(Box::new(driver))),
            view: None,
        }
    }

    pub(crate) fn take_driver(&mut self) -> Box<Driver> {
        self.slot().take().expect(DRIVER_IS_HOME)
    }

    /// Without a view the last one stays, for the observers of the game's end.
    pub(crate) fn return_driver(&mut self, driver: Box<Driver>, view: Option<View>) {
        *self.slot() = Some(driver);
        self.view = view.or(self.view.take());
    }

    pub(crate) fn ask<R>(&self, question: impl FnOnce(&Driver) -> R) -> R {
        question(self.lock().as_ref().expect(DRIVER_IS_HOME))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Box<Driver>>> {
        self.driver.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn slot(&mut self) -> &mut Option<Box<Driver>> {
        self.driver
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

impl Has<Authority> for Session {}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&*self.lock()).finish()
    }
}

/// A run condition: this machine is the host. It follows the role from machine to machine.
pub fn is_host(session: Option<Res<Session>>) -> bool {
    session.is_some_and(|session| session.is_host())
}

/// A run condition: this machine is in a game, and is not its host.
pub fn is_client(session: Option<Res<Session>>) -> bool {
    let is_in = |session: &Res<Session>| {
        session.view.is_some() && session.ask(Driver::phase) != Phase::Ended
    };
    session
        .filter(is_in)
        .is_some_and(|session| !session.is_host())
}
