//! Calls: a player's requests, the host's inbox, its calls to players, and timers.

mod deliveries;
mod effects;
mod fence;
mod inbox;
mod logic;
mod message;
mod outbox;
mod recent;
mod requests;
mod spec;
#[cfg(test)]
mod tests;
mod timers;

pub use spec::{RpcSpec, RpcTarget};

pub(crate) use deliveries::Deliveries;
pub(crate) use effects::{EffectBatch, MAX_EFFECT_BYTES};
pub(crate) use fence::{Fence, FenceId, Fences};
pub(crate) use inbox::{Inbound, Inbox};
pub(crate) use logic::{Cause, LogicCalls};
pub(crate) use message::{RequestBatch, RequestBody, WriteAck};
pub(crate) use outbox::{CallOutbox, Undelivered};
pub(crate) use requests::RequestQueue;
pub(crate) use timers::Timers;
