//! How a room's owner and announcements meet the players' own election.

use torchpass::{
    Config, Epoch, Phase, PlayerId,
    lobby::{Announcement, Attributes, Capabilities, Lobby, RoomEvent, Stage},
    sim::Cluster,
};

use crate::{
    game::{game, room_events},
    rooms::{SECOND, Table, without},
};

fn announced(cluster: &Cluster, player: PlayerId) -> Vec<(Stage, u32, PlayerId)> {
    let said = room_events(cluster.events(player)).filter_map(|event| match event {
        RoomEvent::Announced {
            announcement: a, ..
        } => Some((a.stage, a.epoch.get(), a.host)),
        _ => None,
    });
    said.collect()
}

/// Cuts two pairs apart, then replaces every player, so that neither side knows a member of the other.
fn estrange(table: &mut Table, [a, b]: [PlayerId; 2]) -> [PlayerId; 2] {
    table.cluster.network().cut(a, b);
    table
        .cluster
        .run_until(|cluster| cluster.hosts().len() == 2);
    table.service.stall();
    let heirs = [a, b].map(|host| {
        let (ticket, config) = (
            table.cluster.ticket(host),
            Config::default().lobby(table.service.lobby()),
        );
        let heir = table.cluster.join_with(game(), &ticket, config);
        table
            .cluster
            .network()
            .cut(heir, if host == a { b } else { a });
        table
            .cluster
            .run_until(|cluster| cluster.session(heir).phase() == Phase::Playing);
        table.cluster.run_for(SECOND);
        table.cluster.leave(host);
        table
            .cluster
            .run_until(|cluster| cluster.session(heir).is_host());
        table.cluster.run_for(5 * SECOND);
        heir
    });
    table.cluster.network().heal();
    table.cluster.run_for(20 * SECOND);
    assert_eq!(table.cluster.hosts().len(), 2);
    heirs
}

#[test]
fn sides_that_share_no_member_find_each_other_through_the_lobby() {
    let (mut table, players) = Table::start(Capabilities::ALL);
    estrange(&mut table, players);
    table.service.heal();
    table.assert_settles();
}

#[test]
fn with_no_service_a_reported_announcement_or_peer_joins_such_sides() {
    for by_announcement in [true, false] {
        let (mut table, players) = Table::start(Capabilities::ALL);
        let [a, b] = estrange(&mut table, players);
        if by_announcement {
            let ready = Announcement::new(Stage::Ready, Epoch::new(1), b, table.cluster.ticket(b));
            table.cluster.session(a).report_announcement(&ready);
        } else {
            let contacts = table.cluster.ticket(b).contacts().to_vec();
            table.cluster.session(a).report_peers(contacts);
        }
        table.cluster.assert_agreement();
    }
}

#[test]
fn play_resumes_under_our_winner_and_the_services_owner_promotes_it() {
    let (mut table, [host, heir, last]) = Table::start(Capabilities::ALL);
    table.crash(host);
    table.service.elect(last);
    table.assert_settles();
    assert_eq!(table.cluster.current_host(), heir);
}

#[test]
fn where_nobody_can_be_promoted_our_winner_hands_over_to_the_owner() {
    let (mut table, [host, heir, last]) = Table::start(without(|can| can.promote = false));
    table.crash(host);
    table.service.elect(last);
    table.cluster.run_until(|cluster| cluster.hosts() == [heir]);
    table.assert_settles();
    assert_eq!(table.cluster.current_host(), last);
}

#[test]
fn the_games_own_choice_of_host_beats_the_owner() {
    let (mut table, [host, chosen, unfit]) = Table::start(without(|can| can.promote = false));
    table.cluster.session(unfit).set_fit_to_host(false);
    table.cluster.session(host).hand_over(Some(chosen)).unwrap();
    table.cluster.run_for(15 * SECOND);
    assert_eq!(table.cluster.current_host(), chosen);

    table.service.elect(unfit);
    table.cluster.run_for(15 * SECOND);
    assert_eq!(table.cluster.current_host(), chosen);
}

#[test]
fn with_no_service_a_reported_owner_is_handed_the_game() {
    let mut cluster = Cluster::new(1, game);
    let [host, _, owner] = cluster.start();
    cluster.session(host).report_owner(owner);
    cluster.run_until(|cluster| cluster.hosts() == [owner]);
    cluster.assert_agreement();
}

#[test]
fn a_manual_host_claims_and_is_then_ready() {
    let (mut table, [host]) = Table::start(Capabilities::ALL);
    let heir = table
        .try_join(Config::default().manual_migration(true))
        .unwrap();
    let witness = table.join();
    table.cluster.run_for(SECOND);
    table.cluster.take_events(witness);
    table.crash(host);
    table
        .cluster
        .run_until(|cluster| cluster.session(heir).phase() == Phase::Elected);
    table.cluster.run_for(SECOND);
    table.cluster.session(heir).become_host().unwrap();
    table.assert_settles();
    assert_eq!(
        announced(&table.cluster, witness),
        [(Stage::Claim, 2, heir), (Stage::Ready, 2, heir)]
    );
}

#[test]
fn stale_and_foreign_announcements_are_ignored() {
    let mut cluster = Cluster::new(1, game);
    let [first, second] = cluster.start();
    let old_ticket = cluster.ticket(first);
    cluster.session(first).hand_over(None).unwrap();
    cluster.run_for(SECOND);
    let other = cluster.host();

    let (ours, theirs) = (cluster.ticket(second), cluster.ticket(other));
    for (stage, epoch, host, ticket) in [
        (Stage::Ready, 1, first, old_ticket),
        (Stage::Ready, 9, other, theirs),
        (Stage::Ready, 9, other, ours.clone()),
        (Stage::Ready, 2, second, ours.clone()),
        (Stage::Claim, 2, second, ours),
    ] {
        let announcement = Announcement::new(stage, Epoch::new(epoch), host, ticket);
        cluster.session(first).report_announcement(&announcement);
    }
    cluster.run_for(SECOND);
    assert_eq!(announced(&cluster, first), [(Stage::Ready, 2, second)]);
}

#[test]
fn malformed_and_forged_announcements_keep_nobody_out() {
    let (mut table, [host, guest]) = Table::start(Capabilities::ALL);
    let ticket = table.cluster.ticket(guest);
    let mut stranger = table.service.lobby();
    stranger.join(PlayerId::default(), &table.code);
    for text in [
        "ready".to_owned(),
        format!("ready -1 {host} {ticket}"),
        format!("ready 9 {} torch123", PlayerId::default()),
        format!("ready 9 {guest} {ticket}"),
    ] {
        stranger.set_member_attributes(&Attributes::from([("torchpass.host".into(), text)]));
        table.join();
    }
    assert_eq!(announced(&table.cluster, guest), [(Stage::Ready, 1, host)]);
}
