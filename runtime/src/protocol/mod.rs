//! The rules that players follow, without sockets, threads or clocks.

mod lobby_error;
mod ticket;

pub use lobby_error::LobbyError;
pub use ticket::{Ticket, TicketError};

pub(crate) use ticket::Secret;
