use super::RoomCode;

/// Why a lobby could not do what was asked. The messages are fit to show to a player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LobbyError {
    /// No room has this code.
    #[error("there is no room {0}: check the code, or ask whether the game has ended")]
    UnknownCode(RoomCode),
    /// Another room has the code that was asked for.
    #[error("there is already a room {0}")]
    CodeTaken(RoomCode),
    /// The room has as many members as it holds.
    #[error("the room is full")]
    Full,
    /// The service does not let this player do that, for this reason: a ban, say, or a permission
    /// that the login lacks.
    #[error("the lobby server does not allow this: {0}")]
    NotAllowed(String),
    /// The room was closed.
    #[error("the room has closed")]
    Closed,
    /// The room names no host that this version of torchpass can read.
    #[error("room {0} has no game that this version can join")]
    NoGame(RoomCode),
    /// The service did not accept the credentials.
    #[error("the lobby server refused the login: check the credentials")]
    LoginRefused,
    /// The service did not answer, for this reason.
    #[error("cannot reach the lobby: {0}")]
    Unreachable(String),
    /// The lobby's or the service's settings are wrong, in this way.
    #[error("the lobby is not set up correctly: {0}")]
    Setup(String),
}

impl LobbyError {
    pub(crate) fn no_answer() -> Self {
        Self::Unreachable("it did not answer in time".into())
    }
}
