//! Fits saved values to this build: the game's own conversions, and timers' arguments by name.

use std::{borrow::Cow, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    codec::{
        CodecError, DecodeBudget,
        cbor::{self, Raw, Reader},
    },
    schema::TypeInfo,
};

/// Gives the new bytes, or `None` if the value needs no conversion or is not of the old type.
type Convert = dyn Fn(&[u8], DecodeBudget) -> Option<Result<Vec<u8>, CodecError>> + Send + Sync;

/// By `Type.field`, or `Type.rpc.argument`.
#[derive(Clone, Default)]
pub(crate) struct Conversions(Vec<(String, Arc<Convert>)>);

impl Conversions {
    pub(crate) fn add<Old, New>(
        &mut self,
        path: String,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) where
        Old: DeserializeOwned,
        New: Serialize + DeserializeOwned,
    {
        let convert = move |bytes: &[u8], budget: DecodeBudget| {
            cbor::decode::<New>(bytes, &mut { budget }).err()?;
            let old = cbor::decode(bytes, &mut { budget }).ok()?;
            Some(cbor::to_vec(&convert(old)))
        };
        self.0.push((path, Arc::new(convert)));
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| path.as_str())
    }

    fn value<'a>(
        &self,
        path: &str,
        bytes: &'a [u8],
        budget: DecodeBudget,
    ) -> Result<Cow<'a, [u8]>, CodecError> {
        let mut own = self.0.iter().filter(|(known, _)| known == path);
        let converted = own
            .find_map(|(_, convert)| convert(bytes, budget))
            .transpose()?;
        Ok(converted.map_or(bytes.into(), Cow::Owned))
    }

    /// Converts the fields in one saved component of this type.
    pub(super) fn fields<'a>(
        &self,
        info: &TypeInfo,
        map: &'a [u8],
        budget: DecodeBudget,
    ) -> Result<Cow<'a, [u8]>, CodecError> {
        if !self.paths().any(|path| path.starts_with(&info.name)) {
            return Ok(map.into());
        }
        let mut reader = Reader::new(cbor::entries_of(map)?);
        let (mut entries, mut count) = (Vec::new(), 0);
        while !reader.rest().is_empty() {
            let (key, value) = (reader.text()?, reader.item()?);
            cbor::append(key, &mut entries)?;
            let path = format!("{}.{}", info.name, info.field_name(key).unwrap_or(key));
            entries.extend_from_slice(&self.value(&path, value, budget)?);
            count += 1;
        }
        Ok(cbor::map_of(count, &entries).into())
    }

    /// Puts the saved arguments of `Type.rpc` in the order of the `wanted` names. One that was not
    /// saved is null, which only an `Option` takes. Also returns the saved names that had no place.
    ///
    /// Without `saved_names`, as in format 1, they can only go by position.
    pub(super) fn arguments(
        &self,
        rpc: &str,
        (saved, saved_names): (&[u8], Option<&[&str]>),
        wanted: &[&str],
        mut budget: DecodeBudget,
    ) -> Result<(Vec<u8>, Vec<String>), CodecError> {
        let values: Option<Vec<Raw<'_>>> = cbor::decode(saved, &mut budget)?;
        let values = values.unwrap_or_default();
        let names = saved_names.unwrap_or(&wanted[..wanted.len().min(values.len())]);
        if names.len() != values.len() {
            return Err(CodecError::new(
                "it has more arguments than there are names for",
            ));
        }
        let mut unclaimed: Vec<_> = names.iter().zip(&values).collect();
        let mut arguments = Vec::new();
        for name in wanted {
            let place = unclaimed.iter().position(|(saved, _)| *saved == name);
            arguments.push(match place.map(|place| unclaimed.remove(place)) {
                Some((_, value)) => Some(Raw(self.value(
                    &format!("{rpc}.{name}"),
                    &value.0,
                    budget,
                )?)),
                None => None,
            });
        }
        let mut bytes = Vec::new();
        if arguments.is_empty() {
            cbor::append(&(), &mut bytes)?;
        } else {
            bytes = cbor::array_of(arguments.len());
            for argument in arguments {
                match argument {
                    Some(value) => bytes.extend_from_slice(&value.0),
                    None => cbor::append(&(), &mut bytes)?,
                }
            }
        }
        let skipped = unclaimed.iter().map(|(name, _)| format!("{rpc}.{name}"));
        Ok((bytes, skipped.collect()))
    }
}
