//! Calls and errors from the host to players. They wait in the ledger until they have arrived, so
//! they keep their order with state, and a new host delivers what the old one did not.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::{ProtocolEvent, local::Local, replication::FrameSender};
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, RequestId, Tick},
    replica::{CallBody, CallId, PendingCall, RequestError},
};

/// What a letter takes in a ledger, beside its arguments.
const LETTER_BYTES: usize = 256;
/// How many players' shares all the waiting letters may take.
const SHARES: usize = 4;
/// Longer than a letter can wait in a ledger, or its request be sent again.
const REMEMBER_FOR: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 1 << 18;

#[derive(Default)]
pub(super) struct CallOutbox {
    enqueued: u64,
    /// The letters of this term that have yet to reach everyone, oldest first.
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    bytes_by_sender: BTreeMap<PlayerId, usize>,
    /// The calls that were passed to an owner, who alone may report that they failed.
    forwarded: Recent<(RequestId, PlayerId)>,
    /// Until then, a report may be of a call that the last host passed on.
    trusts_reports_until: LocalTime,
}

struct Waiting {
    enqueued: Tick,
    since: LocalTime,
    sender: PlayerId,
    bytes: usize,
}

impl CallOutbox {
    /// Whether `sender` must wait until its letters, or everyone's, have arrived.
    pub(super) fn is_full_for(&self, sender: PlayerId, limits: &Limits) -> bool {
        let share = limits.player_share();
        let own = self.bytes_by_sender.get(&sender);
        self.waiting_bytes >= SHARES * share || own.is_some_and(|&bytes| bytes >= share)
    }

    pub(super) fn believes_failure(
        &self,
        request: RequestId,
        from: PlayerId,
        now: LocalTime,
    ) -> bool {
        now < self.trusts_reports_until || self.forwarded.keys.contains(&(request, from))
    }

    pub(super) fn enqueue(
        &mut self,
        pending: PendingCall,
        body: Option<CallBody>,
        local: &mut Local,
    ) {
        self.enqueued += 1;
        let id = CallId {
            enqueued: local.replica.open_tick(),
            number: self.enqueued,
        };
        let bytes = LETTER_BYTES
            + match (&pending, &body) {
                (PendingCall::ToAll { call, .. }, _) | (_, Some(CallBody::Call(call))) => {
                    call.args.size()
                }
                (_, Some(CallBody::Failure(_, error))) => error.to_string().len(),
                (_, None) => 0,
            };
        if let (&PendingCall::ToOne { origin, recipient }, Some(CallBody::Call(_))) =
            (&pending, &body)
        {
            self.forwarded.insert((origin, recipient), local.now);
        }
        let sender = pending.origin().sender;
        self.waiting_bytes += bytes;
        *self.bytes_by_sender.entry(sender).or_default() += bytes;
        self.waiting.push_back(Waiting {
            enqueued: id.enqueued,
            since: local.now,
            sender,
            bytes,
        });

        let session = &mut local.replica.session;
        session.calls.set(id, pending);
        if let Some(body) = body {
            session.private_bodies.set(id, body);
        }
    }

    /// Takes charge of the last host's letters.
    pub(super) fn take_over(&mut self, local: &mut Local) {
        self.trusts_reports_until = local.now + local.settings.request_life();
        for (_, pending) in local.replica.session.calls.iter() {
            if let PendingCall::ToOne { origin, recipient } = *pending {
                self.forwarded.insert((origin, recipient), local.now);
            }
        }
        // A new host that was no heir lacks the sealed bodies.
        let me = local.me;
        self.give_up(local, |_, recipient, body| {
            body.is_none() && recipient != me
        });
    }

    /// Takes back the calls that wait for a player who will never read them now.
    pub(super) fn recall(
        &mut self,
        player: PlayerId,
        acknowledged: Option<Tick>,
        local: &mut Local,
    ) {
        self.give_up(local, |enqueued, recipient, body| {
            recipient == player
                && Some(enqueued) > acknowledged
                && matches!(body, Some(CallBody::Call(_)))
        });
    }

