//! The parts of a host that the game's calls reach.

use crate::{
    ids::{AssetPath, ObjectId, Term},
    interest::Interest,
    membership::Roster,
    replica::{SessionState, TypeIndex},
    rpc::{CallOutbox, LogicCalls, Timers},
};

/// To hold them is to be the host.
pub(crate) struct HostControls {
    pub(crate) roster: Roster,
    pub(crate) timers: Timers,
    pub(crate) outbox: CallOutbox,
    pub(crate) logic_calls: LogicCalls,
    pub(crate) interest: Interest,
    /// The components whose host tasks have yet to start.
    pub(crate) new_tasks: Vec<(TypeIndex, ObjectId)>,
    /// The level to enter at the end of this tick.
    pub(crate) next_level: Option<AssetPath>,
    /// The game hears of a new level once the clients have been sent it, since it may block to load.
    pub(crate) has_changed_level: bool,
}

impl HostControls {
    pub(crate) fn new(term: Term, session: &SessionState) -> Self {
        Self {
            roster: Roster::default(),
            timers: Timers::new(session),
            outbox: CallOutbox::new(term.host),
            logic_calls: LogicCalls::new(term),
            interest: Interest::default(),
            new_tasks: Vec::new(),
            next_level: None,
            has_changed_level: false,
        }
    }
}
