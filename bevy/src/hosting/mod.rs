//! Host-only systems, and how a new host's go on from where the last host's stopped.
//!
//! To a system that has never run, the whole world is `Added`. So each tick says which of its newest
//! components the host's systems have yet to see, and a new host sets its systems' clocks by that.

mod backlog;
mod condition;
mod schedules;

pub(crate) use backlog::{Additions, Backlog, HiddenBacklog};
pub(crate) use condition::Hosting;
pub use condition::is_host;
pub(crate) use schedules::HostSystems;
