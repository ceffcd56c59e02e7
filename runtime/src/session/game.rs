use std::{any::TypeId, fmt};

use super::{MigratableHooks, registry::Registered};
use crate::schema::Migratable;

/// A game's name, version and synced types. Players whose games differ cannot play together.
///
/// The order of registration does not matter: types go by name.
#[derive(Clone)]
#[must_use]
pub struct Game {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) types: Vec<Registration>,
}

#[derive(Clone, Copy)]
pub(super) struct Registration {
    id: TypeId,
    pub(super) build: fn() -> Registered,
    pub(super) is_system: bool,
    pub(super) is_player_state: bool,
    pub(super) is_owner_written: bool,
}

impl Game {
    /// A game with no types yet.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            types: Vec::new(),
        }
    }

    /// Registers a singleton, such as the game mode. It starts as its default, and is reached by
    /// [`Ref::system`](crate::Ref::system).
    pub fn system<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_system = true;
        self
    }

    /// Registers state that every player has. It starts as its default when they join, and is
    /// reached by [`Ref::player`](crate::Ref::player).
    pub fn player<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_player_state = true;
        self
    }

    /// Registers a component, which the host can spawn, place, or add to any object.
    pub fn component<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>();
        self
    }

    /// Makes `#[sync(owner)]` of every public field, in a type that the game cannot annotate.
    #[doc(hidden)]
    pub fn owner_written<T: Migratable + MigratableHooks>(mut self) -> Self {
        self.register::<T>().is_owner_written = true;
        self
    }

    fn register<T: Migratable + MigratableHooks>(&mut self) -> &mut Registration {
        let id = TypeId::of::<T>();
        let index = self
            .types
            .iter()
            .position(|known| known.id == id)
            .unwrap_or_else(|| {
                let build = Registered::of::<T>;
                self.types.push(Registration {
                    id,
                    build,
                    is_system: false,
                    is_player_state: false,
                    is_owner_written: false,
                });
                self.types.len() - 1
            });
        &mut self.types[index]
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game")
            .field("name", &self.name)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}
