//! Long arrays of small numbers as the bytes that they are.
//!
//! serde gives a `Vec<u8>` number by number, and CBOR takes two bytes for most. This rewrites the
//! encoded form both ways, so no type has to know. Saved games hold only the long form.

use std::borrow::Cow;

use ciborium_ll::Header;

use super::{Reader, write::push};

/// RFC 8746's tag for an array of bytes.
const BYTE_ARRAY: u64 = 64;
const SHORTEST_RUN: usize = 32;

/// Copies `cbor`. `replace` is given each header and what follows, and may write another item for them.
fn rewrite<'a>(
    cbor: &'a [u8],
    replace: impl Fn(Header, &mut Reader<'_>) -> Option<Vec<u8>>,
) -> Cow<'a, [u8]> {
    let (mut reader, mut out, mut copied) = (Reader::new(cbor), Vec::new(), 0);
    loop {
        let start = cbor.len() - reader.rest().len();
        let Ok(header) = reader.header() else {
            break;
        };
        let mut ahead = Reader::new(reader.rest());
        if let Some(item) = replace(header, &mut ahead) {
            out.extend_from_slice(&cbor[copied..start]);
            out.extend(item);
            (copied, reader) = (cbor.len() - ahead.rest().len(), ahead);
        } else if let Header::Bytes(Some(len)) | Header::Text(Some(len)) = header
            && reader.take(len).is_err()
        {
            break;
        }
    }
    if copied == 0 {
        return cbor.into();
    }
    out.extend_from_slice(&cbor[copied..]);
    out.into()
}

pub(crate) fn shorten(cbor: &[u8]) -> Cow<'_, [u8]> {
    rewrite(cbor, |header, reader| {
        let Header::Array(Some(len @ SHORTEST_RUN..)) = header else {
            return None;
        };
        let mut item = Vec::new();
        push(&mut item, Header::Tag(BYTE_ARRAY));
        push(&mut item, Header::Bytes(Some(len)));
        for _ in 0..len {
            let Ok(Header::Positive(number)) = reader.header() else {
                return None;
            };
            item.push(number.try_into().ok()?);
        }
        Some(item)
    })
}

/// At most doubles the size. What is malformed is left for the decoder to refuse.
pub(crate) fn lengthen(cbor: &[u8]) -> Cow<'_, [u8]> {
    rewrite(cbor, |header, reader| {
        if header != Header::Tag(BYTE_ARRAY) {
            return None;
        }
        let Ok(Header::Bytes(Some(len))) = reader.header() else {
            return None;
        };
        let (bytes, mut item) = (reader.take(len).ok()?, Vec::new());
        push(&mut item, Header::Array(Some(len)));
        for &byte in bytes {
            push(&mut item, Header::Positive(byte.into()));
        }
        Some(item)
    })
}
