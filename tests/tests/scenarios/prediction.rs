//! One's own objects run ahead of the host, and stay right when it disagrees or goes.

use torchpass::{prelude::*, sim::Cluster};

use crate::duel::*;

fn bullets(cx: &Context) -> Vec<Ref<Bullet>> {
    cx.iter::<Bullet>().map(|(bullet, _)| bullet).collect()
}

fn spawns(cluster: &Cluster, on: PlayerId) -> usize {
    let is_bullet = |event: &&Event| matches!(event, Event::Spawned { component, .. } if &**component == "Bullet");
    cluster.events(on).iter().filter(is_bullet).count()
}

#[test]
fn an_undisturbed_pawn_is_never_replayed() {
    let (mut cluster, [host, .., guest]) = duel(1, bad().loss(0.1));
    let before = pawn(&mut cluster, guest, guest, |it| it.local.replays);
    let mut frame = 0;
    film(&mut cluster, guest, 20 * SECOND, |cx| {
        frame += 1;
        cx.set_input(Keys {
            walk: (frame / 23 % 3) as i8 - 1,
            look: 0,
            act: (frame % 31 == 0).then_some(Act::Shoot),
        });
    });
    cluster.cx(guest).set_input(walk(0));
    cluster.assert_agreement();
    assert_eq!(
        pawn(&mut cluster, guest, guest, |it| it.local.replays),
        before
    );
    assert_eq!(spawns(&cluster, guest), frame / 31);
    assert_eq!(
        pawn(&mut cluster, guest, guest, |it| it.at),
        pawn(&mut cluster, host, guest, |it| it.at)
    );
}

#[test]
fn no_pawn_snaps_back_when_the_host_goes() {
    for seed in 0..12 {
        let is_crash = seed % 2 == 1;
        let (mut cluster, players @ [host, first, second, _]) = duel(seed, bad());
        for it in players {
            cluster.cx(it).set_input(walk(1));
        }
        cluster.run_for(SECOND);
        if is_crash {
            // The game will roll back past inputs that have been confirmed.
            for heir in [first, second] {
                cluster.network().cut_one_way(host, heir);
            }
            cluster.run_for(SECOND / 3);
        }
        unseat(&mut cluster, host, is_crash);
        let mut films = players.map(|_| Vec::new());
        cluster.play_for(5 * SECOND, |cluster, player| {
            films[players.iter().position(|&it| it == player).unwrap()]
                .push(seen_pawn(&cluster.cx(player), player));
        });
        cluster
            .players()
            .into_iter()
            .for_each(|it| cluster.cx(it).set_input(walk(0)));
        cluster.run_for(SECOND);

        assert_eq!(cluster.current_host(), first);
        for (player, places) in players.into_iter().zip(films).skip(is_crash.into()) {
            let steps = moves(&places);
            assert!(
                steps.iter().all(|step| (0.0..2.0 * STRIDE).contains(step)),
                "seed {seed}: {steps:?}"
            );
            let answered = steps.iter().take_while(|&&step| step > 0.0).count();
            assert!(
                answered >= if is_crash { 20 } else { steps.len() },
                "seed {seed}: {answered}"
            );
            assert_eq!(corrections(&mut cluster, player), 0);
            assert_eq!(
                pawn(&mut cluster, first, player, |it| it.at),
                pawn(&mut cluster, player, player, |it| it.at)
            );
        }
    }
}

#[test]
fn a_pawn_answers_for_as_long_as_it_may_and_then_holds() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    cluster.cx(guest).set_input(walk(1));
    cluster.run_for(SECOND);
    cluster.crash(host);
    cluster.run_for(SECOND * 3 / 2);
    let ahead = pawn(&mut cluster, guest, guest, |it| it.at)
        - seen_pawn(&cluster.cx(cluster.players()[0]), guest);
    assert!((0.6 * WALK..=WALK + STRIDE).contains(&ahead), "{ahead}");
    assert_eq!(
        moves(&film(&mut cluster, guest, SECOND / 4, |cx| seen_pawn(
            cx, guest
        ))),
        [0.0; 14]
    );
}

