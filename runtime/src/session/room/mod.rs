//! Keeps a game's room in step with the game.
//!
//! The room never decides anything: it tells joiners and lost sides whom to dial. All that it shows
//! comes from the replica, so any player can restore it after an outage.

mod attributes;
mod browser;
mod join;
mod owner;

use std::{mem, time::Duration};

use self::{attributes::RoomAttributes, join::RoomJoin, owner::RoomOwner};
use crate::{
    ids::{Epoch, LocalTime, PlayerId},
    lobby::{
        ANNOUNCEMENT_KEY, Announcement, Attributes, Lobby, LobbyError, Room, RoomCode, RoomEvent,
        RoomMembership, Stage,
    },
    membership::{Node, Phase},
    replica::{Listing, Replica, SessionState},
};

pub use self::{
    attributes::AttributeError,
    browser::{Browser, OpenGame},
};

/// How often the room is compared with the game, when neither has news.
const REVIEW_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct RoomKeeper {
    membership: Option<RoomMembership>,
    arrival: Option<RoomJoin>,
    /// Whether a game that this player starts can be found by a [`Browser`].
    is_listed: bool,
    /// The code in the replica, when it was last looked at.
    recorded_code: Option<String>,
    member_attributes: Attributes,
    /// The room's announcements, parsed when it last changed.
    announcements: Vec<Announcement>,
    newest: Option<(Epoch, Stage)>,
    owner: RoomOwner,
    shown: RoomAttributes,
    review_at: LocalTime,
    /// The phase and the host at the last review.
    reviewed: (Phase, Option<PlayerId>),
    events: Vec<RoomEvent>,
}

impl RoomKeeper {
    pub(super) fn new(lobby: Option<Box<dyn Lobby>>, me: PlayerId, is_listed: bool) -> Self {
        Self {
            arrival: None,
            membership: lobby.map(|lobby| RoomMembership::new(lobby, me)),
            is_listed,
            recorded_code: None,
            member_attributes: Attributes::new(),
            announcements: Vec::new(),
            newest: None,
            owner: RoomOwner::default(),
            shown: RoomAttributes::default(),
            review_at: LocalTime::default(),
            reviewed: (Phase::Joining, None),
            events: Vec::new(),
        }
    }

    /// The first host decides whether its game is listed, with or without a lobby of its own.
    pub(super) fn first_listing(&self) -> Listing {
        Listing {
            is_listed: self.is_listed,
            ..Listing::default()
        }
    }

    /// Starts to look for the ticket in a room. `None` if there is no lobby.
    pub(super) fn join(&mut self, code: &RoomCode) -> Option<()> {
        self.membership.as_mut()?.aim_at(code);
        self.arrival = Some(RoomJoin::default());
        Some(())
    }

    pub(super) fn room(&self) -> Option<&Room> {
        self.membership.as_ref()?.room()
    }

    pub(super) fn set_room_attribute(
        key: &str,
        value: &str,
        session: &mut SessionState,
    ) -> Result<(), AttributeError> {
        let mut listing = session.listing.get(&()).cloned().unwrap_or_default();
        attributes::set(&mut listing.attributes, key, value)?;
        session.listing.set((), listing);
        Ok(())
    }

    pub(super) fn set_member_attribute(
        &mut self,
        key: &str,
        value: &str,
    ) -> Result<(), AttributeError> {
        attributes::set(&mut self.member_attributes, key, value)
    }

    pub(super) fn handle_owner(&mut self, owner: PlayerId, me: PlayerId) {
        self.events.extend(self.owner.change(owner, me));
    }

    /// Fails if a join by room code can get no ticket.
    pub(super) fn update(
        &mut self,
        node: &mut Node,
        replica: &mut Replica,
    ) -> Result<Vec<RoomEvent>, LobbyError> {
        if node.has_ended() {
            return Ok(Vec::new());
        }
        let now = node.now().time;
        let has_news = self.poll(node, &replica.session, now);
        let (phase, host) = (node.phase(), replica.host());
        if let (Some(arrival), Some(membership), Phase::Joining) =
            (&mut self.arrival, &mut self.membership, phase)
        {
            if let Some(ticket) = arrival.poll_ticket(membership, &self.announcements, now)? {
                node.set_ticket(ticket);
            }
        } else if has_news || now >= self.review_at || self.reviewed != (phase, host) {
            (self.review_at, self.reviewed) = (now + REVIEW_INTERVAL, (phase, host));
            self.review(node, replica, now);
        }
        self.owner
            .reconcile(node, replica, self.membership.as_mut(), now);
        Ok(mem::take(&mut self.events))
    }

    pub(super) fn leave(&mut self, me: PlayerId, replica: &Replica) {
        // Its lobby is kept, since dropping one may wait for the service.
        if let Some(membership) = self.membership.as_mut() {
            let migrates = replica.session.current_rules().migrate;
            membership.leave(!migrates && replica.host() == Some(me));
        }
    }

