//! The game's objects on this machine. Nothing here runs the game's code: hooks are only queued.

mod controls;
mod hook_queue;
mod level;
mod motion;
mod placed;
mod predictions;
mod restore;
mod tasks;
mod types;
mod world;

pub(super) use controls::HostControls;
pub(super) use hook_queue::{HookKind, LoanEnd, OwnCall, PendingHook};
pub(super) use motion::{Sight, rewind_reach};
pub use predictions::Step;
pub(super) use predictions::{OpenStep, Predictions};
pub(super) use restore::Notify;
pub(super) use tasks::{JobQueue, RunningTask, TaskFuture, lock};
pub(super) use types::{TypeEntry, Types, downcast};
pub(super) use world::{Objects, World};
