//! Takes the frames that extend a client's replica, and ignores the rest.

use super::frame::Frame;
use crate::{
    codec::{CodecError, Limits},
    ids::{PlayerId, Term, Version},
    membership::{AppliedTick, Rollback, is_plausible},
    replica::{Changes, Replica},
};

pub(crate) struct FrameReceiver {
    /// Where the replica's term took over from its parent.
    parent: Option<Version>,
}

/// A frame that the replica has taken.
pub(crate) struct Applied {
    pub(crate) tick: AppliedTick,
    pub(crate) changes: Changes,
    /// The host of the tick before, or `None` for a joiner's first.
    pub(crate) previous_host: Option<PlayerId>,
}

pub(crate) enum FrameError {
    /// No real game has its epoch, tick or time.
    Implausible,
    BadState(CodecError),
}

impl From<CodecError> for FrameError {
    fn from(error: CodecError) -> Self {
        Self::BadState(error)
    }
}

impl FrameReceiver {
    pub(crate) fn new(parent: Option<Version>) -> Self {
        Self { parent }
    }

    /// `None` if the frame is old, or builds on a tick that is not here.
    pub(crate) fn handle_frame(
        &mut self,
        host: PlayerId,
        frame: &Frame<'_>,
        replica: &mut Replica,
        me: PlayerId,
        limits: &Limits,
    ) -> Result<Option<Applied>, FrameError> {
        let (before, version) = (replica.version(), frame.version(host));
        if !is_plausible(before, version, frame.time) {
            return Err(FrameError::Implausible);
        }
        if !extends(before, version, frame) {
            return Ok(None);
        }
        let place = before.and_then(|ours| ours.place_in(version.term, frame.parent()));
        let fork = frame.delta.base.filter(|_| place.is_none());
        let changes = replica.apply(&frame.delta, (version, frame.time), fork, me, limits)?;

        let replaced = before.filter(|before| before.term.host != host);
        let rollback = replaced.map(|before| Rollback {
            ticks_lost: self.ticks_lost(before, version.term, frame.parent()),
            secrets_lost: frame.takeover.is_some_and(|takeover| takeover.secrets_lost),
        });
        let is_new_term = before.is_none_or(|before| before.term != version.term);
        if is_new_term {
            self.parent = frame.parent();
        }
        Ok(Some(Applied {
            tick: AppliedTick {
                term: version.term,
                time: frame.time,
                is_fresh_start: is_new_term || frame.delta.base.is_none(),
                rollback,
            },
            changes,
            previous_host: before.map(|before| before.term.host),
        }))
    }

    /// How many of our ticks came after the last one that is also in the new term's history.
    fn ticks_lost(&self, ours: Version, new: Term, their_parent: Option<Version>) -> u64 {
        let shared = match (self.parent, their_parent) {
            (_, Some(theirs)) if theirs.term == ours.term => theirs.tick,
            (Some(ours), Some(theirs)) if ours.term == theirs.term && ours.term != new => {
                ours.tick.min(theirs.tick)
            }
            (ours, _) => ours.unwrap_or_default().tick,
        };
        ours.tick.since(shared)
    }
}

/// Whether a replica at `ours` can take this frame: it is newer, and its base is in our past.
fn extends(ours: Option<Version>, version: Version, frame: &Frame<'_>) -> bool {
    match ours.and_then(|ours| ours.place_in(version.term, frame.parent())) {
        Some(place) => frame.delta.base <= Some(place) && place < version.tick,
        // A late snapshot from one of the same host's earlier terms must not undo a later one.
        None => {
            let is_late = |ours: Version| ours.term.host == version.term.host && ours > version;
            let repaired = frame.parent().zip(frame.repairs);
            let is_repair = repaired.is_some_and(|(parent, tick)| {
                ours == Some(Version { tick, ..parent })
                    && frame.delta.base == Some(parent.tick)
                    && parent.tick < version.tick
            });
            (frame.delta.base.is_none() || is_repair) && !ours.is_some_and(is_late)
        }
    }
}
