//! Players who lie, in messages that are forged field by field.

mod bad_clients;
mod bad_hosts;

use std::time::Duration;

use super::{Delivery, EndReason, Message, Node, status::Status};
use crate::{
    Context, Event, Game, Migratable, Ref,
    codec::{DecodeBudget, from_postcard},
    ids::PlayerId,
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

fn node(cluster: &mut Cluster, player: PlayerId) -> &mut Node {
    cluster.session(player).node_mut()
}

fn cart<R>(cluster: &mut Cluster, on: PlayerId, of: PlayerId, f: impl FnOnce(&mut Cart) -> R) -> R {
    f(cluster.cx(on).get_mut(Ref::player(of)).unwrap())
}

#[track_caller]
fn send(cluster: &Cluster, from: PlayerId, to: PlayerId, message: &Message<'_>) {
    let network = cluster.network();
    assert!(network.inject(from, to, Delivery::Reliable, &message.encode()));
}

/// Sends `to` a changed copy of the last status that it had from `from`.
fn lie(cluster: &mut Cluster, from: PlayerId, to: PlayerId, change: impl FnOnce(&mut Status)) {
    let peer = node(cluster, to).local.links.peer(from).unwrap();
    let mut status = peer.status.clone().unwrap();
    status.number += 100;
    change(&mut status);
    send(cluster, from, to, &Message::Status(status));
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
