use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::ids::{ALPHABET, pasted, printable};

const LENGTH: usize = 6;
const LONG_LENGTH: usize = 20;
const MAX_LENGTH: usize = 64;

/// The name of a room, which players read out to each other.
///
/// Parsing ignores letter case, spaces, hyphens and quotes, and reads O as 0, and I and L as 1. A
/// service's own decimal or hexadecimal lobby id is a valid code too.
///
/// `Debug` leaves out a code of 20 characters or more, which is an unlisted room's secret.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RoomCode(String);

impl RoomCode {
    /// Six digits and letters, made from the low 30 bits. For a provider that picks its own codes.
    pub fn from_random(bits: u32) -> Self {
        Self::spell(bits.into(), LENGTH)
    }

    /// Twenty digits and letters, made from the low 100 bits: too many to search for. For a provider
    /// that picks the code of an [unlisted](super::Visibility::Unlisted) room.
    pub fn long_from_random(bits: u128) -> Self {
        Self::spell(bits, LONG_LENGTH)
    }

    fn spell(bits: u128, length: usize) -> Self {
        let symbol = |place| ALPHABET.as_bytes()[(bits >> (5 * place)) as usize % ALPHABET.len()];
        let symbols = (0..length).map(|place| symbol(place).to_ascii_uppercase());
        Self(symbols.map(char::from).collect())
    }

    /// The code, in digits and capital letters.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("RoomCode");
        if self.0.len() < LONG_LENGTH {
            tuple.field(&self.0).finish()
        } else {
            tuple.finish_non_exhaustive()
        }
    }
}

impl fmt::Display for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl FromStr for RoomCode {
    type Err = RoomCodeError;

    fn from_str(text: &str) -> Result<Self, RoomCodeError> {
        let code: String = pasted(text).take(MAX_LENGTH + 1).collect();
        match code.chars().find(|c| !c.is_ascii_alphanumeric()) {
            Some(odd) => Err(RoomCodeError::Character(printable(&odd.to_string()))),
            None if code.is_empty() => Err(RoomCodeError::Empty),
            None if code.len() > MAX_LENGTH => Err(RoomCodeError::TooLong),
            None => Ok(Self(code.to_ascii_uppercase())),
        }
    }
}

impl TryFrom<String> for RoomCode {
    type Error = RoomCodeError;

    fn try_from(text: String) -> Result<Self, RoomCodeError> {
        text.parse()
    }
}

/// Why text is not a [`RoomCode`]. The messages are fit to show to a player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RoomCodeError {
    /// There was no text.
    #[error("the room code is empty")]
    Empty,
    /// It has this character.
    #[error("a room code has only digits and the letters A to Z, not \"{0}\"")]
    Character(String),
    /// It has over 64 characters, as a ticket does.
    #[error("this is too long for a room code")]
    TooLong,
}