    /// Drops the letters to one player for which `is_lost` holds, and tells their senders.
    fn give_up(
        &mut self,
        local: &mut Local,
        is_lost: impl Fn(Tick, PlayerId, Option<&CallBody>) -> bool,
    ) {
        let session = &local.replica.session;
        let lost = session
            .calls
            .iter()
            .filter_map(|(id, pending)| match *pending {
                PendingCall::ToOne { origin, recipient }
                    if is_lost(id.enqueued, recipient, session.private_bodies.get(id)) =>
                {
                    Some((*id, origin))
                }
                _ => None,
            });
        for (id, origin) in lost.collect::<Vec<_>>() {
            local.replica.session.calls.remove(&id);
            local.replica.session.private_bodies.remove(&id);
            let recipient = origin.sender_or(local.me);
            if recipient != local.me {
                let body = CallBody::Failure(origin, RequestError::Unconfirmed);
                self.enqueue(PendingCall::ToOne { origin, recipient }, Some(body), local);
            } else if origin.is_of(local.process) {
                local.events.push_back(ProtocolEvent::Unconfirmed(origin));
            }
        }
    }

    /// Drops the letters that everyone has. Returns a player whose slowness is keeping a sender
    /// waiting. One that keeps up is never blamed, however much the others send.
    pub(super) fn trim(&mut self, local: &mut Local, streams: &FrameSender) -> Option<PlayerId> {
        let session = &mut local.replica.session;
        if session.calls.len() == 0 && session.private_bodies.len() == 0 {
            return None;
        }
        let others = session.present().filter(|&(player, _)| player != local.me);
        let first_needed = others.map(|(player, entry)| {
            (
                streams
                    .acknowledged(player)
                    .map_or(Tick::default(), Tick::next)
                    .max(entry.joined),
                player,
            )
        });
        let slowest = first_needed.min();
        let has_arrived = |enqueued: Tick| slowest.is_none_or(|(tick, _)| enqueued < tick);
        session
            .calls
            .remove_first_while(|id| has_arrived(id.enqueued));
        session
            .private_bodies
            .remove_first_while(|id| has_arrived(id.enqueued));
        while let Some(pending) = self
            .waiting
            .pop_front_if(|pending| has_arrived(pending.enqueued))
        {
            self.waiting_bytes -= pending.bytes;
            self.bytes_by_sender
                .entry(pending.sender)
                .and_modify(|bytes| *bytes -= pending.bytes);
        }
        self.bytes_by_sender.retain(|_, bytes| *bytes > 0);

        let is_late = local.waited(self.waiting.front()?.since) >= local.settings.host_timeout;
        let is_full = |&sender: &PlayerId| self.is_full_for(sender, &local.settings.limits);
        let (_, player) = slowest?;
        (is_late && self.bytes_by_sender.keys().any(is_full)).then_some(player)
    }
}

/// The requests whose letters this machine has acted on. After a rollback a request runs again on
/// the new host, but its letter must not run twice here.
pub(super) type Delivered = Recent<RequestId>;

/// A set that forgets.
pub(super) struct Recent<K> {
    keys: BTreeSet<K>,
    by_age: VecDeque<(LocalTime, K)>,
}

impl<K> Default for Recent<K> {
    fn default() -> Self {
        Self {
            keys: BTreeSet::new(),
            by_age: VecDeque::new(),
        }
    }
}

impl<K: Ord + Copy> Recent<K> {
    /// Says whether `key` is new.
    pub(super) fn insert(&mut self, key: K, now: LocalTime) -> bool {
        while let Some(&(at, oldest)) = self.by_age.front()
            && (now - at > REMEMBER_FOR || self.by_age.len() >= MAX_REMEMBERED)
        {
            self.keys.remove(&oldest);
            self.by_age.pop_front();
        }
        let is_new = self.keys.insert(key);
        if is_new {
            self.by_age.push_back((now, key));
        }
        is_new
    }
}
