use std::any::type_name;

use ciborium_ll::{Encoder, Header, simple, tag};
use serde::ser::{self, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{
    CodecError, Reader,
    raw::RAW,
    spot::{Nothing, Spot},
    tag::{SET, SOME},
};

type Written = Result<(), CodecError>;

pub(super) struct Writer<'a, S>(pub(super) &'a mut Vec<u8>, pub(super) S);

pub(super) fn push(out: &mut Vec<u8>, header: Header) {
    Encoder::from(out)
        .push(header)
        .expect("writing to a Vec cannot fail");
}

pub(super) fn encoded(header: Header) -> Vec<u8> {
    let mut bytes = Vec::new();
    push(&mut bytes, header);
    bytes
}

/// Tags the contents of a `Some`, from `start` on, if they could be taken for a `None`.
pub(super) fn tag_if_ambiguous(out: &mut Vec<u8>, start: usize) -> Written {
    if let Header::Simple(simple::NULL) | Header::Tag(SOME) = Reader::new(&out[start..]).header()? {
        out.splice(start..start, encoded(Header::Tag(SOME)));
    }
    Ok(())
}

fn name_without_arguments<C>() -> &'static str {
    type_name::<C>().split('<').next().unwrap_or_default()
}

/// Whether the order of a collection is an accident. serde does not say, but the type's name does.
fn is_hashed<C>() -> bool {
    let name = name_without_arguments::<C>();
    name.ends_with("HashMap") || name.ends_with("HashSet")
}

impl<'a, S: Spot> Writer<'a, S> {
    /// Writes a value whose type is in sight.
    #[inline]
    pub(super) fn value<T: Serialize + ?Sized>(self, value: &T) -> Written {
        if S::IS_ON
            && let Some(mark) = self.1.spot::<T>()
        {
            push(self.0, Header::Tag(mark.tag()));
            return value.serialize(Writer(self.0, Nothing));
        }
        value.serialize(self)
    }

    fn header(self, header: Header) -> Written {
        push(self.0, header);
        Ok(())
    }

    fn big(self, tag: u64, magnitude: u128) -> Written {
        push(self.0, Header::Tag(tag));
        let zeros = magnitude.leading_zeros() as usize / 8;
        self.serialize_bytes(&magnitude.to_be_bytes()[zeros..])
    }

    /// Replaces the byte string at `start` with the one item that it holds.
    fn unwrap_bytes(self, start: usize) -> Written {
        let mut reader = Reader::new(&self.0[start..]);
        reader.header()?;
        let header_end = self.0.len() - reader.rest().len();
        reader.item()?;
        reader.finish()?;
        self.0.drain(start..header_end);
        Ok(())
    }

    fn variant(self, name: &str) -> Result<Self, CodecError> {
        push(self.0, Header::Map(Some(1)));
        Writer(self.0, self.1).serialize_str(name)?;
        Ok(self)
    }

    fn open(self, header: fn(Option<usize>) -> Header, len: Option<usize>) -> Items<'a, S> {
        let promised = len.unwrap_or(0);
        let header_start = self.0.len();
        push(self.0, header(Some(promised)));
        Items {
            header,
            header_start,
            items_start: self.0.len(),
            out: self.0,
            spot: self.1,
            promised,
            written: 0,
            starts: None,
        }
    }
}

macro_rules! widen {
    ($($method:ident($type:ty) => $wide:ident;)*) => {$(
        fn $method(self, value: $type) -> Written {
            self.$wide(value.into())
        }
    )*};
}

impl<'a, S: Spot> Serializer for Writer<'a, S> {
    type Ok = ();
    type Error = CodecError;
    type SerializeSeq = Items<'a, S>;
    type SerializeMap = Items<'a, S>;
    type SerializeTuple = Items<'a, S>;
    type SerializeTupleStruct = Items<'a, S>;
    type SerializeTupleVariant = Items<'a, S>;
    type SerializeStruct = Items<'a, S>;
    type SerializeStructVariant = Items<'a, S>;

    widen! {
        serialize_f32(f32) => serialize_f64;
        serialize_i8(i8) => serialize_i128;
        serialize_i16(i16) => serialize_i128;
        serialize_i32(i32) => serialize_i128;
        serialize_i64(i64) => serialize_i128;
        serialize_u8(u8) => serialize_u128;
        serialize_u16(u16) => serialize_u128;
        serialize_u32(u32) => serialize_u128;
        serialize_u64(u64) => serialize_u128;
    }

    fn serialize_u128(self, value: u128) -> Written {
        match u64::try_from(value) {
            Ok(value) => self.header(Header::Positive(value)),
            Err(_) => self.big(tag::BIGPOS, value),
        }
    }

    fn serialize_i128(self, value: i128) -> Written {
        if value >= 0 {
            return self.serialize_u128(value.cast_unsigned());
        }
        match u64::try_from(!value) {
            Ok(magnitude) => self.header(Header::Negative(magnitude)),
            Err(_) => self.big(tag::BIGNEG, (!value).cast_unsigned()),
        }
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.header(Header::Float(if value.is_nan() { f64::NAN } else { value }))
    }

