//! State, from the host's replica to each client's.

mod assembler;
mod backup_receiver;
mod backups;
mod baseline;
mod cap;
mod client;
mod frame;
mod frame_cache;
mod gauge;
mod intake;
mod outlet;
mod parts;
mod piece;
mod receiver;
mod repairs;
mod sender;
mod shards;
#[cfg(test)]
mod tests;
mod throughput;
mod turn;
mod uplink;
mod views;
mod window;

pub(crate) use assembler::Assembler;
pub(crate) use backup_receiver::BackupReceiver;
pub(crate) use frame::{Frame, FrameAck, Notice};
pub(crate) use intake::Intake;
pub(crate) use piece::Piece;
pub(crate) use receiver::{Applied, FrameError, FrameReceiver};
pub(crate) use repairs::Repairs;
pub(crate) use sender::FrameSender;
pub(crate) use turn::{Channel, Sealed, Transmit};
