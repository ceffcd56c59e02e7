//! Who sees what.

use torchpass::{
    Group, StartError,
    prelude::*,
    sim::{Cluster, Conditions},
};

use crate::{
    story::{Story, TICK, each_link, millis, secs},
    wilds::{Antlers, Cairn, Deer, FAR, Hunt, Hunter, News, SIGHT, camp, game},
};

const CAVE: Group = Group(7);

fn wilds() -> Cluster {
    Cluster::new(1, game)
}

#[test]
fn an_object_comes_back_whole_and_its_handles_resolve_again() {
    each_link(game, |mut cluster| {
        let [host, .., guest] = cluster.gather::<4>();
        let (deer, hunter) = (cluster.release(Deer::at(camp(3))), cluster.hunter(guest));
        let sprite = cluster.cx(host).handle(deer);
        cluster.edit(host, hunter, |hunter| hunter.quarry = sprite);
        assert_eq!(cluster.news(guest), [News::Came(deer.id())]);

        cluster.drive(deer, FAR);
        assert_eq!(cluster.news(guest), [News::Left(deer.id())]);
        assert_eq!(cluster.read(guest, hunter, |it| it.quarry), None);
        cluster.edit(host, deer, |deer| {
            deer.name = "Bramble".into();
            deer.tracks.push(4);
        });
        cluster.settle();

        cluster.drive(deer, camp(3));
        assert_eq!(cluster.news(guest), [News::Came(deer.id())]);
        assert_eq!(
            cluster.read(guest, deer, |it| (it.name.clone(), it.tracks.len())),
            ("Bramble".into(), 1)
        );
        let quarry = cluster
            .read(guest, hunter, |it| it.quarry)
            .expect("it resolves");
        assert_eq!(cluster.cx(guest).object_of(quarry), Some(deer.id()));

        cluster.cx(host).despawn(deer);
        assert_eq!(cluster.news(guest), [News::Died(deer.id())]);
    });
}

#[test]
fn not_one_byte_of_an_unseen_object_reaches_a_player_who_is_no_heir() {
    let mut cluster = wilds();
    let [host, heir, other, guest] = cluster.gather();
    [heir, guest]
        .into_iter()
        .for_each(|it| cluster.network().tap(it));
    let mut cx = cluster.cx(host);
    let named = |at, is_hiding| Deer {
        name: "#name".into(),
        is_hiding,
        ..Deer::at(at)
    };
    let unseen = [
        cx.spawn(named(FAR, false)),
        cx.spawn(named(camp(3), true)),
        cx.spawn(named(camp(3), false)),
    ];
    cx.set_group(unseen[2], Some(CAVE));
    for deer in unseen {
        cluster.settle();
        let mut cx = cluster.cx(host);
        cx.set_owner(deer, Some(other), Orphan::Despawn);
        cx.send_after(millis(100), deer, Deer::bark("#timer".into()));
        cx.send_to([guest], deer, Deer::bark("#whisper".into()));
        cx.teleport(deer);
        cluster.settle();
        let mut cx = cluster.cx(host);
        cx.send(deer, Deer::bark("#call".into()));
        cx.despawn(deer);
        // This one is in no tick.
        let passing = cx.spawn(named(FAR, false));
        cx.send(passing, Deer::bark("#passing".into()));
        cx.despawn(passing);
    }
    assert_eq!(cluster.news(guest), []);

    let ids = unseen.map(|deer| postcard::to_stdvec(&deer).unwrap());
    let marks = ["#name", "#timer", "#whisper", "#call", "#passing"].map(str::as_bytes);
    let [by_heir, by_guest] = [heir, guest].map(|it| cluster.network().take_tapped(it));
    for mark in marks.into_iter().chain(ids.iter().map(Vec::as_slice)) {
        let [heir_has, guest_has] = [&by_heir, &by_guest].map(|packets| {
            packets
                .iter()
                .any(|it| it.bytes.windows(mark.len()).any(|it| it == mark))
        });
        assert_eq!(
            (heir_has, guest_has),
            (true, false),
            "{}",
            mark.escape_ascii()
        );
    }
    assert_eq!(
        cluster.news(heir),
        [],
        "an heir's structs show only its view"
    );
}