    fn serialize_bool(self, value: bool) -> Written {
        let value = if value { simple::TRUE } else { simple::FALSE };
        self.header(Header::Simple(value))
    }

    fn serialize_char(self, value: char) -> Written {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Written {
        push(self.0, Header::Text(Some(value.len())));
        self.0.extend_from_slice(value.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Written {
        push(self.0, Header::Bytes(Some(value.len())));
        self.0.extend_from_slice(value);
        Ok(())
    }

    fn serialize_unit(self) -> Written {
        self.header(Header::Simple(simple::NULL))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    fn serialize_none(self) -> Written {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        if S::IS_ON {
            // What it holds may yet be replaced.
            push(self.0, Header::Tag(SOME));
            return self.value(value);
        }
        let start = self.0.len();
        value.serialize(Writer(self.0, self.1))?;
        tag_if_ambiguous(self.0, start)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Written {
        let start = self.0.len();
        Writer(self.0, self.1).value(value)?;
        if name == RAW {
            self.unwrap_bytes(start)?;
        }
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Written {
        self.serialize_str(name)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.variant(name)?.value(value)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Items<'a, S>, CodecError> {
        Ok(self.open(Header::Array, len))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Items<'a, S>, CodecError> {
        Ok(self.open(Header::Map, len))
    }

    fn serialize_tuple(self, len: usize) -> Result<Items<'a, S>, CodecError> {
        self.serialize_seq(Some(len))
    }

    fn serialize_tuple_struct(
        self,
        _: &'static str,
        len: usize,
    ) -> Result<Items<'a, S>, CodecError> {
        self.serialize_seq(Some(len))
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Items<'a, S>, CodecError> {
        self.variant(name)?.serialize_seq(Some(len))
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Items<'a, S>, CodecError> {
        self.serialize_map(Some(len))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Items<'a, S>, CodecError> {
        self.variant(name)?.serialize_map(Some(len))
    }

    fn collect_seq<C: IntoIterator<Item: Serialize>>(self, collection: C) -> Written {
        if S::IS_ON && name_without_arguments::<C>().ends_with("Set") {
            push(self.0, Header::Tag(SET));
        }
        let values = collection.into_iter();
        let mut items = self.open(Header::Array, Some(values.size_hint().0));
        items.starts = is_hashed::<C>().then(Vec::new);
        for value in values {
            items.serialize_element(&value)?;
        }
        items.close()
    }

    fn collect_map<K, V, C>(self, collection: C) -> Written
    where
        K: Serialize,
        V: Serialize,
        C: IntoIterator<Item = (K, V)>,
    {
        let entries = collection.into_iter();
        let mut items = self.open(Header::Map, Some(entries.size_hint().0));
        items.starts = is_hashed::<C>().then(Vec::new);
        for (key, value) in entries {
            items.serialize_entry(&key, &value)?;
        }
        items.close()
    }
}

/// An array or a map that is being written.
pub(super) struct Items<'a, S> {
    out: &'a mut Vec<u8>,
    spot: S,
    header: fn(Option<usize>) -> Header,
    header_start: usize,
    items_start: usize,
    promised: usize,
    written: usize,
    /// Where each item begins, if they are to be sorted.
    starts: Option<Vec<usize>>,
}

impl<S: Spot> Items<'_, S> {
    fn next(&mut self) -> Writer<'_, S> {
        self.written += 1;
        if let Some(starts) = &mut self.starts {
            starts.push(self.out.len());
        }
        Writer(self.out, self.spot)
    }

    fn close(self) -> Written {
        if let Some(mut bounds) = self.starts {
            bounds.push(self.out.len());
            let mut items: Vec<_> = bounds
                .windows(2)
                .map(|at| &self.out[at[0]..at[1]])
                .collect();
            items.sort_unstable();
            let sorted = items.concat();
            self.out[self.items_start..].copy_from_slice(&sorted);
        }
        if self.written != self.promised {
            let header = encoded((self.header)(Some(self.written)));
            self.out.splice(self.header_start..self.items_start, header);
        }
        Ok(())
    }
}

impl<S: Spot> SerializeMap for Items<'_, S> {
    type Ok = ();
    type Error = CodecError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.next().value(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        Writer(self.out, self.spot).value(value)
    }

    fn end(self) -> Written {
        self.close()
    }
}

macro_rules! items {
    ($($trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl<S: Spot> ser::$trait for Items<'_, S> {
            type Ok = ();
            type Error = CodecError;

            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Written {
                let writer = self.next();
                $(Writer(writer.0, Nothing).serialize_str($name)?;)?
                writer.value(value)
            }

            fn end(self) -> Written {
                self.close()
            }
        }
    )*};
}

items! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}
