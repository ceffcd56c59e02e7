//! What this machine has acted on. After a rollback a request runs again on the new host, but what
//! it leads to must not happen twice here.

use super::recent::Recent;
use crate::ids::{LocalTime, ProcessId, RequestId};

pub(crate) struct Deliveries {
    process: ProcessId,
    calls: Recent<RequestId>,
    failures: Recent<RequestId>,
}

impl Deliveries {
    pub(crate) fn new(process: ProcessId) -> Self {
        Self {
            process,
            calls: Recent::default(),
            failures: Recent::default(),
        }
    }

    /// Says whether the call that `origin` led to is new to this machine.
    pub(crate) fn handle_call(&mut self, origin: RequestId, now: LocalTime) -> bool {
        self.calls.insert(origin, now)
    }

    /// The same, for word that `request` failed. One made by an earlier run of this player's
    /// program is no news to this run.
    pub(crate) fn handle_failure(&mut self, request: RequestId, now: LocalTime) -> bool {
        request.is_of(self.process) && self.failures.insert(request, now)
    }
}
