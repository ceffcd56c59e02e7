use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Visitor};

/// The name under which our writer and reader know a [`Raw`].
pub(super) const RAW: &str = "$torchpass::Raw";

/// One item of CBOR that sits, undecoded, inside another. It suits no other format.
pub(crate) struct Raw<'a>(pub(crate) Cow<'a, [u8]>);

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(RAW, serde_bytes::Bytes::new(&self.0))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(RAW, RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw<'de>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an item of CBOR")
    }

    fn visit_borrowed_bytes<E>(self, item: &'de [u8]) -> Result<Raw<'de>, E> {
        Ok(Raw(item.into()))
    }
}
