//! A world that most players hold only a part of, through a change of host.

use torchpass::{
    ControlError, Group, Snapshot, SnapshotError,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{
    story::{Going, Story, each_link_and_way, each_way, millis, secs},
    wilds::{Cairn, Deer, FAR, Hunt, News, WILDS, Wilds, camp, game},
};

const GOLDEN: &[u8] = include_bytes!("../../golden/saved-game-2-views.save");
const CAVE: Group = Group(7);

/// Enough that a backup takes several ticks.
fn release_a_herd(cluster: &mut Cluster, size: usize) {
    for n in 0..size {
        cluster.release(Deer {
            pace: 1.0 + n as f32 / 100.0,
            ..Deer::at(FAR)
        });
    }
}

#[test]
fn a_new_host_has_the_whole_world_and_goes_on_with_the_same_views() {
    each_link_and_way(game, |mut cluster, going| {
        let [old, .., guest] = cluster.gather::<4>();
        // The guest's slots will not be the ones that it had.
        let [far, gone, near, grouped] = [FAR, camp(3), camp(3), camp(3)].map(|at| {
            cluster.release(Deer {
                meat: 9,
                ..Deer::at(at)
            })
        });
        cluster.cx(old).set_group(grouped, Some(CAVE));
        cluster.settle();
        cluster.cx(old).despawn(gone);
        cluster.news(guest);

        let new = cluster.migrate(going);
        assert_eq!(
            [far, near, grouped].map(|deer| cluster.read(new, deer, |it| it.meat)),
            [9; 3]
        );
        assert_eq!(cluster.news(guest), [], "nothing in view came or went");
        assert_eq!(
            [far, near, grouped].map(|it| cluster.cx(guest).exists(it)),
            [false, true, false]
        );
        cluster.drive(far, camp(3));
        assert_eq!(cluster.news(guest), [News::Came(far.id())]);
    });
}

#[test]
fn a_crash_resumes_from_one_tick_and_calls_since_then_run_again() {
    for seed in 0..8 {
        let mut cluster = Cluster::new(seed, game);
        cluster
            .network()
            .set_conditions(Conditions::default().latency(millis(30)));
        let [old, .., guest] = cluster.gather::<4>();
        release_a_herd(&mut cluster, 300);
        let deer = cluster.release(Deer {
            meat: 1000,
            ..Deer::at(FAR)
        });
        let mut calls = 0;
        cluster.play_for(millis(1000 + 25 * seed), |cluster, player| {
            if player == guest {
                cluster.cx(guest).send(WILDS, Wilds::butcher(deer));
                calls += 1;
            }
        });
        cluster.crash(old);
        let new = cluster.await_successor(old);
        assert_eq!(
            (
                cluster.read(new, WILDS, |it| it.meat),
                cluster.read(new, deer, |it| it.meat)
            ),
            (calls, 1000 - calls)
        );
    }
}

#[test]
fn an_owner_keeps_its_latest_writes_though_its_row_moves() {
    each_way(|going| {
        let mut cluster = Cluster::new(1, game);
        let [old, heir, _, guest] = cluster.gather();
        // It sees an older hunter only after its own, and a new host lists its own first.
        let (hunter, other) = (cluster.hunter(guest), cluster.hunter(heir));
        cluster
            .cx(old)
            .set_owner(other, Some(guest), Orphan::Despawn);
        cluster.settle();
        cluster.network().cut_one_way(guest, old);
        cluster.edit(guest, hunter, |it| it.at[1] = 3.0);
        cluster.go(old, going);
        let new = cluster.await_successor(old);
        assert_eq!(
            [hunter, other].map(|hunter| cluster.read(new, hunter, |it| it.at)),
            [[300.0, 3.0], camp(1)]
        );
    });
}

#[test]
fn what_dies_with_the_old_host_is_seen_to_die() {
    each_way(|going| {
        let mut cluster = Cluster::new(1, game);
        let [old, .., guest] = cluster.gather::<4>();
        let deer = cluster.release(Deer::at(camp(3)));
        cluster.cx(old).set_owner(deer, Some(old), Orphan::Despawn);
        cluster.migrate(going);
        assert_eq!(
            cluster.news(guest),
            [News::Came(deer.id()), News::Died(deer.id())]
        );
    });
}

#[test]
fn placed_objects_keep_their_plain_fields_out_of_view_and_through_a_takeover() {
    each_way(|going| {
        let mut cluster = Cluster::new(1, game);
        let [old, heir, _, guest] = cluster.gather();
        cluster.cx(old).set_level("moor".into());
        cluster.settle();
        let place = |cluster: &mut Cluster, player| {
            ["kept", "fallen"].map(|name| {
                cluster
                    .cx(player)
                    .place(
                        name,
                        Cairn {
                            tile: (300, 50),
                            stones: 1,
                            carving: name,
                        },
                    )
                    .unwrap()
            })
        };
        let [kept, fallen] = place(&mut cluster, old);
        for player in [heir, guest] {
            assert_eq!(place(&mut cluster, player), [kept, fallen]);
            assert!(!cluster.cx(player).exists(kept));
        }
        cluster.edit(old, kept, |it| it.stones = 5);
        cluster.cx(old).despawn(fallen);

        assert_eq!(cluster.migrate(going), heir);
        let hunter = cluster.hunter(guest);
        for y in [50.0, 0.0, 50.0] {
            cluster.edit(guest, hunter, |it| it.at[1] = y);
            cluster.settle();
            assert_eq!(cluster.cx(guest).exists(kept), y == 50.0);
        }
        for player in [heir, guest] {
            assert_eq!(
                cluster.read(player, kept, |it| (it.stones, it.carving)),
                (5, "kept")
            );
            assert!(!cluster.cx(player).exists(fallen));
        }
    });
}

#[test]
fn a_host_that_hands_over_keeps_its_world_until_it_has_been_sent_the_next() {
    let mut cluster = Cluster::new(1, game);
    cluster
        .network()
        .set_conditions(Conditions::default().latency(millis(50)));
    let [old, new] = cluster.gather();
    let far = cluster.release(Deer {
        meat: 9,
        ..Deer::at(FAR)
    });
    cluster.session(old).hand_over(None).unwrap();
    cluster.run_until(|cluster| cluster.cx(old).host() == new);
    assert!(!cluster.cx(old).exists(far));
    cluster.crash(new);
    assert_eq!(cluster.await_successor(new), old);
    assert_eq!(cluster.read(old, far, |it| it.meat), 9);
}

#[test]
fn a_player_with_only_a_view_never_hosts_or_saves() {
    let mut cluster = Cluster::new(1, game);
    let [host, first, second, guest] = cluster.gather();
    assert!(matches!(
        cluster.session(first).capture(),
        Err(SnapshotError::OnlyAView)
    ));
    [host, first, second]
        .into_iter()
        .for_each(|it| cluster.crash(it));
    cluster.await_stranded(guest);
    assert_eq!(
        cluster.count_events(guest, |it| matches!(
            it,
            Event::Stranded {
                is_whole: false,
                can_play_on: false,
                ..
            }
        )),
        1
    );
    assert_eq!(
        cluster.session(guest).play_on(),
        Err(ControlError::OnlyAView)
    );
    assert!(matches!(
        cluster.session(guest).capture_partial(),
        Err(SnapshotError::OnlyAView)
    ));
}

#[test]
fn a_stranded_heir_saves_the_whole_world() {
    let mut cluster = Cluster::new(1, game);
    let [_, heir, _] = cluster.gather();
    let far = cluster.release(Deer {
        meat: 9,
        ..Deer::at(FAR)
    });
    cluster.settle();
    cluster.network().isolate(heir);
    cluster.await_stranded(heir);
    let (mut later, host) = load(&cluster.session(heir).capture().unwrap());
    assert_eq!(later.read(host, far, |it| it.meat), 9);
}

/// It is hosted by the same player as the first of any cluster of this seed.
fn load(snapshot: &Snapshot) -> (Cluster, PlayerId) {
    let mut cluster = Cluster::new(1, game);
    let host = cluster
        .launch(Config::default(), |config| {
            Session::host_saved(game(), snapshot, config)
        })
        .unwrap();
    (cluster, host)
}

#[test]
fn a_save_has_the_views_and_groups() {
    let mut cluster = Cluster::new(1, game);
    let [host, first, second] = cluster.gather();
    let named = |name: &str, at| Deer {
        name: name.into(),
        ..Deer::at(at)
    };
    let [lure, _, inside] = [
        named("lure", FAR),
        named("outside", FAR),
        named("inside", camp(0)),
    ]
    .map(|it| cluster.release(it));
    let hunter = cluster.hunter(host);
    let mut cx = cluster.cx(host);
    cx.set_group(inside, Some(CAVE));
    cx.set_view(host, View::around(hunter, 1.0).and_around(lure, 1.0));
    cx.set_view(first, View::groups([CAVE]));
    cx.set_view(second, View::everything());
    cluster.settle();
    cluster.cx(host).despawn(lure);
    cluster.settle();

    let fresh = cluster.session(host).capture().unwrap();
    for snapshot in [fresh, Snapshot::from_bytes(GOLDEN).unwrap()] {
        let (mut cluster, host) = load(&snapshot);
        let players = [host, cluster.join(), cluster.join()];
        cluster.settle();
        let seen = players.map(|player| {
            let cx = cluster.cx(player);
            let mut names = Vec::from_iter(
                cx.iter::<Deer>()
                    .filter(|&(it, _)| cx.is_in_view(it))
                    .map(|(_, it)| it.name.clone()),
            );
            names.sort();
            names.join(" ")
        });
        assert_eq!(seen, ["outside", "inside outside", "inside outside"]);
    }
}

#[test]
fn everyone_is_told_of_a_late_backup_and_requests_are_kept_until_it_comes() {
    let mut cluster = Cluster::new(1, game);
    cluster.set_config(|| Config::default().heirs(1));
    let [host, heir, guest] = cluster.gather();
    let deer = cluster.release(Deer {
        meat: 9,
        ..Deer::at(FAR)
    });
    cluster.settle();
    let backup = |cluster: &mut Cluster| cluster.session(guest).backups().next().unwrap();
    assert!(backup(&mut cluster).age.unwrap() < millis(200) && backup(&mut cluster).heir == heir);

    // This takes half a minute to send.
    cluster
        .network()
        .set_path(host, heir, Conditions::default().bandwidth(30_000));
    let mut rng = fastrand::Rng::with_seed(1);
    cluster.edit(host, deer, |it| {
        it.tracks.extend((0..200_000).map(|_| rng.u32(..)))
    });
    let is_late = |it: &Event| matches!(it, Event::BackupLate { .. });
    let took = cluster.run_until(|cluster| cluster.count_events(host, is_late) == 1);
    assert!(
        (secs(2) - millis(100)..millis(2400)).contains(&took),
        "{took:?}"
    );
    cluster.cx(guest).send(WILDS, Wilds::butcher(deer));
    cluster.run_for(secs(12));
    assert!(backup(&mut cluster).is_late && backup(&mut cluster).age.unwrap() > secs(13));
    assert_eq!(
        [host, heir, guest].map(|it| cluster.count_events(it, is_late)),
        [1; 3]
    );

    cluster.go(host, Going::Crashes);
    assert_eq!(cluster.await_successor(host), heir);
    assert_eq!(
        (
            cluster.read(heir, deer, |it| it.meat),
            cluster.failures(guest)
        ),
        (8, Vec::new())
    );
    assert_eq!(
        cluster.count_events(guest, |it| matches!(it, Event::BackupCaughtUp { .. })),
        1
    );
}

#[test]
fn one_heir_is_outside_the_hosts_home() {
    let mut cluster = Cluster::new(1, game);
    cluster
        .network()
        .set_conditions(Conditions::default().latency(millis(1)));
    let [host, first, _, _, far] = cluster.gather();
    cluster
        .network()
        .set_path(host, far, Conditions::default().latency(millis(30)));
    cluster.run_for(secs(2));
    assert_eq!(cluster.session(host).heirs(), [first, far]);
}
