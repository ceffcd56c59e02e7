//! The rules that players follow, without sockets, threads or clocks.

mod ticket;

pub use ticket::{Ticket, TicketError};

pub(crate) use ticket::Secret;
