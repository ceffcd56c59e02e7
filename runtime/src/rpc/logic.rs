//! The calls that a host's own logic makes. They belong to its tick, so all that is kept of them is
//! what names them and what bounds them.

use std::collections::BTreeMap;

use super::{message::RequestBody, requests::MAX_KEPT_BYTES};
use crate::ids::{RequestId, Term};

/// How many calls may lead to one another in a tick. The next waits for the tick after.
const MAX_CHAIN: u32 = 32;

/// A call whose body is running, or has set off the hooks that are.
#[derive(Clone, Copy)]
pub(crate) struct Cause {
    pub(crate) request: RequestId,
    /// How many calls led to it.
    pub(crate) depth: u32,
}

impl Cause {
    pub(crate) fn first(request: RequestId) -> Self {
        Self { request, depth: 0 }
    }

    pub(crate) fn is_too_deep(self) -> bool {
        self.depth >= MAX_CHAIN
    }
}

pub(crate) struct LogicCalls {
    term: Term,
    pub(crate) cause: Option<Cause>,
    uncaused: u64,
    /// How often each cause has made each call, in this tick.
    repeats: BTreeMap<RequestId, u64>,
    bytes: usize,
}

impl LogicCalls {
    pub(crate) fn new(term: Term) -> Self {
        Self {
            term,
            cause: None,
            uncaused: 0,
            repeats: BTreeMap::new(),
            bytes: 0,
        }
    }

    /// Names a new call. `None` if this tick has no room for more.
    ///
    /// After a rollback its cause runs again. The call then gets the same name, and so does not run
    /// a second time on a machine that has had it.
    pub(crate) fn admit(&mut self, body: &RequestBody) -> Option<Cause> {
        self.bytes = Some(self.bytes + body.size()).filter(|&bytes| bytes <= MAX_KEPT_BYTES)?;
        let Some(cause) = self.cause else {
            self.uncaused += 1;
            return Some(Cause::first(RequestId::derived(&(
                self.term,
                self.uncaused,
            ))));
        };
        let kind = RequestId::derived(&(cause.request, body));
        let repeats = self.repeats.entry(kind).or_default();
        *repeats += 1;
        Some(Cause {
            request: RequestId::derived(&(kind, *repeats)),
            depth: cause.depth + 1,
        })
    }

    pub(crate) fn end_tick(&mut self) {
        self.repeats.clear();
        self.bytes = 0;
    }
}
