use crate::prelude::*;

fn parent(party: &Party, player: PlayerId, child: Entity) -> Option<Entity> {
    party[player].get(child).map(ChildOf::parent)
}

/// A parent and its child, on the host and on the client.
fn family(party: &mut Party, [host, client]: [PlayerId; 2]) -> [[Entity; 2]; 2] {
    let top = party[host].spawn(Synced).id();
    let child = party[host].spawn((Synced, ChildOf(top))).id();
    party.settle();
    [
        [top, child],
        [top, child].map(|entity| party.twin(host, entity, client)),
    ]
}

#[test]
fn a_child_follows_its_parent_even_when_they_swap_places() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let [root, a, b] = [(); 3].map(|()| party[host].spawn(Synced).id());
    for [upper, lower] in [[a, b], [b, a], [a, b]] {
        party[host].entity_mut(upper).insert(ChildOf(root));
        party[host].entity_mut(lower).insert(ChildOf(upper));
        party.settle();
        let [root, upper, lower] = [root, upper, lower].map(|it| party.twin(host, it, client));
        assert_eq!(parent(&party, client, upper), Some(root));
        assert_eq!(party[client].get::<Children>(upper).unwrap()[..], [lower]);
    }
}

#[test]
fn a_child_goes_with_its_parent_unless_it_was_let_go_first() {
    let mut party = Party::new(|_| ());
    let players @ [host, client] = party.start();
    let [[top, _], _] = family(&mut party, players);
    let spared = party[host].spawn((Synced, unit(1), ChildOf(top))).id();
    party.settle();

    party[host].entity_mut(spared).remove::<ChildOf>();
    party[host].despawn(top);
    party.settle();
    assert_eq!(party.count::<Synced>(client), 1);
    assert_eq!(party.healths(client), [1]);
}

#[test]
fn a_child_goes_with_a_parent_that_an_orphan_policy_despawns() {
    let mut party = Party::new(|_| ());
    let [host, client, leaver] = party.start();
    let [[top, _], _] = family(&mut party, [host, client]);
    party[host]
        .commands()
        .entity(top)
        .set_owner(leaver, Orphan::Despawn);
    party.settle();

    party[leaver].resource_mut::<Session>().driver().leave();
    party.settle();
    assert_eq!(
        [host, client].map(|player| party.count::<Synced>(player)),
        [0, 0]
    );
}

#[test]
fn local_parents_and_children_are_left_alone_through_a_migration() {
    let mut party = Party::new(|_| ());
    let players @ [host, client] = party.start();
    let [[top, _], [twin_top, twin_child]] = family(&mut party, players);
    let hosts_root = party[host].spawn_empty().add_child(top).id();
    let root = party[client].spawn_empty().add_child(twin_top).id();
    let label = party[client].spawn(ChildOf(twin_child)).id();
    party.settle();

    party.hand_over(host, client);
    assert_eq!(parent(&party, host, top), Some(hosts_root));
    assert_eq!(parent(&party, client, twin_top), Some(root));
    assert_eq!(parent(&party, client, twin_child), Some(twin_top));
    assert_eq!(parent(&party, client, label), Some(twin_child));
}

#[test]
fn a_parent_counts_only_while_it_is_marked() {
    let mut party = Party::new(|_| ());
    let [host, client] = party.start();
    let top = party[host].spawn_empty().id();
    let child = party[host].spawn((Synced, ChildOf(top))).id();
    party.settle();
    let twin = party.twin(host, child, client);
    assert_eq!(parent(&party, client, twin), None);

    party[host].entity_mut(top).insert(Synced);
    party.settle();
    assert_eq!(
        parent(&party, client, twin),
        Some(party.twin(host, top, client))
    );

    party[host].entity_mut(top).remove::<Synced>();
    party.settle();
    assert!(!party[client].entity(twin).contains::<ChildOf>());
}

