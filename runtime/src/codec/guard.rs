//! The serde adaptor that all foreign bytes pass. It limits depth, and charges for memory before
//! the memory is taken.

use std::{cell::Cell, fmt, mem::needs_drop};

use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use super::{CodecError, DecodeBudget};

/// Collections reserve by the size hint before their first item has been charged for.
const MAX_SIZE_HINT: usize = 4096;

/// Items without a size still take time, so their number must be limited too.
const EMPTY_ITEM_BYTES: usize = 64;

/// What a string, a collection or an empty option of one would take more on a 64-bit machine. A 32-bit one charges
/// that too, so that the limits fall in the same place for every player.
const fn widening<T>() -> usize {
    const HEADER_BYTES: usize = size_of::<Vec<u8>>();
    match size_of::<T>() {
        _ if usize::BITS == 64 || !needs_drop::<T>() => 0,
        size @ ..HEADER_BYTES => size,
        _ => HEADER_BYTES,
    }
}

/// The state of one guarded decode.
pub(super) struct DecodeMeter {
    budget: DecodeBudget,
    bytes_left: Cell<usize>,
    // Kept apart from the format's own error, whose text bitcode drops in release builds.
    refusal: Cell<Option<CodecError>>,
}

impl DecodeMeter {
    pub(super) fn new(budget: DecodeBudget) -> Self {
        Self {
            budget,
            bytes_left: Cell::new(budget.bytes_left),
            refusal: Cell::new(None),
        }
    }

    /// Guards a seed whose value's own size has been charged for.
    pub(super) fn guard<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Guard<'_, S> {
        let level = Nesting {
            meter: self,
            depth_left: self.budget.limits.max_depth,
        };
        level.seed(seed)
    }

    /// What is left of the budget, unless a limit was hit.
    pub(super) fn finish(self) -> Result<DecodeBudget, CodecError> {
        let bytes_left = self.bytes_left.get();
        self.refusal.take().map_or(
            Ok(DecodeBudget {
                bytes_left,
                ..self.budget
            }),
            Err,
        )
    }

    #[inline]
    fn spend<E: Error>(&self, bytes: usize) -> Result<(), E> {
        let Some(left) = self.bytes_left.get().checked_sub(bytes) else {
            return Err(self.refuse(DecodeBudget::out_of_memory));
        };
        self.bytes_left.set(left);
        Ok(())
    }

    #[inline]
    fn widen<E: Error>(&self, bytes: usize) -> Result<(), E> {
        if bytes == 0 {
            Ok(())
        } else {
            self.spend(bytes)
        }
    }

    #[cold]
    fn refuse<E: Error>(&self, cause: fn(&DecodeBudget) -> CodecError) -> E {
        self.refusal.set(Some(cause(&self.budget)));
        E::custom("over a limit")
    }
}

#[derive(Clone, Copy)]
struct Nesting<'m> {
    meter: &'m DecodeMeter,
    depth_left: usize,
}

impl<'m> Nesting<'m> {
    #[inline]
    fn deeper<E: Error>(self) -> Result<Self, E> {
        match self.depth_left.checked_sub(1) {
            Some(depth_left) => Ok(Self { depth_left, ..self }),
            None => Err(self.meter.refuse(DecodeBudget::too_deep)),
        }
    }

    /// Guards whatever builds a value for which `T` has made room.
    #[inline]
    fn inside<T, X>(self, inner: X) -> Guard<'m, X> {
        Guard {
            inner,
            level: self,
            room: size_of::<T>(),
        }
    }

    #[inline]
    fn seed<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Guard<'m, S> {
        self.inside::<S::Value, S>(seed)
    }

    #[inline]
    fn visitor<V>(self, inner: V, items: Items) -> Visit<'m, V> {
        Visit {
            inner,
            level: self,
            items,
        }
    }
}

/// A guarded seed, deserializer or enum.
pub(super) struct Guard<'m, X> {
    inner: X,
    level: Nesting<'m>,
    /// The bytes already charged for the value.
    room: usize,
}

impl<X> Guard<'_, X> {
    /// A value that is larger than the room made for it is behind a `Box`, and costs extra.
    #[inline]
    fn make_room<T, E: Error>(&self) -> Result<(), E> {
        if size_of::<T>() > self.room {
            self.level.meter.spend(size_of::<T>())?;
        }
        Ok(())
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Guard<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        let guarded = self.level.inside::<S::Value, D>(deserializer);
        self.inner.deserialize(guarded)
    }
}

macro_rules! pass_scalars {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method(visitor)
        }
    )*};
}

/// A `usize` or an `isize` comes this way, and is charged for as it is on a 64-bit machine.
macro_rules! pass_words {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
            if size_of::<V::Value>() == size_of::<usize>() {
                self.level.meter.widen(size_of::<u64>() - size_of::<usize>())?;
            }
            self.inner.$method(visitor)
        }
    )*};
}

