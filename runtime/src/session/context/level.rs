//! Levels, and the objects that are placed in them.

use super::Context;
use crate::{
    ids::{AssetPath, ObjectId, Ref},
    schema::Migratable,
};

impl Context<'_> {
    /// The level, once the host has set one.
    pub fn level(&self) -> Option<&AssetPath> {
        self.session().level.get(&()).map(|level| &level.path)
    }

    /// Starts a level afresh, even the same one. Placed objects go, spawned ones stay, and everyone
    /// gets an [`Event::LevelChanged`](crate::Event::LevelChanged). Host only.
    pub fn set_level(&mut self, level: AssetPath) {
        if self.require_host("set_level") {
            self.queue_own_requests();
            self.run_pending_hooks();
            self.world.set_level(level);
            self.run_pending_hooks();
        }
    }

    /// Goes to a level as it was left, or afresh the first time, and keeps this one to come back to.
    /// It happens at the end of the tick, so wait for [`Event::LevelChanged`](crate::Event::LevelChanged)
    /// to load. Host only.
    pub fn enter_level(&mut self, level: AssetPath) {
        if let Some((controls, _)) = self.controls("enter_level") {
            controls.next_level = Some(level);
        }
    }

    /// Puts a component on the level's object called `name`. Every machine calls this as it loads
    /// the level, and gets the same reference. `None` if the host has destroyed the object in this
    /// visit, or taken this component off it.
    ///
    /// `value` supplies the plain fields. Its synced fields count only if the host has none yet.
    /// `on_spawn` runs once both this machine and the host have placed it. With [views](crate::View), a
    /// client's reference resolves only while the object is in view, and it is not told what is destroyed elsewhere.
    #[track_caller]
    pub fn place<T: Migratable>(&mut self, name: &str, value: T) -> Option<Ref<T>> {
        let object = self.placed::<T>(name).id();
        let ty = self.claim::<T>(object);
        let is_live = self.world.place(ty, object, Box::new(value));
        self.run_pending_hooks();
        let replica = &*self.world.replica;
        let may_be_unseen = replica.is_view() && !replica.has_object(object);
        (is_live || may_be_unseen).then(|| Ref::new(object))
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
}
