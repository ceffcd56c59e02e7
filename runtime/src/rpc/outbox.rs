//! Calls and errors from the host to players. They wait in the replica until they have arrived, so
//! they keep their order with state, and a new host delivers what the old one did not.

use std::collections::{BTreeMap, VecDeque};

use super::recent::Recent;
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, RequestId, Tick},
    membership::{Now, Settings},
    replica::{CallBody, CallId, PendingCall, Replica, RequestError, SessionState},
};

/// What a call takes in the replica, beside its arguments.
const CALL_BYTES: usize = 256;
/// How many players' shares all the waiting calls may take.
const SHARES: usize = 4;
pub(crate) struct CallOutbox {
    host: PlayerId,
    enqueued: u64,
    /// The calls of this term that have yet to reach everyone, oldest first.
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    bytes_by_sender: BTreeMap<PlayerId, usize>,
    /// The calls that were passed to an owner, who alone may report that they failed.
    forwarded: Recent<(RequestId, PlayerId)>,
    /// Until then, a report may be of a call that the last host passed on.
    trusts_reports_until: LocalTime,
    /// This host's own calls that were given up on.
    unconfirmed: VecDeque<RequestId>,
}

struct Waiting {
    enqueued: Tick,
    since: LocalTime,
    sender: PlayerId,
    bytes: usize,
}

impl CallOutbox {
    pub(crate) fn new(host: PlayerId) -> Self {
        Self {
            host,
            enqueued: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            bytes_by_sender: BTreeMap::new(),
            forwarded: Recent::default(),
            trusts_reports_until: LocalTime::default(),
            unconfirmed: VecDeque::new(),
        }
    }

    pub(crate) fn poll_unconfirmed(&mut self) -> Option<RequestId> {
        self.unconfirmed.pop_front()
    }

    /// Whether `sender` must wait until its calls, or everyone's, have arrived.
    pub(crate) fn is_full_for(&self, sender: PlayerId, limits: &Limits) -> bool {
        let share = limits.player_share();
        let own = self.bytes_by_sender.get(&sender);
        self.waiting_bytes >= SHARES * share || own.is_some_and(|&bytes| bytes >= share)
    }

    pub(crate) fn believes_failure(
        &self,
        request: RequestId,
        from: PlayerId,
        now: LocalTime,
    ) -> bool {
        now < self.trusts_reports_until || self.forwarded.contains(&(request, from))
    }

    pub(crate) fn enqueue(
        &mut self,
        pending: PendingCall,
        body: Option<CallBody>,
        replica: &mut Replica,
        now: LocalTime,
    ) {
        self.enqueued += 1;
        let id = CallId {
            enqueued: replica.open_tick(),
            number: self.enqueued,
        };
        let bytes = CALL_BYTES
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
            self.forwarded.insert((origin, recipient), now);
        }
        let sender = pending.origin().sender;
        self.waiting_bytes += bytes;
        *self.bytes_by_sender.entry(sender).or_default() += bytes;
        self.waiting.push_back(Waiting {
            enqueued: id.enqueued,
            since: now,
            sender,
            bytes,
        });

        let session = &mut replica.session;
        session.calls.set(id, pending);
        if let Some(body) = body {
            session.private_bodies.set(id, body);
        }
    }

    /// Takes charge of the last host's calls.
    pub(crate) fn take_over(&mut self, replica: &mut Replica, now: LocalTime, settings: &Settings) {
        self.trusts_reports_until = now + settings.request_life();
        for (_, pending) in replica.session.calls.iter() {
            if let PendingCall::ToOne { origin, recipient } = *pending {
                self.forwarded.insert((origin, recipient), now);
            }
        }
        // A new host that was no heir lacks the private bodies.
        let me = self.host;
        self.give_up(replica, now, |_, recipient, body| {
            body.is_none() && recipient != me
        });
    }

    /// Takes back the calls that wait for a player who will never read them now.
    pub(crate) fn recall(
        &mut self,
        player: PlayerId,
        acknowledged: Option<Tick>,
        replica: &mut Replica,
        now: LocalTime,
    ) {
        self.give_up(replica, now, |enqueued, recipient, body| {
            recipient == player
                && Some(enqueued) > acknowledged
                && matches!(body, Some(CallBody::Call(_)))
        });
    }

    /// Drops the calls to one player for which `is_lost` holds, and tells their senders.
    fn give_up(
        &mut self,
        replica: &mut Replica,
        now: LocalTime,
        is_lost: impl Fn(Tick, PlayerId, Option<&CallBody>) -> bool,
    ) {
        let session = &replica.session;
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
            replica.session.calls.remove(&id);
            replica.session.private_bodies.remove(&id);
            let recipient = origin.sender_or(self.host);
            if recipient != self.host {
                let body = CallBody::Failure(origin, RequestError::Unconfirmed);
                self.enqueue(
                    PendingCall::ToOne { origin, recipient },
                    Some(body),
                    replica,
                    now,
                );
            } else {
                self.unconfirmed.push_back(origin);
            }
        }
    }

    /// Drops the calls that everyone has. Returns a player whose slowness is keeping a sender
    /// waiting. One that keeps up is never blamed, however much the others send.
    pub(crate) fn trim(
        &mut self,
        session: &mut SessionState,
        acknowledged: impl Fn(PlayerId) -> Option<Tick>,
        now: Now,
        settings: &Settings,
    ) -> Option<PlayerId> {
        if session.calls.len() == 0 && session.private_bodies.len() == 0 {
            return None;
        }
        let others = session.present().filter(|&(player, _)| player != self.host);
        let first_needed = others.map(|(player, entry)| {
            (
                acknowledged(player)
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

        let is_late = now.waited(self.waiting.front()?.since) >= settings.host_timeout;
        let is_full = |&sender: &PlayerId| self.is_full_for(sender, &settings.limits);
        let (_, player) = slowest?;
        (is_late && self.bytes_by_sender.keys().any(is_full)).then_some(player)
    }
}
