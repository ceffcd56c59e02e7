//! Hooks, RPCs and tasks, on Bevy's components and resources.

use crate::prelude::*;

fn log(cx: &mut Context, text: String) {
    cx.queue(|world: &mut World| world.resource_mut::<Log>().0.push(text));
}

#[derive(Component, Migratable, Default)]
#[migratable(hooks)]
struct Turret {
    #[sync(on_change = on_shots)]
    shots: u32,
}

#[torchpass::check]
impl MigratableHooks for Turret {
    fn on_spawn(&mut self, cx: &mut Context) {
        let entity = cx.entity(cx.this::<Self>()).unwrap();
        cx.queue(move |world: &mut World| _ = world.entity_mut(entity).insert(Glow(1)));
        log(cx, format!("spawn {}", self.shots));
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        log(cx, format!("despawn {}", self.shots));
    }
}

#[torchpass::methods]
impl Turret {
    fn on_shots(&mut self, cx: &mut Context, old: u32) {
        log(cx, format!("shots {old} to {}", self.shots));
    }

    #[rpc(host)]
    fn shoot(&mut self, cx: &mut Context, target: Entity) -> Result<(), &'static str> {
        cx.get_mut(cx.reference::<Unit>(target))
            .ok_or("no such unit")?
            .health -= 1;
        self.shots += 1;
        Ok(())
    }
}

#[derive(Resource, Migratable, Default)]
#[migratable(hooks)]
struct Referee {
    #[sync]
    seconds: u32,
}

#[torchpass::check]
impl MigratableHooks for Referee {
    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        let pawn = cx.spawn(unit(100));
        cx.insert(pawn, Transform::from_xyz(5.0, 0.0, 0.0));
        cx.set_owner(pawn, Some(player), Orphan::Despawn);
    }
}

#[torchpass::methods]
impl Referee {
    #[rpc(all)]
    fn say(&mut self, cx: &mut Context, text: String) {
        log(cx, text);
    }

    #[host_task]
    async fn count(task: HostTask<Self>) {
        loop {
            task.sleep(Duration::from_secs(1)).await;
            task.with(|referee, _| referee.seconds += 1).await;
        }
    }
}

fn turrets(app: &mut App) {
    app.sync_component::<Turret>();
}

fn refereed(app: &mut App) {
    app.sync_resource::<Referee>();
}

#[test]
fn hooks_run_everywhere_for_what_systems_do() {
    let mut party = Party::new(turrets);
    let [host, client] = party.start();
    let turret = party[host].spawn((Synced, Turret { shots: 1 })).id();
    party.settle();
    assert_eq!(
        party[client].get(party.twin(host, turret, client)),
        Some(&Glow(1))
    );
    party[host].get_mut::<Turret>(turret).unwrap().shots = 2;
    party.settle();
    party[host].despawn(turret);
    party.settle();
    for player in [host, client] {
        assert_eq!(
            party.take_log(player),
            ["spawn 1", "shots 1 to 2", "despawn 2"]
        );
    }
}

#[test]
fn an_rpc_names_an_entity_and_takes_effect_once_through_a_crash() {
    let mut party = Party::new(turrets);
    let [host, heir, client] = party.start();
    let entities = [
        party[host].spawn((Synced, Turret::default())).id(),
        party[host].spawn((Synced, unit(10))).id(),
    ];
    party.settle();
    let [turret, target] = entities.map(|entity| party.twin(host, entity, client));

    party[client]
        .commands()
        .entity(turret)
        .send_rpc(Turret::shoot(target));
    party.settle();
    party[client]
        .commands()
        .entity(turret)
        .send_rpc(Turret::shoot(target));
    party.crash(host);
    assert_eq!(
        [heir, client].map(|player| party.healths(player)),
        [[8], [8]]
    );

    party[client]
        .commands()
        .entity(turret)
        .send_rpc(Turret::shoot(turret));
    party.settle();
    let failed = |it: &_| matches!(it, SessionEvent::RequestFailed { error, .. } if error.to_string().contains("no such unit"));
    assert!(party.events(client).iter().any(failed));
}

#[test]
fn an_rpc_to_a_resource_reaches_everyones_world() {
    let mut party = Party::new(refereed);
    let players @ [_, client, _] = party.start();
    party[client]
        .commands()
        .send_rpc(Referee::say("hello".into()));
    party.settle();
    assert_eq!(players.map(|player| party.take_log(player)), [["hello"]; 3]);
}

#[test]
fn what_a_hook_spawns_is_an_entity_like_any_other() {
    let mut party = Party::new(refereed);
    let [host, client] = party.start();
    let world = &mut party[client];
    let mut mine = world.query_filtered::<(Entity, &Transform), (With<Mine>, With<Synced>)>();
    let (pawn, at) = mine.single(world).unwrap();
    assert_eq!(at.translation.x, 5.0);

    let on_host = party.twin(client, pawn, host);
    party[host].get_mut::<Unit>(on_host).unwrap().health = 1;
    party.settle();
    assert_eq!(party.healths(client), [1, 100]);

    party.crash(host);
    assert_eq!(
        party.healths(client),
        [1],
        "the old host's pawn went with it"
    );
}

#[test]
fn a_host_task_moves_with_the_role() {
    let mut party = Party::new(refereed);
    let [host, heir] = party.start();
    party.crash(host);
    let before = party[heir].resource::<Referee>().seconds;
    party.run_until(|party| party[heir].resource::<Referee>().seconds == before + 2);
}

#[test]
fn an_observer_of_an_arrival_can_send_an_rpc() {
    let mut party = Party::new(refereed);
    let [host, client] = party.start();
    party[client].add_observer(|_: On<Add, Unit>, mut commands: Commands| {
        commands.send_rpc(Referee::say("seen".into()));
    });
    party[host].spawn((Synced, unit(1)));
    party.settle();
    assert_eq!(party.take_log(host), ["seen"]);
}

#[test]
fn a_local_object_is_an_entity_on_one_machine_through_a_migration() {
    let mut party = Party::new(|_| ());
    let [host, heir] = party.start();
    party[heir].with_context(|cx| cx.spawn_local(unit(1)));
    party.hand_over(host, heir);
    assert_eq!(party.healths(heir), [1]);
    assert_eq!(
        [host, heir].map(|player| party.count::<Synced>(player)),
        [0, 0]
    );
}

#[test]
fn a_resource_can_be_removed_and_put_back() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    party[host].remove_resource::<Round>();
    party.settle();
    assert!(!party[client].contains_resource::<Round>());

    party[host].insert_resource(Round { number: 2 });
    party.settle();
    assert_eq!(party[client].resource::<Round>().number, 2);
}
