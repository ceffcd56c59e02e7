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
