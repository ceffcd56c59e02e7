use crate::{
    lobby::LobbyError,
    membership::{DisconnectReason, Exit, Refusal},
    net::{RelayError, RelayStatus},
    replica::{LeaveReason, Manifest, Mismatch},
};

/// Why the game is over for this player, or a join failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EndReason {
    /// This player chose to leave.
    #[error("you left the game")]
    Left,
    /// The host left, and migration is off.
    #[error("the host left")]
    HostLeft,
    /// The host crashed or went silent, and migration is off.
    #[error("the connection to the host was lost")]
    HostLost,
    /// The game called [`abort_migration`](crate::Driver::abort_migration), with this reason.
    #[error("the migration was aborted: {0}")]
    Aborted(String),
    /// A manual migration was left unfinished for too long.
    #[error("no new host took over in time")]
    NoHost,
    /// This player was stranded without the game's hidden state, and nobody who has it came back
    /// within [`stranded_timeout`](crate::Config::stranded_timeout).
    #[error("nobody who holds the whole game came back")]
    StateLost,
    /// The host kicked this player, for this reason.
    #[error("you were kicked: {0}")]
    Kicked(String),
    /// This player is banned, for this reason.
    #[error("you are banned from this game: {0}")]
    Banned(String),
    /// The host dropped this player for breaking the protocol in this way.
    #[error("the host dropped you for breaking the protocol: {0}")]
    Misbehaved(String),
    /// The same identity joined from somewhere else.
    #[error("you joined this game again from another program")]
    Replaced,
    /// No player named in the ticket answered. [`Event::Unreached`](crate::Event::Unreached) has said what was tried.
    #[error("nobody in the ticket answered: the host is gone, or cannot be reached from here")]
    Unreachable,
    /// The same, while this player had no working relay. The host may well be there.
    #[error(transparent)]
    NoRelay(RelayError),
    /// A join by room code got no ticket from the lobby.
    #[error(transparent)]
    Lobby(LobbyError),
    /// Players answered, but the game's state never arrived.
    #[error("the game answered, but its state did not arrive in time")]
    JoinTimedOut,
    /// The players named in the ticket are in another game now.
    #[error("the ticket is for a game that is over")]
    TicketExpired,
    /// The ticket's secret is not the game's.
    #[error("the ticket's secret is wrong: ask for a new ticket")]
    WrongSecret,
    /// The game has a password, and this player gave another or none.
    #[error("the password is wrong or missing")]
    WrongPassword,
    /// The game has been given too many wrong passwords, by anyone, and this one was not looked at.
    #[error("too many wrong passwords have been tried on this game: try again in a minute")]
    TooManyGuesses,
    /// The game has as many players as it allows.
    #[error("the game is full")]
    Full,
    /// The ticket is for another game, with this name.
    #[error("the ticket is for another game, `{0}`")]
    OtherGame(String),
    /// The host runs another version of the game, this one.
    #[error("the host runs another version of the game, `{0}`")]
    OtherVersion(String),
    /// The host's build has the same version but other types, or another release of torchpass.
    #[error("the host's build does not match this one: {0}")]
    OtherBuild(String),
    /// Synced state could not be encoded or decoded, or is over the [`Limits`](crate::Limits).
    #[error("the game's state cannot be sent: {0}")]
    BadState(String),
    /// The game's code panicked inside an update. The other players saw a crash.
    #[error("the game panicked")]
    Panicked,
}

impl EndReason {
    pub(super) fn from_exit(exit: Exit, ours: &Manifest, relay: Option<&RelayStatus>) -> Self {
        match exit {
            Exit::Left => Self::Left,
            Exit::HostLeft => Self::HostLeft,
            Exit::HostLost => Self::HostLost,
            Exit::NoHost => Self::NoHost,
            Exit::StateLost => Self::StateLost,
            Exit::Unreachable(_) => match relay {
                Some(RelayStatus::Failed(error)) => Self::NoRelay(error.clone()),
                _ => Self::Unreachable,
            },
            Exit::JoinTimedOut => Self::JoinTimedOut,
            Exit::Refused(refusal) => Self::from_refusal(refusal, ours),
        }
    }

    /// What the other players are told.
    pub(super) fn goodbye(&self) -> DisconnectReason {
        match self {
            Self::Panicked | Self::BadState(_) => DisconnectReason::Crashed,
            _ => DisconnectReason::Left,
        }
    }

    fn from_refusal(refusal: Refusal, ours: &Manifest) -> Self {
        match refusal {
            Refusal::OtherProtocol => Self::OtherBuild("it has another torchpass".to_owned()),
            Refusal::OtherSession => Self::TicketExpired,
            Refusal::WrongSecret => Self::WrongSecret,
            Refusal::WrongPassword => Self::WrongPassword,
            Refusal::OtherBuild(theirs) => match ours.mismatch(&theirs) {
                Mismatch::Game(name) => Self::OtherGame(name),
                Mismatch::Version(version) => Self::OtherVersion(version),
                Mismatch::Schema(difference) => Self::OtherBuild(difference),
            },
            Refusal::TooManyGuesses => Self::TooManyGuesses,
            Refusal::Full => Self::Full,
            Refusal::Dismissed => Self::Left,
            Refusal::Expelled(LeaveReason::Kicked(why)) => Self::Kicked(why),
            Refusal::Expelled(LeaveReason::Banned(why)) => Self::Banned(why),
            Refusal::Expelled(LeaveReason::Misbehaved(how)) => Self::Misbehaved(how),
            Refusal::Expelled(reason) => Self::Kicked(reason.to_string()),
            Refusal::Replaced => Self::Replaced,
            Refusal::TooLarge { bytes, limit } => Self::BadState(format!(
                "it takes {bytes} bytes, and `Limits::max_message_bytes` is {limit}"
            )),
        }
    }
}
