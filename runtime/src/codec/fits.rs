//! Checks that a value is written just as its type will read it.
//!
//! bitcode takes that on trust, and panics or misreads when it is not so. Only the value can tell:
//! `skip_serializing_if`, for one, leaves no mark on a type's `Deserialize` impl.

use std::{fmt, ptr, slice::Iter};

use serde::ser::{self, Serialize, Serializer};

use super::tree::{Kind, Node, Scalar};

/// bitcode keeps a variant's index in one byte.
const MAX_VARIANTS: u32 = 256;

#[inline]
pub(super) fn fits<T: Serialize>(value: &T, shape: &Node) -> bool {
    value.serialize(Fits(shape)).is_ok()
}

#[derive(Debug, thiserror::Error)]
#[error("the value does not have its type's shape")]
struct Misfit;

impl ser::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

#[inline]
fn require(condition: bool) -> Result<(), Misfit> {
    if condition { Ok(()) } else { Err(Misfit) }
}

#[inline]
fn same_name(a: &str, b: &str) -> bool {
    ptr::eq(a, b) || a == b
}

#[derive(Clone, Copy)]
struct Fits<'a>(&'a Node);

impl<'a> Fits<'a> {
    #[inline]
    fn scalar(self, scalar: Scalar) -> Result<(), Misfit> {
        require(matches!(self.0.kind, Kind::Scalar(expected) if expected == scalar))
    }

    #[inline]
    fn child(self, index: usize) -> Result<Self, Misfit> {
        self.0.children.get(index).map(Self).ok_or(Misfit)
    }

    #[inline]
    fn variant(self, index: u32, name: &str) -> Result<Self, Misfit> {
        let Kind::Enum(names) = self.0.kind else {
            return Err(Misfit);
        };
        let expected = names.get(index as usize).ok_or(Misfit)?;
        require(index < MAX_VARIANTS && same_name(expected, name))?;
        self.child(index as usize)
    }

    #[inline]
    fn fields(self, len: usize, names: &'static [&'static str]) -> Result<Fields<'a>, Misfit> {
        require(len == self.0.children.len())?;
        Ok(Fields {
            nodes: self.0.children.iter(),
            names: names.iter(),
        })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $scalar:ident;)*) => {$(
        #[inline]
        fn $method(self, _: $type) -> Result<(), Misfit> {
            self.scalar(Scalar::$scalar)
        }
    )*};
}

impl<'a> Serializer for Fits<'a> {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeTuple = Fields<'a>;
    type SerializeTupleStruct = Fields<'a>;
    type SerializeTupleVariant = Fields<'a>;
    type SerializeStruct = Fields<'a>;
    type SerializeStructVariant = Fields<'a>;

    scalars! {
        serialize_unit_struct(&'static str) => Unit;
        serialize_bool(bool) => Bool;
        serialize_char(char) => Char;
        serialize_str(&str) => Str;
        serialize_bytes(&[u8]) => Bytes;
        serialize_f32(f32) => F32;
        serialize_f64(f64) => F64;
        serialize_i8(i8) => I8;
        serialize_i16(i16) => I16;
        serialize_i32(i32) => I32;
        serialize_i64(i64) => I64;
        serialize_i128(i128) => I128;
        serialize_u8(u8) => U8;
        serialize_u16(u16) => U16;
        serialize_u32(u32) => U32;
        serialize_u64(u64) => U64;
        serialize_u128(u128) => U128;
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Misfit> {
        self.scalar(Scalar::Unit)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Misfit> {
        require(matches!(self.0.kind, Kind::Option))
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Misfit> {
        self.serialize_none()?;
        value.serialize(self.child(0)?)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Misfit> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_unit_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
    ) -> Result<(), Misfit> {
        self.variant(index, name)?.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), Misfit> {
        value.serialize(self.variant(index, name)?)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Items<'a>, Misfit> {
        require(matches!(self.0.kind, Kind::Seq))?;
        let left = len.ok_or(Misfit)?;
        Ok(Items { of: self, left })
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Items<'a>, Misfit> {
        require(matches!(self.0.kind, Kind::Map))?;
        let left = len.ok_or(Misfit)?;
        Ok(Items { of: self, left })
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Fields<'a>, Misfit> {
        require(matches!(self.0.kind, Kind::Tuple(_)))?;
        self.fields(len, &[])
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Fields<'a>, Misfit> {
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Fields<'a>, Misfit> {
        self.variant(index, name)?.serialize_tuple(len)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Fields<'a>, Misfit> {
        match self.0.kind {
            Kind::Struct(names) => self.fields(len, names),
            _ => Err(Misfit),
        }
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Fields<'a>, Misfit> {
        self.variant(index, name)?.serialize_struct(name, len)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items<'a> {
    of: Fits<'a>,
    left: usize,
}

impl ser::SerializeSeq for Items<'_> {
    type Ok = ();
    type Error = Misfit;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
        self.left = self.left.checked_sub(1).ok_or(Misfit)?;
        value.serialize(self.of.child(0)?)
    }

    #[inline]
    fn end(self) -> Result<(), Misfit> {
        require(self.left == 0)
    }
}

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = Misfit;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Misfit> {
        ser::SerializeSeq::serialize_element(self, key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Misfit> {
        value.serialize(self.of.child(1)?)
    }

    #[inline]
    fn end(self) -> Result<(), Misfit> {
        require(self.left == 0)
    }
}

struct Fields<'a> {
    nodes: Iter<'a, Node>,
    names: Iter<'static, &'static str>,
}

macro_rules! fields {
    ($($trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$trait for Fields<'_> {
            type Ok = ();
            type Error = Misfit;

            #[inline]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<(), Misfit> {
                // Searching passes over aliases, and still insists on the order.
                $(require(self.names.any(|expected| same_name(expected, $name)))?;)?
                value.serialize(Fits(self.nodes.next().ok_or(Misfit)?))
            }

            #[inline]
            fn end(self) -> Result<(), Misfit> {
                require(self.nodes.len() == 0)
            }
        }
    )*};
}

fields! {
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}
