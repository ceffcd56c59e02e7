//! Mirrors made by a pair of conversions.

use bevy_app::App;
use bevy_ecs::{
    change_detection::Tick, entity::EntityHashMap, entity_disabling::Disabled, prelude::*,
    system::SystemState,
};
use serde::{Serialize, de::DeserializeOwned};
use torchpass::Migratable;

use super::Mirror;
use crate::{Synced, bridge::Syncable, registry::Registry};

/// Holds a foreign component whole. The option stands in for a default, which it may not have.
#[derive(Component, Migratable)]
struct Serde<C: Component + Serialize + DeserializeOwned + Clone + PartialEq> {
    #[sync]
    value: Option<C>,
}

impl<C: Component + Serialize + DeserializeOwned + Clone + PartialEq> Default for Serde<C> {
    fn default() -> Self {
        Self { value: None }
    }
}

pub(crate) fn sync_serde<C>(app: &mut App)
where
    C: Component + Serialize + DeserializeOwned + Clone + PartialEq,
{
    let to = |value: &C, mirror: &mut Serde<C>| mirror.value = Some(value.clone());
    sync_converted(app, to, |mirror, _| mirror.value.clone());
}

pub(crate) fn sync_converted<C: Component, T: Syncable>(
    app: &mut App,
    to: fn(&C, &mut T),
    from: impl Fn(&T, Option<&C>) -> Option<C> + Copy + Send + Sync + 'static,
) {
    Registry::add_mirror::<T>(app, move |world| {
        let changed = SystemState::new(world);
        Box::new(Converted {
            to,
            from,
            changed,
            written: EntityHashMap::new(),
        })
    });
    app.add_observer(remove_mirror::<C, T>);
}

fn remove_mirror<C: Component, T: Component>(
    removal: On<Remove, C>,
    mirrored: Query<(), (With<T>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if mirrored.contains(removal.entity) {
        commands.entity(removal.entity).try_remove::<T>();
    }
}

type Stale<C> = (
    With<Synced>,
    Or<(Changed<C>, Added<Synced>)>,
    Allow<Disabled>,
);
type Pair<C, T> = (Entity, Ref<'static, C>, Option<&'static mut T>);

struct Converted<C: Component, T: Syncable, F> {
    to: fn(&C, &mut T),
    from: F,
    changed: SystemState<Query<'static, 'static, Pair<C, T>, Stale<C>>>,
    /// Our own writes since the last read. Reading one back would send a lossy conversion's error
    /// as a change.
    written: EntityHashMap<Tick>,
}

impl<C, T, F> Mirror for Converted<C, T, F>
where
    C: Component,
    T: Syncable,
    F: Fn(&T, Option<&C>) -> Option<C> + Send + Sync,
{
    fn read(&mut self, world: &mut World) {
        let mut new = Vec::new();
        let mut changed = self
            .changed
            .get_mut(world)
            .expect("a query is always valid");
        for (entity, original, mirror) in &mut changed {
            if self.written.get(&entity) == Some(&original.last_changed()) {
                continue;
            }
            match mirror {
                Some(mut mirror) => (self.to)(&original, &mut mirror),
                None => {
                    let mut mirror = T::default();
                    (self.to)(&original, &mut mirror);
                    new.push((entity, mirror));
                }
            }
        }
        self.written.clear();
        for (entity, mirror) in new {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(mirror);
            }
        }
    }

    fn write(&mut self, world: &mut World, entities: &[Entity]) {
        for &entity in entities {
            let convert = |mirror| (self.from)(mirror, world.get(entity));
            if let Some(original) = world.get(entity).and_then(convert) {
                self.written.insert(entity, world.change_tick());
                world.entity_mut(entity).insert(original);
            }
        }
        // So that the game's next write is not taken for one of these.
        world.increment_change_tick();
    }

    fn remove(&mut self, world: &mut World, entity: Entity) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<C>();
        }
    }
}
