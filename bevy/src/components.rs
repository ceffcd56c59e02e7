//! The components that mark an entity, and those that the plugin keeps on it.

use std::{borrow::Cow, ops::Deref};

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use torchpass::{Migratable, ObjectId, PlayerId};

/// Makes an entity appear on every machine, with its registered components.
///
/// Only the host can mark one: elsewhere the mark is taken off again, and the entity stays local.
/// Taking it off on the host keeps the entity there, and despawns it everywhere else.
///
/// An entity that arrives gets this last, so an observer of `Add` for it sees all the rest.
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(on_remove = unlink)]
pub struct Synced;

fn unlink(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mut commands = world.commands();
    commands
        .entity(entity)
        .try_remove::<(SyncId, Anchor, Owner, Mine)>();
}

/// Marks an entity that every machine spawns as it loads the level, to be matched by name.
///
/// The entity keeps its local components, and takes the host's values for the synced ones. If the
/// host destroyed it in this visit to the level, it is despawned.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable)]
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
#[component(immutable, clone_behavior = Ignore)]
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
#[component(immutable, clone_behavior = Ignore)]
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
#[component(clone_behavior = Ignore)]
#[non_exhaustive]
pub struct Mine;

/// An object lasts only while it has a synced component, so every marked entity gets this one.
#[derive(Component, Migratable, Default)]
#[migratable(rename = "Synced")]
pub(crate) struct Anchor;
