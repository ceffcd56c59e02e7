//! The apps of one test, and the types that most tests sync.

use std::{
    io,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex},
};

use bevy_torchpass::sim::Conditions;

use crate::prelude::*;

#[derive(Component, Migratable, Default, Clone, Debug, PartialEq)]
pub struct Unit {
    #[sync]
    pub health: u32,
    #[sync]
    pub target: Option<Entity>,
    #[sync(hidden)]
    pub loot: u32,
    #[local]
    pub frame: u32,
}

pub fn unit(health: u32) -> Unit {
    Unit {
        health,
        ..Unit::default()
    }
}

#[derive(Resource, Migratable, Default)]
pub struct Round {
    #[sync]
    pub number: u32,
}

/// Not registered.
#[derive(Component, Debug, PartialEq)]
pub struct Glow(pub u32);

#[derive(Resource, Default)]
pub struct Events(pub Vec<SessionEvent>);

/// What a test's own systems and observers saw.
#[derive(Resource, Default)]
pub struct Log(pub Vec<String>);

pub fn plugin() -> TorchpassPlugin {
    TorchpassPlugin::new("party", "1")
}

pub fn new_app(plugin: TorchpassPlugin) -> App {
    let mut app = App::new();
    app.sync_component::<Unit>()
        .add_plugins(plugin)
        .sync_resource::<Round>();
    app.init_resource::<Log>().init_resource::<Events>();
    app.add_observer(|event: On<SessionEvent>, mut events: ResMut<Events>| {
        events.0.push(event.clone());
    });
    app
}

pub struct Party(Cluster, TorchpassPlugin);

impl Party {
    pub fn new(setup: fn(&mut App)) -> Self {
        Self::with_plugin(plugin(), setup)
    }

    pub fn with_plugin(plugin: TorchpassPlugin, setup: fn(&mut App)) -> Self {
        Self::seeded(7, plugin, setup)
    }

    pub fn seeded(seed: u64, plugin: TorchpassPlugin, setup: fn(&mut App)) -> Self {
        let own = plugin.clone();
        let build = move |app: &mut App| {
            *app = new_app(own.clone());
            setup(app);
        };
        Self(Cluster::new(seed, build), plugin)
    }

    pub fn add_with(&mut self, setup: fn(&mut App)) -> (PlayerId, Config) {
        let mut app = new_app(self.1.clone());
        setup(&mut app);
        self.add_app(app)
    }

    pub fn join_with(&mut self, player: PlayerId, through: PlayerId, config: Config) {
        let ticket = self.session(through).ticket().unwrap();
        self[player].commands().join_game(ticket, config);
        self.await_join(player);
    }

    /// Kills the host, and returns the next once everyone follows it.
    pub fn crash(&mut self, host: PlayerId) -> PlayerId {
        self.0.crash(host);
        self.await_host()
    }

    pub fn hand_over(&mut self, from: PlayerId, to: PlayerId) {
        let mut session = self[from].resource_mut::<Session>();
        session.driver().hand_over(Some(to)).unwrap();
        assert_eq!(self.await_host(), to);
    }

    /// The host goes in this way, and this is the next.
    pub fn replace(&mut self, host: PlayerId, how: Going) -> PlayerId {
        if how == Going::Crash {
            return self.crash(host);
        }
        let mut session = self[host].resource_mut::<Session>();
        session.driver().hand_over(None).unwrap();
        self.await_host()
    }

    pub fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.step());
    }

    pub fn count<T: Component>(&mut self, player: PlayerId) -> usize {
        let world = &mut self[player];
        world.query::<&T>().iter(world).count()
    }

    pub fn healths(&mut self, player: PlayerId) -> Vec<u32> {
        let world = &mut self[player];
        let mut healths =
            Vec::from_iter(world.query::<&Unit>().iter(world).map(|unit| unit.health));
        healths.sort_unstable();
        healths
    }

    pub fn take_log(&mut self, player: PlayerId) -> Vec<String> {
        std::mem::take(&mut self[player].resource_mut::<Log>().0)
    }

    pub fn events(&self, player: PlayerId) -> &[SessionEvent] {
        &self[player].resource::<Events>().0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Going {
    Handover,
    Crash,
}

/// Runs a story for both ways of going, on a clean link and a lossy one, and at each phase of a tick.
pub fn every_way(setup: fn(&mut App), story: impl Fn(&mut Party, [PlayerId; 3], Going)) {
    for seed in 0..8 {
        let how = [Going::Handover, Going::Crash][seed as usize % 2];
        let mut party = Party::seeded(seed, plugin(), setup);
        let players = party.start();
        if seed >= 4 {
            party.network().set_conditions(lossy());
        }
        party.steps(seed as usize / 2 % 2);
        println!("seed {seed}, {how:?}");
        story(&mut party, players, how);
    }
}

pub fn lossy() -> Conditions {
    Conditions::default()
        .latency(Duration::from_millis(30))
        .loss(0.05)
}

/// Runs `f`, and returns the warnings that it logged.
pub fn warnings(f: impl FnOnce()) -> Vec<String> {
    #[derive(Clone, Default)]
    struct Text(Arc<Mutex<Vec<u8>>>);

    impl io::Write for Text {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let text = Text::default();
    let writer = text.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .with_writer(move || writer.clone());
    tracing::subscriber::with_default(subscriber.finish(), f);
    let text = String::from_utf8(text.0.lock().unwrap().clone()).unwrap();
    text.lines().map(str::to_owned).collect()
}

impl Deref for Party {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.0
    }
}

impl DerefMut for Party {
    fn deref_mut(&mut self) -> &mut Cluster {
        &mut self.0
    }
}
