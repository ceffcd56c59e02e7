//! A player's own requests, kept for a while whether or not they were confirmed: a new host may
//! turn out not to have them.

use std::{collections::VecDeque, ops::RangeInclusive, time::Duration};

use super::{
    effects::{EffectBatch, EffectQueue},
    message::{RequestBatch, RequestBody},
};
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, ProcessId, RequestId},
    membership::{RarePath, RarePaths, Settings},
    replica::{LastProcessed, SessionState},
};

/// The most that a machine's waiting calls may take.
pub(super) const MAX_KEPT_BYTES: usize = 16 << 20;
const RESEND_AFTER: Duration = Duration::from_secs(1);
/// A longer gap between reviews is a freeze, in which no host could have been reached.
const MAX_REVIEW_GAP: Duration = Duration::from_secs(1);
const MAX_REPORTS: u64 = 1 << 16;

#[derive(Clone, Copy, Default)]
struct Clocks {
    local: LocalTime,
    /// It runs only while there is a host to send to.
    served: Duration,
}

struct Kept {
    /// Set by the next review. The clock stands still between updates, and a request made at the
    /// end of a long load must not seem as old as the load.
    made_at: Option<Clocks>,
    body: RequestBody,
}

pub(crate) struct RequestQueue {
    me: PlayerId,
    process: ProcessId,
    /// Numbered from `forgotten + 1`.
    kept: VecDeque<Kept>,
    kept_bytes: usize,
    forgotten: u64,
    /// The last that this player's replica shows as processed.
    confirmed: u64,
    sent: u64,
    last_progress: LocalTime,
    unqueued: u64,
    effects: EffectQueue,
    reviewed: Clocks,
    /// Those that may or may not have run, and will not be sent again.
    unconfirmed: VecDeque<u64>,
}

impl RequestQueue {
    pub(crate) fn new(me: PlayerId, process: ProcessId) -> Self {
        Self {
            me,
            process,
            kept: VecDeque::new(),
            kept_bytes: 0,
            forgotten: 0,
            confirmed: 0,
            sent: 0,
            last_progress: LocalTime::default(),
            unqueued: 0,
            effects: EffectQueue::default(),
            reviewed: Clocks::default(),
            unconfirmed: VecDeque::new(),
        }
    }

    fn id(&self, number: u64) -> RequestId {
        RequestId {
            sender: self.me,
            process: self.process,
            number,
        }
    }

    /// An id for a call that never enters the queue, and so must leave no gap in its numbers.
    pub(crate) fn unqueued_id(&mut self) -> RequestId {
        self.unqueued += 1;
        self.id(u64::MAX - self.unqueued)
    }

    /// Queues an `unreliable` call.
    pub(crate) fn push_effect(&mut self, body: RequestBody) -> RequestId {
        let id = self.unqueued_id();
        self.effects.push(self.unqueued, body);
        id
    }

    pub(crate) fn poll_effects(&mut self) -> Option<EffectBatch> {
        self.effects.poll_batch()
    }

    /// On the host, its own.
    pub(crate) fn take_effects(&mut self) -> Vec<(RequestId, RequestBody)> {
        let effects = Vec::from_iter(self.effects.take_all());
        let with_id = |(number, body)| (self.id(u64::MAX - number), body);
        effects.into_iter().map(with_id).collect()
    }

    /// The time since the last review does not count against any request: they or their answers
    /// are behind something large.
    pub(crate) fn excuse_delay(&mut self, now: LocalTime) {
        self.last_progress = self.last_progress + (now - self.reviewed.local);
        self.reviewed.local = now;
    }

    fn newest(&self) -> u64 {
        self.forgotten + self.kept.len() as u64
    }

    /// Queues a request for whoever hosts. `None` if there is no room.
    pub(crate) fn push(&mut self, body: RequestBody) -> Option<RequestId> {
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
        Some(self.id(self.newest()))
    }

    /// Whether a request has been made since the last review.
    pub(crate) fn has_new(&self) -> bool {
        self.kept.back().is_some_and(|kept| kept.made_at.is_none())
    }

    pub(crate) fn has_effects(&self) -> bool {
        !self.effects.is_empty()
    }

    fn forget_oldest(&mut self) -> Option<()> {
        self.kept_bytes -= self.kept.pop_front()?.body.size();
        self.forgotten += 1;
        Some(())
    }

