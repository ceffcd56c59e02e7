use std::time::Duration;

use crate::{
    ids::PlayerId,
    membership::Phase,
    session::{Event, Session},
};

/// The time between a machine's updates, unless a test sets another.
pub(super) const FRAME: Duration = Duration::from_micros(16_667);

/// One player's computer in a cluster.
pub(super) struct Machine {
    pub(super) player: PlayerId,
    /// `None` once the program has crashed or quit.
    pub(super) session: Option<Session>,
    pub(super) activity: Activity,
    pub(super) events: Vec<Event>,
    pub(super) frame: Duration,
    pub(super) next_frame: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    Running,
    Hung,
    Frozen,
}

impl Machine {
    pub(super) fn is_running(&self) -> bool {
        self.session.is_some() && self.activity == Activity::Running
    }

    /// Its session, unless that has ended.
    pub(super) fn in_game(&self) -> Option<&Session> {
        self.session
            .as_ref()
            .filter(|session| session.phase() != Phase::Ended)
    }

    /// One line for a failure's message.
    pub(super) fn summary(&self) -> String {
        let Some(session) = &self.session else {
            return format!("{:.8}: gone", self.player);
        };
        let place = session.version().map_or_else(String::new, |at| {
            let (tick, epoch, host) = (at.tick, at.term.epoch, at.term.host);
            format!(", at tick {tick} of epoch {epoch} under {host:.8}")
        });
        let ending = match self.events.last() {
            Some(Event::Ended { reason }) => format!(" ({reason})"),
            _ => String::new(),
        };
        let (player, activity, phase) = (self.player, self.activity, session.phase());
        format!("{player:.8}: {activity:?}, {phase:?}{ending}{place}")
    }
}
