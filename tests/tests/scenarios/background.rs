//! A player whose game is out of sight, as in a hidden tab.

use torchpass::{
    MigrationReason,
    prelude::*,
    sim::{Cluster, Conditions},
};

const SECOND: Duration = Duration::from_secs(1);

fn cluster() -> Cluster {
    let cluster = Cluster::new(1, || Game::new("background", "1"));
    cluster.network().set_conditions(Conditions::mobile());
    cluster
}

fn count(cluster: &Cluster, player: PlayerId, is_wanted: fn(&Event) -> bool) -> usize {
    cluster
        .events(player)
        .iter()
        .filter(|it| is_wanted(it))
        .count()
}

#[test]
fn it_ranks_last_until_it_is_back() {
    let mut cluster = cluster();
    let [host, first, second] = cluster.start();
    for (is_hidden, order) in [(true, [second, first]), (false, [first, second])] {
        cluster.session(first).set_in_background(is_hidden);
        cluster.run_for(5 * SECOND);
        assert_eq!(cluster.session(host).candidates(), order);
    }
}

#[test]
fn a_host_hands_over_and_keeps_its_seat_even_at_two_frames_a_second() {
    let mut cluster = cluster();
    let [host, hidden, shown] = cluster.start();
    cluster.session(hidden).set_in_background(true);
    cluster.run_for(SECOND);
    cluster.session(host).set_in_background(true);
    cluster.set_frame_rate(host, 2);
    cluster.run_for(60 * SECOND);

    assert_eq!(cluster.hosts(), [shown]);
    let migration = cluster.session(shown).last_migration().unwrap();
    assert_eq!(
        (migration.reason, migration.ticks_lost),
        (MigrationReason::HandedOver, 0)
    );
    assert_eq!(
        count(&cluster, shown, |it| matches!(it, Event::PlayerLeft { .. })),
        0
    );
}

#[test]
fn a_host_plays_on_until_someone_is_fit() {
    let mut cluster = cluster();
    let [host, other] = cluster.start();
    cluster.session(other).set_in_background(true);
    cluster.run_for(SECOND);
    cluster.session(host).set_in_background(true);
    cluster.run_for(30 * SECOND);
    assert_eq!(
        count(&cluster, host, |it| matches!(
            it,
            Event::LostHost | Event::HandoverFailed
        )),
        0
    );

    let newcomer = cluster.join();
    cluster.run_for(5 * SECOND);
    assert_eq!(cluster.hosts(), [newcomer]);
}

#[test]
fn coming_back_does_not_undo_the_games_own_word_on_fitness() {
    let mut cluster = cluster();
    let [host, phone, other] = cluster.start();
    cluster.session(phone).set_fit_to_host(false);
    for is_hidden in [true, false] {
        cluster.session(phone).set_in_background(is_hidden);
        cluster.run_for(2 * SECOND);
        assert_eq!(cluster.session(host).candidates(), [other, phone]);
    }
}

#[test]
fn a_handover_that_failed_is_tried_again() {
    let mut cluster = cluster();
    let [host, heir] = cluster.start();
    cluster.run_for(SECOND);
    cluster.hang(heir);
    cluster.session(host).set_in_background(true);
    cluster.run_until(|cluster| cluster.events(host).contains(&Event::HandoverFailed));
    cluster.resume(heir);
    cluster.run_for(10 * SECOND);
    assert_eq!(cluster.hosts(), [heir]);
}
