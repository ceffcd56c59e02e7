use crate::prelude::*;

#[derive(Component, Migratable, Default, Debug, PartialEq)]
struct Hand {
    #[sync(private)]
    cards: Vec<u8>,
}

fn pawn_of(party: &mut Party, host: PlayerId, owner: PlayerId, orphan: Orphan) -> Entity {
    let pawn = party[host]
        .commands()
        .spawn((Synced, Transform::default()))
        .set_owner(owner, orphan)
        .id();
    party.settle();
    pawn
}

fn x_after_moving(party: &mut Party, host: PlayerId, pawn: Entity, mover: PlayerId, x: f32) -> f32 {
    let twin = party.twin(host, pawn, mover);
    party[mover]
        .get_mut::<Transform>(twin)
        .unwrap()
        .translation
        .x = x;
    party.settle();
    party[host].get::<Transform>(pawn).unwrap().translation.x
}

#[test]
fn an_owner_moves_a_transform_only_if_the_plugin_allows_it() {
    for (plugin, moved_to) in [(plugin(), 0.0), (plugin().owners_move_transforms(), 1.0)] {
        let mut party = Party::with_plugin(plugin, |_| ());
        let [host, owner, other] = party.start();
        let pawn = pawn_of(&mut party, host, owner, Orphan::Despawn);
        assert_eq!(x_after_moving(&mut party, host, pawn, owner, 1.0), moved_to);
        assert_eq!(x_after_moving(&mut party, host, pawn, other, 2.0), moved_to);
    }
}

#[test]
fn owner_and_mine_follow_transfers_and_orphan_policies() {
    let mut party = Party::new(|_| ());
    let [host, heir, other] = party.start();
    let pawn = pawn_of(&mut party, host, other, Orphan::Despawn);
    let [on_heir, on_other] = [heir, other].map(|player| party.twin(host, pawn, player));
    let seen = |party: &Party| {
        [(heir, on_heir), (other, on_other)].map(|(player, entity)| {
            let entity = party[player].entity(entity);
            (
                entity.get::<Owner>().map(|owner| **owner),
                entity.contains::<Mine>(),
            )
        })
    };
    assert_eq!(seen(&party), [(Some(other), false), (Some(other), true)]);

    party[host]
        .commands()
        .entity(pawn)
        .set_owner(host, Orphan::ToHost);
    party.settle();
    assert_eq!(seen(&party), [(Some(host), false); 2]);

    party.crash(host);
    assert_eq!(seen(&party), [(Some(heir), true), (Some(heir), false)]);

    party[heir]
        .commands()
        .entity(on_heir)
        .set_owner(None, Orphan::Unowned);
    party.settle();
    assert_eq!(seen(&party), [(None, false); 2]);
}

#[test]
fn each_player_has_an_entity_whose_private_state_survives() {
    let mut party = Party::new(|app| _ = app.sync_player::<Hand>());
    let [host, heir, player] = party.start();
    let hand = |party: &Party, on: PlayerId| {
        let entity = party[on].entity(party.session(on).entity(player).unwrap());
        (
            entity.get::<Hand>().unwrap().cards.clone(),
            entity.contains::<Mine>(),
        )
    };
    let entity = party.session(host).entity(player).unwrap();
    party[host].get_mut::<Hand>(entity).unwrap().cards.push(7);
    party.settle();
    assert_eq!(hand(&party, player), (vec![7], true));
    assert_eq!(hand(&party, heir), (vec![], false));

    party.crash(host);
    assert_eq!(hand(&party, heir), (vec![7], false));
}
