//! Membership's own messages, and the envelope in which the layers above send theirs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    guesses::{GuessDebts, Guesser},
    password::PasswordStep,
    status::{Status, SteppedDown},
};
use crate::{
    codec::{CodecError, DecodeBudget, Limits, from_postcard},
    ids::{Contact, PlayerId, ProcessId},
    replica::{LeaveReason, Manifest},
};

/// Rises with each release that changes a message's form or meaning.
pub(super) const PROTOCOL: u32 = 2;
/// Room for a status, or for the head of a frame.
const USUAL_BYTES: usize = 128;

/// Several that belong together, in order. Players who are sent the same ones share them.
pub(crate) type Messages = Arc<[Arc<[u8]>]>;

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Delivery {
    /// Whole, once and in order, for as long as the link lasts.
    Reliable,
    /// Perhaps late, twice or never. At most [`Delivery::MAX_UNRELIABLE_BYTES`].
    Unreliable,
}

impl Delivery {
    /// The largest message that is sent unreliably.
    pub const MAX_UNRELIABLE_BYTES: usize = 1100;

    /// The largest message that a peer sends before it is [trusted](crate::Transport::trust).
    pub const MAX_STRANGER_BYTES: usize = 4096;

    /// For a message that a later one replaces.
    pub(crate) fn quickest(message: &[u8]) -> Self {
        if message.len() <= Self::MAX_UNRELIABLE_BYTES {
            Self::Unreliable
        } else {
            Self::Reliable
        }
    }
}

/// The first two variants, and the first refusal, keep their form in every protocol, so that
/// different releases can tell each other why they cannot play.
#[derive(Serialize, Deserialize)]
pub(crate) enum Message<'a> {
    Hello {
        protocol: u32,
        #[serde(borrow, with = "serde_bytes")]
        credentials: &'a [u8],
    },
    Refusal(Refusal),
    /// Sent by the transport while the game is busy: the process lives, but promises nothing.
    KeepAlive,
    Status(Box<Status>),
    /// Players worth dialling.
    Introduction(Vec<Contact>),
    /// With the last term that the sender stopped hosting, since not everyone was sent its last frame.
    Goodbye(DisconnectReason, Option<SteppedDown>),
    /// To the host, behind all else that the sender has for it. The answer is [`Refusal::Dismissed`].
    Leaving,
    Password(PasswordStep),
    /// To the host, from a player on whom a wrong password was tried.
    WrongGuess(Guesser),
    /// From the host, after that.
    GuessDebts(GuessDebts),
}

impl Message<'_> {
    pub(crate) fn encode(&self) -> Arc<[u8]> {
        let bytes = postcard::to_extend(self, Vec::with_capacity(USUAL_BYTES));
        bytes.expect("a message is plain data").into()
    }
}

/// The first byte of a message that belongs to replication or to calls. No [`Message`] starts so, and
/// bytes from 224 up are left for the layer below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PayloadKind {
    Frame = 192,
    Piece,
    Notice,
    FrameAck,
    Divergence,
    Requests,
    Effects,
    Fence,
    Writes,
    WriteAck,
    Inputs,
    /// These three are a frame, a piece and an answer again, for an heir's backups.
    BackupFrame,
    BackupPiece,
    BackupAck,
}

impl PayloadKind {
    /// The same message, as one about an heir's backups.
    pub(crate) fn for_backup(message: &[u8]) -> Arc<[u8]> {
        let kind = match Self::of(message) {
            Some(Self::Frame) => Self::BackupFrame,
            Some(Self::Piece) => Self::BackupPiece,
            Some(Self::FrameAck) => Self::BackupAck,
            _ => unreachable!("a backup takes only frames, pieces and answers"),
        };
        [&[kind as u8], &message[1..]].concat().into()
    }

    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        let all = [
            Self::Frame,
            Self::Piece,
            Self::Notice,
            Self::FrameAck,
            Self::Divergence,
            Self::Requests,
            Self::Effects,
            Self::Fence,
            Self::Writes,
            Self::WriteAck,
            Self::Inputs,
            Self::BackupFrame,
            Self::BackupPiece,
            Self::BackupAck,
        ];
        all.into_iter()
            .find(|&kind| bytes.first() == Some(&(kind as u8)))
    }
}

/// A message that membership carries and does not read.
pub(crate) trait Payload: Serialize {
    const KIND: PayloadKind;

    /// The bytes that it holds ready encoded, if they are many.
    fn bulk(&self) -> usize {
        0
    }

    fn encode(&self) -> Arc<[u8]> {
        let buffer = Vec::with_capacity(self.bulk() + USUAL_BYTES);
        let bytes = postcard::to_extend(&(Self::KIND as u8, self), buffer);
        bytes.expect("a message is plain data").into()
    }
}

/// A [`Payload`] from an admitted peer, not yet decoded.
#[derive(Clone, Copy)]
pub(crate) struct Packet<'a> {
    pub(crate) from: PlayerId,
    pub(crate) process: ProcessId,
    pub(crate) kind: PayloadKind,
    bytes: &'a [u8],
}

impl<'a> Packet<'a> {
    pub(crate) fn parse(from: PlayerId, process: ProcessId, bytes: &'a [u8]) -> Option<Self> {
        PayloadKind::of(bytes).map(|kind| Self {
            from,
            process,
            kind,
            bytes,
        })
    }

    /// For what its pieces have made.
    pub(crate) fn with_bytes(self, bytes: &[u8]) -> Packet<'_> {
        Packet {
            from: self.from,
            process: self.process,
            kind: self.kind,
            bytes,
        }
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    pub(crate) fn decode<T: Payload + Deserialize<'a>>(
        self,
        limits: &Limits,
    ) -> Result<T, CodecError> {
        from_postcard(
            self.bytes.get(1..).unwrap_or_default(),
            &mut DecodeBudget::new(limits),
        )
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Refusal {
    OtherProtocol,
    OtherSession,
    WrongSecret,
    WrongPassword,
    OtherBuild(Manifest),
    Full,
    Expelled(LeaveReason),
    Replaced,
    TooLarge {
        bytes: usize,
        limit: usize,
    },
    /// The host has taken the player off the roster, as it asked, and will not name it.
    Dismissed,
    TooManyGuesses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DisconnectReason {
    Left,
    /// The game panicked, or cannot go on.
    Crashed,
}

impl From<DisconnectReason> for LeaveReason {
    fn from(reason: DisconnectReason) -> Self {
        match reason {
            DisconnectReason::Left => Self::Left,
            DisconnectReason::Crashed => Self::Lost,
        }
    }
}
