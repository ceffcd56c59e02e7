//! Going from level to level, and back.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

/// What a game does on `LevelChanged`.
fn load(cx: &mut Context) {
    for name in ["chest", "barrel"] {
        cx.place(
            name,
            Chest {
                paint: 1,
                ..Chest::default()
            },
        );
    }
}

fn is_level_news(event: &Event) -> bool {
    matches!(event, Event::LevelChanged { .. })
}

/// Runs the players' main loops for a while.
fn play(cluster: &mut Cluster) {
    cluster.play_for(secs(1), |cluster, player| {
        if cluster.take_events(player).iter().any(is_level_news) {
            load(&mut cluster.cx(player));
        }
    });
    cluster.assert_agreement();
}

fn enter(cluster: &mut Cluster, level: &str) {
    cluster.cx(cluster.current_host()).enter_level(level.into());
    play(cluster);
}

fn seeds(cluster: &mut Cluster, player: PlayerId) -> [Option<u32>; 2] {
    let cx = cluster.cx(player);
    assert!(cx.iter::<Chest>().all(|(_, chest)| chest.paint == 1));
    ["chest", "barrel"].map(|name| Some(cx.get(cx.placed::<Chest>(name))?.seeds))
}

/// Leaves a farm with its chest half empty and trapped, and its barrel gone.
fn leave_the_farm(cluster: &mut Cluster) -> Ref<Chest> {
    enter(cluster, "farm");
    let mut cx = cluster.cx(cluster.current_host());
    let chest = cx.placed::<Chest>("chest");
    cx.with(chest, |chest, _| {
        (chest.seeds, chest.trap) = (5, "poison needle".into())
    });
    cx.despawn(cx.placed::<Chest>("barrel"));
    enter(cluster, "mine");
    chest
}

#[test]
fn a_level_is_as_it_was_left_after_a_change_of_host() {
    each_link_and_way(game, |mut cluster, going| {
        let [_, a, _, _, outsider] = cluster.gather();
        cluster.network().tap(outsider);
        let chest = leave_the_farm(&mut cluster);
        assert_eq!(seeds(&mut cluster, outsider), [Some(10); 2]);
        cluster.migrate(going);
        let late = cluster.join();
        enter(&mut cluster, "farm");

        for player in [a, outsider, late] {
            assert_eq!(seeds(&mut cluster, player), [Some(5), None]);
        }
        assert_eq!(
            cluster.read(a, chest, |chest| chest.trap.clone()),
            "poison needle"
        );
        assert!(!cluster.was_sent(outsider, "poison needle"));
        // Only the barrel was destroyed.
        assert_eq!(cluster.farm(a, |farm| farm.deaths), 1);
    });
}

#[test]
fn a_level_that_was_left_is_in_a_save_and_its_timers_wait_for_it() {
    let mut cluster = Cluster::new(1, game);
    let h = cluster.host();
    let chest = leave_the_farm(&mut cluster);
    cluster.cx(h).send_after(secs(1), chest, Chest::refill(2));
    cluster.run_for(secs(2));
    let saved = cluster.session(h).capture().unwrap();

    let start = |config| Session::host_saved(game(), &saved, config);
    cluster.relaunch(h, Config::default(), start).unwrap();
    play(&mut cluster);
    enter(&mut cluster, "farm");
    assert_eq!(seeds(&mut cluster, h), [Some(7), None]);
    assert_eq!(
        cluster.read(h, chest, |chest| chest.trap.clone()),
        "poison needle"
    );
}

#[test]
fn setting_a_level_starts_it_afresh() {
    let mut cluster = Cluster::new(1, game);
    let [h, a] = cluster.gather();
    leave_the_farm(&mut cluster);
    cluster.cx(h).set_level("farm".into());
    play(&mut cluster);
    assert_eq!(seeds(&mut cluster, a), [Some(10); 2]);
}

#[test]
fn a_chest_that_a_guest_loaded_first_is_stocked_once_whenever_the_host_goes() {
    for host_loads_for in [None, Some(0), Some(1), Some(5)] {
        each_link_and_way(game, |mut cluster, going| {
            let [h, a, b] = cluster.gather();
            cluster.cx(h).set_level("farm".into());
            cluster.settle();
            load(&mut cluster.cx(a));
            if let Some(ticks) = host_loads_for {
                load(&mut cluster.cx(h));
                cluster.run_for(ticks * TICK);
            }
            cluster.go(h, going);
            cluster.await_successor(h);
            load(&mut cluster.cx(b));
            cluster.settle();

            assert_eq!([a, b].map(|it| seeds(&mut cluster, it)), [[Some(10); 2]; 2]);
        });
    }
}

#[test]
fn guests_hear_of_a_level_before_the_host_blocks_to_load_it() {
    let changes: [fn(&mut Context); 2] = [
        |cx| cx.set_level("mine".into()),
        |cx| cx.enter_level("mine".into()),
    ];
    for change in changes {
        each_link(game, |mut cluster| {
            let [h, a] = cluster.gather();
            change(&mut cluster.cx(h));
            cluster.run_until(|cluster| cluster.count_events(h, is_level_news) == 1);
            cluster.hang(h);
            cluster.run_for(secs(1));
            assert_eq!(cluster.count_events(a, is_level_news), 1);
        });
    }
}

#[test]
fn a_rollback_to_before_the_first_level_is_announced() {
    let mut cluster = Cluster::new(1, game);
    let [h, a, b] = cluster.gather();
    cluster.network().cut_one_way(h, a);
    cluster.cx(h).set_level("farm".into());
    cluster.run_until(|cluster| cluster.count_events(b, is_level_news) == 1);
    load(&mut cluster.cx(b));
    cluster.crash(h);
    cluster.await_successor(h);

    assert!(cluster.events(b).contains(&Event::LevelCleared));
    assert_eq!(
        (
            cluster.cx(b).level().is_none(),
            cluster.cx(b).iter::<Chest>().count()
        ),
        (true, 0)
    );
}

/// Leaves a farm whose chest is `owner`'s.
fn leave_a_chest(cluster: &mut Cluster, owner: PlayerId, orphan: Orphan) -> Ref<Chest> {
    enter(cluster, "farm");
    let mut cx = cluster.cx(cluster.current_host());
    let chest = cx.placed::<Chest>("chest");
    cx.set_owner(chest, Some(owner), orphan);
    enter(cluster, "mine");
    chest
}

#[test]
fn a_transfer_reaches_into_a_level_that_was_left() {
    let mut cluster = Cluster::new(1, game);
    let [h, old, new] = cluster.gather();
    let chest = leave_a_chest(&mut cluster, old, Orphan::Hold);
    cluster.leave(old);
    play(&mut cluster);

    cluster.cx(h).transfer_player(old, new);
    enter(&mut cluster, "farm");
    assert_eq!(cluster.cx(h).owner(chest), Some(new));
}

#[test]
fn after_a_load_objects_in_a_level_that_was_left_wait_five_minutes_too() {
    let mut cluster = Cluster::new(1, game);
    let [h, friend] = cluster.gather();
    let chest = leave_a_chest(&mut cluster, friend, Orphan::Unowned);
    let saved = cluster.session(h).capture().unwrap();
    cluster.crash(friend);
    let load = |config| Session::host_saved(game(), &saved, config);
    cluster.relaunch(h, Config::default(), load).unwrap();

    enter(&mut cluster, "farm");
    assert_eq!(cluster.cx(h).owner(chest), Some(friend));
    cluster.idle_for(secs(300));
    assert_eq!(cluster.cx(h).owner(chest), None);
}
