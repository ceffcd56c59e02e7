use std::{fmt, str::FromStr};

use crate::ids::{Armor, Contact, Flaw, SessionId};

const ARMOR: Armor = Armor {
    prefix: "torch",
    version: 1,
};

/// All that a player needs to join a game: its secret, and where to find its host and the next in
/// line. It works while any of them plays.
///
/// Share it as text, with `to_string` and `parse`. Spaces, line breaks, quotes, letter case and
/// words around it make no difference. Anyone who has the text can join, unless the game also has a password.
#[derive(Clone, PartialEq, Eq)]
pub struct Ticket {
    pub(crate) session: SessionId,
    pub(crate) secret: Secret,
    /// The host first.
    pub(crate) contacts: Vec<Contact>,
}

impl Ticket {
    pub(crate) const MAX_CONTACTS: usize = 8;

    /// The game that this ticket is for.
    pub fn session(&self) -> SessionId {
        self.session
    }

    /// The players that it names: the host first, as of when it was made.
    pub fn contacts(&self) -> &[Contact] {
        &self.contacts
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let usable = self.contacts.iter().filter(|c| c.is_within_bounds());
        let contacts: Vec<&Contact> = usable.take(Self::MAX_CONTACTS).collect();
        let body = postcard::to_stdvec(&(self.session, self.secret.0, contacts))
            .expect("postcard carries arrays and lists");
        f.write_str(&ARMOR.write(&body))
    }
}

impl FromStr for Ticket {
    type Err = TicketError;

    fn from_str(text: &str) -> Result<Self, TicketError> {
        let body = ARMOR.find(text).map_err(TicketError::of)?;
        let (session, secret, contacts): (_, _, Vec<Contact>) =
            postcard::from_bytes(&body).map_err(|_| TicketError::NotATicket)?;
        if contacts.len() > Self::MAX_CONTACTS || !contacts.iter().all(Contact::is_within_bounds) {
            return Err(TicketError::NotATicket);
        }
        Ok(Self {
            session,
            secret: Secret(secret),
            contacts,
        })
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let players: Vec<_> = self.contacts.iter().map(Contact::player).collect();
        f.debug_struct("Ticket")
            .field("session", &self.session)
            .field("players", &players)
            .finish_non_exhaustive()
    }
}

/// What a player shows to be let in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Secret(pub(crate) [u8; 16]);

impl Secret {
    /// One bit says whether the game has a password, so that nobody can tell a joiner that it has none.
    pub(super) fn new(mut random: [u8; 16], has_password: bool) -> Self {
        random[0] = random[0] & !1 | u8::from(has_password);
        Self(random)
    }

    pub(super) fn has_password(self) -> bool {
        self.0[0] & 1 == 1
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}

/// Why text is not a [`Ticket`]. The messages are fit to show to a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TicketError {
    /// There was no text.
    #[error("the ticket is empty")]
    Empty,
    /// It is some other text, or its start is missing.
    #[error("this is not a ticket: a ticket is one long word that starts with \"torch\"")]
    NotATicket,
    /// Characters are missing.
    #[error("the ticket is cut off: copy the whole of it")]
    CutOff,
    /// A character is wrong.
    #[error("the ticket is mistyped: copy it again")]
    Mistyped,
    /// A whole ticket is followed by a different one.
    #[error("there is another ticket after the first: copy one alone")]
    ExtraText,
    /// A later version of torchpass made it.
    #[error("the ticket is from a newer version of the game: update to join")]
    Newer,
}

