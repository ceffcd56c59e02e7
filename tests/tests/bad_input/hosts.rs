//! A host that sends what no working game does.

use torchpass::{prelude::*, sim::Cluster};

use crate::{
    game::{Unit, game},
    support::*,
};

#[test]
fn a_frame_with_one_corrupt_value_changes_nothing() {
    let mut cluster = Cluster::new(1, game);
    let [host, witness, victim] = cluster.start();
    cluster.network().cut_one_way(host, victim);
    cluster.network().tap(victim);
    cluster.cx(host).spawn(Unit {
        banner: "intact".to_owned(),
        ..Unit::default()
    });
    cluster.cx(host).set_variable("round", 2);
    cluster.run_for(SECOND / 10);
    let recording = overheard(&cluster, host, victim);
    let frame = recording.iter().rfind(|it| holds(it, "intact")).unwrap();

    let mut bytes = frame.bytes.to_vec();
    let at = bytes.windows(6).position(|it| it == b"intact").unwrap();
    bytes[at] = 0xff;
    cluster.hang(host);
    cluster.step();
    cluster.network().heal();
    cluster.take_events(victim);
    send(&cluster, host, victim, &bytes);

    let reason = ending(&mut cluster, victim);
    assert!(reason.to_string().contains("`Unit.banner`"), "{reason}");
    let events = cluster.events(victim);
    assert!(
        matches!(events, [Event::PhaseChanged { .. }, Event::Ended { .. }]),
        "{events:?}"
    );
    assert_eq!(cluster.cx(witness).iter::<Unit>().count(), 1);
}

#[test]
fn a_host_that_sends_garbage_is_replaced() {
    let mut cluster = Cluster::new(1, game);
    let [host, heir, other] = cluster.start();
    for client in [heir, other] {
        send(&cluster, host, client, &[FRAME_TAG, 0xff]);
    }
    cluster.run_until(|cluster| cluster.cx(other).host() == heir);
    cluster.crash(host);
    cluster.assert_agreement();
}

#[test]
fn a_hosts_text_reaches_players_without_control_codes() {
    let mut cluster = Cluster::new(1, || crate::game::build("skirmish", "\x1b[2J"));
    let [host, player] = cluster.start();
    cluster.cx(host).kick(player, "bye\x07\u{202e}");
    let ticket = cluster.ticket(host);
    let joiner = cluster.join_with(game(), &ticket, Config::default());

    let kicked = EndReason::Kicked("bye\u{fffd}\u{fffd}".to_owned());
    assert_eq!(ending(&mut cluster, player), kicked);
    let version = EndReason::OtherVersion("\u{fffd}[2J".to_owned());
    assert_eq!(ending(&mut cluster, joiner), version);
}
