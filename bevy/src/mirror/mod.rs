//! Components that cannot be synced themselves. Each gets a *mirror*: a synced component beside it,
//! which the plugin keeps in step both ways.

mod converted;
mod hierarchy;

use bevy_ecs::prelude::*;

pub(crate) use converted::{sync_converted, sync_serde};
pub(crate) use hierarchy::sync_hierarchy;

pub(crate) trait Mirror: Send + Sync {
    /// Copies what the game changed into the mirrors.
    fn read(&mut self, world: &mut World);

    /// Copies mirrors that the driver wrote back to the game's components.
    fn write(&mut self, world: &mut World, entities: &[Entity]);

    /// Takes the game's component off, since the driver removed its mirror.
    fn remove(&mut self, world: &mut World, entity: Entity);
}
