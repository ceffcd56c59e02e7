//! What a game sees: its registration, its session, and the context through which it reaches state.
//!
//! The [`Driver`] runs a `HostLoop` or a `ClientLoop`. They move values between the live structs and
//! the replica, and build a [`Context`] whenever the game's code is to run.

mod capture;
mod client;
mod config;
mod context;
mod dispatch;
mod driver;
mod ending;
mod event;
mod event_queue;
mod game;
mod hooks;
mod host;
mod marks;
mod methods;
mod objects;
mod pending;
mod predictor;
mod room;
mod routing;
mod saving;
mod signature;
mod standalone;
mod start_error;
mod state;
mod stepping;
mod task;
#[cfg(test)]
mod tests;
mod vetoes;

pub use config::Config;
pub use context::Context;
pub(crate) use driver::EXIT_PATIENCE;
pub use driver::{Driver, FieldStats, PlayerStats, Runner, Start, Stats};
pub use ending::EndReason;
pub use event::Event;
pub use game::Game;
pub use hooks::{MigratableHooks, forgot_the_attribute_migratable_hooks};
pub use marks::KnowsHost;
pub use methods::{Call, Methods, RpcOutcome};
pub use objects::Step;
pub use room::{AttributeError, Browser, OpenGame};
pub use signature::{
    CannotSend, ContextParameter, RpcArgument, Sender, StepParameter, TaskParameter,
    assert_argument, boxed_task,
};
pub use standalone::Session;
pub use start_error::StartError;
pub use task::{HostTask, Task};
