//! What a game sees: its registration, its session, and the context through which it reaches state.

mod capture;
mod config;
mod context;
mod core;
mod driver;
mod event;
mod game;
mod handles;
mod hooks;
mod hosting;
mod inspect;
mod marks;
mod methods;
mod registry;
mod restore;
mod room;
mod rpc;
mod save;
mod scenery;
mod scribbles;
mod signature;
mod standalone;
mod stats;
mod steering;
mod task;

pub use config::{Config, StartError};
pub use context::Context;
pub use driver::Driver;
pub use event::Event;
pub use game::Game;
pub use hooks::{MigratableHooks, forgot_the_attribute_migratable_hooks};
pub use methods::{Call, Methods, RpcOutcome, RpcSpec, RpcTarget};
pub use room::{AttributeError, Browser, OpenGame};
pub use signature::{
    CannotSend, ContextParameter, RpcArgument, Sender, TaskParameter, assert_argument, boxed_task,
};
pub use standalone::Session;
pub use stats::{FieldStats, PlayerStats, Stats};
pub use task::{HostTask, Task};

pub(crate) use inspect::Dump;
