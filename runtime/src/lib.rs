//! State sync and host migration for player-hosted multiplayer games.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod ids;
mod lint;
pub mod lobby;
mod net;
mod protocol;
mod replica;
mod schema;
mod session;
pub mod sim;
mod world;

pub use ids::{
    AssetPath, Contact, Epoch, GameTime, ObjectId, ParsePlayerIdError, PlayerId, PlayerKey, Ref,
    RequestId, SessionId, Tick, TimeSince, TimeUntil, TimerId,
};
pub use net::{Delivery, Identity, IdentityError, NetError, Relays, Transport, TransportEvent};
pub use protocol::{
    ControlError, Election, EndReason, Migration, MigrationReason, Phase, Player, Ticket,
    TicketError,
};
pub use replica::{LeaveReason, Orphan, RequestError, Snapshot, SnapshotError};
pub use schema::{
    Handle, Limits, Migratable, RefRewriter, RewriteRefs, SnapshotReader, SnapshotWriter, SyncMap,
    SyncVec,
};
pub use session::{
    AttributeError, Browser, Call, Config, Context, Driver, Event, FieldStats, Game, HostTask,
    MigratableHooks, OpenGame, PlayerStats, Session, StartError, Stats, Task,
};
pub use torchpass_macros::{Migratable, RewriteRefs, check, host_task, methods, rpc};

/// What most games need, for `use torchpass::prelude::*`.
pub mod prelude {
    pub use std::time::Duration;

    pub use crate::{
        AssetPath, Config, Context, EndReason, Event, Game, HostTask, LeaveReason, Migratable,
        MigratableHooks, ObjectId, Orphan, PlayerId, Ref, RewriteRefs, Session, Ticket, TimeSince,
        TimeUntil, TimerId, host_task, rpc,
    };
}
