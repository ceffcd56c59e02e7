//! One packet's share of a beacon, as the strings of a TXT record.

use serde::{Deserialize, Serialize};

/// Leaves space in one Ethernet frame for the header and the other records of a service.
pub(super) const PAGE_BYTES: usize = 1100;

/// Enough for the largest beacon, even if it does not compress.
pub(super) const MAX_PAGES: u8 = 96;

/// Changes with anything that an older build would misread, here or in a beacon.
const FORMAT: u8 = 1;

/// A TXT string has at most 255 bytes, with its key.
const STRING_BYTES: usize = 250;
const KEYS: [&str; 5] = ["a", "b", "c", "d", "e"];
const MAX_NAME_BYTES: usize = 32;

/// Names one stay of one player in one room. It is random, so it tells nothing about either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct SenderId(pub(super) u64);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Page {
    /// The room's opaque name.
    pub(super) room: String,
    pub(super) sender: SenderId,
    /// Rises each time that the sender speaks, which tells a live sender from a cached record.
    pub(super) beat: u32,
    /// Rises each time that the beacon changes.
    pub(super) version: u32,
    pub(super) index: u8,
    pub(super) count: u8,
    #[serde(with = "serde_bytes")]
    pub(super) bytes: Vec<u8>,
}

impl Page {
    pub(super) fn to_txt(&self) -> Vec<(&'static str, Vec<u8>)> {
        let bytes = postcard::to_extend(self, vec![FORMAT]).expect("a page is plain data");
        let strings = bytes.chunks(STRING_BYTES).map(<[u8]>::to_vec);
        KEYS.into_iter().zip(strings).collect()
    }

    /// `None` for another program's record, or a damaged one.
    pub(super) fn from_txt<'a>(value_of: impl Fn(&str) -> Option<&'a [u8]>) -> Option<Self> {
        let strings: Vec<&[u8]> = KEYS.into_iter().map_while(value_of).collect();
        let page: Self = postcard::from_bytes(strings.concat().strip_prefix(&[FORMAT])?).ok()?;
        let is_sound = page.index < page.count
            && page.count <= MAX_PAGES
            && page.bytes.len() <= PAGE_BYTES
            && page.room.len() <= MAX_NAME_BYTES;
        is_sound.then_some(page)
    }
}