#[test]
fn a_players_frames_are_the_same_whatever_it_does_not_see() {
    let frames = |unseen: usize| {
        let mut cluster = wilds();
        let [host, .., guest] = cluster.gather::<4>();
        cluster.release(Deer {
            pace: 1.0,
            ..Deer::at(camp(3))
        });
        (0..unseen).for_each(|_| {
            _ = cluster.release(Deer {
                pace: 3.0,
                ..Deer::at(FAR)
            })
        });
        cluster.network().tap(guest);
        cluster.run_for(secs(2));
        let packets = cluster.network().take_tapped(guest).into_iter();
        Vec::from_iter(
            packets
                .filter(|it| it.from == host && it.tick.is_some())
                .map(|it| it.bytes),
        )
    };
    let alone = frames(0);
    assert!(alone.len() >= 60);
    assert_eq!(alone, frames(20));
}

#[test]
fn an_object_that_comes_and_goes_in_one_tick_is_heard_by_those_near_it() {
    let mut cluster = wilds();
    let [host, far, near] = cluster.gather();
    let mut cx = cluster.cx(host);
    let deer = cx.spawn(Deer::at(camp(2)));
    cx.send(deer, Deer::bark("ha".into()));
    cx.despawn(deer);
    assert_eq!(
        cluster.news(near),
        [
            News::Came(deer.id()),
            News::Called("ha".into()),
            News::Died(deer.id())
        ]
    );
    assert_eq!(cluster.news(far), []);
}

#[test]
fn an_object_at_the_edge_does_not_flicker() {
    let mut cluster = wilds();
    let [_, guest] = cluster.gather();
    let at = |distance: f32| [camp(1)[0], distance * SIGHT];
    let deer = cluster.release(Deer::at(at(1.05)));
    assert_eq!(cluster.news(guest), []);
    for distance in [0.99, 1.05].repeat(10) {
        cluster.drive(deer, at(distance));
        cluster.run_for(3 * TICK);
    }
    assert_eq!(cluster.news(guest), [News::Came(deer.id())]);
    cluster.drive(deer, at(1.11));
    assert_eq!(cluster.news(guest), [News::Left(deer.id())]);
}

#[test]
fn an_object_that_comes_back_is_not_drawn_on_its_way_from_where_it_left() {
    let mut cluster = wilds();
    let [_, guest] = cluster.gather();
    let [x, _] = camp(1);
    let deer = cluster.release(Deer::at([x, 9.0]));
    for to in [FAR, [x, -9.0]] {
        cluster.settle();
        cluster.drive(deer, to);
    }
    cluster.edit(cluster.current_host(), deer, |deer| deer.pace = 3.0);
    let mut drawn = Vec::new();
    cluster.play_for(secs(1), |cluster, player| {
        drawn.extend(
            cluster
                .cx(player)
                .seen(deer)
                .filter(|_| player == guest)
                .map(|it| it.at[1]),
        )
    });
    assert!(drawn.len() > 50 && drawn[0] < -8.0, "{drawn:?}");
    assert!(
        drawn[3..]
            .array_windows()
            .all(|[a, b]| (0.02..0.08).contains(&(b - a))),
        "{drawn:?}"
    );
}

#[test]
fn a_view_holds_its_groups_and_that_of_the_object_which_it_is_around() {
    let mut cluster = wilds();
    let [host, guest] = cluster.gather();
    let [outside, inside, deep] = [camp(1), camp(1), FAR].map(|at| cluster.release(Deer::at(at)));
    let hunter = cluster.hunter(guest);
    [inside, deep]
        .into_iter()
        .for_each(|it| cluster.cx(host).set_group(it, Some(CAVE)));
    let mut seen_with = |change: &dyn Fn(&mut Context)| {
        change(&mut cluster.cx(host));
        cluster.settle();
        [outside, inside, deep].map(|it| cluster.cx(guest).exists(it))
    };
    assert_eq!(seen_with(&|_| ()), [true, false, false]);
    assert_eq!(
        seen_with(&|cx| cx.set_group(hunter, Some(CAVE))),
        [true, true, false]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_view(guest, View::groups([]))),
        [true, false, false]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_view(guest, View::groups([CAVE]))),
        [true, true, true]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_view(guest, View::around(deep, 1.0))),
        [false, false, true]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_view(guest, View::default())),
        [false, false, false]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_view(guest, View::everything())),
        [true, true, true]
    );
    assert_eq!(
        seen_with(&|cx| cx.get_mut(inside).unwrap().is_hiding = true),
        [true, false, true]
    );
    assert_eq!(
        seen_with(&|cx| cx.set_owner(inside, Some(guest), Orphan::Despawn)),
        [true, true, true]
    );
}

