//! State sync and host migration for player-hosted multiplayer games.

mod ids;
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
