//! Reads where an object is from a value of any type that has the shape for it.

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Shape,
    tree::{Kind, Node, Scalar},
};
use crate::ids::ObjectId;

/// More than three numbers or an id can take.
const MAX_BYTES: usize = 64;

/// A value with fewer than three numbers has zeros for the rest.
pub(crate) type Position = [f64; 3];

/// What a `#[sync(location)]` field says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Location {
    At(Position),
    /// Wherever that object is.
    With(ObjectId),
}

impl Location {
    pub(crate) fn with(object: ObjectId) -> Option<Self> {
        (!object.is_null()).then_some(Self::With(object))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Locator {
    is_optional: bool,
    /// `None` for a reference.
    numbers: Option<[Option<Scalar>; 3]>,
}

impl Locator {
    /// `None` unless the shape is one to three numbers, a reference, or an option of either.
    pub(crate) fn new(shape: &Shape) -> Option<Self> {
        let outer = unwrapped(&shape.root);
        let is_optional = outer.kind == Kind::Option;
        let inner = if is_optional {
            unwrapped(outer.children.first()?)
        } else {
            outer
        };
        if inner.to_string() == Shape::of::<ObjectId>().root.to_string() {
            return Some(Self {
                is_optional,
                numbers: None,
            });
        }
        let mut found = Vec::new();
        list_numbers(inner, &mut found)?;
        let numbers = Some([0, 1, 2].map(|axis| found.get(axis).copied()));
        (1..=3).contains(&found.len()).then_some(Self {
            is_optional,
            numbers,
        })
    }

    /// `None` for an empty option, a null reference, or a number that is not finite.
    #[inline]
    pub(crate) fn locate<T: Serialize>(self, value: &T) -> Option<Location> {
        self.read(postcard::to_slice(value, &mut [0; MAX_BYTES]).ok()?)
    }

    #[inline]
    fn read(self, mut bytes: &[u8]) -> Option<Location> {
        if self.is_optional && !take::<bool>(&mut bytes)? {
            return None;
        }
        let Some(numbers) = self.numbers else {
            return Location::with(take(&mut bytes)?);
        };
        let mut position = Position::default();
        for (axis, number) in position.iter_mut().zip(numbers.into_iter().flatten()) {
            *axis = take_number(number, &mut bytes).filter(|it| it.is_finite())?;
        }
        Some(Location::At(position))
    }
}

fn unwrapped(node: &Node) -> &Node {
    match (node.kind, &node.children[..]) {
        (Kind::Tuple(_) | Kind::Struct(_), [only]) => unwrapped(only),
        _ => node,
    }
}

/// Fails at anything that is no number.
fn list_numbers(node: &Node, found: &mut Vec<Scalar>) -> Option<()> {
    match node.kind {
        Kind::Scalar(scalar) => {
            take_number(scalar, &mut &[0; MAX_BYTES][..])?;
            found.push(scalar);
            Some(())
        }
        Kind::Tuple(_) | Kind::Struct(_) => node
            .children
            .iter()
            .try_for_each(|it| list_numbers(it, found)),
        _ => None,
    }
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

#[inline]
fn take_number(scalar: Scalar, bytes: &mut &[u8]) -> Option<f64> {
    match scalar {
        Scalar::F32 => take::<f32>(bytes).map(f64::from),
        Scalar::F64 => take(bytes),
        Scalar::I8 => take::<i8>(bytes).map(f64::from),
        Scalar::U8 => take::<u8>(bytes).map(f64::from),
        // postcard writes all the wider ones alike.
        Scalar::I16 | Scalar::I32 | Scalar::I64 => take::<i64>(bytes).map(|it| it as f64),
        Scalar::U16 | Scalar::U32 | Scalar::U64 => take::<u64>(bytes).map(|it| it as f64),
        _ => None,
    }
}
