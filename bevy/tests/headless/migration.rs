//! Handovers, crashes and merges.

use crate::prelude::*;

/// The host heals every unit each frame, and everyone logs their states.
fn healing(app: &mut App) {
    let heal = |mut units: Query<&mut Unit>| units.iter_mut().for_each(|mut unit| unit.health += 1);
    let log = |text: &'static str| move |mut log: ResMut<Log>| log.0.push(text.to_owned());
    app.add_systems(Update, heal.run_if(is_host))
        .add_systems(OnEnter(InGame), log("in"))
        .add_systems(OnExit(InGame), log("out"))
        .add_systems(OnEnter(SessionPhase::Migrating), log("migrating"))
        .add_systems(OnEnter(SessionPhase::Playing), log("playing"));
}

#[test]
fn after_a_crash_the_game_goes_on_in_the_same_entities() {
    let mut party = Party::new(healing);
    let [host, heir, other] = party.start();
    let entity = party[host]
        .spawn((Synced, Unit { loot: 9, ..unit(0) }))
        .id();
    party.settle();
    let [on_heir, on_other] = [heir, other].map(|player| party.twin(host, entity, player));
    party[other]
        .entity_mut(on_other)
        .insert(Glow(1))
        .get_mut::<Unit>()
        .unwrap()
        .frame = 4;
    let before = party.healths(other)[0];
    party.take_log(other);

    assert_eq!(party.crash(host), heir);

    assert_eq!(party.twin(heir, on_heir, other), on_other);
    assert_eq!(party[heir].get::<Unit>(on_heir).unwrap().loot, 9);
    let unit = party[other].get::<Unit>(on_other).unwrap();
    assert!(
        unit.health > before + 10,
        "the host's system runs on the heir"
    );
    assert_eq!((unit.frame, unit.loot), (4, 0));
    assert_eq!(party[other].get(on_other), Some(&Glow(1)));
    assert_eq!(party.take_log(other), ["migrating", "playing"]);
    assert_eq!(party.session(other).players(), [heir, other]);
    let took_over =
        |it: &_| matches!(it, SessionEvent::BecameHost { previous, .. } if *previous == host);
    assert!(party.events(heir).iter().any(took_over));
}

#[test]
fn a_handover_loses_no_frame_of_the_hosts_work() {
    #[derive(Resource, Default)]
    struct Worked(u32);
    let mut party = Party::new(|app| {
        let work = |mut round: ResMut<Round>, mut worked: ResMut<Worked>| {
            round.number += 1;
            worked.0 += 1;
        };
        app.init_resource::<Worked>()
            .add_systems(Update, work.run_if(is_host));
    });
    let [host, heir] = party.start();
    party.hand_over(host, heir);

    let [before, after] = [host, heir].map(|player| party[player].resource::<Worked>().0);
    assert!(before > 0 && after > 0);
    assert_eq!(party[heir].resource::<Round>().number, before + after);
}

#[test]
fn exiting_the_app_hands_over_with_its_last_frame() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    let mut app = party.remove(host);
    app.add_systems(Last, |mut commands: Commands| {
        commands.spawn((Synced, unit(3)));
        commands.write_message(AppExit::Success);
    });
    app.update();
    drop(app);

    party.settle();
    assert!(
        party.session(heir).is_host(),
        "well before a crash would be noticed"
    );
    assert_eq!(party.healths(heir), [3]);
}

#[test]
fn a_healed_split_rolls_the_losing_side_back_in_place() {
    let mut party = Party::new(|_| ());
    let [host, a, b] = party.start();
    let [kept, killed] = [1, 2].map(|health| party[host].spawn((Synced, unit(health))).id());
    party.settle();
    party[host].entity_mut(kept).insert(Glow(1));

    party.network().split(&[host], &[a, b]);
    party.run_until(|party| party.session(a).is_host());
    party[a].spawn((Synced, unit(30)));
    party[host].get_mut::<Unit>(kept).unwrap().health = 10;
    party[host].despawn(killed);
    party[host].spawn((Synced, unit(40)));
    party.settle();
    assert_eq!(party.healths(host), [10, 40]);

    party.network().heal();
    assert_eq!(party.await_host(), a);
    for player in [host, a, b] {
        assert_eq!(party.healths(player), [1, 2, 30]);
    }
    assert_eq!(party[host].get(kept), Some(&unit(1)));
    assert_eq!(party[host].get(kept), Some(&Glow(1)));
}

#[test]
fn what_a_client_scribbled_is_undone_when_it_takes_over() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    let entities = [1, 2, 3].map(|health| party[host].spawn((Synced, unit(health))).id());
    party.settle();
    let [changed, stripped, despawned] = entities.map(|entity| party.twin(host, entity, heir));
    party[heir].get_mut::<Unit>(changed).unwrap().health = 99;
    party[heir].entity_mut(stripped).remove::<Unit>();
    party[heir].despawn(despawned);
    party[heir].resource_mut::<Round>().number = 99;

    party.crash(host);
    assert_eq!(party.healths(heir), [1, 2, 3]);
    assert_eq!(party[heir].resource::<Round>().number, 0);
}

#[test]
fn what_an_observer_scribbled_on_an_arrival_is_undone_too() {
    let mut party = Party::new(|_| ());
    let [host, heir, other] = party.start();
    let scribble = |add: On<Add, Unit>, mut units: Query<&mut Unit>| {
        let mut unit = units.get_mut(add.entity).unwrap();
        match unit.health {
            1 => unit.health = 99,
            _ => unit.loot = 9,
        }
    };
    for player in [heir, other] {
        party[player].add_observer(scribble);
    }
    party[host].spawn((Synced, unit(1)));
    let looted = party[host].spawn((Synced, Unit { loot: 9, ..unit(2) }));
    let looted = looted.id();
    party.settle();
    let on_other = party.twin(host, looted, other);
    assert_eq!(party.healths(heir), [2, 99]);

    party.hand_over(host, heir);

    assert_eq!(party.healths(heir), [1, 2]);
    assert_eq!(party[other].get::<Unit>(on_other).unwrap().loot, 0);
}

#[test]
fn taking_over_does_not_visit_components_that_the_game_left_alone() {
    mod counted {
        thread_local!(pub static READS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });

        #[expect(clippy::trivially_copy_pass_by_ref, reason = "`with` lends the field")]
        pub fn to_wire(height: &u32) -> u32 {
            READS.set(READS.get() + 1);
            *height
        }

        pub fn from_wire(height: u32) -> u32 {
            height
        }
    }

    #[derive(Component, Migratable, Default)]
    struct Tree {
        #[sync(with = counted)]
        height: u32,
    }

    let mut party = Party::new(|app| _ = app.sync_component::<Tree>());
    let [host, heir] = party.start();
    party[host].spawn((Synced, Tree { height: 7 }));
    party.settle();
    assert!(counted::READS.take() > 0);

    party.hand_over(host, heir);

    assert_eq!(party.count::<Tree>(heir), 1);
    assert_eq!(counted::READS.get(), 0);
}
