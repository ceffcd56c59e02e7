//! What this machine has acted on. After a rollback a request runs again on the new host, but what
//! it leads to must not happen twice here.

use std::{collections::VecDeque, mem, time::Duration};

use super::{
    recent::Recent,
    spec::{RpcSpec, RpcTarget},
};
use crate::{
    ids::{LocalTime, PlayerId, ProcessId, RequestId},
    replica::{CallId, RequestError},
};

/// How many terms a record can outlive, at a generous guess.
const TERMS_REMEMBERED: usize = 64;

const OWNER_CALLS_REMEMBERED: usize = 1 << 14;
const EFFECTS_REMEMBERED: usize = 1 << 14;
const REPORTS_REMEMBERED: usize = 256;

pub(crate) struct Deliveries {
    process: ProcessId,
    calls: Recent<RequestId>,
    /// A timer waits for an owner however long a split lasts, and may have fired on its side too.
    owner_calls: Recent<RequestId>,
    /// Apart, since there may be so many that they would push the others out.
    effects: Recent<RequestId>,
    failures: Recent<RequestId>,
    /// The calls that any host has passed to an owner, who alone may report that they failed.
    forwarded: Recent<(RequestId, PlayerId)>,
    /// The calls that failed here, as their owner.
    reports: VecDeque<(RequestId, RequestError)>,
    /// The last removal of each recent term, by its nonce.
    removals: VecDeque<(u32, CallId)>,
}

impl Deliveries {
    pub(crate) fn new(process: ProcessId, memory: Duration) -> Self {
        Self {
            process,
            calls: Recent::new(memory),
            owner_calls: Recent::last(OWNER_CALLS_REMEMBERED),
            effects: Recent::last(EFFECTS_REMEMBERED),
            failures: Recent::new(memory),
            forwarded: Recent::new(memory),
            reports: VecDeque::new(),
            removals: VecDeque::new(),
        }
    }

    /// Says whether the call that `origin` led to is new to this machine.
    pub(crate) fn handle_call(
        &mut self,
        origin: RequestId,
        spec: &RpcSpec,
        now: LocalTime,
    ) -> bool {
        if spec.unreliable {
            return self.effects.insert(origin, now);
        }
        self.calls.insert(origin, now)
            && (spec.target != RpcTarget::Owner || self.owner_calls.insert(origin, now))
    }

    /// Says whether the record of a removal is new to this machine. Those of one term come in order.
    pub(crate) fn handle_removal(&mut self, nonce: u32, id: CallId) -> bool {
        if let Some((_, last)) = self.removals.iter_mut().find(|(known, _)| *known == nonce) {
            return mem::replace(last, id.max(*last)) < id;
        }
        self.removals.truncate(TERMS_REMEMBERED);
        self.removals.push_front((nonce, id));
        true
    }

    /// The same, for word that `request` failed. One made by an earlier run of this player's
    /// program is no news to this run.
    pub(crate) fn handle_failure(&mut self, request: RequestId, now: LocalTime) -> bool {
        request.is_of(self.process) && self.failures.insert(request, now)
    }

    pub(crate) fn handle_forwarded(&mut self, request: RequestId, owner: PlayerId, now: LocalTime) {
        self.forwarded.insert((request, owner), now);
    }

    pub(crate) fn was_forwarded(&self, request: RequestId, owner: PlayerId) -> bool {
        self.forwarded.contains(&(request, owner))
    }

    pub(crate) fn keep_report(&mut self, request: RequestId, error: RequestError) {
        self.reports.truncate(REPORTS_REMEMBERED - 1);
        self.reports.push_front((request, error));
    }

    /// How a call failed here. A host that passes it on again has not believed that, and should hear it now.
    pub(crate) fn report_of(&self, request: RequestId) -> Option<RequestError> {
        let (_, error) = self.reports.iter().find(|(failed, _)| *failed == request)?;
        Some(error.clone())
    }
}
