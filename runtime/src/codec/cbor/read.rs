use std::collections::BTreeSet;

use ciborium_ll::{Decoder, Header, simple, tag};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor, value::BorrowedStrDeserializer,
};

use super::{CodecError, raw::RAW, tag::SOME};

type Read<T> = Result<T, CodecError>;

/// More unknown fields than this are skipped without being listed.
const MAX_IGNORED: usize = 64;

/// Reads CBOR in which every length is given. It has no limits of its own: those are the guard's.
pub(crate) struct Reader<'de> {
    rest: &'de [u8],
    /// The bytes from the latest map key on.
    key: &'de [u8],
    ignored: BTreeSet<&'de str>,
}

fn cut_off() -> CodecError {
    CodecError::new("it is cut off")
}

fn malformed() -> CodecError {
    CodecError::new("it is not well-formed")
}

impl<'de> Reader<'de> {
    pub(crate) fn new(bytes: &'de [u8]) -> Self {
        Self {
            rest: bytes,
            key: &[],
            ignored: BTreeSet::new(),
        }
    }

    pub(crate) fn rest(&self) -> &'de [u8] {
        self.rest
    }

    /// The names of the fields, at any depth, that the decoded type did not know.
    pub(crate) fn ignored(&self) -> impl Iterator<Item = &'de str> {
        self.ignored.iter().copied()
    }

    pub(in crate::codec) fn read_all<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Read<S::Value> {
        let value = seed.deserialize(&mut *self)?;
        self.finish().map(|()| value)
    }

    pub(super) fn finish(&self) -> Read<()> {
        match self.rest {
            [] => Ok(()),
            _ => Err(CodecError::new("it has bytes left over")),
        }
    }

    pub(super) fn header(&mut self) -> Read<Header> {
        Decoder::from(&mut self.rest)
            .pull()
            .map_err(|error| match error {
                ciborium_ll::Error::Io(_) => cut_off(),
                ciborium_ll::Error::Syntax(_) => malformed(),
            })
    }

    fn peek(&self) -> Read<Header> {
        Self::new(self.rest).header()
    }

    pub(super) fn take(&mut self, len: usize) -> Read<&'de [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_off)
    }

    pub(super) fn take_str(&mut self, len: usize) -> Read<&'de str> {
        str::from_utf8(self.take(len)?).map_err(|_| CodecError::new("its text is not UTF-8"))
    }

    pub(crate) fn text(&mut self) -> Read<&'de str> {
        match self.header()? {
            Header::Text(Some(len)) => self.take_str(len),
            _ => Err(CodecError::new(
                "it has something else where a name belongs",
            )),
        }
    }

    /// The bytes of the next item, however deep it is.
    pub(crate) fn item(&mut self) -> Read<&'de [u8]> {
        let start = self.rest;
        let mut pending: usize = 1;
        while pending > 0 {
            let inside = match self.header()? {
                Header::Bytes(Some(len)) | Header::Text(Some(len)) => self.take(len).map(|_| 0)?,
                Header::Array(Some(len)) => len,
                Header::Map(Some(len)) => len.saturating_mul(2),
                Header::Tag(_) => 1,
                Header::Positive(_) | Header::Negative(_) => 0,
                Header::Float(_) | Header::Simple(_) => 0,
                _ => return Err(malformed()),
            };
            pending = (pending - 1).saturating_add(inside);
        }
        Ok(&start[..start.len() - self.rest.len()])
    }

    fn big(&mut self) -> Read<u128> {
        let Header::Bytes(Some(len @ ..=16)) = self.header()? else {
            return Err(CodecError::new("a number has more than 128 bits"));
        };
        let digits = self.take(len)?.iter();
        Ok(digits.fold(0, |number, &digit| number << 8 | u128::from(digit)))
    }

    fn items<T>(
        &mut self,
        len: usize,
        visit: impl FnOnce(&mut Items<'_, 'de>) -> Read<T>,
    ) -> Read<T> {
        if len > self.rest.len() {
            return Err(cut_off());
        }
        let mut items = Items {
            reader: self,
            left: len,
        };
        let value = visit(&mut items)?;
        match items.left {
            0 => Ok(value),
            left => Err(CodecError::new(format_args!(
                "it has {len} items where {} belong",
                len - left
            ))),
        }
    }

    /// The guard does not follow a visitor that asked for a scalar, so it must get nothing deeper.
    fn scalar<V: Visitor<'de>>(&mut self, visitor: V) -> Read<V::Value> {
        let unexpected = match self.header()? {
            Header::Positive(number) => return visitor.visit_u64(number),
            Header::Negative(magnitude) => return negative(magnitude.into(), visitor),
            Header::Tag(tag::BIGPOS) => return visitor.visit_u128(self.big()?),
            Header::Tag(tag::BIGNEG) => return negative(self.big()?, visitor),
            Header::Float(number) => return visitor.visit_f64(number),
            Header::Simple(simple::FALSE) => return visitor.visit_bool(false),
            Header::Simple(simple::TRUE) => return visitor.visit_bool(true),
            Header::Simple(simple::NULL) => return visitor.visit_unit(),
            Header::Text(Some(len)) => return visitor.visit_borrowed_str(self.take_str(len)?),
            Header::Bytes(Some(len)) => return visitor.visit_borrowed_bytes(self.take(len)?),
            Header::Array(Some(_)) => Unexpected::Seq,
            Header::Map(Some(_)) => Unexpected::Map,
            Header::Tag(SOME) => Unexpected::Option,
            _ => return Err(malformed()),
        };
        Err(CodecError::invalid_type(unexpected, &visitor))
    }
}

