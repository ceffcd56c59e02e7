//! Whole games over transports with Steam's limits and with Epic's.

use torchpass::{
    Phase, TransportCapabilities,
    prelude::*,
    sim::{Cluster, Conditions},
};
use torchpass_tests::platform::Platform;

use crate::story::*;

const VAULT: Ref<Vault> = Ref::system();

#[derive(Migratable, Default)]
struct Vault {
    #[sync]
    hoard: String,
    #[sync]
    gifts: Vec<[u8; 32]>,
    #[sync]
    ticks: u64,
    #[sync(hidden)]
    combination: u32,
}

#[torchpass::methods]
impl Vault {
    #[rpc(host)]
    fn give(&mut self, _: &mut Context, gift: String) {
        self.gifts.push(blake3::hash(gift.as_bytes()).into());
    }
}

fn game() -> Game {
    Game::new("vault", "1").system::<Vault>()
}

fn noise(seed: u64, bytes: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..bytes).map(|_| rng.char('!'..='~')).collect()
}

fn on(platform: Platform) -> Cluster {
    let mut cluster = Cluster::new(1, game);
    cluster.network().set_conditions(Conditions::wifi());
    cluster.set_transport(move |endpoint| platform.on(endpoint));
    cluster
}

fn each_platform(story: impl Fn(Cluster)) {
    for platform in [Platform::steam(), Platform::epic()] {
        println!("on {platform:?}");
        story(on(platform));
    }
}

/// Plays until `is_done`, and returns the most ticks by which `watched` fell behind the host.
fn worst_lag(
    cluster: &mut Cluster,
    watched: PlayerId,
    mut is_done: impl FnMut(&mut Cluster) -> bool,
) -> u64 {
    let (host, mut worst) = (cluster.current_host(), 0);
    cluster.run_until(|cluster| {
        let tick = cluster.cx(host).tick().get();
        cluster.edit(host, VAULT, |vault| vault.ticks = tick);
        worst = worst.max(tick - cluster.cx(watched).tick().get());
        is_done(cluster)
    });
    worst
}

#[test]
fn a_large_world_is_joined_while_the_rest_play_and_then_outlives_two_hosts() {
    each_platform(|mut cluster| {
        let [host, heir] = cluster.start();
        let hoard = noise(1, 2 << 20);
        cluster.edit(host, VAULT, |vault| {
            (vault.hoard, vault.combination) = (hoard.clone(), 7)
        });
        cluster.run_until(|cluster| cluster.read(heir, VAULT, |it| !it.hoard.is_empty()));
        cluster.run_for(secs(1));

        let joiner = cluster.join_with(game(), &cluster.ticket(host), Config::default());
        let lag = worst_lag(&mut cluster, heir, |it| {
            it.session(joiner).phase() != Phase::Joining
        });
        assert!(lag < 15, "{lag} ticks");
        let last = cluster.join();
        assert_eq!(cluster.cx(host).epoch().get(), 1);

        for going in [Going::Crashes, Going::Leaves] {
            cluster.run_for(secs(2));
            let next = cluster.migrate(going);
            assert_eq!(cluster.read(next, VAULT, |it| it.combination), 7);
            assert!(cluster.read(last, VAULT, |it| it.hoard == hoard));
        }
    });
}

/// A guest sends the host four gifts of 500 kB. Returns how far the host's word of it fell behind.
fn send_gifts(cluster: &mut Cluster) -> Duration {
    let [host, giver, _] = cluster.start();
    let gifts = [1, 2, 3, 4].map(|seed| noise(seed, 500_000));
    for gift in &gifts {
        cluster.cx(giver).send(VAULT, Vault::give(gift.clone()));
    }
    let mut worst = 0;
    cluster.run_until(|cluster| {
        let stats = cluster.session(host).stats().players;
        let lag = stats
            .iter()
            .find(|it| it.player == giver)
            .and_then(|it| it.lag_ticks);
        worst = worst.max(lag.expect("the giver keeps its seat"));
        cluster.read(host, VAULT, |it| it.gifts.len() == gifts.len())
    });
    let hashes = gifts.map(|gift| <[u8; 32]>::from(blake3::hash(gift.as_bytes())));
    assert_eq!(cluster.read(host, VAULT, |it| it.gifts.clone()), hashes);
    assert_eq!(cluster.hosts(), [host]);
    secs(worst) / 30
}

#[test]
fn heartbeats_pass_a_large_upload() {
    each_platform(|mut cluster| {
        let wait = send_gifts(&mut cluster);
        assert!(wait < millis(700), "{wait:?}");
    });
}

#[test]
fn they_do_not_if_the_lane_is_said_to_carry_bulk() {
    let unpaced = Platform {
        declares: TransportCapabilities::ALL,
        max_message_bytes: usize::MAX,
        buffer_bytes: 64 << 20,
        ..Platform::steam()
    };
    assert!(send_gifts(&mut on(unpaced)) > secs(1));
}

#[test]
fn a_host_leaves_a_large_last_change_with_its_heir() {
    each_platform(|mut cluster| {
        let [host, heir, _] = cluster.start();
        let hoard = noise(1, 1 << 20);
        cluster.edit(host, VAULT, |vault| vault.hoard = hoard.clone());
        assert_eq!(cluster.migrate(Going::Leaves), heir);
        assert!(cluster.read(heir, VAULT, |it| it.hoard == hoard));
    });
}

#[test]
fn a_player_on_one_lane_plays_with_those_who_are_not() {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    cluster.set_transport(|endpoint| Platform::epic().on(endpoint));
    let guest = cluster.join();
    cluster
        .cx(guest)
        .send(VAULT, Vault::give(noise(1, 100_000)));
    cluster.run_until(|cluster| cluster.read(host, VAULT, |it| it.gifts.len() == 1));
    assert_eq!(
        cluster.cx(host).player(guest).unwrap().key().player(),
        guest
    );
}
