//! Who hosts, who follows, and what they tell each other.
//!
//! A [`Node`] takes messages and the time, and gives back commands and notices. It has no sockets,
//! threads, clocks or randomness of its own, so the same code runs over QUIC and in the simulator.

mod calls;
mod clock;
mod election;
mod ending;
mod follow;
mod greeting;
mod handover;
mod host;
mod inbox;
mod inspect;
mod join;
mod links;
mod lobby_error;
mod local;
mod merge;
mod message;
mod migration;
mod node;
mod player;
mod rare;
mod receive;
mod replication;
mod requests;
mod roster;
mod settings;
mod status;
mod steering;
mod succession;
#[cfg(test)]
mod tests;
mod ticket;
mod ticking;
mod upkeep;

pub use ending::EndReason;
pub use lobby_error::LobbyError;
pub use message::Delivery;
pub use migration::{Migration, MigrationReason, Phase};
pub use player::Player;
pub use steering::ControlError;
pub use succession::Election;
pub use ticket::{Ticket, TicketError};

pub(crate) use inbox::Inbound;
pub(crate) use local::{Command, ProtocolEvent};
pub(crate) use message::{Message, RequestBody};
pub(crate) use node::Node;
pub(crate) use rare::RarePath;
pub(crate) use roster::RosterChange;
pub(crate) use settings::Settings;
pub(crate) use ticket::Secret;
