//! The plugin's own queries.

use bevy_ecs::{
    change_detection::Tick,
    entity_disabling::DefaultQueryFilters,
    prelude::*,
    query::{QueryData, QueryFilter},
};

/// A query that also finds disabled entities, whichever component disables them.
pub(crate) fn query_all<D: QueryData, F: QueryFilter>(world: &mut World) -> QueryState<D, F> {
    let mut filters = world.resource_mut::<DefaultQueryFilters>();
    let filters = std::mem::replace(&mut *filters, DefaultQueryFilters::empty());
    let query = world.query_filtered();
    *world.resource_mut::<DefaultQueryFilters>() = filters;
    query
}

/// A query with a `Changed` filter, and when it last ran. See [`since`].
pub(crate) type Watch<D, F> = (QueryState<D, F>, Tick);

/// Runs `look`, in which `Changed` means changed since it last ran with this `looked`.
pub(crate) fn since<R>(
    looked: &mut Tick,
    world: &mut World,
    look: impl FnOnce(&mut World) -> R,
) -> R {
    let result = world.last_change_tick_scope(*looked, look);
    *looked = world.increment_change_tick();
    result
}

/// The entry for an entity, in a list that grows to hold it.
#[inline]
pub(crate) fn entry<T: Clone + Default>(list: &mut Vec<T>, entity: Entity) -> &mut T {
    let index = entity.index_u32() as usize;
    if index >= list.len() {
        list.resize((index + 1).next_multiple_of(256), T::default());
    }
    &mut list[index]
}
