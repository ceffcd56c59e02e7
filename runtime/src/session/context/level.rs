//! Levels, and the objects that are placed in them.

use super::Context;
use crate::{
    ids::{AssetPath, ObjectId, Ref},
    replica::LevelVisit,
    schema::Migratable,
    session::Event,
};

impl Context<'_> {
    /// The level, once the host has set one.
    pub fn level(&self) -> Option<&AssetPath> {
        self.session().level.get(&()).map(|level| &level.path)
    }

    /// Starts a new visit to a level, even the same one. Placed objects go, spawned ones stay, and
    /// everyone gets an [`Event::LevelChanged`]. Host only.
    pub fn set_level(&mut self, level: AssetPath) {
        if !self.require_host("set_level") {
            return;
        }
        self.deferring_hooks(|cx| {
            for object in cx.placed_objects() {
                cx.remove_object(object);
            }
            cx.core.scenery.begin_visit();
            // Their rows go now, or the next capture would list them as destroyed in the new visit.
            let replica = cx.core.node.replica_mut();
            for ty in cx.registry.catalog.type_indices() {
                let rows = replica.table(ty).rows().map(|(_, object)| object);
                for object in rows.filter(|object| object.is_placed()).collect::<Vec<_>>() {
                    replica.remove_row(ty, object);
                }
            }
            let visit = replica.make_id();
            replica.session.destroyed.retain(|_, _| false);
            replica.session.level.set(
                (),
                LevelVisit {
                    path: level.clone(),
                    visit,
                },
            );
            cx.emit(Event::LevelChanged { level });
        });
    }

    /// Puts a component on the level's object called `name`. Every machine calls this as it loads
    /// the level, and gets the same reference. `None` if the host has destroyed the object in this
    /// visit, or taken this component off it.
    ///
    /// `value` supplies the plain fields. Its synced fields count only if the host has none yet.
    /// `on_spawn` waits for this call, even if the host's state has come first.
    #[track_caller]
    pub fn place<T: Migratable>(&mut self, name: &str, mut value: T) -> Option<Ref<T>> {
        let object = self.placed::<T>(name).id();
        let ty = self.claim::<T>(object);
        self.core.scenery.note_placed(ty, object);
        if let Some(live) = self.store.get(ty, object) {
            let info = self.registry.catalog.type_info(ty);
            info.copy_synced(live, &mut value, &self.core.handles);
        } else if self.is_ruled_out(ty, object) {
            self.core.scenery.keep_spare(ty, object, Box::new(value));
            return None;
        }
        let placed = self.put(object, value);
        self.announce_placeholder(ty, object);
        self.run_deferred();
        Some(placed)
    }

    /// A reference to the `T` on the level's object called `name`, whether or not it is there yet.
    pub fn placed<T>(&self, name: &str) -> Ref<T> {
        let visit = self
            .session()
            .level
            .get(&())
            .map_or(ObjectId::NULL, |level| level.visit);
        Ref::new(ObjectId::placed(visit, name))
    }

    pub(in crate::session) fn placed_objects(&self) -> Vec<ObjectId> {
        let live = self
            .registry
            .types()
            .flat_map(|(ty, _)| self.store.iter(ty));
        live.map(|(object, _)| object)
            .filter(|object| object.is_placed())
            .collect()
    }
}
