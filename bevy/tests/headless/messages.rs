//! Messages, events and queued commands, read in ordinary systems and observers.

use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(Serialize, Deserialize)]
struct Buy {
    seller: Entity,
}

#[derive(Message, Serialize, Deserialize)]
struct Say(String, Option<Entity>);

#[derive(EntityEvent, Serialize, Deserialize)]
struct Died {
    entity: Entity,
}

#[derive(Resource, Migratable, Default)]
struct Shop;

#[derive(Message)]
struct Bought;

#[torchpass::methods]
impl Shop {
    #[rpc(host)]
    fn buy(&mut self, cx: &mut Context) {
        cx.queue(|world: &mut World| _ = world.write_message(Bought));
    }
}

fn sell(buy: &Buy, sellers: &mut Query<&mut Unit>) {
    sellers.get_mut(buy.seller).unwrap().health += 1;
}

fn read_buys(mut buys: MessageReader<FromPlayer<Buy>>, mut sellers: Query<&mut Unit>) {
    buys.read().for_each(|buy| sell(buy, &mut sellers));
}

/// Everyone buys once a frame for 40 frames, and the host goes half way through.
fn forty_each(setup: fn(&mut App), rate: u32, buy: fn(&mut Commands, Entity)) {
    every_way(setup, |party, [host, heir, other], how| {
        party.set_frame_rate(rate);
        let seller = party[host].spawn((Synced, unit(0))).id();
        party.settle();
        let mut buyers =
            Vec::from([host, heir, other].map(|it| (it, party.twin(host, seller, it))));
        if how == Going::Crash {
            buyers.remove(0);
        }
        for frame in 0..40 {
            for &(buyer, seller) in &buyers {
                buy(&mut party[buyer].commands(), seller);
            }
            party.step();
            match how {
                Going::Handover if frame == 20 => {
                    party[host]
                        .resource_mut::<Session>()
                        .driver()
                        .hand_over(None)
                        .unwrap();
                }
                Going::Crash if frame == 20 => Cluster::crash(party, host),
                _ => {}
            }
        }
        party.await_host();
        party.run_for(Duration::from_secs(2));
        assert_eq!(party.healths(other), [40 * buyers.len() as u32]);
    });
}

fn send_buy(commands: &mut Commands, seller: Entity) {
    commands.send_to_host(Buy { seller });
}

#[test]
fn a_message_that_a_system_reads_takes_effect_once_through_any_change_of_host() {
    let setup = |app: &mut App| {
        _ = app
            .add_message_to_host::<Buy>()
            .add_systems(Update, read_buys)
    };
    forty_each(setup, 60, send_buy);
}

#[test]
fn so_does_one_that_is_read_in_a_fixed_step_slower_than_the_frames() {
    let setup = |app: &mut App| {
        app.add_plugins(bevy::time::TimePlugin)
            .add_message_to_host::<Buy>()
            .add_systems(FixedUpdate, read_buys.run_if(is_host));
    };
    forty_each(setup, 240, send_buy);
}

#[test]
fn so_does_one_whose_host_quits_between_two_fixed_steps() {
    for frames in 20..26 {
        let mut party = Party::new(|app| {
            app.add_plugins(bevy::time::TimePlugin)
                .insert_resource(Time::<Fixed>::from_hz(10.0))
                .add_message_to_host::<Buy>()
                .add_systems(FixedUpdate, read_buys.run_if(is_host));
        });
        let [host, heir] = party.start();
        let seller = party[host].spawn((Synced, unit(0))).id();
        party.settle();
        let seller = party.twin(host, seller, heir);
        for _ in 0..frames {
            send_buy(&mut party[heir].commands(), seller);
            party.step();
        }
        party[host].resource_mut::<Session>().leave();
        party.await_host();
        assert_eq!(party.healths(heir), [frames]);
    }
}

#[test]
fn so_does_one_that_is_observed() {
    let setup = |app: &mut App| {
        let observe =
            |buy: On<FromPlayer<Buy>>, mut sellers: Query<&mut Unit>| sell(&buy, &mut sellers);
        app.add_message_to_host::<Buy>().add_observer(observe);
    };
    forty_each(setup, 60, send_buy);
}

#[test]
fn so_does_what_an_rpc_queues_for_a_system() {
    let setup = |app: &mut App| {
        let count = |mut bought: MessageReader<Bought>, mut seller: Single<&mut Unit>| {
            seller.health += bought.read().count() as u32;
        };
        app.sync_resource::<Shop>()
            .add_message::<Bought>()
            .add_systems(Update, count.run_if(is_host));
    };
    forty_each(setup, 60, |commands, _| commands.send_rpc(Shop::buy()));
}

