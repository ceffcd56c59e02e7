//! The objects that calls are about.

use foldhash::HashSet;

use crate::{
    ids::{ObjectId, Tick},
    replica::{CallBody, CallId, Errand, PendingCall, SessionState},
};

/// The object that a player must see to be sent a call. A call to an owner needs none, nor does word of a failure.
pub(super) fn subject(id: &CallId, call: &PendingCall, session: &SessionState) -> Option<ObjectId> {
    match (call, session.secret.private_bodies.get(id)) {
        (PendingCall::ToAll { call, .. }, _)
        | (
            PendingCall::ToOne {
                kind: Errand::Message,
                ..
            },
            Some(CallBody::Call(call)),
        ) => Some(
            call.about
                .filter(|_| call.object == ObjectId::SYSTEM)
                .unwrap_or(call.object),
        ),
        (PendingCall::Removal(removal), _) => Some(removal.object),
        (PendingCall::ToOne { .. }, _) => None,
    }
}

/// The objects that have been called or teleported after `base`, which may not wait.
pub(super) fn eventful_objects(session: &SessionState, base: Tick) -> HashSet<ObjectId> {
    let called = session
        .calls
        .since(Some(base))
        .filter_map(|(id, call)| subject(id, call, session));
    called
        .chain(
            session
                .teleports
                .since(Some(base))
                .map(|&(object, _)| object),
        )
        .collect()
}
