//! A game's own states.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Stage {
    #[default]
    Lobby,
    Fight,
}

#[derive(SubStates, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[source(Stage = Stage::Fight)]
enum Wave {
    #[default]
    First,
    Boss,
}

#[derive(Serialize, Deserialize)]
struct Begin;

#[derive(Resource)]
struct Art;

fn stages(app: &mut App) {
    let muster = |mut round: ResMut<Round>, mut commands: Commands| {
        round.number += 1;
        commands.spawn((Synced, unit(round.number), DespawnOnExit(Stage::Fight)));
    };
    let begin = |mut asked: MessageReader<FromPlayer<Begin>>,
                 mut next: ResMut<NextState<Stage>>| {
        asked.read().for_each(|_| next.set(Stage::Fight));
    };
    let load = |mut commands: Commands, mut log: ResMut<Log>| {
        commands.insert_resource(Art);
        log.0.push("fight".into());
    };
    app.init_state::<Stage>()
        .add_sub_state::<Wave>()
        .sync_state::<Stage>()
        .sync_state::<Wave>()
        .add_message_to_host::<Begin>()
        .add_systems(Update, begin)
        .add_systems(OnEnter(Stage::Fight), (muster.run_if(is_host), load))
        .add_observer(
            |_: On<Add, Unit>, art: Option<Res<Art>>, session: Res<Session>| {
                assert!(
                    art.is_some() || session.is_host(),
                    "the state comes before its entities"
                );
            },
        );
}

fn set<S: bevy::state::state::FreelyMutableState>(party: &mut Party, player: PlayerId, state: S) {
    party[player].resource_mut::<NextState<S>>().set(state);
}

fn stage(party: &Party, player: PlayerId) -> (Stage, Option<Wave>) {
    let wave = party[player].get_resource::<State<Wave>>();
    (
        **party[player].resource::<State<Stage>>(),
        wave.map(|it| **it),
    )
}

#[test]
fn a_state_is_entered_once_on_each_machine_and_on_one_host_whenever_the_host_goes() {
    for frames in 0..8 {
        every_way(stages, |party, [host, heir, other], how| {
            party[other].commands().send_to_host(Begin);
            party.steps(frames);
            party.replace(host, how);
            party.run_for(Duration::from_secs(1));
            assert_eq!(party.take_log(heir), ["fight"], "after {frames} frames");
            for player in [heir, other] {
                assert_eq!(stage(party, player), (Stage::Fight, Some(Wave::First)));
                assert_eq!(party.healths(player), [1]);
            }
        });
    }
}

#[test]
fn despawn_on_exit_works_under_the_next_host() {
    every_way(stages, |party, [host, _, other], how| {
        set(party, host, Stage::Fight);
        party.settle();
        let heir = party.replace(host, how);
        set(party, heir, Stage::Lobby);

        assert_eq!(warnings(|| party.settle()), [""; 0]);
        assert_eq!([heir, other].map(|it| party.count::<Unit>(it)), [0, 0]);
        assert_eq!(stage(party, other), (Stage::Lobby, None));
    });
}

#[test]
fn a_joiner_and_a_loaded_game_enter_the_state_and_its_sub_state_without_the_hosts_part() {
    let mut party = Party::new(stages);
    let host = party.host();
    set(&mut party, host, Stage::Fight);
    party.settle();
    set(&mut party, host, Wave::Boss);
    party.settle();

    let joiner = party.join(host);
    let saved = party[host].capture_game().unwrap();
    let (loader, config) = party.add();
    party[loader].commands().host_saved_game(saved, config);
    party.await_join(loader);

    for player in [joiner, loader] {
        assert_eq!(stage(&party, player), (Stage::Fight, Some(Wave::Boss)));
        assert_eq!(party.healths(player), [1]);
        assert_eq!(party.take_log(player), ["fight"]);
    }
}

#[test]
fn a_state_that_is_entered_again_is_so_everywhere() {
    let mut party = Party::new(stages);
    let [host, client] = party.start();
    for _ in 0..2 {
        set(&mut party, host, Stage::Fight);
        party.settle();
    }
    assert_eq!(party.take_log(client), ["fight", "fight"]);
    assert_eq!(party.healths(client), [2]);
}

#[test]
fn a_state_that_a_client_sets_goes_back_with_a_warning_and_so_do_its_entities() {
    let mut party = Party::new(stages);
    let [host, client] = party.start();
    set(&mut party, host, Stage::Fight);
    party.settle();
    set(&mut party, client, Stage::Lobby);

    let warned = warnings(|| party.settle());
    assert!(
        warned.iter().any(|it| it.contains("goes back to Fight")),
        "{warned:?}"
    );
    assert_eq!(stage(&party, client).0, Stage::Fight);
    assert_eq!(party.healths(client), [1]);
}

#[test]
fn the_state_goes_back_to_the_first_when_the_game_ends() {
    let mut party = Party::new(stages);
    let [host, client] = party.start();
    set(&mut party, host, Stage::Fight);
    party.settle();
    party[host]
        .commands()
        .with_context(move |cx| cx.kick(client, "bye"));
    party.settle();
    assert_eq!(party.take_log(client), ["fight"]);
    assert_eq!(stage(&party, client), (Stage::Lobby, None));
}

#[test]
fn art_that_is_loaded_on_entering_the_game_is_there_for_a_joiners_observers() {
    let mut party = Party::new(|app| {
        let dress =
            |_: On<Add, Unit>, _: Res<Art>, mut log: ResMut<Log>| log.0.push("dressed".into());
        app.add_systems(OnEnter(InGame), |mut commands: Commands| {
            commands.insert_resource(Art)
        })
        .add_observer(dress);
    });
    let host = party.host();
    party[host].spawn((Synced, unit(1)));
    let joiner = party.join(host);
    assert_eq!(party.take_log(joiner), ["dressed"]);
}