fn negative<'de, V: Visitor<'de>>(magnitude: u128, visitor: V) -> Read<V::Value> {
    match (i64::try_from(magnitude), i128::try_from(magnitude)) {
        (Ok(magnitude), _) => visitor.visit_i64(!magnitude),
        (_, Ok(magnitude)) => visitor.visit_i128(!magnitude),
        _ => Err(CodecError::new("a number has more than 128 bits")),
    }
}

macro_rules! scalars {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.scalar(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = CodecError;

    scalars! {
        deserialize_bool deserialize_char deserialize_f32 deserialize_f64 deserialize_unit
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_str deserialize_string deserialize_identifier
    }

    serde::forward_to_deserialize_any! {
        bytes byte_buf unit_struct seq tuple tuple_struct map struct
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let start = self.rest;
        match self.header()? {
            Header::Array(Some(len)) => self.items(len, |items| visitor.visit_seq(items)),
            Header::Map(Some(len)) => self.items(len, |items| visitor.visit_map(items)),
            Header::Tag(SOME) => visitor.visit_some(self),
            _ => {
                self.rest = start;
                self.scalar(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.peek()? {
            Header::Simple(simple::NULL) => self.header().and_then(|_| visitor.visit_none()),
            Header::Tag(SOME) => self.header().and_then(|_| visitor.visit_some(self)),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Read<V::Value> {
        match name {
            RAW => visitor.visit_borrowed_bytes(self.item()?),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.peek()? {
            Header::Text(_) => visitor.visit_enum(BorrowedStrDeserializer::new(self.text()?)),
            Header::Map(Some(1)) => self.header().and_then(|_| visitor.visit_enum(self)),
            _ => self.scalar(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.ignored.len() < MAX_IGNORED {
            self.ignored.extend(Reader::new(self.key).text());
        }
        self.item()?;
        visitor.visit_unit()
    }
}

struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_, 'de> {
    type Error = CodecError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else {
            return Ok(None);
        };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> MapAccess<'de> for Items<'_, 'de> {
    type Error = CodecError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.reader.key = self.reader.rest;
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        seed.deserialize(&mut *self.reader)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> EnumAccess<'de> for &mut Reader<'de> {
    type Error = CodecError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<CodecError>::new(self.text()?);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut Reader<'de> {
    type Error = CodecError;

    fn unit_variant(self) -> Read<()> {
        serde::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.deserialize_any(visitor)
    }
}
