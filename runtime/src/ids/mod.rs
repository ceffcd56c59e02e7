//! Names and units that mean the same on every machine.

mod armor;
mod asset;
mod object;
mod object_map;
mod player;
mod reference;
mod request;
mod room_code;
mod term;
mod text;
mod time;

pub use asset::AssetPath;
pub use object::ObjectId;
pub use player::{Contact, ParsePlayerIdError, PlayerId, PlayerKey, SessionId};
pub use reference::Ref;
pub use request::{RequestId, TimerId};
pub use room_code::{RoomCode, RoomCodeError};
pub use term::{Epoch, Tick};
pub use time::{GameTime, TimeSince, TimeUntil};

#[cfg(test)]
pub(crate) use armor::ALPHABET;
pub(crate) use armor::{Armor, Flaw};
pub(crate) use object::Slot;
pub(crate) use object_map::ObjectMap;
pub(crate) use request::ProcessId;
pub(crate) use term::{Term, Version};
pub(crate) use text::printable;
pub(crate) use time::LocalTime;
