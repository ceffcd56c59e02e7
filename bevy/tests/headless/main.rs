//! Several headless apps in one process, on the simulated network unless a module says otherwise.

#[cfg(feature = "asset")]
mod assets;
mod entities;
mod foreign;
mod hierarchy;
mod hooks;
mod lifecycle;
mod lints;
mod migration;
mod ownership;
mod party;
mod placed;
mod random;
#[cfg(feature = "quic")]
mod sockets;

mod prelude {
    pub(crate) use std::time::Duration;

    pub(crate) use bevy::prelude::*;
    pub(crate) use bevy_torchpass::prelude::*;

    pub(crate) use crate::party::*;
}
