//! The decode guard, on messages and on files.

use serde::{Deserialize, Serialize};
use torchpass::{Limits, Snapshot, prelude::*, sim::Cluster};

use crate::{
    bad_files::{HEADER_BYTES, sealed},
    support::{game_of, read, refusal, saved, settle, try_load},
};

/// Runs the calling test again in a process that may take at most 400 MB, and says whether this is
/// that process.
fn is_under_memory_cap() -> bool {
    const CAPPED: &str = "TORCHPASS_TEST_MEMORY_CAPPED";
    if std::env::var_os(CAPPED).is_some() || !cfg!(target_os = "linux") {
        return true;
    }
    let run = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 400000 && exec "$0" --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .env(CAPPED, "1")
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&run.stdout).contains("1 passed"),
        "{run:?}"
    );
    false
}

/// Sent as one bit when it is `None`, but `N` bytes in memory.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
struct Padded<const N: usize> {
    #[serde(skip, default = "zeros")]
    padding: [u8; N],
}

fn zeros<const N: usize>() -> [u8; N] {
    [0; N]
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
struct Nest(Vec<Nest>);

fn nest(depth: usize) -> Nest {
    (0..depth).fold(Nest::default(), |inner, _| Nest(vec![inner]))
}

/// Defines types that look the same on the wire, which lets a test play a hostile peer.
macro_rules! bag {
    ($name:ident, $size:literal) => {
        #[derive(Migratable, Default)]
        #[migratable(rename = "Bag")]
        struct $name {
            #[sync(owner)]
            slots: Vec<Option<Padded<$size>>>,
            #[sync(owner)]
            nest: Nest,
        }
    };
}

bag!(Light, 0);
bag!(Heavy, 8000);

/// Two gigabytes as `Heavy` slots.
const SLOTS: usize = 250_000;

fn ending(cluster: &Cluster, player: PlayerId) -> String {
    let reason = cluster.events(player).iter().find_map(|event| match event {
        Event::Ended { reason, .. } => Some(reason.to_string()),
        _ => None,
    });
    reason.expect("the player is still in the game")
}

#[test]
fn an_owners_write_that_would_take_gigabytes_puts_the_owner_out_and_the_game_goes_on() {
    if !is_under_memory_cap() {
        return;
    }
    let mut cluster = Cluster::new(1, || Game::new("data", "1").player::<Heavy>());
    let [host, _] = cluster.start();
    let (game, ticket) = (
        Game::new("data", "1").player::<Light>(),
        cluster.ticket(host),
    );
    let hostile = cluster.join_with(game, &ticket, Config::default());
    cluster.run_for(Duration::from_secs(1));

    let bag = Ref::<Light>::player(hostile);
    cluster.cx(hostile).get_mut(bag).unwrap().slots = vec![None; SLOTS];
    cluster.run_for(Duration::from_secs(1));
    assert!(ending(&cluster, hostile).contains("max_memory_bytes"));
    settle(&mut cluster);
    assert_eq!(cluster.cx(host).players().len(), 2);
}

#[test]
fn a_hosts_value_that_is_too_deep_is_refused_by_name() {
    let mut cluster = Cluster::new(1, game_of::<Light>);
    let [host, client] = cluster.start();
    cluster
        .cx(host)
        .get_mut(Ref::<Light>::system())
        .unwrap()
        .nest = nest(200);
    cluster.run_for(Duration::from_secs(1));

    let reason = ending(&cluster, client);
    assert!(
        reason.contains("Bag.nest") && reason.contains("max_depth"),
        "{reason}"
    );
}

#[test]
fn a_file_that_would_take_gigabytes_is_refused() {
    if !is_under_memory_cap() {
        return;
    }
    let snapshot = saved(game_of::<Light>, |cx| {
        cx.get_mut(Ref::<Light>::system()).unwrap().slots = vec![None; SLOTS];
    });
    let refusal = refusal(game_of::<Heavy>, &snapshot);
    assert!(
        refusal.contains("`slots`") && refusal.contains("max_memory_bytes"),
        "{refusal}"
    );
}

#[test]
fn a_file_nested_fifty_thousand_deep_is_refused() {
    let snapshot = saved(game_of::<Light>, |_| {});
    let body = &snapshot.as_bytes()[HEADER_BYTES..];
    let value = body.windows(4).position(|it| it == b"nest").unwrap() + 4;
    let arrays_of_one = vec![0x81; 50_000];
    let forged = sealed(&[&body[..value], &arrays_of_one, &body[value..]].concat());

    let refusal = refusal(game_of::<Light>, &Snapshot::from_bytes(forged).unwrap());
    assert!(
        refusal.contains("`nest`") && refusal.contains("max_depth"),
        "{refusal}"
    );
}

#[test]
fn the_limits_can_be_raised() {
    let mut limits = Limits::default();
    limits.max_depth = 200;
    let mut cluster = Cluster::new(1, game_of::<Light>);
    let [strict, lax] = [Limits::default(), limits]
        .map(|limits| cluster.host_with(game_of::<Light>(), Config::default().limits(limits)));
    let [refused, snapshot] = [strict, lax].map(|host| {
        cluster
            .cx(host)
            .get_mut(Ref::<Light>::system())
            .unwrap()
            .nest = nest(80);
        cluster.session(host).capture()
    });
    assert!(refused.unwrap_err().to_string().contains("max_depth"));
    let snapshot = snapshot.unwrap();
    assert!(refusal(game_of::<Light>, &snapshot).contains("max_depth"));

    let config = Config::default().limits(limits);
    let (mut cluster, host) = try_load(game_of::<Light>, config, &snapshot).unwrap();
    assert!(read(&mut cluster, host, |it: &Light| it.nest == nest(80)));
}