    fn poll(&mut self, node: &Node, session: &SessionState, now: LocalTime) -> bool {
        let Some(membership) = &mut self.membership else {
            return false;
        };
        let is_ours = |room: &Room| {
            let both = node
                .ticket(session)
                .zip(Announcement::among(&room.attributes));
            both.is_none_or(|(ticket, announcement)| announcement.is_for(&ticket))
        };
        let has_changed = membership.poll(now, is_ours, &mut self.events);
        if let Some(room) = membership.room().filter(|_| has_changed) {
            self.announcements = Announcement::all_in(room);
            if let Some(event) = room
                .owner
                .and_then(|owner| self.owner.change(owner, node.me()))
            {
                self.events.push(event);
                if room.owner == Some(node.me()) {
                    membership.clear_host_address();
                }
            }
        } else if membership.room().is_none() {
            self.announcements.clear();
        }
        has_changed
    }

    fn review(&mut self, node: &mut Node, replica: &mut Replica, now: LocalTime) {
        if self.membership.is_none() {
            return;
        }
        for announcement in self.announcements.clone() {
            self.handle_announcement(&announcement, node, replica);
        }
        self.agree_on_code(node, replica);

        let me = node.me();
        let (Some(membership), Some(hosts)) =
            (&mut self.membership, current_announcement(node, replica))
        else {
            return;
        };
        let mut own = self.member_attributes.clone();
        if hosts.host == me {
            own.insert(ANNOUNCEMENT_KEY.into(), hosts.to_string());
        }
        membership.want_member_attributes(&own);

        let owns = membership.room().is_some_and(|room| room.owner == Some(me));
        // Nobody can change the room, and its ticket may lead nowhere.
        let is_stuck = !(membership.can.attributes || membership.can.promote)
            && node.phase() == Phase::Playing
            && self.owner.is_passed_over(node, replica)
            && (self.announcements.last())
                .is_some_and(|shown| !replica.session.is_present(shown.host));
        if is_stuck && owns && !node.is_host() && membership.can.close {
            return membership.close();
        } else if !owns && !node.is_host() {
            return membership.enter(None);
        }
        let wanted = self.shown.room(replica, &hosts, membership.can, now);
        let is_outdated = self
            .announcements
            .last()
            .is_some_and(|shown| shown.host != me);
        let may_reopen = owns || is_stuck && !membership.can.close;
        if may_reopen && node.is_host() && is_outdated && !membership.can.attributes {
            membership.reopen(wanted);
        } else if owns {
            membership.want_max_members(wanted.max_members);
            membership.want_attributes(&wanted.attributes);
        } else {
            membership.enter(Some(wanted));
        }
    }

    /// The host puts its room's code in the replica, and everyone goes where the replica says.
    fn agree_on_code(&mut self, node: &Node, replica: &mut Replica) {
        let Some(membership) = &mut self.membership else {
            return;
        };
        let mut listing = replica
            .session
            .listing
            .get(&())
            .cloned()
            .unwrap_or_default();
        // A host's own room may be newer than its record of it.
        if (!node.is_host() || listing.code != self.recorded_code)
            && let Some(code) = listing.code.as_ref().and_then(|code| code.parse().ok())
        {
            membership.aim_at(&code);
        }
        if node.is_host() {
            listing.code = membership
                .room()
                .map(|room| room.code.to_string())
                .or(listing.code);
            replica.session.listing.set((), listing.clone());
        }
        self.recorded_code = listing.code;
    }

    /// Reports an announcement if it is news, and has a host dial any rival that it names.
    pub(super) fn handle_announcement(
        &mut self,
        announcement: &Announcement,
        node: &mut Node,
        replica: &Replica,
    ) {
        let (Some(ticket), Some(version)) = (node.ticket(&replica.session), replica.version())
        else {
            return;
        };
        let Some(contact) = announcement
            .contact()
            .filter(|_| announcement.is_for(&ticket))
        else {
            return;
        };
        let epoch = version.term.epoch;
        if announcement.epoch >= epoch && self.newest < Some(announcement.progress()) {
            self.newest = Some(announcement.progress());
            let announcement = announcement.clone();
            self.events.push(RoomEvent::Announced { announcement });
        }
        // The other side of a split may well have the older epoch.
        let has_joined_us =
            announcement.epoch <= epoch && replica.session.is_present(announcement.host);
        if !has_joined_us {
            node.introduce([contact.clone()]);
        }
    }
}

/// What this player's host would announce, or its own claim if it is elected.
fn current_announcement(node: &Node, replica: &Replica) -> Option<Announcement> {
    let (ticket, term) = (node.ticket(&replica.session)?, replica.version()?.term);
    let announcement = match node.phase() {
        Phase::Elected => {
            Announcement::new(Stage::Claim, node.highest_epoch().next(), node.me(), ticket)
        }
        _ => Announcement::new(Stage::Ready, term.epoch, term.host, ticket),
    };
    Some(announcement.trimmed())
}
