//! No order of graceful leaves loses anything.

use torchpass::{
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{farm::*, story::*};

const GOODBYES: [fn(&mut Cluster, PlayerId); 2] = [Cluster::leave, Cluster::quit];

#[test]
fn the_last_player_has_everything_however_the_other_three_leave() {
    let orders = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    for (order, gap) in orders
        .into_iter()
        .flat_map(|order| [0, 40, 150].map(|gap| (order, gap)))
    {
        for goodbye in GOODBYES {
            each_link(game, |mut cluster| {
                let players: [PlayerId; 4] = cluster.gather();
                cluster.fill_bags(&players);
                cluster.edit(players[0], FARM, |farm| farm.wages = 5);
                for leaver in order {
                    goodbye(&mut cluster, players[leaver]);
                    cluster.run_for(millis(gap));
                }

                cluster.run_until(|cluster| {
                    cluster.players() == [players[3]] && cluster.hosts() == [players[3]]
                });
                let kept = (
                    cluster.whole_bags(&players),
                    cluster.farm(players[3], |farm| farm.wages),
                );
                assert_eq!(kept, (4, 5), "in the order {order:?}, {gap} ms apart");
            });
        }
    }
}

#[test]
fn a_leavers_last_write_and_last_call_arrive() {
    for (seed, goodbye) in (0..40).zip(GOODBYES.into_iter().cycle()) {
        let mut cluster = Cluster::new(seed, game);
        cluster
            .network()
            .set_conditions(Conditions::default().jitter(millis(30)).loss(0.05));
        let [h, a] = cluster.start();
        cluster.cx(a).send(FARM, Farm::count_down(1));
        cluster.edit(a, Ref::player(a), |it: &mut Farmer| it.gifts = 3);
        goodbye(&mut cluster, a);

        cluster.run_until(|cluster| cluster.cx(h).player(a).is_none());
        assert_eq!(cluster.read(h, Ref::player(a), |it: &Farmer| it.gifts), 3);
        assert_eq!(cluster.farm(h, |farm| farm.wages), 1);
    }
}

#[test]
fn the_last_heir_passes_the_game_on_when_it_leaves_just_after_a_crash() {
    each_link(game, |mut cluster| {
        let players @ [h, a, b, c] = cluster.gather();
        cluster.fill_bags(&players);
        cluster.crash(h);
        cluster.crash(a);
        cluster.leave(b);

        assert_eq!(cluster.ending(b), EndReason::Left);
        assert_eq!(cluster.await_successor(b), c);
        assert_eq!(cluster.whole_bags(&players), 4);
    });
}

#[test]
fn a_player_whom_nobody_hears_still_gets_to_leave() {
    let mut cluster = Cluster::new(1, game);
    let [_, a, _] = cluster.gather();
    cluster.network().isolate(a);
    cluster.leave(a);
    assert!(cluster.run_until(|cluster| !cluster.players().contains(&a)) < secs(4));
}

#[test]
fn a_leavers_last_call_outlasts_a_blip_or_is_reported() {
    for (blip, arrives) in [(secs(4), true), (secs(12), false)] {
        let mut cluster = Cluster::new(1, game);
        let [h, _, b] = cluster.gather();
        cluster.network().isolate(b);
        cluster.cx(b).send(FARM, Farm::cheer());
        cluster.leave(b);
        cluster.run_for(blip);
        cluster.network().heal();

        assert_eq!(cluster.ending(b), EndReason::Left);
        assert_eq!(cluster.farm(h, |farm| farm.cheers), u32::from(arrives));
        assert_eq!(cluster.failures(b).is_empty(), arrives);
    }
}

#[test]
fn a_host_that_leaves_while_offline_is_handed_what_nobody_took() {
    for is_offline in [true, false] {
        let mut cluster = Cluster::new(1, game);
        let [h, _, _] = cluster.gather();
        if is_offline {
            cluster.network().isolate(h);
        }
        cluster.leave(h);
        cluster.ending(h);
        let dropped = cluster.count_events(h, |event| matches!(event, Event::PlayDropped { .. }));
        assert_eq!(dropped, usize::from(is_offline));
    }
}

#[test]
fn hosts_who_quit_in_a_row_never_leave_two_behind() {
    for (seed, gap) in (0..24).zip([0, 30, 60, 100].into_iter().cycle()) {
        let mut cluster = Cluster::new(seed, game);
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(30)).jitter(millis(30)));
        let players: [PlayerId; 8] = cluster.start();
        for _ in 0..3 {
            let last = cluster.hosts();
            cluster.quit(last[0]);
            cluster.run_until(|cluster| !cluster.hosts().is_empty());
            cluster.run_for(millis(gap));
        }
        cluster.play_for(secs(4), |cluster, _| assert_eq!(cluster.hosts().len(), 1));
        let left = cluster.players();
        assert!(
            left.len() == players.len() - 3 && cluster.cx(left[0]).players().len() == left.len()
        );
    }
}
