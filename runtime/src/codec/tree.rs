//! A type's serde shape as a tree, which tracing fills in.

use std::fmt;

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) kind: Kind,
    pub(super) children: Vec<Node>,
    pub(super) progress: Progress,
    /// The type of a bare number, if its refusal of zero gave it away.
    pub(super) known_as: Option<&'static str>,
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
    pub(super) fn float_words(&self) -> Option<usize> {
        match self.kind {
            Kind::Scalar(Scalar::F32) => Some(1),
            Kind::Scalar(Scalar::F64) => Some(2),
            Kind::Tuple(_) | Kind::Struct(_) => self.children.iter().map(Self::float_words).sum(),
            _ => None,
        }
    }

    /// Has tracing go again through all of which a sample can be built.
    pub(super) fn reopen(&mut self) {
        if self.progress == Progress::Built {
            self.progress = Progress::Open;
            self.children.iter_mut().for_each(Self::reopen);
        }
    }

    /// How many of its nodes are scalars.
    pub(super) fn leaves(&self) -> usize {
        let own = usize::from(matches!(self.kind, Kind::Scalar(_)));
        own + self.children.iter().map(Self::leaves).sum::<usize>()
    }

    /// The size of the widest number whose count only the data decides. `None` if some part of the
    /// shape is not known.
    pub(super) fn widest(&self, in_collection: bool) -> Option<usize> {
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
