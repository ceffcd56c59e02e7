//! Calls and errors from the host to players. They wait in the replica until they have arrived, so
//! they keep their order with state, and a new host delivers what the old one did not.

use std::collections::{BTreeMap, VecDeque};

use super::{
    effects::{EFFECT_LIFE, MAX_WAITING_EFFECTS},
    requests::MAX_KEPT_BYTES,
};
use crate::{
    codec::Limits,
    ids::{LocalTime, ObjectId, PlayerId, RequestId, Tick},
    membership::{Now, Settings},
    replica::{
        CallBody, CallId, Catalog, Errand, Invocation, PendingCall, Replica, RequestError,
        SessionState, TypeIndex,
    },
};

/// What a call takes in the replica, beside its arguments.
const CALL_BYTES: usize = 256;
/// How many players' shares all the waiting calls may take.
const SHARES: usize = 4;
/// With this many calls waiting, clients are no longer sent the last values of what is removed.
const MAX_WAITING_FOR_REMOVALS: usize = 1 << 16;

pub(crate) struct CallOutbox {
    host: PlayerId,
    enqueued: u64,
    /// The calls that have yet to reach everyone, oldest first.
    waiting: VecDeque<Waiting>,
    /// The unreliable ones, which wait only briefly and count against nobody.
    effects: VecDeque<(CallId, LocalTime, Target)>,
    waiting_bytes: usize,
    bytes_by_sender: BTreeMap<PlayerId, usize>,
    /// How many of them are on each component.
    targets: BTreeMap<Target, usize>,
    /// The last tick whose calls each player has run, with their effects here.
    settled: BTreeMap<PlayerId, Tick>,
    undelivered: VecDeque<Undelivered>,
}

struct Waiting {
    enqueued: Tick,
    since: LocalTime,
    sender: PlayerId,
    bytes: usize,
    target: Option<Target>,
}

/// The component that a call is on.
type Target = (TypeIndex, ObjectId);

/// A call that its player will never take, and that the host must see to.
#[derive(Debug, PartialEq)]
pub(crate) enum Undelivered {
    /// The host answers for it, and should be told.
    Own(RequestId),
    /// It should be set again.
    Timer(RequestId, Invocation),
}

/// The call that a waiting record carries, if this machine has it.
fn invocation<'a>(pending: &'a PendingCall, body: Option<&'a CallBody>) -> Option<&'a Invocation> {
    match (pending, body) {
        (PendingCall::ToAll { call, .. }, _) | (_, Some(CallBody::Call(call))) => Some(call),
        _ => None,
    }
}

fn is_effect(pending: &PendingCall, body: Option<&CallBody>, catalog: &Catalog) -> bool {
    invocation(pending, body).is_some_and(|call| catalog.is_unreliable(call.ty, call.rpc))
}

impl CallOutbox {
    pub(crate) fn new(host: PlayerId) -> Self {
        Self {
            host,
            enqueued: 0,
            waiting: VecDeque::new(),
            effects: VecDeque::new(),
            waiting_bytes: 0,
            bytes_by_sender: BTreeMap::new(),
            targets: BTreeMap::new(),
            settled: BTreeMap::new(),

            undelivered: VecDeque::new(),
        }
    }

    pub(crate) fn poll_undelivered(&mut self) -> Option<Undelivered> {
        self.undelivered.pop_front()
    }

    /// Whether `sender` must wait until its calls, or everyone's, have arrived.
    pub(crate) fn is_full_for(&self, sender: PlayerId, limits: &Limits) -> bool {
        let share = limits.player_share();
        let own = self.bytes_by_sender.get(&sender);
        self.waiting_bytes >= SHARES * share || own.is_some_and(|&bytes| bytes >= share)
    }

    /// Whether there is no room even for the host's own calls, which cannot wait.
    pub(crate) fn is_overflowing(&self, limits: &Limits) -> bool {
        self.waiting_bytes >= SHARES * limits.player_share() + MAX_KEPT_BYTES
    }

