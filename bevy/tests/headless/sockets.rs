//! Over QUIC on loopback, on the wall clock.

use std::time::Instant;

use crate::prelude::*;

fn config() -> Config {
    Config::default()
        .identity(torchpass::Identity::generate())
        .bind(([127, 0, 0, 1], 0).into())
}

#[track_caller]
fn run_until(apps: &mut [App], is_met: impl Fn(&mut [App]) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        for app in &mut *apps {
            app.world_mut().flush();
            app.update();
        }
        if is_met(apps) {
            return;
        }
        assert!(Instant::now() < deadline, "it did not happen in a minute");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn health(app: &mut App) -> Option<u32> {
    let world = app.world_mut();
    world
        .query::<&Unit>()
        .single(world)
        .ok()
        .map(|unit| unit.health)
}

fn ticket(app: &App) -> Option<Ticket> {
    app.world().resource::<Session>().ticket()
}

#[test]
fn the_game_outlives_a_host_that_closes_its_app() {
    let mut apps = [(); 3].map(|()| new_app(plugin()));
    apps[0].world_mut().commands().host_game(config());
    let entity = apps[0].world_mut().spawn((Synced, unit(1))).id();
    run_until(&mut apps[..1], |apps| ticket(&apps[0]).is_some());
    let ticket = ticket(&apps[0]).unwrap();
    for app in &mut apps[1..] {
        app.world_mut()
            .commands()
            .join_game(ticket.clone(), config());
    }
    run_until(&mut apps, |apps| {
        apps.iter_mut().all(|app| health(app) == Some(1))
    });

    let [mut host, mut rest @ ..] = apps;
    host.world_mut().entity_mut(entity).insert(unit(2));
    host.world_mut().write_message(AppExit::Success);
    host.update();
    drop(host);

    for app in &mut rest {
        let double = |mut unit: Single<&mut Unit>| unit.health *= 2;
        app.add_systems(Update, double.run_if(is_host.and_then(run_once)));
    }
    run_until(&mut rest, |apps| {
        apps.iter_mut().all(|app| health(app) == Some(4))
    });
}