#[test]
fn a_message_says_who_sent_it() {
    let mut party = Party::new(|app| {
        let note =
            |buy: On<FromPlayer<Buy>>, mut log: ResMut<Log>| log.0.push(buy.sender.to_string());
        app.add_message_to_host::<Buy>().add_observer(note);
    });
    let [host, client] = party.start();
    for player in [client, host] {
        send_buy(&mut party[player].commands(), Entity::PLACEHOLDER);
        party.settle();
    }
    assert_eq!(party.take_log(host), [client.to_string(), host.to_string()]);
    assert_eq!(party.take_log(client), [""; 0]);
}

fn listening(app: &mut App) {
    let listen = |mut said: MessageReader<Say>, units: Query<&Unit>, mut log: ResMut<Log>| {
        for Say(text, about) in said.read() {
            log.0.push(format!(
                "{text} {:?}",
                about.map(|it| units.get(it).unwrap().health)
            ));
        }
    };
    let mourn = |died: On<Died>, units: Query<&Unit>, mut log: ResMut<Log>| {
        log.0.push(format!(
            "died {:?}",
            units.get(died.entity).map(|it| it.health).ok()
        ));
    };
    app.add_message_to_players::<Say>()
        .add_event_to_players::<Died>()
        .add_systems(Update, listen)
        .add_observer(mourn);
}

#[test]
fn the_host_sends_to_all_or_to_chosen_players_about_an_entity_that_is_new() {
    let mut party = Party::new(listening);
    let players @ [host, _, chosen] = party.start();
    let mut commands = party[host].commands();
    let entity = commands.spawn((Synced, unit(7))).id();
    commands.send_to_all(Say("all".into(), Some(entity)));
    commands.send_to_players([chosen], Say("you".into(), None));
    party.settle();

    let heard = players.map(|player| party.take_log(player).join(", "));
    assert_eq!(
        heard,
        ["all Some(7)", "all Some(7)", "all Some(7), you None"]
    );
}

#[test]
fn a_client_sees_the_entity_of_an_event_that_was_sent_just_before_its_despawn() {
    let mut party = Party::new(listening);
    let [host, client] = party.start();
    let entity = party[host].spawn((Synced, unit(7))).id();
    party.settle();
    party[host].commands().send_to_all(Died { entity });
    party[host].commands().entity(entity).despawn();
    party.settle();

    assert_eq!(party.take_log(client), ["died Some(7)"]);
    assert_eq!(party.count::<Unit>(client), 0);
}

#[test]
fn a_client_cannot_send_to_players_and_is_told_once() {
    let mut party = Party::new(listening);
    let [host, client] = party.start();
    for _ in 0..2 {
        party[client].commands().send_to_all(Say("hi".into(), None));
    }
    let warned = warnings(|| party.settle());
    assert!(
        matches!(&warned[..], [it] if it.contains("Say") && it.contains("only the host")),
        "{warned:?}"
    );
    assert_eq!(party.take_log(host), [""; 0]);
}

#[test]
#[should_panic(expected = "register it with `add_message_to_host`")]
fn sending_what_is_not_registered_names_the_call_to_add() {
    let mut party = Party::new(|_| ());
    let host = party.host();
    send_buy(&mut party[host].commands(), Entity::PLACEHOLDER);
    party.step();
}

#[derive(Component, Migratable, Default)]
struct Bomb(#[sync] u32);

#[torchpass::methods]
impl Bomb {
    #[rpc(all)]
    fn explode(&mut self, cx: &mut Context) {
        let text = format!("boom {}", self.0);
        cx.queue(|world: &mut World| world.resource_mut::<Log>().0.push(text));
    }
}

#[test]
fn a_call_and_then_a_despawn_reaches_everyone_with_the_last_values() {
    let mut party = Party::new(|app| _ = app.sync_component::<Bomb>());
    let players @ [host, ..] = party.start::<3>();
    let old = party[host].spawn((Synced, Bomb(1))).id();
    party.settle();

    party[host].get_mut::<Bomb>(old).unwrap().0 = 2;
    party[host]
        .commands()
        .entity(old)
        .send_rpc(Bomb::explode())
        .despawn();
    party[host]
        .commands()
        .spawn((Synced, Bomb(3)))
        .send_rpc(Bomb::explode())
        .despawn();
    party.settle();

    assert_eq!(
        players.map(|it| party.take_log(it)),
        [["boom 2", "boom 3"]; 3]
    );
    assert_eq!(players.map(|it| party.count::<Synced>(it)), [0; 3]);
}

#[test]
#[should_panic = "the game could not start"]
fn a_cluster_says_why_a_message_that_hides_an_entity_is_refused() {
    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Hit(Entity);

    Party::new(|app| _ = app.add_message_to_host::<Hit>()).host();
}
