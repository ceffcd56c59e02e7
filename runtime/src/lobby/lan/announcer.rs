//! Decides when each page of this player's beacon goes out.

use std::time::{Duration, Instant};

use super::page::{PAGE_BYTES, Page, SenderId};

/// Changes that come faster than this go out together.
const CHANGE_GAP: Duration = Duration::from_millis(250);

/// A larger beacon is repeated in turns, so its size does not add to the steady traffic.
const PAGES_PER_BEAT: usize = 4;

const FAREWELL_GAP: Duration = Duration::from_millis(80);
const FAREWELL_BEATS: u32 = 3;

pub(super) struct Announcer {
    room: String,
    sender: SenderId,
    message: Vec<u8>,
    version: u32,
    sent_version: u32,
    beat: u32,
    interval: Duration,
    sent_at: Option<Instant>,
    next_index: usize,
    /// Set once this player has left.
    last_beat: Option<u32>,
}

impl Announcer {
    /// It is silent until it is given a message.
    pub(super) fn new(room: &str, sender: SenderId) -> Self {
        Self {
            room: room.into(),
            sender,
            message: Vec::new(),
            version: 0,
            sent_version: 0,
            beat: 0,
            interval: Duration::ZERO,
            sent_at: None,
            next_index: 0,
            last_beat: None,
        }
    }

    pub(super) fn say(&mut self, message: Vec<u8>, interval: Duration) {
        (self.message, self.interval) = (message, interval);
        self.version += 1;
    }

    /// Says this at once, a few times over, and then no more.
    pub(super) fn say_last(&mut self, message: Vec<u8>) {
        self.say(message, FAREWELL_GAP);
        (self.sent_at, self.last_beat) = (None, Some(self.beat + FAREWELL_BEATS));
    }

    pub(super) fn is_finished(&self) -> bool {
        self.last_beat == Some(self.beat)
    }

    pub(super) fn has_page(&self, sender: SenderId, index: u8) -> bool {
        sender == self.sender && usize::from(index) < self.count()
    }

    /// The pages that are due.
    pub(super) fn poll(&mut self, now: Instant) -> Vec<Page> {
        let count = self.count();
        let (gap, due) = if self.version == self.sent_version {
            (self.interval, count.min(PAGES_PER_BEAT))
        } else {
            (CHANGE_GAP, count)
        };
        if count == 0 || self.sent_at.is_some_and(|at| now - at < gap) {
            return Vec::new();
        }
        (self.sent_at, self.sent_version) = (Some(now), self.version);
        self.beat += 1;
        let first = self.next_index;
        self.next_index = (first + due) % count;
        let pages: Vec<&[u8]> = self.message.chunks(PAGE_BYTES).collect();
        let page = |index: usize| Page {
            room: self.room.clone(),
            sender: self.sender,
            beat: self.beat,
            version: self.version,
            index: index as u8,
            count: count as u8,
            bytes: pages[index].to_vec(),
        };
        (first..first + due).map(|n| page(n % count)).collect()
    }

    fn count(&self) -> usize {
        self.message.len().div_ceil(PAGE_BYTES)
    }
}