#[test]
fn a_child_goes_with_its_parent() {
    let mut cluster = wilds();
    let [host, guest] = cluster.gather();
    let deer = cluster.release(Deer::at(FAR));
    let antlers = cluster.release(Antlers { on: deer });
    let mut is_seen_after = |change: &dyn Fn(&mut Context)| {
        change(&mut cluster.cx(host));
        cluster.settle();
        cluster.cx(guest).exists(antlers)
    };
    assert!(!is_seen_after(&|_| ()));
    assert!(is_seen_after(&|cx| cx.get_mut(deer).unwrap().at = camp(1)));
    assert!(!is_seen_after(
        &|cx| cx.get_mut(deer).unwrap().is_hiding = true
    ));
    assert!(
        !is_seen_after(&|cx| _ = cx.despawn(deer)),
        "an orphan is nowhere"
    );
}

#[test]
fn a_view_stays_where_its_object_died_though_the_game_goes_on_naming_that() {
    let mut cluster = wilds();
    let [host, guest] = cluster.gather();
    let ([near, far], hunter) = (
        [camp(1), FAR].map(|at| cluster.release(Deer::at(at))),
        cluster.hunter(guest),
    );
    cluster.cx(host).despawn(hunter);
    for _ in 0..2 {
        cluster.settle();
        assert_eq!(
            [near, far].map(|it| cluster.cx(guest).exists(it)),
            [true, false]
        );
        cluster
            .cx(host)
            .set_view(guest, View::around(hunter, SIGHT));
    }
}

#[test]
fn a_player_with_no_view_sees_everything_only_until_someone_has_one() {
    let mut cluster = Cluster::new(1, || Game::new("cairns", "1").component::<Cairn>());
    let [host, guest] = cluster.gather();
    let cairn = cluster.release(Cairn::default());
    cluster.settle();
    assert!(cluster.cx(guest).exists(cairn) && cluster.session(host).backups().count() == 0);
    cluster.cx(host).set_view(host, View::around(cairn, 5.0));
    cluster.settle();
    assert!(!cluster.cx(guest).exists(cairn));
    let is_leaving = |it: &Event| {
        matches!(
            it,
            Event::Despawned {
                has_left_view: true,
                ..
            }
        )
    };
    assert_eq!(cluster.count_events(guest, is_leaving), 1);
}

#[test]
fn the_host_holds_everything_and_draws_only_its_own_view() {
    let mut cluster = wilds();
    let [host, guest] = cluster.gather();
    let deer = [camp(0), camp(1)].map(|at| cluster.release(Deer::at(at)));
    cluster.settle();
    let cx = cluster.cx(host);
    assert_eq!(cx.iter::<Deer>().count(), 2);
    assert_eq!(deer.map(|it| cx.is_in_view(it)), [true, false]);
    assert_eq!(deer.map(|it| cx.is_in_view_of(guest, it)), [false, true]);
    assert_eq!(
        Vec::from_iter(cx.iter_seen::<Deer>().map(|(it, _)| it)),
        deer[..1]
    );
    assert_eq!(
        deer.map(|it| cluster.cx(guest).is_in_view(it)),
        [false, true]
    );
}

