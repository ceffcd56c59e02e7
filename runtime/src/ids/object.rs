use std::{fmt, num::NonZeroU64};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uuid::Uuid;

use super::{Epoch, PlayerId, Term};

/// Names an object on every machine. It is never reused.
///
/// The default is [`ObjectId::NULL`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    // Laid out as a UUID whose version digit is the kind, so that players and placed objects keep
    // their UUIDs. No kind is zero, which makes `Option<Ref<T>>` free.
    high: NonZeroU64,
    low: u64,
}

const KIND_SHIFT: u32 = 12;
const NULL: u64 = 0x1;
const PLACED: u64 = 0x5;
const PLAYER: u64 = 0x8;
const SYSTEM: u64 = 0x9;
const SPAWNED: u64 = 0xa;
const LOCAL: u64 = 0xb;

impl ObjectId {
    /// Names no object.
    pub const NULL: Self = Self::new(NULL, 0, 0);

    /// The object that holds every system.
    pub const SYSTEM: Self = Self::new(SYSTEM, 0, 0);

    const fn new(kind: u64, high: u64, low: u64) -> Self {
        match NonZeroU64::new(high & !(0xf << KIND_SHIFT) | kind << KIND_SHIFT) {
            Some(high) => Self { high, low },
            None => panic!("no kind is zero"),
        }
    }

    fn scoped(epoch: u32, nonce: u32, serial: u64) -> Self {
        let nonce = u64::from(nonce);
        let high = u64::from(epoch) << 32 | (nonce & 0x0fff_f000) << 4 | nonce & 0xfff;
        Self::new(SPAWNED, high, serial)
    }

    /// The id of the `serial`th object spawned in `term`.
    pub(crate) fn spawned(term: Term, serial: u64) -> Self {
        Self::scoped(term.epoch.get(), term.nonce, serial)
    }

    /// An id that needs no host to give it out. No term has its epoch.
    pub(super) fn hashed(high: u32, low: u64) -> Self {
        Self::scoped(0, high, low)
    }

    /// The id of the object called `name` in one visit to a level.
    pub(crate) fn placed(visit: ObjectId, name: &str) -> Self {
        let visit = Uuid::from_u64_pair(visit.high.get(), visit.low);
        let (high, low) = Uuid::new_v5(&visit, name.as_bytes()).as_u64_pair();
        Self::new(PLACED, high, low)
    }

    pub(crate) fn local(serial: u64) -> Self {
        Self::new(LOCAL, 0, serial)
    }

    pub(super) fn halves(self) -> (u64, u64) {
        (self.high.get(), self.low)
    }

    pub(super) fn spawned_from_halves(high: u64, low: u64) -> Self {
        Self::new(SPAWNED, high, low)
    }

    fn kind(self) -> u64 {
        self.high.get() >> KIND_SHIFT & 0xf
    }

    /// Whether this names no object.
    pub fn is_null(self) -> bool {
        self.kind() == NULL
    }

    /// Whether the object exists on this machine only.
    pub fn is_local(self) -> bool {
        self.kind() == LOCAL
    }

    /// Whether the object comes from the level.
    pub fn is_placed(self) -> bool {
        self.kind() == PLACED
    }

    /// The player whose state this object holds, if it is a player's own object.
    pub fn player(self) -> Option<PlayerId> {
        let id = u128::from(self.high.get()) << 64 | u128::from(self.low);
        (self.kind() == PLAYER).then_some(PlayerId(id))
    }

    /// Whether it is in every view, as systems and the players' own state are.
    pub(crate) fn is_always_seen(self) -> bool {
        matches!(self.kind(), SYSTEM | PLAYER)
    }

    /// Whether this was spawned after `earlier`, in the same history.
    pub(crate) fn is_spawned_after(self, earlier: Self) -> bool {
        self.kind() == SPAWNED && self > earlier
    }

    /// The id `count` places after this one, among those spawned in the same term.
    pub(crate) fn offset(self, count: u64) -> Option<Self> {
        let low = self.low.checked_add(count)?;
        (count == 0 || self.kind() == SPAWNED).then_some(Self { low, ..self })
    }

    /// The first of `SIZE` neighbouring ids, and this one's place among them.
    #[inline]
    pub(super) fn page<const SIZE: usize>(self) -> (Self, usize) {
        let place = self.low % SIZE as u64;
        let low = self.low - place;
        (Self { low, ..self }, place as usize)
    }

    fn form(self) -> Form {
        let high = self.high.get();
        match self.kind() {
            SYSTEM => Form::System,
            PLAYER => Form::Player(high, self.low),
            PLACED => Form::Placed(high, self.low),
            SPAWNED => {
                let nonce = (high >> 4 & 0x0fff_f000 | high & 0xfff) as u32;
                Form::Spawned((high >> 32) as u32, nonce, self.low)
            }
            _ => Form::Null,
        }
    }
}

/// How an id is sent and saved: in parts, which pack to a few bytes in a column. A local object
/// has no form, so it arrives as null.
#[derive(Serialize, Deserialize)]
#[serde(rename = "ObjectId")]
enum Form {
    Null,
    System,
    Spawned(u32, u32, u64),
    Player(u64, u64),
    Placed(u64, u64),
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.form().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Form::deserialize(deserializer)? {
            Form::Null => Self::NULL,
            Form::System => Self::SYSTEM,
            Form::Spawned(epoch, nonce, serial) => Self::scoped(epoch, nonce, serial),
            Form::Player(high, low) => Self::new(PLAYER, high, low),
            Form::Placed(high, low) => Self::new(PLACED, high, low),
        })
    }
}

impl Default for ObjectId {
    fn default() -> Self {
        Self::NULL
    }
}

impl From<PlayerId> for ObjectId {
    fn from(player: PlayerId) -> Self {
        let id = Self::new(PLAYER, (player.0 >> 64) as u64, player.0 as u64);
        if id.player() == Some(player) {
            id
        } else {
            Self::NULL
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form() {
            Form::Null if self.is_local() => write!(f, "local {}", self.low),
            Form::Null => f.write_str("null"),
            Form::System => f.write_str("system"),
            Form::Spawned(epoch, nonce, serial) => {
                write!(f, "object {}.{nonce:x}.{serial}", Epoch::new(epoch))
            }
            Form::Player(high, _) => write!(f, "player {:08x}", high >> 32),
            Form::Placed(high, _) => write!(f, "placed {:08x}", high >> 32),
        }
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ObjectId({self})")
    }
}

/// A row's place in a replica's columns. The host picks it, and every replica agrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub(crate) u32);

impl Slot {
    #[inline]
    pub(crate) fn at(index: usize) -> Self {
        Self(u32::try_from(index).expect("a column holds fewer than 2^32 rows"))
    }

    /// The place, from zero. Slots are dense, so a list can be indexed by them.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
