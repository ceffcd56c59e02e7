//! The host's own calls belong to its tick.

use torchpass::{RequestError, prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

#[test]
fn wages_that_fall_due_while_the_host_is_cut_off_are_paid_once() {
    each_link(game, |mut cluster| {
        let [h, a, _] = cluster.gather();
        let payday = TimeUntil::after(cluster.cx(h).now(), secs(4));
        cluster.edit(h, FARM, |farm| farm.payday = Some(payday));
        cluster.settle();
        cluster.network().isolate(h);
        cluster.run_for(secs(5));
        assert_eq!(
            [h, a].map(|it| cluster.farm(it, |farm| farm.wages)),
            [100; 2]
        );

        cluster.network().heal();
        cluster.settle();
        cluster.settle();
        assert_eq!(cluster.farm(h, |farm| farm.wages), 100);
    });
}

#[test]
fn a_call_from_a_change_hook_in_the_hosts_last_tick_runs_once() {
    each_link(game, |mut cluster| {
        let [h, a] = cluster.gather();
        cluster.edit(h, FARM, |farm| farm.health = 1);
        cluster.settle();
        cluster.edit(h, FARM, |farm| farm.health = 0);
        cluster.quit(h);

        cluster.await_successor(h);
        assert_eq!(cluster.farm(a, |farm| farm.deaths), 1);
    });
}

#[test]
fn what_the_body_of_a_call_to_all_adds_is_added_once_everywhere() {
    each_link_and_way(game, |mut cluster, going| {
        let [_, a, b] = cluster.gather();
        cluster.cx(b).send(FARM, Farm::cheer());
        cluster.migrate(going);
        assert_eq!(
            [a, b].map(|it| cluster.farm(it, |farm| farm.cheers)),
            [1; 2]
        );
    });
}

#[test]
fn a_call_from_a_body_that_runs_again_after_a_rollback_is_not_shown_twice() {
    let mut cluster = Cluster::new(1, game);
    let [h, a, b] = cluster.gather();
    cluster.network().cut_one_way(h, a);
    cluster.cx(b).send(FARM, Farm::celebrate());
    cluster.run_until(|cluster| !cluster.log(b).is_empty());
    cluster.crash(h);

    assert_eq!(cluster.await_successor(h), a);
    for player in [a, b] {
        assert_eq!(
            (
                cluster.log(player),
                cluster.farm(player, |farm| farm.cheers)
            ),
            (vec!["cheer".into()], 1)
        );
    }
}

#[test]
fn a_long_chain_of_calls_runs_to_its_end_through_a_change_of_host() {
    each_link_and_way(game, |mut cluster, going| {
        let [h, a, _] = cluster.gather();
        cluster.cx(a).send(FARM, Farm::count_down(1000));
        cluster.run_until(|cluster| cluster.farm(a, |farm| farm.wages) > 0);
        cluster.go(h, going);

        cluster.await_successor(h);
        cluster.run_for(secs(2));
        assert_eq!(cluster.farm(a, |farm| farm.wages), 1000);
    });
}

#[test]
fn only_the_host_and_its_timers_may_make_a_call_that_is_from_the_host() {
    let mut cluster = Cluster::new(1, game);
    let [h, a] = cluster.gather();
    for player in [h, a] {
        cluster.cx(player).send(FARM, Farm::pay(1));
        cluster.cx(player).send(FARM, Farm::announce("rain".into()));
    }
    cluster.cx(h).send_after(secs(0), FARM, Farm::pay(10));
    cluster.settle();

    assert_eq!(
        (cluster.farm(a, |farm| farm.wages), cluster.log(a)),
        (11, vec!["rain".into()])
    );
    assert_eq!(
        cluster.failures(a),
        [RequestError::NotHost, RequestError::NotHost]
    );
}
