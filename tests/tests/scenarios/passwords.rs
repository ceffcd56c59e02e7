//! Guessing a game's password.

use torchpass::{
    Delivery, Phase,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{story::*, town::*};

const RIGHT: &str = "swordfish";

fn locked() -> Cluster {
    let mut cluster = town();
    cluster.set_config(|| Config::default().password(RIGHT));
    cluster
}

/// Runs a join to its end, and says why it failed if it did.
fn outcome(cluster: &mut Cluster, joiner: PlayerId) -> Result<(), EndReason> {
    cluster.run_until(|it| it.session(joiner).phase() != Phase::Joining);
    match cluster.session(joiner).phase() {
        Phase::Ended => Err(cluster.ending(joiner)),
        _ => Ok(()),
    }
}

fn try_password(cluster: &mut Cluster, ticket: &Ticket, password: &str) -> Result<(), EndReason> {
    let joiner = cluster.join_with(game(), ticket, Config::default().password(password));
    outcome(cluster, joiner)
}

/// Tries a wrong password on `target` alone, with a new key. Says whether it got a verdict.
fn guess_at(cluster: &mut Cluster, target: PlayerId) -> bool {
    let (ticket, others) = (cluster.ticket(target), cluster.players());
    let guesser = cluster.join_with(game(), &ticket, Config::default().password("tuna"));
    for other in others.into_iter().filter(|&other| other != target) {
        cluster.network().cut(guesser, other);
    }
    match outcome(cluster, guesser) {
        Err(EndReason::WrongPassword) => true,
        Err(EndReason::TooManyGuesses) => false,
        other => panic!("{other:?}"),
    }
}

#[test]
fn guesses_share_one_allowance_whatever_key_link_or_host_they_meet() {
    each_way(|going| {
        let mut cluster = locked();
        let _: [_; 5] = cluster.start();
        let (started, mut verdicts) = (cluster.now(), 0);
        for _ in 0..3 {
            for _ in 0..12 {
                for target in cluster.players() {
                    verdicts += u64::from(guess_at(&mut cluster, target));
                }
            }
            cluster.migrate(going);
        }
        let allowed = 30 + (cluster.now() - started).as_secs() / 5;
        assert!(
            (30..=allowed + 2).contains(&verdicts),
            "{verdicts} of {allowed}"
        );
    });
}

#[test]
fn a_guesser_delays_newcomers_but_no_migration_and_nobody_who_has_played() {
    let mut cluster = locked();
    let [host, _, _, _, friend] = cluster.start();
    cluster.crash(friend);
    while guess_at(&mut cluster, host) {}
    let ticket = cluster.ticket(host);

    assert_eq!(
        try_password(&mut cluster, &ticket, RIGHT),
        Err(EndReason::TooManyGuesses)
    );
    cluster.restart(friend);
    cluster.migrate(Going::Crashes);
    assert_eq!(cluster.players().len(), 4);
    cluster.run_for(secs(5));
    assert_eq!(try_password(&mut cluster, &ticket, RIGHT), Ok(()));
}

#[test]
fn a_typo_counts_once_and_a_try_with_no_password_not_at_all() {
    let mut cluster = locked();
    let [host, ..] = cluster.start::<4>();
    let ticket = cluster.ticket(host);
    for _ in 0..40 {
        let joiner = cluster.join_with(game(), &ticket, Config::default());
        assert_eq!(outcome(&mut cluster, joiner), Err(EndReason::WrongPassword));
    }
    for _ in 0..25 {
        assert_eq!(
            try_password(&mut cluster, &ticket, "sordfish"),
            Err(EndReason::WrongPassword)
        );
    }
    assert_eq!(try_password(&mut cluster, &ticket, RIGHT), Ok(()));
}

#[test]
fn a_password_does_no_harm_in_a_game_that_has_none() {
    let mut cluster = town();
    let [host] = cluster.start();
    let ticket = cluster.ticket(host);
    assert_eq!(try_password(&mut cluster, &ticket, RIGHT), Ok(()));
    let heir = cluster.migrate(Going::Leaves);
    cluster.join();
    assert_eq!(cluster.cx(heir).players().len(), 2);
}

/// All that a joiner with this password says, before it has an answer, to one who holds the ticket.
fn first_words(password: &str) -> Vec<Vec<u8>> {
    let mut cluster = locked();
    let [host] = cluster.start();
    cluster.hang(host);
    cluster.network().tap(host);
    cluster.join_with(
        game(),
        &cluster.ticket(host),
        Config::default().password(password),
    );
    cluster.run_for(secs(2));
    let packets = cluster.network().take_tapped(host).into_iter();
    packets
        .filter(|it| it.delivery == Delivery::Reliable)
        .map(|it| it.bytes.to_vec())
        .collect()
}

#[test]
fn a_joiners_hello_does_not_depend_on_its_password() {
    assert!(!first_words(RIGHT).is_empty());
    assert_eq!(first_words(RIGHT), first_words("tuna"));
}

#[test]
fn a_password_is_the_same_however_it_was_typed_and_an_empty_one_is_none() {
    for (hosts, joiners) in [("caf\u{e9}", "cafe\u{301}\r\n"), (" ", "anything")] {
        let mut cluster = town();
        let host = cluster.host_with(game(), Config::default().password(hosts));
        let ticket = cluster.ticket(host);
        assert_eq!(try_password(&mut cluster, &ticket, joiners), Ok(()));
    }
}

#[test]
fn a_player_who_challenges_and_then_hangs_does_not_hold_up_a_join() {
    for steps in 0..8 {
        let mut cluster = locked();
        let [host, heir] = cluster.start();
        let joiner = cluster.join_with(
            game(),
            &cluster.ticket(host),
            Config::default().password(RIGHT),
        );
        cluster
            .network()
            .set_path(joiner, host, Conditions::default().latency(millis(100)));
        (0..steps).for_each(|_| cluster.step());
        cluster.hang(heir);
        assert!(cluster.run_until(|it| it.session(joiner).phase() == Phase::Playing) < secs(3));
    }
}
