//! Calls and errors from the host to players. They wait in the ledger until they have arrived, so
//! they keep their order with state, and a new host delivers what the old one did not.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::{Notice, local::Local, replication::Streams};
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, RequestId, Tick},
    replica::{Letter, LetterBody, LetterId, RequestError},
};

/// What a letter takes in a ledger, beside its arguments.
const LETTER_BYTES: usize = 256;
/// How many players' shares all the waiting letters may take.
const SHARES: usize = 4;
/// Longer than a letter can wait in a ledger, or its request be sent again.
const REMEMBER_FOR: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 1 << 18;

#[derive(Default)]
pub(super) struct PostOffice {
    posted: u64,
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
    posted: Tick,
    since: LocalTime,
    sender: PlayerId,
    bytes: usize,
}

impl PostOffice {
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

    pub(super) fn post(&mut self, letter: Letter, body: Option<LetterBody>, local: &mut Local) {
        self.posted += 1;
        let id = LetterId {
            posted: local.replica.open_tick(),
            number: self.posted,
        };
        let bytes = LETTER_BYTES
            + match (&letter, &body) {
                (Letter::ToAll { call, .. }, _) | (_, Some(LetterBody::Call(call))) => {
                    call.args.size()
                }
                (_, Some(LetterBody::Failure(_, error))) => error.to_string().len(),
                (_, None) => 0,
            };
        if let (&Letter::ToOne { origin, recipient }, Some(LetterBody::Call(_))) = (&letter, &body)
        {
            self.forwarded.insert((origin, recipient), local.now);
        }
        let sender = letter.origin().sender;
        self.waiting_bytes += bytes;
        *self.bytes_by_sender.entry(sender).or_default() += bytes;
        self.waiting.push_back(Waiting {
            posted: id.posted,
            since: local.now,
            sender,
            bytes,
        });

        let ledger = &mut local.replica.ledger;
        ledger.letters.set(id, letter);
        if let Some(body) = body {
            ledger.sealed.set(id, body);
        }
    }

    /// Takes charge of the last host's letters.
    pub(super) fn take_over(&mut self, local: &mut Local) {
        self.trusts_reports_until = local.now + local.settings.request_life();
        for (_, letter) in local.replica.ledger.letters.iter() {
            if let Letter::ToOne { origin, recipient } = *letter {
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
        self.give_up(local, |posted, recipient, body| {
            recipient == player
                && Some(posted) > acknowledged
                && matches!(body, Some(LetterBody::Call(_)))
        });
    }

    /// Drops the letters to one player for which `is_lost` holds, and tells their senders.
    fn give_up(
        &mut self,
        local: &mut Local,
        is_lost: impl Fn(Tick, PlayerId, Option<&LetterBody>) -> bool,
    ) {
        let ledger = &local.replica.ledger;
        let lost = ledger
            .letters
            .iter()
            .filter_map(|(id, letter)| match *letter {
                Letter::ToOne { origin, recipient }
                    if is_lost(id.posted, recipient, ledger.sealed.get(id)) =>
                {
                    Some((*id, origin))
                }
                _ => None,
            });
        for (id, origin) in lost.collect::<Vec<_>>() {
            local.replica.ledger.letters.remove(&id);
            local.replica.ledger.sealed.remove(&id);
            let recipient = origin.sender_or(local.me);
            if recipient != local.me {
                let body = LetterBody::Failure(origin, RequestError::Unconfirmed);
                self.post(Letter::ToOne { origin, recipient }, Some(body), local);
            } else if origin.is_of(local.process) {
                local.notices.push_back(Notice::Unconfirmed(origin));
            }
        }
    }

    /// Drops the letters that everyone has. Returns a player whose slowness is keeping a sender
    /// waiting. One that keeps up is never blamed, however much the others send.
    pub(super) fn trim(&mut self, local: &mut Local, streams: &Streams) -> Option<PlayerId> {
        let ledger = &mut local.replica.ledger;
        if ledger.letters.len() == 0 && ledger.sealed.len() == 0 {
            return None;
        }
        let others = ledger.present().filter(|&(player, _)| player != local.me);
        let first_needed = others.map(|(player, seat)| {
            (
                streams
                    .acknowledged(player)
                    .map_or(Tick::default(), Tick::next)
                    .max(seat.joined),
                player,
            )
        });
        let slowest = first_needed.min();
        let has_arrived = |posted: Tick| slowest.is_none_or(|(tick, _)| posted < tick);
        ledger
            .letters
            .remove_first_while(|id| has_arrived(id.posted));
        ledger
            .sealed
            .remove_first_while(|id| has_arrived(id.posted));
        while let Some(letter) = self
            .waiting
            .pop_front_if(|letter| has_arrived(letter.posted))
        {
            self.waiting_bytes -= letter.bytes;
            self.bytes_by_sender
                .entry(letter.sender)
                .and_modify(|bytes| *bytes -= letter.bytes);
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
