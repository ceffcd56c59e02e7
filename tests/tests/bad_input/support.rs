use torchpass::{
    Delivery,
    prelude::*,
    sim::{Cluster, Packet},
};

use crate::game::Round;

pub const SECOND: Duration = Duration::from_secs(1);
/// The first byte of a frame.
pub const FRAME_TAG: u8 = 192;

#[track_caller]
pub fn send(cluster: &Cluster, from: PlayerId, to: PlayerId, bytes: &[u8]) {
    let network = cluster.network();
    assert!(network.inject(from, to, Delivery::Reliable, bytes));
}

/// What `from` has sent to a tapped player since the last call.
pub fn overheard(cluster: &Cluster, from: PlayerId, to: PlayerId) -> Vec<Packet> {
    let mut packets = cluster.network().take_tapped(to);
    packets.retain(|packet| packet.from == from);
    packets
}

pub fn holds(packet: &Packet, text: &str) -> bool {
    let mut windows = packet.bytes.windows(text.len());
    windows.any(|window| window == text.as_bytes())
}

/// Runs until the game is over for `player`, and says why.
#[track_caller]
pub fn ending(cluster: &mut Cluster, player: PlayerId) -> EndReason {
    cluster.run_until(|cluster| !cluster.players().contains(&player));
    match cluster.events(player).last() {
        Some(Event::Ended { reason, .. }) => reason.clone(),
        other => panic!("the last event is {other:?}"),
    }
}

/// Runs until `player` is dropped for an offence, and checks that the rest play on.
#[track_caller]
pub fn assert_dropped(cluster: &mut Cluster, player: PlayerId, offence: &str) {
    let host = cluster.current_host();
    let EndReason::Misbehaved(told) = ending(cluster, player) else {
        panic!("{:?}", cluster.events(player).last());
    };
    assert!(told.contains(offence), "{told}");
    cluster.assert_agreement();
    for witness in cluster.players() {
        let reason = LeaveReason::Misbehaved(told.clone());
        assert_eq!(departures(cluster, witness), [(player, reason)]);
    }
    assert_eq!(cluster.current_host(), host);
}

pub fn departures(cluster: &Cluster, witness: PlayerId) -> Vec<(PlayerId, LeaveReason)> {
    let departure = |event: &Event| match event {
        Event::PlayerLeft { player, reason, .. } => Some((*player, reason.clone())),
        _ => None,
    };
    let events = cluster.events(witness).iter();
    events.filter_map(departure).collect()
}

pub fn round<R>(cluster: &mut Cluster, player: PlayerId, read: impl FnOnce(&mut Round) -> R) -> R {
    read(cluster.cx(player).get_mut(Ref::system()).unwrap())
}
