//! Makes the service's owner and our host the same player, without ever holding up play.

use std::time::Duration;

use crate::{
    ids::{Epoch, LocalTime, PlayerId},
    lobby::{RoomEvent, RoomMembership},
    membership::{MigrationReason, Node, Phase, Player},
    replica::Replica,
};

/// How long host and owner must have differed before a handover, and the time between tries.
const SETTLE: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct RoomOwner {
    /// The last that was known.
    player: Option<PlayerId>,
    is_new: bool,
    /// The epoch in which the owner last changed.
    changed_in: Option<Epoch>,
    hand_over_at: Option<LocalTime>,
}

impl RoomOwner {
    pub(super) fn change(&mut self, new: PlayerId, me: PlayerId) -> Option<RoomEvent> {
        let previous = self.player.replace(new);
        (previous != Some(new)).then(|| {
            (self.is_new, self.hand_over_at) = (true, None);
            RoomEvent::OwnerChanged {
                previous,
                new,
                is_local: new == me,
            }
        })
    }

    pub(super) fn reconcile(
        &mut self,
        node: &mut Node,
        replica: &Replica,
        membership: Option<&mut RoomMembership>,
        now: LocalTime,
    ) {
        let Some(term) = replica.version().map(|version| version.term) else {
            return;
        };
        if std::mem::take(&mut self.is_new) {
            self.changed_in = Some(term.epoch);
        }
        if node.phase() != Phase::Playing {
            return;
        }
        match membership {
            Some(membership) if membership.can.promote => {
                let may_promote = membership.room().is_some_and(|room| match room.owner {
                    Some(owner) => owner == node.me(),
                    None => node.is_host() && !membership.can.native_election,
                });
                if may_promote {
                    membership.want_owner(term.host);
                }
            }
            Some(membership) if membership.room().is_none() => self.hand_over_at = None,
            _ => self.yield_to_owner(node, replica, now),
        }
    }

    /// Whether the role will not go to the owner: they are unfit, or the game asked for a handover, which stands
    /// until the service speaks again.
    pub(super) fn is_passed_over(&self, node: &Node, replica: &Replica) -> bool {
        let last = node.migration().last();
        let was_chosen = self.changed_in != replica.version().map(|version| version.term.epoch)
            && last.is_some_and(|last| last.reason == MigrationReason::HandedOver);
        let owner = self
            .player
            .and_then(|owner| Player::find(&replica.session, owner));
        was_chosen || owner.is_some_and(|owner| !owner.is_fit_to_host())
    }

    fn yield_to_owner(&mut self, node: &mut Node, replica: &Replica, now: LocalTime) {
        let owner = self
            .player
            .filter(|&owner| replica.session.is_present(owner) && owner != node.me());
        match owner.filter(|_| node.is_host() && !self.is_passed_over(node, replica)) {
            None => self.hand_over_at = None,
            Some(owner) if now >= *self.hand_over_at.get_or_insert(now + SETTLE) => {
                self.hand_over_at = Some(now + RETRY);
                // This fails only if migration is off, and then the host stays.
                let _ = node.hand_over(Some(owner), replica);
            }
            Some(_) => {}
        }
    }
}