    /// Whether a call on this component has yet to reach someone.
    pub(crate) fn has_call_on(&self, ty: TypeIndex, object: ObjectId) -> bool {
        self.targets.contains_key(&(ty, object))
    }

    /// `player` has run every call up to `tick`, and the owner writes that those made are here.
    pub(crate) fn handle_settled(&mut self, player: PlayerId, tick: Tick) {
        let settled = self.settled.entry(player).or_insert(tick);
        *settled = tick.max(*settled);
    }

    pub(crate) fn enqueue(
        &mut self,
        pending: PendingCall,
        body: Option<CallBody>,
        replica: &mut Replica,
        now: LocalTime,
    ) {
        if matches!(pending, PendingCall::Removal(_))
            && replica.session.calls.len() >= MAX_WAITING_FOR_REMOVALS
            || self.effects.len() >= MAX_WAITING_EFFECTS
                && is_effect(&pending, body.as_ref(), replica.catalog())
        {
            return;
        }
        self.enqueued += 1;
        let id = CallId {
            enqueued: replica.open_tick(),
            number: self.enqueued,
        };
        let bytes = CALL_BYTES
            + match (invocation(&pending, body.as_ref()), &body) {
                (Some(call), _) => call.args.size(),
                (_, Some(CallBody::Failure(_, error))) => error.to_string().len(),
                _ => 0,
            };
        self.track(id, &pending, body.as_ref(), bytes, replica.catalog(), now);
        replica.session.calls.set(id, pending);
        if let Some(body) = body {
            replica.session.secret.private_bodies.set(id, body);
        }
    }

    /// Counts a call against its sender's share.
    fn track(
        &mut self,
        id: CallId,
        pending: &PendingCall,
        body: Option<&CallBody>,
        bytes: usize,
        catalog: &Catalog,
        now: LocalTime,
    ) {
        let Some(origin) = pending.origin() else {
            return;
        };
        let target = invocation(pending, body).map(|call| (call.ty, call.object));
        if let Some(target) = target {
            *self.targets.entry(target).or_default() += 1;
            if is_effect(pending, body, catalog) {
                return self.effects.push_back((id, now, target));
            }
        }
        self.waiting_bytes += bytes;
        *self.bytes_by_sender.entry(origin.sender).or_default() += bytes;
        self.waiting.push_back(Waiting {
            enqueued: id.enqueued,
            since: now,
            sender: origin.sender,
            bytes,
            target,
        });
    }

    /// Takes charge of the last host's calls.
    pub(crate) fn take_over(&mut self, replica: &mut Replica, now: LocalTime) {
        for (id, pending) in replica.session.calls.iter() {
            self.track(
                *id,
                pending,
                replica.session.secret.private_bodies.get(id),
                0,
                replica.catalog(),
                now,
            );
        }
        // The host had the calls to itself in its last frame.
        self.handle_settled(self.host, replica.tick());
        // A new host that was no heir lacks the private bodies.
        let me = self.host;
        self.give_up(replica, now, |_, recipient, body| {
            body.is_none() && recipient != me
        });
    }

    /// Takes back the calls that wait for a player who will never read them now.
    pub(crate) fn recall(&mut self, player: PlayerId, replica: &mut Replica, now: LocalTime) {
        let settled = self.settled.remove(&player);
        self.give_up(replica, now, |enqueued, recipient, body| {
            recipient == player
                && Some(enqueued) > settled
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
                PendingCall::ToOne {
                    origin,
                    recipient,
                    kind,
                } if is_lost(
                    id.enqueued,
                    recipient,
                    session.secret.private_bodies.get(id),
                ) && !is_effect(
                    pending,
                    session.secret.private_bodies.get(id),
                    replica.catalog(),
                ) =>
                {
                    Some((*id, origin, kind))
                }
                _ => None,
            });
        for (id, origin, kind) in lost.collect::<Vec<_>>() {
            replica.session.calls.remove(&id);
            let recipient = origin.sender_or(self.host);
            match replica.session.secret.private_bodies.remove(&id) {
                Some(CallBody::Call(call)) if kind == Errand::Timer => {
                    self.undelivered.push_back(Undelivered::Timer(origin, call))
                }
                _ if recipient == self.host => self.undelivered.push_back(Undelivered::Own(origin)),
                _ => {
                    let pending = PendingCall::ToOne {
                        origin,
                        recipient,
                        kind: Errand::Message,
                    };
                    self.enqueue(
                        pending,
                        Some(CallBody::Failure(origin, RequestError::Unconfirmed)),
                        replica,
                        now,
                    );
                }
            }
        }
    }

