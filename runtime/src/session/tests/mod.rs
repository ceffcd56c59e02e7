//! Players who lie, in messages that are forged field by field.

mod bad_clients;
mod bad_hosts;
mod bad_inputs;

use std::time::Duration;

use crate::{
    Context, EndReason, Event, Game, Migratable, Ref,
    codec::{DecodeBudget, from_postcard},
    ids::PlayerId,
    membership::{Delivery, Message, Payload, Status},
    replica::Replica,
    sim::Cluster,
};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Migratable, Default)]
#[migratable(crate = crate)]
struct Cart {
    #[sync]
    coins: u32,
    #[sync(owner)]
    speed: u32,
    #[local]
    rewards_run: u32,
}

#[derive(Migratable, Default)]
#[migratable(crate = crate)]
struct Cone;

#[crate::methods(crate = crate)]
impl Cart {
    #[rpc(host)]
    fn reward(&mut self, _: &mut Context) {
        self.rewards_run += 1;
    }
}

fn game() -> Game {
    Game::new("carts", "1").player::<Cart>().component::<Cone>()
}

/// A host, its first heir and one more player.
fn three_players() -> (Cluster, [PlayerId; 3]) {
    let mut cluster = Cluster::new(1, game);
    let players = cluster.start();
    // Until every link has carried a status from a player who is in.
    cluster.run_for(SECOND / 2);
    (cluster, players)
}

fn replica(cluster: &mut Cluster, player: PlayerId) -> &Replica {
    cluster.session(player).replica()
}

fn cart<R>(cluster: &mut Cluster, on: PlayerId, of: PlayerId, f: impl FnOnce(&mut Cart) -> R) -> R {
    f(cluster.cx(on).get_mut(Ref::player(of)).unwrap())
}

#[track_caller]
fn send(cluster: &Cluster, from: PlayerId, to: PlayerId, message: &[u8]) {
    let network = cluster.network();
    assert!(network.inject(from, to, Delivery::Reliable, message));
}

/// Sends `to` a changed copy of the last status that it had from `from`.
fn lie(cluster: &mut Cluster, from: PlayerId, to: PlayerId, change: impl FnOnce(&mut Status)) {
    let mut status = cluster
        .session(to)
        .node()
        .links()
        .last_status(from)
        .unwrap();
    status.number += 100;
    change(&mut status);
    send(
        cluster,
        from,
        to,
        &Message::Status(Box::new(status)).encode(),
    );
}

/// Makes a type with private fields from a tuple of them.
fn forge<T: serde::de::DeserializeOwned>(fields: impl serde::Serialize) -> T {
    let bytes = postcard::to_stdvec(&fields).unwrap();
    from_postcard(&bytes, &mut DecodeBudget::unlimited()).unwrap()
}

/// Runs until the game is over for `player`, and says why.
#[track_caller]
fn ending(cluster: &mut Cluster, player: PlayerId) -> EndReason {
    cluster.run_until(|cluster| !cluster.players().contains(&player));
    match cluster.events(player).last() {
        Some(Event::Ended { reason }) => reason.clone(),
        other => panic!("the last event is {other:?}"),
    }
}
