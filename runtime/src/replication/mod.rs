//! State, from the host's replica to each client's.

mod frame;
mod frame_cache;
mod receiver;
mod sender;
#[cfg(test)]
mod tests;

pub(crate) use frame::{Frame, FrameAck};
pub(crate) use receiver::{Applied, FrameError, FrameReceiver};
pub(crate) use sender::{FrameSender, Transmit};
