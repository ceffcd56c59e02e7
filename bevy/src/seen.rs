use std::fmt;

use bevy_ecs::{prelude::*, system::SystemParam};
use torchpass::Smooth;

use crate::{components::SyncId, input::Stepping, session::Session};

type Others<T> = (With<T>, Without<Stepping>);

/// A system parameter: the smooth fields of each synced `T`, as they are drawn in this frame.
///
/// In [`InputStep`](crate::InputStep) they are what was drawn for the player whose input it is, on the host
/// too, and the [`Stepping`] entities are left out. It reads the [`Session`] and no `T`, so it can share a
/// system with any query. `Seen<Transform>` needs
/// [`smooth_transforms`](crate::TorchpassPlugin::smooth_transforms).
#[derive(SystemParam)]
pub struct Seen<'w, 's, T: Component + Smooth> {
    session: Option<Res<'w, Session>>,
    objects: Query<'w, 's, (Entity, &'static SyncId), Others<T>>,
}

impl<T: Component + Smooth> Seen<'_, '_, T> {
    /// `None` if the entity has no synced `T`, or is so new that the drawing has yet to come to it.
    pub fn get(&self, entity: Entity) -> Option<T::Seen> {
        let (_, &SyncId(object)) = self.objects.get(entity).ok()?;
        self.session
            .as_ref()?
            .ask(|runner| runner.seen::<T>(object, None))
    }

    /// Every one that is seen.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, T::Seen)> {
        self.objects
            .iter()
            .filter_map(|(entity, _)| Some((entity, self.get(entity)?)))
    }
}

impl<T: Component + Smooth> fmt::Debug for Seen<'_, '_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seen").finish_non_exhaustive()
    }
}