#[test]
fn a_correction_fades_and_a_teleport_does_not() {
    for is_teleport in [false, true] {
        let (mut cluster, [host, .., guest]) = duel(1, far());
        pawn(&mut cluster, host, guest, |it| it.at = 6.0);
        if is_teleport {
            cluster.cx(host).teleport(guest);
        }
        let frames = film(&mut cluster, guest, SECOND, |cx| {
            (
                seen_pawn(cx, guest),
                cx.get(Ref::<Pawn>::player(guest)).unwrap().at,
            )
        });
        let (seen, live): (Vec<_>, Vec<_>) = frames.into_iter().unzip();
        assert!(
            live.iter().all(|at| [0.0, 6.0].contains(at)),
            "a live struct is never blended"
        );
        let longest = moves(&seen).into_iter().fold(0.0, f32::max);
        assert!(
            if is_teleport {
                longest == 6.0
            } else {
                longest < 1.0
            },
            "{seen:?}"
        );
        assert_eq!(
            (seen[seen.len() - 1], corrections(&mut cluster, guest)),
            (6.0, 1)
        );
    }
}

#[test]
fn a_bullet_that_is_rolled_back_before_it_is_confirmed_is_still_one_bullet_on_course() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    pawn(&mut cluster, host, guest, |it| it.stun = 50);
    cluster.cx(guest).set_input(act(Act::Shoot));
    let frames = film(&mut cluster, guest, SECOND, |cx| {
        Vec::from_iter(cx.iter_seen::<Bullet>().map(|(it, seen)| (it, seen.at)))
    });
    assert_eq!(
        (corrections(&mut cluster, guest), spawns(&cluster, guest)),
        (1, 1)
    );
    let [bullet] = bullets(&cluster.cx(host))[..] else {
        panic!("there is not one bullet")
    };
    assert!(
        frames
            .iter()
            .all(|frame| frame.len() == 1 && frame[0].0 == bullet)
    );
    let places = Vec::from_iter(frames.iter().skip(4).map(|frame| frame[0].1));
    assert_eq!(unevenness(&places, FLIGHT / 60.0), 0.0);

    cluster.run_for(SECOND * (BULLET_STEPS / 30));
    assert_eq!(
        [host, guest].map(|on| bullets(&cluster.cx(on)).len()),
        [0, 0]
    );
    assert_eq!(
        (corrections(&mut cluster, guest), spawns(&cluster, guest)),
        (1, 1)
    );
}

#[test]
fn a_bullet_that_no_host_has_seen_outlives_a_crash() {
    let (mut cluster, [host, heir, _, guest]) = duel(1, far());
    cluster.crash(host);
    for it in [heir, guest] {
        cluster.cx(it).set_input(act(Act::Shoot));
    }
    cluster.step();
    let fired = [heir, guest].map(|on| bullets(&cluster.cx(on)));
    cluster.play_for(4 * SECOND, |cluster, player| {
        let cx = cluster.cx(player);
        let own = cx
            .iter_seen::<Bullet>()
            .filter(|&(it, _)| cx.owner(it) == Some(player));
        assert_eq!(own.count(), usize::from(player == heir || player == guest));
    });
    for (shooter, bullet) in [heir, guest].into_iter().zip(fired) {
        assert_eq!(cluster.cx(heir).owner(bullet[0]), Some(shooter));
        assert!(
            cluster.cx(guest).get(bullet[0]).unwrap().is_armed,
            "a host has run its spawn hook"
        );
        assert_eq!(corrections(&mut cluster, shooter), 0);
    }
    cluster.assert_agreement();
}

#[test]
fn a_bullet_that_the_host_refuses_goes() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    pawn(&mut cluster, host, guest, |it| it.is_jammed = true);
    cluster.cx(guest).set_input(act(Act::Shoot));
    let counts = film(&mut cluster, guest, SECOND / 2, |cx| bullets(cx).len());
    assert_eq!((counts[0], counts[counts.len() - 1]), (1, 0));
    assert_eq!((spawns(&cluster, guest), spawns(&cluster, host)), (1, 0));
}

#[test]
fn a_component_that_a_step_adds_and_removes_is_predicted() {
    // The last has it rolled back in every tick.
    for (is_refused, is_shaken) in [(false, false), (true, false), (false, true)] {
        let (mut cluster, [host, .., guest]) = duel(1, far());
        pawn(&mut cluster, host, guest, |it| it.is_jammed = is_refused);
        let mut places = Vec::new();
        for frame in 0..60 {
            if frame == 15 {
                cluster.cx(guest).set_input(act(Act::Dash));
            }
            pawn(&mut cluster, host, guest, |it| {
                it.stun += 9 * u32::from(is_shaken)
            });
            cluster.step();
            places.push(pawn(&mut cluster, guest, guest, |it| it.at));
        }
        places.dedup();
        let expected: &[f32] = if is_refused {
            &[0.0, 1.0, 2.0, 3.0, 0.0]
        } else {
            &[0.0, 1.0, 2.0, 3.0]
        };
        assert_eq!(places, expected);
        assert_eq!(pawn(&mut cluster, guest, guest, |it| it.local.bangs), 2);
        assert!(is_shaken || corrections(&mut cluster, guest) == u64::from(is_refused));
        cluster.assert_agreement();
    }
}

