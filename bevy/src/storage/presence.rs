//! Which entities have a component of one type, as far as the session knows.

use std::mem;

use bevy_ecs::{change_detection::Tick, prelude::*};
use torchpass::{ObjectId, engine::Slot};

use crate::queries::entry;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Place {
    #[default]
    Nowhere,
    OnEntity,
    /// Its value waits at this index, to be inserted.
    Staged(u32),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) place: Place,
    /// The last change that the session knows of. Any other is the game's.
    pub(super) known: Tick,
    is_touched: bool,
    /// One more than the replica's slot that it was last found in, or zero.
    slot: u32,
    /// Its index among the members.
    position: u32,
}

/// By the entity's index, so give it only entities that are linked to objects.
#[derive(Default)]
pub(super) struct Presence {
    cells: Vec<Cell>,
    members: Vec<Entity>,
    /// By slot, the entity that was last found there.
    shortcuts: Vec<Entity>,
    touched: Vec<(Entity, ObjectId)>,
    removed: Vec<ObjectId>,
    on_entities: usize,
}

impl Presence {
    #[inline]
    pub(super) fn place(&self, entity: Entity) -> Place {
        let cell = self.cells.get(entity.index_u32() as usize);
        cell.map_or(Place::Nowhere, |cell| cell.place)
    }

    #[inline]
    pub(super) fn cell(&mut self, entity: Entity) -> &mut Cell {
        entry(&mut self.cells, entity)
    }

    /// Returns where it was.
    #[inline]
    pub(super) fn set(&mut self, entity: Entity, place: Place) -> Place {
        let cell = self.cell(entity);
        cell.is_touched &= place != Place::Nowhere;
        let old = mem::replace(&mut cell.place, place);
        match (old, place) {
            (Place::Nowhere, Place::Nowhere) => {}
            (Place::Nowhere, _) => {
                self.cell(entity).position = index(self.members.len());
                self.members.push(entity);
            }
            (_, Place::Nowhere) => {
                cell.slot = 0;
                let position = cell.position;
                self.members.swap_remove(position as usize);
                if let Some(&moved) = self.members.get(position as usize) {
                    self.cell(moved).position = position;
                }
            }
            _ => {}
        }
        self.on_entities += usize::from(place == Place::OnEntity);
        self.on_entities -= usize::from(old == Place::OnEntity);
        old
    }

    /// Says whether it was nowhere. If not, it stays where it is.
    #[inline(always)]
    pub(super) fn add(&mut self, entity: Entity, place: Place) -> bool {
        let cell = entry(&mut self.cells, entity);
        let is_new = cell.place == Place::Nowhere;
        if is_new {
            (cell.place, cell.position) = (place, index(self.members.len()));
            self.members.push(entity);
            self.on_entities += usize::from(place == Place::OnEntity);
        }
        is_new
    }

    /// For a staged value that is going onto its entity.
    #[inline]
    pub(super) fn unstage(&mut self, entity: Entity, known: Tick) {
        let cell = &mut self.cells[entity.index_u32() as usize];
        (cell.place, cell.known) = (Place::OnEntity, known);
        self.on_entities += 1;
    }

    pub(super) fn reserve(&mut self, more: usize) {
        self.cells.reserve(more);
        self.members.reserve(more);
    }

    /// Notes the slot of a member.
    #[inline]
    pub(super) fn learn_slot(&mut self, slot: Slot, entity: Entity) {
        if slot.index() >= self.shortcuts.len() {
            let length = (slot.index() + 1).next_power_of_two();
            self.shortcuts.resize(length, Entity::PLACEHOLDER);
        }
        self.shortcuts[slot.index()] = entity;
        self.cell(entity).slot = index(slot.index() + 1);
    }

    /// The member in a slot, if that is known.
    #[inline]
    pub(super) fn in_slot(&self, slot: Slot) -> Option<Entity> {
        let entity = *self.shortcuts.get(slot.index())?;
        let cell = self.cells.get(entity.index_u32() as usize)?;
        (cell.slot as usize == slot.index() + 1).then_some(entity)
    }

    pub(super) fn forget_slots(&mut self) {
        self.shortcuts.clear();
    }

    pub(super) fn members(&self) -> impl Iterator<Item = Entity> {
        self.members.iter().copied()
    }

    pub(super) fn count_on_entities(&self) -> usize {
        self.on_entities
    }

    #[inline]
    pub(super) fn touch(&mut self, entity: Entity, object: ObjectId) {
        if !mem::replace(&mut self.cell(entity).is_touched, true) {
            self.touched.push((entity, object));
        }
    }

    /// For a component that has gone, whose entity's index may be another's by now.
    pub(super) fn touch_object(&mut self, object: ObjectId) {
        self.removed.push(object);
    }

    pub(super) fn drain_touched(&mut self, out: &mut Vec<ObjectId>) {
        let mut removed = mem::take(&mut self.removed);
        removed.sort_unstable();
        removed.dedup();
        for (entity, object) in self.touched.drain(..) {
            // What the game has removed since waits until the session is told of that.
            let cell = entry(&mut self.cells, entity);
            if cell.place != Place::Nowhere
                && self.members[cell.position as usize] == entity
                && mem::take(&mut cell.is_touched)
                && removed.binary_search(&object).is_err()
            {
                out.push(object);
            }
        }
        out.append(&mut removed);
    }
}

#[inline]
pub(super) fn index(length: usize) -> u32 {
    u32::try_from(length).expect("a world has fewer than 2^32 entities")
}
