//! A player's input, from the game's frames to the host's steps.

mod inbox;
mod kind;
mod message;
mod queue;
mod sampler;

pub use kind::{Input, assert_input};

pub(crate) use inbox::{DueInput, InputInbox};
pub(crate) use kind::{InputKind, InputValues};
pub(crate) use message::InputBatch;
pub(crate) use queue::InputQueue;
pub(crate) use sampler::InputSampler;