#[test]
fn on_a_full_link_ones_own_comes_first_and_the_near_before_the_far() {
    let mut cluster = wilds();
    let [host, .., guest] = cluster.gather::<4>();
    let ([x, _], hunter) = (camp(3), cluster.hunter(guest));
    cluster.cx(host).set_view(guest, View::around(hunter, 45.0));
    let herd = Vec::from_iter(
        (0..800).map(|n| cluster.release(Deer::at([x + (n % 2) as f32 * 40.0, 0.0]))),
    );
    cluster
        .cx(host)
        .set_owner(herd[1], Some(guest), Orphan::Despawn);
    cluster.settle();
    cluster.network().set_path(
        host,
        guest,
        Conditions::default().bandwidth(12_000).latency(millis(20)),
    );

    // The herd mills about, and the first axis of the hunter's own says which tick it is of.
    let (mut rng, mut last, mut updates, mut ticks) = (
        fastrand::Rng::with_seed(1),
        vec![[0.0; 2]; herd.len()],
        vec![0; herd.len()],
        0,
    );
    for is_counted in [false, true] {
        cluster.play_for(secs(4), |cluster, player| {
            let has_ticked = cluster
                .take_events(player)
                .iter()
                .any(|it| matches!(it, Event::Ticked { .. }));
            let mut cx = cluster.cx(player);
            let tick = cx.tick().get() as f32;
            if player == host && has_ticked {
                cx.each(|deer: &mut Deer, _| deer.at[1] = rng.f32() * 4.0);
                cx.get_mut(herd[1]).unwrap().at[0] = tick + 1.0;
            } else if player == guest && has_ticked && is_counted {
                ticks += 1;
                assert_eq!(cx.get(herd[1]).unwrap().at[0], tick);
                for (n, &deer) in herd.iter().enumerate() {
                    let at = cx.get(deer).unwrap().at;
                    updates[n] += u32::from(std::mem::replace(&mut last[n], at) != at);
                }
            }
        });
    }
    let [near, far] = [0, 1].map(|side| {
        updates[2..]
            .iter()
            .skip(side)
            .step_by(2)
            .copied()
            .min()
            .unwrap()
    });
    assert!(
        ticks >= 18 && far >= 3 && near > far * 3 / 2,
        "{ticks} ticks, {near} and {far} updates"
    );
}

#[test]
fn a_view_that_cannot_be_is_reported_and_the_last_one_stands() {
    let mut cluster = wilds();
    let [host, guest] = cluster.gather();
    let (deer, hunter) = (cluster.release(Deer::at(camp(1))), cluster.hunter(guest));
    for radius in [-1.0, f32::NAN] {
        cluster
            .cx(host)
            .set_view(guest, View::around(hunter, radius));
    }
    cluster
        .cx(host)
        .set_view(PlayerId::default(), View::everything());
    let camera = cluster.cx(host).spawn_local(Cairn::default());
    cluster
        .cx(host)
        .set_view(guest, View::around(camera, SIGHT));
    cluster.cx(host).set_group(ObjectId::SYSTEM, Some(CAVE));
    cluster.cx(guest).set_view(guest, View::default());
    cluster.cx(guest).set_group(deer, Some(CAVE));
    assert_eq!(cluster.news(guest), [News::Came(deer.id())]);
    let ignored = [host, guest]
        .map(|it| cluster.count_events(it, |it| matches!(it, Event::CallIgnored { .. })));
    assert_eq!(ignored, [5, 2]);
}

#[test]
fn a_view_goes_with_the_rest_of_a_players_state_in_a_transfer() {
    let mut cluster = wilds();
    let [host, old, new] = cluster.gather();
    let (deer, hunter) = (cluster.release(Deer::at(camp(1))), cluster.hunter(old));
    cluster.cx(host).set_owner(hunter, Some(old), Orphan::Hold);
    cluster.leave(old);
    assert_eq!(cluster.news(new), []);
    cluster.cx(host).transfer_player(old, new);
    assert_eq!(cluster.news(new), [News::Came(deer.id())]);
}

#[test]
fn a_radius_in_a_game_with_no_location_is_reported() {
    let mut cluster = Cluster::new(1, || Game::new("nowhere", "1"));
    let [host] = cluster.gather();
    cluster.cx(host).set_view(host, View::around(host, 5.0));
    cluster.step();
    cluster.settle();
    assert_eq!(
        cluster.count_events(
            host,
            |it| matches!(it, Event::CallIgnored { why, .. } if why.contains("location"))
        ),
        1
    );
}

#[test]
fn a_location_of_the_wrong_type_is_refused_by_name() {
    #[derive(Migratable, Default)]
    struct Signpost {
        #[sync(location)]
        town: String,
    }
    let game = Game::new("signs", "1")
        .component::<Hunter>()
        .component::<Signpost>();
    let error = Session::host(game, Config::default().offline()).unwrap_err();
    assert!(matches!(error, StartError::Location { path, .. } if path == "Signpost.town"));
}