#[test]
fn a_cycle_from_the_host_is_not_built() {
    let mut party = Party::new(|_| ());
    let players @ [host, client] = party.start();
    let [[top, child], [twin_top, _]] = family(&mut party, players);
    party[host].entity_mut(top).insert(ChildOf(child));
    party.settle();
    assert_eq!(parent(&party, client, twin_top), None);
}

#[test]
fn transforms_and_the_hierarchy_can_be_left_local() {
    let mut party = Party::with_plugin(plugin().without_transforms().without_hierarchy(), |_| ());
    let players @ [host, client] = party.start();
    party[host].spawn((Synced, Transform::default()));
    family(&mut party, players);
    assert_eq!(party.count::<Synced>(client), 3);
    assert_eq!(
        party.count::<Transform>(client) + party.count::<ChildOf>(client),
        0
    );
}

fn healths_of_children(party: &Party, player: PlayerId, top: Entity) -> Vec<u32> {
    let children = party[player].get::<Children>(top).unwrap().iter();
    children
        .map(|it| party[player].get::<Unit>(it).map_or(0, |it| it.health))
        .collect()
}

#[test]
fn children_are_in_the_hosts_order_through_shuffles_a_migration_and_a_join() {
    every_way(
        |_| (),
        |party, [host, heir, other], how| {
            let cards = children![(Synced, unit(1)), (Synced, unit(2)), (Synced, unit(3))];
            let deck = party[host].spawn((Synced, cards)).id();
            party.settle();
            let [on_heir, on_other] = [heir, other].map(|it| party.twin(host, deck, it));
            assert_eq!(healths_of_children(party, other, on_other), [1, 2, 3]);
            party[other].spawn(ChildOf(on_other));

            party[host].get_mut::<Children>(deck).unwrap().swap(0, 2);
            party.settle();
            assert_eq!(healths_of_children(party, other, on_other), [3, 2, 1, 0]);

            party.replace(host, how);
            let card = party[heir].spawn((Synced, unit(4))).id();
            party[heir].entity_mut(on_heir).insert_child(1, card);
            let joiner = party.join(heir);
            assert_eq!(healths_of_children(party, other, on_other), [3, 4, 2, 0, 1]);
            let on_joiner = party.twin(heir, on_heir, joiner);
            assert_eq!(healths_of_children(party, joiner, on_joiner), [3, 4, 2, 1]);
        },
    );
}

#[test]
fn what_a_client_reparents_or_reorders_is_put_back() {
    let mut party = Party::new(|_| ());
    let players @ [host, client] = party.start();
    let [[top, child], [twin_top, twin_child]] = family(&mut party, players);
    party[host].entity_mut(child).insert(unit(1));
    let second = party[host].spawn((Synced, unit(2), ChildOf(top))).id();
    party.settle();
    let second = party.twin(host, second, client);

    party[client].entity_mut(twin_child).insert(ChildOf(second));
    let warned = warnings(|| party.settle());
    assert!(
        matches!(&warned[..], [it] if it.contains("ChildOf")),
        "{warned:?}"
    );
    assert_eq!(healths_of_children(&party, client, twin_top), [1, 2]);

    party[client]
        .get_mut::<Children>(twin_top)
        .unwrap()
        .swap(0, 1);
    party.step();
    assert_eq!(healths_of_children(&party, client, twin_top), [1, 2]);

    party[client].entity_mut(twin_child).remove::<ChildOf>();
    party.step();
    assert_eq!(healths_of_children(&party, client, twin_top), [1, 2]);
}

#[test]
fn a_synced_component_on_a_local_child_and_a_synced_child_of_a_local_parent_each_warn_once() {
    let mut party = Party::new(|_| ());
    let host = party.host();
    let warned = warnings(|| {
        for _ in 0..2 {
            party[host].spawn((Synced, children![unit(1), Transform::default()]));
            party[host].spawn(children![Synced]);
            party.settle();
        }
    });
    assert_eq!(warned.len(), 2, "{warned:?}");
    assert!(warned.iter().any(|it| it.contains("Unit` stays local")));
    assert!(warned.iter().any(|it| it.contains("its parent is not")));
}
