//! State, from the host's replica to each client's.

mod frame;
mod frame_cache;
mod receiver;
mod sender;

pub(crate) use frame::Frame;
pub(crate) use receiver::{Applied, FrameError, FrameReceiver};
pub(crate) use sender::{FrameSender, Transmit};