#[test]
fn a_pickup_goes_at_once_and_comes_back_whole_if_the_host_refuses() {
    for is_refused in [false, true] {
        let (mut cluster, players @ [host, .., guest]) = duel(1, far());
        cluster.cx(host).set_level("yard".into());
        cluster.run_for(SECOND);
        let [.., drone] = players.map(|it| {
            cluster
                .cx(it)
                .place(
                    "drone",
                    Drone {
                        model: 7,
                        ..Drone::default()
                    },
                )
                .unwrap()
        });
        cluster.run_for(SECOND);
        pawn(&mut cluster, host, guest, |it| it.is_jammed = is_refused);
        cluster.cx(guest).set_input(act(Act::Grab));
        let mut models = film(&mut cluster, guest, SECOND, |cx| {
            cx.get(drone).map(|it| it.model)
        });
        models.dedup();
        assert_eq!(models, [None, Some(7)][..=usize::from(is_refused)]);
        assert_eq!(
            pawn(&mut cluster, guest, guest, |it| it.taps),
            u32::from(!is_refused)
        );
        cluster.assert_agreement();
    }
}

#[test]
fn a_pawn_that_changes_hands_at_speed_is_not_drawn_to_jump() {
    let (mut cluster, [host, heir, _, guest]) = duel(1, far());
    let mount = cluster.cx(host).spawn(Pawn::default());
    for it in [heir, guest] {
        cluster.cx(it).set_input(walk(1));
    }
    cluster.run_for(SECOND);
    let mut places = Vec::new();
    for owner in [heir, guest, heir] {
        cluster
            .cx(host)
            .set_owner(mount, Some(owner), Orphan::Unowned);
        places.extend(film(&mut cluster, guest, SECOND, |cx| {
            cx.seen(mount).unwrap().at
        }));
    }
    let moves = moves(&places);
    assert!(moves.iter().all(|it| it.abs() < 1.5 * STRIDE), "{moves:?}");
}

#[test]
fn a_pawn_that_changes_hands_answers_its_new_owner_alone() {
    let (mut cluster, [host, heir, _, guest]) = duel(1, bad());
    let mount = cluster.cx(host).spawn(Pawn {
        at: 0.013,
        ..Pawn::default()
    });
    cluster.cx(heir).set_input(walk(-1));
    cluster.cx(guest).set_input(walk(1));
    for (owner, direction) in [(Some(guest), 1), (Some(heir), -1), (None, 0)] {
        cluster.cx(host).set_owner(mount, owner, Orphan::Unowned);
        cluster.run_for(SECOND);
        for on in [host, heir, guest] {
            let places = film(&mut cluster, on, SECOND / 2, |cx| cx.get(mount).unwrap().at);
            assert_eq!(
                ((places[places.len() - 1] - places[0]) / 2.0)
                    .round()
                    .clamp(-1.0, 1.0) as i8,
                direction
            );
        }
        cluster.assert_agreement();
    }
}

#[test]
fn a_saved_game_keeps_what_steps_have_made() {
    let (mut cluster, [host, .., guest]) = duel(1, far());
    cluster.cx(guest).set_input(act(Act::Shoot));
    cluster.run_for(SECOND);
    let (fired, saved) = (
        bullets(&cluster.cx(host)),
        cluster.session(host).capture().unwrap(),
    );
    let loaded = cluster
        .launch(Config::default(), |config| {
            Session::host_saved(game(), &saved, config)
        })
        .unwrap();
    assert_eq!((fired.len(), bullets(&cluster.cx(loaded))), (1, fired));
}

#[derive(Migratable, Default)]
struct Dial {
    #[sync(predicted, precision = 0.1, on_change = turned)]
    angle: f32,
}

#[torchpass::methods]
impl Dial {
    #[input]
    fn turn(&mut self, _: &mut Context, keys: &Keys, _: Duration) {
        self.angle += f32::from(keys.walk);
    }

    fn turned(&mut self, _: &mut Context, _: f32) {}
}

#[test]
fn a_predicted_value_arrives_though_the_last_one_rounds_to_it() {
    let mut cluster = Cluster::new(1, || Game::new("dials", "1").player::<Dial>());
    let [host, guest] = cluster.start();
    let dial = Ref::<Dial>::player(host);
    for angle in [1.03, 1.0] {
        cluster.cx(host).get_mut(dial).unwrap().angle = angle;
        cluster.run_for(SECOND);
        assert_eq!(cluster.cx(guest).get(dial).unwrap().angle, angle);
    }
}
