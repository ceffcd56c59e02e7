//! Everyone who has been heard on the network, and the last whole beacon of each, still unread.

use std::{collections::BTreeMap, time::Instant};

use super::{
    page::{Page, SenderId},
    timing::RECORD_TTL,
};

pub(super) const MAX_SENDERS: usize = 1024;
pub(super) const MAX_BYTES: usize = 4 << 20;

/// The bytes of a beacon, put together from its pages.
pub(super) struct Message {
    pub(super) version: u32,
    pub(super) bytes: Vec<u8>,
}

pub(super) struct Sender {
    pub(super) room: String,
    /// When its beat last rose.
    pub(super) heard: Instant,
    pub(super) message: Option<Message>,
    beat: u32,
    /// The version and the page count of the beacon that is arriving.
    arriving: (u32, u8),
    pages: BTreeMap<u8, Vec<u8>>,
}

impl Sender {
    fn hear(&mut self, page: Page, now: Instant) {
        if page.beat > self.beat {
            (self.beat, self.heard) = (page.beat, now);
        }
        let held = self.message.as_ref().map(|message| message.version);
        if held >= Some(page.version) || page.version < self.arriving.0 {
            return;
        }
        if self.arriving != (page.version, page.count) {
            self.arriving = (page.version, page.count);
            self.pages.clear();
        }
        self.pages.insert(page.index, page.bytes);
        if self.pages.len() == usize::from(page.count) {
            let pages: Vec<_> = std::mem::take(&mut self.pages).into_values().collect();
            self.message = Some(Message {
                version: page.version,
                bytes: pages.concat(),
            });
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let whole = self.message.iter().map(|message| &message.bytes);
        whole.chain(self.pages.values()).map(Vec::len).sum()
    }
}

#[derive(Default)]
pub(super) struct Directory {
    senders: BTreeMap<SenderId, Sender>,
    bytes: usize,
}

impl Directory {
    /// When it is full, the longest silent go first, and those in the room `spared` last.
    pub(super) fn hear(&mut self, page: Page, spared: Option<&str>, now: Instant) {
        let sender = self.senders.entry(page.sender).or_insert_with(|| Sender {
            room: page.room.clone(),
            heard: now,
            message: None,
            beat: page.beat,
            arriving: (0, 0),
            pages: BTreeMap::new(),
        });
        if sender.room != page.room {
            return;
        }
        self.bytes -= sender.bytes();
        sender.hear(page, now);
        self.bytes += sender.bytes();

        while self.senders.len() > MAX_SENDERS || self.bytes > MAX_BYTES {
            let worth = |sender: &Sender| (Some(sender.room.as_str()) == spared, sender.heard);
            let least = self.senders().min_by_key(|(_, sender)| worth(sender));
            let (id, _) = least.expect("a full directory is not empty");
            self.forget(id);
        }
    }

    /// A sender is remembered for as long as a cache could repeat it, or it would seem new.
    pub(super) fn expire(&mut self, now: Instant) {
        let is_old = |(_, sender): &(_, &Sender)| now - sender.heard > 2 * RECORD_TTL;
        let old: Vec<_> = self.senders().filter(is_old).map(|(id, _)| id).collect();
        old.into_iter().for_each(|id| self.forget(id));
    }

    pub(super) fn senders(&self) -> impl Iterator<Item = (SenderId, &Sender)> {
        self.senders.iter().map(|(&id, sender)| (id, sender))
    }

    fn forget(&mut self, id: SenderId) {
        self.bytes -= self.senders.remove(&id).map_or(0, |sender| sender.bytes());
    }
}