macro_rules! guard_visitors {
    ($($items:ident $method:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(
            self,
            $($argument: $type,)*
            visitor: V,
        ) -> Result<V::Value, D::Error> {
            self.make_room::<V::Value, D::Error>()?;
            if Items::$items == Items::Heap {
                self.level.meter.widen(widening::<V::Value>())?;
            }
            self.inner.$method($($argument,)* self.level.visitor(visitor, Items::$items))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Guard<'_, D> {
    type Error = D::Error;

    pass_scalars! {
        deserialize_bool deserialize_char deserialize_f32 deserialize_f64 deserialize_unit
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u128
    }

    pass_words! { deserialize_i64 deserialize_u64 }

    guard_visitors! {
        Heap deserialize_any();
        Heap deserialize_ignored_any();
        Heap deserialize_identifier();
        Heap deserialize_str();
        Heap deserialize_string();
        Heap deserialize_bytes();
        Heap deserialize_byte_buf();
        Heap deserialize_seq();
        Heap deserialize_map();
        Inline deserialize_option();
        Inline deserialize_unit_struct(name: &'static str);
        Inline deserialize_newtype_struct(name: &'static str);
        Inline deserialize_tuple(len: usize);
        Inline deserialize_tuple_struct(name: &'static str, len: usize);
        Inline deserialize_struct(name: &'static str, fields: &'static [&'static str]);
        Inline deserialize_enum(name: &'static str, variants: &'static [&'static str]);
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

/// Where the items of a sequence or a map will live.
#[derive(Clone, Copy, PartialEq)]
enum Items {
    /// In their parent, which has been charged for.
    Inline,
    Heap,
}

struct Visit<'m, V> {
    inner: V,
    level: Nesting<'m>,
    items: Items,
}

impl<'m, V> Visit<'m, V> {
    #[inline]
    fn access<A, E: Error>(&self, inner: A, len: Option<usize>) -> Result<Access<'m, A>, E> {
        // Our formats give each length in advance, unless it cannot be true.
        let unpaid = match self.items {
            Items::Inline => 0,
            Items::Heap => len.ok_or_else(|| E::custom("a collection is cut off"))?,
        };
        Ok(Access {
            inner,
            level: self.level.deeper()?,
            unpaid_keys: unpaid,
            unpaid_values: unpaid,
        })
    }
}

macro_rules! visit_scalars {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method<E: Error>(self, value: $type) -> Result<V::Value, E> {
            self.inner.$method(value)
        }
    )*};
}

macro_rules! visit_buffers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method<E: Error>(self, value: $type) -> Result<V::Value, E> {
            self.level.meter.spend(value.len())?;
            self.inner.$method(value)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Visit<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    visit_scalars! {
        visit_bool(bool) visit_char(char) visit_f32(f32) visit_f64(f64)
        visit_i64(i64) visit_i128(i128) visit_u64(u64) visit_u128(u128)
    }

    visit_buffers! {
        visit_str(&str) visit_borrowed_str(&'de str) visit_string(String)
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    }

    #[inline]
    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        self.inner.visit_unit()
    }

    #[inline]
    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.level.meter.widen(widening::<V::Value>())?;
        self.inner.visit_none()
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        let guarded = self.level.deeper()?.inside::<V::Value, D>(inner);
        self.inner.visit_some(guarded)
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<V::Value, D::Error> {
        let guarded = self.level.deeper()?.inside::<V::Value, D>(inner);
        self.inner.visit_newtype_struct(guarded)
    }

    #[inline]
    fn visit_enum<A: EnumAccess<'de>>(self, inner: A) -> Result<V::Value, A::Error> {
        let guarded = self.level.deeper()?.inside::<V::Value, A>(inner);
        self.inner.visit_enum(guarded)
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<V::Value, A::Error> {
        let len = seq.size_hint();
        let guarded = self.access(seq, len)?;
        self.inner.visit_seq(guarded)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        let len = map.size_hint();
        let guarded = self.access(map, len)?;
        self.inner.visit_map(guarded)
    }
}

/// A guarded sequence or map. The first item shows the size of all, and all are charged for then,
/// so an absurd length is refused at once.
struct Access<'m, A> {
    inner: A,
    level: Nesting<'m>,
    unpaid_keys: usize,
    unpaid_values: usize,
}

#[inline]
fn pay_for<T, E: Error>(unpaid: &mut usize, meter: &DecodeMeter) -> Result<(), E> {
    if *unpaid == 0 {
        return Ok(());
    }
    let each = match size_of::<T>() {
        0 => EMPTY_ITEM_BYTES,
        size => size,
    };
    meter.spend(std::mem::take(unpaid).saturating_mul(each))
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Access<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        pay_for::<S::Value, A::Error>(&mut self.unpaid_values, self.level.meter)?;
        self.inner.next_element_seed(self.level.seed(seed))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().map(|len| len.min(MAX_SIZE_HINT))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Access<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        pay_for::<S::Value, A::Error>(&mut self.unpaid_keys, self.level.meter)?;
        self.inner.next_key_seed(self.level.seed(seed))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        pay_for::<S::Value, A::Error>(&mut self.unpaid_values, self.level.meter)?;
        self.inner.next_value_seed(self.level.seed(seed))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().map(|len| len.min(MAX_SIZE_HINT))
    }
}

impl<'de, 'm, A: EnumAccess<'de>> EnumAccess<'de> for Guard<'m, A> {
    type Error = A::Error;
    type Variant = Guard<'m, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, variant) = self.inner.variant_seed(seed)?;
        Ok((name, self.level.inside::<(), _>(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Guard<'_, A> {
    type Error = A::Error;

    #[inline]
    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.level.seed(seed))
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        let guarded = self.level.visitor(visitor, Items::Inline);
        self.inner.tuple_variant(len, guarded)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        let guarded = self.level.visitor(visitor, Items::Inline);
        self.inner.struct_variant(fields, guarded)
    }
}
