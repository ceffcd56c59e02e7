//! Several headless apps in one process, on the simulated network unless a module says otherwise.

#[cfg(feature = "asset")]
mod assets;
mod entities;
mod foreign;
mod golden;
mod hierarchy;
mod hooks;
mod host_systems;
mod lifecycle;
mod lints;
mod messages;
mod migration;
mod motion;
mod operations;
mod ownership;
mod party;
mod placed;
mod quitting;
mod random;
#[cfg(feature = "quic")]
mod sockets;
mod states;
mod time;
mod views;

mod prelude {
    pub(crate) use std::time::Duration;

    pub(crate) use bevy::prelude::*;
    pub(crate) use bevy_torchpass::{prelude::*, sim::Cluster};

    pub(crate) use crate::party::*;
}
