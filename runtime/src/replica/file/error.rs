use std::{io, path::PathBuf};

use super::format::{FORMAT, MAX_BODY_BYTES};
use crate::codec::CodecError;

/// Why a game could not be saved or loaded. Nothing has been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SnapshotError {
    /// The file could not be read.
    #[error("cannot read {path:?}: {source}")]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The file could not be written.
    #[error("cannot write {path:?}: {source}")]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// It does not begin as a saved game does.
    #[error("this is not a game saved by torchpass")]
    NotASavedGame,
    /// Its end is missing.
    #[error("the saved game is cut off")]
    CutOff,
    /// It was changed after it was saved.
    #[error("the saved game is corrupt: {cause}")]
    #[non_exhaustive]
    Corrupt {
        /// What is wrong.
        cause: String,
    },
    /// A later release of torchpass wrote it.
    #[error(
        "the saved game has format {format}, and this build reads up to {FORMAT}: update the game"
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The file's format.
        format: u32,
    },
    /// It is larger than a saved game may be.
    #[error("the saved game has {bytes} bytes, and the most allowed is {MAX_BODY_BYTES}")]
    #[non_exhaustive]
    TooLarge {
        /// Its size.
        bytes: u64,
    },
    /// Another game saved it.
    #[error("this was saved by another game, `{game}`")]
    #[non_exhaustive]
    OtherGame {
        /// That game's name.
        game: String,
    },
    /// A value does not fit its type, cannot be encoded, or is over the [`Limits`](crate::Limits).
    #[error("bad value in `{name}`: {cause}")]
    #[non_exhaustive]
    BadValue {
        /// The type, or the part of the game, that it is in.
        name: String,
        /// The field, and what is wrong with it.
        cause: String,
    },
    /// Only the host holds this game's hidden state where it can be saved.
    #[error(
        "a save made here would lack the game's hidden state: let the host save, or ask for `capture_partial`"
    )]
    Partial,
    /// This machine holds only its player's [view](crate::View) of the world.
    #[error("this machine holds only a view of the world: let the host save")]
    OnlyAView,
    /// This is a client, and a call to an object's owner has yet to take effect. Only the host can
    /// save that. Try again in a moment.
    #[error("a call is on its way to a player, and only the host can save it: try again")]
    CallOnItsWay,
    /// This player has yet to join, or its game panicked.
    #[error("there is no game to save")]
    NoGame,
}

impl SnapshotError {
    pub(super) fn corrupt(cause: &str) -> Self {
        let cause = cause.to_owned();
        Self::Corrupt { cause }
    }

    pub(super) fn malformed(cause: CodecError) -> Self {
        Self::corrupt(&cause.to_string())
    }

    pub(crate) fn bad_value(name: &str, cause: CodecError) -> Self {
        Self::BadValue {
            name: name.to_owned(),
            cause: cause.to_string(),
        }
    }
}
