use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Handles, RefRewriter, Route, refs::HandleList};
use crate::{
    codec::{CodecError, DecodeBudget, Limits, cbor},
    ids::ObjectId,
};

/// A value of any type as CBOR, with each handle replaced by its place in a list of objects.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Packed {
    pub(crate) objects: Vec<ObjectId>,
    #[serde(with = "serde_bytes")]
    pub(crate) cbor: Vec<u8>,
}

impl Packed {
    pub(crate) fn pack<A: Serialize>(
        value: A,
        rewrite: fn(&mut A, &mut RefRewriter<'_>),
        handles: &Handles,
    ) -> Result<Self, CodecError> {
        let mut list = HandleList::default();
        let cbor = Route::both(rewrite).encode(value, &mut RefRewriter::exporting(&mut list))?;
        let objects = handles.objects_in(list);
        let cbor = cbor::shorten(&cbor).into_owned();
        Ok(Self { objects, cbor })
    }

    pub(crate) fn unpack<A: Serialize + DeserializeOwned>(
        &self,
        mut route: Route<A>,
        handles: &Handles,
        limits: &Limits,
    ) -> Result<A, CodecError> {
        let mut value = cbor::decode(&cbor::lengthen(&self.cbor), &mut DecodeBudget::new(limits))?;
        // The sender asked serde, whatever the type's samples say.
        route.asks_serde |= !self.objects.is_empty();
        route.rewrite(
            &mut value,
            &mut RefRewriter::importing(&self.objects, handles, None),
        )?;
        Ok(value)
    }

    /// The arguments of an RPC that takes none.
    pub(crate) fn unit() -> Self {
        Self {
            objects: Vec::new(),
            cbor: cbor::to_vec(&()).expect("a unit is null"),
        }
    }

    /// The bytes that it holds.
    pub(crate) fn size(&self) -> usize {
        self.cbor.len() + size_of_val(self.objects.as_slice())
    }
}

// The value may be a secret.
impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Packed({} bytes)", self.size())
    }
}
