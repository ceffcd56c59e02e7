use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{story::*, town::*};

#[test]
fn a_flag_that_goes_up_and_down_while_acknowledgements_are_lost_ends_down() {
    let mut cluster = town();
    let [h, a, _] = cluster.start();
    cluster.network().cut_one_way(a, h);

    for flag in [1, 0] {
        cluster.edit(h, TOWN, |town| town.flag = flag);
        cluster.run_for(4 * TICK);
    }

    for player in [h, a] {
        assert_eq!(
            cluster.read(player, TOWN, |town| town.flag_changes.clone()),
            [(0, 1), (1, 0)]
        );
    }
}

#[test]
fn a_player_who_saw_a_value_that_came_and_went_is_put_right_by_a_new_host_who_did_not() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    cluster.network().cut_one_way(h, a);
    cluster.edit(h, TOWN, |town| town.flag = 1);
    cluster.run_until(|cluster| cluster.read(b, TOWN, |town| town.flag) == 1);
    cluster.network().heal();
    cluster.network().cut_one_way(h, b);
    cluster.edit(h, TOWN, |town| town.flag = 0);
    cluster.run_for(secs(1));

    cluster.crash(h);
    cluster.await_successor(h);

    assert_eq!(cluster.read(b, TOWN, |town| town.flag), 0);
}

#[test]
fn an_old_update_cannot_bring_back_a_despawned_object() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.network().tap(a);
        let thing = cluster.cx(h).spawn(Thing::worth(1));
        cluster.settle();
        cluster.edit(h, thing, |thing| thing.value = 2);
        cluster.settle();
        let old_packets = cluster.network().take_tapped(a);

        cluster.network().cut_one_way(h, a);
        cluster.cx(h).despawn(thing);
        cluster.run_for(4 * TICK);
        cluster.network().heal();
        cluster.run_until(|cluster| !cluster.cx(a).exists(thing));
        for packet in old_packets {
            assert!(
                cluster
                    .network()
                    .inject(packet.from, a, packet.delivery, &packet.bytes)
            );
        }
        cluster.migrate(going);

        assert!(cluster.values(a).is_empty() && cluster.values(b).is_empty());
        assert_eq!(cluster.read(a, TOWN, |town| town.despawned.clone()), [2]);
    });
}

#[test]
fn ticks_stay_whole_and_rising_when_frames_are_lost_repeated_and_reordered() {
    for seed in 0..5 {
        let mut cluster = Cluster::new(seed, game);
        let [h, a] = cluster.start();
        let thing = cluster.cx(h).spawn(Thing::default());
        cluster.settle();
        let rough = Conditions::default().latency(millis(30)).jitter(millis(80));
        cluster
            .network()
            .set_conditions(rough.loss(0.2).duplication(0.3).reordering(0.3));

        let mut ticks = Vec::new();
        for step in 0..200 {
            // The two fields change in turn, so in a whole tick they are at most one apart.
            if step % 4 == 0 {
                cluster.edit(h, TOWN, |town| town.coins += 1);
            } else if step % 4 == 2 {
                cluster.edit(h, thing, |thing| thing.value += 1);
            }
            cluster.step();
            let apart = cluster.coins(a) - cluster.read(a, thing, |thing| thing.value);
            assert!(apart <= 1, "seed {seed}");
            ticks.push(cluster.cx(a).tick());
        }
        cluster.settle();

        assert!(ticks.is_sorted(), "seed {seed}");
        assert_eq!((cluster.coins(a), cluster.values(a)), (50, vec![50]));
    }
}

#[test]
fn deadlines_and_stopwatches_count_through_a_migration_on_clocks_hours_apart() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, b] = cluster.start();
        cluster.network().set_clock_drift(b, 500);
        let (started, now) = (cluster.now(), cluster.cx(h).now());
        cluster.edit(h, TOWN, |town| {
            town.round_ends = Some(TimeUntil::after(now, secs(30)));
            town.opened = TimeSince::start(now);
        });
        cluster.run_for(secs(10));

        cluster.go(h, going);
        let mut times = Vec::new();
        for _ in 0..240 {
            cluster.step();
            times.push(cluster.cx(b).now());
        }

        assert!(times.is_sorted());
        let passed = cluster.now() - started;
        for player in [a, b] {
            let cx = cluster.cx(player);
            let town = cx.get(TOWN).unwrap();
            assert!(
                town.round_ends
                    .unwrap()
                    .remaining(cx.now())
                    .abs_diff(secs(30) - passed)
                    < millis(50)
            );
            assert!(town.opened.elapsed(cx.now()).abs_diff(passed) < millis(50));
        }
    });
}

#[test]
fn a_month_old_game_sends_a_long_idle_object_and_keeps_exact_time() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().tick_rate(60));
    let [h, a] = cluster.start();
    let thing = cluster.cx(h).spawn(Thing::worth(1));
    cluster.settle();
    cluster.leave(a);
    cluster.ending(a);
    cluster.freeze(h);
    cluster.network().advance(secs(30 * 24 * 60 * 60));
    cluster.resume(h);
    let b = cluster.join();
    let idle_from = cluster.cx(h).tick().get();
    cluster.run_for(secs(70_100 / 60));
    assert!(cluster.cx(h).tick().get() - idle_from > 70_000);

    let now = cluster.cx(h).now();
    cluster.edit(h, thing, |thing| thing.value = 2);
    cluster.edit(h, TOWN, |town| town.opened = TimeSince::start(now));
    cluster.settle();

    assert!(now.as_duration() > secs(30 * 24 * 60 * 60));
    assert_eq!(cluster.values(b), [2]);
    assert_eq!(
        cluster.read(b, TOWN, |town| town.opened.elapsed(now + millis(50))),
        millis(50)
    );
    let deadline = TimeUntil::after(now, millis(50));
    assert!(
        deadline.is_due(now + millis(50)) && !deadline.is_due(now + Duration::from_micros(49_999))
    );
}

#[test]
fn the_host_ticks_at_the_configured_rate() {
    for rate in [10, 30, 60] {
        let mut cluster = town();
        cluster.set_config(move || Config::default().tick_rate(rate));
        let [_, a] = cluster.start();
        cluster.run_for(secs(2));
        let before = cluster.cx(a).tick().get();

        cluster.run_for(secs(10));

        assert!(
            (cluster.cx(a).tick().get() - before).abs_diff(u64::from(rate) * 10) <= 1,
            "{rate}"
        );
    }
}

#[test]
fn a_slow_uplink_does_not_set_a_players_clock_far_ahead() {
    let mut cluster = town();
    let [h, a] = cluster.start();

    let slow = Conditions::default().latency(millis(1600));
    cluster.network().set_path(a, h, slow);
    cluster.run_for(secs(20));

    let ahead = cluster.cx(a).now() - cluster.cx(h).now();
    assert!(ahead < millis(300), "{ahead:?}");
    assert_eq!(cluster.current_host(), h);
}
