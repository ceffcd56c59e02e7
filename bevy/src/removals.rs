//! What the game has taken off its entities since the plugin last looked.

use std::any::{Any, TypeId};

use bevy_ecs::{entity::EntityHashSet, lifecycle::HookContext, prelude::*, world::DeferredWorld};

/// There is one during a game.
#[derive(Resource, Default)]
pub(crate) struct Removals {
    pub(crate) components: Vec<Removal>,
    /// Entities that were despawned, or lost one of the plugin's markers.
    pub(crate) unmarked: Vec<Entity>,
    /// New entities that have been sent a call, and so count even if they go before they are synced.
    pub(crate) addressed: EntityHashSet,
    /// What the plugin is removing itself, at this moment.
    own: Option<(Entity, Option<TypeId>)>,
}

pub(crate) struct Removal {
    pub(crate) entity: Entity,
    pub(crate) component: TypeId,
    /// Its synced fields, if a hook or a call may look at them.
    pub(crate) value: Option<Box<dyn Any + Send + Sync>>,
    /// It is a mirror, and the component that it stands for has stayed.
    pub(crate) is_stray: bool,
}

impl Removals {
    pub(crate) fn is_own<C: Component>(&self, entity: Entity) -> bool {
        let is_it = |only: Option<TypeId>| only.is_none_or(|id| id == TypeId::of::<C>());
        self.own
            .is_some_and(|(own, only)| own == entity && is_it(only))
    }

    /// Removes a component, which is then not taken for the game's doing.
    pub(crate) fn remove_unseen<C: Component>(world: &mut World, entity: Entity) {
        Self::unseen(world, entity, Some(TypeId::of::<C>()), |mut entity| {
            entity.remove::<C>();
        });
    }

    pub(crate) fn despawn_unseen(world: &mut World, entity: Entity) {
        Self::unseen(world, entity, None, |entity| entity.despawn());
    }

    fn unseen(
        world: &mut World,
        entity: Entity,
        only: Option<TypeId>,
        remove: impl FnOnce(EntityWorldMut<'_>),
    ) {
        let set_own = |world: &mut World, own| {
            if let Some(mut removals) = world.get_resource_mut::<Self>() {
                removals.own = own;
            }
        };
        set_own(world, Some((entity, only)));
        if let Ok(entity) = world.get_entity_mut(entity) {
            remove(entity);
        }
        set_own(world, None);
    }
}

pub(crate) fn note_lost_marker(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut removals) = world.get_resource_mut::<Removals>()
        && removals.unmarked.last() != Some(&entity)
    {
        removals.unmarked.push(entity);
    }
}
