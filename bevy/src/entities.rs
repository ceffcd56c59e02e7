//! Which entity stands for each object.

use std::mem;

use bevy_ecs::{change_detection::Tick, prelude::*};
use foldhash::{HashMap, HashSet};
use torchpass::ObjectId;

use crate::queries::entry;

#[derive(Clone, Copy)]
struct Link {
    entity: Entity,
    object: ObjectId,
    /// When the plugin last inserted components on it.
    delivered: Tick,
    is_pending: bool,
}

#[derive(Default)]
pub(crate) struct ObjectEntities {
    by_object: HashMap<ObjectId, Entity>,
    by_index: Vec<Option<Link>>,
    /// Those with components or markers waiting to be inserted.
    pending: Vec<(ObjectId, Entity)>,
    /// These have lost a component, and may have none left.
    pub(crate) shrunk: Vec<Entity>,
    /// The objects that are being removed because they are out of this client's view.
    pub(crate) left_view: HashSet<ObjectId>,
    /// A level's entities that are out of view. They are not linked.
    pub(crate) parked: HashMap<ObjectId, Entity>,
    /// These have been linked again, and are still disabled.
    pub(crate) returned: Vec<Entity>,
}

impl ObjectEntities {
    /// Returns the entity that stood for the object until now.
    pub(crate) fn link(&mut self, object: ObjectId, entity: Entity) -> Option<Entity> {
        let earlier = self.by_object.insert(object, entity);
        if let Some(earlier) = earlier {
            *entry(&mut self.by_index, earlier) = None;
        }
        *entry(&mut self.by_index, entity) = Some(Link {
            entity,
            object,
            delivered: Tick::default(),
            is_pending: false,
        });
        self.expect_delivery(entity);
        earlier
    }

    /// Links the entity that was parked for an object, unless the game has despawned it.
    pub(crate) fn link_parked(&mut self, object: ObjectId, world: &World) -> Option<Entity> {
        let parked = object.is_placed().then(|| self.parked.remove(&object))?;
        let entity = parked.filter(|&it| world.get_entity(it).is_ok())?;
        self.link(object, entity);
        self.returned.push(entity);
        Some(entity)
    }

    pub(crate) fn despawn_parked(&mut self, world: &mut World) {
        let mut parked = Vec::from_iter(self.parked.drain());
        parked.sort_unstable();
        for (_, entity) in parked {
            _ = world.try_despawn(entity);
        }
    }

    pub(crate) fn unlink(&mut self, entity: Entity) -> Option<ObjectId> {
        let object = self.object(entity)?;
        *entry(&mut self.by_index, entity) = None;
        self.by_object.remove(&object);
        Some(object)
    }

    #[inline]
    pub(crate) fn entity(&self, object: ObjectId) -> Option<Entity> {
        self.by_object.get(&object).copied()
    }

    /// The same, trying first the entity after `last`: objects that arrive together are linked in order.
    #[inline]
    pub(crate) fn entity_after(&self, last: Entity, object: ObjectId) -> Option<Entity> {
        match self
            .by_index
            .get((last.index_u32() as usize).wrapping_add(1))
        {
            Some(Some(next)) if next.object == object => Some(next.entity),
            _ => self.entity(object),
        }
    }

    #[inline]
    pub(crate) fn object(&self, entity: Entity) -> Option<ObjectId> {
        self.get(entity).map(|link| link.object)
    }

    #[inline]
    fn get(&self, entity: Entity) -> Option<&Link> {
        let link = self.by_index.get(entity.index_u32() as usize)?.as_ref();
        link.filter(|link| link.entity == entity)
    }

    #[inline]
    fn get_mut(&mut self, entity: Entity) -> Option<&mut Link> {
        let link = self.by_index.get_mut(entity.index_u32() as usize)?.as_mut();
        link.filter(|link| link.entity == entity)
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.by_object.reserve(more);
        self.by_index.reserve(more);
        self.pending.reserve(more);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        self.by_index.iter().flatten().map(|link| link.entity)
    }

    #[inline]
    pub(crate) fn expect_delivery(&mut self, entity: Entity) {
        if let Some(link) = self.get_mut(entity)
            && !mem::replace(&mut link.is_pending, true)
        {
            let object = link.object;
            self.pending.push((object, entity));
        }
    }

    pub(crate) fn is_pending(&self, entity: Entity) -> bool {
        self.get(entity).is_some_and(|link| link.is_pending)
    }

    pub(crate) fn pending(&self) -> &[(ObjectId, Entity)] {
        &self.pending
    }

    /// In the order in which the host made them. Pass each to [`begin_delivery`](Self::begin_delivery).
    pub(crate) fn take_pending(&mut self) -> Vec<(ObjectId, Entity)> {
        self.pending.sort_by_key(|&(object, _)| object);
        mem::take(&mut self.pending)
    }

    /// Says whether the entity is still linked.
    pub(crate) fn begin_delivery(&mut self, entity: Entity, now: Tick) -> bool {
        let link = self.get_mut(entity);
        link.map(|link| (link.is_pending, link.delivered) = (false, now))
            .is_some()
    }

    pub(crate) fn was_delivered_at(&self, entity: Entity, tick: Tick) -> bool {
        self.get(entity).is_some_and(|link| link.delivered == tick)
    }
}
