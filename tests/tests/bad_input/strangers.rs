//! Those who have not shown the game's secret.

use torchpass::{
    Contact, Delivery, Phase, Transport, TransportEvent,
    prelude::*,
    sim::{Cluster, Endpoint, Packet},
};

use crate::{
    game::{Round, build, game},
    support::*,
};

const MOMENT: Duration = Duration::from_millis(100);

fn knock(cluster: &Cluster, door: &Contact) -> Endpoint {
    let mut stranger = cluster.network().endpoint();
    cluster.network().tap(stranger.player());
    stranger.dial(door);
    stranger
}

/// Reads all that has happened since the last call.
fn was_shut_out(stranger: &mut Endpoint) -> bool {
    std::iter::from_fn(|| stranger.poll())
        .any(|event| matches!(event, TransportEvent::Disconnected(_)))
}

/// A game, its host's contact, and all that a player said to join it and score.
fn recorded_join() -> (Cluster, Contact, Vec<Packet>) {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host();
    cluster.network().tap(host);
    let player = cluster.join();
    cluster.cx(player).send(Ref::system(), Round::score(1));
    cluster.assert_agreement();
    let door = cluster.ticket(host).contacts()[0].clone();
    let mut recording = overheard(&cluster, player, host);
    recording.retain(|packet| packet.bytes.len() > 1);
    (cluster, door, recording)
}

#[test]
fn a_silent_stranger_hears_only_keep_alives_and_is_shut_out_in_five_seconds() {
    let (mut cluster, door, _) = recorded_join();
    let mut stranger = knock(&cluster, &door);
    cluster.run_for(4 * SECOND);
    assert!(!was_shut_out(&mut stranger));
    cluster.run_for(2 * SECOND);
    assert!(was_shut_out(&mut stranger));

    let heard = overheard(&cluster, door.player(), stranger.player());
    assert_eq!(heard.iter().map(|it| it.bytes.len()).max(), Some(1));
}

#[test]
fn replaying_a_players_join_gets_a_stranger_no_seat_and_no_state() {
    let (mut cluster, door, recording) = recorded_join();
    let host = door.player();
    // With the greeting, and without.
    for replayed in [&recording[..], &recording[1..]] {
        let stranger = knock(&cluster, &door);
        cluster.run_for(MOMENT);
        for packet in replayed {
            send(&cluster, stranger.player(), host, &packet.bytes);
        }
        cluster.run_for(SECOND);
        let heard = overheard(&cluster, host, stranger.player());
        assert!(heard.iter().all(|packet| packet.bytes.len() <= 2));
    }
    assert_eq!(cluster.cx(host).players().len(), 2);
    assert_eq!(round(&mut cluster, host, |round| round.scores.len()), 1);
}

#[test]
fn a_stranger_who_babbles_or_chatters_is_shut_out_at_once() {
    let (mut cluster, door, recording) = recorded_join();
    let status = &recording[1].bytes;
    for (message, count) in [(&b"GET / HTTP/1.1"[..], 1), (status, 1000)] {
        let mut stranger = knock(&cluster, &door);
        cluster.run_for(MOMENT);
        assert!(!was_shut_out(&mut stranger));
        for _ in 0..count {
            stranger.send(door.player(), Delivery::Reliable, message.into());
        }
        cluster.run_for(2 * MOMENT);
        assert!(was_shut_out(&mut stranger), "after {count}");
    }
}

#[test]
fn a_crowd_of_strangers_holds_64_links_and_keeps_no_player_out() {
    let (mut cluster, door, _) = recorded_join();
    let mut crowd = Vec::new();
    for _ in 0..10 {
        crowd.extend((0..50).map(|_| knock(&cluster, &door)));
        cluster.run_for(MOMENT);
    }
    cluster.run_for(MOMENT);
    crowd.retain_mut(|stranger| !was_shut_out(stranger));
    assert_eq!(crowd.len(), 64);

    cluster.join();
    cluster.assert_agreement();
}

#[test]
fn a_stranger_cannot_turn_a_joiner_away() {
    let mut cluster = Cluster::new(1, game);
    let host = cluster.host_with(game(), Config::default().max_players(1));
    let (network, ticket) = (cluster.network().clone(), cluster.ticket(host));
    let refused = cluster.join_with(game(), &ticket, Config::default());
    network.tap(refused);
    assert_eq!(ending(&mut cluster, refused), EndReason::Full);
    let refusal = overheard(&cluster, host, refused).pop().unwrap();
    cluster.freeze(host);

    // The stranger's greeting is a true one, but for another game.
    let endpoint = network.endpoint();
    let door = endpoint.contact();
    let mut joiner = Session::join(game(), &ticket, Config::default().transport(endpoint)).unwrap();
    let rival = cluster.host();
    network.tap(rival);
    let stranger = cluster.join();
    let greeting = overheard(&cluster, stranger, rival).remove(0);
    cluster.crash(stranger);
    let mut stranger = network.restart(stranger);
    stranger.dial(&door);
    cluster.run_for(MOMENT);
    send(&cluster, stranger.player(), joiner.me(), &greeting.bytes);
    send(&cluster, stranger.player(), joiner.me(), &refusal.bytes);
    cluster.run_for(MOMENT);

    joiner.update();
    assert_eq!(joiner.phase(), Phase::Joining);
}

#[test]
fn a_wrong_password_game_and_version_each_have_their_own_reason() {
    let mut cluster = Cluster::new(1, game);
    let config = |password| Config::default().password(password);
    let host = cluster.host_with(game(), config("sesame"));
    let ticket = cluster.ticket(host);
    let refusal = |cluster: &mut Cluster, game, config| {
        let joiner = cluster.join_with(game, &ticket, config);
        let reason = ending(cluster, joiner);
        assert!(!cluster.events(joiner).contains(&Event::Joined));
        reason
    };

    for config in [config("barley"), Config::default()] {
        let reason = refusal(&mut cluster, game(), config);
        assert_eq!(reason, EndReason::WrongPassword);
    }
    let reason = refusal(&mut cluster, build("chess", "1"), config("sesame"));
    assert_eq!(reason, EndReason::OtherGame("skirmish".to_owned()));
    let reason = refusal(&mut cluster, build("skirmish", "2"), config("sesame"));
    assert_eq!(reason, EndReason::OtherVersion("1".to_owned()));
}

#[test]
fn debug_output_shows_no_ticket_password_or_hidden_state() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| Config::default().password("sesame"));
    let [host, heir] = cluster.start();
    let ticket = cluster.ticket(host);
    let mut shown = format!("{ticket:?} {:?}", Config::default().password("sesame"));
    for player in [host, heir] {
        shown += &format!("{:?}", cluster.events(player));
        shown += &format!("{:?}", cluster.cx(player));
        let session = cluster.session(player);
        shown += &format!("{:?} {:?}", session.capture(), session.stats());
        shown += &format!("{session:?}");
    }
    // That part of a ticket's text is its secret.
    for secret in ["sesame", crate::game::PLAN, &ticket.to_string()[40..60]] {
        assert!(!shown.contains(secret), "{shown}");
    }
}
