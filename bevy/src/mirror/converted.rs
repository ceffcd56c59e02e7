//! Mirrors made by a pair of conversions.

use bevy_ecs::{change_detection::Tick, component::Mutable, entity::EntityMapper, prelude::*};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use torchpass::{Migratable, RefRewriter, RewriteRefs};

use super::{
    Mirror, Whose,
    foreign::{ForeignComponent, get_if_mutable},
};
use crate::{
    components::{Mine, Synced},
    parcel::{Chute, Parcel},
    queries::{Watch, entry, query_all, since},
    removals::Removals,
    warnings::Warnings,
};

/// Holds a foreign component whole. The option stands in for a default, which it may not have.
#[derive(Component, Migratable)]
pub(crate) struct Serde<C: Component + Serialize + DeserializeOwned + Clone + PartialEq> {
    #[sync(refs)]
    value: Option<Mapped<C>>,
}

impl<C: Component + Serialize + DeserializeOwned + Clone + PartialEq> Serde<C> {
    pub(crate) fn set(value: &C, mirror: &mut Self) {
        mirror.value = Some(Mapped(value.clone()));
    }

    pub(crate) fn get(&self, _: Option<&C>) -> Option<C> {
        self.value.clone().map(|Mapped(value)| value)
    }
}

impl<C: Component + Serialize + DeserializeOwned + Clone + PartialEq> Default for Serde<C> {
    fn default() -> Self {
        Self { value: None }
    }
}

/// Reaches a component's `#[entities]`, however it serializes them.
#[derive(Serialize, Deserialize, Clone, PartialEq)]
struct Mapped<C>(C);

impl<C: Component> RewriteRefs for Mapped<C> {
    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        map_entities(&mut self.0, |entity| refs.handle(entity));
    }
}

fn map_entities<C: Component>(value: &mut C, map: impl FnMut(&mut Entity)) {
    struct Mapper<F>(F);

    impl<F: FnMut(&mut Entity)> EntityMapper for Mapper<F> {
        fn get_mapped(&mut self, mut entity: Entity) -> Entity {
            (self.0)(&mut entity);
            entity
        }

        fn set_mapped(&mut self, _: Entity, _: Entity) {}
    }

    C::map_entities(value, &mut Mapper(map));
}

type Pair<C, T> = (Entity, Ref<'static, C>, &'static mut T);
type Lacking<C, T> = (With<Synced>, With<C>, Without<T>);

pub(crate) struct Converted<C: Component, T: Component<Mutability = Mutable>, F> {
    to: fn(&C, &mut T),
    from: F,
    chute: Chute<C>,
    lacking: QueryState<Entity, Lacking<C, T>>,
    changed: Watch<Pair<C, T>, Changed<C>>,
    mine_changed: Watch<Pair<C, T>, (Changed<C>, With<Mine>)>,
    /// By entity, when the two last agreed. Reading our own write back would send a lossy
    /// conversion's error as a change.
    agreed: Vec<Tick>,
    /// By entity, whether its component came in a parcel, and so needs no writing.
    is_packed: Vec<bool>,
}

impl<C, T, F> Converted<C, T, F>
where
    C: ForeignComponent,
    T: Component<Mutability = Mutable>,
    F: Fn(&T, Option<&C>) -> Option<C>,
{
    pub(crate) fn new(world: &mut World, to: fn(&C, &mut T), from: F) -> Self {
        // A mirror may be left from an earlier game.
        let long_ago = Tick::new(world.change_tick().get().wrapping_sub(Tick::MAX.get()));
        Self {
            to,
            from,
            chute: Parcel::chute(world),
            lacking: query_all(world),
            changed: (query_all(world), long_ago),
            mine_changed: (query_all(world), long_ago),
            agreed: Vec::new(),
            is_packed: Vec::new(),
        }
    }

    /// `None` for a relationship whose target is not there, which Bevy does not survive.
    fn convert(&self, world: &World, entity: Entity, mirror: &T) -> Option<C> {
        let mut value = (self.from)(mirror, world.get(entity))?;
        let mut is_whole = true;
        if C::relationship_accessor().is_some() {
            map_entities(&mut value, |it| is_whole &= world.get_entity(*it).is_ok());
        }
        is_whole.then_some(value)
    }
}

impl<C, T, F> Mirror<T> for Converted<C, T, F>
where
    C: ForeignComponent,
    T: Component<Mutability = Mutable> + Default,
    F: Fn(&T, Option<&C>) -> Option<C> + Send + Sync,
{
    fn add_missing(&mut self, world: &mut World, _: bool, _: &mut Warnings) {
        // On a client too, where the mirror then stays local like any synced component that it inserts.
        for entity in Vec::from_iter(self.lacking.iter(world)) {
            if let Ok(mut entity) = world.get_entity_mut(entity)
                && let Some(original) = entity.get::<C>()
            {
                let mut mirror = T::default();
                (self.to)(original, &mut mirror);
                entity.insert(mirror);
            }
        }
    }

    fn read(&mut self, world: &mut World, whose: Whose, _: &mut Warnings) {
        let (to, agreed) = (self.to, &mut self.agreed);
        let copy = |(entity, original, mut mirror): (Entity, Ref<C>, Mut<T>)| {
            let changed = original.last_changed();
            if std::mem::replace(entry(agreed, entity), changed) != changed {
                to(&original, &mut mirror);
            }
        };
        match (whose, &mut self.changed, &mut self.mine_changed) {
            (Whose::Everyones, (query, looked), _) => {
                since(looked, world, |world| query.iter_mut(world).for_each(copy));
            }
            (Whose::Mine, _, (query, looked)) => {
                since(looked, world, |world| query.iter_mut(world).for_each(copy));
            }
        }
    }

    fn pack(&mut self, world: &World, entity: Entity, mirror: &T, parcel: &mut Parcel) {
        if world.get::<C>(entity).is_none()
            && let Some(value) = self.convert(world, entity, mirror)
        {
            parcel.pack(&self.chute, value);
            *entry(&mut self.agreed, entity) = world.read_change_tick();
            *entry(&mut self.is_packed, entity) = true;
        }
    }

    fn write(&mut self, world: &mut World, entities: &[Entity], is_host: bool) {
        for &entity in entities {
            let is_packed = std::mem::take(entry(&mut self.is_packed, entity));
            let Some(mirror) = world.get::<T>(entity).filter(|_| !is_packed) else {
                continue;
            };
            let Some(value) = self.convert(world, entity, mirror) else {
                // On the host Bevy sees to it, and may despawn the entity with its target.
                if !is_host {
                    Removals::remove_unseen::<C>(world, entity);
                }
                continue;
            };
            *entry(&mut self.agreed, entity) = world.change_tick();
            match get_if_mutable::<C>(world, entity) {
                Some(mut place) => *place = value,
                None => _ = world.entity_mut(entity).insert(value),
            }
        }
        // So that the game's next write is not taken for one of these.
        world.increment_change_tick();
    }

    fn remove(&mut self, world: &mut World, entity: Entity) {
        Removals::remove_unseen::<C>(world, entity);
    }

    fn restamp(&mut self, world: &mut World, entity: Entity, added: Option<Tick>) {
        if let Some(mut value) = get_if_mutable::<C>(world, entity) {
            match added {
                Some(added) => value.set_last_added(added),
                None => value.set_changed(),
            }
            *entry(&mut self.agreed, entity) = value.last_changed();
        }
    }
}
