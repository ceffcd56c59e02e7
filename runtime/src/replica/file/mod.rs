//! Saved games.

mod convert;
mod document;
mod envelope;
mod error;
mod format;
mod load;
mod replace;
mod save;

use std::{fmt, fs::File, io::Read, path::Path, sync::Arc};

use self::{
    document::{About, Cast, Document},
    replace::replace_file,
};
use crate::{
    codec::{DecodeBudget, Limits, cbor},
    ids::{GameTime, PlayerId, PlayerKey, printable},
    platform::require_files,
};

pub use error::SnapshotError;

pub(crate) use convert::Conversions;
pub(crate) use load::Loaded;

/// What each byte of a file adds to the memory that it may decode to. A row takes less in a file
/// than in memory, and a game that grew past the limits in play must still load.
const MEMORY_PER_FILE_BYTE: usize = 8;

/// A whole game at one tick, to host from later.
///
/// Everything in it goes by name, so a later build can load it. It holds neither the game's ticket
/// nor its password, but it does hold hidden state, unencrypted.
#[derive(Clone)]
pub struct Snapshot {
    about: Arc<About>,
    file: Arc<Vec<u8>>,
}

impl Snapshot {
    /// Reads a file that [`save`](Self::save) wrote.
    ///
    /// # Errors
    ///
    /// If it cannot be read, is not a saved game, is damaged, or has a newer format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SnapshotError> {
        let path = path.as_ref();
        let failed = |source| SnapshotError::Read {
            path: path.into(),
            source,
        };
        require_files().map_err(failed)?;
        let mut file = File::open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        let mut read = |count: usize, bytes: &mut Vec<u8>| {
            let mut part = Read::take(&mut file, count as u64);
            part.read_to_end(bytes).map_err(failed)
        };
        // The header comes first, so that a huge file of another kind is never read.
        read(envelope::HEADER_BYTES, &mut bytes)?;
        let body_bytes = envelope::body_len(&bytes)?;
        read(body_bytes + 1, &mut bytes)?;
        Self::from_bytes(bytes)
    }

    /// Takes what [`as_bytes`](Self::as_bytes) gave.
    ///
    /// # Errors
    ///
    /// If it is not a saved game, is damaged, or has a newer format.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SnapshotError> {
        let file = bytes.into();
        let body = envelope::open(&file)?;
        let document: Document<serde::de::IgnoredAny> =
            cbor::decode(body, &mut envelope_budget(body)).map_err(SnapshotError::malformed)?;
        Ok(Self {
            about: Arc::new(document.about),
            file: Arc::new(file),
        })
    }

    /// Writes a file that only its owner can read. Whatever happens, `path` holds either what it did
    /// before or the whole snapshot.
    ///
    /// # Errors
    ///
    /// If it cannot be written. The folder must exist, and a browser has none: see [`as_bytes`](Self::as_bytes).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), SnapshotError> {
        let path = path.as_ref();
        replace_file(path, &self.file).map_err(|source| SnapshotError::Write {
            path: path.into(),
            source,
        })
    }

    /// The same bytes as the file, for a store of your own.
    pub fn as_bytes(&self) -> &[u8] {
        &self.file
    }

    /// The name of the game, made safe to print.
    pub fn game(&self) -> String {
        printable(&self.about.game)
    }

    /// The version of the game that made it, made safe to print.
    pub fn version(&self) -> String {
        printable(&self.about.version)
    }

    /// The game's clock. A game hosted from the snapshot counts on from here.
    pub fn time(&self) -> GameTime {
        self.about.time
    }

    /// Whether hidden state is missing: it is [partial](crate::Session::capture_partial), or its game
    /// once [played on](crate::Driver::play_on) without that state or was loaded from such a save.
    pub fn lacks_hidden_state(&self) -> bool {
        self.about.lacks_hidden_state
    }

    /// Whether hidden state is lost in loading this very file.
    pub(crate) fn is_partial(&self) -> bool {
        self.about.lacks_hidden_state && !self.about.was_played_on
    }

    /// The players whose state it holds. None, if it is malformed: loading it will say how.
    pub(crate) fn players(&self) -> Vec<PlayerId> {
        let document =
            cbor::decode::<Document<Cast>>(self.body(), &mut envelope_budget(self.body()));
        let players = document
            .into_iter()
            .flat_map(|document| document.state.players);
        players
            .map(|player| PlayerKey::from_bytes(player.key).player())
            .collect()
    }

    fn body(&self) -> &[u8] {
        &self.file[envelope::HEADER_BYTES..]
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file
    }
}

impl Eq for Snapshot {}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("about", &self.about)
            .field("bytes", &self.file.len())
            .finish()
    }
}

/// The envelope has a size limit of its own.
fn budget(limits: &Limits, body: &[u8]) -> DecodeBudget {
    DecodeBudget::new(&Limits {
        max_message_bytes: usize::MAX,
        max_memory_bytes: limits
            .max_memory_bytes
            .saturating_add(MEMORY_PER_FILE_BYTE * body.len()),
        ..*limits
    })
}

/// For reading past the game's values, which are as deep as any game's limits allow.
fn envelope_budget(body: &[u8]) -> DecodeBudget {
    budget(
        &Limits {
            max_depth: Limits::DEEPEST,
            ..Limits::default()
        },
        body,
    )
}
