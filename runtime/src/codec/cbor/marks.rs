//! CBOR in which the values of chosen types are marked, so that they can be replaced without the type
//! that holds them. It never leaves the process.

use std::cell::Cell;

use ciborium_ll::{Header, simple};
use serde::Serialize;

use super::{
    CodecError, Reader,
    spot::{ByName, Mark},
    tag::{SET, SOME},
    write::{Writer, encoded, push, tag_if_ambiguous},
};

/// Appends `value`, with a mark on each part for whose type's name `kind_of` has a number. It does
/// not look inside those. Says whether there were any.
pub(crate) fn append_marked<T: Serialize + ?Sized>(
    value: &T,
    kind_of: &dyn Fn(&'static str) -> Option<usize>,
    out: &mut Vec<u8>,
) -> Result<bool, CodecError> {
    let spot = ByName {
        kind_of,
        has_marked: Cell::new(false),
    };
    Writer(out, &spot).value(value)?;
    Ok(spot.has_marked.get())
}

/// What became of a marked value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replaced {
    Kept,
    /// An option of just this value is emptied, and an entry with it in its key is dropped.
    Missing,
}

/// Given a marked value's kind and its CBOR, appends the one item that takes its place.
type Replace<'a> = dyn FnMut(usize, &[u8], &mut Vec<u8>) -> Result<Replaced, CodecError> + 'a;

/// Turns any number of marked items into plain CBOR.
pub(crate) fn replace_marked(
    marked: &[u8],
    replace: &mut Replace<'_>,
) -> Result<Vec<u8>, CodecError> {
    let mut copier = Copier {
        reader: Reader::new(marked),
        out: Vec::with_capacity(marked.len()),
        replace,
    };
    while !copier.reader.rest().is_empty() {
        copier.item()?;
    }
    Ok(copier.out)
}

struct Copier<'a, 'b> {
    reader: Reader<'a>,
    out: Vec<u8>,
    replace: &'a mut Replace<'b>,
}

#[derive(Clone, Copy, PartialEq)]
enum Collection {
    List,
    Set,
    Map,
}

impl Copier<'_, '_> {
    /// Copies one item, and says whether anything in it is missing.
    fn item(&mut self) -> Result<bool, CodecError> {
        let before = self.reader.rest();
        match self.reader.header()? {
            Header::Tag(SOME) => self.some(),
            Header::Tag(SET) => match self.reader.header()? {
                Header::Array(Some(len)) => self.entries(Collection::Set, len),
                _ => unreachable!("a set is written as an array"),
            },
            Header::Tag(tag) if let Some(mark) = Mark::from_tag(tag) => {
                let replaced = (self.replace)(mark.kind, self.reader.item()?, &mut self.out)?;
                Ok(replaced == Replaced::Missing)
            }
            Header::Array(Some(len)) => self.entries(Collection::List, len),
            Header::Map(Some(len)) => self.entries(Collection::Map, len),
            _ => {
                self.reader = Reader::new(before);
                self.out.extend_from_slice(self.reader.item()?);
                Ok(false)
            }
        }
    }

    fn some(&mut self) -> Result<bool, CodecError> {
        let is_bare = matches!(
            Reader::new(self.reader.rest()).header()?,
            Header::Tag(tag) if Mark::from_tag(tag).is_some_and(|mark| !mark.is_boxed)
        );
        let start = self.out.len();
        let is_missing = self.item()?;
        if is_bare && is_missing {
            self.out.truncate(start);
            push(&mut self.out, Header::Simple(simple::NULL));
        } else {
            tag_if_ambiguous(&mut self.out, start)?;
        }
        Ok(is_missing)
    }

    fn entries(&mut self, collection: Collection, len: usize) -> Result<bool, CodecError> {
        let header = |len| match collection {
            Collection::List | Collection::Set => Header::Array(Some(len)),
            Collection::Map => Header::Map(Some(len)),
        };
        let header_start = self.out.len();
        push(&mut self.out, header(len));
        let (header_end, mut kept, mut any_missing) = (self.out.len(), len, false);
        for _ in 0..len {
            let start = self.out.len();
            let is_missing = self.item()?;
            any_missing |= is_missing | (collection == Collection::Map && self.item()?);
            if is_missing && collection != Collection::List {
                self.out.truncate(start);
                kept -= 1;
            }
        }
        if kept != len {
            self.out
                .splice(header_start..header_end, encoded(header(kept)));
        }
        Ok(any_missing)
    }
}
