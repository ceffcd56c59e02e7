//! The components that mark an entity, and those that the plugin keeps on it.

use std::{borrow::Cow, ops::Deref};

use bevy_ecs::{component::component_clone_ignore, prelude::*, reflect::ReflectComponent};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use torchpass::{ObjectId, PlayerId};

use crate::removals::note_lost_marker;

/// Makes an entity appear on every machine, with its registered components.
///
/// Only the host can mark one: elsewhere the mark is taken off again, and the entity stays local.
/// Taking it off by name on the host keeps the entity there, and despawns it everywhere else.
/// `retain` and `clear` leave the entity synced.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[component(on_remove = note_lost_marker)]
#[reflect(Component, Default, Clone, Debug)]
pub struct Synced;

/// Marks an entity that every machine spawns as it loads the level, to be matched by name.
///
/// The entity keeps its local components, and takes the host's values for the synced ones. If the
/// host destroyed it in this visit to the level, it is despawned. Its clone is a new [`Synced`] entity.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
// Not `Ignore`, which scenes leave out too.
#[component(immutable, clone_behavior = Custom(component_clone_ignore))]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Synced)]
pub struct Placed(Cow<'static, str>);

impl Placed {
    /// The level's object called `name`.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }

    /// Its name in the level.
    pub fn name(&self) -> &str {
        &self.0
    }
}

/// A synced entity's id on every machine. The plugin adds it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable, clone_behavior = Ignore, on_remove = note_lost_marker)]
pub struct SyncId(pub(crate) ObjectId);

impl Deref for SyncId {
    type Target = ObjectId;

    fn deref(&self) -> &ObjectId {
        &self.0
    }
}

/// The player who owns an entity. The plugin keeps it, on every machine: change it with
/// [`set_owner`](crate::SessionEntityCommandsExt::set_owner).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(immutable, clone_behavior = Ignore, on_remove = note_lost_marker)]
pub struct Owner(pub(crate) PlayerId);

impl Deref for Owner {
    type Target = PlayerId;

    fn deref(&self) -> &PlayerId {
        &self.0
    }
}

/// On the entities that this machine's player owns, including the one with their own state. The
/// plugin keeps it.
#[derive(Component, Clone, Copy, Debug)]
#[component(clone_behavior = Ignore, on_remove = note_lost_marker)]
#[non_exhaustive]
pub struct Mine;

/// On an entity that this machine's player does not see. The plugin keeps it.
///
/// The host has every entity, and should draw only those without it. On a client, an entity that leaves the view
/// gets it just before it is despawned, so an observer can tell that from a death. A [`Placed`] one is disabled
/// instead, until it comes back.
#[derive(Component, Clone, Copy, Debug)]
#[component(clone_behavior = Ignore)]
#[non_exhaustive]
pub struct OutOfView;

/// On a client, says that an entity has left this player's view, and has not died. It is for systems that read
/// `RemovedComponents`, and so come too late to see [`OutOfView`].
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftView {
    /// It has been despawned, or disabled if it is [`Placed`].
    pub entity: Entity,
}