    /// The calls to owners whose effects are not in the replica yet, for a save to keep.
    pub(crate) fn on_their_way(&self, session: &SessionState) -> Vec<(RequestId, Invocation)> {
        let unsettled = session.calls.iter().filter_map(|(id, pending)| {
            let &PendingCall::ToOne {
                origin,
                recipient,
                kind: Errand::ToOwner | Errand::Timer,
            } = pending
            else {
                return None;
            };
            // One who has gone took it, or it would have been recalled.
            let joined = session
                .players
                .get(&recipient)
                .filter(|it| it.is_present())?
                .joined;
            let is_owed =
                id.enqueued >= joined && Some(&id.enqueued) > self.settled.get(&recipient);
            let call =
                invocation(pending, session.secret.private_bodies.get(id)).filter(|_| is_owed)?;
            Some((origin, call.clone()))
        });
        unsettled.collect()
    }

    /// Drops the calls that everyone has. Returns a player whose slowness is keeping a sender
    /// waiting. One that keeps up is never blamed, however much the others send.
    pub(crate) fn trim(
        &mut self,
        session: &mut SessionState,
        now: Now,
        settings: &Settings,
    ) -> Option<PlayerId> {
        if session.calls.len() == 0
            && session.secret.private_bodies.len() == 0
            && self.waiting.is_empty()
            && self.effects.is_empty()
        {
            return None;
        }
        let others = session.present().filter(|&(player, _)| player != self.host);
        let first_needed = others.map(|(player, entry)| {
            let next = self
                .settled
                .get(&player)
                .map_or(Tick::default(), |tick| tick.next());
            (next.max(entry.joined), player)
        });
        let slowest = first_needed.min();
        let has_arrived = |enqueued: Tick| slowest.is_none_or(|(tick, _)| enqueued < tick);
        session
            .calls
            .remove_first_while(|id| has_arrived(id.enqueued));
        session
            .secret
            .private_bodies
            .remove_first_while(|id| has_arrived(id.enqueued));
        while let Some(call) = self.waiting.pop_front_if(|call| has_arrived(call.enqueued)) {
            self.waiting_bytes -= call.bytes;
            self.bytes_by_sender
                .entry(call.sender)
                .and_modify(|bytes| *bytes -= call.bytes);
            if let Some(target) = call.target {
                self.targets.entry(target).and_modify(|count| *count -= 1);
            }
        }
        let is_spent = |&mut (id, since, _): &mut (CallId, LocalTime, _)| {
            has_arrived(id.enqueued) || now.time - since >= EFFECT_LIFE
        };
        while let Some((id, _, target)) = self.effects.pop_front_if(is_spent) {
            session.calls.remove(&id);
            session.secret.private_bodies.remove(&id);
            self.targets.entry(target).and_modify(|count| *count -= 1);
        }
        self.bytes_by_sender.retain(|_, bytes| *bytes > 0);
        self.targets.retain(|_, count| *count > 0);

        let is_late = now.waited(self.waiting.front()?.since) >= settings.host_timeout;
        let is_full = |&sender: &PlayerId| self.is_full_for(sender, &settings.limits);
        let (_, player) = slowest?;
        (is_late && self.bytes_by_sender.keys().any(is_full)).then_some(player)
    }
}
