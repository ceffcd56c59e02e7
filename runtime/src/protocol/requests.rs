//! A player's own requests, kept for a while whether or not they were confirmed: a new host may
//! turn out not to have them.

use std::{collections::VecDeque, ops::RangeInclusive, time::Duration};

use super::{
    Delivery, EndReason, ProtocolEvent, RarePath,
    local::Local,
    message::{Message, RequestBatch, RequestBody},
    node::{Node, Role},
};
use crate::{
    codec::CodecError,
    ids::{LocalTime, RequestId},
    replica::{OwnerWrites, Replica},
};

const MAX_KEPT_BYTES: usize = 16 << 20;
const RESEND_AFTER: Duration = Duration::from_secs(1);
const MAX_REPORTS: u64 = 1 << 16;

struct Kept {
    /// Set by the next review. The clock stands still between updates, and a request made at the
    /// end of a long load must not seem as old as the load.
    made_at: Option<LocalTime>,
    body: RequestBody,
}

#[derive(Default)]
pub(super) struct Requests {
    /// Numbered from `forgotten + 1`.
    kept: VecDeque<Kept>,
    kept_bytes: usize,
    forgotten: u64,
    /// This player's cursor in its replica.
    confirmed: u64,
    sent: u64,
    last_progress: LocalTime,
    unqueued: u64,
}

impl Requests {
    fn newest(&self) -> u64 {
        self.forgotten + self.kept.len() as u64
    }

    /// The request's number, or `None` if there is no room.
    fn push(&mut self, body: RequestBody) -> Option<u64> {
        while self.kept_bytes + body.size() > MAX_KEPT_BYTES {
            if self.forgotten >= self.confirmed {
                return None;
            }
            self.forget_oldest()?;
        }
        self.kept_bytes += body.size();
        self.kept.push_back(Kept {
            made_at: None,
            body,
        });
        Some(self.newest())
    }

    fn forget_oldest(&mut self) -> Option<()> {
        self.kept_bytes -= self.kept.pop_front()?.body.size();
        self.forgotten += 1;
        Some(())
    }

    /// Reads this player's cursor, and reports the requests that are past it but too old to send.
    pub(super) fn review(&mut self, local: &mut Local) {
        let cursor = local.replica.session.last_processed.get(&local.me);
        let cursor = cursor.filter(|cursor| cursor.process == local.process);
        let cursor = cursor.map_or(0, |cursor| cursor.number).min(self.newest());
        if cursor != self.confirmed {
            report(cursor + 1..=self.confirmed.min(self.forgotten), local);
            (self.confirmed, self.last_progress) = (cursor, local.now);
        }
        let new = self
            .kept
            .iter_mut()
            .rev()
            .take_while(|kept| kept.made_at.is_none());
        new.for_each(|kept| kept.made_at = Some(local.now));
        let known = self.forgotten.max(cursor);
        let is_old = |made_at| local.now - made_at >= local.settings.request_life();
        while self
            .kept
            .front()
            .and_then(|kept| kept.made_at)
            .is_some_and(is_old)
        {
            self.forget_oldest();
        }
        report(known + 1..=self.forgotten, local);
    }

    /// Starts again from the cursor, since what was sent may not have arrived.
    pub(super) fn rewind(&mut self, local: &mut Local) {
        if self.sent > self.confirmed.max(self.forgotten) {
            local.count(RarePath::RequestsResent);
        }
        self.sent = 0;
    }

    /// Rewinds if the host has confirmed nothing for a while: it drops what it has no room for.
    pub(super) fn rewind_if_stuck(&mut self, local: &mut Local) {
        if self.sent > self.confirmed && local.now - self.last_progress >= RESEND_AFTER {
            self.rewind(local);
        }
    }

    pub(super) fn next_batch(&mut self, local: &Local) -> Option<RequestBatch> {
        let settled = self.confirmed.max(self.forgotten);
        let sent = self.sent.max(settled);
        if sent >= self.newest() {
            return None;
        }
        // What a player may have on its way to the host, unconfirmed.
        let mut room = local.settings.limits.max_argument_bytes();
        let unconfirmed = self.kept.range((settled - self.forgotten) as usize..);
        let window = unconfirmed.take_while(|kept| {
            let was_open = room > 0;
            room = room.saturating_sub(kept.body.size());
            was_open
        });
        let unsent = window.skip((sent - settled) as usize);
        let bodies: Vec<RequestBody> = unsent.map(|kept| kept.body.clone()).collect();
        if sent == settled {
            self.last_progress = local.now;
        }
        self.sent = sent + bodies.len() as u64;
        let batch = RequestBatch {
            forgotten: self.forgotten,
            first: sent + 1,
            bodies,
        };
        (!batch.bodies.is_empty()).then_some(batch)
    }
}

impl Local {
    fn request_id(&self, number: u64) -> RequestId {
        RequestId {
            sender: self.me,
            process: self.process,
            number,
        }
    }
}

impl Node {
    /// Queues a request for whoever hosts. `None` if there is no room.
    pub(crate) fn request(&mut self, body: RequestBody) -> Option<RequestId> {
        let number = self.requests.push(body)?;
        Some(self.local.request_id(number))
    }

    /// An id for a call that never enters the queue, and so must leave no gap in its numbers.
    pub(crate) fn unqueued_request_id(&mut self) -> RequestId {
        self.requests.unqueued += 1;
        self.local.request_id(u64::MAX - self.requests.unqueued)
    }

    /// Sends a client's new requests, behind the owner writes that `writes` gives when it is told
    /// whether there are any requests. Says whether there were.
    pub(crate) fn send_to_host(
        &mut self,
        writes: impl FnOnce(&Replica, bool) -> Result<Option<OwnerWrites>, CodecError>,
    ) -> bool {
        self.requests.review(&mut self.local);
        let host = match &self.role {
            Role::Following(to) if to.in_step && self.local.links.peer(to.host).is_some() => {
                to.host
            }
            _ => return false,
        };
        self.requests.rewind_if_stuck(&mut self.local);
        let batch = self.requests.next_batch(&self.local);
        match writes(&self.local.replica, batch.is_some()) {
            Ok(None) => {}
            Ok(Some(writes)) => {
                let message = Message::Writes(writes).encode();
                let delivery = if batch.is_some() {
                    Delivery::Reliable
                } else {
                    Delivery::quickest(&message)
                };
                self.local.send(host, delivery, message);
            }
            Err(error) => self.end(EndReason::BadState(error.to_string())),
        }
        batch
            .map(|batch| self.local.tell(host, &Message::Requests(batch)))
            .is_some()
    }
}

fn report(numbers: RangeInclusive<u64>, local: &mut Local) {
    let first = numbers
        .end()
        .saturating_sub(MAX_REPORTS)
        .max(*numbers.start());
    for number in first..=*numbers.end() {
        local
            .events
            .push_back(ProtocolEvent::Unconfirmed(local.request_id(number)));
        local.count(RarePath::RequestUnconfirmed);
    }
}
