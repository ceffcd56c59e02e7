//! State sync and host migration for player-hosted multiplayer games.
//!
//! Derive [`Migratable`](derive@Migratable) on a struct and mark its fields `#[sync]`. Register it
//! with a [`Game`], start a [`Session`], call [`update`](Session::update) each frame, and reach
//! state through a [`Context`]. When the host leaves or crashes, another player takes over in
//! place.
//!
//! ```no_run
//! use torchpass::prelude::*;
//!
//! #[derive(Migratable, Default)]
//! struct Score {
//!     #[sync]
//!     points: u32,
//! }
//!
//! let game = Game::new("score", "1").system::<Score>();
//! let mut session = Session::host(game, Config::default())?;
//! session.update();
//! if let Some(mut cx) = session.cx() {
//!     cx.with(Ref::system(), |score: &mut Score, _| score.points += 1);
//! }
//! # Ok::<(), torchpass::StartError>(())
//! ```
//!
//! The manual is in the repository's `docs` folder. To test a game under faults, see [`sim`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `quic` (default) | The built-in transport. Without it, give [`Config`] a [`Transport`], or play [offline](Config::offline). |
//! | `lan` | A [`lobby`] on the local network, through mDNS |
//! | `nats` | A [`lobby`] on a NATS server |
//! | `slotmap-1` | Keys of slotmap 1 as [`Handle`]s |
//! | `glam-0-32`, `glam-0-33`, `glam-0-34` | [`Blend`] for that version's vectors and quaternions |
//! | `bevy-0-19` | Impls for Bevy's types, which `bevy_torchpass` turns on |

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod codec;
mod compat;
mod ids;
mod input;
mod interest;
mod lint;
pub mod lobby;
mod membership;
mod net;
mod platform;
mod replica;
mod replication;
mod rpc;
mod schema;
mod session;
pub mod sim;
mod smoothing;
mod store;

pub use codec::Limits;
pub use ids::{
    AssetPath, Contact, Epoch, GameTime, ObjectId, ParsePlayerIdError, PlayerId, PlayerKey, Ref,
    RequestId, SessionId, Tick, TimeSince, TimeUntil, TimerId,
};
pub use input::Input;
pub use membership::{
    ControlError, Delivery, Election, Migration, MigrationReason, Phase, Player, Ticket,
    TicketError,
};
pub use net::{
    Identity, IdentityError, LinkPath, NetError, RelayError, RelayStatus, Relays, Transport,
    TransportCapabilities, TransportEvent,
};
pub use replica::{
    Backup, Group, LeaveReason, Orphan, RequestError, Snapshot, SnapshotError, View,
};
pub use schema::{
    Handle, Migratable, RefRewriter, RewriteRefs, SnapshotReader, SnapshotWriter, SyncMap, SyncVec,
};
pub use session::{
    AttributeError, Browser, Call, Config, Context, Driver, EndReason, Event, FieldStats, Game,
    HostTask, MigratableHooks, OpenGame, PlayerStats, Session, StartError, Stats, Task,
};
pub use smoothing::{Blend, Smooth};
pub use torchpass_macros::{Input, Migratable, RewriteRefs, check, host_task, input, methods, rpc};

/// For engines that keep the live structs in a world of their own, as `bevy_torchpass` does.
///
/// Implement [`Store`](engine::Store) on that world, and drive it with a [`Runner`](engine::Runner).
pub mod engine {
    pub use crate::{
        ids::Slot,
        replica::TypeIndex,
        schema::{Handles, LiveRow},
        session::{KnowsHost, Runner, Start, Step},
        store::{Edit, Rows, Store},
    };
}

/// What most games need, for `use torchpass::prelude::*`.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::{
        AssetPath, Config, Context, EndReason, Event, Game, HostTask, Input, LeaveReason,
        Migratable, MigratableHooks, ObjectId, Orphan, PlayerId, Ref, RewriteRefs, Session, Ticket,
        TimeSince, TimeUntil, TimerId, View, host_task, input, rpc,
    };
}
