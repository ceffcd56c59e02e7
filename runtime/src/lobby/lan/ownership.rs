//! Who owns the room, and the room as its newest owner wrote it.

use std::collections::BTreeSet;

use super::{
    beacon::{Claim, MAX_MEMBERS, Presence, RoomState},
    members::Members,
    page::SenderId,
};
use crate::ids::PlayerId;

pub(super) struct Ownership {
    me: SenderId,
    claim: Claim,
    /// Every member keeps it, to carry on with if it becomes the owner.
    state: Option<RoomState>,
}

impl Ownership {
    pub(super) fn new(me: SenderId) -> Self {
        Self {
            me,
            claim: Claim::default(),
            state: None,
        }
    }

    pub(super) fn claim(&self) -> Claim {
        self.claim
    }

    pub(super) fn is_mine(&self) -> bool {
        self.claim.owner == self.me
    }

    pub(super) fn state(&self) -> Option<&RoomState> {
        self.state.as_ref()
    }

    /// The state, if this member wrote it. An old owner goes on publishing it until it hears the
    /// next, so the game stays listed in between.
    pub(super) fn published(&self) -> Option<&RoomState> {
        self.state()
            .filter(|state| state.written_under.owner == self.me)
    }

    /// `None` unless this member is the owner.
    pub(super) fn edit(&mut self) -> Option<&mut RoomState> {
        self.is_mine().then(|| {
            let state = self.state.get_or_insert_with(RoomState::empty);
            state.written_under = self.claim;
            state
        })
    }

    pub(super) fn give_to(&mut self, owner: SenderId) {
        let term = self.claim.term.saturating_add(1);
        self.claim = Claim { term, owner };
    }

    /// Takes the highest claim and the newest state that anyone has told of.
    pub(super) fn follow(&mut self, members: &Members) {
        for (id, beacon) in members.all() {
            self.claim = self.claim.max(beacon.claim);
            let held = self.state().map(|state| state.written_under);
            if let Some(state) = &beacon.room
                && state.written_under.owner == id
                && Some(state.written_under) >= held
            {
                self.state = Some(state.clone());
            }
        }
    }

    /// On the owner, gives the free places to those who ask.
    pub(super) fn admit(&mut self, me: PlayerId, members: &Members) {
        let Some(state) = self.edit() else {
            return;
        };
        let inside = members.live(Presence::In).map(|(_, beacon)| beacon.player);
        let mut admitted: BTreeSet<_> = inside.take(MAX_MEMBERS as usize - 1).collect();
        admitted.insert(me);

        // A place that was promised stays with its player.
        let mut asking: Vec<_> = members.live(Presence::Asking).collect();
        asking.sort_by_key(|(_, beacon)| !state.admitted.contains(&beacon.player));
        state.refused.clear();
        for (id, beacon) in asking {
            if admitted.len() < state.max_members.min(MAX_MEMBERS) as usize {
                admitted.insert(beacon.player);
            } else if !admitted.contains(&beacon.player)
                && state.refused.len() < MAX_MEMBERS as usize
            {
                state.refused.insert(id);
            }
        }
        state.admitted = admitted;
    }
}
