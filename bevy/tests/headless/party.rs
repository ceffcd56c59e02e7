//! The apps of one test, and the types that most tests sync.

use std::{
    collections::BTreeMap,
    ops::{Index, IndexMut},
};

use torchpass::sim::Network;

use crate::prelude::*;

const FRAME: Duration = Duration::from_micros(16_667);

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

pub struct Party {
    pub network: Network,
    apps: BTreeMap<PlayerId, App>,
    plugin: TorchpassPlugin,
    setup: fn(&mut App),
    made: usize,
}

impl Party {
    pub fn new(setup: fn(&mut App)) -> Self {
        Self::with_plugin(plugin(), setup)
    }

    pub fn with_plugin(plugin: TorchpassPlugin, setup: fn(&mut App)) -> Self {
        Self {
            network: Network::new(7),
            apps: BTreeMap::new(),
            plugin,
            setup,
            made: 0,
        }
    }

    /// An app in no game, and the config that puts it on the network.
    pub fn add(&mut self) -> (PlayerId, Config) {
        self.add_with(self.setup)
    }

    pub fn add_with(&mut self, setup: fn(&mut App)) -> (PlayerId, Config) {
        let mut app = new_app(self.plugin.clone());
        setup(&mut app);
        // So that no two apps number their entities alike.
        self.made += 1;
        app.world_mut()
            .spawn_batch((0..self.made * 100).map(|_| ()));
        let endpoint = self.network.endpoint();
        let player = endpoint.player();
        self.apps.insert(player, app);
        (
            player,
            Config::default().transport(endpoint).seed(self.made as u64),
        )
    }

    pub fn host(&mut self) -> PlayerId {
        let (player, config) = self.add();
        self[player].commands().host_game(config);
        self.wait_until_in(player);
        player
    }

    pub fn join(&mut self, through: PlayerId) -> PlayerId {
        let (player, config) = self.add();
        self.join_with(player, through, config);
        player
    }

    pub fn join_with(&mut self, player: PlayerId, through: PlayerId, config: Config) {
        let ticket = self.session(through).ticket().unwrap();
        self[player].commands().join_game(ticket, config);
        self.wait_until_in(player);
    }

    pub fn wait_until_in(&mut self, player: PlayerId) {
        self.run_until(|party| {
            party[player]
                .get_resource::<Session>()
                .is_some_and(|it| it.host().is_some())
        });
        self.settle();
    }

    /// A host and its clients.
    pub fn start<const N: usize>(&mut self) -> [PlayerId; N] {
        let host = self.host();
        std::array::from_fn(|index| if index == 0 { host } else { self.join(host) })
    }

    pub fn step(&mut self) {
        for app in self.apps.values_mut() {
            app.world_mut().flush();
            app.update();
        }
        self.network.advance(FRAME);
    }

    /// Long enough for a call to reach the host, and its effects everyone.
    pub fn settle(&mut self) {
        (0..30).for_each(|_| self.step());
    }

    #[track_caller]
    pub fn run_until(&mut self, mut is_met: impl FnMut(&mut Self) -> bool) {
        for _ in 0..3600 {
            if is_met(self) {
                return;
            }
            self.step();
        }
        panic!("it did not happen in a simulated minute");
    }

    pub fn remove(&mut self, player: PlayerId) -> App {
        self.apps.remove(&player).unwrap()
    }

    /// Kills the host, and returns the next once everyone follows it.
    pub fn crash(&mut self, host: PlayerId) -> PlayerId {
        self.network.crash(host);
        drop(self.remove(host));
        self.wait_for_host_other_than(host)
    }

    pub fn hand_over(&mut self, from: PlayerId, to: PlayerId) {
        self[from]
            .resource_mut::<Session>()
            .driver()
            .hand_over(Some(to))
            .unwrap();
        assert_eq!(self.wait_for_host_other_than(from), to);
    }

    pub fn wait_for_host_other_than(&mut self, old: PlayerId) -> PlayerId {
        self.run_until(|party| party.agreed_host().is_some_and(|host| host != old));
        self.settle();
        self.agreed_host().unwrap()
    }

    pub fn agreed_host(&self) -> Option<PlayerId> {
        let mut hosts = self.apps.keys().map(|&player| self.session(player).host());
        let first = hosts.next()?;
        first.filter(|_| hosts.all(|host| host == first))
    }

    pub fn session(&self, player: PlayerId) -> &Session {
        self[player].resource()
    }

    /// What `to` has for an entity of `from`.
    #[track_caller]
    pub fn twin(&self, from: PlayerId, entity: Entity, to: PlayerId) -> Entity {
        let object = **self[from]
            .get::<SyncId>(entity)
            .expect("the entity is synced");
        self.session(to)
            .entity(object)
            .expect("the entity has arrived")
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

impl Index<PlayerId> for Party {
    type Output = World;

    fn index(&self, player: PlayerId) -> &World {
        self.apps[&player].world()
    }
}

impl IndexMut<PlayerId> for Party {
    fn index_mut(&mut self, player: PlayerId) -> &mut World {
        self.apps.get_mut(&player).unwrap().world_mut()
    }
}