    /// Reads how far the host has come, and gives up on the later requests that are too old to send.
    pub(crate) fn review(
        &mut self,
        session: &SessionState,
        now: LocalTime,
        has_host: bool,
        settings: &Settings,
    ) {
        self.effects.drop_stale(now);
        if has_host {
            self.reviewed.served += (now - self.reviewed.local).min(MAX_REVIEW_GAP);
        }
        self.reviewed.local = now;
        let reviewed = self.reviewed;
        let processed = session
            .last_processed(self.me, self.process)
            .min(self.newest());
        if processed != self.confirmed {
            self.give_up(processed + 1..=self.confirmed.min(self.forgotten));
            (self.confirmed, self.last_progress) = (processed, now);
        }
        let new = self
            .kept
            .iter_mut()
            .rev()
            .take_while(|kept| kept.made_at.is_none());
        new.for_each(|kept| kept.made_at = Some(reviewed));
        let known = self.forgotten.max(processed);
        let is_old = |made_at: Clocks| {
            reviewed.served - made_at.served >= settings.request_life()
                || now - made_at.local >= settings.longest_request_life()
        };
        while self
            .kept
            .front()
            .and_then(|kept| kept.made_at)
            .is_some_and(is_old)
        {
            self.forget_oldest();
        }
        self.give_up(known + 1..=self.forgotten);
    }

    pub(crate) fn has_unconfirmed(&self) -> bool {
        self.confirmed.max(self.forgotten) < self.newest()
    }

    /// Gives up on all that no host is known to have run, since the game has ended.
    pub(crate) fn abandon(&mut self) {
        self.give_up(self.confirmed.max(self.forgotten) + 1..=self.newest());
        while self.forget_oldest().is_some() {}
    }

    fn give_up(&mut self, numbers: RangeInclusive<u64>) {
        let (first, last) = numbers.into_inner();
        self.unconfirmed
            .extend(last.saturating_sub(MAX_REPORTS).max(first)..=last);
    }

    pub(crate) fn poll_unconfirmed(&mut self) -> Option<RequestId> {
        self.unconfirmed.pop_front().map(|number| self.id(number))
    }

    /// Starts again from the last that was processed, since what was sent may not have arrived.
    pub(crate) fn rewind(&mut self, rare: &RarePaths) {
        if self.sent > self.confirmed.max(self.forgotten) {
            rare.count(RarePath::RequestsResent);
        }
        self.sent = 0;
    }

    pub(crate) fn has_unsent(&self) -> bool {
        self.sent.max(self.confirmed).max(self.forgotten) < self.newest()
    }

    /// On the host, its own requests that have yet to run. They are recorded as processed.
    pub(crate) fn take_unprocessed(
        &self,
        session: &mut SessionState,
    ) -> Vec<(RequestId, RequestBody)> {
        let processed = session
            .last_processed(self.me, self.process)
            .max(self.forgotten);
        if processed >= self.newest() {
            return Vec::new();
        }
        session.last_processed.set(
            self.me,
            LastProcessed {
                process: self.process,
                number: self.newest(),
            },
        );
        let waiting = self.kept.range((processed - self.forgotten) as usize..);
        waiting
            .zip(processed + 1..)
            .map(|(kept, number)| (self.id(number), kept.body.clone()))
            .collect()
    }

    /// The requests to send now.
    pub(crate) fn poll_batch(
        &mut self,
        now: LocalTime,
        limits: &Limits,
        rare: &RarePaths,
    ) -> Option<RequestBatch> {
        // A host drops what it has no room for, and says nothing.
        if self.sent > self.confirmed && now - self.last_progress >= RESEND_AFTER {
            self.rewind(rare);
        }
        let settled = self.confirmed.max(self.forgotten);
        let sent = self.sent.max(settled);
        if sent >= self.newest() {
            return None;
        }
        // What a player may have on its way to the host, unconfirmed.
        let mut room = limits.max_argument_bytes();
        let unconfirmed = self.kept.range((settled - self.forgotten) as usize..);
        let window = unconfirmed.take_while(|kept| {
            let was_open = room > 0;
            room = room.saturating_sub(kept.body.size());
            was_open
        });
        let unsent = window.skip((sent - settled) as usize);
        let bodies: Vec<RequestBody> = unsent.map(|kept| kept.body.clone()).collect();
        if sent == settled {
            self.last_progress = now;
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
