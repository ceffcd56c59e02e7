use std::sync::Arc;

use crate::membership::Delivery;

/// What a slice carries, beside its tag.
pub(super) const SLICE_BYTES: usize = Delivery::MAX_UNRELIABLE_BYTES - 1;

// No message of the session's starts with these.
const MORE: u8 = 224;
const LAST: u8 = 225;
const RECEIPT: u8 = 226;

pub(crate) enum Slice<'a> {
    Data {
        bytes: &'a [u8],
        is_last: bool,
    },
    /// This many more slices have left the lane.
    Receipt(u32),
}

impl<'a> Slice<'a> {
    pub(crate) fn parse(message: &'a [u8]) -> Option<Self> {
        match message.split_first()? {
            (&MORE, bytes) if bytes.len() == SLICE_BYTES => Some(Self::Data {
                bytes,
                is_last: false,
            }),
            (&LAST, bytes) => Some(Self::Data {
                bytes,
                is_last: true,
            }),
            (&RECEIPT, count) => Some(Self::Receipt(u32::from_le_bytes(count.try_into().ok()?))),
            _ => None,
        }
    }

    pub(super) fn encode(&self) -> Arc<[u8]> {
        let (tag, body) = match *self {
            Self::Data { bytes, is_last } => (if is_last { LAST } else { MORE }, bytes),
            Self::Receipt(count) => (RECEIPT, &count.to_le_bytes()[..]),
        };
        [&[tag], body].concat().into()
    }
}
