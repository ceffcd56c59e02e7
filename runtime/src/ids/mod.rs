//! Names and units that mean the same on every machine.

mod armor;
mod asset;
mod object;
mod object_map;
mod player;
mod random;
mod reference;
mod request;

mod term;
mod text;
mod time;

pub use asset::AssetPath;
pub use object::{ObjectId, Slot};
pub use player::{Contact, ParsePlayerIdError, PlayerId, PlayerKey, SessionId};
pub use reference::Ref;
pub use request::{RequestId, TimerId};

pub use term::{Epoch, Tick};
pub use time::{GameTime, TimeSince, TimeUntil};

pub(crate) use armor::{ALPHABET, Armor, Flaw, pasted};
pub(crate) use object_map::ObjectMap;
pub(crate) use random::random_bytes;
pub(crate) use request::{InputNumber, ProcessId};
pub(crate) use term::{Term, Version};
pub(crate) use text::printable;
pub(crate) use time::LocalTime;
