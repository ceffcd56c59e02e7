//! Tells the host's session what the components say. It reads the store, where those of hooks are too.

use std::collections::BTreeMap;

use torchpass::{Context, Group, ObjectId, PlayerId, Ref};

use super::components::{ActiveViewers, Scope, ViewGroup, Viewer};

/// Follows the [`ViewGroup`]s of these objects, which may have been added, changed or removed.
pub(crate) fn publish_groups(cx: &mut Context<'_>, touched: Vec<ObjectId>) {
    for object in touched.into_iter().filter(|it| !it.is_local()) {
        let group = cx.get(Ref::<ViewGroup>::new(object));
        cx.set_group(object, group.map(|it| Group(it.0)));
    }
}

/// Gives a new view to each player whose [`Viewer`]s have changed.
pub(crate) fn publish_viewers(cx: &mut Context<'_>) {
    let active = Ref::<ActiveViewers>::new(ObjectId::SYSTEM);
    let Some(before) = cx.get(active).map(|it| &it.by_player) else {
        return;
    };
    let mut now = living_viewers(cx);
    for (player, viewers) in &mut now {
        let (is_blind, has_radius) = (
            viewers.is_empty(),
            viewers.iter().any(|it| it.1.has_radius()),
        );
        // Without these the view would go black, or open up to any distance.
        let stays = |(object, scope): &&(ObjectId, Scope)| {
            (is_blind || scope.has_radius() && !has_radius) && !cx.exists(*object)
        };
        let earlier = before.get(player).into_iter().flatten();
        viewers.extend(earlier.filter(stays).cloned());
        // One that was taken off, or given away, shows nothing more. It must not open the view up either.
        let had_radius = before
            .get(player)
            .into_iter()
            .flatten()
            .any(|(object, scope)| scope.has_radius() && viewers.iter().all(|it| it.0 != *object));
        if had_radius && !viewers.is_empty() && !viewers.iter().any(|it| it.1.has_radius()) {
            viewers.push((ObjectId::NULL, Scope::nothing_near()));
        }
        viewers.sort_unstable_by_key(|it| it.0);
    }
    now.retain(|player, viewers| !viewers.is_empty() || before.contains_key(player));
    if now == *before {
        return;
    }
    let changed = now.iter().filter(|it| before.get(it.0) != Some(it.1));
    for (&player, viewers) in Vec::from_iter(changed) {
        cx.set_view(player, Scope::sum(viewers));
    }
    if let Some(active) = cx.get_mut(active) {
        active.by_player = now;
    }
}

/// With an entry for every player, present or away.
fn living_viewers(cx: &Context<'_>) -> BTreeMap<PlayerId, Vec<(ObjectId, Scope)>> {
    let players = cx.players().map(|it| it.id()).chain(cx.absent_players());
    let mut living = BTreeMap::from_iter(players.map(|it| (it, Vec::new())));
    for (object, viewer) in cx.iter::<Viewer>() {
        if let Some(viewers) = cx.owner(object).and_then(|it| living.get_mut(&it)) {
            viewers.push((object.id(), viewer.scope.clone()));
        }
    }
    living
}
