//! The session's records in a projection. Whatever is not copied here, such as timers and stored levels, is never sent.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::{Projection, subjects::subject};
use crate::{
    ids::{InputNumber, ObjectId, PlayerId, Tick},
    replica::{Cursor, Replica, SessionState, Witnesses, map::ReplicatedMap},
};

/// Returns the objects whose entries were set anew.
fn follow_objects<V: Clone + PartialEq>(
    ours: &mut ReplicatedMap<ObjectId, V>,
    games: &ReplicatedMap<ObjectId, V>,
    base: Option<Tick>,
    shown: &HashSet<ObjectId>,
) -> Vec<ObjectId> {
    ours.retain(|object, _| {
        shown.contains(object) && (!games.any_since(base) || games.get(object).is_some())
    });
    let changed = games
        .since(base)
        .filter(|(object, _)| shown.contains(object));
    changed
        .map(|(object, value)| {
            ours.set(*object, value.clone());
            *object
        })
        .collect()
}

impl Projection {
    pub(super) fn follow_records(
        &mut self,
        game: &Replica,
        base: Option<Tick>,
        added: &[ObjectId],
    ) {
        let (ours, games, tick) = (&mut self.replica.session, &game.session, game.tick());
        ours.rules.mirror(&games.rules, base);
        ours.players.mirror(&games.players, base);
        ours.pings.mirror(&games.pings, base);
        ours.succession.mirror(&games.succession, base);
        ours.backups.mirror(&games.backups, base);
        ours.bans.mirror(&games.bans, base);
        ours.variables.mirror(&games.variables, base);
        ours.level.mirror(&games.level, base);
        ours.clock.mirror(&games.clock, base);
        ours.tally.mirror(&games.tally, base);
        ours.listing.mirror(&games.listing, base);
        if let Some(&last) = games.last_processed.get(&self.player) {
            ours.last_processed.set(self.player, last);
        }
        let order = games.players.get(&self.player).map(|entry| entry.order);
        let has_witnessed = |it: &Witnesses| order.is_some_and(|order| it.players.contains(&order));
        for (object, _) in games
            .secret
            .witnesses
            .since(base)
            .filter(|(_, it)| has_witnessed(it))
        {
            ours.deaths.set(*object, tick);
        }
        for object in added {
            ours.deaths.remove(object);
            if let Some(&ownership) = games.owners.get(object) {
                ours.owners.set(*object, ownership);
            }
        }
        follow_objects(&mut ours.teleports, &games.teleports, base, &self.shown);
        for object in follow_objects(&mut ours.owners, &games.owners, base, &self.shown) {
            self.replica
                .owned_cells(object)
                .for_each(|(column, slot)| column.cells.resend(slot, tick));
        }
        self.follow_cursors(game);
        self.follow_calls(games, base, |object| {
            !game.has_object(object)
                && games
                    .secret
                    .witnesses
                    .get(&object)
                    .is_some_and(has_witnessed)
        });
    }

    /// Of the others it keeps only what it takes to draw those who are in view.
    fn follow_cursors(&mut self, game: &Replica) {
        let (ours, games) = (&mut self.replica.session, &game.session);
        if games.cursors.len() + ours.cursors.len() == 0 {
            return;
        }
        let owners = BTreeSet::from_iter(ours.owners.iter().map(|(_, held)| held.owner));
        let smooth = || {
            game.catalog
                .all_fields()
                .filter(|&key| game.catalog.field(key).is_smooth)
        };
        let is_drawn = |player: PlayerId| {
            owners.contains(&player)
                || smooth().any(|key| game.table(key.ty).slot(player.into()).is_some())
        };
        let mut orders = BTreeSet::new();
        for (player, entry) in games.present() {
            let cursor = match games.cursors.get(&entry.order) {
                Some(&cursor) if player == self.player => cursor,
                Some(&cursor) if is_drawn(player) => Cursor {
                    input: InputNumber::default(),
                    ..cursor
                },
                _ => continue,
            };
            orders.insert(entry.order);
            ours.cursors.set(entry.order, cursor);
        }
        ours.cursors.retain(|order, _| orders.contains(order));
    }

    /// `was_seen` says which objects were in view until they went.
    fn follow_calls(
        &mut self,
        games: &SessionState,
        base: Option<Tick>,
        was_seen: impl Fn(ObjectId) -> bool,
    ) {
        if !games.calls.any_since(base) {
            return;
        }
        let ours = &mut self.replica.session;
        ours.calls.retain(|id, _| games.calls.get(id).is_some());
        ours.secret
            .private_bodies
            .retain(|id, _| games.calls.get(id).is_some());
        for (id, call) in games.calls.since(base) {
            let is_seen = |object| self.shown.contains(&object) || was_seen(object);
            if call.recipient().is_none_or(|to| to == self.player)
                && subject(id, call, games).is_none_or(is_seen)
            {
                ours.calls.set(*id, call.clone());
                if let Some(body) = games.secret.private_bodies.get(id) {
                    ours.secret.private_bodies.set(*id, body.clone());
                }
            }
        }
    }
}
