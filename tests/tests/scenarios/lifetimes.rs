//! Every machine sees the same life of a component, however short.

use torchpass::{prelude::*, sim::Cluster};

use crate::{farm::*, story::*};

/// Has the host run `code`, from its main loop and then inside a loan, with a guest's frames lost or
/// not. Checks what each machine logs.
#[track_caller]
fn assert_logs(code: fn(&mut Context, Ref<Crop>), expected: &[&str]) {
    for (is_lent, loses_frames) in [(false, false), (true, false), (false, true)] {
        each_link(game, |mut cluster| {
            let players @ [h, a, _] = cluster.gather();
            let crop = cluster.cx(h).spawn(Crop { health: 9 });
            cluster.cx(h).insert(crop, Pet::default());
            cluster.settle();
            if loses_frames {
                cluster.network().cut_one_way(h, a);
            }
            if is_lent {
                cluster.cx(h).with(FARM, |_, cx| code(cx, crop));
            } else {
                code(&mut cluster.cx(h), crop);
            }
            cluster.run_for(millis(300));
            cluster.network().heal();
            cluster.settle();

            for player in players {
                assert_eq!(
                    cluster.log(player)[1..],
                    *expected,
                    "lent: {is_lent}, lost: {loses_frames}"
                );
            }
            assert_eq!(cluster.failures(h), []);
        });
    }
}

#[test]
fn a_call_and_then_a_despawn_is_a_call_on_a_living_object() {
    assert_logs(
        |cx, crop| {
            cx.send(crop, Crop::rustle());
            cx.despawn(crop);
        },
        &["rustle", "despawn at 9"],
    );
}

#[test]
fn a_call_runs_everywhere_on_an_object_that_lived_for_no_tick_at_all() {
    assert_logs(
        |cx, _| {
            let spark = cx.spawn(Crop { health: 1 });
            cx.send(spark, Crop::rustle());
            cx.despawn(spark);
        },
        &["spawn", "rustle", "despawn at 1"],
    );
}

#[test]
fn a_despawn_hook_sees_the_last_values() {
    assert_logs(
        |cx, crop| {
            cx.get_mut(crop).unwrap().health = 0;
            cx.despawn(crop);
        },
        &["despawn at 0"],
    );
}

#[test]
fn a_component_that_is_removed_and_inserted_in_one_tick_has_both_hooks_everywhere() {
    assert_logs(
        |cx, crop| {
            cx.remove(crop);
            cx.insert(crop, Crop { health: 2 });
        },
        &["despawn at 9", "spawn"],
    );
}

#[test]
fn a_call_runs_on_an_object_whose_whole_life_was_in_frames_that_were_lost() {
    let mut cluster = Cluster::new(1, game);
    let [h, a] = cluster.gather();
    cluster.network().cut_one_way(h, a);
    let crop = cluster.cx(h).spawn(Crop { health: 3 });
    cluster.run_for(2 * TICK);
    cluster.cx(h).send(crop, Crop::rustle());
    cluster.run_for(2 * TICK);
    cluster.cx(h).despawn(crop);
    cluster.run_for(2 * TICK);

    cluster.network().heal();
    cluster.settle();
    assert_eq!(cluster.log(a), ["spawn", "rustle", "despawn at 3"]);
}
