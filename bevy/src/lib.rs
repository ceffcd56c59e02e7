#![doc = include_str!("../README.md")]

mod app;
#[cfg(feature = "asset")]
pub mod asset;
mod bridge;
mod commands;
mod components;
mod context;
mod entities;
mod hosting;
mod input;
mod messages;
mod mirror;
mod parcel;
mod parking;
mod plugin;
mod queries;
mod queue;
mod registry;
mod removals;
mod sealed;
mod seen;
mod session;
pub mod sim;
mod smoothing;
mod state;
mod storage;
mod synced_state;
mod templates;
mod time;
mod views;
mod warnings;

pub use app::SyncAppExt;
pub use bridge::StartFailed;
pub use commands::{SessionCommandsExt, SessionEntityCommandsExt, SessionWorldExt};
pub use components::{LeftView, Mine, OutOfView, Owner, Placed, SyncId, Synced};
pub use context::ContextExt;
pub use hosting::is_host;
pub use input::{InputStep, Predicted, Step, Stepping};
pub use messages::{FromPlayer, Payload};
pub use mirror::ForeignComponent;
pub use plugin::{SessionSystems, TorchpassPlugin};
pub use seen::Seen;
pub use session::{Session, is_client};
pub use state::{InGame, SessionPhase};
pub use time::Shared;
pub use torchpass::Event as SessionEvent;
pub use views::{ViewGroup, Viewer};

/// The core, for a crate that derives nothing and so need not depend on it.
pub use torchpass;

/// What most games need, for `use bevy_torchpass::prelude::*`. No name in it is in Bevy's prelude.
pub mod prelude {
    pub use torchpass::{
        Config, Context, EndReason, HostTask, Input, LeaveReason, Migratable, MigratableHooks,
        Orphan, PlayerId, RewriteRefs, Ticket, TimeSince, TimeUntil, host_task, input, rpc,
    };

    pub use crate::{
        ContextExt as _, FromPlayer, InGame, InputStep, LeftView, Mine, OutOfView, Owner, Placed,
        Predicted, Seen, Session, SessionCommandsExt as _, SessionEntityCommandsExt as _,
        SessionEvent, SessionPhase, SessionSystems, SessionWorldExt as _, Shared, StartFailed,
        Step, Stepping, SyncAppExt as _, SyncId, Synced, TorchpassPlugin, ViewGroup, Viewer,
        is_client, is_host,
    };
}
