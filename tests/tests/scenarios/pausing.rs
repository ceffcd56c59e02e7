//! The game's clock can stand still.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

#[test]
fn a_pause_stops_the_clock_and_the_timers_through_a_change_of_host() {
    each_link_and_way(game, |mut cluster, going| {
        let [h, a, b] = cluster.gather();
        cluster.cx(h).send_after(secs(2), FARM, Farm::pay(1));
        cluster.cx(h).set_paused(true);
        let paused_at = cluster.cx(h).now();
        cluster.settle();
        let played = cluster.farm(h, |farm| farm.played);
        cluster.migrate(going);
        let late = cluster.join();
        cluster.cx(b).send(FARM, Farm::cheer());
        cluster.idle_for(secs(30));

        assert_eq!(
            cluster.farm(b, |farm| (farm.wages, farm.played, farm.cheers)),
            (0, played, 1)
        );
        for player in [a, b, late] {
            let cx = cluster.cx(player);
            assert!(cx.is_paused() && cx.now() >= paused_at && cx.now() - paused_at < millis(300));
        }

        cluster.settle();
        cluster.cx(a).set_paused(false);
        let waited = cluster.run_until(|cluster| cluster.farm(a, |farm| farm.wages) == 1);
        assert!((millis(1900)..millis(2300)).contains(&waited), "{waited:?}");
        assert_eq!(
            cluster.count_events(b, |it| matches!(it, Event::PauseChanged { .. })),
            2
        );
    });
}

#[test]
fn a_game_that_was_saved_in_a_pause_loads_with_the_time_that_its_timers_had_left() {
    let mut cluster = Cluster::new(1, game);
    let h = cluster.host();
    cluster.cx(h).send_after(secs(2), FARM, Farm::pay(1));
    cluster.cx(h).set_paused(true);
    cluster.run_for(secs(10));
    let saved = cluster.session(h).capture().unwrap();

    let load = |config| Session::host_saved(game(), &saved, config);
    cluster.relaunch(h, Config::default(), load).unwrap();
    let waited = cluster.run_until(|cluster| cluster.farm(h, |farm| farm.wages) == 1);
    assert!((millis(1900)..millis(2100)).contains(&waited), "{waited:?}");
}

#[test]
fn a_player_who_missed_a_pause_is_set_back_to_it_and_fires_no_timer_early() {
    each_link(game, |mut cluster| {
        let [h, a, _] = cluster.gather();
        cluster.cx(h).send_after(secs(20), FARM, Farm::pay(1));
        cluster.settle();
        cluster.network().isolate(a);
        cluster.cx(h).set_paused(true);
        cluster.run_for(secs(40));
        cluster
            .cx(a)
            .invoke(secs(1), |cx| _ = cx.send(FARM, Farm::cheer()));
        cluster.network().heal();
        cluster.settle();
        cluster.session(h).hand_over(Some(a)).unwrap();
        cluster.await_successor(h);

        cluster.cx(a).set_paused(false);
        cluster.run_for(secs(2));
        assert_eq!(cluster.farm(a, |farm| (farm.wages, farm.cheers)), (0, 1));
    });
}