impl TicketError {
    fn of(flaw: Flaw) -> Self {
        match flaw {
            Flaw::Empty => Self::Empty,
            Flaw::Foreign => Self::NotATicket,
            Flaw::CutOff => Self::CutOff,
            Flaw::Mistyped => Self::Mistyped,
            Flaw::ExtraText => Self::ExtraText,
            Flaw::Newer => Self::Newer,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::{ALPHABET, PlayerKey};

    const GOLDEN: &str = "torch052g1q3t040g2081050g3081040g208106ntqaxbnentqaxbnentqaxbneng20r30c1g60r30c1g60r30c1g60r30c1g60r30c1g60r30c1g60r30c20a1ng7xkhg";

    fn ticket() -> Ticket {
        Ticket {
            session: SessionId::from_random([1; 16]),
            secret: Secret([0xab; 16]),
            contacts: vec![Contact::new(PlayerKey::from_bytes([3; 32]), vec![4, 5, 6])],
        }
    }

    fn error(text: &str) -> TicketError {
        text.parse::<Ticket>().expect_err(text)
    }

    #[test]
    fn the_text_of_version_1_is_pinned() {
        assert_eq!(ticket().to_string(), GOLDEN);
        assert_eq!(GOLDEN.parse(), Ok(ticket()));
    }

    #[test]
    fn what_pasting_adds_makes_no_difference() {
        let (start, end) = GOLDEN.split_at(40);
        for text in [
            GOLDEN.to_uppercase(),
            format!("join with: {GOLDEN}"),
            format!("hey, ||{GOLDEN}|| see you (edited)"),
            GOLDEN.repeat(2),
            format!("[12:04] Zoë: my torchpass ticket → {GOLDEN}"),
            format!("  {start}\r\n> {end}\n"),
            format!("\"{GOLDEN}\"."),
            format!("“{start}\u{200b}\u{ad}{end}”"),
            format!("\u{feff}```\n{GOLDEN}\n```"),
            format!("<{start}\u{a0}{end}>"),
            GOLDEN.replace('0', "O").replace('1', "l"),
            GOLDEN.replace('t', "Ｔ"),
        ] {
            assert_eq!(text.parse(), Ok(ticket()), "{text}");
        }
    }

    #[test]
    fn a_cut_anywhere_is_reported_as_a_cut() {
        for length in 1..GOLDEN.len() {
            assert_eq!(error(&GOLDEN[..length]), TicketError::CutOff);
        }
    }

    #[test]
    fn any_wrong_character_is_reported_as_mistyped() {
        for at in ARMOR.prefix.len()..GOLDEN.len() {
            for wrong in ALPHABET.chars().chain(['u', 'é', '\u{1b}']) {
                let text = format!("{}{wrong}{}", &GOLDEN[..at], &GOLDEN[at + 1..]);
                assert!(text == GOLDEN || error(&text) == TicketError::Mistyped);
            }
        }
    }

    #[test]
    fn other_mistakes_each_have_their_own_error() {
        let newer = Armor {
            version: 2,
            ..ARMOR
        };
        assert_eq!(error(" \"\"\n"), TicketError::Empty);
        assert_eq!(error("192.168.1.4:7777"), TicketError::NotATicket);
        assert_eq!(error(&GOLDEN[9..]), TicketError::NotATicket);
        assert_eq!(
            error("join my torchpass game tonight"),
            TicketError::NotATicket
        );
        assert_eq!(
            error(&format!("join with: {}", &GOLDEN[..40])),
            TicketError::CutOff
        );
        let other = Ticket {
            contacts: Vec::new(),
            ..ticket()
        };
        assert_eq!(
            error(&format!("{GOLDEN} or {other}")),
            TicketError::ExtraText
        );
        assert_eq!(error(&newer.write(b"anything")), TicketError::Newer);
    }

    #[test]
    fn a_forged_ticket_cannot_name_a_crowd() {
        let Ticket {
            session,
            secret,
            contacts,
        } = ticket();
        let crowd = vec![&contacts[0]; Ticket::MAX_CONTACTS + 1];
        let body = postcard::to_stdvec(&(session, secret.0, crowd)).unwrap();
        assert_eq!(error(&ARMOR.write(&body)), TicketError::NotATicket);
    }

    #[test]
    fn debug_keeps_the_secret() {
        let shown = format!("{:?} {:?}", ticket(), ticket().secret);
        assert!(!shown.contains("171") && !shown.contains("abab"), "{shown}");
    }
}
