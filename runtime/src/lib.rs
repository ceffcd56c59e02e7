//! State sync and host migration for player-hosted multiplayer games.

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod ids;
mod lint;
pub mod lobby;
mod net;
mod protocol;
mod schema;
pub mod sim;

pub use ids::{
    AssetPath, Contact, Epoch, GameTime, ObjectId, PlayerId, PlayerKey, Ref, RequestId, SessionId,
    Tick, TimeSince, TimeUntil, TimerId,
};
pub use net::{Delivery, Identity, IdentityError, NetError, Relays, Transport, TransportEvent};
pub use protocol::{Ticket, TicketError};
pub use schema::{
    Handle, Limits, Migratable, RefRewriter, RewriteRefs, SnapshotReader, SnapshotWriter, SyncMap,
    SyncVec,
};
pub use torchpass_macros::{Migratable, RewriteRefs, check, host_task, methods, rpc};
