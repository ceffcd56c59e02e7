//! What players have sent the host, in order, until its next tick.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::{
    effects::EffectBatch,
    message::{RequestBatch, RequestBody, WriteAck},
    outbox::CallOutbox,
    recent::Recent,
};
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, ProcessId, RequestId},
    replica::{LastProcessed, OwnerWrites, SessionState},
};

/// Past this, a player's messages are dropped until the next tick. It sends them again.
const MAX_QUEUED_BYTES: usize = 4 << 20;
/// No network delivers a copy of a datagram later than this.
const COPY_LIFE: Duration = Duration::from_secs(30);
const MESSAGE_OVERHEAD_BYTES: usize = 256;

pub(crate) enum Inbound {
    /// It is recorded as processed, so it must be run now.
    Request(RequestId, RequestBody),
    Writes(PlayerId, OwnerWrites),
}

enum Item {
    Request {
        number: u64,
        forgotten: u64,
        body: RequestBody,
    },
    Effect(RequestId, RequestBody),
    Writes(OwnerWrites),
}

#[derive(Default)]
pub(crate) struct Inbox {
    queue: VecDeque<(PlayerId, ProcessId, Item)>,
    /// Requests that go back in the queue once it has been emptied.
    held: VecDeque<(PlayerId, ProcessId, Item)>,
    queued_bytes: BTreeMap<PlayerId, usize>,
    writes_taken: BTreeMap<PlayerId, LastProcessed>,
    effects_taken: Option<Recent<RequestId>>,
    /// Those who have written since they were last answered.
    owed_acks: BTreeSet<PlayerId>,
}

impl Inbox {
    fn make_room(&mut self, sender: PlayerId, bytes: usize) -> bool {
        let queued = self.queued_bytes.entry(sender).or_default();
        let has_room = *queued < MAX_QUEUED_BYTES;
        *queued = queued.saturating_add(bytes + MESSAGE_OVERHEAD_BYTES);
        has_room
    }

    pub(crate) fn handle_requests(
        &mut self,
        from: PlayerId,
        process: ProcessId,
        batch: RequestBatch,
    ) {
        let RequestBatch {
            forgotten,
            first,
            bodies,
        } = batch;
        for (number, body) in (first..u64::MAX).zip(bodies) {
            if self.make_room(from, body.size()) {
                self.queue.push_back((
                    from,
                    process,
                    Item::Request {
                        number,
                        forgotten,
                        body,
                    },
                ));
            }
        }
    }

    pub(crate) fn handle_effects(
        &mut self,
        sender: PlayerId,
        process: ProcessId,
        batch: EffectBatch,
        now: LocalTime,
    ) {
        for (number, body) in batch.0 {
            let request = RequestId {
                sender,
                process,
                number: u64::MAX - number,
            };
            let taken = self
                .effects_taken
                .get_or_insert_with(|| Recent::new(COPY_LIFE));
            if taken.insert(request, now) {
                self.push_effect(request, body);
            }
        }
    }

    pub(crate) fn push_effect(&mut self, request: RequestId, body: RequestBody) {
        if self.make_room(request.sender, body.size()) {
            self.queue
                .push_back((request.sender, request.process, Item::Effect(request, body)));
        }
    }

    pub(crate) fn handle_writes(
        &mut self,
        from: PlayerId,
        process: ProcessId,
        writes: OwnerWrites,
        bytes: usize,
    ) {
        if self.make_room(from, bytes) {
            self.queue.push_back((from, process, Item::Writes(writes)));
        }
    }

    fn writes_taken(&self, player: PlayerId, process: ProcessId) -> u64 {
        self.writes_taken
            .get(&player)
            .map_or(0, |last| last.of(process))
    }

    /// An answer, with the run of a player's program that it is for.
    pub(crate) fn poll_write_ack(&mut self) -> Option<(PlayerId, ProcessId, WriteAck)> {
        let player = self.owed_acks.pop_first()?;
        let taken = self.writes_taken.get(&player)?;
        Some((player, taken.process, WriteAck(taken.number)))
    }

    pub(crate) fn forget(&mut self, player: PlayerId) {
        self.writes_taken.remove(&player);
        self.owed_acks.remove(&player);
    }

    pub(crate) fn has_requests(&self) -> bool {
        let is_request = |(.., item): &(_, _, Item)| matches!(item, Item::Request { .. });
        self.queue.iter().any(is_request)
    }

    pub(crate) fn discard_from(&mut self, player: PlayerId) {
        self.queue.retain(|&(sender, ..)| sender != player);
    }

    /// The next thing to act on. Repeats are skipped, and so is a request that would leave a gap.
    /// One whose call there may be no room for waits for a later tick.
    pub(crate) fn poll(
        &mut self,
        outbox: &CallOutbox,
        session: &mut SessionState,
        limits: &Limits,
    ) -> Option<Inbound> {
        while let Some((sender, process, item)) = self.queue.pop_front() {
            if !session.is_present_as(sender, process) {
                continue;
            }
            match item {
                Item::Request { .. } if outbox.is_full_for(sender, limits) => {
                    self.held.push_back((sender, process, item));
                }
                Item::Request {
                    number,
                    forgotten,
                    body,
                } => {
                    let taken = session.last_processed(sender, process);
                    if number > taken && number - 1 <= taken.max(forgotten) {
                        session
                            .last_processed
                            .set(sender, LastProcessed { process, number });
                        return Some(Inbound::Request(
                            RequestId {
                                sender,
                                process,
                                number,
                            },
                            body,
                        ));
                    }
                }
                Item::Effect(..) if outbox.is_full_for(sender, limits) => {}
                Item::Effect(request, body) => return Some(Inbound::Request(request, body)),
                Item::Writes(writes) if writes.follows > self.writes_taken(sender, process) => {}
                Item::Writes(mut writes) if writes.number > self.writes_taken(sender, process) => {
                    let taken = self.writes_taken(sender, process);
                    writes.teleports.retain(|&(_, first)| first > taken);
                    self.owed_acks.insert(sender);
                    self.writes_taken.insert(
                        sender,
                        LastProcessed {
                            process,
                            number: writes.number,
                        },
                    );
                    return Some(Inbound::Writes(sender, writes));
                }
                Item::Writes(_) => drop(self.owed_acks.insert(sender)),
            }
        }
        self.queued_bytes.clear();
        for (sender, process, item) in std::mem::take(&mut self.held) {
            if matches!(&item, Item::Request { body, .. } if self.make_room(sender, body.size())) {
                self.queue.push_back((sender, process, item));
            }
        }
        None
    }
}
