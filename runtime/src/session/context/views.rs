//! Saying who sees what.

use super::Context;
use crate::{
    ids::{ObjectId, PlayerId},
    replica::{Filter, Group, View},
};

impl Context<'_> {
    /// Says which part of the world a player is sent, from this tick on. Host only.
    ///
    /// Systems, player state and the player's own objects are always in it. Once anyone has been given a view,
    /// a player with none sees only what has neither a `#[sync(location)]` nor a [`Group`].
    ///
    /// A view is state: it survives a migration and a save, and waits for a player who is away.
    pub fn set_view(&mut self, player: PlayerId, mut view: View) {
        let catalog = self.world.types.catalog();
        let can_measure = view.circles().is_empty()
            || catalog
                .all_fields()
                .any(|key| catalog.field(key).is_location);
        let has_sound_radii = view.circles().iter().all(|circle| circle.radius >= 0.0);
        if self.require_host("set_view")
            && self.require(
                self.session().keeps_state_of(player),
                "set_view",
                "that player is not in the game",
            )
            && self.require(
                can_measure,
                "set_view",
                "a radius needs a field that says `#[sync(location)]`",
            )
            && self.require(
                has_sound_radii,
                "set_view",
                "a radius must be a number, and not below zero",
            )
            && self.require(
                !view.circles().iter().any(|circle| circle.around.is_local()),
                "set_view",
                "a view cannot be around a local object",
            )
        {
            let session = &mut self.world.replica.session;
            session
                .secret
                .views
                .get(&player)
                .inspect(|old| view.remember(old));
            session.secret.views.set(player, view);
            session.raise_filter(Filter::Views);
        }
    }

    /// Puts an object in a group, or in none. Then only the views that hold that group have it. Host only.
    pub fn set_group(&mut self, object: impl Into<ObjectId>, group: Option<Group>) {
        let object = object.into();
        if !self.require_host("set_group")
            || !self.require(
                object != ObjectId::SYSTEM && !object.is_local(),
                "set_group",
                "systems and local objects have no group",
            )
            || !self.exists(object)
        {
            return;
        }
        let Some((controls, replica)) = self.controls("set_group") else {
            return;
        };
        let session = &mut replica.session;
        if session.secret.groups.get(&object) == group.as_ref() {
            return;
        }
        match group {
            Some(group) => session.secret.groups.set(object, group),
            None => drop(session.secret.groups.remove(&object)),
        }
        session.raise_filter(Filter::Objects);
        controls.interest.handle_regrouped(object);
    }

    /// On the host, an object's group. Nobody else is told.
    pub fn group(&self, object: impl Into<ObjectId>) -> Option<Group> {
        let groups = &self.session().secret.groups;
        groups
            .get(&object.into())
            .copied()
            .filter(|_| self.world.controls.is_some())
    }

    /// Whether this player sees an object. A client has no others, but a host has every object, and should draw
    /// only these. [`seen`](Self::seen) and [`iter_seen`](Self::iter_seen) leave out the rest by themselves.
    pub fn is_in_view(&self, object: impl Into<ObjectId>) -> bool {
        self.is_in_view_of(self.me(), object)
    }

    /// On the host, the same for any player, as of the last tick. A client knows only of its own.
    pub fn is_in_view_of(&self, player: PlayerId, object: impl Into<ObjectId>) -> bool {
        let object = object.into();
        let can_tell = player == self.me() || self.world.controls.is_some();
        can_tell && self.exists(object) && self.world.sight().is_in_view(player, object)
    }

    /// In `on_despawn`, whether the object has only left this player's view, and has not died there. Clean up
    /// after it all the same, but play no death.
    pub fn has_left_view(&self) -> bool {
        self.world.objects.left_view.contains(&self.this)
    }
}
