//! What a game can see of a change of host.

use std::time::Duration;

use crate::ids::{Epoch, PlayerId};

/// Where a session stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Phase {
    /// Waiting for the first snapshot.
    #[default]
    Joining,
    /// Hosting, or following a host.
    Playing,
    /// This host is passing the role on. Play goes on until its last frame.
    HandingOver,
    /// The host is gone, and the players are choosing the next.
    Electing,
    /// This player cannot go on without risking the game, and waits for the others. See
    /// [`play_on`](crate::Driver::play_on).
    Stranded,
    /// This player was chosen, and has yet to call [`become_host`](crate::Driver::become_host).
    Elected,
    /// Another player was chosen, and has yet to host or to be reconnected to.
    WaitingForHost,
    /// Waiting for the new host's first frame.
    Reconnecting,
    /// The game is over for this player.
    Ended,
}

/// Why the host changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MigrationReason {
    /// It passed the role on and stayed.
    HandedOver,
    /// It left.
    HostLeft,
    /// It crashed, froze or lost its connection.
    HostLost,
    /// Its process lived, but its game made no tick.
    HostStalled,
    /// Two sides of a split met again, and this one lost.
    Merged,
}

/// One change of host, as this machine saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Migration {
    /// Why it began.
    pub reason: MigrationReason,
    /// The host before it.
    pub previous_host: PlayerId,
    /// The next host, once one is chosen.
    pub elected: Option<PlayerId>,
    /// Whether that is this player.
    pub is_local: bool,
    /// The next host's epoch, once it hosts.
    pub epoch: Option<Epoch>,
    /// From this machine's last tick under the old host to its first under the new, or to now.
    pub pause: Duration,
    /// Ticks that were rolled back: those this machine had seen or, on the new host, any voter had.
    pub ticks_lost: u64,
    /// Whether hidden and private fields were reset, because a player who lacked them played on.
    pub hidden_state_lost: bool,
}
