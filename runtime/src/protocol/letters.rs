//! Calls and errors from the host to players. They wait in the ledger until they have arrived, so
//! they keep their order with state, and a new host delivers what the old one did not.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use super::{local::Local, replication::Streams};
use crate::{
    ids::{LocalTime, PlayerId, RequestId, Tick},
    replica::{Letter, LetterBody, LetterId, RequestError},
};

/// Past this, the player who holds up the oldest is dropped.
const MAX_LETTERS: usize = 1 << 16;
/// Longer than a letter can wait in a ledger, or its request be sent again.
const REMEMBER_FOR: Duration = Duration::from_secs(60);
const MAX_REMEMBERED: usize = 4 * MAX_LETTERS;

#[derive(Default)]
pub(super) struct PostOffice {
    posted: u64,
}

impl PostOffice {
    pub(super) fn post(&mut self, letter: Letter, body: Option<LetterBody>, local: &mut Local) {
        self.posted += 1;
        let id = LetterId {
            posted: local.replica.open_tick(),
            number: self.posted,
        };
        let ledger = &mut local.replica.ledger;
        ledger.letters.set(id, letter);
        if let Some(body) = body {
            ledger.sealed.set(id, body);
        }
    }

    /// A new host that was no heir lacks the sealed letters. It tells their senders so.
    pub(super) fn report_lost_letters(&mut self, local: &mut Local) {
        let ledger = &local.replica.ledger;
        let lost = ledger
            .letters
            .iter()
            .filter_map(|(id, letter)| match *letter {
                Letter::ToOne { origin, recipient } if ledger.sealed.get(id).is_none() => {
                    Some((*id, origin, recipient))
                }
                _ => None,
            });
        for (id, origin, recipient) in lost.collect::<Vec<_>>() {
            local.replica.ledger.letters.remove(&id);
            if recipient == local.me {
                continue;
            }
            if origin.sender == local.me {
                local.notices.push_back(super::Notice::Unconfirmed(origin));
            } else {
                let body = LetterBody::Failure(origin, RequestError::Unconfirmed);
                self.post(
                    Letter::ToOne {
                        origin,
                        recipient: origin.sender,
                    },
                    Some(body),
                    local,
                );
            }
        }
    }

    /// Drops the letters that everyone has. Returns a player who is holding up too many.
    pub(super) fn trim(local: &mut Local, streams: &Streams) -> Option<PlayerId> {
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
        let is_delivered = |id: &LetterId| slowest.is_none_or(|(tick, _)| id.posted < tick);
        ledger.letters.remove_first_while(is_delivered);
        ledger.sealed.remove_first_while(is_delivered);
        slowest
            .filter(|_| ledger.letters.len() > MAX_LETTERS)
            .map(|(_, player)| player)
    }
}

/// The requests whose letters this machine has acted on. After a rollback a request runs again on
/// the new host, but its letter must not run twice here.
#[derive(Default)]
pub(super) struct Delivered {
    origins: BTreeSet<RequestId>,
    by_age: VecDeque<(LocalTime, RequestId)>,
}

impl Delivered {
    /// Says whether `origin` is new.
    pub(super) fn insert(&mut self, origin: RequestId, now: LocalTime) -> bool {
        while let Some(&(at, oldest)) = self.by_age.front()
            && (now - at > REMEMBER_FOR || self.by_age.len() >= MAX_REMEMBERED)
        {
            self.origins.remove(&oldest);
            self.by_age.pop_front();
        }
        let is_new = self.origins.insert(origin);
        if is_new {
            self.by_age.push_back((now, origin));
        }
        is_new
    }
}
