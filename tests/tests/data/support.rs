use std::fmt::Debug;

use torchpass::{Snapshot, StartError, prelude::*, sim::Cluster};

/// A game of one system.
pub fn game_of<T: Migratable + MigratableHooks>() -> Game {
    Game::new("data", "1").system::<T>()
}

pub fn read<T: Migratable, R>(
    cluster: &mut Cluster,
    player: PlayerId,
    f: impl FnOnce(&T) -> R,
) -> R {
    f(cluster.cx(player).get(Ref::system()).unwrap())
}

pub fn write<T: Migratable>(cluster: &mut Cluster, player: PlayerId, f: impl FnOnce(&mut T)) {
    f(cluster.cx(player).get_mut(Ref::system()).unwrap());
}

/// Lets what was written reach everyone.
pub fn settle(cluster: &mut Cluster) {
    cluster.run_for(Duration::from_millis(300));
    cluster.assert_agreement();
}

/// Crashes the host, and returns the next.
pub fn crash_host(cluster: &mut Cluster) -> PlayerId {
    let host = cluster.current_host();
    cluster.crash(host);
    cluster.run_until(|cluster| cluster.hosts().iter().any(|&next| next != host));
    settle(cluster);
    cluster.current_host()
}

/// Has the host hand over and stay, and returns the next.
pub fn hand_over(cluster: &mut Cluster) -> PlayerId {
    let host = cluster.current_host();
    cluster.session(host).hand_over(None).unwrap();
    cluster.run_until(|cluster| cluster.hosts().iter().any(|&next| next != host));
    settle(cluster);
    cluster.current_host()
}

/// The host's snapshot, by way of its bytes.
pub fn capture(cluster: &mut Cluster) -> Snapshot {
    let host = cluster.current_host();
    Snapshot::from_bytes(cluster.session(host).capture().unwrap().as_bytes()).unwrap()
}

/// A snapshot of a game in which `set_up` has run.
pub fn saved(game: fn() -> Game, set_up: impl FnOnce(&mut Context)) -> Snapshot {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    set_up(&mut cluster.cx(host));
    capture(&mut cluster)
}

/// Another cluster, in which a new player hosts the snapshot.
pub fn try_load(
    game: fn() -> Game,
    config: Config,
    snapshot: &Snapshot,
) -> Result<(Cluster, PlayerId), StartError> {
    let mut cluster = Cluster::new(99, game);
    let host = cluster.launch(config, |config| {
        Session::host_saved(game(), snapshot, config)
    })?;
    cluster.update(host);
    Ok((cluster, host))
}

pub fn load(game: fn() -> Game, snapshot: &Snapshot) -> (Cluster, PlayerId) {
    try_load(game, Config::default(), snapshot).unwrap()
}

/// Why the snapshot cannot be hosted.
pub fn refusal(game: fn() -> Game, snapshot: &Snapshot) -> String {
    let refused = try_load(game, Config::default(), snapshot).err();
    refused.expect("it was loaded").to_string()
}

pub fn skipped(cluster: &Cluster, host: PlayerId) -> Vec<String> {
    let loaded = cluster.events(host).iter().find_map(|event| match event {
        Event::Loaded { skipped, .. } => Some(skipped.clone()),
        _ => None,
    });
    loaded.expect("no game was loaded")
}

/// Checks that `value` reaches a client and a joiner, and outlives a handover, a crash and a
/// saved game.
#[track_caller]
pub fn assert_survives<T: Migratable + MigratableHooks + Clone + PartialEq + Debug>(value: &T) {
    assert_ne!(value, &T::default());
    let mut cluster = Cluster::new(1, game_of::<T>);
    let [host, client] = cluster.start();
    write(&mut cluster, host, |it: &mut T| it.clone_from(value));
    settle(&mut cluster);
    assert_eq!(&read(&mut cluster, client, T::clone), value, "in a delta");

    let next = hand_over(&mut cluster);
    assert_eq!(
        &read(&mut cluster, next, T::clone),
        value,
        "after a handover"
    );

    crash_host(&mut cluster);
    let joiner = cluster.join();
    assert_eq!(
        &read(&mut cluster, joiner, T::clone),
        value,
        "after a crash"
    );

    let (mut later, host) = load(game_of::<T>, &capture(&mut cluster));
    assert_eq!(&read(&mut later, host, T::clone), value, "from a file");
}

/// The bytes of one field that `player` has received.
pub fn bytes_of(cluster: &mut Cluster, player: PlayerId, field: &str) -> u64 {
    let stats = cluster.session(player).stats();
    stats
        .fields
        .iter()
        .find(|it| it.field == field)
        .unwrap()
        .bytes
}
