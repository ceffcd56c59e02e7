//! Room codes and lists of open games, on a service of your choice.
//!
//! A lobby is a convenience: if it is slow or dead, play and migration go on. Give one to
//! [`Config::lobby`](crate::Config::lobby), and the session does the rest. To use another service,
//! implement [`Lobby`] and run [`check_conformance`] on it.

mod announcement;
mod conformance;
mod error;
#[cfg(feature = "lan")]
mod lan;
mod membership;
mod memory;
#[cfg(feature = "nats")]
mod nats;
mod new_room;
mod news;
mod provider;
mod queue;
mod room;
mod room_code;
#[cfg(any(feature = "nats", feature = "lan"))]
mod seal;

pub use announcement::{Announcement, Stage};
pub use conformance::{ConformanceError, check_conformance};
pub use error::LobbyError;
#[cfg(feature = "lan")]
pub use lan::LanLobby;
pub use memory::{MemoryLobby, MemoryService};
#[cfg(feature = "nats")]
pub use nats::{NatsConfig, NatsLobby};
pub use new_room::{NewRoom, Visibility};
pub use news::RoomEvent;
pub use provider::{Capabilities, Departure, Lobby, LobbyEvent};
pub use room::{Attributes, Room};
pub use room_code::{RoomCode, RoomCodeError};

pub(crate) use announcement::{ANNOUNCEMENT_KEY, GAME_KEY, merged_ticket};
pub(crate) use membership::RoomMembership;
pub(crate) use room::{MAX_KEY_BYTES, MAX_ROOM_ATTRIBUTES, MAX_VALUE_BYTES};
