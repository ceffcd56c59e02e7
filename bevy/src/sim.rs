//! Whole games of several apps in one test, on a simulated network and clock.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_torchpass::{prelude::*, sim::Cluster};
//! # #[derive(Resource, Migratable, Default)]
//! # struct Score { #[sync] points: u32 }
//! # fn my_game(app: &mut App) {
//! #     app.add_plugins((MinimalPlugins, TorchpassPlugin::new("mine", "1"))).sync_resource::<Score>();
//! # }
//! let mut cluster = Cluster::new(7, my_game);
//! let [host, _, friend] = cluster.start();
//! cluster[host].resource_mut::<Score>().points = 12;
//! cluster.settle();
//!
//! cluster.crash(host);
//! cluster.await_host();
//! assert_eq!(cluster[friend].resource::<Score>().points, 12);
//! ```

use std::{
    fmt,
    ops::{Index, IndexMut},
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::TimeUpdateStrategy;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use torchpass::{Config, Phase, PlayerId, sim::Endpoint};

pub use torchpass::sim::{BadLink, Conditions, Network};

use crate::{
    bridge::StartFailed, commands::SessionCommandsExt, components::SyncId, session::Session,
};

const PATIENCE: Duration = Duration::from_secs(60);
const SETTLING: Duration = Duration::from_millis(500);

/// Why an app's game did not start.
#[derive(Resource)]
struct Failure(String);

/// Some players, each with an app. Index it by a player for their `World`.
///
/// One seed decides the network, and no real time passes. Bevy's `Time` follows the simulated clock.
///
/// # Panics
///
/// A method that takes a player panics if they have no app, and one that waits, after a simulated minute.
pub struct Cluster {
    network: Network,
    apps: IndexMap<PlayerId, App, RandomState>,
    build: Box<dyn Fn(&mut App)>,
    frame: Duration,
    seed: u64,
    made: usize,
}

impl Cluster {
    /// A cluster without players. `build` adds the game to each new app, `TorchpassPlugin` included, and
    /// must start no session.
    pub fn new(seed: u64, build: impl Fn(&mut App) + 'static) -> Self {
        Self {
            network: Network::new(seed),
            apps: IndexMap::default(),
            build: Box::new(build),
            frame: Duration::from_secs(1) / 60,
            seed,
            made: 0,
        }
    }

    /// For latency, loss, cuts and splits.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Sets the frames a second of every app. The default is 60.
    pub fn set_frame_rate(&mut self, per_second: u32) {
        self.frame = Duration::from_secs(1) / per_second.max(1);
    }

    /// Starts a host, and has the others join it in turn.
    #[track_caller]
    pub fn start<const PLAYERS: usize>(&mut self) -> [PlayerId; PLAYERS] {
        let mut host = None;
        [(); PLAYERS].map(|()| match host {
            Some(host) => self.join(host),
            None => *host.insert(self.host()),
        })
    }

    /// Adds a player who hosts a new game.
    #[track_caller]
    pub fn host(&mut self) -> PlayerId {
        let (player, config) = self.add();
        self[player].commands().host_game(config);
        self.await_join(player);
        player
    }

    /// Adds a player who joins with another's ticket, and runs until they are in.
    #[track_caller]
    pub fn join(&mut self, through: PlayerId) -> PlayerId {
        let ticket = self
            .session(through)
            .ticket()
            .expect("that player is in a game");
        let (player, config) = self.add();
        self[player].commands().join_game(ticket, config);
        self.await_join(player);
        player
    }

    /// Adds an app that is in no game. Start one with the config, which puts it on the network.
    pub fn add(&mut self) -> (PlayerId, Config) {
        let mut app = App::new();
        (self.build)(&mut app);
        self.add_app(app)
    }

    /// The same for an app that is built differently.
    pub fn add_app(&mut self, mut app: App) -> (PlayerId, Config) {
        app.add_observer(|failed: On<StartFailed>, mut commands: Commands| {
            commands.insert_resource(Failure(failed.error.to_string()));
        });
        app.finish();
        app.cleanup();
        // So that an `Entity` from one app does not happen to be right in another.
        self.made += 1;
        app.world_mut()
            .spawn_batch((0..self.made * 100).map(|_| ()));
        let endpoint = self.network.endpoint();
        let player = endpoint.player();
        self.apps.insert(player, app);
        (player, self.config_for(endpoint))
    }

    /// The config for another game of a player who has left one, such as for `join_game` from their menu.
    #[track_caller]
    pub fn next_config(&mut self, player: PlayerId) -> Config {
        self.made += 1;
        self.config_for(self.network.restart(player))
    }

    fn config_for(&self, endpoint: Endpoint) -> Config {
        let seed = self.seed.wrapping_shl(16).wrapping_add(self.made as u64);
        Config::default().transport(endpoint).seed(seed)
    }

    /// Takes a player's app out, with no word to anyone.
    #[track_caller]
    pub fn remove(&mut self, player: PlayerId) -> App {
        self.apps
            .shift_remove(&player)
            .unwrap_or_else(|| missing(player))
    }

    /// Kills a player's program. No time passes.
    #[track_caller]
    pub fn crash(&mut self, player: PlayerId) {
        self.network.crash(player);
        drop(self.remove(player));
    }

    /// Runs one frame of every app.
    pub fn step(&mut self) {
        for app in self.apps.values_mut() {
            app.insert_resource(TimeUpdateStrategy::ManualDuration(self.frame));
            app.world_mut().flush();
            app.update();
        }
        self.network.advance(self.frame);
    }

    /// Runs for a simulated time.
    pub fn run_for(&mut self, time: Duration) {
        let until = self.network.now() + time;
        while self.network.now() < until {
            self.step();
        }
    }

    /// Runs for half a second: on a good link, enough for a call to reach the host and its effects everyone.
    pub fn settle(&mut self) {
        self.run_for(SETTLING);
    }

    /// Runs until `is_done`, which is asked before each frame.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = self.network.now() + PATIENCE;
        while !is_done(self) {
            assert!(
                self.network.now() < deadline,
                "it did not happen in a simulated minute"
            );
            self.step();
        }
    }

    /// Runs until a player who was starting or joining a game is in it, and settles.
    #[track_caller]
    pub fn await_join(&mut self, player: PlayerId) {
        self[player].remove_resource::<Failure>();
        self.run_until(|it| {
            if let Some(Failure(cause)) = it[player].get_resource() {
                panic!("the game could not start: {cause}");
            }
            it[player]
                .get_resource::<Session>()
                .is_some_and(|it| it.host().is_some())
        });
        self.settle();
    }

    /// Runs until all who are in a game play under one host, who is staying. Settles, and returns it.
    #[track_caller]
    pub fn await_host(&mut self) -> PlayerId {
        let mut host = None;
        self.run_until(|cluster| {
            host = cluster.current_host();
            host.is_some()
        });
        self.settle();
        host.expect("it has just been found")
    }

    /// The host of all who are in a game, unless they differ or a change of host is under way.
    pub fn current_host(&self) -> Option<PlayerId> {
        let sessions = Vec::from_iter(
            self.apps
                .values()
                .filter_map(|it| it.world().get_resource::<Session>()),
        );
        let host = sessions.iter().find(|it| it.is_host())?.me();
        let follows = |it: &&Session| {
            it.host() == Some(host) && it.ask(|it| it.phase() == Phase::Playing && !it.is_leaving())
        };
        sessions.iter().all(follows).then_some(host)
    }

    /// The players who have an app, in the order in which they were added.
    pub fn players(&self) -> Vec<PlayerId> {
        self.apps.keys().copied().collect()
    }

    /// A player's session. They must be in a game.
    #[track_caller]
    pub fn session(&self, player: PlayerId) -> &Session {
        self[player].resource()
    }

    /// The entity that `to` has for a synced entity of `from`. It must have arrived.
    #[track_caller]
    pub fn twin(&self, from: PlayerId, entity: Entity, to: PlayerId) -> Entity {
        let id = self[from]
            .get::<SyncId>(entity)
            .expect("the entity is synced");
        self.session(to)
            .entity(**id)
            .expect("the entity has arrived")
    }
}

#[track_caller]
fn missing(player: PlayerId) -> ! {
    panic!("player {player:.8} has no app in this cluster")
}

impl Index<PlayerId> for Cluster {
    type Output = World;

    #[track_caller]
    fn index(&self, player: PlayerId) -> &World {
        self.apps
            .get(&player)
            .unwrap_or_else(|| missing(player))
            .world()
    }
}

impl IndexMut<PlayerId> for Cluster {
    #[track_caller]
    fn index_mut(&mut self, player: PlayerId) -> &mut World {
        self.apps
            .get_mut(&player)
            .unwrap_or_else(|| missing(player))
            .world_mut()
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster")
            .field("players", &self.players())
            .finish_non_exhaustive()
    }
}
