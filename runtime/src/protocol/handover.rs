//! Passing the role on. Play goes on while the successor is brought up to date.

use std::time::Duration;

use super::{local::Local, message::Handoff, replication::FrameSender};
use crate::{
    ids::{LocalTime, PlayerId, Tick, Version},
    replica::Succession,
};

/// How long a better candidate, or the runner-up, is waited for once someone is ready.
const PATIENCE: Duration = Duration::from_millis(300);
/// Time for silent candidates to drop down the ranking, on top of `host_timeout`.
const RERANKING: Duration = Duration::from_secs(2);

pub(super) struct Handover {
    pub(super) wanted: Option<PlayerId>,
    pub(super) host_stays: bool,
    /// The program is exiting, so the next tick is the last, ready or not.
    pub(super) is_urgent: bool,
    started: LocalTime,
    /// Acknowledging a tick after this one shows that a candidate is alive.
    start_tick: Tick,
}

pub(super) enum Progress {
    Preparing,
    Ready(Handoff),
    NobodyToTakeOver,
}

impl Handover {
    pub(super) fn new(wanted: Option<PlayerId>, host_stays: bool, local: &Local) -> Self {
        let start_tick = local.replica.tick();
        Self {
            wanted,
            host_stays,
            is_urgent: false,
            started: local.now,
            start_tick,
        }
    }

    /// The succession while preparing, or in the last frame once the `successor` is settled.
    pub(super) fn succession(
        &self,
        mut ranking: Vec<PlayerId>,
        successor: Option<PlayerId>,
        local: &Local,
    ) -> Succession {
        let stays_in_line = self.host_stays && successor.is_some();
        ranking.retain(|&player| player != local.me || stays_in_line);
        ranking.sort_by_key(|&player| Some(player) != successor.or(self.wanted));
        let heir_count = if local.settings.heirs == 0 {
            1
        } else {
            local.settings.heirs.max(2)
        };
        // The old host has the secrets anyway, so it takes nobody's place as an heir.
        let holds_a_place = ranking
            .iter()
            .take(heir_count)
            .any(|&player| player == local.me);
        Succession {
            order: ranking,
            heir_count: heir_count + usize::from(holds_a_place),
        }
    }

    pub(super) fn progress(&self, local: &Local, streams: &FrameSender) -> Progress {
        let session = &local.replica.session;
        // A host that is leaving takes anyone in place of a player who has gone.
        let wanted = self
            .wanted
            .filter(|&it| self.host_stays || session.is_present(it));
        let allowed = |player: &PlayerId| wanted.is_none_or(|wanted| wanted == *player);
        let is_ready = |player: &PlayerId| streams.is_heir_after(*player, self.start_tick, local);
        let heirs = session.heirs();
        let waited = local.waited(self.started);
        let is_late = self.is_urgent || waited >= local.settings.host_timeout + RERANKING;

        let mut successor = heirs.iter().copied().filter(allowed).find(is_ready);
        if waited < PATIENCE && !is_late && !heirs.iter().take(2).all(is_ready) {
            successor = None;
        }
        if successor.is_none() && is_late && !self.host_stays {
            let is_listening = |&player: &PlayerId| streams.reaches(player, local);
            successor = session.next_hosts().iter().copied().find(is_listening);
        }
        let mut candidates = session.present().map(|(player, _)| player).filter(allowed);
        match successor {
            Some(successor) => Progress::Ready(Handoff {
                successor,
                host_stays: self.host_stays,
            }),
            None if is_late || candidates.all(|player| player == local.me) => {
                Progress::NobodyToTakeOver
            }
            None => Progress::Preparing,
        }
    }
}

/// A host that has sent its last frame, and stays only until that has arrived.
pub(super) struct Linger {
    pub(super) since: LocalTime,
    pub(super) last: Version,
}

impl Linger {
    pub(super) fn is_over(&self, local: &Local) -> bool {
        let lacks_it = |version: Version| version.term == self.last.term && version < self.last;
        let mut waiting = local
            .live_peers()
            .filter(|(_, status)| status.leader() == Some(local.me));
        !waiting.any(|(_, status)| status.version.is_some_and(lacks_it))
            || local.now - self.since >= local.settings.host_timeout
    }
}
