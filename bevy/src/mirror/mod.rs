//! Components that cannot be synced themselves. Each gets a *mirror*: a synced component beside it,
//! which the plugin keeps in step both ways.

mod converted;
mod foreign;
mod related;

use bevy_ecs::{change_detection::Tick, prelude::*};

pub(crate) use converted::{Converted, Serde};
pub use foreign::ForeignComponent;
pub(crate) use related::{Link, Parent, Related, Relationships};

use crate::{parcel::Parcel, warnings::Warnings};

/// Whose changes to a component count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Whose {
    /// On the host, and on a client that is about to undo its own.
    Everyones,
    /// On a client, only those on its player's entities are sent.
    Mine,
}

impl Whose {
    pub(crate) fn of(is_host: bool) -> Self {
        if is_host { Self::Everyones } else { Self::Mine }
    }
}

/// Keeps some component in step with its mirror `T`.
pub(crate) trait Mirror<T>: Send + Sync {
    /// Gives a mirror to the entities that need one. On a client those are only the level's.
    fn add_missing(&mut self, world: &mut World, is_host: bool, warnings: &mut Warnings);

    /// Copies what the game changed into the mirrors. It adds and removes nothing.
    fn read(&mut self, world: &mut World, whose: Whose, warnings: &mut Warnings);

    /// Packs the component for a mirror that is about to be inserted, if the entity lacks it.
    fn pack(&mut self, world: &World, entity: Entity, mirror: &T, parcel: &mut Parcel);

    /// Copies mirrors that the session wrote or inserted back to the game's components.
    fn write(&mut self, world: &mut World, entities: &[Entity], is_host: bool);

    /// Takes the game's component off, since the session removed its mirror.
    fn remove(&mut self, world: &mut World, entity: Entity);

    /// Gives the game's component the ticks of its mirror, if it is mutable.
    fn restamp(&mut self, _: &mut World, _: Entity, _added: Option<Tick>) {}
}
