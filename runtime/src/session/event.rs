use std::sync::Arc;

use super::ending::EndReason;
use crate::{
    ids::{AssetPath, ObjectId, PlayerId, RequestId, Tick},
    lobby::RoomEvent,
    membership::{Phase, Ticket},
    net::RelayStatus,
    replica::{LeaveReason, RequestError, Snapshot},
};

/// Something that happened, returned by [`Session::update`](crate::Session::update) in order.
///
/// Hooks have already run by then. Events about players reach everyone, though their hooks run
/// only on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// This machine started a new game. The twin of `on_session_start`.
    SessionStarted,
    /// This machine started a game with [`host_saved`](crate::Session::host_saved).
    #[non_exhaustive]
    Loaded {
        /// What the saved game has and this build does not: a type as `Ghost`, a field as
        /// `Unit.mana`, one inside a value as `Unit.stats.luck`, and a timer as `Round.finish()`.
        skipped: Vec<String>,
    },
    /// More has come of a world that takes a while to send: a joiner's first, or a large change. It
    /// comes at most once in an update, and last with all of it received. It starts again if the host changes, or
    /// was lost for a while.
    #[non_exhaustive]
    Downloading {
        /// Bytes so far, as they travel.
        received: u64,
        /// Bytes in all.
        total: u64,
    },
    /// This machine has its first snapshot, so [`cx`](crate::Session::cx) works.
    Joined,
    /// A tick was made or applied. The twin of `on_host_update`.
    #[non_exhaustive]
    Ticked {
        /// Its number. A machine that falls behind skips some.
        tick: Tick,
    },
    /// A new player is in. A joiner gets one for each player who is there, itself included.
    #[non_exhaustive]
    PlayerJoined {
        /// Who.
        player: PlayerId,
    },
    /// A player came back to the state that they left.
    #[non_exhaustive]
    PlayerRestored {
        /// Who.
        player: PlayerId,
    },
    /// A player has gone.
    #[non_exhaustive]
    PlayerLeft {
        /// Who.
        player: PlayerId,
        /// Why.
        reason: LeaveReason,
        /// Whether they were the host.
        was_host: bool,
    },
    /// An absent player's state was dropped, or given to another. The twin of `on_player_forgotten`.
    #[non_exhaustive]
    PlayerForgotten {
        /// Who.
        player: PlayerId,
    },
    /// The host keeps the state of as many absent players as it can. When one more leaves, the
    /// longest absent is forgotten, unless the game [forgets](crate::Context::forget_player) another.
    #[non_exhaustive]
    AbsentLimitReached {
        /// The longest absent.
        next: PlayerId,
    },
    /// A component appeared. The twin of `on_spawn`.
    #[non_exhaustive]
    Spawned {
        /// Its object.
        object: ObjectId,
        /// Its type's stable name.
        component: Arc<str>,
    },
    /// A component was removed. The twin of `on_despawn`.
    #[non_exhaustive]
    Despawned {
        /// Its object.
        object: ObjectId,
        /// Its type's stable name.
        component: Arc<str>,
        /// Whether the object has only [left this player's view](crate::Context::has_left_view), and lives on.
        has_left_view: bool,
    },
    /// An object has another owner, or none. Its fields are already up to date.
    #[non_exhaustive]
    OwnerChanged {
        /// The object.
        object: ObjectId,
        /// Its owner now.
        owner: Option<PlayerId>,
    },
    /// A visit to a level began, or was under way when this machine joined. Load the level, and
    /// [`place`](crate::Context::place) its objects.
    #[non_exhaustive]
    LevelChanged {
        /// The level.
        level: AssetPath,
    },
    /// A new host has rolled the game back to before its first level. Unload the one that is shown.
    LevelCleared,
    /// The host [paused](crate::Context::set_paused) the game's clock, or started it again.
    #[non_exhaustive]
    PauseChanged {
        /// Whether it stands still now.
        is_paused: bool,
    },
    /// The host set a [variable](crate::Context::variable).
    #[non_exhaustive]
    VariableChanged {
        /// Its name.
        name: String,
    },
    /// A call that this machine sent had no effect, or may have had none.
    #[non_exhaustive]
    RequestFailed {
        /// What [`send`](crate::Context::send) returned.
        request: RequestId,
        /// Why.
        error: RequestError,
    },
    /// The twin of `on_before_capture`.
    BeforeCapture,
    /// The twin of `on_after_restore`.
    AfterRestore,
    /// This machine is taking over without hidden and private fields, which are back at their
    /// defaults. It comes before [`Event::AfterRestore`].
    HiddenStateLost,
    /// This machine took over. The twin of `on_became_host`.
    #[non_exhaustive]
    BecameHost {
        /// The host before.
        previous: PlayerId,
    },
    /// Another machine took over. The twin of `on_host_changed`.
    #[non_exhaustive]
    HostChanged {
        /// The host before.
        previous: PlayerId,
        /// The host now.
        new: PlayerId,
    },
    /// This machine is no longer the host. The twin of `on_lost_host`.
    LostHost,
    /// This player has lost the host, and waits for the others to come back. Its calls and owner
    /// writes are kept. Show that, and offer to [`play_on`](crate::Driver::play_on).
    #[non_exhaustive]
    Stranded {
        /// Whether this machine holds the whole game, so that playing on would lose no hidden state.
        is_whole: bool,
        /// False if it holds only a [view](crate::View) of the world, and so can only wait or leave.
        can_play_on: bool,
    },
    /// This machine hosted one side of a split, and the other side's game goes on in its place. Or it
    /// is leaving, and could reach nobody to hand the game to. Either way, the snapshot may be the
    /// only copy of this play. It comes before [`Event::LostHost`] or [`Event::Ended`].
    #[non_exhaustive]
    PlayDropped {
        /// This side's game as it ended, to save or to take things from.
        snapshot: Snapshot,
    },
    /// Nobody could take over cleanly if the host went now: this is what is wrong with the first of the
    /// [`candidates`](crate::Driver::candidates). Ask the host to stay, or to save. It comes again if that changes.
    #[non_exhaustive]
    SuccessionAtRisk {
        /// The players who cannot reach it, and would be left behind.
        cut_off: Vec<PlayerId>,
        /// Whether it is more than 1.5 s behind the host, which a crash would lose.
        is_behind: bool,
    },
    /// What [`Event::SuccessionAtRisk`] told of has been over for 5 s, or nobody is left to host.
    SuccessionRiskOver,
    /// In a game with [views](crate::View), an heir's [backup](crate::Driver::backups) is over 2 s old, or has not come in that
    /// time. If the host crashed now, the game might go back that far.
    #[non_exhaustive]
    BackupLate {
        /// Who.
        heir: PlayerId,
    },
    /// What [`Event::BackupLate`] told of has been over for 5 s, or that player is no longer an heir.
    #[non_exhaustive]
    BackupCaughtUp {
        /// Who.
        heir: PlayerId,
    },
    /// The next host was chosen. In [manual mode](crate::Config::manual_migration) the game must
    /// act on it. It comes again if that player is passed over.
    #[non_exhaustive]
    HostElected {
        /// Who.
        elected: PlayerId,
        /// Whether that is this player.
        is_local: bool,
    },
    /// The host that [`wait_for_host`](crate::Driver::wait_for_host) waited for has taken over.
    #[non_exhaustive]
    HostReady {
        /// Who.
        host: PlayerId,
    },
    /// Nobody caught up for a [`hand_over`](crate::Driver::hand_over), so this machine still hosts.
    HandoverFailed,
    /// The [phase](crate::Driver::phase) changed.
    #[non_exhaustive]
    PhaseChanged {
        /// The phase now.
        phase: Phase,
    },
    /// There is a [ticket](crate::Driver::ticket), or a fresher one.
    #[non_exhaustive]
    TicketChanged {
        /// The ticket.
        ticket: Ticket,
    },
    /// This player's [relay](crate::Config::relays) was reached, or has failed. Play through it pauses until it
    /// is back.
    #[non_exhaustive]
    RelayChanged {
        /// How things stand now.
        status: RelayStatus,
    },
    /// A join is about to end, and this player in its ticket never answered.
    #[non_exhaustive]
    Unreached {
        /// Who.
        player: PlayerId,
        /// Where they were looked for, in words.
        tried: String,
    },
    /// News of the game's room, with [`Config::lobby`](crate::Config::lobby).
    Room(RoomEvent),
    /// A call on [`Context`](crate::Context) changed nothing, because it was not allowed.
    #[non_exhaustive]
    CallIgnored {
        /// The method.
        call: &'static str,
        /// Why, such as that only the host may call it.
        why: &'static str,
    },
    /// The game is over for this player, or the join failed. It is the last event.
    #[non_exhaustive]
    Ended {
        /// Why.
        reason: EndReason,
    },
}
