use std::fmt;

use super::{Attributes, Room, room::MAX_VALUE_BYTES};
use crate::{
    ids::{Contact, Epoch, PlayerId},
    membership::Ticket,
};

/// The attribute that holds an announcement: a host's own, and the room's copy of its host's.
pub(crate) const ANNOUNCEMENT_KEY: &str = "torchpass.host";

/// The attribute that a search goes by: the game's name and version. Only a listed room has it.
pub(crate) const GAME_KEY: &str = "torchpass.game";

/// How far a host has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// It was elected, and has yet to take over.
    Claim,
    /// It hosts.
    Ready,
}

/// A host's word to its room: who it is, and how to reach it.
///
/// It only ever tells players whom to dial. Who hosts is for the players to settle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Announcement {
    /// Whether it hosts yet.
    pub stage: Stage,
    /// Its epoch, or the one that it expects.
    pub epoch: Epoch,
    /// The host.
    pub host: PlayerId,
    /// A ticket that names it.
    pub ticket: Ticket,
}

impl Announcement {
    /// An announcement, for a test to [report](crate::Driver::report_announcement).
    pub fn new(stage: Stage, epoch: Epoch, host: PlayerId, ticket: Ticket) -> Self {
        Self {
            stage,
            epoch,
            host,
            ticket,
        }
    }

    /// The announcement among these attributes, unless it is malformed.
    pub(crate) fn among(attributes: &Attributes) -> Option<Self> {
        // Later versions may add words.
        let mut words = attributes.get(ANNOUNCEMENT_KEY)?.split(' ');
        let stage = match words.next()? {
            "claim" => Stage::Claim,
            "ready" => Stage::Ready,
            _ => return None,
        };
        let epoch = Epoch::new(words.next()?.parse().ok()?);
        let announcement = Self::new(
            stage,
            epoch,
            words.next()?.parse().ok()?,
            words.next()?.parse().ok()?,
        );
        announcement.contact().is_some().then_some(announcement)
    }

    /// What the members say of themselves, newest first, and then what the room says.
    pub(crate) fn all_in(room: &Room) -> Vec<Self> {
        let members = room.members.iter();
        let own = members.filter_map(|(&id, said)| Self::among(said).filter(|a| a.host == id));
        let mut all: Vec<Self> = own.collect();
        all.sort_by_key(|announcement| std::cmp::Reverse(announcement.progress()));
        all.extend(Self::among(&room.attributes));
        all
    }

    /// The same, less the last of the other players in its ticket until it fits in an attribute.
    pub(crate) fn trimmed(mut self) -> Self {
        while self.to_string().len() > MAX_VALUE_BYTES {
            let mut contacts = self.ticket.contacts.iter();
            match contacts.rposition(|contact| contact.player() != self.host) {
                Some(last) => drop(self.ticket.contacts.remove(last)),
                None => break,
            }
        }
        self
    }

    pub(crate) fn progress(&self) -> (Epoch, Stage) {
        (self.epoch, self.stage)
    }

    pub(crate) fn contact(&self) -> Option<&Contact> {
        self.ticket
            .contacts
            .iter()
            .find(|contact| contact.player() == self.host)
    }

    pub(crate) fn is_for(&self, game: &Ticket) -> bool {
        (self.ticket.session, self.ticket.secret) == (game.session, game.secret)
    }
}

/// The attribute's value, such as `ready 3 HOST TICKET`.
impl fmt::Display for Announcement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = match self.stage {
            Stage::Claim => "claim",
            Stage::Ready => "ready",
        };
        write!(f, "{stage} {} {} {}", self.epoch, self.host, self.ticket)
    }
}

/// One ticket for all that these announcements name, so that any one of them is enough to join by.
pub(crate) fn merged_ticket(announcements: &[Announcement]) -> Option<Ticket> {
    // The last is the room's own, if it has one, which only an owner can have written.
    let game = &announcements.last()?.ticket;
    let same_game = announcements
        .iter()
        .filter(|announcement| announcement.is_for(game));
    let hosts = same_game
        .clone()
        .filter_map(Announcement::contact)
        .take(Ticket::MAX_CONTACTS / 2);
    let others = same_game
        .rev()
        .flat_map(|announcement| &announcement.ticket.contacts);

    let mut contacts: Vec<Contact> = Vec::new();
    for contact in hosts.chain(others) {
        if contacts.len() < Ticket::MAX_CONTACTS
            && contacts.iter().all(|c| c.key() != contact.key())
        {
            contacts.push(contact.clone());
        }
    }
    Some(Ticket { contacts, ..*game })
}
