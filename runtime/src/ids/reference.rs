use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
};

use serde::{Deserialize, Serialize};

use super::{ObjectId, PlayerId};

/// A weak reference to the `T` on an object, which means the same on every machine.
///
/// A missing target reads as `None`, never as another object, and resolves once it is there. The
/// default is null.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Ref<T> {
    id: ObjectId,
    #[serde(skip)]
    target: PhantomData<fn() -> T>,
}

impl<T> Ref<T> {
    /// The `T` on `object`.
    pub const fn new(object: ObjectId) -> Self {
        Self {
            id: object,
            target: PhantomData,
        }
    }

    /// The system `T`.
    pub const fn system() -> Self {
        Self::new(ObjectId::SYSTEM)
    }

    /// The `T` in a player's state.
    pub fn player(player: PlayerId) -> Self {
        Self::new(player.into())
    }

    /// Another component of the same object.
    pub const fn sibling<U>(self) -> Ref<U> {
        Ref::new(self.id)
    }

    /// The object.
    pub const fn id(self) -> ObjectId {
        self.id
    }

    /// Whether this refers to nothing.
    pub fn is_null(self) -> bool {
        self.id.is_null()
    }
}

impl<T> From<Ref<T>> for ObjectId {
    fn from(reference: Ref<T>) -> Self {
        reference.id
    }
}

// Written out because the derives would ask the same of `T`.
impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> Default for Ref<T> {
    fn default() -> Self {
        Self::new(ObjectId::NULL)
    }
}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Ref<T> {}

impl<T> PartialOrd for Ref<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Ref<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T> Hash for Ref<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ref({})", self.id)
    }
}
