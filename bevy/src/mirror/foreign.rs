//! Writes to a component that may be mutable or not.

use bevy_ecs::{
    component::{Immutable, Mutable},
    prelude::*,
};

/// Any component. The plugin changes a mutable one in place, and inserts an immutable one again.
pub trait ForeignComponent: Component<Mutability: Access<Self>> + Sized {}

impl<C: Component<Mutability: Access<C>>> ForeignComponent for C {}

pub trait Access<C> {
    fn get_mut(world: &mut World, entity: Entity) -> Option<Mut<'_, C>>;
}

impl<C: Component<Mutability = Mutable>> Access<C> for Mutable {
    fn get_mut(world: &mut World, entity: Entity) -> Option<Mut<'_, C>> {
        world.get_mut(entity)
    }
}

impl<C> Access<C> for Immutable {
    fn get_mut(_: &mut World, _: Entity) -> Option<Mut<'_, C>> {
        None
    }
}

pub(super) fn get_if_mutable<C: ForeignComponent>(
    world: &mut World,
    entity: Entity,
) -> Option<Mut<'_, C>> {
    <C::Mutability as Access<C>>::get_mut(world, entity)
}
