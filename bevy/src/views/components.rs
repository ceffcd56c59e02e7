//! The components with which a game says who sees what.

use std::collections::BTreeMap;

use bevy_ecs::{
    lifecycle::HookContext, prelude::*, reflect::ReflectComponent, world::DeferredWorld,
};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use serde::{Deserialize, Serialize};
use torchpass::{Context, Group, Migratable, MigratableHooks, ObjectId, PlayerId, View};

use crate::components::Synced;

/// Says what the player who owns this entity is sent. Put it on their pawn, or on the entity of their
/// [own state](crate::SyncAppExt::sync_player).
///
/// A player's viewers add up: an entity is in view if it is near any that has a radius, and in a
/// [`ViewGroup`] that any holds. When the last is despawned, or the last with a radius, the view stays where it
/// was. Once anyone has had a viewer, a player with none sees only what has no `Transform` and no group.
///
/// The default is near nothing, and holds no group. That is also how it reads for all but its owner and the host.
///
/// # Panics
///
/// When it is inserted in an app without [`with_views`](crate::TorchpassPlugin::with_views).
#[derive(Component, Migratable, Reflect, Clone, Debug, Default, PartialEq)]
#[component(on_add = require_views)]
#[migratable(rename = "bevy::Viewer")]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Synced)]
#[must_use]
pub struct Viewer {
    #[sync(private)]
    pub(super) scope: Scope,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub(super) struct Scope {
    range: Range,
    groups: Vec<u64>,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
enum Range {
    #[default]
    Nowhere,
    Radius(f32),
    AnyDistance,
    Everything,
}

/// Puts an entity and its children in a room, a team or a dimension. Only a [`Viewer`] that holds the group, or
/// that has a radius and is in it, sees them. The game chooses the numbers.
///
/// # Panics
///
/// When it is inserted in an app without [`with_views`](crate::TorchpassPlugin::with_views).
#[derive(Component, Migratable, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[component(on_add = require_views)]
#[migratable(rename = "bevy::ViewGroup", hooks)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Synced)]
pub struct ViewGroup(#[sync] pub u64);

/// The viewers that each player's view is made of. Some may have been despawned, which a new host must know too.
#[derive(Resource, Migratable, Default)]
#[migratable(rename = "bevy_torchpass::ActiveViewers")]
pub(crate) struct ActiveViewers {
    #[sync(hidden)]
    pub(super) by_player: BTreeMap<PlayerId, Vec<(ObjectId, Scope)>>,
}

/// An entity may be made too late for its tick's other changes of group, or be gone again by then.
#[torchpass::check]
impl MigratableHooks for ViewGroup {
    fn on_spawn(&mut self, cx: &mut Context) {
        let object = cx.this::<Self>().id();
        if cx.is_host() && !object.is_local() {
            cx.set_group(object, Some(Group(self.0)));
        }
    }
}

impl Viewer {
    /// Sees what is within `radius` of this entity's `Transform`, or its topmost ancestor's, in this entity's group or
    /// in none. What has come in stays until it is a tenth further out. A radius below zero counts as zero.
    pub fn radius(radius: f32) -> Self {
        Self::of(Range::Radius(radius.max(0.0)))
    }

    /// Sees what is in these groups or in none: at any distance, unless the player has a viewer with a radius.
    pub fn groups(groups: impl IntoIterator<Item = ViewGroup>) -> Self {
        Self::of(Range::AnyDistance).and_groups(groups)
    }

    /// Sees all that the game does not [veto](torchpass::MigratableHooks::is_visible_to), as a spectator does.
    pub fn everything() -> Self {
        Self::of(Range::Everything)
    }

    /// Holds these groups too. What is in them must still be near enough.
    pub fn and_groups(mut self, groups: impl IntoIterator<Item = ViewGroup>) -> Self {
        self.scope.groups.extend(groups.into_iter().map(|it| it.0));
        self
    }

    fn of(range: Range) -> Self {
        let groups = Vec::new();
        Self {
            scope: Scope { range, groups },
        }
    }
}

impl Scope {
    /// For a viewer on no entity.
    pub(super) fn nothing_near() -> Self {
        Viewer::radius(0.0).scope
    }

    pub(super) fn has_radius(&self) -> bool {
        matches!(self.range, Range::Radius(_))
    }

    /// The view that some viewers add up to.
    pub(super) fn sum(viewers: &[(ObjectId, Self)]) -> View {
        let has = |range| viewers.iter().any(|(_, it)| it.range == range);
        let mut view = if has(Range::Everything) {
            View::everything()
        } else if has(Range::AnyDistance) {
            View::groups([])
        } else {
            View::default()
        };
        for (object, scope) in viewers {
            view = view.and_groups(scope.groups.iter().copied().map(Group));
            if let Range::Radius(radius) = scope.range {
                view = view.and_around(*object, radius);
            }
        }
        view
    }
}

/// To go on would send everyone what the game means to hide.
fn require_views(world: DeferredWorld, _: HookContext) {
    assert!(
        world.contains_resource::<ActiveViewers>(),
        "`Viewer` and `ViewGroup` need `TorchpassPlugin::new(..).with_views()`"
    );
}
