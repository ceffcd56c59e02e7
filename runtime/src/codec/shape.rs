//! The form in which a type expects its data.

use std::any::TypeId;

use serde::de::DeserializeOwned;

use super::{stable_hash, trace, tree::Node};

/// A type's serde shape, as far as tracing its `Deserialize` impl shows it.
#[derive(Debug)]
pub(crate) struct Shape {
    pub(super) root: Node,
    /// The most bytes that bitcode may unpack from one byte of input before the guard can count
    /// them, or `None` if bitcode cannot carry the type.
    pub(super) expansion: Option<usize>,
    /// Its size in 32-bit words, if it is a fixed number of floats and nothing else.
    pub(super) float_words: Option<usize>,
    /// Whether every value is known to be written in this shape, so that none needs checking.
    pub(super) always_fits: bool,
}

impl Shape {
    pub(crate) fn of<T: DeserializeOwned>() -> Self {
        let root = trace::trace::<T>();
        let expansion = root.widest(false).map(|bytes| bytes * u8::BITS as usize);
        let float_words = root.float_words().filter(|&words| words > 0);
        Self {
            root,
            expansion,
            float_words,
            always_fits: false,
        }
    }

    /// The same, for a type whose values are encoded in bulk.
    pub(crate) fn of_cell<T: DeserializeOwned + 'static>() -> Self {
        Self {
            always_fits: is_standard(TypeId::of::<T>()),
            ..Self::of::<T>()
        }
    }

    pub(crate) fn hash(&self) -> u64 {
        stable_hash(&self.root.to_string())
    }
}

/// The commonest field types whose serde impls are serde's own.
fn is_standard(id: TypeId) -> bool {
    fn is_made_of<T: 'static>(id: TypeId) -> bool {
        [
            TypeId::of::<T>(),
            TypeId::of::<Option<T>>(),
            TypeId::of::<Vec<T>>(),
            TypeId::of::<[T; 2]>(),
            TypeId::of::<[T; 3]>(),
            TypeId::of::<[T; 4]>(),
        ]
        .contains(&id)
    }
    macro_rules! is_made_of_one_of {
        ($($item:ty),*) => { $(is_made_of::<$item>(id))||* };
    }
    is_made_of_one_of!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, String)
}
