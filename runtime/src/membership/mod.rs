//! Who is in the game, and who hosts it.
//!
//! A [`Node`] takes messages and the time through `handle_*`, and gives commands and events through
//! `poll_*`. It reads the replica and never writes to it. It has no sockets, threads, clocks or
//! randomness of its own, so the same code runs over QUIC and in the simulator.

mod control;
mod credentials;
mod election;
mod entropy;
mod event;
mod follower;
mod game_clock;
mod guesses;
mod handover;
mod handshake;
mod heartbeat;
mod join;
mod links;
mod local_clock;
mod merge;
mod mesh;
mod message;
mod migration;
mod node;
mod outage;
mod password;
mod peers;
mod player;
mod policy;
mod rare;
mod reach;
mod role;
mod roster;
mod settings;
mod status;
mod succession;
#[cfg(test)]
mod tests;
mod ticket;

pub use control::ControlError;
pub use message::Delivery;
pub use migration::{Migration, MigrationReason, Phase};
pub use player::Player;
pub use policy::Election;
pub use ticket::{Ticket, TicketError};

pub(crate) use event::{AppliedTick, Exit, Promotion, ProtocolEvent, Rollback, Takeover};
pub(crate) use handover::{Handoff, Progress, Unsent, Urgency};
pub(crate) use links::Command;
pub(crate) use local_clock::Now;
pub(crate) use message::{
    DisconnectReason, Message, Messages, Packet, Payload, PayloadKind, Refusal,
};
pub(crate) use node::Node;
pub(crate) use peers::{Subscriber, SubscriptionId};
pub(crate) use rare::{RarePath, RarePaths};

pub(crate) use roster::{Arrival, MAX_ABSENT, Roster, RosterChange};
pub(crate) use settings::{ANSWER_POLL, Settings};
pub(crate) use status::{Holding, is_plausible};
#[cfg(test)]
pub(crate) use status::{PeerRole, Status};
pub(crate) use succession::succession;
#[cfg(test)]
pub(crate) use ticket::Secret;
