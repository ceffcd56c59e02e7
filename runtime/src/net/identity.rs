use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use ed25519_dalek::SigningKey;

use crate::{
    ids::{Armor, Flaw, PlayerId, PlayerKey, random_bytes},
    platform::key_store,
};

const ARMOR: Armor = Armor {
    prefix: "secretkey",
    version: 1,
};
const HEADING: &str = "# A torchpass identity. Whoever has this file can play as you.";

/// A player's secret key. A player who returns with the same identity has the same [`PlayerId`],
/// and gets their state back.
#[derive(Clone)]
pub struct Identity {
    secret: [u8; 32],
    key: PlayerKey,
}

impl Identity {
    /// A new identity, which lasts as long as the program keeps it: a throwaway, for a test or a bot.
    pub fn generate() -> Self {
        Self::from_secret(random_bytes())
    }

    /// Reads the identity in a file, or makes one and saves it there.
    ///
    /// A new file appears whole or not at all, and on Unix only its owner can read it. An existing
    /// file is never changed. In a browser, `path` names an entry in the page's `localStorage`.
    ///
    /// # Errors
    ///
    /// The file cannot be read or made, or it does not hold a whole identity.
    pub fn load_or_create(path: impl AsRef<Path>) -> Result<Self, IdentityError> {
        let path = path.as_ref();
        if let Some(kept) = Self::load(path)? {
            return Ok(kept);
        }
        let identity = Self::generate();
        let text = format!("{HEADING}\n{}\n", ARMOR.write(&identity.secret));
        match key_store::create(path, &text) {
            Ok(()) => Ok(identity),
            // Another process may have made it first.
            Err(cause) => Self::load(path)?.ok_or_else(|| IdentityError::Create {
                path: path.into(),
                cause,
            }),
        }
    }

    /// The player that this identity proves.
    pub fn player(&self) -> PlayerId {
        self.key.player()
    }

    pub(crate) fn key(&self) -> PlayerKey {
        self.key
    }

    #[cfg(feature = "quic")]
    pub(super) fn secret(&self) -> &[u8; 32] {
        &self.secret
    }

    fn from_secret(secret: [u8; 32]) -> Self {
        let public = SigningKey::from_bytes(&secret).verifying_key();
        Self {
            secret,
            key: PlayerKey::from_bytes(public.to_bytes()),
        }
    }

    /// `None` if there is no such file.
    pub(super) fn load(path: &Path) -> Result<Option<Self>, IdentityError> {
        let path = path.to_owned();
        let text = match key_store::read(&path) {
            Ok(Some(text)) => text,
            Ok(None) => return Ok(None),
            Err(cause) => return Err(IdentityError::Read { path, cause }),
        };
        let lines = text.split(['\n', '\r']);
        let key: String = lines.filter_map(|line| line.split('#').next()).collect();
        match ARMOR.read(&key).map(<[u8; 32]>::try_from) {
            Ok(Ok(secret)) => Ok(Some(Self::from_secret(secret))),
            Err(Flaw::Empty) => Err(IdentityError::Empty { path }),
            Err(Flaw::Foreign) => Err(IdentityError::NotAnIdentity { path }),
            Err(Flaw::Newer) => Err(IdentityError::Newer { path }),
            Ok(Err(_)) | Err(Flaw::CutOff | Flaw::Mistyped | Flaw::ExtraText) => {
                Err(IdentityError::Damaged { path })
            }
        }
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({:.8})", self.player())
    }
}

/// Why an [`Identity`] could not be loaded or saved. The file is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum IdentityError {
    /// The file could not be read.
    #[error("cannot read the identity file {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file was missing, and could not be made.
    #[error("cannot create the identity file {}: {cause}", path.display())]
    #[non_exhaustive]
    Create {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// No identity was given, and the user has no folder to keep the default one in.
    #[error("this user has no data folder for the player's key: give `Config::identity` one")]
    NoDataFolder,
    /// The file holds no key.
    #[error("the identity file {} is empty: delete it to start as a new player", path.display())]
    #[non_exhaustive]
    Empty {
        /// The file.
        path: PathBuf,
    },
    /// The file holds something else.
    #[error("{} is not an identity file: name another, or one that does not exist yet", path.display())]
    #[non_exhaustive]
    NotAnIdentity {
        /// The file.
        path: PathBuf,
    },
    /// The key is cut off or altered.
    #[error("the identity file {} is damaged: restore it, or delete it to start as a new player", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
    },
    /// A later version of torchpass wrote it.
    #[error("the identity file {} is from a newer version of the game", path.display())]
    #[non_exhaustive]
    Newer {
        /// The file.
        path: PathBuf,
    },
}
