//! The form in which a type expects its data.

use std::{any::TypeId, fmt};

use serde::de::DeserializeOwned;

use super::{stable_hash, trace};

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

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) children: Vec<Node>,
    pub(super) progress: Progress,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Kind {
    /// Tracing did not get here.
    #[default]
    Unknown,
    /// Recursive, or read in a way that depends on the data.
    Opaque,
    /// The place of an alias among an enum's variants.
    Absent,
    Scalar(Scalar),
    Option,
    Seq,
    Map,
    Tuple(usize),
    /// The names include aliases, so there may be fewer children.
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Unit,
    Bool,
    Char,
    Str,
    Bytes,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
}

/// How far the tracing of a node has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Progress {
    #[default]
    Open,
    /// Explored, and a sample value can be built.
    Built,
    /// Explored as far as possible, but the type takes none of our samples.
    Stuck,
}

impl Node {
    fn float_words(&self) -> Option<usize> {
        match self.kind {
            Kind::Scalar(Scalar::F32) => Some(1),
            Kind::Scalar(Scalar::F64) => Some(2),
            Kind::Tuple(_) | Kind::Struct(_) => self.children.iter().map(Self::float_words).sum(),
            _ => None,
        }
    }

    /// The size of the widest number whose count only the data decides. `None` if some part of the
    /// shape is not known.
    fn widest(&self, in_collection: bool) -> Option<usize> {
        let own = match self.kind {
            Kind::Unknown | Kind::Opaque => return None,
            Kind::Scalar(Scalar::Bytes) => return Some(if in_collection { 8 } else { 1 }),
            _ if !in_collection => 0,
            Kind::Scalar(Scalar::I128 | Scalar::U128) => 16,
            Kind::Scalar(Scalar::I64 | Scalar::U64 | Scalar::F64 | Scalar::Str) => 8,
            Kind::Seq | Kind::Map => 8,
            Kind::Scalar(Scalar::I32 | Scalar::U32 | Scalar::Char) => 4,
            Kind::Scalar(Scalar::I16 | Scalar::U16) => 2,
            _ => 1,
        };
        let in_collection = in_collection || matches!(self.kind, Kind::Seq | Kind::Map);
        self.children.iter().try_fold(own, |widest, child| {
            Some(widest.max(child.widest(in_collection)?))
        })
    }
}

/// The text that is hashed. It leaves out the names of types, which are never sent.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}(", self.kind)?;
        for child in &self.children {
            child.fmt(f)?;
        }
        f.write_str(")")
    }
}
