//! Hosts that leave, die and freeze.

use crate::bot::{Bot, agree, arena, drop_coins, game_of, signal, take_host};

#[test]
fn a_newcomer_joins_on_the_first_ticket_after_a_leave_and_a_kill() {
    let mut bots = game_of(4);
    let mut first = take_host(&mut bots);
    let mut coins = drop_coins(&mut bots);
    first.tell("leave");
    assert_eq!(first.end().0, Some(0));
    let second = agree(&bots, coins)["host"].clone();
    for bot in &bots {
        let event = if second == bot.id() {
            "became_host"
        } else {
            "host_changed"
        };
        assert!(!bot.all(event).is_empty(), "no `{event}`");
        assert_eq!(bot.all("player_left")[0]["player"], first.id());
    }

    let second = take_host(&mut bots);
    coins += drop_coins(&mut bots);
    drop(second);
    agree(&bots, coins);

    bots.push(Bot::join(&first.ticket()));
    agree(&bots, coins);
}

#[test]
fn a_frozen_host_is_replaced_and_comes_back_as_a_player() {
    let mut bots = game_of(3);
    let frozen = take_host(&mut bots);
    signal(&frozen.child, "STOP");
    let mut coins = drop_coins(&mut bots);
    agree(&bots, coins);

    signal(&frozen.child, "CONT");
    frozen.wait_for("lost_host");
    let old_host = frozen.id();
    bots.push(frozen);
    coins += drop_coins(&mut bots);
    assert_ne!(agree(&bots, coins)["host"], old_host);
}

#[test]
fn the_second_heir_takes_over_when_the_host_and_the_first_are_killed_together() {
    let mut bots = game_of(5);
    let doomed = [take_host(&mut bots), bots.remove(0)];
    let coins = drop_coins(&mut bots);
    drop(doomed);

    agree(&bots, coins);
    assert!(bots.iter().all(|b| b.all("hidden_state_lost").is_empty()));
}

#[test]
fn the_last_of_three_is_stranded_until_it_is_told_to_play_on() {
    let mut bots = game_of(3);
    bots[2].tell("play-on");
    bots[2].wait_for("refused");
    drop([take_host(&mut bots), bots.remove(0)]);
    assert_eq!(bots[0].wait_for("stranded")["is_whole"], true);
    let coins = drop_coins(&mut bots);
    assert!(bots[0].all("became_host").is_empty());

    bots[0].tell("play-on");
    agree(&bots, coins);
}

#[test]
fn five_kills_in_a_row_lose_no_coin_and_count_none_twice() {
    let mut bots = game_of(3);
    let mut coins = 0;
    for kills in 1..=5 {
        let host = take_host(&mut bots);
        coins += drop_coins(&mut bots);
        drop(host);
        assert!(agree(&bots, coins)["epoch"].as_u64() > Some(kills));

        bots.push(Bot::join(&bots[0].ticket()));
        agree(&bots, coins);
    }
}

#[test]
fn a_killed_host_rejoins_as_the_same_player_with_its_identity_file() {
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("my key").display().to_string();
    let host = Bot::play(arena(&["host", "--identity", &key]));
    let mut bots = vec![Bot::join(&host.ticket()), Bot::join(&host.ticket())];
    let id = host.id();
    drop(host);
    agree(&bots, 0);

    bots.push(Bot::play(arena(&[
        "join",
        &bots[0].ticket(),
        "--identity",
        &key,
    ])));
    assert_eq!(bots[2].id(), id);
    assert_eq!(bots[0].wait_for("player_restored")["player"], id);
    let coins = drop_coins(&mut bots);
    agree(&bots, coins);
}
